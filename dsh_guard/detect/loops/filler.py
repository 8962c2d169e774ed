"""Thinking that decays into filler: "OK. Go. Let me do it."

A streak is a run of short phrases with nothing else between them. It is a loop when enough listed
phrases follow one another, or when it is long and keeps drawing on the same few phrases.
"""

import re
from functools import lru_cache

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import LONG_FRAME, Frame, Rule
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import weight
from dsh_guard.language import Text
from dsh_guard.settings.schema import RepeatGuard

FILLER = Kind(
    "filler", Text("The thinking decayed into short filler phrases.", "思考退化成了简短的空话。"), "repeat_guard"
)

_DECORATION = " \t\r\n\u3000.!?;,:…*_~()-。！？；，、：（）"
_FULL_STOPS = (".", "!", "。", "！", "…")
_WORDS = re.compile(r"[^\W\d_]+(?:[ '’][^\W\d_]+)*")
_CLAUSE_END = re.compile(r"[.!?;,] |[。！？；，、]")

_DEFAULT_HITS = RepeatGuard().hits
_SHORT = 30  # weight of the longest unlisted phrase
_CHOPPY = 5  # sentences in a short frame
_PACKED_HITS = 8  # inside a line, "OK, right, yes" may still lead into a sentence
_POOL_STREAK = 24
_POOL_USES = 3  # each phrase of the pool, on average
_POOL_SIZE = 40


def _bare(phrase: str) -> str:
    return phrase.strip(_DECORATION).casefold()


@lru_cache(maxsize=4)
def _listed(phrases: tuple[str, ...]) -> set[str]:
    """A listed phrase of several clauses is met one clause at a time."""
    return {_bare(part) for phrase in phrases for part in _CLAUSE_END.split(phrase)} - {""}


class FillerRule(Rule):
    quick = True

    @staticmethod
    def applies(context: Context) -> bool:
        return context.finds_filler

    def __init__(self, context: Context) -> None:
        settings = context.settings.repeat_guard
        super().__init__(context)
        self.hair_trigger = settings.hits < _DEFAULT_HITS
        self._listed = _listed(settings.phrases)
        self._endings = tuple(self._listed)
        self._longest = max((_SHORT, *map(len, self._listed))) + 8
        self._hits, self._inline, self._unlisted = settings.hits, settings.inline, settings.unlisted
        self._on_line = 0  # phrases on the current line
        self._line_is_filler = True
        self._pool: dict[str, int] = {}  # the phrases of the streak, and where each first stood
        self._proven: int | None = (
            None  # the first of them that is listed or came again; what is before it may be sound
        )
        self._start = self._streak = self._sentences = self._listed_start = self._listed_streak = 0

    def suspects(self, latest: str) -> bool:
        return latest.count(".") + latest.count("。") + latest.count("!") >= _CHOPPY

    def room(self, ahead: str) -> int:
        """Up to the end of a line that ends with a listed phrase."""
        size = 0
        while size := ahead.find("\n", size) + 1:
            text = ahead[:size] if size > self._longest else self._context.recent(self._longest) + ahead[:size]
            if _bare(text[-self._longest :]).endswith(self._endings):
                return size
        return LONG_FRAME

    def see(self, frame: Frame) -> Finding | None:
        found, in_fence = None, self._context.in_fence
        for clause in frame.clauses:
            in_fence ^= clause.is_fence
            if not self._streak and (in_fence or len(clause.raw) > self._longest):
                self._line_is_filler = clause.raw.endswith("\n")
                self._on_line = 0 if self._line_is_filler else self._on_line
            else:
                finding = self._see(clause.raw, clause.start, in_fence=in_fence)
                found = found or finding
        self.is_close = self._streak > 2
        return found

    def _see(self, clause: str, start: int, *, in_fence: bool) -> Finding | None:
        ends_line = clause.endswith("\n")
        if len(clause) > self._longest or in_fence:
            self._break()
        elif phrase := _bare(clause):
            self._count(phrase, clause, start)
        finding = self._judge(whole_line=ends_line and self._line_is_filler) if self._streak else None
        if ends_line:
            self._on_line, self._line_is_filler = 0, True
        return finding

    def _break(self) -> None:
        self._line_is_filler = False
        if self._streak:
            self._streak = self._sentences = self._listed_streak = 0
            self._pool, self._proven = {}, None

    def _count(self, phrase: str, clause: str, start: int) -> None:
        listed = phrase in self._listed
        if "?" in clause or "？" in clause:  # a question with its answer is a check, not filler
            self._break()
            return
        # A lone letter is being spelled or counted.
        short = listed or (self._unlisted and 1 < weight(phrase) <= _SHORT and _WORDS.fullmatch(phrase))
        self._on_line += 1
        if not short or len(self._pool) > _POOL_SIZE or (not self._inline and self._on_line > 1):
            self._break()
            return
        if not self._streak:
            self._start = start
        if not self._listed_streak:
            self._listed_start = start
        self._streak += 1
        self._listed_streak = self._listed_streak + 1 if listed else 0
        self._sentences += listed or clause.rstrip().endswith(_FULL_STOPS)
        first = self._pool.setdefault(phrase, start)
        if listed or first < start:
            self._proven = first if self._proven is None else min(first, self._proven)

    def _judge(self, *, whole_line: bool) -> Finding | None:
        if self._listed_streak >= (self._hits if whole_line else max(self._hits, _PACKED_HITS)):
            keep = self._listed_start
        elif (
            self._unlisted
            and self._proven is not None
            and self._streak >= max(_POOL_STREAK, self._hits, _POOL_USES * len(self._pool))
            and self._sentences * _POOL_USES >= self._streak  # bare words in a row are a list of moves or values
        ):
            keep = self._proven
        else:
            return None
        return Finding(FILLER, self._start, keep, "\n".join(self._pool), "prose", self._streak)
