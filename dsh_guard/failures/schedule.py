"""When to try again, and when to stop trying."""

import time
from random import Random
from typing import NamedTuple

from dsh_guard.failures.classify import Classification
from dsh_guard.language import Text, duration
from dsh_guard.settings.schema import Retry

_FIRST_DELAY, _GROWTH, _LONGEST_DELAY = 0.5, 1.7, 60
_FIRST_POLL, _LONGEST_POLL = 60, 1800
_PROBES = (4, 14, 30)  # with jitter, within a minute
_SPARSE_PROBE = 120
_NEVER_CONNECTED = 35  # leaves time for one more connect timeout within the minute
_JITTER = 0.15

_POINTLESS = Text("Retrying would not help.", "重试不会有帮助。")
_PROBED = Text("Three more tries got the same answer.", "又试了三次，结果相同。")
_NEVER_ANSWERED = Text("This provider has never answered.", "从未成功连接到该服务商。")
_TOO_LONG = Text(
    "The provider asks for a wait of {wait}, more than {setting} allows. Come back at {when}.",
    "服务商要求等待 {wait}，超过了 {setting} 的限制。请在 {when} 再试。",
)
_NOT_RECOVERED = Text("It has not recovered in {waited} ({setting}).", "等待 {waited}后仍未恢复（{setting}）。")


class Wait(NamedTuple):
    seconds: float


class GiveUp(NamedTuple):
    why: Text


class Limit(NamedTuple):
    setting: str
    seconds: float


class History(NamedTuple):
    """Of the outage so far."""

    failures: int
    probes: int
    waited_s: float
    had_reply: bool  # earlier in the turn
    connected: bool  # the route has answered at some time


def bucket(failure: Classification) -> str:
    """Time spent on a quota window does not count against an outage, nor the reverse."""
    return "quota" if failure.action == "wait" else "outage"


def limit_for(failure: Classification, settings: Retry, *, attended: bool) -> Limit:
    if not attended:
        return Limit("retry.unattended_minutes", settings.unattended_minutes * 60)
    if failure.action == "wait":
        return Limit("retry.quota_hours", settings.quota_hours * 3600)
    return Limit("retry.outage_minutes", settings.outage_minutes * 60)


def _backoff(failure: Classification, history: History) -> float:
    doublings = min(history.failures, 20)
    if failure.action == "probe":
        return _PROBES[history.probes] if history.probes < len(_PROBES) else _SPARSE_PROBE
    if failure.action == "wait" and failure.wait_s is None:
        return float(min(_FIRST_POLL * 2**doublings, _LONGEST_POLL))
    return min(_FIRST_DELAY * _GROWTH**doublings, _LONGEST_DELAY)


def next_try(failure: Classification, history: History, limit: Limit, now: float, random: Random) -> Wait | GiveUp:
    if failure.action == "stop":
        return GiveUp(_POINTLESS)
    if failure.action == "probe" and history.probes >= len(_PROBES) and not history.had_reply:
        return GiveUp(_PROBED)
    left = (limit.seconds if history.connected else _NEVER_CONNECTED) - history.waited_s
    if failure.wait_s is not None and failure.wait_s > left:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(now + min(failure.wait_s + 59, 1e9)))
        return GiveUp(_TOO_LONG.format(wait=duration(failure.wait_s), setting=limit.setting, when=when))
    if left < _FIRST_DELAY:
        if not history.connected:
            return GiveUp(_NEVER_ANSWERED)
        return GiveUp(_NOT_RECOVERED.format(waited=duration(history.waited_s), setting=limit.setting))
    backoff = _backoff(failure, history) * random.uniform(1 - _JITTER, 1 + _JITTER)
    # A named wait is a floor, so its jitter only adds.
    return Wait(max(min(backoff, left), failure.wait_s + random.uniform(0.05, 0.5) if failure.wait_s else 0))
