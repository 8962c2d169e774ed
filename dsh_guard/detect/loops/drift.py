"""Text that never repeats exactly and yet says next to nothing: recycled sentences, noisy or growing phrases.

Deflate measures what each frame adds to the 32 KB before it. Fresh prose costs about 0.45 bytes a letter.
Evidence builds while frames cost less than a floor and drains while they cost more. Lists, code and
data are terse by nature, so their floor is far lower.
"""

import re
import zlib

from dsh_guard.detect.loops.clauses import to_sentence_end
from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import Frame
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import shape_of, weight
from dsh_guard.language import Text

DRIFT = Kind(
    "drift",
    Text("The text kept rewording itself and said next to nothing new.", "文字不断改写先前的内容，几乎没有新信息。"),
    near=True,
)

FRAME = 256
_FLUSH_BYTES = 6
_LAYOUT = re.compile(r"\n[ \t]*(?:[-*+•#>|]|\d+[.)、]|\w+ ?\(?\d+\)?[:：])|   ")
_STRUCTURE = re.compile(r"[\n\d。\\]|[a-z]{2}[.!?] ")
_LETTER_OR_EMOJI = re.compile(r"[^\x00-\x60{-~]")
_SECOND_THOUGHTS = re.compile(r"Wait\b|Hmm|Actually|Alternatively|However|Maybe|Let me |[Ll]et's try|等等|不对|再想")
_LINES_IN_PROSE = 2  # line breaks per frame, paragraph breaks aside

# (floor, allowance)
_BABBLE = (0.3, 1200)  # no sentence, line or number for several frames
_THINKING = (0.2, 1200)
_PROSE = (0.18, 1500)
_NOTES = (0.11, 1800)  # lists and figures in thinking, which nobody is waiting to receive
_TERSE = (0.05, 2500)
_SECOND_DRAFT = 1 / 3  # what a first copy of earlier text counts
_WINDOW = 4096
_NEWS = 0.6  # of the floor: a frame that costs more is not trimmed away


class DriftRule:
    @staticmethod
    def applies(context: Context) -> bool:
        return context.finds_repeats and context.settings.dupguard.near_repeats

    def __init__(self, context: Context) -> None:
        self._context, self._patience = context, context.patience
        self._open = ""
        self._copied = 0  # characters of it that are a first copy of an earlier clause
        self._deflate: zlib._Compress | None = None  # most blocks are shorter than a frame
        self._window = ""
        self._evidence = 0.0  # 1 fires
        self._start = self._last_news = 0

    def see(self, frame: Frame) -> Finding | None:
        self._open += frame.text
        self._copied += sum(len(clause.raw) for clause in frame.clauses if clause.seen == 1)
        if len(self._open) < FRAME:
            return None
        text, copied, self._open, self._copied = self._open, self._copied, "", 0
        return self._weigh(text, frame.end, copied)

    def _weigh(self, frame: str, end: int, copied: int) -> Finding | None:
        context = self._context
        self._deflate = self._deflate or zlib.compressobj(6, zlib.DEFLATED, -15, 5)
        data = frame.lower().encode(errors="replace")
        deflated = self._deflate.compress(data) + self._deflate.flush(zlib.Z_SYNC_FLUSH)
        cost = (len(deflated) - _FLUSH_BYTES) / weight(frame)
        self._window = self._window[FRAME - _WINDOW :] + frame
        if cost >= _BABBLE[0] and not self._evidence:
            return None
        sample = context.readable(frame)
        kind = floor, allowance = self._kind(sample)
        gain = FRAME * (1 - cost / floor) / (allowance * self._patience)
        if gain > 0 and kind is _TERSE:
            window = self._window.encode(errors="replace")
            gain *= (len(zlib.compress(window, 6, -13)) < floor * weight(self._window)) / context.growth(sample)
        elif gain > 0:
            gain *= (_SECOND_DRAFT if copied > FRAME / 2 else 1) / (2 if context.verbatim else 1)
        if not self._evidence:
            self._start = end - FRAME
        if cost > floor * _NEWS or not self._evidence:
            self._last_news = end
        self._evidence = max(0.0, self._evidence + gain)
        if self._evidence < 1:
            return None
        self._evidence = 0
        if context.accounts_for(end - self._start):
            return None
        sample = context.readable(self._window[-4 * FRAME :])
        return Finding(DRIFT, self._keep(end), sample, data=kind is _TERSE)

    def _keep(self, end: int) -> int:
        """Drift sets in gradually, so only what follows the last frame with any news goes, from a sentence's end."""
        since = self._last_news - end + len(self._window)
        return self._last_news + (to_sentence_end(self._window, since, FRAME) if since >= 0 else 0)

    def _kind(self, sample: str) -> tuple[float, int]:
        # A model without a reasoning channel thinks in its answer.
        thinking = self._context.channel == "reasoning" or (
            self._context.channel == "text" and _SECOND_THOUGHTS.search(self._window, len(self._window) - 2 * FRAME)
        )
        if self._context.in_fence:
            return _TERSE
        if not _STRUCTURE.search(self._window, len(self._window) - 3 * FRAME) and _LETTER_OR_EMOJI.search(sample):
            return _BABBLE
        laid_out = sample.replace("\n\n", "").count("\n") > _LINES_IN_PROSE or _LAYOUT.search(sample)
        if not laid_out and shape_of(sample, verbatim=False) == "prose":
            return _THINKING if thinking else _PROSE
        return _NOTES if thinking else _TERSE
