"""Plays one reply through a guard of its own, for the testers: what they show is what a live turn would do."""

from random import Random
from typing import Literal, NamedTuple

from dsh_guard import protocol
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.failures.classify import Classification, classify
from dsh_guard.language import Text
from dsh_guard.policy.guard import Guard
from dsh_guard.policy.scope import Host, Now
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.entries import Incident

_SESSION = "rehearsal"
_LEFT_TO_DSH = Text("The guard leaves it to DSH.", "守护将其交给 DSH 处理。")
DELTAS: dict[Channel, tuple[type[protocol.Delta], str]] = {
    "reasoning": (protocol.ReasoningDelta, "reasoning"),
    "text": (protocol.TextDelta, "text"),
    "tool-args": (protocol.ToolCallDelta, "tool-call"),
}


class FailureRehearsal(NamedTuple):
    found: Classification
    outcome: Literal["retries", "switches", "gives-up", "left-to-dsh"]
    delay_s: float | None
    why: Text


class TextRehearsal(NamedTuple):
    verdict: Verdict | None
    outcome: Literal["passes", "off", "warns", "cuts"]
    keep: int | None


def _streaming(settings: Settings, surface: protocol.Surface, prompt: str, provider: str, now: float) -> Guard:
    guard = Guard(Host(surface, drafts=False), lambda: settings, lambda: Now(now, 0), Random(0))
    guard.on_event(protocol.UserPrompt(_SESSION, prompt))
    guard.on_event(protocol.StreamStart(_SESSION, 1, provider))
    return guard


def rehearse_failure(
    settings: Settings, surface: protocol.Surface, failure: protocol.Failure, provider: str, now: float
) -> FailureRehearsal:
    """As the first failure of a turn, with every fallback model in working order."""
    guard = _streaming(settings, surface, "", provider, now)
    load = protocol.Load(1, fallbacks=tuple(map(protocol.Model, settings.retry.fallback)))
    decision = guard.on_stream_end(protocol.StreamEnd(_SESSION, 1, "error", [], failure, f"{provider}/", load=load))
    found = classify(failure, settings.retry, now, provider)
    why = next((entry.why for entry in reversed(guard.outbox) if isinstance(entry, Incident)), _LEFT_TO_DSH)
    if isinstance(decision, protocol.Pass | protocol.End):
        return FailureRehearsal(found, "gives-up" if isinstance(decision, protocol.End) else "left-to-dsh", None, why)
    return FailureRehearsal(found, "switches" if decision.route else "retries", decision.delay_ms / 1000, why)


def rehearse_text(settings: Settings, channel: Channel, prompt: str, text: str) -> TextRehearsal:
    if not (verdict := Scanner(settings, channel, prompt).feed(text)):
        return TextRehearsal(None, "passes", None)
    guard, (delta, kind), streamed = _streaming(settings, "web", prompt, "", 0), DELTAS[channel], text[: verdict.cut]
    guard.on_event(delta(_SESSION, 1, 0, streamed))
    finish = "cut" if any(isinstance(entry, protocol.Abort) for entry in guard.outbox) else "stop"
    decision = guard.on_stream_end(protocol.StreamEnd(_SESSION, 1, finish, [protocol.Block(kind, streamed)]))
    if finish == "cut" and decision.trim:
        return TextRehearsal(verdict, "cuts", decision.trim.keep)
    return TextRehearsal(verdict, "warns" if any(mark.kind == "warned" for mark in decision.marks) else "off", None)
