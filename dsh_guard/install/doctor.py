"""Checks an installation. Every problem comes with its fix."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from platformdirs import user_cache_path

from dsh_guard import protocol
from dsh_guard.install.profiles import Mount, UnreadableError, mounts_of, profiles_in
from dsh_guard.install.rivals import rivals_in
from dsh_guard.language import Text
from dsh_guard.settings.fields import warnings
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import NAME, Home

OLDEST_HOST = (0, 2, 1)
_TIMEOUT = 10


class Check(Struct):
    name: str
    finding: Text
    fix: Text | None = None  # None: all is well


class Diagnosis(Struct):
    checks: list[Check]
    ok: bool
    text: Text  # one line, for the chat


def examine(home: Home, store: Store, host_version: str = "") -> Diagnosis:
    python = Text("Python {version} at {path}.", "Python {version}，位于 {path}。")
    checks = [
        Check("python", python.format(version=platform.python_version(), path=sys.executable)),
        _handshake(sys.executable),
        *_settings(home, store),
        _host(host_version),
        *_profiles(home),
    ]
    problems = [check.finding + check.fix for check in checks if check.fix]
    well = Text("All {n} checks passed.", "{n} 项检查全部通过。").format(n=len(checks))
    return Diagnosis(checks, not problems, sum(problems[1:], problems[0]) if problems else well)


def _handshake(python: str) -> Check:
    with tempfile.TemporaryDirectory() as scratch:
        params = {"protocol": protocol.VERSION, "home": scratch}
        hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}) + "\n"
        command = [python, "-E", "-P", str(Path(__file__).parent.with_name("__main__.py")), "sidecar"]
        try:
            done = subprocess.run(command, input=hello.encode(), capture_output=True, timeout=_TIMEOUT, check=False)
            if b'"result"' in done.stdout:
                return Check(
                    "sidecar",
                    Text("The sidecar answers under {path}.", "守护进程在 {path} 下应答正常。").format(path=python),
                )
            why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        except (OSError, subprocess.TimeoutExpired) as error:
            why = str(error)
    finding = Text("The sidecar does not start under {python}: {why}.", "守护进程无法在 {python} 下启动：{why}。")
    fix = Text(
        "Point the `python` option at a Python 3.11+ that has the requirements, or remove the option. "
        "Deleting {cache} has the environment rebuilt.",
        "请将 `python` 选项指向已安装依赖的 Python 3.11+，或删除该选项。删除 {cache} 可重建环境。",
    )
    return Check(
        "sidecar", finding.format(python=python, why=why), fix.format(cache=user_cache_path(NAME, appauthor=False))
    )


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
    elif os.environ.get("DSH_GUARD_CONFIG") and not store.path.exists():
        finding = Text(
            "DSH_GUARD_CONFIG names {path}, which does not exist.", "DSH_GUARD_CONFIG 指向的 {path} 不存在。"
        )
        yield Check("settings", finding.format(path=store.path), Text("Correct or unset it.", "请修正或取消该变量。"))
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


def _is_ours(mount: Mount) -> bool:
    return not mount.disabled and (mount.package == NAME or "dsh_guard" in mount.package)


def _profiles(home: Home) -> Iterator[Check]:
    guarded: list[str] = []
    unguarded: list[str] = []
    troubled = False
    for profile in profiles_in(home.dsh) if home.dsh else ():
        try:
            ours = [mount for mount in mounts_of(profile) if _is_ours(mount)]
            rivals = rivals_in(profile) if ours else []
        except UnreadableError as error:
            yield Check("profiles", error.text, Text("Correct that file.", "请修正该文件。"))
            troubled = True
            continue
        if any(mount.absent for mount in ours):
            finding = Text(
                "Profile {name} lists the plugin, but its files are gone.",
                "配置 {name} 列出了本插件，但其文件已不存在。",
            )
            fix = Text(
                "Its folder was moved or deleted. Remove the plugin and add it again.",
                "其目录已被移动或删除。请移除插件后重新添加。",
            )
            yield Check("profiles", finding.format(name=profile.name), fix)
            troubled = True
            continue
        (guarded if ours else unguarded).append(profile.name)
        if len(ours) > 1:
            finding = Text("Profile {name} mounts the guard twice: {ids}.", "配置 {name} 挂载了两次守护：{ids}。")
            fix = Text("Remove one of the rows from its cordis.patch.yml.", "请从其 cordis.patch.yml 中删除一行。")
            yield Check("mounts", finding.format(name=profile.name, ids=", ".join(m.id for m in ours)), fix)
        yield from (Check("plugins", *rival) for rival in rivals)
        chosen = {str(mount.config["python"]) for mount in ours if mount.config.get("python")} - {sys.executable}
        yield from map(_handshake, chosen)
    if guarded:
        finding = Text("Guarded profiles: {names}.", "已启用守护的配置：{names}。").format(names=", ".join(guarded))
        others = Text("Without the plugin: {names}.", "未安装插件的配置：{names}。").format(names=", ".join(unguarded))
        yield Check("profiles", finding + others if unguarded else finding)
    elif not troubled:
        finding = Text("No profile in {home} has the plugin.", "{home} 中没有任何配置安装了本插件。")
        fix = Text(
            "Run: dsh plugin --profile web add <path or git URL>",
            "请运行：dsh plugin --profile web add <路径或 git 地址>",
        )
        yield Check("profiles", finding.format(home=home.dsh or "~/.dsh"), fix)
