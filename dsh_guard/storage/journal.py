"""Incidents, turns, counts, routes and per-conversation choices, in one SQLite file that several processes share."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import asdict, replace

from dsh_guard.storage import activity, excerpts, spool, turns
from dsh_guard.storage.activity import Row
from dsh_guard.storage.database import Database
from dsh_guard.storage.entries import Conversation, Count, Incident, JournalEntry, Route, TurnReport
from dsh_guard.storage.presence import Presence
from dsh_guard.storage.turns import IsRunning

T = TypeVar("T")

MAX_INCIDENTS = 10_000
MAX_CONVERSATIONS = 1000
MAX_ROUTES = 200
PROBE_SECONDS = 7 * 86_400  # the server behind a route gets upgraded or replaced
CHART_DAYS = 14


class Journal:
    """Every call may wait for the disk. A sidecar keeps one Journal for life, and calls `start` on it."""

    def __init__(self, path: Path, on_damage: Callable[[Path], None] = lambda _: None) -> None:
        self._path, self._database = path, Database(path, on_damage)
        self._presence = Presence(path.with_name("hosts"))

    def start(self) -> None:
        """After a restart of the sidecar, this is what keeps the host's open turns reading as under way."""
        with suppress(OSError, sqlite3.Error):  # the first write tries again, and reports it
            self._presence.announce()

    def write(self, entries: Iterable[JournalEntry]) -> None:
        """One transaction. Excerpts and allowed units come raw, and are redacted here."""
        batch = list(entries)
        if any(isinstance(entry, TurnReport) and entry.ended is None for entry in batch):
            self._presence.announce()
        self._take_up_spool()
        self._database.run(lambda db: self._insert(db, batch), writes=True)

    def incidents(
        self,
        limit: int = 50,
        *,
        before: int | None = None,
        after: int = 0,
        handler: str = "",
        text: str = "",
        session: str = "",
        since: float = 0,
    ) -> list[Row]:
        """The newest first. `outcome` is DSH's name for how the turn ended, and empty until it has."""

        def work(db: sqlite3.Connection, is_running: IsRunning) -> list[Row]:
            rows = db.execute(
                """SELECT * FROM incidents WHERE id < coalesce(?, 1 << 62) AND id > ? AND ? IN ('', handler)
                   AND instr(lower(why_en || why_zh || excerpt || rule || kind || session), lower(?)) AND time >= ?
                   AND ? IN ('', session, (SELECT conversation FROM turns WHERE id = turn)) ORDER BY id DESC LIMIT ?""",
                (before, after, handler, text, since, session, limit),
            )
            return [activity.incident_row(row, turns.load(db, row["turn"], is_running)) for row in rows]

        return self._read(work)

    def activity(
        self, limit: int = 50, before: int | None = None, handler: str = "", text: str = "", outcome: str = ""
    ) -> list[Row]:
        """One entry for each turn that has incidents, the newest first.

        An entry has the fields of its TurnReport, whose id is `turn`, and: `id`, to pass as `before`; the `time` of
        its last step; `outcome`, one of vocabulary.OUTCOMES or empty; and `steps`, its incidents, oldest first.
        An incident outside any turn, or from format 1, is an entry of its own, with no `turn` and no figures.
        """

        def work(db: sqlite3.Connection, is_running: IsRunning) -> list[Row]:
            found = activity.entries(db, is_running, handler=handler, text=text, outcome=outcome, before=before)
            return [activity.entry_row(db, entry) for entry in islice(found, limit)]

        return self._read(work)

    def clear_incidents(self, handler: str = "", text: str = "", outcome: str = "") -> None:
        """Delete the steps of exactly those entries that `activity` lists under these filters."""

        def work(db: sqlite3.Connection) -> None:
            is_running = cache(self._presence.is_running)
            for entry in list(activity.entries(db, is_running, handler=handler, text=text, outcome=outcome)):
                condition, values = entry.selection
                db.execute(f"DELETE FROM incidents WHERE {condition}", values)

        self._database.run(work, writes=self._path.exists())

    def turns(self, *, session: str = "", since: float = 0) -> list[TurnReport]:
        """The oldest first: those of a session and of its subagents that had not ended before `since`."""
        return self._read(lambda db, is_running: turns.select(db, session, since, is_running))

    def unrecognised(self) -> list[Row]:
        """Recent failures that no rule knew, each wording once, as text that a rule can match."""
        rows = self._rows("SELECT excerpt, provider FROM incidents WHERE unrecognised ORDER BY id DESC LIMIT 500")
        counts = Counter((excerpts.as_rule(row["excerpt"]), row["provider"]) for row in rows)
        found = [{"message": text, "provider": provider, "count": n} for (text, provider), n in counts.items() if text]
        return found[:30]

    def counters(self, today: date) -> Row:
        days: dict[str, Row] = {str(today - timedelta(days=n)): {} for n in reversed(range(CHART_DAYS))}
        totals: dict[str, int] = {}
        for row in self._rows("SELECT * FROM counters"):
            totals[row["name"]] = totals.get(row["name"], 0) + row["count"]
            days.get(row["day"], {})[row["name"]] = row["count"]
        return {"totals": totals, "days": [{"day": day, "counts": counts} for day, counts in days.items()]}

    def reset_counters(self, name: str = "") -> None:
        self._rows("DELETE FROM counters WHERE ? IN ('', name)", name)

    def conversations(self) -> list[Conversation]:
        rows = self._rows("SELECT choices FROM conversations")
        return [msgspec.json.decode(row["choices"], type=Conversation) for row in rows]

    def routes(self) -> list[Route]:
        fresh = time.time() - PROBE_SECONDS
        return [
            Route(row["name"], bool(row["answered"]), bool(row["prefills"]) if row["probed"] > fresh else None)
            for row in self._rows("SELECT * FROM routes")
        ]

    def _rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self._database.run(lambda db: db.execute(sql, values).fetchall())

    def _read(self, work: Callable[[sqlite3.Connection, IsRunning], T]) -> T:
        self._take_up_spool()
        return self._database.run(lambda db: work(db, cache(self._presence.is_running)))

    def _take_up_spool(self) -> None:
        with suppress(OSError, sqlite3.Error):  # the files wait for the next call
            if files := spool.waiting(self._path.with_name("spool")):
                self._database.run(lambda db: self._insert(db, spool.unseen(db, files)), writes=True)
                for file in files:
                    file.unlink(missing_ok=True)

    def _insert(self, db: sqlite3.Connection, entries: Iterable[JournalEntry]) -> None:
        for entry in entries:
            match entry:
                case Incident():
                    _add_incident(db, entry)
                case Count():
                    _add_count(db, entry)
                case TurnReport():
                    turns.save(db, entry, self._presence.host)
                case Route():
                    _merge_route(db, entry)
                case Conversation():
                    _save_conversation(db, entry)
        for table, most in (("incidents", MAX_INCIDENTS), ("conversations", MAX_CONVERSATIONS)):
            db.execute(f"DELETE FROM {table} WHERE rowid <= (SELECT max(rowid) FROM {table}) - {most}")


