"""The journal's SQLite file: its schema, its upgrades, and transactions that several processes may run at once."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from dsh_guard.storage.paths import create_private

T = TypeVar("T")

_BUSY_SECONDS = 1
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# A file of user_version N has been through the first N of these.
_UPGRADES = (
    """
    CREATE TABLE incidents (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, session TEXT, handler TEXT, kind TEXT, rule TEXT,
        why_en TEXT, why_zh TEXT, excerpt TEXT, provider TEXT, unrecognised INTEGER, outcome TEXT);
    CREATE INDEX unrecognised_incidents ON incidents (id) WHERE unrecognised;
    CREATE TABLE counters (day TEXT, name TEXT, count INTEGER, PRIMARY KEY (day, name));
    CREATE TABLE conversations (session TEXT UNIQUE, choices TEXT)
    """,
    # From here on, `incidents.outcome` stays empty: an incident's turn knows how it ended.
    """
    DROP INDEX IF EXISTS open_incidents;
    ALTER TABLE incidents ADD COLUMN turn TEXT NOT NULL DEFAULT '';
    CREATE INDEX incidents_of_turn ON incidents (turn);
    CREATE TABLE turns (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, session TEXT, conversation TEXT, host TEXT, time REAL, report TEXT);
    CREATE INDEX open_turns ON turns (session) WHERE host != '';
    CREATE TABLE routes (name TEXT PRIMARY KEY, time REAL, answered INTEGER, prefills INTEGER, probed REAL)
    """,
)
FORMAT = len(_UPGRADES)


class Database:
    """Each transaction opens the file anew, so it follows when another process sets a damaged one aside."""

    def __init__(self, path: Path, on_damage: Callable[[Path], None]) -> None:
        self._path, self._on_damage = path, on_damage

    def run(self, work: Callable[[sqlite3.Connection], T], *, writes: bool = False) -> T:
        """Reading creates no file."""
        try:
            return self._transaction(work, writes=writes)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                raise
        aside = self._path.with_name(f"{self._path.name}.damaged-{time.time_ns()}")
        with suppress(FileNotFoundError):  # another process was quicker
            self._path.rename(aside)
            self._on_damage(aside)
        return self._transaction(work, writes=writes)

    def _transaction(self, work: Callable[[sqlite3.Connection], T], *, writes: bool) -> T:
        if writes:
            create_private(self._path)
        target = self._path if self._path.exists() else ":memory:"
        with closing(sqlite3.connect(target, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.execute("PRAGMA secure_delete = ON")  # a cleared history is gone
            if _version(db) < FORMAT:
                _upgrade(db)
            with db:
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                return work(db)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(db: sqlite3.Connection) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        for version in range(_version(db), FORMAT):  # read again under the lock: another process may have come first
            for statement in _UPGRADES[version].split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {version + 1}")
