"""What a rule finds, and what the scanner reports once that has passed its gates."""

from typing import Literal

from msgspec import Struct

from dsh_guard.detect.shape import Shape
from dsh_guard.language import Text

Channel = Literal["reasoning", "text", "tool-args"]
LoopHandler = Literal["repeat_guard", "dupguard"]


class Kind(Struct, frozen=True):
    """A kind of loop. Each is declared beside the rule that finds it."""

    name: str
    why: Text
    handler: LoopHandler = "dupguard"
    near: bool = False  # it is found by likeness, so a raised `threshold` outranks it on exact repeats
    varied: bool = False  # its rounds differ from each other, as the items of a list do
    noise: bool = False  # it is never taken for a table or a list that the model means
    words: bool = False  # but it may be a list of words


class Finding(Struct, frozen=True):
    kind: Kind
    start: int  # of the run; the same each time that one run is reported
    keep: int
    sample: str
    shape: Shape
    rounds: float  # copies or items so far


class Verdict(Struct, frozen=True):
    rule: str
    cut: int  # code points streamed when the rule fired
    keep: int  # code points that stay
    sample: str  # a stretch of what repeats
    data: bool  # a file, a fenced block, a table or a chain of words: if the model writes it again, it passes
    handler: LoopHandler
    why: Text
    unit: str  # what "Not a loop" shows and stores
    written: str = ""  # the end of that file or block, by which a second try is known
    runaway: bool = False  # it was let through, and went on to the ceiling
