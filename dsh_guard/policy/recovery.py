"""The ways to go on from an attempt. Every decision is built here, whole, from the scope and the attempt."""

from typing import Literal, NamedTuple, TypedDict

from dsh_guard.language import Text
from dsh_guard.policy import notes, prefill
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import After, Continuation, FileWrite, Probe
from dsh_guard.protocol import (
    Amend,
    Ask,
    Block,
    Decision,
    End,
    Failure,
    Inject,
    Mark,
    Offer,
    Pass,
    RetryLater,
    Splice,
    Trim,
)
from dsh_guard.seam import Seam
from dsh_guard.seam.call import HalfCall

Ending = Literal["completed", "max-tokens", "blocked", "error"]


class Pause(NamedTuple):
    seconds: float = 0
    cause: Text | None = None


NO_PAUSE = Pause()


class _Common(TypedDict):
    marks: tuple[Mark, ...]
    trim: Trim | None
    drop_calls: bool
    withdraw: bool
    route: str
    effort: str
    temperature: float | None
    delay_ms: int
    cause: Text | None
    consult: bool
    describe: tuple[str, ...]


def _common(scope: Scope, attempt: Attempt | None, pause: Pause = NO_PAUSE) -> _Common:
    session, settings = scope.session, scope.settings
    fallback = settings.retry.fallback if scope.on else ()
    ceilings = settings.budget.max_requests or settings.budget.max_tokens
    return _Common(
        marks=tuple(scope.marks),
        trim=attempt.trim if attempt else None,
        drop_calls=bool(attempt and attempt.drops_calls),
        withdraw=bool(attempt and attempt.withdrawn),
        route=session.detour if scope.on else "",
        effort=session.draft.effort if scope.on else "",
        temperature=session.draft.temperature if scope.on else None,
        delay_ms=round(pause.seconds * 1000),
        cause=pause.cause,
        consult=bool(fallback or ceilings or session.detour),
        describe=fallback,
    )


def proceed(scope: Scope, pause: Pause = NO_PAUSE) -> Pass:
    """Between two replies, or for a failure that is the host's business."""
    return Pass(**_common(scope, None, pause))


def accept(scope: Scope, attempt: Attempt, *, amend: Amend | None = None, add: tuple[Block, ...] = ()) -> Pass:
    scope.session.commit()
    return Pass(amend=amend, add=add, **_common(scope, attempt))


def leave(scope: Scope, attempt: Attempt) -> Pass | End:
    """Do no more. The host can take a first reply as it came; anything else is closed as it stands."""
    if attempt.purpose and attempt.end.finish not in ("stop", "tool-calls"):
        return end(scope, attempt, "max-tokens")
    if attempt.purpose and not attempt.continuation and not attempt.calls:
        return end(scope, attempt, "max-tokens")
    return accept(scope, attempt)


def restore(scope: Scope, attempt: Attempt, answer: str) -> End:
    """Complete the turn with this answer in place of the reply's own text."""
    if not scope.host.drafts:
        return end(scope, attempt, "completed")
    texts = [at for at, block in enumerate(attempt.blocks) if block.type == "text" and block.text]
    if texts:
        attempt = attempt.trimmed(texts[-1] if attempt.answer_block is None else attempt.answer_block, 0)
    return end(scope, attempt, "completed", add=(Block("text", answer),))


def end(
    scope: Scope, attempt: Attempt | None, reason: Ending, message: str = "", *, add: tuple[Block, ...] = ()
) -> End:
    """Whatever the ending, sound text stays. A turn that only the guard's own note kept open completes."""
    push = scope.session.turn.push
    if reason != "completed" and push and push.answer and attempt and not attempt.answer:
        return restore(scope, attempt, push.answer)
    scope.session.commit()
    if reason != "error" or not (attempt and attempt.answer):
        return End(reason, message, add=add, **_common(scope, attempt))
    if not scope.host.drafts:
        return End("blocked", message, **_common(scope, attempt))
    return End(reason, message, scope.in_language(notes.BROKE_OFF), **_common(scope, attempt))


def advise(scope: Scope, note: str) -> Inject:
    """A note between two replies."""
    return Inject(note, commit=True, **_common(scope, None))


def take_over(scope: Scope) -> Inject:
    return advise(scope, scope.in_language(notes.TAKE_OVER))


