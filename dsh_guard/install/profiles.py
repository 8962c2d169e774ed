"""Reads which plugins a DSH profile mounts, and with what configuration."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dsh_guard.language import Text

PATCH = "cordis.patch.yml"
_MAX_BYTES = 4 << 20


class UnreadableError(ValueError):
    def __init__(self, path: Path, why: object) -> None:
        self.text = Text("{path} cannot be read: {why}", "无法读取 {path}：{why}").format(
            path=path, why=" ".join(str(why).split())
        )
        super().__init__(self.text.en)


@dataclass
class Mount:
    id: str
    package: str = ""
    config: dict[str, Any] = field(default_factory=dict)
    disabled: bool = False
    absent: bool = False  # a bundle that is not in the profile: one of DSH's own, or a dead link


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UnreadableError(path, "it is larger than 4 MiB")
        return path.read_text("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, UnicodeError) as error:
        raise UnreadableError(path, error) from None


def read_yaml(path: Path) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    # DSH allows `!!js` expressions. They are never run: they read as text that no setting accepts by accident.
    Loader.add_constructor(None, lambda _, node: {"expression": node.tag})
    try:
        return yaml.load(read_text(path), Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise UnreadableError(path, error) from None


def _dsh_entry(package: Path, *keys: str) -> Any:
    path = package / "package.json"
    try:
        found = json.loads(read_text(path) or "{}")
    except json.JSONDecodeError as error:
        raise UnreadableError(path, error) from None
    for key in ("dsh", *keys):
        found = found.get(key) if isinstance(found, dict) else None
    return found


def profiles_in(dsh_home: Path) -> list[Path]:
    """The web profile comes first: it is the one whose settings users edit."""
    folders = (path.parent for name in ("package.json", PATCH) for path in dsh_home.glob(f"profiles/*/{name}"))
    return sorted(set(folders), key=lambda folder: (folder.name != "web", folder.name))


def patch_files(profile: Path) -> list[Path]:
    return [profile / PATCH, profile.parent.parent / PATCH]


def _rows(patch: Any) -> Iterator[dict[str, Any]]:
    for row in patch if isinstance(patch, list) else ():
        if isinstance(row, dict):
            inserted = row.get("insert")
            yield from (each for each in (inserted if isinstance(inserted, list) else [row]) if isinstance(each, dict))


def mounts_of(profile: Path) -> list[Mount]:
    """The rows of the profile's own bundles and patches. A later row with the same id overrides an earlier one."""
    rows: list[dict[str, Any]] = []
    for bundle in _dsh_entry(profile, "profile", "bundles") or ():
        package = profile / "node_modules" / str(bundle)
        patch = _dsh_entry(package, "bundle", "patch")
        rows += (
            _rows(read_yaml(package / patch))
            if isinstance(patch, str)
            else [{"id": bundle, "name": bundle, "absent": True}]
        )
    for path in patch_files(profile):
        rows += _rows(read_yaml(path))
    mounts: dict[str, Mount] = {}
    for row in rows:
        mount = mounts.setdefault(name := str(row.get("id") or row.get("name")), Mount(name))
        mount.package = str(row.get("name", mount.package))
        mount.config = row["config"] if isinstance(row.get("config"), dict) else mount.config
        mount.absent |= row.get("absent") is True
        mount.disabled = row.get("disabled", mount.disabled) is True
    return list(mounts.values())
