"""What the doctor reports."""

from msgspec import Struct

from dsh_guard.language import Text


class Check(Struct):
    name: str
    finding: Text
    fix: Text | None = None  # None: it does not fail
    notable: bool = False  # worth reading although it does not fail


class Diagnosis(Struct):
    checks: list[Check]
    ok: bool
    text: Text  # for the chat
