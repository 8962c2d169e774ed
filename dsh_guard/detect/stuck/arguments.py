"""A call's arguments, read for comparison."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

_COMMENT = re.compile(r"^# .*", re.MULTILINE)
# Settings that say how a call is made, and what an edit puts in. Any other value may name what the call is aimed at.
_KNOB = r"(?:[a-z]{1,12}[_-])?(?:offset|limit|page|timeout|retry|retries|attempts?|delay|max[_-]\w{1,12}|超时)(?:_?ms)?"
_NO_TARGET_KEY = re.compile(rf"\.(?:{_KNOB}|view_range|content|file_text|(?:old|new)_?(?:str|string|text))\Z", re.I)
_OPTION = re.compile(rf"(?<!\S)(?:-{{0,2}}{_KNOB}[= ]\d+|-(?:[abcn] ?)?\d+(?!\S)|--?[a-z][a-z-]*+(?![^\s=]))", re.I)


class Arguments(Struct, frozen=True):
    text: str  # keys and values, in a fixed order
    values: str
    comments: str = ""  # in a shell command, where some models do their thinking
    leaves: tuple[tuple[str, str], ...] = ()

    def target(self) -> str:
        """What the call is aimed at: its values, without settings, comments and the names of flags."""
        if not self.leaves:
            return self.values
        named = " ".join(value for key, value in self.leaves if not _NO_TARGET_KEY.search(key))
        return _OPTION.sub("", _COMMENT.sub("", named))


def read_arguments(written: str) -> Arguments:
    command = ""
    try:
        parsed = json.loads(written)
        if isinstance(parsed, dict) and isinstance(parsed.get("command"), str):
            parsed.pop("description", None)  # a caption, which a looping model still rewords
            command = parsed["command"] = "\n".join(filter(None, map(str.rstrip, parsed["command"].splitlines())))
        leaves = tuple(_leaves("", parsed))
    except (ValueError, RecursionError):
        return Arguments(written.replace("\\n", "\n"), written)
    return Arguments(
        "\n".join(f"{key}={value}" for key, value in leaves),
        " ".join(value for _, value in leaves),
        "\n".join(_COMMENT.findall(command)),
        leaves,
    )


def _leaves(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for inner in sorted(value):
            yield from _leaves(f"{key}.{inner}", value[inner])
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(key, item)
    else:
        yield key, str(value)
