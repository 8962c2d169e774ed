"""First starts and packages, from an empty cache. These reach the package index."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from dsh_guard.demo.host import guard_row
from tests.support import ROOT, eventually
from tests.support.hosts import finish_headless
from tests.support.node import script
from tests.support.replies import ANSWER, CAPPED, DONE, LEAD, REST, UNIT, WHOLE

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX links and shell scripts")

UV = shutil.which("uv", path=Path(sys.executable).parent)
PYTHON = os.path.realpath(sys.executable)
MOUNT = [guard_row(None)]


def run(*command, cwd, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8", check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def only(home, **programs):
    """An environment whose PATH has these programs and no others."""
    folder = home.root / "bin"
    folder.mkdir(exist_ok=True)
    for name, target in programs.items():
        (folder / name).symlink_to(target)
    return {"PATH": str(folder)}


def environments(home):
    return sorted(path.name for path in (home.root / "cache/dsh-guard").glob("env-*"))


def guarded(home, rows=MOUNT, env=None):
    return home.headless(CAPPED, {"text": REST}, rows=rows, env=env).answer == WHOLE


@pytest.fixture
def checkout(tmp_path):
    """The working tree as a fresh git repository."""
    folder = tmp_path / "a checkout"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "test", cwd=folder)
    (folder / "dsh_guard/__pycache__").mkdir()
    (folder / "dsh_guard/__pycache__/stale.pyc").touch()
    return folder


def test_two_hosts_that_start_together_both_guard_their_first_turn(home):
    scripts = [home.model.script(CAPPED, {"text": REST}) for _ in range(2)]
    home.headless(DONE, rows=[])  # DSH itself creates the profile only once
    hosts = [home.start_headless(each, MOUNT) for each in scripts]
    runs = list(map(finish_headless, hosts, scripts))
    assert [each.answer for each in runs] == [WHOLE, WHOLE]
    assert any("Setting up" in line for each in runs for line in each.lines)
    assert len(list((home.root / "cache/dsh-guard").iterdir())) == 1


def test_a_versioned_python_and_pip_are_enough(home, tmp_path):
    too_old = script(tmp_path / "old", "exit 0")
    assert guarded(home, env=only(home, python3=too_old, **{"python3.13": PYTHON}))


def test_pyyaml_is_built_without_a_compiler_where_it_has_no_wheel(home, tmp_path):
    compiler = script(tmp_path / "cc", f"echo used > {tmp_path}/compiled; exit 1")
    from_source = {"UV_NO_BINARY_PACKAGE": "pyyaml", "PIP_NO_BINARY": "pyyaml", "UV_NO_CACHE": "1", "CC": str(compiler)}
    run("node", ROOT / "dsh_guard/bridge/cli.js", "--version", cwd=tmp_path, env=os.environ | home.env | from_source)
    (package,) = (home.root / "cache").glob("dsh-guard/env-*/lib/*/site-packages/yaml")
    assert (list(package.glob("*.so")), (tmp_path / "compiled").exists()) == ([], False)


def test_uv_is_given_pips_mirror_and_pip_takes_over_when_it_fails(home, tmp_path):
    uv = script(
        tmp_path / "uv", f'[ "$1" = --version ] && echo uv && exit; echo "$UV_DEFAULT_INDEX" > {tmp_path}/index; exit 1'
    )
    python = script(
        tmp_path / "python",
        f"""case "$*" in
*"pip config list") echo "global.index-url='https://mirror.invalid/simple'" ;;
*sys.executable*) echo {tmp_path}/python ;;
*) exec {PYTHON} "$@" ;;
esac""",
    )
    assert guarded(home, env=only(home, uv=uv, python3=python))
    assert (tmp_path / "index").read_text() == f"{os.environ.get('PIP_INDEX_URL', 'https://mirror.invalid/simple')}\n"


def test_without_python_dsh_runs_as_before_with_one_message(home, tmp_path):
    # Stands in for a machine without Python: every interpreter that the bridge finds dies at once.
    (tmp_path / "hide.mjs").write_text("""
