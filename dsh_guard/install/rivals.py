"""Other loop, continue and retry plugins. Beside the guard they would cut, continue or retry twice."""

import re
from pathlib import Path
from typing import NamedTuple

from dsh_guard.install.profiles import mounts_of, patch_files, read_text
from dsh_guard.language import Text

RIVAL = re.compile(r"repeat-guard|dupguard|loop-guard|auto-continue|better-retry|auto-retry|retry-plugin")
_PROBLEM = Text(
    "{package} in profile {profile} would act on the same turns.", "配置 {profile} 中的 {package} 会对同一轮重复处理。"
)
_FIX = Text(
    "Import its settings, then remove it: dsh plugin --profile {profile} remove {package}",
    "请先导入它的设置，再将其移除：dsh plugin --profile {profile} remove {package}",
)


class Rival(NamedTuple):
    problem: Text
    fix: Text


def rivals_in(profile: Path) -> list[Rival]:
    # This runs at every start, and most profiles need no YAML parser to be cleared.
    if not any(RIVAL.search(read_text(path)) for path in (profile / "package.json", *patch_files(profile))):
        return []
    packages = dict.fromkeys(m.package for m in mounts_of(profile) if not m.disabled and RIVAL.search(m.package))
    return [Rival(*(text.format(package=name, profile=profile.name) for text in (_PROBLEM, _FIX))) for name in packages]
