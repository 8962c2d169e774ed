"""The last two rungs of the ladder: another model that the user named, or ending the turn and saying why."""

from dsh_guard.language import Text
from dsh_guard.policy import budget, fallback, notes, recovery, reports
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Conclusion
from dsh_guard.protocol import Decision, End
from dsh_guard.vocabulary import TURN_CAUSES, Handler

_WHAT_TO_DO = Text("Send a message to try again, or switch to another model.", "可以发送消息再试一次，或换用其他模型。")


def concede(scope: Scope, handler: Handler, cause: str, why: Text, rule: str = "") -> None:
    reports.conclude(scope, Conclusion(cause, TURN_CAUSES[cause].status, why))
    scope.show(handler, "gave-up", why, rule=rule or cause)


def give_up(scope: Scope, attempt: Attempt | None, handler: Handler, cause: str, why: Text, *, rule: str = "") -> End:
    why += _WHAT_TO_DO
    concede(scope, handler, cause, why, rule)
    return recovery.end(scope, attempt, "blocked" if attempt and attempt.answer else "error", scope.in_language(why))


def try_another_model(scope: Scope, handler: Handler, cause: str) -> bool:
    """For a model that answers but cannot do the task. Each fallback gets a try, even after a fruitless streak."""
    session = scope.session
    current = session.detour or session.chosen
    route = fallback.first_working(scope, [route for route in fallback.chain(scope) if route != current])
    if not route or budget.exhausted(session, scope.settings.budget):
        return False
    session.shun(current, float("inf") if session.detour else fallback.cooldown_end(scope))
    session.spend("retry")
    fallback.switch(scope, handler, route, TURN_CAUSES[cause].label)
    return True


def switch_or_give_up(scope: Scope, attempt: Attempt, handler: Handler, cause: str, refusal: Text) -> Decision:
    if not try_another_model(scope, handler, cause):
        return give_up(scope, attempt, handler, cause, TURN_CAUSES[cause].why + refusal)
    if attempt.answer and not attempt.calls:
        return recovery.splice(scope, attempt, "loop" if cause == "loop" else "failure")
    return recovery.nudge(scope, attempt, notes.TAKE_OVER)
