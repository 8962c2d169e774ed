"""What the rules see: a slice of the stream, and the clauses that it completes."""

from msgspec import Struct


class Clause(Struct, gc=False):
    raw: str  # with its closing mark
    start: int
    text: str  # unescaped, in lower case, without blanks around it or list numbering before it
    key: int  # equal for equal texts
    seen: int  # how often it was there before


class Frame(Struct, gc=False):
    text: str
    end: int
    clauses: list[Clause]
