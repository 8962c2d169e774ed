"""What a rule finds, and what the scanner reports once that has passed its gates."""

from typing import Literal

from msgspec import Struct

from dsh_guard.language import Text

Channel = Literal["reasoning", "text", "tool-args"]
LoopHandler = Literal["repeat_guard", "dupguard"]


class Kind(Struct, frozen=True):
    """A kind of loop. Each is declared beside the rule that finds it."""

    name: str
    why: Text
    handler: LoopHandler = "dupguard"
    near: bool = False  # it is found by likeness, so a raised `threshold` outranks it on exact repeats


class Finding(Struct, frozen=True):
    kind: Kind
    keep: int
    sample: str
    data: bool = False


class Verdict(Struct, frozen=True):
    rule: str
    cut: int  # code points streamed when the rule fired
    keep: int  # code points that stay
    sample: str  # a stretch of what repeats
    data: bool  # it may be a table, a grid or code that the model means
    handler: LoopHandler
    why: Text
