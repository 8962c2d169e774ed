"""Classifies a failure with what the attempt adds to its message."""

from email.utils import mktime_tz, parsedate_tz

from msgspec.structs import replace

from dsh_guard.failures.causes import BY_NAME
from dsh_guard.failures.classify import Classification, classify
from dsh_guard.failures.reading import is_in_free_words
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.protocol import Failure


def diagnose(scope: Scope, attempt: Attempt, failure: Failure) -> Classification:
    if not failure.retry_after_ms and (seconds := _retry_after(attempt.end.retry_after, scope.now.wall)):
        failure = replace(failure, retry_after_ms=seconds * 1000)
    found = classify(failure, scope.settings.retry, scope.now.wall, scope.session.provider)
    if found.rule:
        return found
    if _is_explained_refusal(attempt, failure, found):
        cause = BY_NAME["content-filter"]
        return replace(found, action="stop", cause=cause.name, label=cause.label, hint=cause.hint, recognised=True)
    # It may yet be the model's own answer, so it gets a few tries and not half an hour of them.
    if failure.code == "ERROR_AS_CONTENT" and found.action == "retry":
        return replace(found, action="probe")
    return found


def _retry_after(header: str, now: float) -> float | None:
    try:
        seconds = mktime_tz(date) - now if (date := parsedate_tz(header)) else float(header)
    except (ValueError, OverflowError):
        return None
    return seconds if 0 < seconds < 1e9 else None


def _is_explained_refusal(attempt: Attempt, failure: Failure, found: Classification) -> bool:
    """Anthropic may explain a refusal in any words. Its other failures after a reply has begun come as JSON."""
    end = attempt.end
    has_begun = end.usage.input > 0 and not found.status
    in_words = is_in_free_words(failure)
    own_code = failure.code in ("CONTEXT_WINDOW_EXCEEDED", "ERROR_AS_CONTENT", "MALFORMED_RESPONSE")
    return end.url.endswith("/messages") and has_begun and in_words and not (own_code or found.broken_connection)