import cp from 'node:child_process'
import { syncBuiltinESMExports } from 'node:module'
const real = cp.execFile
cp.execFile = (file, ...rest) => real(/(python[\\d.]*|uv)$/.test(file) ? '/no/such/program' : file, ...rest)
syncBuiltinESMExports()
export function apply() {}
""")
    hide = {"insert": [{"id": "hide", "name": (tmp_path / "hide.mjs").as_uri()}]}
    done = home.headless(DONE, rows=[hide, *MOUNT])
    assert (done.status, done.answer) == (0, ANSWER)
    assert len(done.lines) == 1
    assert "Install Python or uv" in done.lines[0]
    assert "sidecar: down. No Python" in home.log()
    assert [row["kind"] for row in home.journal.incidents()] == ["down"]


def test_a_failed_install_is_reported_and_the_next_start_repairs_it(home, tmp_path):
    offline = {"UV_OFFLINE": "1", "UV_NO_CACHE": "1", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    done = home.headless(DONE, rows=MOUNT, env=offline)
    assert (done.status, done.answer) == (0, ANSWER)
    assert "could not be set up" in done.lines[-1]
    assert environments(home) == []
    assert guarded(home)


def test_an_interrupted_install_and_a_damaged_environment_are_repaired(home):
    host = home.start_headless(home.model.script(DONE), MOUNT, env=only(home, python3=PYTHON), start_new_session=True)
    eventually(lambda: list((home.root / "cache").glob("dsh-guard/build-*/env/pyvenv.cfg")), 90)
    os.killpg(host.pid, 9)
    host.communicate()
    assert guarded(home)
    shutil.rmtree(next((home.root / "cache").glob("dsh-guard/env-*/lib/*/site-packages/msgspec")))
    assert guarded(home)


def assert_ships_no_tests_or_caches(names):
    assert any(name.endswith("bridge/index.js") for name in names)
    assert [
        name for name in names if any(part in name for part in ("tests/", "__pycache__", "node_modules", "/."))
    ] == []


def test_a_tarball_installs_upgrades_and_brings_the_cli(home, checkout):
    def install():
        tarball = checkout / run("npm", "pack", "--silent", cwd=checkout).strip()
        home.dsh("plugin", "--profile", "headless", "add", str(tarball))
        return tarball

    with tarfile.open(install()) as tarball:
        assert_ships_no_tests_or_caches(tarball.getnames())
    cli = ("plugin", "--profile", "headless", "exec", "dsh-guard")
    home.dsh(*cli, "config", "set", "auto_continue.summary", "Mine")
    shutil.rmtree(next((home.root / "cache").glob("dsh-guard/env-*/lib/*/site-packages/msgspec")))
    assert "Guarded profiles: headless" in home.dsh(*cli, "doctor")
    assert guarded(home, rows=[])
    old = environments(home)

    with (checkout / "dsh_guard/bridge/requirements.txt").open("a") as requirements:
        requirements.write("# a new release\n")
    package = json.loads((checkout / "package.json").read_text())
    (checkout / "package.json").write_text(json.dumps(package | {"version": "99.0.0"}))
    home.dsh("plugin", "--profile", "headless", "remove", "dsh-guard")
    install()
    assert home.headless(CAPPED, {"text": REST}, rows=[]).lines[-1].startswith("dsh-guard: Mine.")
    assert len(environments(home)) == 1
    assert environments(home) != old


@pytest.mark.parametrize("kind", ["git", "path"])
def test_a_git_url_and_a_path_install(home, checkout, kind):
    plain = checkout.rename(checkout.with_name("checkout")) if kind == "git" else checkout
    home.dsh("plugin", "--profile", "headless", "add", f"git+{plain.as_uri()}" if kind == "git" else str(plain))
    assert guarded(home, rows=[])


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_pip_installs_the_cli(checkout, tmp_path, kind):
    source = f"git+{checkout.as_uri()}"
    if kind == "wheel":
        run(UV, "build", "--quiet", "--out-dir", tmp_path, cwd=checkout)
        (source,) = tmp_path.glob("*.whl")
        assert_ships_no_tests_or_caches(zipfile.ZipFile(source).namelist())
    run(sys.executable, "-m", "venv", tmp_path / "venv", cwd=tmp_path)
    run(tmp_path / "venv/bin/pip", "install", "--quiet", f"{source}[demo]" if kind == "wheel" else source, cwd=tmp_path)
    command = tmp_path / "venv/bin/dsh-guard"
    assert "Cut after" in run(command, "scan", cwd=tmp_path, input=LEAD + UNIT * 40)
    if kind == "wheel":
        shown = run(command, "demo", cwd=tmp_path)
        assert (shown.count("[completed"), shown.count("[max-tokens"), shown.count("[error")) == (5, 2, 1)
