"""Splits a stream into clauses."""

import re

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


class Splitter:
    def __init__(self, *, escaped: bool) -> None:
        self._marks = _ESCAPED if escaped else _PLAIN
        self._open = ""

    def feed(self, frame: str, end: int) -> list[tuple[str, int]]:
        """The clauses that a frame ending at `end` completes, each with its closing mark and its start."""
        text = self._open + frame
        marks = list(self._marks.finditer(text, max(0, len(self._open) - _LONGEST_MARK)))
        if not marks and len(text) <= _RUN_ON:
            self._open = text
            return []
        marks = marks or list(_RECORD_END.finditer(text)) or list(_WORD_END.finditer(text))
        offset, taken = end - len(text), 0
        clauses = []
        for stop in [mark.end() for mark in marks] or [len(text)]:
            clauses.append((text[taken:stop], offset + taken))
            taken = stop
        self._open = text[taken:]
        return clauses
