"""An answer that hit the output cap."""

from dsh_guard.language import Text
from dsh_guard.policy import budget, giving_up, notes, prefill, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.budget import Cap
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Continuation
from dsh_guard.protocol import Decision, Failure, FollowUp
from dsh_guard.seam import tail_of
from dsh_guard.vocabulary import TURN_CAUSES

# A full window gives no error on some adapters: they shrink the cap, down to one token.
_TINY_REPLY = 32  # tokens
_CROWDED = 0.7  # of the window
_ADAPTER_RESERVE = 4096
_FULL = Failure("The context is too full for the answer to go on.", "CONTEXT_WINDOW_EXCEEDED")

ANSWER_CAPPED = Text("The answer reached the output limit.", "回答达到了输出上限。")
_WHY_CONTINUED = {
    "cap": ANSWER_CAPPED,
    "break": Text("The answer broke off, with no cap reported.", "回答戛然而止，但没有报告达到上限。"),
}
_NOTHING_NEW = Text("The continuation added nothing new.", "续写没有带来新内容。")
_RAISE_THE_CAP = Text(
    "Send a message to go on, or raise the model's output limit or context size.",
    "可以发送消息继续，或调高模型的输出上限或上下文长度。",
)


def spend(scope: Scope) -> Text | None:
    return scope.spend("auto_continue", Cap("max_continues", scope.settings.auto_continue.max_continues))


def give_up(scope: Scope, attempt: Attempt, why: Text, cause: str = "output-cap") -> Decision:
    giving_up.concede(scope, "auto_continue", cause, why + _RAISE_THE_CAP)
    return recovery.end(scope, attempt, "max-tokens")


def has_no_room(attempt: Attempt) -> bool:
    end = attempt.end
    tiny = end.usage.output < min(_TINY_REPLY, end.max_tokens // 2 or _TINY_REPLY)
    used = max(end.usage.input, end.load.tokens) + _ADAPTER_RESERVE
    return attempt.capped and tiny and used >= _CROWDED * end.window > 0


def give_up_or_compact(scope: Scope, attempt: Attempt) -> Decision:
    """Asking again as things stand would buy nothing."""
    if not has_no_room(attempt):
        return give_up(scope, attempt, _NOTHING_NEW)
    if scope.host.drafts and not scope.session.draft.compactions:
        scope.session.redraft(compactions=1)
        return recovery.offer(scope, attempt, _FULL)
    return give_up(scope, attempt, TURN_CAUSES["context-full"].why, "context-full")


def on_offered(scope: Scope, attempt: Attempt, *, taken: bool) -> Decision:
    if not taken:
        return give_up_or_compact(scope, attempt)
    if refusal := spend(scope):
        return give_up(scope, attempt, ANSWER_CAPPED + refusal)
    return recovery.resume(scope, attempt, "cap")


def go_on(scope: Scope, attempt: Attempt) -> Decision:
    settings = scope.settings.auto_continue
    if has_no_room(attempt):
        return give_up_or_compact(scope, attempt)
    if refusal := spend(scope):
        return give_up(scope, attempt, ANSWER_CAPPED + refusal)
    if settings.mode == "followup":
        return _in_a_new_turn(scope, attempt)
    if prefill.needs_probe(scope, attempt):
        return recovery.probe_for_prefill(scope, attempt)
    return recovery.splice(scope, attempt, "cap")


def _in_a_new_turn(scope: Scope, attempt: Attempt) -> Decision:
    note = notes.with_tail(recovery.continuation_note(scope), tail_of(attempt.answer), repeat=False)
    mark = scope.mark("auto_continue", "nudged", ANSWER_CAPPED, scope.in_language(note))
    scope.record("auto_continue", mark)
    scope.outbox.append(FollowUp(scope.session.id, mark.note, mark, scope.settings.auto_continue.delay_ms))
    scope.session.expect_follow_up()
    return recovery.accept(scope, attempt)


def on_probe(scope: Scope, probe: Attempt, capped: Attempt) -> Decision:
    """A failure that is the server's own trouble says nothing, so the next cap probes again."""
    failure = probe.end.failure
    if not failure or failure.code in ("INVALID_REQUEST", "EMPTY_RESPONSE"):
        works = not failure and prefill.passed(probe)
        scope.learn(probe.route, prefills=works)
        scope.remark("auto_continue", f"{probe.route} {'takes' if works else 'does not take'} prefill.")
    if ceiling := budget.ceiling(scope.session, scope.settings.budget):
        return give_up(scope, capped, ANSWER_CAPPED + ceiling)
    return recovery.splice(scope, capped, "cap")


def ask_again(scope: Scope, attempt: Attempt, going: Continuation) -> Decision:
    """The model began the quote and then left it, so where its text belongs is not known."""
    if refusal := spend(scope):
        return give_up(scope, attempt, ANSWER_CAPPED + refusal)
    scope.remark("auto_continue", "The continuation left the quote, and is asked for again.")
    return recovery.splice(scope, attempt, going.after)


def on_continued(scope: Scope, attempt: Attempt, going: Continuation) -> None:
    """Only a continuation that added something gets its row and its count."""
    if (why := _WHY_CONTINUED.get(going.after)) and not attempt.only_signs_off:
        scope.show("auto_continue", "continued", why, note=going.note, rule="" if going.note else "prefill")
        if not scope.session.draft.counted:
            scope.session.redraft(counted=True)
            scope.count("continued")
