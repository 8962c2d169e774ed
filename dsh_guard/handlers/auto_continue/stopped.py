"""A reply that stopped normally, although the work may not be done."""

from dsh_guard.detect.endings import Ending, Leak, Unfinished, adds_nothing, unfinished
from dsh_guard.handlers.auto_continue import capped, silence
from dsh_guard.language import Text
from dsh_guard.policy import giving_up, notes, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Push
from dsh_guard.protocol import Block, Decision
from dsh_guard.vocabulary import TURN_CAUSES

_MOST_PUSHES = 2  # without progress
_LEAD_IN = 200  # characters
_ABOUT_THE_TASK = ("announced", "open_todos")

_PUSHED_ENOUGH = Text("It had {n} notes about that.", "已就此提醒 {n} 次。").format(n=_MOST_PUSHES)
_LEAK_RUN = Text(
    "A tool call arrived as text again, and was made a real one.", "工具调用再次以文本形式出现，已转为真正的调用。"
)


def _judge(scope: Scope, attempt: Attempt) -> Unfinished | None:
    turn, end, settings = scope.session.turn, attempt.end, scope.settings.auto_continue
    found = unfinished(
        Ending(
            attempt.answer,
            attempt.new_thinking,
            scope.session.prompt,
            list(end.tools),
            turn.calls,
            turn.open_todos,
            end.finish == "tool-calls",
            turn.background_job,
            turn.results,
        )
    )
    if not found or end.user_waiting or not scope.host.drafts or not getattr(settings, found.kind):
        return None
    # A plan ends with what is to be done, and a goal has its next round for that.
    return None if found.kind in _ABOUT_THE_TASK and (end.plan_mode or turn.goal_round) else found


def error_in_answer(scope: Scope, attempt: Attempt) -> str:
    """The provider's error, if that is what the answer is."""
    plain = attempt.end.finish == "stop" and not attempt.purpose and not attempt.has_any_call
    if not (plain and scope.settings.auto_continue.enabled and 0 < len(attempt.answer) < 2000):
        return ""
    found = _judge(scope, attempt)
    return attempt.answer.strip() if found and found.kind == "error_as_content" else ""


def on_work(scope: Scope) -> None:
    """The model did more after a note, so the note was needed."""
    if scope.session.turn.push:
        scope.session.settle_push()
        scope.count("finished")


def on_stop(scope: Scope, attempt: Attempt) -> Decision | None:
    """None for a reply that is merely empty."""
    push, found = scope.session.turn.push, _judge(scope, attempt)
    leaks = found is not None and found.leak is not None
    if push and push.answer and not leaks and _stands_by(attempt, push):
        if found and found.kind == "announced" and len(attempt.answer) < _LEAD_IN:
            giving_up.concede(scope, "auto_continue", "unfinished", TURN_CAUSES["unfinished"].why)
        else:
            scope.decline("auto_continue", "The model had nothing to add, so its earlier answer stands.")
        return recovery.restore(scope, attempt, push.answer)
    if not found or found.kind == "error_as_content":
        return _accept(scope, attempt, push) if attempt.new_text.strip() else None
    if found.kind == "inline_thinking":
        return silence.on_silence(scope, attempt.trimmed(attempt.answer_block or 0, 0))
    if found.leak:
        return _on_leak(scope, attempt, found, found.leak)
    if refusal := _spend_push(scope):
        if found.kind == "broken_off":
            scope.decline("auto_continue", f"{found.why.en} {refusal.en}")
        else:
            giving_up.concede(scope, "auto_continue", "unfinished", TURN_CAUSES["unfinished"].why + refusal)
        return recovery.accept(scope, attempt)
    if found.kind == "broken_off":
        scope.session.push(None)
        return recovery.splice(scope, attempt, "break")
    return _push(scope, attempt, found, attempt.answer)


def _stands_by(attempt: Attempt, push: Push) -> bool:
    return adds_nothing(attempt.answer, push.answer) if attempt.answer else not push.is_call


def _spend_push(scope: Scope) -> Text | None:
    return _PUSHED_ENOUGH if scope.session.ledger.streak.pushes >= _MOST_PUSHES else capped.spend(scope)


def _push(scope: Scope, attempt: Attempt, found: Unfinished, answer: str) -> Decision:
    note, earlier = notes.UNFINISHED[found.kind], scope.session.turn.push
    longest = max(answer, earlier.answer if earlier else "", key=len)
    scope.session.push(Push(longest, is_call=bool(found.leak and found.leak.calls)))
    scope.show("auto_continue", "nudged", found.why, note=scope.in_language(note), rule=found.kind)
    return recovery.nudge(scope, attempt, note)


def _accept(scope: Scope, attempt: Attempt, push: Push | None) -> Decision:
    """The note brought words and no work. They take the earlier reply's place only if that was a mere lead-in."""
    earlier, answer = push.answer.strip() if push else "", attempt.answer.strip()
    was_lead_in = scope.session.turn.calls > 0 and len(earlier) < min(_LEAD_IN, len(answer))
    if was_lead_in or earlier in answer:
        on_work(scope)
        return recovery.accept(scope, attempt)
    return recovery.restore(scope, attempt, f"{earlier}\n\n{answer}")


def _on_leak(scope: Scope, attempt: Attempt, found: Unfinished, leak: Leak) -> Decision:
    """The markup is trimmed away in either case, since a model that sees it writes more of it."""
    session, whole = scope.session, attempt
    if leak.channel == "text":
        attempt = attempt.trimmed(attempt.answer_block or 0, leak.start)
    else:
        attempt = attempt.without_last_thinking(len(attempt.new_thinking) - leak.start)
    if leak.calls and attempt.route in session.leaky and not attempt.purpose:
        tools = attempt.end.tools
        calls = tuple(Block("tool-call", call.typed(tools.get(call.name, {})), call.name, True) for call in leak.calls)
        scope.show("auto_continue", "repaired", _LEAK_RUN, rule=found.kind)
        return recovery.nudge(scope, attempt, notes.LEAK_RUN, add=calls)
    session.note_leak(attempt.route)
    # Markup that comes again after a note was meant as a call, and is no answer to fall back on.
    answer = "" if session.ledger.streak.pushes else whole.answer
    session.settle_push()
    if refusal := _spend_push(scope):
        if giving_up.try_another_model(scope, "auto_continue", "leaked-call"):
            return recovery.nudge(scope, attempt, notes.TAKE_OVER)
        why = TURN_CAUSES["leaked-call"].why + refusal
        return giving_up.give_up(scope, whole, "auto_continue", "leaked-call", why)
    return _push(scope, attempt, found, answer)
