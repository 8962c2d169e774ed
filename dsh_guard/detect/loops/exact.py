"""Exact repetition of one unit, and floods of blanks.

The text arrives in frames of a fixed size. Blanks and ignored characters are dropped, and the rule
follows at most one run: a stretch in which each character equals the one a period before it. While
the run holds, a frame costs one comparison; otherwise `rfind` now and then looks for a new period.
"""

import re

from dsh_guard.detect.loops.clauses import to_sentence_end
from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import Frame
from dsh_guard.detect.loops.verdict import Finding, Kind, Verdict
from dsh_guard.detect.shape import shape_of, weight
from dsh_guard.language import Text
from dsh_guard.settings.schema import Dupguard, Settings

EXACT = Kind("exact", Text("The same text was repeated back to back.", "同一段文字被连续重复。"))
FLOOD = Kind("flood", Text("The output became a flood of blanks or rules.", "输出变成了无休止的空白或分隔符。"))

_SEARCH_EVERY = 3  # frames; a run is measured back to its start, so finding it late loses nothing
_PROBE = 16
_LONG_PROBE = 256  # finds the outer period of a unit that repeats inside itself, as a grid's rows do
_SAMPLE = 400
_SPANS = {"prose": 1, "figures": 5, "code": 5, "data": 10}  # times the minimum span
_FLOOD = 2000
_ABANDONED = re.compile(r"(.{1,16}?)\1{27,}\Z", re.DOTALL)
_ABANDONED_TAIL = 600


def shortest_run(settings: Dupguard) -> int:
    return max(settings.min_span, settings.threshold * settings.min_unit)


def hung_up_on(context: Context) -> Finding | None:
    """Ollama hangs up without a word after 30 equal tokens. That is a loop, not an outage."""
    tail = context.recent(_ABANDONED_TAIL)
    run = _ABANDONED.search(tail)
    if not run or shape_of(run[0], verbatim=False) == "data" or not any(map(str.isalnum, run[1])):
        return None
    return Finding(EXACT, context.end - len(tail) + run.end(1), run[0])


def abandoned_loop(text: str) -> Verdict | None:
    """For the policy, until it calls `Scanner.abandoned`."""
    context = Context(Settings(), "text", "", {})
    context.take(text)
    found = hung_up_on(context)
    return Verdict("exact", len(text), found.keep, found.sample, False, "dupguard", EXACT.why) if found else None


def is_exact_repeat(context: Context) -> bool:
    """Whether the text is at present an exact repeat that this rule will judge."""
    settings = context.settings.dupguard
    text = _reduce(context.recent(4 * settings.max_unit), settings)
    period = _period_of(text, _PROBE, settings.max_unit)
    return period >= settings.min_unit and _matching_suffix(text, period) >= period


def _reduce(raw: str, settings: Dupguard) -> str:
    if settings.strip_whitespace:
        raw = "".join(raw.split())
    for char in settings.ignored_chars:
        if char in raw:
            raw = raw.replace(char, "")
    return raw


def _period_of(text: str, probe: int, longest: int) -> int:
    """How far back the end of the text last occurred; 0 if it did not."""
    period = 0
    for size in (probe, _LONG_PROBE):
        start = len(text) - size
        found = text.rfind(text[-size:], max(0, start - longest), -1) if start > 0 else -1
        if found < 0:
            break
        period = start - found
    return period


def _matching_suffix(text: str, period: int) -> int:
    """How many trailing characters equal the ones a period earlier."""
    end = len(text) - period
    low, high = 0, _PROBE * 2
    while high <= end and text.endswith(text[-high:], 0, end):
        low, high = high, high * 4
    high = min(high, end + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if text.endswith(text[-middle:], 0, end) else (low, middle)
    return low


class ExactRule:
    @staticmethod
    def applies(context: Context) -> bool:
        return context.finds_repeats

    def __init__(self, context: Context) -> None:
        settings, frame = context.settings.dupguard, context.frame
        self._context, self._settings, self._frame = context, settings, frame
        self._stride = frame if frame == 1 else _SEARCH_EVERY * frame
        self._probe = min(_PROBE, max(shortest_run(settings) // 2, 1))
        self._max_unit = min(settings.max_unit, settings.window // settings.threshold)
        self._flood_limit = _FLOOD * settings.patience / 100
        self._text = ""  # the end of the stream, reduced; bounded by a few units
        self._period = self._run = 0
        self._due = 0.0  # the run's length at which it is next judged
        self._flood = 0

    def see(self, frame: Frame) -> Finding | None:
        end, piece = frame.end, _reduce(frame.text, self._settings)
        if not piece or piece.isspace() or (self._context.channel == "tool-args" and self._is_escaped_blank(piece)):
            self._flood += len(frame.text)
            if self._flood >= self._flood_limit:
                return self._flooded(end)
            if not piece:
                return None
        else:
            self._flood = 0
        text = self._text + piece
        if len(text) > 3 * self._max_unit + 2 * _LONG_PROBE:
            text = text[-2 * self._max_unit - _LONG_PROBE :]
        self._text = text
        if self._period and text.endswith(piece, 0, len(text) - self._period):
            self._run += len(piece)
        elif not ((self._period or end % self._stride == 0) and self._find_run(text)):
            return None
        return self._judge(end) if self._run >= self._due else None

    def _is_escaped_blank(self, piece: str) -> bool:
        return "\\" in piece and len(piece) > 1 and not piece.strip("\\nrt")

    def _find_run(self, text: str) -> bool:
        self._period = _period_of(text, self._probe, self._max_unit)
        if not self._period:
            return False
        self._run = self._period + _matching_suffix(text, self._period)
        # The minimum span is a weight, and a character weighs up to three.
        self._due = max(self._settings.threshold * self._period, self._settings.min_span / 3)
        return True

    def _judge(self, end: int) -> Finding | None:
        period, context = self._period, self._context
        if period < self._settings.min_unit:
            self._due = float("inf")
            return None
        sampled = min(self._run, max(_SAMPLE, 2 * period))
        length = self._raw_length(sampled)
        raw = self._context.recent(length)[-length:]
        sample = context.readable(raw)
        shape = context.shape(sample)
        span = float(self._settings.min_span * _SPANS[shape])
        if shape == "prose":
            span *= len(raw) / weight(raw)
        else:
            span *= context.growth(sample) * context.given(sample)
        reduced_share = sampled / length
        asked = context.copies_asked(context.readable(self._text[-period:])) * period
        self._due = max(span * reduced_share, asked)
        if self._run < self._due:
            return None
        self._due = self._run * 2
        dropped = self._raw_length(self._run - max(period, int(asked)))
        if shape != "data":  # a run may begin anywhere in its unit, but what is kept should end where a sentence does
            recent = self._context.recent(dropped + 2)
            dropped -= to_sentence_end(recent, len(recent) - dropped, round(period / reduced_share))
        return Finding(EXACT, end - dropped, sample, data=shape != "prose")

    def _raw_length(self, reduced: int) -> int:
        """The longest suffix of the stream that reduces to that many characters, as far as the window reaches."""
        length = 0
        for frame in reversed(self._context.frames):
            size = len(_reduce(frame, self._settings))
            if size > reduced:
                return length + max(
                    n for n in range(len(frame)) if len(_reduce(frame[len(frame) - n :], self._settings)) <= reduced
                )
            length, reduced = length + len(frame), reduced - size
        return length

    def _flooded(self, end: int) -> Finding | None:
        sample = self._context.recent(_SAMPLE)
        if self._flood < self._context.copies_asked(sample):
            return None
        keep, self._flood = end - self._flood, 0
        return Finding(FLOOD, keep, sample)
