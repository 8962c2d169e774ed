"""What the bridge recorded about the sidecar while no Python was there to write: one small JSON file an event."""

import sqlite3
from contextlib import suppress
from pathlib import Path

import msgspec

from dsh_guard.storage.entries import Incident

SIDECAR = "sidecar"  # the `handler` of these incidents


def waiting(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))


def unseen(db: sqlite3.Connection, path: Path) -> Incident | None:
    """The file's incident, unless the journal has it: a file is deleted only after its transaction."""
    with suppress(OSError, ValueError):
        incident = msgspec.json.decode(path.read_bytes(), type=Incident)
        known = db.execute(
            "SELECT 1 FROM incidents WHERE turn = '' AND time = ? AND kind = ?", (incident.time, incident.kind)
        )
        return None if known.fetchone() else incident
    return None
