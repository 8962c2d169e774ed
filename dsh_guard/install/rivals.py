"""Other loop, continue and retry plugins. Beside the guard they would cut, continue or retry twice."""

import re
from pathlib import Path
from typing import NamedTuple

from dsh_guard.install.profiles import mounts_of, patch_files, read_text
from dsh_guard.install.replaced import PLUGINS
from dsh_guard.language import Text

_RIVAL = re.compile(
    r"repeat-guard|dupguard|loop-(?:guard|rescue|recover|continue)|dsml-rescue|auto-continue"
    r"|better-retry|auto-retry|retry-plugin"
)
_FALLBACK = re.compile(r"fallback|failover")  # the guard lets these answer a failure first
_PROBLEM = Text(
    "{package} in profile {profile} would act on the same turns.", "配置 {profile} 中的 {package} 会对同一轮重复处理。"
)
_IMPORT_FIRST = Text("Import its settings first.", "请先导入它的设置。")
_REMOVE = Text(
    "Remove it: dsh plugin --profile {profile} remove {package}",
    "请将其移除：dsh plugin --profile {profile} remove {package}",
)


class Rival(NamedTuple):
    problem: Text
    fix: Text


def is_rival(package: str) -> bool:
    return bool(_RIVAL.search(package)) and not _FALLBACK.search(package)


def rivals_in(profile: Path) -> list[Rival]:
    # This runs at every start, and most profiles need no YAML parser to be cleared.
    if not any(_RIVAL.search(read_text(path)) for path in (profile / "package.json", *patch_files(profile))):
        return []
    packages = dict.fromkeys(m.package for m in mounts_of(profile) if not m.disabled and is_rival(m.package))
    return [_rival(package, profile.name) for package in packages]


def _rival(package: str, profile: str) -> Rival:
    fix = _IMPORT_FIRST + _REMOVE if any(plugin.is_in(package) for plugin in PLUGINS) else _REMOVE
    return Rival(*(text.format(package=package, profile=profile) for text in (_PROBLEM, fix)))
