"""A failed request. In order: try again soon, a fallback model, the other plugins, a long wait, giving up."""

from dsh_guard.failures import schedule
from dsh_guard.failures.causes import HOST_SHRINKS
from dsh_guard.failures.classify import MAX_READ, Classification
from dsh_guard.failures.rules import wording
from dsh_guard.failures.schedule import GiveUp, Wait
from dsh_guard.handlers.retry import rerouting
from dsh_guard.language import Text, duration, sentence
from dsh_guard.policy import budget, notes, recovery, reports
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.diagnosis import diagnose
from dsh_guard.policy.recovery import Pause
from dsh_guard.policy.scope import Scope
from dsh_guard.protocol import Decision, Failure, Watch

_BILLED = 400  # weight of output that makes a failed attempt a paid one
_SHORT_WAIT = 10  # seconds; DSH alone hands a failure on to other plugins at about that point too
_LONG_WAIT = 60
_MOST_STALL_DOUBLINGS = 6

_RECOVERED = Text("{cause}: succeeded on retry {n}.", "{cause}：第 {n} 次重试成功。")
_NEXT_TRY = Text("{label}: next try in {delay}.", "{label}：{delay}后重试。")
_CALLS_SAVED = Text("{label}: its whole tool calls were kept.", "{label}：已保留其中完整的工具调用。")
_LEFT_TO_DSH = Text("DSH's own retries did not get past it.", "DSH 自带的重试未能解决。")


def is_on(scope: Scope) -> bool:
    return scope.settings.retry.enabled and scope.settings.retry.in_turn


def on_stream_start(scope: Scope, stream: int) -> None:
    settings = scope.settings.retry
    if settings.enabled and settings.stall_seconds:
        # Each stall doubles the allowance, so that a slow but healthy model gets through in the end.
        seconds = settings.stall_seconds * 2 ** min(scope.session.ledger.outage.stalls, _MOST_STALL_DOUBLINGS)
        scope.outbox.append(Watch(scope.session.id, stream, 2 * seconds, seconds))


def on_reply(scope: Scope, attempt: Attempt) -> None:
    """A stream ended without a failure."""
    session, outage = scope.session, scope.session.ledger.outage
    if outage.failures and outage.cause and not session.turn.unproven_switch:
        scope.show("retry", "recovered", _RECOVERED.format(cause=outage.cause, n=outage.failures))
        scope.count("recovered")
    finishes = attempt.end.finish != "cut" or scope.routes[attempt.route].finishes
    scope.learn(attempt.route, down=None, finishes=finishes)
    session.hear_reply()


def on_failure(scope: Scope, attempt: Attempt, failure: Failure, found: Classification) -> Decision:
    if failure.code in HOST_SHRINKS or not is_on(scope):
        scope.decline("retry", f"{failure.code} is left to DSH.")
        if attempt.purpose and scope.host.drafts:
            return recovery.offer(scope, attempt.without_calls(), failure, host_retries=True)
        return recovery.leave(scope, attempt)
    if found.cause == "bad-request" and _drop_tuning(scope, attempt):
        return recovery.resume(scope, attempt, "failure")
    if not found.broken_connection:
        attempt = attempt.without_calls()
    stalled = failure.code == "TIMEOUT" and not found.status
    delivered = attempt.new_output >= _BILLED or (attempt.worth_keeping and bool(attempt.new_text))
    scope.session.fail(found.label, schedule.bucket(found), scope.now.awake, delivered=delivered, stalled=stalled)
    return _react(scope, attempt, failure, found, others_asked=not scope.host.drafts)


def on_offered(scope: Scope, attempt: Attempt, failure: Failure, *, taken: bool) -> Decision:
    found = diagnose(scope, attempt, failure)
    if taken:
        scope.decline("retry", f"DSH or another plugin has answered the failure ({found.cause}).")
        scope.session.hand_over()
        if attempt.purpose and (refusal := scope.spend("retry")):
            return _give_up(scope, attempt, failure, found, refusal)
        return recovery.resume(scope, attempt.without_calls(), "failure")
    if failure.code in HOST_SHRINKS or not is_on(scope):
        return _give_up(scope, attempt, failure, found, _LEFT_TO_DSH)
    return _react(scope, attempt, failure, found, others_asked=True)


