"""The rules, in the order in which they see a frame. A new rule is a file of its own and a line here.

Rules know nothing of each other. All that they share is the frame and the context, which they only read.
"""

from typing import Protocol

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.cycle import CycleRule
from dsh_guard.detect.loops.drift import DriftRule
from dsh_guard.detect.loops.exact import ExactRule
from dsh_guard.detect.loops.filler import FillerRule
from dsh_guard.detect.loops.frames import Frame
from dsh_guard.detect.loops.verdict import Finding


class Rule(Protocol):
    def __init__(self, context: Context) -> None: ...

    @staticmethod
    def applies(context: Context) -> bool:
        """Whether the settings want this rule on this channel."""

    def see(self, frame: Frame) -> Finding | None: ...


RULES: tuple[type[Rule], ...] = (FillerRule, CycleRule, ExactRule, DriftRule)