def _add_incident(db: sqlite3.Connection, incident: Incident) -> None:
    db.execute(
        """INSERT INTO incidents VALUES (
           NULL, :time, :session, :handler, :kind, :rule, :en, :zh, :excerpt, :provider, :unrecognised, '', :turn)""",
        asdict(incident) | asdict(incident.why) | {"excerpt": excerpts.for_journal(incident)},
    )


def _add_count(db: sqlite3.Connection, count: Count) -> None:
    db.execute(
        "INSERT INTO counters VALUES (?, ?, 1) ON CONFLICT (day, name) DO UPDATE SET count = count + 1",
        (str(date.fromtimestamp(count.time)), count.name),
    )


def _merge_route(db: sqlite3.Connection, route: Route) -> None:
    """What a process does not know erases nothing, and handing back a stored answer does not make it younger."""
    values = asdict(route) | {"now": time.time(), "lifetime": PROBE_SECONDS}
    db.execute(
        """INSERT INTO routes VALUES (:name, :now, :answered, NULL, 0)
           ON CONFLICT (name) DO UPDATE SET time = :now, answered = answered OR :answered""",
        values,
    )
    if route.prefills is not None:
        db.execute(
            """UPDATE routes SET prefills = :prefills, probed = :now
               WHERE name = :name AND (prefills IS NOT :prefills OR probed <= :now - :lifetime)""",
            values,
        )
    db.execute(
        "DELETE FROM routes WHERE name NOT IN (SELECT name FROM routes ORDER BY time DESC LIMIT ?)", (MAX_ROUTES,)
    )


def _save_conversation(db: sqlite3.Connection, chosen: Conversation) -> None:
    storable = replace(chosen, allowed=tuple(unit for unit in chosen.allowed if excerpts.masked(unit) == unit))
    db.execute("REPLACE INTO conversations VALUES (?, ?)", (chosen.session, msgspec.json.encode(storable).decode()))
