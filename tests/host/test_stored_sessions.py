"""The reader of stored sessions, on what the real DSH writes."""

from dsh_guard.storage.dsh_sessions import read_turns, session_files
from tests.support.replies import ANSWER, CAPPED, DONE, LEAD, PLAN, READ


def test_a_stored_session_reads_back_as_it_was_played(home):
    missing = {"tool": "read", "args": {"file_path": "missing.txt"}}
    with home.sdk(rows=[]) as dsh:
        played = dsh.turn({"blocks": [{"reasoning": PLAN}, READ, missing]}, DONE, prompt="请看备注。")
        dsh.turn(CAPPED, prompt="And then?", session=played.session)
    (path,) = session_files(home.root / "home")
    (first, (look, answer)), (second, (capped,)) = ((turn, list(turn.steps)) for turn in read_turns(path))

    assert (first.session, first.number, second.number, first.plan_mode) == (played.session, 1, 2, False)
    assert [turn.prompt.partition(" (ticket")[0] for turn in (first, second)] == ["请看备注。", "And then?"]
    assert {"read", "edit"} <= set(second.tools)
    assert (look.reasoning, look.finish, [call.error for call in look.calls]) == (PLAN, "tool-calls", [False, True])
    assert "notes.txt" in look.calls[0].arguments
    assert "harbour opens" in look.calls[0].result
    assert [(step.text, step.finish) for step in (answer, capped)] == [(ANSWER, "stop"), (LEAD, "max-tokens")]
