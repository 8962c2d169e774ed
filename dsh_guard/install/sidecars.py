"""The doctor's checks of the sidecar: whether it starts, and what befell it lately."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from dsh_guard import protocol
from dsh_guard.install.checks import Check
from dsh_guard.language import Text, duration
from dsh_guard.storage.journal import MAX_INCIDENTS, Journal
from dsh_guard.storage.paths import Home
from dsh_guard.storage.spool import SIDECAR

_START_SECONDS = 10
_BUILD_SECONDS = 900
_RECENT_DAYS = 3  # a weekend
_OWN_PACKAGE = Path(__file__).parent.parent
_FIX_PYTHON = Text(
    "Point the `python` option at a Python 3.11+ that has the requirements, or remove the option.",
    "请将 `python` 选项指向已安装依赖的 Python 3.11+，或删除该选项。",
)


def _refusal(command: list[str], timeout: int) -> str | None:
    """Why the sidecar that this command starts does not answer, if it does not."""
    with tempfile.TemporaryDirectory() as scratch:
        params = {"protocol": protocol.VERSION, "home": scratch}
        hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}) + "\n"
        try:
            done = subprocess.run(
                [*command, "sidecar"], input=hello.encode(), capture_output=True, timeout=timeout, check=False
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            return str(error)
    if b'"result"' in done.stdout:
        return None
    return done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {done.returncode}"


def under_python(python: str = sys.executable) -> Check:
    if why := _refusal([python, "-E", "-P", str(_OWN_PACKAGE / "__main__.py")], _START_SECONDS):
        finding = Text("The sidecar does not start under {python}: {why}.", "守护进程无法在 {python} 下启动：{why}。")
        return Check("sidecar", finding.format(python=python, why=why), _FIX_PYTHON)
    finding = Text("The sidecar answers under {python}.", "守护进程在 {python} 下应答正常。")
    return Check("sidecar", finding.format(python=python))


def in_own_environment(bridge: Path) -> Check:
    """Through the installed plugin's own launcher, which builds the environment just as a first start would."""
    if not (node := shutil.which("node")):
        finding = Text(
            "`node` is not on PATH, so the environment was not built.", "PATH 中没有 `node`，因此未创建环境。"
        )
        return Check("sidecar", finding, Text("Install Node.js.", "请安装 Node.js。"))
    if why := _refusal([node, str(bridge / "cli.js")], _BUILD_SECONDS):
        finding = Text("The sidecar does not start in its environment: {why}", "守护进程无法在其环境中启动：{why}")
        fix = Text(
            "Remove that cause. `dsh plugin --profile NAME exec dsh-guard doctor` rebuilds a damaged environment.",
            "请排除该原因。`dsh plugin --profile 名称 exec dsh-guard doctor` 会重建已损坏的环境。",
        )
        return Check("sidecar", finding.format(why=why), fix)
    return Check(
        "sidecar", Text("Its environment is built, and the sidecar answers.", "环境已就绪，守护进程应答正常。")
    )


def recent_trouble(home: Home) -> Iterator[Check]:
    """The past fails no check: its cause may be gone, and a job that waits for the doctor could never clear it."""
    try:
        events = Journal(home.journal).incidents(
            MAX_INCIDENTS, handler=SIDECAR, since=time.time() - _RECENT_DAYS * 86_400
        )
    except (OSError, sqlite3.Error) as error:
        finding = Text("{path} cannot be read: {why}.", "无法读取 {path}：{why}。").format(path=home.journal, why=error)
        yield Check("files", finding, Text("Check its permissions, or move it away.", "请检查其权限，或将其移走。"))
        return
    kinds = [event["kind"] for event in events]
    if last := next((event for event in events if event["kind"] != "restarted"), None):
        finding = Text(
            "The sidecar in the last {days} days: {crashed} crashed, {restarted} restarted, {down} stayed down. "
            "The latest trouble, {age} ago: {why}",
            "最近 {days} 天内守护进程崩溃 {crashed} 次，重启 {restarted} 次，未能运行 {down} 次。"
            "最近一次在 {age}前：{why}",
        )
        counts = {kind: kinds.count(kind) for kind in ("crashed", "restarted", "down")}
        age = duration(max(0, time.time() - last["time"]))
        yield Check(
            "history", finding.format(days=_RECENT_DAYS, age=age, why=Text(**last["why"]), **counts), notable=True
        )
