"""What is judged, and the verdict."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from dsh_guard.language import Text

Kind = Literal["leaked_calls", "error_as_content", "inline_thinking", "broken_off", "announced", "open_todos"]

_SCHEMA_TYPES: dict[str, Any] = {
    "number": int | float,
    "integer": int,
    "boolean": bool,
    "array": list,
    "object": dict,
}


class Ending(Struct, frozen=True):
    """A reply that stopped normally with no call."""

    text: str
    thinking: str = ""
    prompt: str = ""
    tools: Sequence[str] = ()  # the offered names; a recording may know few or none
    calls_before: int = 0  # in this turn
    open_todos: int = 0
    expects_call: bool = False  # the finish reason said that a call would come
    background_job: bool = False  # the turn started a job or a subagent
    sources: Sequence[str] = ()  # recent tool results, which the reply may be quoting


class LeakedCall(Struct, frozen=True):
    name: str
    arguments: dict[str, Any]
    untyped: frozenset[str] = frozenset()  # arguments whose markup does not say whether they are text

    def typed(self, parameter_types: Mapping[str, str]) -> str:
        """The arguments as JSON. A value that does not fit its type stays text, for the host to reject."""
        converted = {key: _convert(self.arguments[key], parameter_types.get(key, "string")) for key in self.untyped}
        return msgspec.json.encode(self.arguments | converted).decode()


class Leak(Struct, frozen=True):
    channel: Literal["text", "reasoning"]
    start: int  # where the markup begins, in code points
    calls: list[LeakedCall] = []  # empty unless the markup is safe to run


class Unfinished(Struct, frozen=True):
    kind: Kind
    why: Text
    leak: Leak | None = None


def _convert(value: str, schema_type: str) -> object:
    if schema_type not in _SCHEMA_TYPES:
        return value
    literal = value.lower() if schema_type == "boolean" else value  # chat templates print Python's True
    try:
        return msgspec.json.decode(literal, type=_SCHEMA_TYPES[schema_type])
    except (ValueError, RecursionError):
        return value
