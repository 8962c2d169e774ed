"""Failed requests, and turns that ended unfinished all the same."""

from dsh_guard.detect.shape import weight
from dsh_guard.failures import schedule
from dsh_guard.failures.causes import HOST_SHRINKS
from dsh_guard.failures.classify import MAX_READ, Classification, classify
from dsh_guard.failures.rules import wording
from dsh_guard.language import Text, duration
from dsh_guard.policy import budget, notes, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.protocol import Decision, End, Failure, FollowUp, Inject, Pass, RetryLater, TurnEnd, Watch
from dsh_guard.vocabulary import Kind

_WORTH_KEEPING = 100  # weight of an answer; fewer words are simply retried
_BILLED = 400  # characters of output that make a failed attempt a paid one
_QUIET_SECONDS = 30

_ENDINGS = {
    "error": Text("The turn ended with a passing failure.", "这一轮因临时故障而结束。"),
    "max-tokens": Text("The turn ended at the output limit.", "这一轮在输出上限处结束。"),
    "interrupted": Text("The turn was interrupted when DSH closed.", "这一轮因 DSH 关闭而中断。"),
}


def on_stream_start(scope: Scope, stream: int) -> None:
    settings = scope.settings.retry
    if settings.enabled and settings.stall_seconds:
        # Each stall doubles the allowance, so that a slow but healthy model gets through in the end.
        seconds = settings.stall_seconds * 2 ** min(scope.session.stalls, 6)
        scope.outbox.append(Watch(scope.session.id, stream, 2 * seconds, seconds))


def on_reply(scope: Scope) -> None:
    """A stream ended without a failure."""
    session = scope.session
    if session.memo.failures:
        why = Text("{cause}: succeeded on retry {n}.", "{cause}：第 {n} 次重试成功。")
        cause = session.last_cause or Text("Failure", "故障")
        scope.record("retry", "recovered", why.format(cause=cause, n=session.memo.failures), counter="recovered")
    budget.end_outage(session.memo)
    session.memo.had_reply, session.waiting = True, None


def on_failure(scope: Scope, attempt: Attempt, failure: Failure, *, route_has_answered: bool) -> Decision:
    session, settings = scope.session, scope.settings.retry
    if failure.code in HOST_SHRINKS or not (settings.enabled and settings.in_turn):
        scope.decline("retry", f"{failure.code} is left to DSH.")
        return _commit_then_fail(scope, attempt) if attempt.is_continuation else Pass()
    found = classify(failure, settings, scope.now.wall, session.provider)
    _count_time(scope, attempt, found)
    session.stalls += found.cause == "timeout"
    connected = route_has_answered or session.memo.had_reply or not found.unreached
    delay = session.giving_up or schedule.next_delay(
        found, session.memo, settings, scope.surface, connected=connected, now=scope.now.wall, random=scope.random
    )
    keeps = attempt.is_continuation or attempt.has_calls or weight(attempt.answer) >= _WORTH_KEEPING
    output = attempt.new_output
    if not isinstance(delay, Text) and (output >= _BILLED or (keeps and output)):
        delay = scope.spend("retry") or delay
    if isinstance(delay, Text):
        # Text that a filter withdrew would get every later request of the conversation blocked as well.
        if keeps and (attempt.is_continuation or found.cause != "content-filter"):
            session.giving_up = delay
            return _commit_then_fail(scope, attempt)
        session.giving_up = None
        why = Text("{label}.", "{label}。").format(label=found.label) + delay + found.hint
        _record(scope, "gave-up", why, found, failure)
        return End("error", f"{failure.message}\n\ndsh-guard: {scope.say(why)}")
    if keeps and (attempt.has_calls or sum(session.memo.waited_s.values()) + delay > _QUIET_SECONDS):
        return _commit_then_fail(scope, attempt)
    session.memo.failures += 1
    session.memo.probes += found.action == "probe"
    why = Text("{label}: next try in {delay}.", "{label}：{delay}后重试。").format(
        label=found.label, delay=duration(delay)
    )
    _record(scope, "retried", why, found, failure)
    if not keeps:
        aside = recovery.keep_thinking(scope, attempt) if output >= _BILLED else ""
        return RetryLater(round(delay * 1000), found.label, aside=aside)
    decision = recovery.splice(scope, attempt, notes.CUT_OFF.unless(scope.settings.auto_continue.text))
    decision.delay_ms, decision.cause = round(delay * 1000), found.label
    return decision


