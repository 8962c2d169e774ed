"""Repetition in thinking, answers and tool arguments, and tool calls that go round in circles."""

from dsh_guard.language import Text
from dsh_guard.policy import notes, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Loop
from dsh_guard.protocol import Decision, End, Inject, Pass

_CYCLE = Text(
    "The same tool calls gave the same results {rounds} times.", "相同的工具调用已 {rounds} 次得到相同的结果。"
)


def on_loop(scope: Scope, attempt: Attempt, loop: Loop) -> Decision:
    settings = scope.settings.dupguard
    resume = settings.on_loop == "resume"
    # Thinking that is quoted back to the model is trimmed in any case, or the loop would start again.
    trim = settings.trim or (resume and attempt.blocks[loop.block].type == "reasoning")
    return recovery.after_cut(scope, attempt, loop, settings, trim=trim, resume=resume)


def on_tool_cycle(scope: Scope, tool: str, rounds: int) -> Decision:
    settings, session = scope.settings.dupguard, scope.session
    first = rounds == settings.cycle_rounds
    if first:
        session.cycle_noted_at = session.streams
    # Calls of the same step were written before the model could read the note.
    elif rounds < 2 * settings.cycle_rounds or session.cycle_noted_at == session.streams:
        return Pass()
    if not (settings.enabled and settings.tool_cycles):
        scope.decline("dupguard", f"{tool} has cycled {rounds} times, but that check is off.")
        return Pass()
    why = _CYCLE.format(rounds=rounds)
    if scope.settings.warn_only:
        if first:
            scope.record("dupguard", "warned", why, rule="tool-cycle", excerpt=tool)
        return Pass()
    if first and not scope.spend("dupguard", settings.max_cuts):
        mark = scope.record("dupguard", "nudged", why, rule="tool-cycle", excerpt=tool)
        mark.note = scope.say(notes.TOOL_CYCLE.format(rounds=rounds))
        return Inject(mark.note, commit=True)
    why = recovery.give_up(why)
    scope.record("dupguard", "gave-up", why, rule="tool-cycle", excerpt=tool, counter="dupguard")
    return End("error", scope.say(why))
