import json
import subprocess
import sys
import time
import tomllib
from argparse import ArgumentTypeError
from datetime import datetime

import msgspec
import pytest

from dsh_guard.cli.moments import moment
from dsh_guard.language import Text
from dsh_guard.storage.entries import Incident, TurnReport
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import Home
from tests.support.replies import LEAD, UNIT

CLI = [sys.executable, "-m", "dsh_guard"]
LOOP = LEAD + UNIT * 40
NOON = datetime(2026, 3, 1, 12).timestamp()
WHY = Text("Because.", "因为。")


def cli(*arguments, stdin="", status=0):
    done = subprocess.run([*CLI, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status == 2 else done.stdout


def test_scan_explains_a_cut_in_a_file_however_it_was_saved(tmp_path):
    text = "First line.\n" + LOOP
    (tmp_path / "windows.txt").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    output = cli("scan", stdin=text)
    assert f"keeping the first {12 + len(LEAD + UNIT)}." in output
    assert "dupguard: exact" in output
    assert cli("scan", tmp_path / "windows.txt") == output
    assert "No loop" in cli("scan", "--prompt", "Say it 40 times", stdin=text)


def test_json_lines():
    cases = [{"id": 1, "channel": "reasoning", "text": "OK.\n" * 50}, {"id": "b", "text": "Half a pair \ud83d"}]
    answers = cli("scan", "--json", stdin="\n\n".join(map(json.dumps, cases))).splitlines()
    assert list(map(json.loads, answers)) == [
        {"id": 1, "cut": 64, "keep": 0, "rule": "filler"},
        {"id": "b", "cut": None, "keep": None, "rule": None},
    ]
    answer = cli(
        "classify", "--json", stdin=json.dumps({"id": 1, "failure": {"status": 429, "providerRetryAfterMs": 2500}})
    )
    assert json.loads(answer) == {"id": 1, "action": "retry", "wait_s": 2.5, "cause": "rate-limit"}


def test_bad_input_is_named(tmp_path):
    (tmp_path / "utf16.txt").write_text("hello", "utf-16")
    assert "not UTF-8" in cli("scan", tmp_path / "utf16.txt", status=2)
    assert "No such file" in cli("scan", tmp_path / "absent", status=2)
    assert "line 2: Object missing required field `text`" in cli("scan", "--json", stdin='{"text": ""}\n{}', status=2)
    assert "no message" in cli("classify", status=2)


def test_classify_explains_a_pasted_message_and_uses_the_users_rules():
    assert "Wait:   20 s" in cli("classify", "429 Rate limit. Try again in 20s")
    shown = cli("config", "set", "retry.rules", '[{pattern = "rate limit", action = "stop"}]')
    assert cli("config", "set", *shown.strip().split(" = ", 1)) == shown
    assert "Action: stop" in cli("classify", stdin="429 Rate limit.")


def test_config_shows_sets_and_resets():
    assert cli("config", "set", "preset", "Strict") == 'preset = "strict"\n'
    assert tomllib.loads(cli("config"))["repeat_guard"]["hits"] == 1
    assert "from 1 to 20" in cli("config", "set", "auto_continue.max_continues", "0", status=2)
    assert "Did you mean preset?" in cli("config", "show", "presets", status=2)
    assert cli("config", "reset", "preset") == 'preset = "balanced"\n'
    cli("config", "set", "allow", '["a"]')
    cli("config", "reset", "--all")
    assert "Set there: nothing" in cli("config")


def test_import_previews_first(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/settings.yaml").write_text("dsh-dupguard: {threshold: 6}")
    assert "preview" in cli("config", "import")
    assert cli("config", "show", "dupguard.threshold") == "dupguard.threshold = 10\n"
    cli("config", "import", "--apply")
    assert cli("config", "show", "dupguard.threshold") == "dupguard.threshold = 6\n"


def record(*entries):
    journal = Journal(Home.find().journal)
    journal.write(entries)
    return journal


def turn(name, session, status, conversation="", at=NOON, **fields):
    return TurnReport(name, session, conversation or session, at - 5, at, status=status, **fields)


def test_report_shows_a_turn_whole():
    spent = {"models": ("a/m", "b/m"), "requests": 7, "input_tokens": 12_000, "output_tokens": 340, "estimated": True}
    report = turn("t", "s", "later", cause="quota-reset", why=Text("Spent.\x1b[2J", ""), waited_s=300, come_back=NOON + 3600, **spent)  # fmt: skip
    record(report)
    assert cli("report", status=75).splitlines() == [
        "2026-03-01 11:59:55 s: Try again later (quota-reset)",
        "  Why:         Spent.\\x1b[2J",
        "  Models:      a/m, b/m",
        "  Requests:    7",
        "  Tokens:      12,000 in, 340 out (estimated)",
        "  Waited:      5 min",
        "  Come back:   2026-03-01 13:00:00",
    ]
    assert msgspec.json.decode(cli("report", "--json", status=75), type=TurnReport) == report


def test_reports_exit_status_goes_by_each_conversations_last_turn():
    def shown(*filters, status):
        return [json.loads(line)["id"] for line in cli("report", "--json", *filters, status=status).splitlines()]

    assert shown(status=4) == []
    journal = record(
        turn("loop", "old", "person", at=NOON - 7200),
        turn("outage", "new", "later"), turn("resumed", "new", "finished"), turn("helper", "child", "person", "new"),
    )  # fmt: skip
    assert shown(status=0) == shown("--since", "2026-03-01T11:00", status=0) == ["outage", "resumed", "helper"]
    assert shown("--since", "2026-03-01", status=3) == ["loop", "outage", "resumed", "helper"]
    assert shown("--session", "child", status=3) == ["helper"]
    assert shown("--since", "1h", status=4) == []
    journal.write([TurnReport("open", "new", "new", NOON)])
    assert shown("--since", "1h", status=5) == ["open"]
    assert "it is empty" in cli("report", "--session", "", status=2)
    assert "Give an age" in cli("report", "--since", "yesterday", status=2)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("90s", NOON - 90), ("1.5h", NOON - 5400), ("2026-03-01 12:00", NOON), ("1970-01-02T00:00Z", 86_400), ("@1700000000", 1.7e9), ("0", 0),
     ("20260301", None), ("30", None), ("1700000000000", None), ("01/02/2026", None), ("nan", None), ("", None)],
)  # fmt: skip
def test_a_time_is_read_or_refused_but_never_guessed(typed, meant, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOON)
    if meant is None:
        with pytest.raises(ArgumentTypeError):
            moment(typed)
    else:
        assert moment(typed) == meant


def test_log_takes_reports_filters():
    steps = [Incident(NOON + n, "child", "retry", "retried", WHY, turn="t") for n in range(30)]
    record(*steps, turn("t", "child", "finished", "root"), Incident(NOON, "other", "dupguard", "cut", WHY))
    assert len(cli("log", "--session", "root").splitlines()) == 30
    assert len(cli("log", "--since", "2026-03-01T12:00:28").splitlines()) == 2


def test_log_lists_and_follows():
    record(Incident(time.time(), "s", "dupguard", "cut", WHY, "exact"))
    assert "dupguard: cut (exact)" in cli("log")
    assert cli("log", "--handler", "retry") == ""
    with subprocess.Popen([*CLI, "log", "--follow", "--json"], stdout=subprocess.PIPE) as follower:
        try:
            assert json.loads(follower.stdout.readline())["kind"] == "cut"
            record(Incident(time.time(), "s", "auto_continue", "continued", WHY))
            assert json.loads(follower.stdout.readline())["kind"] == "continued"
        finally:
            follower.kill()


GUARD = {"insert": [{"id": "guard", "name": "dsh-guard"}]}
RIVAL = {"insert": [{"id": "dupguard", "name": "dsh-dupguard"}]}


def write_profile(tmp_path, rows):
    (tmp_path / "home/profiles/web").mkdir(parents=True)
    (tmp_path / "home/profiles/web/cordis.patch.yml").write_text(json.dumps(rows))


@pytest.mark.parametrize(
    ("rows", "config", "fix"),
    [
        ([], "", "dsh plugin --profile web add"),
        ([GUARD], "[oops", "Correct the file"),
        ([GUARD, {"insert": [{"id": "again", "name": "dsh-guard"}]}], "", "Remove one of the rows"),
        ([GUARD, RIVAL], "", "dsh plugin --profile web remove dsh-dupguard"),
        ([GUARD, {"id": "guard", "config": {"python": "/no/such/python"}}], "", "Point the `python` option"),
    ],
)
def test_the_doctor_gives_each_problem_its_fix(tmp_path, rows, config, fix):
    write_profile(tmp_path, rows)
    (tmp_path / "home/dsh-guard").mkdir()
    (tmp_path / "home/dsh-guard/config.toml").write_text(config)
    output = cli("doctor", status=1)
    assert output.count("FAIL") == 1
    assert fix in output


def test_the_doctor_notices_that_an_installed_folder_has_gone(tmp_path):
    write_profile(tmp_path, [])
    (tmp_path / "home/profiles/web/package.json").write_text(
        json.dumps({"dsh": {"profile": {"bundles": ["dsh-guard"]}}})
    )
    assert "its files are gone" in cli("doctor", status=1)


def test_the_doctor_passes_a_sound_home(tmp_path):
    write_profile(tmp_path, [GUARD, RIVAL, {"id": "dupguard", "disabled": True}])
    checks = json.loads(cli("doctor", "--json"))["checks"]
    assert [check["name"] for check in checks] == ["python", "sidecar", "settings", "host", "profiles"]
    assert checks[3]["finding"]["en"].startswith("DSH 0.2.1")
