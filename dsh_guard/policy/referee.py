"""Hands the end of a stream to the handler that it concerns."""

from dsh_guard.detect.shape import weight
from dsh_guard.handlers import auto_continue, dupguard, repeat_guard, retry
from dsh_guard.policy import recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.budget import SUBSTANTIAL
from dsh_guard.policy.diagnosis import diagnose
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Probe
from dsh_guard.policy.watch import Loop, Watcher
from dsh_guard.protocol import Decision, Failure
from dsh_guard.seam import is_retold


def decide(scope: Scope, attempt: Attempt, watcher: Watcher) -> Decision:
    if scope.on and isinstance(attempt.purpose, Probe):
        return auto_continue.on_probe(scope, attempt, attempt.purpose.capped)
    failure = attempt.end.failure
    if failure and failure.code == "EMPTY_RESPONSE" and scope.settings.auto_continue.enabled:
        failure = None  # a reply, if a silent one
    elif scope.on and retry.is_on(scope) and (error := auto_continue.error_in_answer(scope, attempt)):
        attempt, failure = attempt.trimmed(attempt.answer_block or 0, 0), Failure(error, "ERROR_AS_CONTENT")
    found = diagnose(scope, attempt, failure) if failure else None
    if found and found.cause == "content-filter":
        attempt = attempt.without_the_last_reply()  # its text would get every later request blocked as well
    elif attempt.end.finish not in ("stop", "tool-calls") and attempt.has_copies:
        attempt = attempt.without_calls()  # DSH alone would run none of them
    if not scope.on:
        if attempt.end.finish not in ("stop", "tool-calls"):
            scope.decline("guard", f"A stream ended as {attempt.end.finish}, but the guard is off.")
        return recovery.leave(scope, attempt)
    if not (failure or attempt.end.failure):
        retry.on_reply(scope, attempt)
    for verdict in watcher.warnings.values():
        scope.show(verdict.handler, "warned", verdict.why, rule=verdict.rule, excerpt=verdict.sample)
    hung_up = bool(found and found.broken_connection)
    loop = None if attempt.withdrawn else _loop(scope, attempt, watcher, hung_up=hung_up)
    _credit(scope, attempt.trimmed(loop.block, loop.keep) if loop else attempt, sound=not (loop or failure))
    if loop:
        on_loop = repeat_guard.on_loop if loop.verdict.handler == "repeat_guard" else dupguard.on_loop
        return on_loop(scope, attempt, loop)
    if not failure:
        scope.session.redraft(temperature=None)  # it was for the one request after a cut
    if failure and found:
        disguised = auto_continue.on_failure(scope, attempt, failure, found)
        return disguised or retry.on_failure(scope, attempt, failure, found)
    return auto_continue.on_end(scope, attempt)


def _loop(scope: Scope, attempt: Attempt, watcher: Watcher, *, hung_up: bool) -> Loop | None:
    loop = watcher.loop
    if loop and not 0 <= loop.block < len(attempt.blocks):
        return None
    if loop and attempt.end.finish != "cut" and watcher.was_left(loop, attempt.blocks[loop.block]):
        watcher.rewind(loop.block, attempt.blocks[loop.block].text)
        scope.decline(loop.verdict.handler, f"The model left its loop ({loop.verdict.rule}) before it could be cut.")
        loop = None
    if not loop and hung_up and attempt.new_output and not scope.settings.warn_only:
        loop = watcher.abandoned()
    return loop if loop and loop.block < len(attempt.blocks) else None


def _credit(scope: Scope, attempt: Attempt, *, sound: bool) -> None:
    """New text is progress, and shows that a continuation or another model has worked."""
    going, added = attempt.continuation, attempt.new_text
    is_new = bool(added.strip()) and not (going and (going.diverged or is_retold(added, going.before)))
    if is_new and weight(added) >= SUBSTANTIAL and (going or attempt.capped):
        scope.session.gain_text()
    if sound and (is_new or attempt.calls) and scope.session.turn.unproven_switch:
        scope.session.prove_switch()
        scope.count("switched")
    if going and (is_new or attempt.calls):
        auto_continue.on_continued(scope, attempt, going)
