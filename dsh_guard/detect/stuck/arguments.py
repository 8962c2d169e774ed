"""A call's arguments, read for comparison."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

_COMMENT = re.compile(r"^# .*", re.MULTILINE)


class Arguments(Struct, frozen=True):
    text: str  # every key and value on lines of their own, in a fixed order
    values: str = ""  # the values alone, for quoting
    command: str = ""  # if it is a shell's

    @property
    def comments(self) -> str:
        return "\n".join(_COMMENT.findall(self.command))


def read_arguments(written: str) -> Arguments:
    try:
        parsed = json.loads(written)
        command = parsed.get("command") if isinstance(parsed, dict) else None
        if command is not None:
            parsed.pop("description", None)  # a caption, which a looping model still rewords
        leaves = list(_leaves("", parsed))
    except (ValueError, RecursionError):
        return Arguments(written.replace("\\n", "\n"), written)
    return Arguments(
        "\n".join(f"{path}={value}" for path, value in leaves),
        " ".join(value for _, value in leaves),
        command if isinstance(command, str) else "",
    )


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key in sorted(value):
            yield from _leaves(key, value[key])
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(path, item)
    else:
        yield path, str(value)
