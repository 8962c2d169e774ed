"""Splits a stream into clauses, and counts how often each has come up."""

import re

from dsh_guard.detect.loops.frames import Clause
from dsh_guard.detect.loops.numbers import NUMERALS, is_count
from dsh_guard.detect.shape import unescape
from dsh_guard.seam.layout import closes

# A Latin mark ends a clause only before a blank, and a comma only after a word: "3.14" and "0, 0" stay whole.
_PLAIN = re.compile(r"[\n.!?;,。！？；，、](?:(?<![.!?;,])|(?<=[.!?;])[ \n]|(?<=[a-z)],) )")
_ESCAPED = re.compile(r"[\\.!?;。！？；，、](?:(?<![\\.!?;])|(?<=[.!?;]) |(?<=\\)(?:n|u3002|uff0c))")
_LONGEST_MARK = 6

# Text that runs on without a mark is split into its records, the numbers of a count, or its words.
_RECORD_END = re.compile(r"[}\]](?:, ?|(?=[\[{]))")
_NUMBER_END = re.compile(r"(?<=\d)[, ] ?")
_WORD_END = re.compile(r"[ |/](?<=[a-z].)")
_RUN_ON = 400

_ORDINAL = re.compile(rf"[(（]?(?:\d{{1,5}}|[{NUMERALS}]{{1,7}}|[a-z]{{1,2}}|[ivxlc]{{3,8}})(?:[)）、]|\.(?!\w))\s*")

# Models also put backticks at the end of a line of text. More tildes than four are a heading's underline.
_FENCE = re.compile(r"(?:[^`]*+(?=`{3,}+[\w+#-]*$))?(?P<marker>`{3,}+|~{3,4}+(?!~))(?P<language>[^`]*)")

MEMORY = 3000  # keys in each of two generations


def _run_on_marks(text: str) -> re.Pattern[str]:
    if _RECORD_END.search(text):
        return _RECORD_END
    return _NUMBER_END if is_count(text) else _WORD_END


class Splitter:
    def __init__(self, *, escaped: bool) -> None:
        self._marks = _ESCAPED if escaped else _PLAIN
        self._escaped = escaped
        self._open = ""
        self._fence: re.Match[str] | None = None  # that is open
        self._seen: dict[int, int] = {}
        self._seen_earlier: dict[int, int] = {}

    def feed(self, frame: str, end: int) -> list[Clause]:
        """The clauses that a frame ending at `end` completes."""
        text = self._open + frame
        stops = [mark.end() for mark in self._marks.finditer(text, len(self._open) - _LONGEST_MARK)]
        if not stops and len(text) > _RUN_ON:
            stops = [mark.end() for mark in _run_on_marks(text).finditer(text)] or [len(text)]
        if len(self._seen) > MEMORY:
            self._seen_earlier, self._seen = self._seen, {}
        counts, earlier, escaped = self._seen, self._seen_earlier, self._escaped
        clauses, offset, taken = [], end - len(text), 0
        for stop in stops:
            raw = text[taken:stop]
            bare = (unescape(raw) if escaped else raw).strip().lower()
            key = seen = 0
            if bare and (ordinal := _ORDINAL.match(bare)):
                bare = bare[ordinal.end() :]
            if bare:
                key = hash(bare.rstrip(".!?。！？"))
                seen = counts.get(key) or earlier.get(key, 0)
                counts[key] = seen + 1
            is_fence = ("```" in bare or "~~~" in bare) and self._passes_fence(bare)
            clauses.append(Clause(raw, offset + taken, bare, key, seen, is_fence))
            taken = stop
        self._open = text[taken:]
        return clauses

    def _passes_fence(self, clause: str) -> bool:
        fence = _FENCE.fullmatch(clause)
        if not fence or (self._fence and not closes(fence, self._fence)):
            return False
        self._fence = None if self._fence else fence
        return True
