"""What follows a cut, for both handlers that cut."""

from dsh_guard.detect.loops.context import squeeze
from dsh_guard.language import Text
from dsh_guard.policy import giving_up, notes, recovery, reports
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.budget import Cap
from dsh_guard.policy.routes import is_self_hosted
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Conclusion, FileWrite
from dsh_guard.policy.watch import Loop
from dsh_guard.protocol import Decision
from dsh_guard.settings.schema import Dupguard, RepeatGuard
from dsh_guard.vocabulary import TURN_CAUSES

_WARM = 0.9
_USUAL_TEMPERATURE = 1.0


def after_cut(
    scope: Scope, attempt: Attempt, loop: Loop, settings: RepeatGuard | Dupguard, *, trim: bool, resume: bool
) -> Decision:
    """Drop the loop and let the model go on, as far as the budget allows."""
    block, verdict, session = attempt.blocks[loop.block], loop.verdict, scope.session
    where, tool = block.type, block.name
    if isinstance(attempt.purpose, FileWrite) and where == "text":
        where, tool = "tool-call", attempt.blocks[attempt.purpose.block].name
    keep = _sound_length(attempt, loop) if trim else len(block.text)
    attempt = attempt.trimmed(loop.block, keep)
    if verdict.rule == "copies":
        attempt = attempt.without_calls()
    note = _note(loop, where, tool, session.draft.cuts).or_custom(settings.resume_text)
    refusal = scope.spend(verdict.handler, Cap("max_cuts", settings.max_cuts)) if resume else None
    session.note_cut(verdict)
    scope.count(verdict.handler)
    scope.show(
        verdict.handler,
        "cut",
        verdict.why,
        note=scope.in_language(note) if resume and not refusal else "",
        trimmed=block.text if where == "tool-call" else block.text[keep:],
        unit=verdict.unit,
        rule=verdict.rule,
        excerpt=verdict.sample,
    )
    if not resume:
        reports.conclude(scope, Conclusion("loop", TURN_CAUSES["loop"].status, verdict.why))
        return recovery.end(scope, attempt, "completed")
    if refusal:
        return giving_up.switch_or_give_up(scope, attempt, verdict.handler, "loop", refusal)
    if session.draft.cuts > 1:
        session.redraft(temperature=_warmer(scope, attempt))
    if not attempt.answer or attempt.calls or where == "tool-call":
        return recovery.nudge(scope, attempt, note)
    return recovery.splice(scope, attempt, "loop" if where == "text" else "failure", note)


def _sound_length(attempt: Attempt, loop: Loop) -> int:
    text, going = attempt.blocks[loop.block].text, attempt.continuation
    keep = min(loop.keep, len(text))
    if going and going.after == "loop" and going.block == loop.block:
        said = len(going.before)
        if squeeze(text[said:keep]) in squeeze(going.before):
            return min(keep, said)  # the same loop came back, and its one copy is already there
    return keep


def _note(loop: Loop, where: str, tool: str, earlier_cuts: int) -> Text:
    if loop.verdict.rule == "copies":
        return notes.COPIES
    if loop.verdict.rule == "noise" and where != "tool-call":
        return notes.NOISE + notes.IF_MEANT if loop.verdict.data and where == "text" else notes.NOISE
    note = {"reasoning": notes.THINKING_LOOP, "text": notes.ANSWER_LOOP}.get(where) or notes.CALL_LOOP.format(tool=tool)
    if loop.verdict.data and not loop.verdict.runaway and where != "reasoning":
        note += notes.IF_MEANT
    return note + notes.ANOTHER_WAY[(earlier_cuts - 1) % len(notes.ANOTHER_WAY)] if earlier_cuts else note


def _warmer(scope: Scope, attempt: Attempt) -> float | None:
    """Hosted reasoning models refuse a temperature."""
    end = attempt.end
    allowed = end.temperature is not None or not end.efforts or is_self_hosted(end.url)
    if not allowed or scope.routes[attempt.route].refuses_temperature:
        return None
    return _USUAL_TEMPERATURE if end.temperature is None else max(end.temperature, _WARM)