def _drop_tuning(scope: Scope, attempt: Attempt) -> bool:
    """A request that the guard changed and the provider refused is sent again as it would have been."""
    going = attempt.continuation
    if scope.session.draft.temperature is not None:
        scope.learn(attempt.route, refuses_temperature=True)
        scope.session.redraft(temperature=None)
    elif going and not going.note:
        scope.learn(attempt.route, prefills=False, refuses_prefill=True)
    elif scope.session.draft.effort:
        scope.session.redraft(effort="")
    else:
        return False
    scope.remark("retry", f"{attempt.route} refused a changed request, so it is sent plainly.")
    return True


def _react(scope: Scope, attempt: Attempt, failure: Failure, found: Classification, *, others_asked: bool) -> Decision:
    session = scope.session
    plan = _plan(scope, attempt, found)
    if (delay := rerouting.reroute(scope, found, plan)) is not None:
        return _go_on(scope, attempt, Pause(delay, found.label), switched=True)
    waited = sum(session.ledger.outage.waited_s.values())
    is_brief = isinstance(plan, Wait) and waited + plan.seconds <= _SHORT_WAIT
    if not (is_brief or others_asked or found.cause == "content-filter"):
        return recovery.offer(scope, attempt, failure)
    if isinstance(plan, GiveUp):
        return _give_up(scope, attempt, failure, found, plan.why)
    is_paid = attempt.new_output >= _BILLED or (attempt.new_output and (attempt.worth_keeping or attempt.calls))
    if refusal := scope.spend("retry") if is_paid else budget.ceiling(session, scope.settings.budget):
        return _give_up(scope, attempt, failure, found, refusal)
    if attempt.calls:
        scope.show("retry", "repaired", _CALLS_SAVED.format(label=found.label), rule=found.cause)
        session.hear_reply()  # the time that the tools take is no outage
        return recovery.nudge(scope, attempt, notes.CALLS_KEPT)
    why = _NEXT_TRY.format(label=found.label, delay=duration(plan.seconds))
    scope.record(
        "retry",
        scope.mark("retry", "retried", why),
        rule=_rule(found),
        excerpt=_excerpt(attempt),
        unrecognised=not found.recognised,
        alert=plan.seconds >= _LONG_WAIT and waited < _LONG_WAIT,
    )
    session.retry(probing=found.action == "probe")
    return _go_on(scope, attempt, Pause(plan.seconds, found.label), switched=False)


def _plan(scope: Scope, attempt: Attempt, found: Classification) -> Wait | GiveUp:
    had_reply, outage = scope.session.turn.had_reply, scope.session.ledger.outage
    history = schedule.History(
        failures=outage.failures,
        probes=outage.probes,
        waited_s=outage.waited_s.get(schedule.bucket(found), 0),
        had_reply=had_reply and attempt.end.failure is not None,
        connected=had_reply or scope.routes[attempt.route].answered or not found.unreached,
    )
    limit = schedule.limit_for(found, scope.settings.retry, attended=scope.host.attended)
    return schedule.next_try(found, history, limit, scope.now.wall, scope.random)


def _go_on(scope: Scope, attempt: Attempt, pause: Pause, *, switched: bool) -> Decision:
    attempt = attempt.without_calls()
    if attempt.worth_keeping or attempt.purpose:
        return recovery.resume(scope, attempt, "failure", pause)
    if switched and attempt.end.load.after_tool:
        return recovery.retry(scope, attempt, pause, notes.TAKE_OVER)
    thought_long = len(attempt.new_thinking) >= _BILLED and attempt.new_thinking not in scope.session.draft.quoted
    return recovery.retry(scope, attempt, pause, notes.TAKE_OVER if thought_long else None)


def _give_up(scope: Scope, attempt: Attempt, failure: Failure, found: Classification, refusal: Text) -> Decision:
    going = attempt.continuation
    attempt = attempt.without_calls()
    why = sentence(found.label) + refusal + found.hint
    reports.conclude(scope, reports.of_failure(scope, found, why))
    excerpt = _excerpt(attempt)
    scope.show("retry", "gave-up", why, rule=_rule(found), excerpt=excerpt, unrecognised=not found.recognised)
    if going and going.after == "break":  # without the guard's continuation, the turn would have completed
        return recovery.end(scope, attempt.without_the_last_reply(), "completed")
    kept = attempt if attempt.worth_keeping else attempt.without_the_last_reply()
    return recovery.end(scope, kept, "error", f"{failure.message}\n\n— dsh-guard: {scope.in_language(why)}")


def _excerpt(attempt: Attempt) -> str:
    """An error that came as the answer may be the model's own text, so it has none."""
    return wording(attempt.end.failure.message[:MAX_READ]) if attempt.end.failure else ""


def _rule(found: Classification) -> str:
    return "your rule" if found.rule else found.cause
