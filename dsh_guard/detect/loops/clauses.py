"""Splits a stream into clauses, and counts how often each has come up."""

import re

from dsh_guard.detect.loops.frames import Clause
from dsh_guard.detect.loops.numbers import NUMERALS, is_count
from dsh_guard.detect.shape import unescape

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
        self._seen: dict[int, int] = {}
        self._seen_earlier: dict[int, int] = {}

    def feed(self, frame: str, end: int) -> list[Clause]:
        """The clauses that a frame ending at `end` completes."""
        text = self._open + frame
        mark = self._marks.search(text, len(self._open) - _LONGEST_MARK)
        marks = self._marks
        if not mark:
            if len(text) <= _RUN_ON:
                self._open = text
                return []
            marks = _run_on_marks(text)
            mark = marks.search(text)
        offset, taken, stop = end - len(text), 0, mark.end() if mark else len(text)
        clauses = []
        while stop:
            clauses.append(self._clause(text[taken:stop], offset + taken))
            taken, mark = stop, marks.search(text, stop)
            stop = mark.end() if mark else 0
        self._open = text[taken:]
        return clauses

    def _clause(self, raw: str, start: int) -> Clause:
        text = (unescape(raw) if self._escaped and "\\" in raw else raw).strip().lower()
        if text and (ordinal := _ORDINAL.match(text)):
            text = text[ordinal.end() :]
        if not text:
            return Clause(raw, start, text, 0, 0)
        key = hash(text.rstrip(".!?。！？"))
        seen = self._seen.get(key) or self._seen_earlier.get(key, 0)
        self._seen[key] = seen + 1
        if len(self._seen) > MEMORY:
            self._seen_earlier, self._seen = self._seen, {}
        return Clause(raw, start, text, key, seen)
