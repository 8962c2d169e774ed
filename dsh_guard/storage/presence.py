"""Which hosts are running, so that a turn that its host never ended does not read as under way.

Each host has an id, and its sidecar holds a lock on a file of that name. The system drops the lock however the process
ends, on every platform, and neither a reused pid nor a reboot can be mistaken for it. The lock is SQLite's, which has
a shared mode: two readers that test it at once do not take each other for the host.
"""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from dsh_guard.storage.paths import create_private

_JUST_CREATED_SECONDS = 60  # such a file may be about to be locked


class Presence:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # The bridge gives each sidecar that it starts the same id, so a restarted one takes over the open turns.
        self.host = os.environ.get("DSH_GUARD_HOST_ID") or os.urandom(16).hex()
        self._lock: sqlite3.Connection | None = None

    def announce(self) -> None:
        """Hold this host's lock for as long as this object lives."""
        path = self._folder / self.host
        if self._lock and path.exists():
            return
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # `mode` skips the parents that it makes
        create_private(path)
        lock = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        self._lock = lock
        for other in self._folder.iterdir():
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _JUST_CREATED_SECONDS and not self.is_running(other.name):
                    other.unlink()

    def is_running(self, host: str) -> bool:
        try:
            address = f"{(self._folder / host).absolute().as_uri()}?mode=ro"
            with closing(sqlite3.connect(address, timeout=0, uri=True)) as db:
                db.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False
