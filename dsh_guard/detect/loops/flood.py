"""A flood of blanks, or of the characters that the exact rule ignores."""

import re

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import LONG_FRAME, Frame, Rule
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.language import Text

FLOOD = Kind("flood", Text("The output became a flood of blanks or rules.", "输出变成了无休止的空白或分隔符。"))

_ALLOWANCE = 2000


class FloodRule(Rule):
    long_frames = True

    @staticmethod
    def applies(context: Context) -> bool:
        return context.finds_repeats

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        blank = rf"[\s{re.escape(context.settings.dupguard.ignored_chars)}]"
        # A frame may begin or end inside an escape.
        escaped = rf"[nrt]?(?:{blank}|\\[nrt])*+\\?"
        self._blanks = re.compile(escaped if context.channel == "tool-args" else f"{blank}*+")
        self._blank = re.compile(f"{blank}*")
        self._start: int | None = None

    def see(self, frame: Frame) -> Finding | None:
        if not self._blanks.fullmatch(frame.text):
            self._start = None
            return None
        if self._start is None:
            before = self._context.recent(2 * LONG_FRAME)[:-LONG_FRAME]
            lead = self._blank.match(before[::-1])
            self._start = frame.end - LONG_FRAME - (lead.end() if lead else 0)
        length = frame.end - self._start
        if length < _ALLOWANCE * self._context.patience:
            return None
        sample = self._context.readable(frame.text).strip("\\nrt")
        return Finding(FLOOD, self._start, self._keep(self._start), sample, "prose", length)

    def _keep(self, start: int) -> int:
        """The last line with anything on it keeps its closing bar and its line break."""
        ending = re.match(r"(?: ?\|)? *\n", self._context.recent(self._context.end - start))
        return start + (ending.end() if ending else 0)
