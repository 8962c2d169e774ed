"""Exact repetition of one unit.

Blanks and ignored characters are dropped, and the rule follows at most one run: a stretch in which each
character equals the one a period before it. While the run holds, a frame costs one comparison; otherwise
`rfind` looks for a new period, now and then far back. A run is measured back to its start, so finding it late loses
nothing.
"""

import re
from bisect import bisect_left, bisect_right
from math import ceil

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import FRAME, LONG_FRAME, Frame, Rule, next_report
from dsh_guard.detect.loops.periods import LONG_PROBE, PROBE, period_of, reduced, run_of
from dsh_guard.detect.loops.trim import whole_end
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import shape_of, weight
from dsh_guard.language import Text

EXACT = Kind("exact", Text("The same text was repeated back to back.", "同一段文字被连续重复。"))

_SLACK = 2 * FRAME  # a run that is due within this much could come and go between two frames
_FAR_SEARCH_EVERY = 4 * LONG_FRAME
_ECHO = 8
_SLOW_THRESHOLD = 6  # with so many copies, a unit too long to echo in a short frame outlasts a long one
_SAMPLE = 400
_SPANS = {"prose": 1, "figures": 5, "code": 5, "data": 10}  # times the minimum span
_ABANDONED = re.compile(r"(.{1,16}?)\1{27,}\Z", re.DOTALL)
_ABANDONED_TAIL = 600


def hung_up_on(context: Context) -> Finding | None:
    """Ollama hangs up without a word after 30 equal tokens. Rules, blanks and data look the same, and are no loop."""
    tail = context.recent(_ABANDONED_TAIL)
    run = _ABANDONED.search(tail)
    if not run:
        return None
    unit, sample = context.readable(run[1]), context.readable(run[0])
    is_token = unit.isdigit() or any(char.isalpha() or char in "!?！？" for char in unit)
    if not is_token or shape_of(sample, verbatim=False) == "data":
        return None
    start = context.end - len(run[0])
    keep = whole_end(context, start + len(run[1]), len(run[1]))
    return Finding(EXACT, start, keep, sample, context.shape(sample), len(run[0]) / len(run[1]))


def _root(doubled: re.Match[str]) -> int:
    """The shortest period of a doubled unit."""
    return doubled[0].find(doubled[1], 1)


class ExactRule(Rule):
    quick = True

    @staticmethod
    def applies(context: Context) -> bool:
        return context.finds_repeats

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        settings = self._settings = context.settings.dupguard
        shortest = max(settings.min_span, settings.threshold * settings.min_unit)
        self.hair_trigger = shortest < _SLACK + PROBE
        self._stride = max(1, shortest - 1)  # no run that is yet unnoticed can fill the span sooner
        self._max_unit = min(settings.max_unit, settings.window // settings.threshold)
        # The longest units that could meet the threshold between two far searches, and between two frames.
        self._near_unit = min(self._max_unit, (_FAR_SEARCH_EVERY + 2 * LONG_FRAME) // (settings.threshold - 1))
        self._short_unit = min(self._max_unit, (_SLACK + 2 * PROBE) // max(1, settings.threshold - 2))
        self._doubled = re.compile(rf"(.{{1,{max(1, self._short_unit)}}})\1", re.DOTALL)
        self._text = ""  # the end of the stream, reduced; bounded by a few units
        self._period = self._run = self._next_far_search = 0
        self._next_look = self._stride  # in the next frame, reduced
        self._due = 0.0  # the run's length at which it is next judged
        self._bounds: tuple[int, int] | None = None  # its start and what to keep, once reported

    def suspects(self, latest: str) -> bool:
        return latest[-_ECHO:] in latest[:-1] or self._settings.threshold < _SLOW_THRESHOLD

    def room(self, ahead: str) -> int:
        """Up to where a run is due: the one that is being followed, or one of a short unit that begins in `ahead`."""
        room = max(1, int(min(LONG_FRAME, self._due - self._run))) if self._period else LONG_FRAME
        if len(ahead) < self._next_look:
            return room
        piece = reduced(ahead, self._settings)
        backwards = (self._text[-self._settings.threshold * self._short_unit :] + piece)[::-1]
        while self._next_look <= len(piece):
            to_go = self._stride
            if doubled := self._doubled.match(backwards, len(piece) - self._next_look):
                period = _root(doubled)
                to_go = min(to_go, self._first_due(period) - run_of(backwards[doubled.start() :][::-1], period))
            if to_go <= 0:
                return min(room, bisect_left(range(len(ahead)), self._next_look, key=lambda n: self._size(ahead[:n])))
            self._next_look += to_go
        return room

    def see(self, frame: Frame) -> Finding | None:
        piece, self._next_look = reduced(frame.text, self._settings), self._stride
        if not piece:
            return None
        text = self._text + piece
        if len(text) > 3 * self._max_unit + 2 * LONG_PROBE:
            text = text[-2 * self._max_unit - LONG_PROBE :]
        self._text = text
        if self._period and text.endswith(piece, 0, len(text) - self._period):
            self._run += len(piece)
        elif not self._find_run(text, frame.end):
            self.is_close = False
            return None
        finding = self._judge() if self._run >= self._due else None
        self.is_close = self._due - self._run < LONG_FRAME
        return finding

    def _find_run(self, text: str, end: int) -> bool:
        if self._run - self._period >= PROBE or end >= self._next_far_search:
            period, self._next_far_search = period_of(text, self._max_unit), end + _FAR_SEARCH_EVERY
        else:
            period = period_of(text, self._near_unit)
        if self.hair_trigger and (doubled := self._doubled.match(text[: -2 * self._short_unit - 1 : -1])):
            short = _root(doubled)
            period = short if not period or run_of(text, period) < 2 * period else period
        self._period = period
        if not period:
            self._run = 0
            return False
        self._run, self._bounds = run_of(text, period), None
        self._due = self._first_due(period)
        return True

    def _first_due(self, period: int) -> int:
        """The minimum span is a weight, and a character weighs up to three."""
        return max(self._settings.threshold * period, ceil(self._settings.min_span / 3))

    def _judge(self) -> Finding | None:
        period, context = self._period, self._context
        if period < self._settings.min_unit:
            self._due = float("inf")
            return None
        sampled = min(self._run, max(_SAMPLE, 2 * period))
        raw = context.recent(self._raw_length(sampled))
        sample = context.readable(raw)
        shape = context.shape(sample)
        span = self._settings.min_span * _SPANS[shape] * sampled / (weight(raw) if shape == "prose" else len(raw))
        if shape != "prose" and self._run >= span:
            span *= context.given(sample)
        if self._run < span:
            self._due = span
            return None
        self._due = next_report(self._run)
        if not self._bounds:
            first_copy_end = context.end - self._raw_length(self._run - period)
            keep = whole_end(context, first_copy_end, period * len(raw) / sampled)
            self._bounds = context.end - self._raw_length(self._run), keep
        return Finding(EXACT, *self._bounds, sample, shape, self._run / period)

    def _raw_length(self, size: int) -> int:
        """The longest suffix of the stream that reduces to that many characters, as far as the window reaches."""
        reach = 2 * size + FRAME
        while len(text := self._context.recent(reach)) == reach and self._size(text) <= size:
            reach *= 2
        return bisect_right(range(1, len(text) + 1), size, key=lambda n: self._size(text[-n:]))

    def _size(self, raw: str) -> int:
        return len(reduced(raw, self._settings))
