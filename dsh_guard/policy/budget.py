"""How much paid recovery is left. One budget serves every handler."""

from dsh_guard.language import Text
from dsh_guard.protocol import Memo
from dsh_guard.settings.schema import Budget

_HANDLER_CAP = Text("It was tried {n} times in a row.", "已连续尝试 {n} 次。")
_IN_A_ROW = Text("{n} recoveries in a row brought no progress.", "连续 {n} 次恢复都没有进展。")
_PER_MESSAGE = Text("This message has used its {n} recoveries.", "这条消息的 {n} 次恢复机会已用完。")


def spend(memo: Memo, root: Memo, limits: Budget, handler: str, cap: int | None = None) -> Text | None:
    """Take one recovery, or say why there is none. `root` is the memo of the user's own session."""
    used = memo.by_handler.get(handler, 0)
    if cap is not None and used >= cap:
        return _HANDLER_CAP.format(n=cap)
    if memo.in_a_row >= limits.in_a_row:
        return _IN_A_ROW.format(n=limits.in_a_row)
    if root.total >= limits.per_message:
        return _PER_MESSAGE.format(n=limits.per_message)
    memo.by_handler[handler] = used + 1
    memo.in_a_row += 1
    root.total += 1
    return None


def progress(memo: Memo) -> None:
    """A normal end of turn, or a tool call and result that the turn had not seen."""
    memo.in_a_row, memo.by_handler, memo.closed = 0, {}, False


def end_outage(memo: Memo) -> None:
    memo.waited_s, memo.failures, memo.probes = {}, 0, 0
