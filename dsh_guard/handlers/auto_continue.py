"""A reply that hit the output cap, or that shows the user nothing."""

import re

from dsh_guard.detect.loops.context import squeeze
from dsh_guard.detect.shape import shape_of
from dsh_guard.language import Text
from dsh_guard.policy import notes, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.protocol import Decision, End, FollowUp, Inject, Pass, Splice, Trim
from dsh_guard.seam.join import anchor_of, looks_finished

_EFFORTS = ("off", "none", "minimal", "low", "medium", "high", "xhigh", "max")
_ANSWER_GIVEN = 400  # characters before a tool call, after which silence means "that was my answer"
_RETOLD = 40
_NEWS = 0.05  # a continuation with a smaller share of new sentences adds nothing
_RECALLED = 50_000
_EMPTY_DELAY_MS = 500

_ANSWER_CAPPED = Text("The answer reached the output limit.", "回答达到了输出上限。")
_CALL_CAPPED = Text("A tool call reached the output limit.", "工具调用达到了输出上限。")
_THINKING_CAPPED = Text("The thinking reached the output limit.", "思考达到了输出上限。")
_SILENT = Text("The model's reply had no visible content.", "模型的回复没有可见内容。")
_NOTHING_NEW = Text("The continuation added nothing new.", "续写没有带来新内容。")
_RAISE_THE_CAP = Text(
    "Send a message to go on, or raise the model's output limit or context size.",
    "可以发送消息继续，或调高模型的输出上限或上下文长度。",
)


def on_end(scope: Scope, attempt: Attempt) -> Decision:
    capped = attempt.end.finish == "max-tokens"
    if not capped and (attempt.new_text or attempt.has_calls or attempt.half_call):
        return Pass()
    if attempt.is_continuation and (ending := _fruitless(scope, attempt, capped=capped)):
        return ending
    settings = scope.settings.auto_continue
    why = _diagnosis(attempt, capped=capped)
    if not settings.enabled:
        scope.decline("auto_continue", f"{why.en} The handler is off.")
        return Pass()
    if why is _SILENT and scope.session.last_text >= _ANSWER_GIVEN and not attempt.is_continuation:
        scope.decline("auto_continue", f"{why.en} The step before it already holds an answer.")
        return Pass()
    if refusal := scope.spend("auto_continue", settings.max_continues):
        if capped or attempt.answer:
            scope.record("auto_continue", "gave-up", why + refusal + _RAISE_THE_CAP)
            return End("max-tokens" if capped else "blocked")
        why = recovery.give_up(why + refusal)
        scope.record("auto_continue", "gave-up", why)
        return End("error", scope.say(why))
    first = scope.session.memo.by_handler["auto_continue"] == 1
    mark = scope.record(
        "auto_continue",
        "continued" if why is _ANSWER_CAPPED else "nudged",
        why,
        excerpt=anchor_of(attempt.answer)[0],
        counter="continued" if first else None,
    )
    note = notes.CUT_OFF.unless(settings.text)
    if why is _ANSWER_CAPPED and settings.mode == "followup":
        mark.note = recovery.note_with_tail(scope, attempt, note)
        scope.marks.remove(mark)  # it travels with the new turn's message
        scope.outbox.append(FollowUp(scope.session.id, mark.note, mark, settings.delay_ms))
        scope.session.followed_up = True
        return Pass()
    decision = _go_on(scope, attempt, why, note)
    mark.note = decision.note
    return decision


def _diagnosis(attempt: Attempt, *, capped: bool) -> Text:
    if not capped:
        return _SILENT
    if attempt.half_call or attempt.has_calls:
        return _CALL_CAPPED
    return _ANSWER_CAPPED if attempt.new_text else _THINKING_CAPPED if attempt.new_thinking else _SILENT


def _fruitless(scope: Scope, attempt: Attempt, *, capped: bool) -> Decision | None:
    """How to end a chain whose last continuation added nothing; None if it should go on."""
    message, added = attempt.message, attempt.new_text
    retold = _is_retold(added, message.before)
    if (added and not retold) or attempt.half_call or attempt.has_calls or attempt.end.failure:
        return None
    if not capped and (message.after_loop or looks_finished(attempt.answer)):
        scope.decline("auto_continue", "The model had nothing to add, and the answer reads as complete.")
        return Pass()
    if attempt.new_thinking and not added:
        return None
    scope.record("auto_continue", "gave-up", _NOTHING_NEW + _RAISE_THE_CAP)
    return End(
        "max-tokens",
        trim=Trim(message.answer_block, len(message.before)) if retold and added in message.before else None,
    )


def _is_retold(added: str, before: str) -> bool:
    """Text that repeats within itself is a loop or data, and either is for the detectors to judge."""
    if len(added) < _RETOLD or added.count(added[-_RETOLD // 2 :]) > 1 or shape_of(added, verbatim=False) != "prose":
        return False
    said = squeeze(before[-_RECALLED:])
    sentences = [squeeze(sentence) for sentence in re.split(r"[.!?]\s|[。！？\n]", added)]
    news = 0
    for sentence in sentences:
        news += len(sentence) * (sentence not in said)
        if news > _NEWS * len(added):
            return False
    return True


def _go_on(scope: Scope, attempt: Attempt, why: Text, note: Text) -> Inject | Splice:
    session = scope.session
    if why is _CALL_CAPPED:
        half = attempt.half_call
        return recovery.nudge(scope, attempt, notes.CALL_CAPPED.format(tool=half.name) if half else notes.CALLS_KEPT)
    if why is _THINKING_CAPPED:
        session.thinking_caps += 1
        if session.thinking_caps > 1:
            session.effort = _lower(session.effort or attempt.end.effort, attempt.end.efforts)
    decision: Inject | Splice
    if attempt.answer:
        decision = recovery.splice(scope, attempt, note)
    else:
        decision = recovery.nudge(scope, attempt, notes.THINKING_CAPPED if why is _THINKING_CAPPED else notes.SILENCE)
    if attempt.end.failure:  # no blocks at all is as often an overloaded relay as a silent model
        decision.delay_ms = _EMPTY_DELAY_MS * 2 ** min(session.memo.by_handler["auto_continue"] - 1, 4)
    return decision


def _lower(effort: str, available: list[str]) -> str:
    """The next effort down that the model has. An effort that is not named is taken to be the usual "high"."""
    below = _EFFORTS[: _EFFORTS.index(effort if effort in _EFFORTS else "high")]
    return next((lower for lower in reversed(below) if lower in available), effort if effort in available else "")
