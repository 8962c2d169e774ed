"""The start of a continuation, as far as it has come.

Every question put to it has the answer that the whole reply would give, or raises `UndecidedError`.
So a join never depends on how the reply was chunked, and no more is held back than some question needs.
"""

import re
from dataclasses import dataclass
from os.path import commonprefix

_BLANKS = re.compile(r"\s{0,200}")  # more is a runaway, which the detectors must get to see


class UndecidedError(Exception):
    def __init__(self, length: int) -> None:
        self.length = length  # worth asking again at


@dataclass(frozen=True)
class Head:
    text: str
    final: bool

    def wait(self, most: int = 1) -> None:
        """Up to `most` more characters could settle it. Steps grow with the head, so the total cost is linear."""
        if not self.final:
            raise UndecidedError(len(self.text) + max(1, min(most, len(self.text) // 2)))

    def peek(self, at: int, size: int) -> str:
        if at + size > len(self.text):
            self.wait(at + size - len(self.text))
        return self.text[at : at + size]

    def line(self, at: int, longest: int) -> str:
        """With its newline, if it has one that soon."""
        end = self.text.find("\n", at, at + longest)
        if end < 0 and at + longest > len(self.text):
            self.wait(8)
        return self.text[at : end + 1 if end >= 0 else at + longest]

    def blanks(self, at: int) -> str:
        found = _BLANKS.match(self.text, at)
        blanks = found[0] if found else ""
        self.peek(at + len(blanks), 1)
        return blanks

    def shared(self, at: int, expected: str) -> int:
        """How much of `expected` stands at `at`."""
        seen = self.text[at : at + len(expected)]
        if not expected.startswith(seen):
            return len(commonprefix([seen, expected]))
        if len(seen) < len(expected):
            self.wait(len(expected) - len(seen))
        return len(seen)

    def has(self, at: int, expected: str) -> bool:
        seen = self.text[at : at + len(expected)]
        return expected.startswith(seen) and self.shared(at, expected) == len(expected)
