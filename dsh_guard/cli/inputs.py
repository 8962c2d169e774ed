"""What the subcommands read: the settings, the journal, a text, or JSON lines."""

import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

import msgspec

from dsh_guard.cli import UsageError
from dsh_guard.settings.store import Store
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import Home

T = TypeVar("T")


def load_store() -> Store:
    home = Home.find()
    store = Store(home)
    if problem := home.config_problem():
        print(f"dsh-guard: {problem.en}", file=sys.stderr)
    if store.problem:
        print(f"dsh-guard: {store.problem.en} Using the last good settings.", file=sys.stderr)
    if not store.settings.enabled:
        print("dsh-guard: the guard is switched off; this is what it would do.", file=sys.stderr)
    return store


@contextmanager
def open_journal() -> Iterator[tuple[Journal, Path]]:
    path = Home.find().journal
    try:
        yield (
            Journal(path, lambda aside: print(f"dsh-guard: the damaged journal is now {aside}", file=sys.stderr)),
            path,
        )
    except (sqlite3.Error, PermissionError) as error:
        raise UsageError(f"cannot read {path}: {error}") from None


@contextmanager
def open_text(name: str) -> Iterator[TextIO]:
    shown = "standard input" if name == "-" else name
    try:
        with open(0 if name == "-" else name, encoding="utf-8-sig", closefd=name != "-") as file:
            yield file
    except UnicodeDecodeError:
        raise UsageError(f"{shown} is not UTF-8 text. Save it as UTF-8.") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot read {shown}: {error.strerror}") from None


def json_lines(name: str, kind: type[T]) -> Iterator[T]:
    with open_text(name) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    # The standard parser, because a clipped text may end in half a surrogate pair.
                    yield msgspec.convert(json.loads(line), kind)
                except (ValueError, RecursionError) as error:
                    raise UsageError(f"--json reads JSON lines; line {number}: {error}") from None
