"""Splits a stream into clauses."""

import re

from dsh_guard.detect.loops.frames import Clause
from dsh_guard.detect.shape import unescape

NUMERALS = "零一二三四五六七八九十百千"
_ORDINAL = re.compile(rf"[(（]?(?:\d{{1,5}}|[{NUMERALS}]{{1,7}}|[a-z]{{1,2}}|[ivxlc]{{3,8}})(?:[)）、]|\.(?!\w))\s*")
_MEMORY = 3000  # keys in each of two generations

# A Latin mark ends a clause only before a blank, and a comma only after a word: "3.14" and "0, 0" stay whole.
_PLAIN = re.compile(r"[\n.!?;,。！？；，、](?:(?<![.!?;,])|(?<=[.!?;])[ \n]|(?<=[a-z)],) )")
_ESCAPED = re.compile(r"[\\.!?;。！？；，、](?:(?<![\\.!?;])|(?<=[.!?;]) |(?<=\\)(?:n|u3002|uff0c))")
_LONGEST_MARK = 6
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]\s*")

# Text that runs on without a mark is split into its records or, failing those, its words.
_RECORD_END = re.compile(r"[}\]](?:, ?|(?=[\[{]))")
_WORD_END = re.compile(r"[ |/](?<=[a-z].)")
_RUN_ON = 400


def to_sentence_end(text: str, position: int, reach: int) -> int:
    """How far it is from `position` to the end of its sentence; 0 if that is out of reach."""
    ends = _SENTENCE_END.finditer(text, max(0, position - 2), position + reach)
    return next((end.end() - position for end in ends if end.end() >= position), 0)


class Sightings:
    """Counts keys, and forgets those that have not come up for a long time."""

    def __init__(self) -> None:
        self._recent: dict[int, int] = {}
        self._earlier: dict[int, int] = {}

    def add(self, key: int) -> int:
        """Note one more sighting, and return how many there were before."""
        times = self._recent.get(key) or self._earlier.get(key, 0)
        self._recent[key] = times + 1
        if len(self._recent) > _MEMORY:
            self._earlier, self._recent = self._recent, {}
        return times


class Splitter:
    def __init__(self, *, escaped: bool) -> None:
        self._marks = _ESCAPED if escaped else _PLAIN
        self._escaped = escaped
        self._open = ""
        self._sightings = Sightings()

    def feed(self, frame: str, end: int) -> list[Clause]:
        """The clauses that a frame ending at `end` completes."""
        text = self._open + frame
        marks = list(self._marks.finditer(text, max(0, len(self._open) - _LONGEST_MARK)))
        if not marks and len(text) <= _RUN_ON:
            self._open = text
            return []
        marks = marks or list(_RECORD_END.finditer(text)) or list(_WORD_END.finditer(text))
        offset, taken = end - len(text), 0
        clauses = []
        for stop in [mark.end() for mark in marks] or [len(text)]:
            clauses.append(self._clause(text[taken:stop], offset + taken))
            taken = stop
        self._open = text[taken:]
        return clauses

    def _clause(self, raw: str, start: int) -> Clause:
        text = (unescape(raw) if self._escaped and "\\" in raw else raw).strip().lower()
        if ordinal := _ORDINAL.match(text):
            text = text[ordinal.end() :]
        key = hash(text.rstrip(".!?。！？"))
        return Clause(raw, start, text, key, self._sightings.add(key) if text else 0)
