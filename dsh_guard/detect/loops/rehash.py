"""Sentences that were all said before, with only now and then a new one: long paragraphs or lists going round.

Evidence builds with each sentence that comes back, and drains several times as fast with each new clause. So
boilerplate between fresh text is safe. Rows, moves, list words and code are no sentences, and add nothing.
"""

import re

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import Clause, Frame, Rule
from dsh_guard.detect.loops.trim import whole_end
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import weight
from dsh_guard.language import Text

REHASH = Kind(
    "rehash",
    Text("The text kept going back over sentences that it had already said.", "文字不断重提已经说过的句子。"),
    near=True,
    varied=True,
)

_SENTENCE_MARKS = tuple(".,!?।۔؟。，！？；")
_WORDS = re.compile(r"[^\W\d_]{2}[:'’]? | [^\W\d_]{2}|[^\W\x00-\u08ff]{3}")  # more than one, in any script
_FIELD = re.compile(r"""["']:|\||= ?[^\W\d]""")  # of a record or a row
# Only what an essay or a story would not say twice within a page.
_DOUBT = re.compile(r"Wait,|But wait|Hmm|Alternatively,|等等，|不对，")
_QUOTES = ('"', "“", "'")
_THINKING, _ANSWER = 1100, 3000
_DRAIN = 4
_SECOND_DRAFT = 0.25  # what a first copy counts. Nobody redrafts their own doubts, so there it counts in full.
_AFTER_A_REPORT = 0.85
_SAMPLE = 1000
_LONG_ITEM = 300


def _is_sentence(text: str) -> bool:
    return text.rstrip("*").endswith(_SENTENCE_MARKS) and bool(_WORDS.search(text)) and not _FIELD.search(text)


def _doubts(text: str) -> int:
    return sum(not text.endswith(_QUOTES, 0, doubt.start()) for doubt in _DOUBT.finditer(text))


class RehashRule(Rule):
    long_frames = True

    @staticmethod
    def applies(context: Context) -> bool:
        return Rule.applies(context) and context.channel != "tool-args"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._evidence = 0.0  # in letters' worth
        self._start = self._last_news = 0

    def see(self, frame: Frame) -> Finding | None:
        context = self._context
        stale = [clause for clause in frame.clauses if clause.seen]
        if not self._evidence and 2 * len(stale) <= len(frame.clauses):
            return None
        doubting = _doubts(context.recent(_SAMPLE)) > 1
        for clause in frame.clauses:
            self._weigh(clause, first_copy=1 if doubting else _SECOND_DRAFT)
        allowance = (_THINKING if doubting or context.channel == "reasoning" else _ANSWER) * context.patience
        if self._evidence < allowance:
            return None
        self._evidence = allowance * _AFTER_A_REPORT
        sample = context.since(max(self._start, frame.end - _SAMPLE))
        keep = whole_end(context, max(self._start, self._last_news), len(frame.text))
        return Finding(REHASH, self._start, keep, sample, context.shape(sample), (frame.end - self._start) / _LONG_ITEM)

    def _weigh(self, clause: Clause, first_copy: float) -> None:
        if not clause.text:
            return
        if not clause.seen:
            self._evidence = max(0.0, self._evidence - _DRAIN * weight(clause.text))
            self._last_news = clause.start + len(clause.raw)
        elif not self._context.in_fence and _is_sentence(clause.text):
            if not self._evidence:
                self._start = clause.start
            self._evidence += weight(clause.text) * (first_copy if clause.seen == 1 else 1)
