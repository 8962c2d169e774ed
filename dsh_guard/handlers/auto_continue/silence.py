"""A reply with nothing in it that the user can see."""

from dsh_guard.detect.endings import Ending, reads_as_answer, reads_as_whole, unfinished
from dsh_guard.handlers.auto_continue import capped
from dsh_guard.language import Text
from dsh_guard.policy import giving_up, notes, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.recovery import Pause
from dsh_guard.policy.scope import Scope
from dsh_guard.protocol import Decision

# Never "off": a call made without thinking makes the history invalid once thinking is back on.
_EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")
_ANSWER_GIVEN = 400  # characters before a tool call, after which silence means "that was my answer"
_NOTES_BEFORE_DELIVERY = 2
_EMPTY_DELAY = 0.5

_THINKING_CAPPED = Text("The thinking reached the output limit.", "思考达到了输出上限。")
_SILENT = Text("The model's reply had no visible content.", "模型的回复没有可见内容。")
_FROM_THINKING = Text(
    "The model kept giving its answer in its thinking, so that is shown as the answer.",
    "模型一直把回答写在思考里，因此将思考内容作为回答显示。",
)


def on_silence(scope: Scope, attempt: Attempt) -> Decision:
    session, draft = scope.session, scope.session.draft
    if capped.has_no_room(attempt):
        return capped.give_up_or_compact(scope, attempt)
    # DSH alone would retry a reply with no blocks at all, so that is no sign that the model is done.
    is_own_stop = not (attempt.capped or attempt.continuation or attempt.end.failure)
    if is_own_stop and (answer := _answer_elsewhere(scope, attempt)):
        return recovery.restore(scope, attempt, answer)
    thinking_capped = attempt.capped and bool(attempt.new_thinking)
    why = _THINKING_CAPPED if thinking_capped else _SILENT
    if refusal := capped.spend(scope):
        if attempt.capped:
            return capped.give_up(scope, attempt, why + refusal)
        return giving_up.switch_or_give_up(scope, attempt, "auto_continue", "silence", refusal)
    if not thinking_capped:
        session.redraft(silences=draft.silences + 1)
    else:
        effort = _lower(draft.effort or attempt.end.effort, attempt.end.efforts) if draft.thinking_caps else ""
        session.redraft(thinking_caps=draft.thinking_caps + 1, effort=effort)
    # No blocks at all is as often an overloaded relay as a silent model.
    pause = Pause(_EMPTY_DELAY * 2 ** min(draft.silences, 4) if attempt.end.failure else 0)
    if (going := attempt.continuation) and attempt.answer:
        scope.show("auto_continue", "nudged", why)
        return recovery.splice(scope, attempt, going.after, pause=pause)
    note = notes.THINKING_CAPPED if thinking_capped else notes.SILENCE
    scope.show("auto_continue", "nudged", why, note=scope.in_language(note))
    session.expect_work()
    return recovery.nudge(scope, attempt, note, pause)


def _answer_elsewhere(scope: Scope, attempt: Attempt) -> str:
    """Callers get only the last message, so an answer that stands in the step before, or in thinking, goes there."""
    session, thinking = scope.session, attempt.new_thinking
    said, notes_sent = session.turn.step.text, session.draft.silences
    is_answer = reads_as_whole(said) and not unfinished(Ending(said, calls_before=session.turn.calls))
    if is_answer and (notes_sent or len(said) >= _ANSWER_GIVEN):
        scope.decline("auto_continue", f"{_SILENT.en} The step before it already holds an answer.")
        return said
    deliverable = scope.settings.auto_continue.answer_in_thinking and scope.host.drafts and reads_as_answer(thinking)
    if deliverable and notes_sent >= _NOTES_BEFORE_DELIVERY:
        scope.show("auto_continue", "repaired", _FROM_THINKING, rule="answer_in_thinking")
        scope.count("finished")
        return thinking
    return ""


def _lower(effort: str, available: list[str]) -> str:
    """The next effort down that the model has. An effort that is not named is taken to be the usual "high"."""
    if effort in ("off", "none"):
        return ""
    below = _EFFORTS[: _EFFORTS.index(effort if effort in _EFFORTS else "high")]
    return next((lower for lower in reversed(below) if lower in available), effort if effort in available else "")
