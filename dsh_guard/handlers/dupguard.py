"""Repetition in thinking, answers and tool calls, and turns that get nowhere."""

from dsh_guard.detect.loops.asked import asked_in
from dsh_guard.detect.loops.verdict import Verdict
from dsh_guard.detect.shape import weight
from dsh_guard.detect.stuck import Finding, Progress
from dsh_guard.language import Text, duration
from dsh_guard.policy import cuts, giving_up, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.budget import Cap
from dsh_guard.policy.recovery import Pause
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Session
from dsh_guard.policy.watch import Loop, Watcher
from dsh_guard.protocol import Decision, ToolCallDelta

_IDLE_ROUNDS = 2  # that pass at full speed
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 600
_WRITTEN_WORK = 400  # weight of a reply that is a goal round's work by itself

_COPIES = Text("One reply made the same tool call over and over.", "同一条回复反复发出相同的工具调用。")
_IDLE = Text("The goal's rounds are doing nothing new", "目标的各轮没有新进展")
_PAUSING = Text("{why}: the next begins in {delay}.", "{why}：{delay}后开始下一轮。")
_POLLING = Text("Waiting between polls", "轮询间隔")


def on_loop(scope: Scope, attempt: Attempt, loop: Loop) -> Decision:
    settings = scope.settings.dupguard
    resume = settings.on_loop == "resume"
    # Thinking that is quoted back to the model is trimmed in any case, or the loop would start again.
    trim = settings.trim or (resume and attempt.blocks[loop.block].type == "reasoning")
    return cuts.after_cut(scope, attempt, loop, settings, trim=trim, resume=resume)


def on_call_delta(scope: Scope, watcher: Watcher, delta: ToolCallDelta) -> Loop | None:
    settings = scope.settings.dupguard
    copies, call = watcher.copies.see(delta.block, delta.name, delta.text)
    if copies <= settings.threshold or not (settings.enabled and settings.tool_arguments):
        return None
    if copies <= asked_in(scope.session.prompt).copies or any(text in call for text in scope.settings.allow):
        return None
    return Loop(delta.block, Verdict("copies", 0, 0, call[:400], False, "dupguard", _COPIES, unit=""), 0)


def on_result(scope: Scope) -> Decision:
    session, settings = scope.session, scope.settings.dupguard
    turn = session.turn
    if len(turn.step.calls) < turn.calls_due:
        return recovery.proceed(scope)
    progress = turn.progress or session.measure_with(Progress(settings, session.prompt))
    finding = progress.see(turn.step, scope.now.awake)
    if finding.news:
        session.gain_result()
    if finding.action == "none":
        return recovery.proceed(scope)
    if not (settings.enabled and settings.tool_cycles):
        scope.decline("dupguard", f"{finding.why.en} That check is off.")
        return recovery.proceed(scope)
    if scope.settings.warn_only:
        if finding.action == "note":
            scope.show("dupguard", "warned", finding.why, rule=finding.rule)
        return recovery.proceed(scope)
    return _on_finding(scope, finding)


def _on_finding(scope: Scope, finding: Finding) -> Decision:
    session = scope.session
    if finding.action == "slow":
        if not session.turn.slowed:
            session.slow_down()
            scope.record("dupguard", scope.mark("dupguard", "slowed", finding.why), rule=finding.rule)
        return recovery.proceed(scope, Pause(finding.pause_s, _POLLING))
    note = scope.in_language(finding.note)
    if finding.action == "note":
        # The step would be sent anyway, so a spent budget costs only the note.
        if refusal := scope.spend("dupguard", Cap("max_cuts", scope.settings.dupguard.max_cuts)):
            scope.decline("dupguard", f"{finding.why.en} {refusal.en}")
            return recovery.proceed(scope)
        scope.show("dupguard", "nudged", finding.why, note=note, rule=finding.rule)
        return recovery.advise(scope, note)
    if giving_up.try_another_model(scope, "dupguard", "stuck"):
        session.measure_with(Progress(scope.settings.dupguard, session.prompt))
        return recovery.take_over(scope)
    scope.count("dupguard")
    return giving_up.give_up(scope, None, "dupguard", "stuck", finding.why, rule=finding.rule)


def was_idle(session: Session) -> bool:
    """Whether the turn that is ending was a goal round that did nothing, or just what the last one did."""
    turn = session.turn
    did_nothing = not turn.calls and weight(turn.step.text) < _WRITTEN_WORK
    return turn.goal_round and (did_nothing or turn.digest == session.errand.last_round)


def on_goal_round(scope: Scope) -> Decision:
    settings, idle = scope.settings.dupguard, scope.session.errand.idle_rounds - _IDLE_ROUNDS
    scope.session.begin_goal_round()
    if idle < 0 or scope.settings.warn_only or not (settings.enabled and settings.idle_goals):
        return recovery.proceed(scope)
    pause = min(_FIRST_PAUSE * 2 ** min(idle, 20), _LONGEST_PAUSE)
    scope.show("dupguard", "slowed", _PAUSING.format(why=_IDLE, delay=duration(pause)), rule="idle-goal")
    return recovery.proceed(scope, Pause(pause, _IDLE))
