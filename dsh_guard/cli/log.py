"""dsh-guard log"""

import json
import sys
import time
from argparse import Namespace

from dsh_guard.cli import UsageError
from dsh_guard.cli.inputs import open_journal
from dsh_guard.storage import log
from dsh_guard.storage.activity import Row
from dsh_guard.storage.journal import MAX_INCIDENTS

_POLL_SECONDS = 0.5


def _line(row: Row) -> str:
    text = log.describe(row["kind"], row["rule"], row["why"]["en"], row["excerpt"])
    outcome = f" [{row['outcome']}]" if row["outcome"] else ""
    return log.format_line(row["time"], row["session"], row["handler"], text + outcome)


def run(arguments: Namespace) -> int:
    lines = arguments.lines
    if lines is None:
        lines = MAX_INCIDENTS if arguments.session or arguments.since is not None else 20
    if lines < 0:
        raise UsageError("--lines must not be negative")
    filters = {"handler": arguments.handler, "session": arguments.session or "", "since": arguments.since or 0}
    with open_journal() as (journal, path):
        rows = journal.incidents(min(max(lines, 1), MAX_INCIDENTS), **filters)
        if not rows and not arguments.json:
            print(f"No {'matching ' if any(filters.values()) else ''}incidents in {path}.", file=sys.stderr)
        shown, newest = rows[:lines], 0
        while True:
            newest = rows[0]["id"] if rows else newest
            for row in reversed(shown):
                print(json.dumps(row, ensure_ascii=False) if arguments.json else _line(row))
            if not arguments.follow:
                return 0
            sys.stdout.flush()
            time.sleep(_POLL_SECONDS)
            shown = rows = journal.incidents(MAX_INCIDENTS, after=newest, **filters)
