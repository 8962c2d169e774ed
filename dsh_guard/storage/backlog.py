"""Queues records for the log and the journal. A locked or full disk delays them; it never delays a decision."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from dsh_guard.language import Text

T = TypeVar("T")

_BACKLOG = 10_000
_PATIENCE = 5  # failed writes in a row before the user hears of it
_UNWRITABLE = Text("{path} cannot be written ({why}). Guarding goes on.", "无法写入 {path}（{why}）。守护仍在运行。")


class Backlog(Generic[T]):
    """One thread adds and another flushes. What cannot be written stays queued, up to a bound."""

    def __init__(
        self, write: Callable[[list[T]], None], path: Callable[[], Path], warn: Callable[[Text], None]
    ) -> None:
        self.queue: deque[T] = deque()
        self._write, self._path, self._warn = write, path, warn
        self._failures = 0

    def add(self, record: T) -> None:
        if len(self.queue) < _BACKLOG:
            self.queue.append(record)

    def flush(self) -> bool:
        batch = [self.queue[index] for index in range(len(self.queue))]
        try:
            self._write(batch)
        except Exception as error:  # the disk, SQLite, or a path that the user set
            self._failures += 1
            if self._failures == _PATIENCE:
                self._warn(_UNWRITABLE.format(path=self._path(), why=getattr(error, "strerror", None) or error))
            return False
        self._failures = 0
        for _ in batch:
            self.queue.popleft()
        return True
