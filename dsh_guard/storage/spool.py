"""What the bridge recorded about the sidecar while no Python was there to write: one small JSON file an event."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from dsh_guard.storage.entries import Incident

SIDECAR = "sidecar"  # the `handler` of these incidents


def waiting(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))


def unseen(db: sqlite3.Connection, files: list[Path]) -> Iterator[Incident]:
    """Those that the journal lacks. It may have some, since a file is deleted only after its transaction."""
    for file in files:
        with suppress(OSError, ValueError):
            incident = msgspec.json.decode(file.read_bytes(), type=Incident)
            same = "SELECT 1 FROM incidents WHERE turn = '' AND time = ? AND kind = ?"
            if not db.execute(same, (incident.time, incident.kind)).fetchone():
                yield incident
