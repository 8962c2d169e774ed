"""What the guard hands to the log and the journal."""

from typing import Literal

from msgspec import Struct

from dsh_guard.language import Text

Kind = Literal["cut", "warned", "nudged", "continued", "retried", "recovered", "followed-up", "gave-up", "allowed"]
Counter = Literal["repeat_guard", "dupguard", "continued", "recovered"]


class Incident(Struct, frozen=True):
    """An action."""

    time: float
    session: str
    handler: str
    kind: Kind
    why: Text
    rule: str = ""
    excerpt: str = ""
    provider: str = ""
    unrecognised: bool = False  # a failure that deserves a rule
    counter: Counter | None = None


class Remark(Struct, frozen=True):
    """A decision not to act, or anything else that belongs in the log alone."""

    time: float
    session: str
    source: str
    text: str


class Outcome(Struct, frozen=True):
    """How the turn ended in which a session's open incidents took place."""

    session: str
    ending: str


class Conversation(Struct, frozen=True):
    """What the user chose for one conversation."""

    session: str
    enabled: bool = True
    allowed: tuple[str, ...] = ()


Record = Incident | Remark | Outcome | Conversation
