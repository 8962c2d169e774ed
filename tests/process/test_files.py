import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from dsh_guard.storage import journal, log
from dsh_guard.storage.entries import Remark
from dsh_guard.storage.paths import replace_file
from tests.support import eventually
from tests.support.replies import LEAD, UNIT
from tests.support.sidecar import Sidecar

LOOP = LEAD + UNIT * 40


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "dsh-guard"


def cuts(folder):
    return journal.Journal(folder / "journal.sqlite3").counters(date.today())["totals"].get("dupguard", 0)


def warnings(sidecar):
    return [report["text"]["en"] for report in sidecar.sent("report") if report["warning"]]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_files_are_for_their_owner_only(tmp_path, folder):
    with Sidecar(tmp_path) as sidecar:
        sidecar.call("settings/set", changes={"preset": "relaxed"})
        sidecar.stream(LOOP * 3, "cut")
    assert {"config.toml", "guard.log", "journal.sqlite3"} <= {path.name for path in folder.iterdir()}
    assert [path.name for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_secrets_never_reach_the_disk_and_newlines_forge_no_line(tmp_path, folder):
    message = "Key sk-live-0123456789abcdef refused\n2027-01-01 00:00:00 x guard: forged\u2028\x1b[2J"
    with Sidecar(tmp_path) as sidecar:
        sidecar.stream("", failure={"message": message, "status": 401})
        sidecar.stream(LEAD + "Use sk-live-0123456789abcdef for that.\n" * 200, "cut")
    assert all(b"0123456789abcdef" not in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    lines = (folder / "guard.log").read_text("utf-8").splitlines()
    assert len(lines) == 2
    assert "for that" not in lines[1]
    assert "Key [redacted] refused" in lines[0]
    assert "\x1b" not in lines[0]


def test_a_corrupt_journal_is_set_aside_and_a_new_one_begun(tmp_path, folder):
    folder.mkdir()
    (folder / "journal.sqlite3").write_bytes(b"not a database" * 100)
    with Sidecar(tmp_path) as sidecar:
        assert sidecar.stream(LOOP, "cut")["decision"] == "splice"
        assert "set aside" in eventually(lambda: warnings(sidecar))[0]
    assert [path.read_bytes() for path in folder.glob("*.damaged-*")] == [b"not a database" * 100]
    assert cuts(folder) == 1


def test_a_locked_journal_holds_up_no_decision_and_loses_no_count(tmp_path, folder):
    with Sidecar(tmp_path) as sidecar:
        sidecar.stream(LOOP, "cut")
        eventually(lambda: cuts(folder))
        with closing(sqlite3.connect(folder / "journal.sqlite3", isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            assert sidecar.stream(LOOP, "cut")["decision"] == "splice"
            eventually(lambda: (folder / "guard.log").read_text("utf-8").count("\n") == 2)
            assert "locked" in eventually(lambda: warnings(sidecar))[0]
        eventually(lambda: cuts(folder) == 2)


def test_guarding_goes_on_in_a_home_that_cannot_be_written(tmp_path, folder):
    folder.write_text("a file where the folder should be, which stops root too")
    with Sidecar(tmp_path) as sidecar:
        assert sidecar.stream(LOOP, "cut")["decision"] == "splice"
        assert "cannot be written" in sidecar.request("settings/set", changes={"warn_only": True})["error"]["message"]
        assert "Guarding goes on" in eventually(lambda: warnings(sidecar))[0]
        assert sidecar.call("incidents/list") == []


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX resource limits")
def test_guarding_goes_on_when_the_disk_takes_no_more(tmp_path, folder):
    import resource

    folder.mkdir()
    (folder / "config.toml").write_text("# mine\n")
    with Sidecar(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))) as sidecar:
        assert sidecar.stream(LOOP, "cut")["decision"] == "splice"
        assert "error" in sidecar.request("settings/set", changes={"warn_only": True})
        eventually(lambda: warnings(sidecar))
        assert sidecar.stream(LOOP, "cut")["decision"] == "splice"
    assert (folder / "config.toml").read_text() == "# mine\n"
    assert not list(folder.glob("*.damaged-*"))


def test_two_hosts_share_a_home_and_lose_no_count_line_or_setting(tmp_path, folder):
    def host(key):
        with Sidecar(tmp_path) as sidecar:
            for n in range(40):
                sidecar.stream(LOOP, "cut", session=f"{key}{n}")
                sidecar.call("settings/set", changes={key: 100 + n})
            eventually(lambda: cuts(folder) == 80)
            return {field["key"]: field["value"] for field in sidecar.call("settings/get")["fields"]}

    keys = ("retry.grace_seconds", "retry.cooldown_seconds")
    with ThreadPoolExecutor() as pool:
        list(pool.map(host, keys))
    assert (folder / "config.toml").read_text().count("= 139") == 2
    assert (folder / "guard.log").read_text("utf-8").count("\n") == 80


def test_a_conversations_choices_outlive_the_sidecar(tmp_path):
    with Sidecar(tmp_path) as sidecar:
        sidecar.call("command", session="s", word="off")
    with Sidecar(tmp_path) as sidecar:
        eventually(lambda: "is off" in sidecar.call("command", session="s", word="status")["text"]["en"])
        assert sidecar.stream(LOOP)["decision"] == "pass"


def test_the_log_can_be_moved(tmp_path):
    with Sidecar(tmp_path) as sidecar:
        sidecar.call("settings/set", changes={"log_file": str(tmp_path / "elsewhere/my.log")})
        sidecar.stream(LOOP, "cut")
    assert "dupguard: cut (exact)" in (tmp_path / "elsewhere/my.log").read_text("utf-8")


def test_a_rename_that_is_refused_for_a_moment_loses_no_setting_and_repeats_no_line(folder, monkeypatch):
    real, refusals = Path.replace, [PermissionError()] * 3

    def replace(*paths):
        if refusals:
            raise refusals.pop()
        return real(*paths)

    monkeypatch.setattr(Path, "replace", replace)
    log.append(folder / "guard.log", [Remark(0, "s", "guard", " " * log.MAX_BYTES)])
    replace_file(folder / "config.toml", b"saved")
    assert ((folder / "config.toml").read_bytes(), refusals) == (b"saved", [])


def test_the_log_is_bounded(folder):
    for _ in range(50):
        log.append(folder / "guard.log", [Remark(0, "s", "guard", "a word " * 140)] * 100)
    assert sum(path.stat().st_size for path in folder.glob("guard.log*")) < 2.2 * log.MAX_BYTES
