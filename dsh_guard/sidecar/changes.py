"""Tells the host what has changed on disk, whichever process changed it. Only the event loop calls it."""

from collections.abc import Callable

from dsh_guard.language import Text
from dsh_guard.protocol import Changed, Command
from dsh_guard.settings.fields import warnings
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import Home

_IGNORED_FILE = Text(
    "The settings file was refused. The last good settings apply, or else the defaults.",
    "设置文件有误，将使用上一份有效设置；若没有则使用默认值。",
)


class Changes:
    def __init__(
        self, home: Home, store: Store, send: Callable[[Command], None], warn: Callable[[Text, str], None]
    ) -> None:
        self._home, self._store, self._send, self._warn = home, store, send, warn
        self._journal_stamp: int | None = None
        self._settings: object = None
        self._announced: list[Text] = []
        self.keep_last_good = store.keep_last_good

    def poll(self) -> bool:
        """True if the settings have changed."""
        try:
            stamp = self._home.journal.stat().st_mtime_ns
        except OSError:
            stamp = 0
        if stamp != self._journal_stamp:
            self._journal_stamp = stamp
            self._send(Changed("journal"))
        store = self._store
        store.refresh()
        if (store.values, store.problem) == self._settings:
            return False
        self._settings = (store.values, store.problem)
        self._send(Changed("settings"))
        cautions = [store.problem + _IGNORED_FILE] if store.problem else [*warnings(store.settings).values()]
        for caution in cautions:
            if caution not in self._announced:
                self._warn(caution, "settings")
        self._announced = cautions
        return True
