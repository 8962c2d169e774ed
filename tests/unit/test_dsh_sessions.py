"""Finding and reading stored sessions: old formats, forks, damage and size."""

import json
import os
import re
import sys
import tracemalloc

import pytest

from dsh_guard.detect.stuck import Call
from dsh_guard.storage.dsh_sessions import RecordedStep, SessionError, read_turns, session_files

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEADER = {"type": "session", "version": 4, "id": "s1", "createdAt": 500}


def event(kind, time=1000, **data):
    return {"type": kind, "time": time, "data": data}


def text(words):
    return [{"type": "text", "text": words}]


def opening(number, prompt="Go on."):
    return [event("turn/start", turn=number), event("user/message", source={"kind": "user"}, content=text(prompt))]


def reply(words, time=1000):
    return event("assistant/message", time, message={"content": text(words)})


def look(result="a.txt"):
    return [
        reply("Looking."),
        event("tool/call", callId="c", name="ls", arguments="{}"),
        event("tool/result", 3500, message={"toolCallId": "c", "content": text(result)}),
        event("step/end"),
    ]


def turn(number):
    return [*opening(number), *look(), reply("Done."), event("turn/end")]


def lines(events):
    return "".join(json.dumps(each) + "\n" for each in events).encode()


def frames(events):
    return b"".join(zstd.compress(lines([each])) for each in events)


@pytest.fixture
def store(tmp_path):
    def write(data, name="session.v4.jsonl.zstd"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return write


def steps_of(path):
    return [step for each in read_turns(path) for step in each.steps]


def test_a_home_gives_the_newest_log_of_each_session(store, tmp_path):
    names = ["a/session.jsonl.zstd", "a/session.v3.jsonl.zstd", "a/session.v10.jsonl.zstd", "b/session.jsonl"]
    old, _, newest, plain = (store(b"", f"sessions/project/{name}") for name in names)
    store(b"", "sessions/project/b/session.v4.jsonl.zstd.tmp")
    store(b"", "profiles/web/session.jsonl")
    assert session_files(tmp_path) == [newest, plain]
    assert session_files([old, plain.parent, plain]) == [old, plain]
    with pytest.raises(SessionError, match=r"cannot read .*nowhere"):
        session_files([tmp_path / "nowhere"])


@pytest.mark.parametrize("pack", [lines, frames])
def test_steps_come_with_their_results_and_every_byte_is_reported(store, pack):
    path, counts = store(pack([HEADER, *turn(1), *turn(2)])), []
    turns = [(each.session, each.number, each.prompt, list(each.steps)) for each in read_turns(path, counts.append)]
    steps = [
        RecordedStep("", "Looking.", (Call("ls", "{}", "a.txt", seconds=2.5),), "tool-calls"),
        RecordedStep("", "Done.", (), "stop"),
    ]
    assert turns == [("s1", 1, "Go on.", steps), ("s1", 2, "Go on.", steps)]
    assert sum(counts) == path.stat().st_size
    assert [each.number for each in read_turns(path)] == [1, 2], "steps that are not read are skipped"


def test_plan_mode_is_as_it_was_when_the_turn_began(store):
    on, off = event("plan/mode", active=True), event("plan/mode", active=False)
    path = store(lines([HEADER, *turn(1), *opening(2), on, *look(), off, reply("Done."), *turn(3)]))
    assert [each.plan_mode for each in read_turns(path)] == [False, True, False]


def test_older_formats_are_read(store):
    wrapped = {"type": "tool-result", "toolCallId": "c", "content": text("denied"), "isError": True}
    events = [
        HEADER | {"version": 0},
        *opening(1),
        *look()[:2],
        event("tool/result", message={"content": [wrapped]}),
        {"type": "text-chunks", "seq0": 9, "time0": 1000, "data": {"texts": ["Half"]}},
        event("assistant/chunk", chunk={"type": "finish", "reason": {"kind": "max-tokens"}}),
        event("assistant/message", content=text("Half")),
    ]
    first, second = steps_of(store(lines(events)))
    assert first.calls == (Call("ls", "{}", "denied", True),)
    assert (second.text, second.finish) == ("Half", "max-tokens")


def test_what_a_fork_inherits_and_what_compaction_copies_is_not_read_twice(store):
    start, call, result, end = look()
    events = [
        HEADER | {"isSeeded": True},
        *opening(1),
        reply("Old.", 400),
        *opening(2),
        start,
        call,
        result,
        result,
        end,
    ]
    assert [(step.text, len(step.calls)) for step in steps_of(store(lines(events)))] == [("Looking.", 1)]


def test_half_a_surrogate_pair_is_replaced(store):
    assert steps_of(store(lines([HEADER, *opening(1), reply("港\ud83d")])))[0].text == "港?"


SOUND = [HEADER, *turn(1), *opening(2), *look()]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (frames(SOUND) + frames([reply("Done.")])[:-5], "is cut short after line 15"),
        (frames(SOUND) + b"not a frame at all", "is damaged after line 15"),
        (lines(SOUND) + b'{"type": "assis', "is cut short in line 16"),
        (lines(SOUND) + b"\xff\xfe{\n" + lines(turn(3)), "is damaged in line 16"),
        (lines([*SOUND, [1]]), "is damaged in line 16"),
        (lines([*SOUND, event("assistant/message", message={"content": text(7)})]), "is damaged in line 16"),
    ],
    ids=["half a frame", "no frame", "half a line", "no JSON", "no event", "a wrong type"],
)
def test_damage_is_named_after_the_turns_that_could_be_read(store, data, complaint):
    path = store(data)
    turns = read_turns(path)
    assert [len(list(next(turns).steps)) for _ in range(2)] == [2, 1]
    with pytest.raises(SessionError, match=f"^{re.escape(str(path))} {complaint}"):
        next(turns)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "not a session"),
        (b"hello", "not a session"),
        (b"{}\n", "not a session"),
        (lines([HEADER | {"version": 5}]), "newer DSH"),
    ],
)
def test_other_files_are_refused(store, data, complaint):
    with pytest.raises(SessionError, match=complaint):
        steps_of(store(data))


def test_a_file_that_went_away_is_named(tmp_path):
    with pytest.raises(SessionError, match="gone cannot be read"):
        steps_of(tmp_path / "gone")


def test_a_long_turn_is_read_in_flat_memory(store):
    path = store(frames([HEADER, *opening(1)]) + frames(look(os.urandom(20_000).hex())) * 400)
    tracemalloc.start()
    count = sum(len(step.calls) for each in read_turns(path) for step in each.steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 400
    assert peak < 1_000_000
