"""The settings file: live, shared between processes, and never overwritten while it is broken."""

import threading
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dsh_guard.language import Text
from dsh_guard.settings.fields import (
    Field,
    SettingsError,
    Values,
    check_together,
    checked,
    effective,
    field_named,
    with_preset,
)
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.paths import Home, replace_file

MAX_BYTES = 4 << 20
_LOCK_SECONDS = 5
_CHANGED_ELSEWHERE = Text("{key} was changed elsewhere in the meantime. Try again.", "{key} 刚刚在别处被修改，请重试。")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise SettingsError(Text("The file is larger than 4 MiB.", "文件超过 4 MiB。"))
        return data.decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise SettingsError(
            Text("The file is not UTF-8. Save it as UTF-8.", "文件不是 UTF-8 编码，请另存为 UTF-8。")
        ) from None
    except OSError as error:
        raise SettingsError(
            Text("The file cannot be read: {why}.", "无法读取文件：{why}。").format(why=error.strerror)
        ) from None


def _parse(text: str) -> tuple[Values, Settings]:
    try:
        values = checked(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(
            Text("This is not valid TOML: {why}.", "不是有效的 TOML：{why}。").format(why=error)
        ) from None
    settings = effective(values)
    check_together(settings)
    return values, settings


def _by_key(values: Mapping[str, Any]) -> Values:
    named = [(field_named(key), value) for key, value in values.items()]
    return {field.key: None if value is None else field.check(value) for field, value in named}


def _merged(field: Field, base: Any, mine: Any, saved: Any) -> Any:
    """The edit from `base` to `mine`, made to what is saved by now."""
    if mine in (base, saved):
        return saved
    if saved == base:
        return mine
    if field.kind != "list":
        raise SettingsError(_CHANGED_ELSEWHERE, key=field)
    kept = [item for item in mine if item in saved or item not in base]
    return kept + [item for item in saved if item not in base and item not in mine]


class Store:
    """`settings` is always a whole, valid snapshot, so any thread may read it."""

    def __init__(self, home: Home) -> None:
        self.path = home.config
        self.values: Values = {}
        self.settings = Settings()
        self.problem: Text | None = None  # why the file is being ignored
        self._last_good = home.folder / f".{self.path.name}.last-good"
        self._stamp: object = ()
        self._unsaved: str | None = None
        self._lock = threading.RLock()  # never held across a write
        self.refresh()
        self.keep_last_good()
        if self.problem:
            with suppress(SettingsError):
                self.values, self.settings = _parse(_read(self._last_good))

    def refresh(self) -> bool:
        """Take up a change to the file, at the cost of one `stat`. True if there was one."""
        try:
            status = self.path.stat()
            stamp: object = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        except OSError:
            stamp = None
        if stamp == self._stamp:
            return False
        with self._lock:
            self._stamp = stamp
            try:
                text = _read(self.path)
                self.values, self.settings = _parse(text)
            except SettingsError as error:
                self.problem = self._located(error)
                return True
            self.problem = None
            self._unsaved = text
        return True

    def keep_last_good(self) -> None:
        """This waits for the disk, so `refresh` leaves it to a thread that can afford to."""
        text, self._unsaved = self._unsaved, None
        with suppress(OSError, SettingsError):
            if text is not None and text != _read(self._last_good):
                replace_file(self._last_good, text.encode())

    def change(
        self, changes: Mapping[str, Any], seen: Mapping[str, Any] | None = None, base: Mapping[str, Any] | None = None
    ) -> None:
        """Set these keys and no others; None resets one. A key in `seen` must still have that value.

        For a key in `base`, only the difference from that value is applied: a list merges with other people's
        edits, and a value that is no different is not pinned against the preset.
        """
        from filelock import FileLock

        values, expected, bases = map(_by_key, (changes, seen or {}, base or {}))
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_name(f".{self.path.name}.lock"), _LOCK_SECONDS, mode=0o600):
                self._write(values, expected, bases)
        except OSError as error:
            problem = Text("{path} cannot be written: {why}.", "无法写入 {path}：{why}。")
            raise SettingsError(problem.format(path=self.path, why=error.strerror or error)) from None
        self.refresh()
        self.keep_last_good()

    def _write(self, changes: Values, seen: Values, bases: Values) -> None:
        from dsh_guard.settings.document import edited

        try:
            text = _read(self.path)
            saved = with_preset(_parse(text)[0])
        except SettingsError as error:
            raise SettingsError(self._located(error) + Text("Fix the file first.", "请先修正该文件。")) from None
        for key, value in seen.items():
            if saved[key] != value:
                raise SettingsError(_CHANGED_ELSEWHERE, key=field_named(key))
        for key, base in bases.items():
            if base is not None and changes.get(key) is not None:
                changes[key] = _merged(field_named(key), base, changes[key], saved[key])
                if changes[key] == saved[key]:
                    del changes[key]
        if changes and (changed := edited(text, changes)) != text:
            _parse(changed)
            replace_file(self.path, changed.encode())

    def _located(self, error: SettingsError) -> Text:
        return Text("{path}: {why}", "{path}：{why}").format(path=self.path, why=error.text)
