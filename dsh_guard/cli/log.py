"""dsh-guard log"""

import json
import sqlite3
import sys
import time
from argparse import Namespace

from dsh_guard.cli import UsageError
from dsh_guard.storage import log
from dsh_guard.storage.activity import Row
from dsh_guard.storage.journal import MAX_INCIDENTS, Journal
from dsh_guard.storage.paths import Home

_POLL_SECONDS = 0.5


def _line(row: Row) -> str:
    text = log.describe(row["kind"], row["rule"], row["why"]["en"], row["excerpt"])
    return log.format_line(
        row["time"], row["session"], row["handler"], text + f" [{row['outcome']}]" * bool(row["outcome"])
    )


def run(arguments: Namespace) -> int:
    if arguments.lines < 0:
        raise UsageError("--lines must not be negative")
    path = Home.find().journal
    journal = Journal(path, lambda aside: print(f"dsh-guard: the damaged journal is now {aside}", file=sys.stderr))
    try:
        rows = journal.incidents(min(max(arguments.lines, 1), MAX_INCIDENTS), handler=arguments.handler)
        if not rows and not arguments.json:
            print(f"No incidents in {path}.", file=sys.stderr)
        shown, newest = rows[: arguments.lines], 0
        while True:
            newest = rows[0]["id"] if rows else newest
            for row in reversed(shown):
                print(json.dumps(row, ensure_ascii=False) if arguments.json else _line(row))
            if not arguments.follow:
                return 0
            sys.stdout.flush()
            time.sleep(_POLL_SECONDS)
            shown = rows = journal.incidents(MAX_INCIDENTS, after=newest, handler=arguments.handler)
    except sqlite3.Error as error:
        raise UsageError(f"cannot read {path}: {error}") from None
