"""Ways to go on that several handlers share: continuing an answer, nudging, and resuming after a cut."""

import re

from dsh_guard.detect.loops.context import fingerprint, squeeze
from dsh_guard.detect.loops.verdict import Verdict
from dsh_guard.language import Text
from dsh_guard.policy import notes
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Loop
from dsh_guard.protocol import Decision, End, Inject, Mark, Splice, Trim
from dsh_guard.seam.join import Seam, anchor_of
from dsh_guard.settings.schema import Dupguard, RepeatGuard

_TRIMMED_SHOWN = 20_000
_UNIT = 60
_WHAT_TO_DO = Text("Send a message to try again, or switch to another model.", "可以发送消息再试一次，或换用其他模型。")


def keep_thinking(scope: Scope, attempt: Attempt) -> str:
    """Quote the thinking so far. Adapters drop thinking that is unfinished or has no answer after it."""
    session = scope.session
    session.thinking = notes.bounded(f"{session.thinking}\n{attempt.new_thinking}".strip())
    return scope.say(notes.quote_thinking(session.thinking))


def note_with_tail(scope: Scope, attempt: Attempt, note: Text) -> str:
    """For a continuation in a new message, where nothing would drop a repeated anchor."""
    return scope.say(notes.with_tail(note, anchor_of(attempt.answer)[0], repeat=False))


def splice(scope: Scope, attempt: Attempt, note: Text, *, after_loop: bool = False) -> Splice:
    answer, message = attempt.answer, attempt.message
    tail, distinctive = anchor_of(answer)
    # After a loop the tail is the very thing not to repeat, and quoting it starts the loop again.
    repeat = distinctive and not after_loop
    note = note if after_loop else notes.with_tail(note, tail, repeat=repeat)
    wholly_thinking = attempt.is_continuation and not attempt.new_text
    aside = keep_thinking(scope, attempt) if attempt.end.finish != "max-tokens" or wholly_thinking else ""
    message.seam = Seam(answer, tail if repeat else "")
    message.before, message.answer_block = answer, attempt.answer_block or 0
    message.earlier_blocks, message.after_loop = len(attempt.blocks), after_loop
    return Splice(scope.say(note), message.answer_block, aside=aside)


def nudge(scope: Scope, attempt: Attempt, note: Text) -> Inject:
    """Go on in the same turn. An attempt with sound text or a whole tool call is committed first."""
    adapter_keeps_thinking = attempt.has_work and attempt.end.finish == "max-tokens"
    aside = "" if adapter_keeps_thinking else keep_thinking(scope, attempt)
    return Inject(scope.say(note), commit=attempt.has_work, aside=aside)


def give_up(why: Text) -> Text:
    return why + _WHAT_TO_DO


def mark_loop(mark: Mark, verdict: Verdict, trimmed: str) -> None:
    # Running numbers differ from one repeat to the next, so "Not a loop" allows a clause without any.
    pieces = re.split(r"[\d零一二三四五六七八九十百千]+|[\n。！？；，、]|[.!?;,] ", verdict.sample)
    unit = max(pieces, key=lambda piece: len(piece.strip())).strip()
    mark.unit = (unit if len(unit) > 2 else verdict.sample.strip() or verdict.sample)[:_UNIT]
    mark.trimmed = trimmed[:_TRIMMED_SHOWN]


def after_cut(
    scope: Scope, attempt: Attempt, loop: Loop, settings: RepeatGuard | Dupguard, *, trim: bool, resume: bool
) -> Decision:
    """Drop the loop and let the model go on, as far as the budget allows."""
    block, verdict = attempt.blocks[loop.block], loop.verdict
    keep = min(loop.keep, len(block.text)) if trim else len(block.text)
    said = attempt.message.before
    if (
        trim
        and attempt.message.after_loop
        and loop.block == attempt.message.answer_block
        and squeeze(block.text[len(said) : keep]) in squeeze(said)
    ):
        keep = min(keep, len(said))  # the same loop came back, and its one copy is already there
    mark = scope.record(
        verdict.handler, "cut", verdict.why, rule=verdict.rule, excerpt=verdict.sample, counter=verdict.handler
    )
    mark_loop(mark, verdict, block.text[0 if block.type == "tool-call" else keep :])
    attempt.trim(loop.block, keep)
    attempt.message.rewind(loop.block, keep)
    if verdict.data:
        cuts, same = scope.session.data_cuts, fingerprint(verdict.sample)
        cuts[same] = cuts.get(same, 0) + 1
    decision: Decision
    if not resume:
        scope.session.memo.closed = True
        decision = End("completed")
    elif refusal := scope.spend(verdict.handler, settings.max_cuts):
        why = give_up(Text("The model keeps looping.", "模型不断陷入循环。") + refusal)
        scope.record(verdict.handler, "gave-up", why, rule=verdict.rule)
        decision = End("blocked" if attempt.answer else "error", scope.say(why))
    else:
        decision = _resume(scope, attempt, block.type, block.name, verdict, settings.resume_text)
        mark.note = decision.note
    decision.trim = Trim(loop.block, keep)
    return decision


def _resume(scope: Scope, attempt: Attempt, where: str, tool: str, verdict: Verdict, custom: str) -> Inject | Splice:
    note = {"reasoning": notes.THINKING_LOOP, "text": notes.ANSWER_LOOP}.get(where) or notes.CALL_LOOP.format(tool=tool)
    note = (note + notes.IF_MEANT if verdict.data and where != "reasoning" else note).unless(custom)
    if attempt.answer and not attempt.has_calls and where != "tool-call":
        return splice(scope, attempt, note, after_loop=where == "text")
    return nudge(scope, attempt, note)
