"""The supervisor and the set-up, under Node, with real sidecars or shell scripts in their place."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from dsh_guard.install.doctor import examine
from dsh_guard.settings.store import Store
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import Home
from tests.support.node import evaluate, script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX shell scripts")

HANDSHAKE = """read hello; echo '{"jsonrpc":"2.0","id":1,"result":{}}'"""


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def supervise(python, steps):
    """Run the steps against a `sidecar` that does not wait before a restart, and return what they put in `seen`."""
    setup = f"""
const fs = await import('node:fs'), seen = {{}}, waiting = {{}}, real = setTimeout
const reached = (state) => new Promise((resolve) => {{ waiting[state] = resolve }})
const sidecar = new m.Sidecar({{
  python: {json.dumps(str(python))}, hello: {{ home: process.env.DSH_HOME }}, onCommand() {{}},
  onStatus({{ state }}) {{
    waiting[state]?.()
    if (state !== 'restarting') return
    globalThis.setTimeout = (job) => real(job, 20)
    queueMicrotask(() => {{ globalThis.setTimeout = real }})
  }},
}})"""
    return evaluate("process/supervisor.js", "seen", then=f"{setup}\n{steps}\nawait sidecar.dispose()")


def recorded():
    """The kinds in the journal, oldest first. The log must have the same."""
    home = Home.find()
    kinds = [row["kind"] for row in reversed(Journal(home.journal).incidents(handler="sidecar"))]
    assert [line.split()[4].rstrip(".") for line in home.log("").read_text().splitlines()] == kinds
    return kinds


def test_a_crash_loop_is_recorded_without_its_message_and_the_doctor_reports_it(tmp_path):
    crash = f"""{sys.executable} -Sc 'import json; json.loads("Dear Ann")' ; echo 'Dear Ann' >&2; exit 3"""
    python = script(tmp_path / "python", f"{HANDSHAKE}; sleep 0.1; {crash}")
    status = supervise(python, "await reached('down'); seen.status = sidecar.status")["status"]
    assert "exit status 3, json.decoder.JSONDecodeError at decoder.py:" in status["text"]["en"]
    assert recorded() == [*["crashed", "restarted"] * 5, "crashed", "down"]
    home = Home.find()
    assert [path for path in home.folder.rglob("*") if path.is_file() and b"Dear Ann" in path.read_bytes()] == []
    assert "6 crashed, 5 restarted, 1 stayed down" in examine(home, Store(home), "0.2.1").text.en


def test_a_sidecar_that_never_started_is_diagnosed_and_then_restarted(tmp_path):
    python = tmp_path / "python"
    mended = script(tmp_path / "mended", f'exec {sys.executable} "$@"')
    seen = supervise(
        python,
        f"""await sidecar.ready(undefined, {{ required: true }})
        seen.diagnosis = await sidecar.doctor()
        fs.renameSync('{mended}', '{python}')
        seen.fuller = await sidecar.doctor()
        seen.restarts = await Promise.all([sidecar.restart(), sidecar.restart()])
        const first = sidecar.channel
        await sidecar.restart()
        seen.open = [first.open, sidecar.channel.open]""",
    )
    (check,) = seen["diagnosis"]["checks"]
    assert not seen["diagnosis"]["ok"]
    assert str(python) in check["finding"]["en"]
    assert [check["name"] for check in seen["fuller"]["checks"]][:4] == ["sidecar", "python", "sidecar", "history"]
    assert (seen["restarts"], seen["open"]) == ([{"state": "up"}] * 2, [False, True])
    assert recorded() == ["down", "restarted", "restarted"]


def test_only_a_required_guard_holds_requests_for_a_restart_which_keeps_the_hosts_id(tmp_path):
    python = script(tmp_path / "python", f"echo $DSH_GUARD_HOST_ID >> {tmp_path}/ids; {HANDSHAKE}; read more")
    seen = supervise(
        python,
        """await sidecar.ready()
        sidecar.channel.notify('exit', {})
        await reached('restarting')
        await sidecar.ready()
        await sidecar.ready(AbortSignal.abort(), { required: true })
        seen.before = sidecar.status.state
        await sidecar.ready(undefined, { required: true })
        seen.after = sidecar.status.state""",
    )
    assert seen == {"before": "restarting", "after": "up"}
    first, second = (tmp_path / "ids").read_text().split()
    assert first == second


def test_the_spool_is_bounded_and_taken_up_once_whatever_else_is_in_it():
    home = Home.find()
    spool = home.folder / "spool"
    spool.mkdir(parents=True)
    for n in range(150):
        (spool / f"{n:013}.json").write_text("{half")
    evaluate("process/records.js", f"m.record('{home.folder}', 'down', {{ en: 'One\\nline', zh: '' }}) ?? null")
    assert len(list(spool.iterdir())) == 100
    shutil.copy(max(spool.iterdir()), spool / "not-yet-deleted.json")
    assert recorded() == ["down"]
    assert list(spool.iterdir()) == []


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder at the head of PATH, with a uv that builds an empty environment and notes the PATH that it got."""
    folder = tmp_path / "bin"
    folder.mkdir()
    build = "for last; do :; done; /bin/mkdir -p $last/bin; : > $last/bin/python"
    script(folder / "uv", f'echo uv; echo "$PATH" > {tmp_path}/path; if [ "$1" = venv ]; then {build}; fi')
    monkeypatch.setenv("PATH", f"{folder}:/usr/bin:{os.environ['PATH']}")
    return folder


def build(before):
    """The interpreter of a new environment. `before` may patch Node's own modules."""
    before += ";(await import('node:module')).syncBuiltinESMExports()"
    call = "await m.ensureEnvironment({ signal: new AbortController().signal, onInstall() {} })"
    return Path(evaluate("process/environment.js", call, before=before)["python"])


@pytest.mark.parametrize(("refusals", "place"), [(2, "env-"), (1000, "build-")])
def test_a_build_that_a_virus_scanner_holds_is_not_discarded(programs, tmp_path, refusals, place):
    python = build(f"""
const fs = (await import('node:fs/promises')).default, real = fs.rename
let refusals = {refusals}
fs.rename = (from, to) => from.endsWith('/env') && refusals-- > 0 ? Promise.reject({{ code: 'EPERM' }}) : real(from, to)
;(await import('node:timers/promises')).default.setTimeout = async () => {{}}""")
    assert python.exists()
    assert python.relative_to(tmp_path / "cache/dsh-guard").parts[0].startswith(place)


@pytest.mark.parametrize(("xcode_select", "searched"), [("exit 2", False), ("echo /deleted", False), ("echo /", True)])
def test_a_mac_without_the_command_line_tools_never_reaches_apples_stubs(programs, tmp_path, xcode_select, searched):
    script(programs / "xcode-select", xcode_select)
    script(programs / "python3", f'echo "$PATH" > {tmp_path}/probed')
    assert build("Object.defineProperty(process, 'platform', { value: 'darwin' })").exists()
    for noted in ("probed", "path"):
        assert ("/usr/bin" in (tmp_path / noted).read_text().strip().split(":")) == searched