def _count_time(scope: Scope, attempt: Attempt, found: Classification) -> None:
    session, memo = scope.session, scope.session.memo
    if attempt.new_output >= _BILLED or weight(attempt.new_text) >= _WORTH_KEEPING:
        memo.waited_s = {}  # the provider is delivering; the budget bounds this, not the clock
    elif session.waiting:
        bucket, since = session.waiting
        memo.waited_s[bucket] = memo.waited_s.get(bucket, 0) + scope.now.awake - since
    session.waiting, session.last_cause = (schedule.bucket(found), scope.now.awake), found.label


def _commit_then_fail(scope: Scope, attempt: Attempt) -> Inject:
    """Put the work so far beyond the reach of a crash. The next step then meets the failure in the open."""
    if attempt.has_calls:
        note = scope.say(notes.CALLS_KEPT)
        scope.session.waiting = None  # the time that the tools take is no outage
    elif scope.session.giving_up:
        note = scope.say(notes.BROKE_OFF)  # the model will read it only with the user's next message
    else:
        note = recovery.note_with_tail(scope, attempt, notes.CUT_OFF.unless(scope.settings.auto_continue.text))
    scope.record(
        "retry", "continued", Text("The reply so far was saved after a failure.", "发生故障后已保存此前的回复。")
    )
    return Inject(note, commit=True, fail_again=True)


def _record(scope: Scope, kind: Kind, why: Text, found: Classification, failure: Failure) -> None:
    scope.record(
        "retry",
        kind,
        why,
        rule="your rule" if found.rule else found.cause,
        excerpt=wording(failure.message[:MAX_READ]),
        unrecognised=not found.recognised,
        in_chat=kind == "gave-up",
    )


def on_turn_end(scope: Scope, end: TurnEnd) -> None:
    if not (why := _ENDINGS.get(end.reason.kind)):
        return
    session, settings = scope.session, scope.settings.retry
    if objection := _objection(scope, end):
        scope.decline("retry", f"The turn ended as {end.reason.kind}. No follow-up: {objection}")
        return
    note = notes.RESUME.unless(scope.settings.auto_continue.text)
    if end.last_tool != "none":
        note += notes.LAST_TOOL[end.last_tool]
    delay_ms = None
    if end.age_s > settings.resume_minutes * 60 or end.last_tool == "asked-user":
        scope.decline("retry", "The interrupted turn is too old or awaited the user, so resuming is only offered.")
        mark = scope.mark("retry", "followed-up", why)
    elif refusal := scope.spend("retry"):
        scope.decline("retry", f"The turn ended as {end.reason.kind}. No follow-up: {refusal.en}")
        return
    else:
        rested = float("inf") if session.last_follow_up is None else scope.now.awake - session.last_follow_up
        delay = max(settings.grace_seconds, settings.cooldown_seconds - rested)
        session.memo.follow_ups += 1
        session.last_follow_up, delay_ms = scope.now.awake + delay, round(delay * 1000)
        mark = scope.record("retry", "followed-up", why)
    mark.note = scope.say(note)
    scope.outbox.append(FollowUp(session.id, mark.note, mark, delay_ms, end.turn))


def _objection(scope: Scope, end: TurnEnd) -> str:
    session, settings = scope.session, scope.settings.retry
    if not (settings.enabled and settings.follow_up):
        return "follow-ups are off."
    if session.memo.closed:
        return "the guard gave up, or the user cancelled."
    if scope.surface != "web" or session.parent:
        return "the caller has already returned."
    if session.memo.follow_ups >= settings.max_follow_ups:
        return f"{settings.max_follow_ups} were sent in a row."
    if end.reason.kind == "max-tokens" and not scope.settings.auto_continue.enabled:
        return "continuation is off."
    if end.reason.kind == "error":
        found = classify(end.reason.error or Failure(), settings, scope.now.wall, session.provider)
        if found.action != "retry" or (found.wait_s or 0) > settings.grace_seconds:
            return f"the failure ({found.cause}) will not have passed by then."
    return ""
