"""Incidents, counters and per-conversation choices, in one SQLite file that several processes share."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from dsh_guard.storage.entries import Conversation, Incident, Outcome
from dsh_guard.storage.paths import open_private

T = TypeVar("T")
Row = dict[str, Any]

FORMAT = 1
MAX_INCIDENTS = 10_000
MAX_CONVERSATIONS = 1000
CHART_DAYS = 14
_BUSY_SECONDS = 1
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS incidents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, session TEXT, handler TEXT, kind TEXT, rule TEXT,
    why_en TEXT, why_zh TEXT, excerpt TEXT, provider TEXT, unrecognised INTEGER, outcome TEXT);
CREATE INDEX IF NOT EXISTS open_incidents ON incidents (session) WHERE outcome = '';
CREATE INDEX IF NOT EXISTS unrecognised_incidents ON incidents (id) WHERE unrecognised;
CREATE TABLE IF NOT EXISTS counters (day TEXT, name TEXT, count INTEGER, PRIMARY KEY (day, name));
CREATE TABLE IF NOT EXISTS conversations (session TEXT UNIQUE, choices TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Journal:
    """Each call opens the file anew, so it follows when another process sets a damaged one aside."""

    def __init__(self, path: Path, on_damage: Callable[[Path], None] = lambda _: None) -> None:
        self._path, self._on_damage = path, on_damage

    def _transaction(self, work: Callable[[sqlite3.Connection], T], *, create: bool) -> T:
        if create:
            os.close(open_private(self._path, 0))
        with closing(sqlite3.connect(self._path if self._path.exists() else ":memory:", timeout=_BUSY_SECONDS)) as db:
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA secure_delete = ON")  # a cleared history is gone
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                db.executescript(_SCHEMA)
            with db:
                return work(db)

    def _run(self, work: Callable[[sqlite3.Connection], T], *, create: bool = False) -> T:
        try:
            return self._transaction(work, create=create)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                raise
        aside = self._path.with_name(f"{self._path.name}.damaged-{time.time_ns()}")
        with suppress(FileNotFoundError):  # another process was quicker
            self._path.rename(aside)
            self._on_damage(aside)
        return self._transaction(work, create=create)

    def _rows(self, sql: str, *values: object) -> list[Row]:
        return self._run(lambda db: [dict(row) for row in db.execute(sql, values)])

    def write(self, records: Iterable[Incident | Outcome | Conversation]) -> None:
        def work(db: sqlite3.Connection) -> None:
            for record in records:
                _insert(db, record)
            for table, most in (("incidents", MAX_INCIDENTS), ("conversations", MAX_CONVERSATIONS)):
                db.execute(f"DELETE FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - {most}")

        self._run(work, create=True)

    def incidents(
        self, limit: int = 50, *, before: int | None = None, after: int = 0, handler: str = "", text: str = ""
    ) -> list[Row]:
        """The newest first."""
        rows = self._rows(
            """SELECT * FROM incidents WHERE id < coalesce(?, 1 << 62) AND id > ? AND ? IN ('', handler)
               AND instr(lower(why_en || why_zh || excerpt || rule || kind || session), lower(?))
               ORDER BY id DESC LIMIT ?""",
            *(before, after, handler, text, limit),
        )
        for row in rows:
            row["why"] = {"en": row.pop("why_en"), "zh": row.pop("why_zh")}
            row["unrecognised"] = bool(row["unrecognised"])
        return rows

    def unrecognised(self) -> list[Row]:
        """Recent failures that no rule knew, each wording once."""
        return self._rows(
            """SELECT excerpt AS message, provider, count(*) AS count
               FROM (SELECT * FROM incidents WHERE unrecognised ORDER BY id DESC LIMIT 500)
               GROUP BY excerpt, provider ORDER BY max(id) DESC LIMIT 30"""
        )

    def counters(self, today: date) -> Row:
        days: dict[str, Row] = {str(today - timedelta(days=n)): {} for n in reversed(range(CHART_DAYS))}
        totals: dict[str, int] = {}
        for row in self._rows("SELECT * FROM counters"):
            totals[row["name"]] = totals.get(row["name"], 0) + row["count"]
            days.get(row["day"], {})[row["name"]] = row["count"]
        return {"totals": totals, "days": [{"day": day, "counts": counts} for day, counts in days.items()]}

    def conversations(self) -> list[Conversation]:
        rows = self._rows("SELECT choices FROM conversations")
        return [msgspec.json.decode(row["choices"], type=Conversation) for row in rows]

    def reset_counters(self, name: str = "") -> None:
        self._rows("DELETE FROM counters WHERE ? IN ('', name)", name)

    def clear_incidents(self) -> None:
        self._rows("DELETE FROM incidents")


def _insert(db: sqlite3.Connection, record: Incident | Outcome | Conversation) -> None:
    if isinstance(record, Outcome):
        db.execute(
            "UPDATE incidents SET outcome = ? WHERE session = ? AND outcome = ''", (record.ending, record.session)
        )
    elif isinstance(record, Conversation):
        db.execute("REPLACE INTO conversations VALUES (?, ?)", (record.session, msgspec.json.encode(record).decode()))
    else:
        r = record
        db.execute(
            "INSERT INTO incidents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')",
            (r.time, r.session, r.handler, r.kind, r.rule, r.why.en, r.why.zh, r.excerpt, r.provider, r.unrecognised),
        )
        if r.counter:
            db.execute(
                "INSERT INTO counters VALUES (?, ?, 1) ON CONFLICT (day, name) DO UPDATE SET count = count + 1",
                (str(date.fromtimestamp(r.time)), r.counter),
            )
