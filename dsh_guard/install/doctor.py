"""Checks an installation. Every problem comes with its fix."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsh_guard.install import fallbacks, sidecars
from dsh_guard.install.checks import Check, Diagnosis
from dsh_guard.install.profiles import Mount, UnreadableError, bridge_of, mounts_of, profiles_in
from dsh_guard.install.rivals import rivals_in
from dsh_guard.language import Text
from dsh_guard.settings.fields import warnings
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import Home

OLDEST_HOST = (0, 2, 1)
_TIMEOUT = 10
_ADD = Text(
    "Run: dsh plugin --profile {name} add <path or git URL>",
    "请运行：dsh plugin --profile {name} add <路径或 git 地址>",
)


def examine(
    home: Home, store: Store, host_version: str = "", models: Sequence[str] | None = None, *, profile: str = ""
) -> Diagnosis:
    """`models` is DSH's own list of "provider/model", if the caller has it.

    With a `profile`, only that one is looked at. It must be guarded, and its environment is built if need be.
    """
    python = Text("Python {version} at {path}.", "Python {version}，位于 {path}。")
    guarded: list[Mount] = []
    checks = [
        Check("python", python.format(version=platform.python_version(), path=sys.executable)),
        sidecars.under_python(),
        *sidecars.recent_trouble(home),
        *_settings(home, store),
        _host(host_version),
        *_profiles(home, profile, guarded),
    ]
    catalogue = fallbacks.Catalogue(models) if models else fallbacks.catalogue_of(guarded)
    checks += fallbacks.check(store.settings.retry.fallback, catalogue)
    problems = [check.finding + check.fix for check in checks if check.fix]
    well = Text("All {n} checks passed.", "{n} 项检查全部通过。").format(n=len(checks))
    first, *rest = [*(problems or [well]), *(check.finding for check in checks if check.notable)]
    return Diagnosis(checks, not problems, sum(rest, first))


def _settings(home: Home, store: Store) -> Iterator[Check]:
    store.refresh()
    if store.problem:
        yield Check(
            "settings",
            store.problem,
            Text(
                "Correct the file; the last good settings apply until then.",
                "请修正该文件；在此之前使用上一份有效设置。",
            ),
        )
    elif problem := home.config_problem():
        yield Check("settings", problem, Text("Correct or unset it.", "请修正或取消该变量。"))
    else:
        finding = Text("{path}: {n} changed from the defaults.", "{path}：{n} 项与默认值不同。")
        yield Check("settings", finding.format(path=store.path, n=len(store.values)))
    for key, warning in warnings(store.settings).items():
        yield Check("settings", warning, Text("Raise {key}.", "请调大 {key}。").format(key=key))
    if not store.settings.enabled:
        yield Check(
            "settings",
            Text("The guard is switched off.", "守护已关闭。"),
            Text("Set `enabled` to true.", "请将 `enabled` 设为 true。"),
        )
    existing = next(folder for folder in (home.folder, *home.folder.parents) if folder.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        finding = Text(
            "{path} is not a writable folder, so nothing is logged.", "{path} 不是可写的目录，因此没有记录。"
        )
        yield Check("files", finding.format(path=existing), Text("Make it writable.", "请赋予写入权限。"))


def _installed_host_version() -> str:
    dsh = shutil.which("dsh") or shutil.which("dsh", path=Path(sys.executable).parent)
    try:
        done = subprocess.run([dsh, "--version"], capture_output=True, timeout=_TIMEOUT, check=False) if dsh else None
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace").strip() if done else ""


def _host(version: str) -> Check:
    version = version or _installed_host_version()
    if not (numbers := re.search(r"(\d+)\.(\d+)\.(\d+)", version)):
        return Check(
            "host", Text("`dsh` is not on PATH, so its version was not checked.", "PATH 中没有 `dsh`，未检查其版本。")
        )
    finding = Text("DSH {version}.", "DSH {version}。").format(version=version)
    if tuple(map(int, numbers.groups())) >= OLDEST_HOST:
        return Check("host", finding)
    fix = Text("Upgrade DSH to {oldest} or newer.", "请将 DSH 升级到 {oldest} 或更高版本。")
    return Check("host", finding, fix.format(oldest=".".join(map(str, OLDEST_HOST))))


def _profiles(home: Home, only: str, mounted: list[Mount]) -> Iterator[Check]:
    """Adds the mounts of each guarded profile to `mounted`."""
    guarded: list[str] = []
    unguarded: list[str] = []
    broken = False
    for profile in profiles_in(home.dsh) if home.dsh else ():
        if only not in ("", profile.name):
            continue
        try:
            mounts = mounts_of(profile)
            ours = [mount for mount in mounts if mount.is_guard and not mount.disabled]
            checks = list(_guarded_profile(profile, ours, build=bool(only))) if ours else []
        except UnreadableError as error:
            checks = [Check("profiles", error.text, Text("Correct that file.", "请修正该文件。"))]
        yield from checks
        if any(check.name == "profiles" for check in checks):
            broken = True
        elif ours:
            guarded.append(profile.name)
            mounted += mounts
        else:
            unguarded.append(profile.name)
    if guarded:
        finding = Text("Guarded profiles: {names}.", "已启用守护的配置：{names}。").format(names=", ".join(guarded))
        others = Text("Without the plugin: {names}.", "未安装插件的配置：{names}。").format(names=", ".join(unguarded))
        yield Check("profiles", finding + others if unguarded else finding)
    elif not broken:
        finding = Text("No profile in {home} has the plugin.", "{home} 中没有任何配置安装了本插件。")
        if only:
            finding = Text(
                "Profile {name} in {home} is unguarded: the plugin is missing or disabled there.",
                "{home} 中的配置 {name} 没有守护：未安装本插件，或插件已停用。",
            )
        yield Check("profiles", finding.format(home=home.dsh or "~/.dsh", name=only), _ADD.format(name=only or "web"))


def _guarded_profile(profile: Path, ours: list[Mount], *, build: bool) -> Iterator[Check]:
    bridge = bridge_of(profile, ours[0])
    if any(mount.absent for mount in ours) or (build and not bridge):
        finding = Text(
            "Profile {name} lists the plugin, but its files are gone.", "配置 {name} 列出了本插件，但其文件已不存在。"
        )
        fix = Text(
            "Its folder was moved or deleted. Remove the plugin and add it again.",
            "其目录已被移动或删除。请移除插件后重新添加。",
        )
        yield Check("profiles", finding.format(name=profile.name), fix)
        return
    if len(ours) > 1:
        finding = Text("Profile {name} mounts the guard twice: {ids}.", "配置 {name} 挂载了两次守护：{ids}。")
        fix = Text("Remove one of the rows from its cordis.patch.yml.", "请从其 cordis.patch.yml 中删除一行。")
        yield Check("mounts", finding.format(name=profile.name, ids=", ".join(mount.id for mount in ours)), fix)
    yield from (Check("plugins", *rival) for rival in rivals_in(profile))
    chosen = [mount.config["python"] for mount in ours if mount.config.get("python")]
    # A `!!js` expression has a value only inside DSH.
    yield from map(sidecars.under_python, {name for name in chosen if isinstance(name, str)} - {sys.executable})
    if build and bridge and not chosen:
        yield sidecars.in_own_environment(bridge)
