"""Watches a message's deltas, and decides what becomes of the message when a stream ends."""

import re

from dsh_guard.detect.loops.exact import abandoned_loop
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.handlers import auto_continue, dupguard, repeat_guard, retry
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Loop, Message, Session, Watched
from dsh_guard.protocol import Abort, Decision, Delta, Inject, Pass, ReasoningDelta, Splice, TextDelta
from dsh_guard.settings.schema import Settings

MAX_BLOCKS = 1000  # in one message
_CHANNELS: dict[type[Delta], Channel] = {ReasoningDelta: "reasoning", TextDelta: "text"}
_TAIL = 48


def watch(
    session: Session, message: Message, delta: Delta, settings: Settings, allowed: tuple[str, ...]
) -> Verdict | None:
    message.last_block = delta.block
    watched = message.watched.get(delta.block)
    if watched is None:
        if len(message.watched) >= MAX_BLOCKS:
            return None
        channel = _CHANNELS.get(type(delta), "tool-args")
        scanner = Scanner(settings, channel, session.prompt, allowed, session.data_cuts)
        # Blocks of one kind follow one another, so one scanner for each kind is enough.
        for earlier in message.watched.values():
            if earlier.channel == channel:
                earlier.scanner = None
        watched = message.watched[delta.block] = Watched(channel, scanner, message.bases.get(delta.block, 0))
    verdict = watched.scanner.feed(delta.text) if watched.scanner else None
    if verdict:
        watched.scanner = None
    return verdict


def on_verdict(scope: Scope, message: Message, block: int, verdict: Verdict) -> None:
    if scope.settings.warn_only:
        mark = scope.record(verdict.handler, "warned", verdict.why, rule=verdict.rule, excerpt=verdict.sample)
        message.marks.append(mark)
        return
    message.loop = Loop(block, verdict, message.watched[block].base + verdict.keep)
    scope.outbox.append(Abort(scope.session.id, message.stream, block, message.loop.keep))


def _standing_loop(scope: Scope, attempt: Attempt) -> Loop | None:
    """The loop to act on. A fast stream may have left it behind before the abort arrived."""
    message = attempt.message
    loop, message.loop = message.loop, None
    if loop is None or not 0 <= loop.block < len(attempt.blocks):
        return None
    if attempt.end.finish == "cut":
        return loop
    block = attempt.blocks[loop.block]
    text = re.sub(r"\d+", "", block.text[-20_000:])
    still_looping = block.type != "text" or text[-_TAIL:] in text[:-1]
    if still_looping and message.last_block == loop.block:
        return loop
    message.rewind(loop.block, len(block.text))
    scope.decline(loop.verdict.handler, f"The model left its loop ({loop.verdict.rule}) before it could be cut.")
    return None


def _loop_behind_failure(scope: Scope, attempt: Attempt) -> Loop | None:
    settings, block = scope.settings, attempt.message.last_block
    if (
        not settings.dupguard.enabled
        or settings.warn_only
        or not attempt.new_output
        or not 0 <= block < len(attempt.blocks)
    ):
        return None
    verdict = abandoned_loop(attempt.blocks[block].text)
    return Loop(block, verdict, verdict.keep) if verdict else None


def decide(scope: Scope, attempt: Attempt, *, route_has_answered: bool) -> Decision:
    session, failure = scope.session, attempt.end.failure
    if not failure:
        retry.on_reply(scope)
    decision: Decision
    if loop := _standing_loop(scope, attempt) or (_loop_behind_failure(scope, attempt) if failure else None):
        handler = repeat_guard if loop.verdict.handler == "repeat_guard" else dupguard
        decision = handler.on_loop(scope, attempt, loop)
    elif failure and not (failure.code == "EMPTY_RESPONSE" and scope.settings.auto_continue.enabled):
        decision = retry.on_failure(scope, attempt, failure, route_has_answered=route_has_answered)
    else:
        decision = auto_continue.on_end(scope, attempt)
    decision.marks = [*attempt.message.marks, *scope.marks]
    attempt.message.marks = []
    if not isinstance(decision, Splice):
        session.message = None
    if (isinstance(decision, Pass) and not failure) or (isinstance(decision, Inject) and decision.commit):
        session.committed()
        session.last_text = len(attempt.answer) if attempt.has_calls else 0
    decision.effort = session.effort
    return decision
