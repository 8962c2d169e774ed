"""What a rule is, and what it sees: a slice of the stream with the clauses that it completes."""

from abc import ABC, abstractmethod

from msgspec import Struct

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.verdict import Finding

FRAME = 64
LONG_FRAME = 4 * FRAME
_LONGEST_PAUSE = 4096


class Clause(Struct, gc=False):
    raw: str  # with its closing mark
    start: int
    text: str  # unescaped, in lower case, without blanks around it or list numbering before it
    key: int  # equal for equal texts
    seen: int  # how often it was there before
    is_fence: bool  # it opens or closes one


class Frame(Struct, gc=False):
    text: str
    end: int
    clauses: list[Clause]


class Rule(ABC):
    """Follows one block. A gate may let a finding pass, so a rule goes on, and reports again while the run lasts."""

    long_frames = False
    quick = False  # a run can begin and be due within one long frame
    hair_trigger = False  # it could fire in mid-frame on a run that is over by the frame's end

    def __init__(self, context: Context) -> None:
        self._context = context
        self.is_close = False  # it may fire before a long frame is full, and so wants short ones

    @staticmethod
    def applies(context: Context) -> bool:
        """Whether the settings want this rule on this channel."""
        return context.finds_repeats and context.settings.dupguard.near_repeats

    @abstractmethod
    def see(self, frame: Frame) -> Finding | None: ...

    def suspects(self, latest: str) -> bool:
        """For a quick rule: whether a glance at the latest 64 characters is reason to end the frame there."""
        return False

    def room(self, ahead: str) -> int:
        """How long the next frame may be, for a hair trigger. `ahead` is what has arrived of it."""
        return LONG_FRAME


def next_report(length: float) -> float:
    """The length at which a run that was reported at `length` is reported again."""
    return length + min(max(length / 16, 2 * FRAME), _LONGEST_PAUSE)
