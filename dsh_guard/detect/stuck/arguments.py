"""A call's arguments, read for comparison."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

_COMMENT = re.compile(r"^# .*", re.MULTILINE)


class Arguments(Struct, frozen=True):
    text: str  # keys and values, in a fixed order
    values: str
    comments: str = ""  # in a shell command, where some models do their thinking


def read_arguments(written: str) -> Arguments:
    command = ""
    try:
        parsed = json.loads(written)
        if isinstance(parsed, dict) and isinstance(parsed.get("command"), str):
            parsed.pop("description", None)  # a caption, which a looping model still rewords
            command = parsed["command"] = "\n".join(filter(None, map(str.rstrip, parsed["command"].splitlines())))
        leaves = list(_leaves("", parsed))
    except (ValueError, RecursionError):
        return Arguments(written.replace("\\n", "\n"), written)
    return Arguments(
        "\n".join(f"{key}={value}" for key, value in leaves),
        " ".join(value for _, value in leaves),
        "\n".join(_COMMENT.findall(command)),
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
