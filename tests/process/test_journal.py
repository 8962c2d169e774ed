import json
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import date
from threading import Barrier

import pytest

from dsh_guard.language import Text
from dsh_guard.settings.store import Store
from dsh_guard.storage import journal as journal_module
from dsh_guard.storage import turns
from dsh_guard.storage.entries import Conversation, Count, Incident, Route, TurnReport
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import Home
from tests.support import ROOT

RELEASED = ROOT / "tests/fixtures/0.1.0"
WHY = Text("Because.", "因为。")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a folder #1" / "journal.sqlite3"


@pytest.fixture
def journal(path):
    return Journal(path)


def step(turn, kind="cut", handler="dupguard", session="s", **fields):
    return Incident(100, session, handler, kind, WHY, turn=turn, **fields)


def ended(turn, cause="completed", status="finished", session="s", at=200, **fields):
    ending = "completed" if cause == "completed" else "error"
    return TurnReport(turn, session, "s", 100, at, ending=ending, cause=cause, status=status, **fields)


def test_the_released_journal_opens_whole_when_several_upgrade_it_at_once(path):
    path.parent.mkdir()
    shutil.copy(RELEASED / "journal.sqlite3", path)
    together = Barrier(6)

    def read(_):
        together.wait()
        return Journal(path).incidents()

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(read, range(6)))
    printed = [json.loads(line) for line in (RELEASED / "log.jsonl").read_text("utf-8").splitlines()]
    assert results == [[row | {"turn": ""} for row in reversed(printed)]] * 6
    journal = Journal(path)
    assert journal.counters(date.today())["totals"] == {"dupguard": 1, "continued": 1, "recovered": 1}
    assert journal.conversations() == [Conversation("quiet", False), Conversation("chorus", allowed=("la la la",))]
    assert journal.unrecognised() == [{"message": "The pool has gone fishing", "provider": "p", "count": 1}]
    assert [entry["outcome"] for entry in journal.activity()] == ["", "", "person", *["finished"] * 4]
    assert journal.turns() == []
    journal.write([step("t"), ended("t")])
    assert journal.incidents(1)[0]["id"] == len(printed) + 1
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


def test_the_released_settings_open_whole(monkeypatch):
    monkeypatch.setenv("DSH_GUARD_CONFIG", str(RELEASED / "config.toml"))
    store = Store(Home.find())
    assert store.problem is None
    assert store.values == {
        "allow": ["nop", "哈哈"],
        "language": "en",
        "dupguard.threshold": 8,
        "auto_continue.max_continues": 7,
        "retry.unattended_minutes": 30,
        "retry.rules": [{"pattern": "worker is asleep", "action": "retry", "provider": "relay"}],
    }


def test_reading_creates_nothing(journal, path):
    assert (journal.activity(), journal.turns(), journal.routes(), journal.clear_incidents()) == ([], [], [], None)
    assert not path.parent.exists()


