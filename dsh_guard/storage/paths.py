"""Where the guard keeps its files, and how it writes them: for their owner only, and never half."""

import os
from pathlib import Path
from typing import NamedTuple

NAME = "dsh-guard"


class Home(NamedTuple):
    dsh: Path | None  # None outside DSH
    folder: Path

    @classmethod
    def find(cls, dsh_home: str = "") -> "Home":
        named = dsh_home or os.environ.get("DSH_HOME", "").strip()
        dsh = Path(named or "~/.dsh").expanduser().absolute()
        if named or dsh.is_dir():
            return cls(dsh, dsh / NAME)
        from platformdirs import user_data_path

        return cls(None, user_data_path(NAME, appauthor=False))

    @property
    def config(self) -> Path:
        return Path(os.environ.get("DSH_GUARD_CONFIG") or self.folder / "config.toml").expanduser().absolute()

    @property
    def journal(self) -> Path:
        return self.folder / "journal.sqlite3"

    def log(self, log_file: str) -> Path:
        return self.folder / os.path.expanduser(log_file or "guard.log")  # noqa: PTH111 - Path raises on an unknown ~user


def open_private(path: Path, flags: int) -> int:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.open(path, flags | os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)


def replace_file(path: Path, data: bytes) -> None:
    path = path.resolve()  # a symlink into someone's dotfiles stays a symlink
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with os.fdopen(open_private(draft, os.O_TRUNC), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
