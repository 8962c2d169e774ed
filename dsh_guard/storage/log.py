"""The log file: one readable line for each action and each decision not to act.

Users paste it into bug reports, so it holds no text of the model or the user.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from dsh_guard.storage.entries import Incident, Remark
from dsh_guard.storage.excerpts import for_log
from dsh_guard.storage.paths import open_private
from dsh_guard.storage.redact import redact

MAX_BYTES = 1 << 20  # and one older file of that size
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """Spell out control characters, so that foreign text can neither forge a line nor drive a terminal."""
    return _UNPRINTABLE.sub(lambda char: char[0].encode("unicode_escape").decode(), text)


def local_time(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))


def format_line(when: float, session: str, source: str, text: str) -> str:
    return one_line(f"{local_time(when)} {session or '-'} {source}: {redact(text)}")


def describe(kind: str, rule: str, why: str, excerpt: str) -> str:
    return f"{kind}{f' ({rule})' if rule else ''}. {why}{f' «{excerpt}»' if excerpt else ''}"


def append(path: Path, entries: list[Incident | Remark]) -> None:
    """Opens the file for each batch, since several processes share it and any of them may rotate it."""
    lines = [
        format_line(e.time, e.session, e.source, e.text)
        if isinstance(e, Remark)
        else format_line(e.time, e.session, e.handler, describe(e.kind, e.rule, e.why.en, for_log(e)))
        for e in entries
    ]
    with os.fdopen(open_private(path, os.O_APPEND), "ab") as file:
        file.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
        full = file.tell() > MAX_BYTES
    if full:
        with suppress(OSError):  # on Windows, another process has it open; an error would have the batch written twice
            path.replace(path.with_name(f"{path.name}.1"))