@contextmanager
def sidecar_of_host(path, *reports):
    """Another process, which holds these turns open until it is killed."""
    source = f"""
import pathlib, sys
from dsh_guard.storage.journal import Journal, TurnReport
journal = Journal(pathlib.Path(sys.argv[1]))
journal.start()
journal.write({list(reports)!r})
print(flush=True)
input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", source, path], cwd=ROOT, **pipes) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


def test_an_open_turn_is_under_way_only_while_its_host_has_a_sidecar(journal, path, monkeypatch):
    journal.write([step("a", session="one")])
    monkeypatch.setenv("DSH_GUARD_HOST_ID", "the-host")
    with sidecar_of_host(path, TurnReport("a", "one", "one", 1), TurnReport("b", "two", "two", 2, waiting_until=9e9)):
        assert [turn.ended for turn in journal.turns(since=8e9)] == [None, None]
        assert (journal.activity()[0]["outcome"], journal.incidents()[0]["outcome"]) == ("running", "")
    assert [(turn.cause, turn.status, turn.come_back) for turn in journal.turns()] == [
        ("interrupted", "later", None),
        ("killed-in-wait", "later", 9e9),
    ]
    assert (journal.activity(outcome="running"), journal.incidents()[0]["outcome"]) == ([], "interrupted")
    with sidecar_of_host(path):  # restarted
        assert [turn.ended for turn in journal.turns()] == [None, None]
    monkeypatch.setenv("DSH_GUARD_HOST_ID", "another-host")
    with sidecar_of_host(path):
        assert all(turn.ended for turn in journal.turns())


def test_a_sessions_next_turn_ends_one_whose_end_was_missed(journal):
    journal.write([TurnReport("a", "s", "s", 1), TurnReport("sub", "child", "s", 2), TurnReport("b", "s", "s", 3)])
    assert [(turn.id, turn.cause) for turn in journal.turns()] == [("a", "interrupted"), ("sub", ""), ("b", "")]


def test_the_latest_version_of_a_turn_holds_and_keeps_its_place(journal):
    final = ended("a", models=("p/m",), requests=3)
    journal.write([TurnReport("a", "s", "s", 100), ended("b", session="child", at=150), final])
    assert journal.turns() == [final, ended("b", session="child", at=150)]
    assert [[turn.id for turn in journal.turns(session=name)] for name in ("s", "child", "x")] == [
        ["a", "b"],
        ["b"],
        [],
    ]
    assert journal.turns(since=160) == [final]


@pytest.fixture
def busy(journal):
    journal.write([
        step("loop"), step("key", "retried", "retry", excerpt="Échec du relais"), step("loop", "gave-up"),
        step("", "allowed"), step("key", "recovered", "retry"), step("open", "continued", "auto_continue", "other"),
        ended("loop", "loop", "person"), ended("key", requests=4), ended("healthy"), TurnReport("open", "other", "root", 1),
    ])  # fmt: skip
    return journal


def test_activity_has_one_entry_for_each_turn_with_incidents(busy):
    entries = busy.activity()
    assert [(entry["turn"], entry["outcome"], [each["kind"] for each in entry["steps"]]) for entry in entries] == [
        ("open", "running", ["continued"]),
        ("key", "finished", ["retried", "recovered"]),
        ("", "", ["allowed"]),
        ("loop", "person", ["cut", "gave-up"]),
    ]
    assert (entries[0]["conversation"], entries[1]["requests"]) == ("root", 4)
    assert busy.activity(2) + busy.activity(2, before=entries[1]["id"]) == entries
    assert [row["kind"] for row in busy.incidents(session="root")] == ["continued"]


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"text": "gave UP"}, ["loop"]),
        ({"text": "放弃"}, ["loop"]),
        ({"text": "kept looping"}, ["loop"]),
        ({"text": "进行中"}, ["open"]),
        ({"text": "自动续写"}, ["open"]),
        ({"text": "échec"}, ["key"]),
        ({"text": "root"}, ["open"]),
        ({"text": "%"}, []),
        ({"handler": "dupguard"}, ["", "loop"]),
        ({"handler": "dupguard", "outcome": "person"}, ["loop"]),
        ({"outcome": "running"}, ["open"]),
        ({}, ["open", "key", "", "loop"]),
    ],
)
def test_a_filter_lists_and_clears_the_same_whole_turns(busy, filters, found):
    everything, listed = busy.activity(), busy.activity(**filters)
    assert listed == [entry for entry in everything if entry["turn"] in found]
    busy.clear_incidents(**filters)
    assert busy.activity() == [entry for entry in everything if entry not in listed]
    assert len(busy.turns()) == 4


def test_no_process_erases_what_another_learnt_of_a_route_and_a_probe_expires(path, monkeypatch):
    Journal(path).write([Route("a/m", answered=True), Route("b/m", prefills=False)])
    Journal(path).write([Route("a/m", prefills=True), Route("b/m", answered=True)])
    learnt = Journal(path).routes()
    assert learnt == [Route("a/m", True, True), Route("b/m", True, False)]
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + journal_module.PROBE_SECONDS - 100)
    Journal(path).write(learnt)
    monkeypatch.setattr(time, "time", lambda: now + journal_module.PROBE_SECONDS + 100)
    assert Journal(path).routes() == [Route("a/m", True), Route("b/m", True)]
    Journal(path).write([Route("a/m", prefills=True)])
    assert Journal(path).routes()[0].prefills is True


def test_everything_is_bounded_but_the_counts(journal):
    many = range(turns.MAX_TURNS + 300)
    journal.write([*(step("eventful") for _ in many), *(Count(time.time(), "dupguard") for _ in many)])
    journal.write([ended("eventful"), *(ended(str(n)) for n in many), *(Route(str(n)) for n in range(300))])
    assert len(journal.incidents(20_000)) == journal_module.MAX_INCIDENTS
    assert journal.counters(date.today())["totals"] == {"dupguard": len(many)}
    assert turns.MAX_TURNS <= len(journal.turns()) <= turns.MAX_TURNS + 100
    assert journal.turns()[0].id == "eventful"
    assert len(journal.routes()) == journal_module.MAX_ROUTES
