"""Stands between DSH and a real model's server, and counts the output tokens.

It leaves out the system prompt, the tools and DSH's runtime context, which a tiny model answers instead of the prompt.
A request that names no temperature gets 0.
"""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


def _is_preamble(message):
    return message["role"] in {"system", "developer"} or "Current runtime context" in str(message["content"])[:60]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["content-length"])))
        body = {"temperature": 0, "seed": 1} | {key: value for key, value in sent.items() if key != "tools"}
        body["messages"] = [message for message in sent["messages"] if not _is_preamble(message)]
        record = {"messages": body["messages"], "temperature": body["temperature"], "reply": "", "tokens": 0}
        self.server.note(record)
        request = Request(
            self.server.upstream + self.path, json.dumps(body).encode(), {"content-type": "application/json"}
        )
        try:
            upstream = build_opener(ProxyHandler({})).open(request)
        except HTTPError as refusal:
            upstream = refusal
        with upstream, suppress(OSError):  # the guard hangs up on a loop
            self.send_response(upstream.status)
            self.send_header("content-type", upstream.headers["content-type"])
            self.end_headers()
            for line in upstream:
                if line.startswith(b"data: {"):
                    _count(record, json.loads(line[6:]))
                self.wfile.write(line)


def _count(record, event):
    """A stream that is cut never reports its usage, so until then each delta counts as a token."""
    for choice in event.get("choices") or []:
        if text := choice["delta"].get("content"):
            record["reply"] += text
            record["tokens"] += 1
    if usage := event.get("usage"):
        record["tokens"] = usage["completion_tokens"]


class Relay(ThreadingHTTPServer):
    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.url = upstream, f"http://127.0.0.1:{self.server_port}"
        self._requests, self._lock = [], Lock()
        Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def note(self, record):
        with self._lock:
            self._requests.append(record)

    def take(self):
        """The requests since the last call."""
        with self._lock:
            requests, self._requests = self._requests, []
        return requests
