"""A call that hit the output cap. A file is finished if every join is proven; any other call is asked for again."""

from dsh_guard.detect.shape import weight
from dsh_guard.handlers.auto_continue import capped
from dsh_guard.language import Text
from dsh_guard.policy import notes, recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.budget import SUBSTANTIAL
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import FileWrite
from dsh_guard.protocol import Amend, Decision
from dsh_guard.seam import file_rest
from dsh_guard.seam.call import HalfCall

# By tool: the argument that holds a file's content, the one for its path, and others that must be known.
# No other call can be completed without a guess at the arguments that were still to come.
_FILE_TOOLS = {"write": ("content", "file_path", ()), "str_replace_editor": ("file_text", "path", ("command",))}
_WORTH_FINISHING = 200  # characters

_CALL_CAPPED = Text("A tool call reached the output limit.", "工具调用达到了输出上限。")
_FILE_FINISHED = Text(
    "A file reached the output limit, and was finished in further pieces.", "文件达到了输出上限，已分段续写完成。"
)


def on_capped_call(scope: Scope, attempt: Attempt) -> Decision:
    if capped.has_no_room(attempt) and not attempt.calls:
        return capped.give_up_or_compact(scope, attempt)
    if refusal := capped.spend(scope):
        return capped.give_up(scope, attempt, _CALL_CAPPED + refusal)
    half = attempt.half_call
    if half is not None and (call := _finishable(scope, attempt, half)):
        return recovery.ask_for_file(scope, attempt, half, call, call.content)
    if attempt.drops_calls:
        return _ask_again(scope, attempt, notes.COPIES)
    note = notes.CALLS_KEPT if half is None else notes.CALL_CAPPED.format(tool=attempt.blocks[half].name)
    return _ask_again(scope, attempt, note)


def _finishable(scope: Scope, attempt: Attempt, half: int) -> HalfCall | None:
    """The call is committed with its own reply's thinking, so that reply must be the first, and have ended."""
    block = attempt.blocks[half]
    is_only_call = not attempt.calls and not attempt.drops_calls
    committable = is_only_call and not attempt.purpose and not (attempt.end.failure and attempt.new_thinking)
    wanted = scope.settings.auto_continue.finish_writes and scope.host.drafts and not scope.session.draft.gave_up_file
    if not (wanted and committable and block.name in _FILE_TOOLS and (call := HalfCall.parse(block.text))):
        return None
    key, path, needed = _FILE_TOOLS[block.name]
    is_known = {path, *needed} <= call.others.keys()
    return call if call.key == key and is_known and len(call.content) >= _WORTH_FINISHING else None


def _ask_again(scope: Scope, attempt: Attempt, note: Text) -> Decision:
    scope.show("auto_continue", "nudged", _CALL_CAPPED, note=scope.in_language(note))
    return recovery.nudge(scope, attempt, note)


def on_piece(scope: Scope, attempt: Attempt, write: FileWrite) -> Decision:
    _, path_key, _ = _FILE_TOOLS[attempt.blocks[write.block].name]
    path = str(write.call.others[path_key])
    rest = (
        file_rest(write.seam, attempt.new_text, capped=attempt.capped, path=path) if attempt.half_call is None else None
    )
    if rest is not None and not attempt.capped:
        scope.show("auto_continue", "continued", _FILE_FINISHED, rule="finish_writes")
        scope.count("continued")
        return recovery.accept(scope, attempt, amend=Amend(write.block, write.call.completed(write.content + rest)))
    if rest and weight(rest) >= SUBSTANTIAL:
        scope.session.gain_text()
    if refusal := capped.spend(scope):
        return capped.give_up(scope, attempt, _CALL_CAPPED + refusal)
    if rest:
        return recovery.ask_for_file(scope, attempt, write.block, write.call, write.content + rest)
    scope.session.redraft(gave_up_file=True)
    return _ask_again(scope, attempt, notes.CALL_CAPPED.format(tool=attempt.blocks[write.block].name))
