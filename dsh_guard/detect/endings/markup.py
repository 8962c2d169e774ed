"""Reads leaked markup back into calls. It never repairs: anything doubtful is no call at all."""

import json
import re
from typing import Any

from dsh_guard.detect.endings.dialects import DIALECTS, OPENING, Dialect
from dsh_guard.detect.endings.ending import LeakedCall

_MOST_CALLS = 32  # more is a loop, not a batch
_SPACE = re.compile(r"\s*")
_PARAMETER_TAG = re.compile(r"parameter(?:=| name=\")[\w.-]+[\">]")


class _MalformedError(ValueError):
    pass


def read_calls(markup: str) -> list[tuple[LeakedCall, str]]:
    """Each call with its own markup, if the text is well-formed calls of one dialect and nothing else."""
    for dialect in DIALECTS:
        try:
            return _Reader(markup, dialect).calls()
        except (ValueError, RecursionError):
            continue
    return []


class _Reader:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._text, self._dialect, self._at = text.strip(), dialect, 0

    def calls(self) -> list[tuple[LeakedCall, str]]:
        calls: list[tuple[LeakedCall, str]] = []
        while self._at < len(self._text):
            if self._dialect.wrapper and self._take(self._dialect.wrapper):
                continue
            if len(calls) == _MOST_CALLS:
                raise _MalformedError
            start = self._at
            calls.append((self._call(), self._text[start : self._at]))
        return calls

    def _call(self) -> LeakedCall:
        opened = self._take(self._dialect.opens)
        if not opened:
            raise _MalformedError
        name = opened.groupdict().get("name", "")
        call = self._tagged(name) if self._dialect.parameter else self._json(name)
        if not self._take(self._dialect.closes):
            raise _MalformedError
        json.dumps(call.arguments, ensure_ascii=False, allow_nan=False).encode()  # no NaN or half a surrogate pair
        return call

    def _tagged(self, name: str) -> LeakedCall:
        arguments: dict[str, Any] = {}
        untyped = set()
        while parameter := self._take(self._dialect.parameter):
            key, value, is_string = parameter["key"], parameter["value"], parameter.groupdict().get("string")
            # A tag within a value means that a closing tag was lost, and the value swallowed what came next.
            if key in arguments or _PARAMETER_TAG.search(value) or OPENING.search(value):
                raise _MalformedError
            arguments[key] = json.loads(value) if is_string == "false" else value
            if is_string is None:
                untyped.add(key)
        return LeakedCall(name, arguments, frozenset(untyped))

    def _json(self, name: str) -> LeakedCall:
        body, end = json.JSONDecoder().raw_decode(self._text, self._at)
        self._move_to(end)
        match body:
            case dict() if name:
                return LeakedCall(name, body)
            case {"name": str(name), "arguments": dict(arguments)} | {"name": str(name), "parameters": dict(arguments)}:
                return LeakedCall(name, arguments)
        raise _MalformedError

    def _take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern, re.DOTALL).match(self._text, self._at)
        if found:
            self._move_to(found.end())
        return found

    def _move_to(self, offset: int) -> None:
        space = _SPACE.match(self._text, offset)
        self._at = space.end() if space else offset
