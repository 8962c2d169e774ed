"""How a turn ended, for scripts and the page."""

from msgspec.structs import replace

from dsh_guard.failures.classify import Classification, classify
from dsh_guard.language import Text, sentence
from dsh_guard.policy import budget
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Conclusion
from dsh_guard.protocol import Reason
from dsh_guard.storage.entries import TurnReport
from dsh_guard.vocabulary import TURN_CAUSES

_BY_ENDING = {"completed": "completed", "max-tokens": "output-cap", "aborted": "stopped", "interrupted": "interrupted"}


def open_turn(scope: Scope) -> None:
    session = scope.session
    if not session.ledger.report:
        report = TurnReport(f"{scope.random.getrandbits(64):016x}", session.id, session.root.id, scope.now.wall)
        session.begin_turn(report)
        scope.outbox.append(report)


def of_failure(scope: Scope, found: Classification, why: Text) -> Conclusion:
    if found.action == "stop":
        return Conclusion(found.cause, "person", why)
    return Conclusion(found.cause, "later", why, scope.now.wall + found.wait_s if found.wait_s else None)


def conclude(scope: Scope, conclusion: Conclusion) -> None:
    """Whatever was being recovered from, a ceiling is why it was not."""
    at_ceiling = budget.ceiling(scope.session, scope.settings.budget)
    scope.session.conclude(Conclusion("ceiling", "person", conclusion.why) if at_ceiling else conclusion)


def close_turn(scope: Scope, reason: Reason) -> None:
    conclusion = _conclusion(scope, reason)
    scope.session.end_wait(scope.now.wall)
    if report := scope.session.ledger.report:
        scope.outbox.append(
            replace(
                report,
                ended=scope.now.wall,
                ending=reason.kind,
                cause=conclusion.cause,
                status=conclusion.status,
                why=conclusion.why,
                come_back=conclusion.come_back,
            )
        )


def _conclusion(scope: Scope, reason: Reason) -> Conclusion:
    session = scope.session
    until = session.ledger.report.waiting_until if session.ledger.report else None
    if session.turn.conclusion:
        return session.turn.conclusion
    if reason.error:
        found = classify(reason.error, scope.settings.retry, scope.now.wall, session.provider)
        return of_failure(scope, found, sentence(found.label) + found.hint)
    cause = _BY_ENDING.get(reason.kind, "blocked")
    if reason.is_shutdown:
        cause = "killed-in-wait" if until else "interrupted"
    known = TURN_CAUSES[cause]
    return Conclusion(cause, known.status, known.why, until if cause == "killed-in-wait" else None)
