"""Where the guard keeps its files, and how it writes them: for their owner only, and never half."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dsh_guard.language import Text

NAME = "dsh-guard"
_RENAME_PAUSES = (0.05, 0.2, 0.75)
_NO_SUCH_CONFIG = Text(
    "DSH_GUARD_CONFIG names {path}, which is not a file, so no settings come from it.",
    "DSH_GUARD_CONFIG 指向的 {path} 不是文件，因此未从中读取任何设置。",
)


class Home(NamedTuple):
    dsh: Path | None  # None outside DSH
    folder: Path

    @classmethod
    def find(cls, dsh_home: str = "") -> "Home":
        named = dsh_home or os.environ.get("DSH_HOME", "").strip()
        dsh = _expanded(named or "~/.dsh").absolute()
        if named or dsh.is_dir():
            return cls(dsh, dsh / NAME)
        from platformdirs import user_data_path

        return cls(None, user_data_path(NAME, appauthor=False))

    @property
    def config(self) -> Path:
        return _expanded(os.environ.get("DSH_GUARD_CONFIG") or self.folder / "config.toml").absolute()

    def config_problem(self) -> Text | None:
        """A missing file is normal only where the user did not name it. Costs one `stat`."""
        if os.environ.get("DSH_GUARD_CONFIG") and not os.path.isfile(self.config):  # noqa: PTH113 - Path may raise
            return _NO_SUCH_CONFIG.format(path=self.config)
        return None

    @property
    def journal(self) -> Path:
        return self.folder / "journal.sqlite3"

    def log(self, log_file: str) -> Path:
        return self.folder / _expanded(log_file or "guard.log")


def _expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path raises on an unknown ~user


def open_private(path: Path, flags: int) -> int:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.open(path, flags | os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)


def create_private(path: Path) -> None:
    """For SQLite's files. One that exists is not opened: closing it would drop this process's POSIX locks on it."""
    if not path.exists():
        os.close(open_private(path, 0))


def _rename(draft: Path, path: Path) -> Path:
    """On Windows a virus scanner holds a new file for a moment, and a rename fails meanwhile."""
    for pause in _RENAME_PAUSES:
        with suppress(PermissionError):
            return draft.replace(path)
        time.sleep(pause)
    return draft.replace(path)


def replace_file(path: Path, data: bytes) -> None:
    path = path.resolve()  # a symlink into someone's dotfiles stays a symlink
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with os.fdopen(open_private(draft, os.O_TRUNC), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)