def _quoting(scope: Scope, attempt: Attempt, note: Text) -> Text:
    """Thinking that is not committed would have to be done again. A note stays in history, so each is quoted once."""
    thinking, quoted = attempt.new_thinking, scope.session.draft.quoted
    if thinking in quoted:
        return note
    scope.session.redraft(quoted=thinking)
    return notes.with_thinking(note, thinking.removeprefix(quoted).strip())


def _would_run_calls(scope: Scope, attempt: Attempt) -> bool:
    """A host that cannot rework a message is rid of its calls only by discarding it."""
    return attempt.drops_calls and not scope.host.drafts and any(block.complete for block in attempt.end.blocks)


def nudge(
    scope: Scope, attempt: Attempt, note: Text, pause: Pause = NO_PAUSE, *, add: tuple[Block, ...] = ()
) -> Inject:
    """Go on in a new message. An attempt with sound text or a whole call is committed first."""
    commit = (attempt.has_work and not _would_run_calls(scope, attempt)) or bool(add)
    thinking_stays = commit and attempt.end.finish not in ("cut", "error")
    text = scope.in_language(note if thinking_stays else _quoting(scope, attempt, note))
    if commit:
        scope.session.commit()
    return Inject(text, commit, add=add, **_common(scope, attempt, pause))


def retry(scope: Scope, attempt: Attempt, pause: Pause, note: Text | None = None) -> RetryLater:
    text = scope.in_language(_quoting(scope, attempt, note)) if note else ""
    return RetryLater(text, **_common(scope, attempt, pause))


def splice(scope: Scope, attempt: Attempt, after: After, note: Text | None = None, pause: Pause = NO_PAUSE) -> Splice:
    """Go on in the same message: by prefill where that works and there is nothing particular to say."""
    answer, block = attempt.answer, attempt.answer_block or 0
    fruitless = attempt.continuation is not None and not attempt.new_text.strip() and not attempt.end.failure
    if not note and after in ("cap", "failure") and not fruitless and prefill.works(scope):
        seam, text = Seam(answer, "prefill"), ""
    else:
        seam = Seam(answer, "after-loop" if after == "loop" else "note")
        note = notes.with_tail(
            note or (notes.ANSWER_LOOP if after == "loop" else continuation_note(scope)), seam.quote, repeat=seam.repeat
        )
        # This note is not stored, so it may quote the same thinking again.
        lost = fruitless or attempt.end.finish in ("cut", "error")
        text = scope.in_language(notes.with_thinking(note, attempt.new_thinking if lost else ""))
    scope.session.redraft(purpose=Continuation(seam, block, answer, text, after))
    shown = seam.shown if seam.shown < len(answer) else None
    return Splice(text, block, shown, **_common(scope, attempt, pause))


def resume(scope: Scope, attempt: Attempt, after: After, pause: Pause = NO_PAUSE) -> Decision:
    """Ask for the same thing again."""
    write = attempt.purpose if isinstance(attempt.purpose, FileWrite) else None
    if write and not scope.session.draft.gave_up_file:
        return ask_for_file(scope, attempt, write.block, write.call, write.content, pause)
    if write:
        return nudge(scope, attempt, notes.CALL_CAPPED.format(tool=attempt.blocks[write.block].name), pause)
    if not attempt.answer or _would_run_calls(scope, attempt):
        return retry(scope, attempt, pause)
    going = attempt.continuation
    return splice(scope, attempt, going.after if going and not attempt.new_text else after, pause=pause)


def continuation_note(scope: Scope, default: Text = notes.CUT_OFF) -> Text:
    """The user's wording for "go on" serves every handler."""
    return default.or_custom(scope.settings.auto_continue.text)


def ask_for_file(
    scope: Scope, attempt: Attempt, block: int, call: HalfCall, content: str, pause: Pause = NO_PAUSE
) -> Ask:
    seam = Seam(content, "file")
    scope.session.redraft(purpose=FileWrite(seam, block, call, content))
    note = notes.with_tail(notes.FILE_CAPPED.format(tool=attempt.blocks[block].name), seam.quote, repeat=True)
    return Ask(content[: seam.shown], scope.in_language(note), **_common(scope, attempt, pause))


def probe_for_prefill(scope: Scope, attempt: Attempt) -> Ask:
    scope.session.redraft(purpose=Probe(attempt))
    return Ask(prefill.PROBE_START, "", prefill.PROBE, prefill.PROBE_TOKENS, **_common(scope, attempt))


def offer(scope: Scope, attempt: Attempt, failure: Failure, *, host_retries: bool = False) -> Offer:
    scope.session.redraft(offered=(attempt, failure))
    return Offer(failure, host_retries, **_common(scope, attempt))
