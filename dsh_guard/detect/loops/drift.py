"""Text that never repeats exactly and yet says next to nothing: recycled sentences, noisy or growing phrases.

Deflate measures what each frame adds to the 32 KB before it. Fresh prose costs about 0.45 bytes a letter.
Evidence builds while frames cost less than a floor and drains while they cost more. Lists, code and
data are terse by nature, so their floor is far lower.
"""

import re
import zlib

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import LONG_FRAME, Frame, Rule
from dsh_guard.detect.loops.trim import whole_end
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import shape_of, weight
from dsh_guard.language import Text

DRIFT = Kind(
    "drift",
    Text("The text kept rewording itself and said next to nothing new.", "文字不断改写先前的内容，几乎没有新信息。"),
    near=True,
    varied=True,
)

_FLUSH_BYTES = 6
_LAYOUT = re.compile(r"\n[ \t]*(?:[-*+•#>|]|\d+[.)、]|\w+ ?\(?\d+\)?[:：])|   ")
_STRUCTURE = re.compile(r"[\n\d。\\]|[a-z]{2}[.!?] ")
_LETTER_OR_EMOJI = re.compile(r"[^\x00-\x60{-~]")
_SECOND_THOUGHTS = re.compile(
    r"Wait\b|Hmm|Actually|Alternatively|However|Maybe|Let me |Let's try|let's try|等等|不对|再想"
)
_LINES_IN_PROSE = 2  # line breaks per frame, paragraph breaks aside

# (floor, allowance)
_BABBLE = (0.3, 1200)  # no sentence, line or number for several frames
_THINKING = (0.2, 1200)
_PROSE = (0.18, 1500)
_NOTES = (0.11, 1800)  # lists and figures in thinking, which nobody is waiting to receive
_TERSE = (0.05, 4000)
_SECOND_DRAFT = 1 / 3  # what a first copy of earlier text counts
_WINDOW = 4096
_AFTER_A_REPORT = 0.8
_LONG_ITEM = 300
_NEWS = 0.6  # of the floor: a frame that costs more is not trimmed away


class DriftRule(Rule):
    long_frames = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._deflate = zlib.compressobj(6, zlib.DEFLATED, -15, 5)
        self._evidence = 0.0  # 1 fires
        self._start = self._last_news = 0

    def see(self, frame: Frame) -> Finding | None:
        context, text, end = self._context, frame.text, frame.end
        data = text.lower().encode(errors="replace")
        deflated = self._deflate.compress(data) + self._deflate.flush(zlib.Z_SYNC_FLUSH)
        cost = (len(deflated) - _FLUSH_BYTES) / weight(text)
        if not self._evidence and cost >= _THINKING[0] and (cost >= _BABBLE[0] or _STRUCTURE.search(text)):
            return None
        kind = floor, allowance = self._kind(context.readable(text))
        gain = LONG_FRAME * (1 - cost / floor) / (allowance * context.patience)
        if gain > 0:
            gain *= self._trust(frame, floor) if kind is _TERSE else self._discount(frame)
        if not self._evidence:
            self._start = end - LONG_FRAME
        if cost > floor * _NEWS or not self._evidence:
            self._last_news = end
        self._evidence = max(0.0, self._evidence + gain)
        if self._evidence < 1:
            return None
        self._evidence = _AFTER_A_REPORT
        sample = context.since(max(self._start, end - 4 * LONG_FRAME))
        if (
            kind is _TERSE
            and (given := context.given(context.readable(text))) > 1
            and end - self._start < given * allowance
        ):
            return None
        # Drift sets in gradually, so only what follows the last frame with any news goes.
        keep = whole_end(context, self._last_news, LONG_FRAME)
        shape = "data" if kind is _TERSE else context.shape(sample)
        return Finding(DRIFT, self._start, keep, sample, shape, (end - self._start) / _LONG_ITEM)

    def _trust(self, frame: Frame, floor: float) -> float:
        """Terse text counts only if it is redundant in itself, and not just a copy of something further up."""
        window = self._context.recent(_WINDOW)
        return 1 if len(zlib.compress(window.encode(errors="replace"), 6, -13)) < floor * weight(window) else 0

    def _discount(self, frame: Frame) -> float:
        copied = sum(len(clause.raw) for clause in frame.clauses if clause.seen == 1)
        return (_SECOND_DRAFT if copied > LONG_FRAME / 2 else 1) / (2 if self._context.verbatim else 1)

    def _kind(self, sample: str) -> tuple[float, int]:
        channel, lately = self._context.channel, self._context.recent(3 * LONG_FRAME)
        if self._context.in_fence:
            return _TERSE
        if not _STRUCTURE.search(lately) and _LETTER_OR_EMOJI.search(sample):
            return _BABBLE
        laid_out = sample.replace("\n\n", "").count("\n") > _LINES_IN_PROSE or _LAYOUT.search(sample)
        # A model without a reasoning channel thinks in its answer.
        thinking = channel == "reasoning" or (channel == "text" and _SECOND_THOUGHTS.search(lately[-2 * LONG_FRAME :]))
        if not laid_out and shape_of(sample, verbatim=False) == "prose":
            return _THINKING if thinking else _PROSE
        return _NOTES if thinking else _TERSE
