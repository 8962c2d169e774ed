"""Resumes a turn that ended unfinished, in the web UI."""

from dsh_guard.failures.classify import classify
from dsh_guard.language import Text
from dsh_guard.policy import notes, recovery
from dsh_guard.policy.scope import Scope
from dsh_guard.protocol import Failure, FollowUp, TurnEnd

_ENDINGS = {
    "error": Text("The turn ended with a passing failure.", "这一轮因临时故障而结束。"),
    "max-tokens": Text("The turn ended at the output limit.", "这一轮在输出上限处结束。"),
    "interrupted": Text("The turn was interrupted when DSH closed.", "这一轮因 DSH 关闭而中断。"),
}


def on_turn_end(scope: Scope, end: TurnEnd) -> None:
    if not (why := _ENDINGS.get(end.reason.kind)):
        return
    session, settings = scope.session, scope.settings.retry
    if objection := _objection(scope, end):
        scope.decline("retry", f"The turn ended as {end.reason.kind}. No follow-up: {objection}")
        return
    note = recovery.continuation_note(scope, notes.RESUME)
    if end.last_tool != "none":
        note += notes.LAST_TOOL[end.last_tool]
    mark = scope.mark("retry", "followed-up", why, scope.in_language(note))
    too_old = end.age_s > settings.resume_minutes * 60
    if too_old or end.last_tool == "asked-user" or scope.choices.declined_turn == end.turn:
        scope.decline("retry", "The turn is too old, awaited the user or was cancelled, so resuming is only offered.")
        session.schedule_follow_up(end.turn, None)
        scope.outbox.append(FollowUp(session.id, mark.note, mark, None, end.turn, asked=True))
    elif refusal := scope.spend("retry"):
        scope.decline("retry", f"The turn ended as {end.reason.kind}. No follow-up: {refusal.en}")
    else:
        rested = float("inf") if session.last_follow_up is None else scope.now.awake - session.last_follow_up
        delay = max(settings.grace_seconds, settings.cooldown_seconds - rested)
        session.schedule_follow_up(end.turn, scope.now.awake + delay)
        scope.record("retry", mark)
        scope.outbox.append(FollowUp(session.id, mark.note, mark, round(delay * 1000), end.turn))


def _objection(scope: Scope, end: TurnEnd) -> str:
    session, settings = scope.session, scope.settings.retry
    if not (settings.enabled and settings.follow_up):
        return "follow-ups are off."
    if session.ledger.spent.closed:
        return "the guard gave up, or the user cancelled."
    if scope.host.surface != "web" or session.parent:
        return "the caller has already returned."
    if session.ledger.spent.follow_ups >= settings.max_follow_ups:
        return f"{settings.max_follow_ups} were sent in a row."
    if end.reason.kind == "error":
        found = classify(end.reason.error or Failure(), settings, scope.now.wall, session.provider)
        if found.action != "retry" or (found.wait_s or 0) > settings.grace_seconds:
            return f"the failure ({found.cause}) will not have passed by then."
    return ""
