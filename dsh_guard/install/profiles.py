"""Reads which plugins a DSH profile mounts, and with what configuration."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dsh_guard.language import Text
from dsh_guard.storage.paths import NAME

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

    @property
    def is_guard(self) -> bool:
        return self.package == NAME or "dsh_guard" in self.package

    @property
    def is_third_party(self) -> bool:
        return bool(self.package) and not self.is_guard and not self.package.startswith("@deepseek-ai/")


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
    except UnreadableError:
        raise
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a key
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UnreadableError(path, f"{where}{error.problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:  # ValueError: a date that does not exist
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


def bridge_of(profile: Path, guard: Mount) -> Path | None:
    """The folder of the bridge that this row mounts, if it is there."""
    from urllib.request import url2pathname

    if guard.package == NAME:
        places = [folder / "node_modules" / NAME / "dsh_guard" / "bridge" for folder in (profile, *profile.parents)]
    else:
        address = urlsplit(guard.package)
        places = [(profile / (url2pathname(address.path) if address.scheme == "file" else guard.package)).parent]
    return next((place for place in places if (place / "cli.js").is_file()), None)


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    patch = read_yaml(path) or []
    if not isinstance(patch, list):
        raise UnreadableError(path, "it is not a list of rows")
    for row in patch:
        if isinstance(row, dict):
            inserted = row.get("insert")
            yield from (each for each in (inserted if isinstance(inserted, list) else [row]) if isinstance(each, dict))


def mounts_of(profile: Path) -> list[Mount]:
    """The rows of the profile's own bundles and patches. A later row with the same id overrides an earlier one."""
    rows: list[dict[str, Any]] = []
    for bundle in _dsh_entry(profile, "profile", "bundles") or ():
        package = profile / "node_modules" / str(bundle)
        patch = _dsh_entry(package, "bundle", "patch")
        rows += _rows(package / patch) if isinstance(patch, str) else [{"id": bundle, "name": bundle, "absent": True}]
    for path in patch_files(profile):
        rows += _rows(path)
    mounts: dict[str, Mount] = {}
    for row in rows:
        mount = mounts.setdefault(name := str(row.get("id") or row.get("name")), Mount(name))
        mount.package = str(row.get("name", mount.package))
        mount.config = row["config"] if isinstance(row.get("config"), dict) else mount.config
        mount.absent |= row.get("absent") is True
        mount.disabled = row.get("disabled", mount.disabled) is True
    return list(mounts.values())
