"""Whether a route continues a last assistant message, so that an answer can go on with no note."""

from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.routes import is_self_hosted
from dsh_guard.policy.scope import Scope

# A server that starts a new message does not begin it in mid-sentence, with a blank.
PROBE = "Write this sentence: The quick brown fox jumps over the lazy dog."
PROBE_START = "The quick brown fox jumps"
PROBE_TOKENS = 5
_PROBE_REST = " over"


def _mode(scope: Scope, route: str) -> str:
    settings, provider = scope.settings.auto_continue, route.partition("/")[0].casefold()
    if not scope.host.drafts:
        return "off"
    for mode, providers in (("off", settings.prefill_off), ("on", settings.prefill_on)):
        if provider in (name.strip().casefold() for name in providers):
            return mode
    return settings.prefill


def works(scope: Scope) -> bool:
    """For the route of the next request."""
    route = scope.session.detour or scope.session.chosen
    mode, known = _mode(scope, route), scope.routes[route]
    return (mode == "on" and not known.refuses_prefill) or (mode == "auto" and bool(known.prefills))


def needs_probe(scope: Scope, attempt: Attempt) -> bool:
    unknown = scope.routes[attempt.route].prefills is None
    return unknown and _mode(scope, attempt.route) == "auto" and is_self_hosted(attempt.end.url)


def passed(probe: Attempt) -> bool:
    return not probe.new_thinking and probe.new_text.startswith(_PROBE_REST)
