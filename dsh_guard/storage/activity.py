"""Reads the journal's incidents: one by one, or as one entry for each turn."""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from dsh_guard.language import Text
from dsh_guard.storage import turns
from dsh_guard.storage.entries import TurnReport
from dsh_guard.vocabulary import HANDLERS, KINDS, OUTCOMES, TURN_CAUSES

Row = dict[str, Any]

# Format 1 kept only DSH's name for the ending, on each incident.
_CAUSE_OF_ENDING = {
    "completed": "completed",
    "aborted": "stopped",
    "max-tokens": "output-cap",
    "interrupted": "interrupted",
}


class Entry(NamedTuple):
    """The incidents of one turn, or one incident that names none."""

    id: int  # of its newest incident
    time: float
    report: TurnReport
    outcome: str  # one of OUTCOMES, or empty where no turn is known

    @property
    def selection(self) -> tuple[str, tuple[object]]:
        """The SQL condition for its incidents, and its value."""
        return ("turn = ?", (self.report.id,)) if self.report.id else ("id = ?", (self.id,))


def incident_row(row: sqlite3.Row, report: TurnReport | None) -> Row:
    shown = dict(row)
    shown["why"] = {"en": shown.pop("why_en"), "zh": shown.pop("why_zh")}
    return shown | {"unrecognised": bool(row["unrecognised"]), "outcome": report.ending if report else row["outcome"]}


def entry_row(db: sqlite3.Connection, entry: Entry) -> Row:
    condition, values = entry.selection
    steps = db.execute(f"SELECT * FROM incidents WHERE {condition} ORDER BY id", values)
    return {
        **msgspec.to_builtins(entry.report),
        "id": entry.id,
        "turn": entry.report.id,
        "time": entry.time,
        "outcome": entry.outcome,
        "steps": [incident_row(step, entry.report) for step in steps],
    }


def entries(
    db: sqlite3.Connection,
    is_running: turns.IsRunning,
    *,
    handler: str,
    text: str,
    outcome: str,
    before: int | None = None,
) -> Iterator[Entry]:
    """The newest first. A filter that any step meets selects the whole turn."""
    text = text.strip().casefold()
    kinds, handlers, outcomes = _labelled(KINDS, text), _labelled(HANDLERS, text), _labelled(OUTCOMES, text)
    causes = _labelled({name: cause.label for name, cause in TURN_CAUSES.items()}, text)
    db.create_function("casefold", 1, str.casefold)  # SQLite's own lower() knows only ASCII
    groups = db.execute(
        """SELECT max(id) AS newest, max(time) AS time, turn, session, outcome, max(CASE
               WHEN :text = '' OR instr(:kinds, ' ' || kind || ' ') OR instr(:handlers, ' ' || handler || ' ') THEN 1
               ELSE instr(casefold(why_en || why_zh || excerpt || rule || kind || provider), :text) END) AS found
           FROM incidents GROUP BY turn, CASE turn WHEN '' THEN id END
           HAVING max(:handler IN ('', handler)) AND newest < coalesce(:before, 1 << 62) ORDER BY newest DESC""",
        {
            "text": text,
            "kinds": f" {' '.join(kinds)} ",
            "handlers": f" {' '.join(handlers)} ",
            "handler": handler,
            "before": before,
        },
    )
    for group in groups:
        entry = _entry(group, turns.load(db, group["turn"], is_running))
        found = group["found"] or entry.outcome in outcomes or entry.report.cause in causes
        if outcome in ("", entry.outcome) and (found or text in _words_of(entry.report)):
            yield entry


def _labelled(labels: Mapping[Any, Text], text: str) -> list[str]:
    return [name for name, label in labels.items() if text in label.en.casefold() or text in label.zh.casefold()]


def _words_of(report: TurnReport) -> str:
    why = (report.why.en, report.why.zh) if report.why else ()
    return " ".join((report.session, report.conversation, report.cause, *why, *report.models)).casefold()


def _entry(group: sqlite3.Row, report: TurnReport | None) -> Entry:
    newest, when, ending = group["newest"], group["time"], group["outcome"]
    if report:
        return Entry(newest, when, report, report.outcome)
    cause = _CAUSE_OF_ENDING.get(ending, "")
    status = TURN_CAUSES[cause or "blocked"].status if ending else None
    session = group["session"]
    report = TurnReport(group["turn"], session, session, when, when, ending=ending, cause=cause, status=status)
    return Entry(newest, when, report, status or "")
