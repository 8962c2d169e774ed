"""The journal's table of turns. A row's `host` names who is running the turn, and is empty once nobody is."""

import sqlite3
import time
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from dsh_guard.storage.entries import TurnReport
from dsh_guard.vocabulary import TURN_CAUSES

IsRunning = Callable[[str], bool]

MAX_TURNS = 10_000  # and any older ones that still have incidents
_PRUNE_EVERY = 100
_DECODER = msgspec.json.Decoder(TurnReport)


def save(db: sqlite3.Connection, report: TurnReport, host: str) -> None:
    (number,) = db.execute("SELECT (SELECT number FROM turns WHERE id = ?)", (report.id,)).fetchone()
    if number is None:
        # A session runs one turn at a time. An earlier one that is still open ended while no sidecar was there.
        db.execute("UPDATE turns SET host = '' WHERE session = ? AND host != ''", (report.session,))
    host, when = (host, time.time()) if report.ended is None else ("", report.ended)
    number = db.execute(
        "REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)",
        (number, report.id, report.session, report.conversation, host, when, msgspec.json.encode(report).decode()),
    ).lastrowid
    if number and number % _PRUNE_EVERY == 0:
        db.execute(
            "DELETE FROM turns WHERE number <= ? AND id NOT IN (SELECT turn FROM incidents)", (number - MAX_TURNS,)
        )


def load(db: sqlite3.Connection, turn: str, is_running: IsRunning) -> TurnReport | None:
    row = db.execute("SELECT host, time, report FROM turns WHERE id = ?", (turn,)).fetchone()
    return _as_it_stands(row, is_running) if row else None


def select(db: sqlite3.Connection, session: str, since: float, is_running: IsRunning) -> list[TurnReport]:
    rows = db.execute(
        """SELECT host, time, report FROM turns
           WHERE ? IN ('', session, conversation) AND (time >= ? OR host != '') ORDER BY number""",
        (session, since),
    )
    reports = (_as_it_stands(row, is_running) for row in rows)
    return [report for report in reports if report.ended is None or report.ended >= since]


def _as_it_stands(row: sqlite3.Row, is_running: IsRunning) -> TurnReport:
    """Not written back, since a restarted sidecar may yet take the turn up again."""
    report = _DECODER.decode(row["report"])
    if report.ended is not None or (row["host"] and is_running(row["host"])):
        return report
    cause = "interrupted" if report.waiting_until is None else "killed-in-wait"
    status, label = TURN_CAUSES[cause]
    return replace(
        report,
        ended=row["time"],  # the last that was heard of it
        waiting_until=None,
        ending="interrupted",
        cause=cause,
        status=status,
        why=label,
        come_back=report.come_back or report.waiting_until,
    )
