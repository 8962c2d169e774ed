"""How much paid recovery is left. One budget serves every handler, and each refusal names its setting."""

from typing import NamedTuple

from dsh_guard.language import Text
from dsh_guard.policy.state import Session
from dsh_guard.settings.schema import Budget
from dsh_guard.vocabulary import Handler

SUBSTANTIAL = 100  # weight of new text that counts as progress

_HANDLER_CAP = Text("It was tried {n} times in a row ({key}).", "已连续尝试 {n} 次（{key}）。")
_IN_A_ROW = Text(
    "{n} recoveries in a row brought no progress (budget.in_a_row).", "连续 {n} 次恢复都没有进展（budget.in_a_row）。"
)
_PER_MESSAGE = Text(
    "This message has used its {n} recoveries (budget.per_message).",
    "这条消息的 {n} 次恢复机会已用完（budget.per_message）。",
)
_REQUESTS = Text(
    "This message has used its {n} requests (budget.max_requests).",
    "这条消息的 {n} 次请求已用完（budget.max_requests）。",
)
_TOKENS = Text(
    "This message has used its {n} tokens (budget.max_tokens).", "这条消息的 {n} 个 token 已用完（budget.max_tokens）。"
)


class Cap(NamedTuple):
    """A handler's own limit on recoveries in a row."""

    setting: str
    most: int


def ceiling(session: Session, limits: Budget) -> Text | None:
    """Why no request at all may follow."""
    spent = session.root.ledger.spent
    if 0 < limits.max_requests <= spent.requests:
        return _REQUESTS.format(n=limits.max_requests)
    if 0 < limits.max_tokens <= spent.tokens:
        return _TOKENS.format(n=limits.max_tokens)
    return None


def exhausted(session: Session, limits: Budget) -> Text | None:
    """Why the user's message gets no further recovery of any kind."""
    if session.root.ledger.spent.recoveries >= limits.per_message:
        return _PER_MESSAGE.format(n=limits.per_message)
    return ceiling(session, limits)


def refusal(session: Session, limits: Budget, handler: Handler, cap: Cap | None) -> Text | None:
    streak = session.ledger.streak
    if why := exhausted(session, limits):
        return why
    if cap and streak.by_handler.get(handler, 0) >= cap.most:
        return _HANDLER_CAP.format(n=cap.most, key=f"{handler}.{cap.setting}")
    if streak.recoveries >= limits.in_a_row:
        return _IN_A_ROW.format(n=limits.in_a_row)
    return None
