"""A tool call whose JSON was cut off inside a string."""

import json
import re
from dataclasses import dataclass
from typing import Any

_HALF_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{0,3})?\Z")
_LONGEST_HALF_ESCAPE = 5
_HALF_PAIR = re.compile(r"[\ud800-\udbff]\Z")


def _without_doubles(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("a key stands twice")
    return found


def _closed(raw: str) -> dict[str, Any] | None:
    """Only a top-level string value is closed by a quote and one brace."""
    try:
        arguments: dict[str, Any] = json.loads(raw + '"}', strict=False, object_pairs_hook=_without_doubles)
    except (ValueError, RecursionError):
        return None
    return arguments


@dataclass(frozen=True)
class HalfCall:
    key: str  # the argument that was being written
    content: str  # its value so far, decoded
    others: dict[str, Any]  # the whole arguments before it

    @classmethod
    def parse(cls, raw_arguments: str) -> "HalfCall | None":
        arguments = _closed(raw_arguments)
        if not arguments and (half := _HALF_ESCAPE.search(raw_arguments, len(raw_arguments) - _LONGEST_HALF_ESCAPE)):
            arguments = _closed(raw_arguments[: half.start()])
        if not arguments:
            return None
        key, content = arguments.popitem()
        call = cls(key, _HALF_PAIR.sub("", content), arguments)
        try:
            call.completed(call.content).encode()
        except UnicodeEncodeError:  # a lone surrogate, which no file can hold
            return None
        return call

    def completed(self, content: str) -> str:
        return json.dumps({**self.others, self.key: content}, ensure_ascii=False)
