"""The sidecar process: stdio, framing, dispatch, the page's calls and /guard."""
