"""Tells the ways in which a reply can end apart."""

from dsh_guard.detect.endings import reads_as_whole
from dsh_guard.failures.classify import Classification
from dsh_guard.failures.reading import closed_cleanly
from dsh_guard.handlers.auto_continue import capped, silence, stopped, writes
from dsh_guard.language import Text
from dsh_guard.policy import recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Continuation, FileWrite
from dsh_guard.protocol import Decision, Failure
from dsh_guard.seam import is_retold, looks_finished

_NO_FINISH = Text("The answer is whole, but came with no finish reason.", "回答是完整的，只是没有结束原因。")


def on_end(scope: Scope, attempt: Attempt) -> Decision:
    going = attempt.continuation
    if not scope.settings.auto_continue.enabled:
        if attempt.capped or not attempt.has_work:
            scope.decline("auto_continue", "The reply is capped or empty. The handler is off.")
        return recovery.leave(scope, attempt)
    if isinstance(attempt.purpose, FileWrite) and not attempt.calls:
        return writes.on_piece(scope, attempt, attempt.purpose)
    if going and going.diverged:
        return capped.ask_again(scope, attempt.without_the_last_reply(), going)
    if attempt.hides_a_cap or (attempt.capped and attempt.has_any_call):
        return writes.on_capped_call(scope, attempt)
    if attempt.has_any_call:
        return recovery.accept(scope, attempt)
    if going and (ending := _fruitless(scope, attempt, going)):
        return ending
    if attempt.capped and attempt.new_text.strip():
        return capped.go_on(scope, attempt)
    has_news = not going or attempt.new_text.strip()
    if has_news and not attempt.capped and (decision := stopped.on_stop(scope, attempt)):
        return decision
    return silence.on_silence(scope, attempt)


def _fruitless(scope: Scope, attempt: Attempt, going: Continuation) -> Decision | None:
    """How to end a chain whose last continuation added nothing; None if it should go on."""
    added = attempt.new_text.strip()
    if going.after == "break" and (attempt.only_signs_off or not (added or attempt.capped)):
        scope.decline("auto_continue", "The model had nothing to add to an answer that seemed to break off.")
        return recovery.end(scope, attempt.without_the_last_reply(), "completed")
    if attempt.only_signs_off:
        return capped.give_up_or_compact(scope, attempt.without_the_last_reply())
    if added and not (attempt.capped and is_retold(added, going.before)):
        return None
    # After a loop or with prefill, a model that stops at once is ending its text. One that only thinks is not.
    ends_here = (going.after == "loop" or not going.note) and not attempt.new_thinking
    was_asked_twice = not attempt.new_thinking or scope.session.draft.silences > 0
    if not attempt.capped and (ends_here or (was_asked_twice and looks_finished(attempt.answer))):
        scope.decline("auto_continue", "The model had nothing to add, and the answer reads as complete.")
        return recovery.end(scope, attempt, "completed")
    if attempt.end.failure or (attempt.new_thinking and not added):
        return None
    return capped.give_up_or_compact(scope, attempt.without_the_last_reply() if added in going.before else attempt)


def on_failure(scope: Scope, attempt: Attempt, failure: Failure, found: Classification) -> Decision | None:
    """For a failure that is only how this route or adapter reports an ordinary ending."""
    settings = scope.settings.auto_continue
    if not settings.enabled or found.cause == "content-filter":
        return None
    is_malformed = failure.code == "MALFORMED_RESPONSE" and found.cause == "bad-generation"
    if is_malformed and attempt.has_cut_off_call and not attempt.calls:
        return writes.on_capped_call(scope, attempt)
    going = attempt.continuation
    if isinstance(attempt.purpose, FileWrite) or (going and going.after == "cap" and not attempt.new_text.strip()):
        return None  # the answer is as it was, and known to be unfinished
    lacks_finish = settings.missing_finish and closed_cleanly(failure)
    if not lacks_finish or attempt.has_any_call or not reads_as_whole(attempt.answer):
        return None
    # A connection may break at a full stop by chance. If the route is known to send finish reasons, even twice.
    finishes, before = scope.routes[attempt.route].finishes, scope.session.draft.unclosed
    again = before is not None and (finishes is None or attempt.answer.strip() == before)
    if finishes is not False and not again:
        scope.session.redraft(unclosed=attempt.answer.strip())
        return None
    if finishes is None:
        scope.learn(attempt.route, finishes=False)
    scope.session.hear_reply()
    scope.show("auto_continue", "repaired", _NO_FINISH, rule="missing_finish")
    return recovery.end(scope, attempt, "completed")
