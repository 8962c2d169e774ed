"""Decides what a failure means. The first of these that applies gives the action:

1. a rule of the user's;
2. a code of the host's own that no retry can change;
3. wording that says a cause, or that suggests one when the server rejected the request;
4. wording that suggests a cause;
5. the status, or else the code that the host guessed.

Stopping a failure that would have passed is the one mistake that is worse than DSH alone. So a stop needs certainty:
2, 3, or a rejection. Where DSH would retry, the message must also hold no sign of a passing fault. Anything less is
probed, under the name of the cause that it looks like.
"""

import re
from typing import NamedTuple

from msgspec import Struct

from dsh_guard.failures.causes import BY_NAME, BY_STATUS, CAUSES, MAY_PASS, UNKNOWN, Cause
from dsh_guard.failures.reading import MAX_READ, Reading, read
from dsh_guard.failures.rules import matching_rule
from dsh_guard.failures.waits import named_wait
from dsh_guard.language import Text
from dsh_guard.protocol import Failure
from dsh_guard.settings.schema import Action, Retry, Rule

__all__ = ["MAX_READ", "Classification", "classify"]

_WINDOW_SECONDS = 300  # a longer named wait is a quota window, and a shorter one is not
_LIMIT_AND_REQUEST = re.compile(r"Limit:? (\d{1,12}),(?: Used:? \d+,)? Requested:? ~?(\d{1,12})")
_STATUS_OF_CODE = {"AUTH": 401, "QUOTA": 402, "RATE_LIMIT": 429, "INVALID_REQUEST": 400}
_YOUR_RULE = Text("One of your retry rules applies.", "命中了你的重试规则。")
_HOST_IDLE = Text(
    "DSH stopped waiting for the model. If the model is just slow, raise streamIdleTimeoutMs in DSH's settings for "
    "this provider.",
    "DSH 已停止等待模型。若模型只是较慢，请在 DSH 的该服务商设置中调大 streamIdleTimeoutMs。",
)


class Classification(Struct, frozen=True):
    action: Action
    cause: str
    label: Text
    hint: Text
    wait_s: float | None  # as the provider named it
    status: int  # 0: none
    recognised: bool  # by its wording or by a rule, not just by its status
    rule: Rule | None = None
    broken_connection: bool = False  # for sure a connection that broke or stalled, so nothing was refused

    @property
    def unreached(self) -> bool:
        """Whether the request may never have got to a server."""
        return not self.status and self.cause in ("connection", "timeout")


class _Finding(NamedTuple):
    cause: Cause
    certain: bool
    recognised: bool = True


def _never_fits(message: str) -> bool:
    """Worded as a rate limit, but one request is larger than the whole allowance."""
    amounts = _LIMIT_AND_REQUEST.search(message)
    return amounts is not None and int(amounts[2]) > int(amounts[1]) > 0


def _by_wording(reading: Reading, causes: list[Cause]) -> _Finding | None:
    if (too_large := BY_NAME["request-too-large"]) in causes and _never_fits(reading.message):
        return _Finding(too_large, certain=True)
    possible = [cause for cause in causes if not cause.statuses or reading.status in cause.statuses]
    for cause in possible:
        if reading.has(cause.says) or (reading.rejected and reading.has(cause.suggests)):
            return _Finding(cause, certain=not (reading.host_retries and reading.has(MAY_PASS)))
    return next((_Finding(cause, certain=False) for cause in possible if reading.has(cause.suggests)), None)


def _find(reading: Reading, code: str, disabled: tuple[str, ...]) -> _Finding:
    causes = [cause for cause in CAUSES if cause.name not in disabled]
    coded = next((cause for cause in causes if code in cause.codes), None)
    # Under a 429 or a 5xx the code is a guess: pi takes "too many tokens" a minute for a full context.
    if coded and coded.action == "stop" and (reading.rejected or not reading.status):
        return _Finding(coded, certain=True)
    if worded := _by_wording(reading, causes):
        return worded
    if coded and not reading.status:
        return _Finding(coded, certain=False)
    status = reading.status or _STATUS_OF_CODE.get(code, 0)
    name = BY_STATUS.get(status) or ("server-error" if status >= 500 else "bad-request" if status >= 400 else "")
    cause = UNKNOWN if name in disabled else BY_NAME.get(name, UNKNOWN)
    return _Finding(cause, certain=reading.rejected, recognised=False)


def _action(found: _Finding, wait: float | None) -> Action:
    action = found.cause.action
    if action == "stop":
        return "stop" if found.certain else "probe"
    if wait is None:
        return action
    return "wait" if wait > _WINDOW_SECONDS or action == "wait" else "retry"


def classify(failure: Failure, settings: Retry, now: float, provider: str = "") -> Classification:
    reading = read(failure)
    wait = failure.retry_after_ms / 1000 if failure.retry_after_ms else named_wait(reading.message, now)
    found = _find(reading, failure.code, settings.disabled_builtins)
    rule = matching_rule(settings.rules, failure.message[:MAX_READ], provider)
    hint = _HOST_IDLE if reading.host_idle else found.cause.hint
    return Classification(
        action=rule.action if rule else _action(found, wait),
        cause=found.cause.name,
        label=found.cause.label,
        hint=_YOUR_RULE if rule else hint,
        wait_s=wait,
        status=reading.status,
        recognised=found.recognised or rule is not None,
        rule=rule,
        broken_connection=reading.broken_connection,
    )
