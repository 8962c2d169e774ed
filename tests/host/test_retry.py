import itertools
import socket
import time

from dsh_guard.demo.host import guard_row
from tests.support import eventually
from tests.support.replies import (
    ANSWER,
    ANSWER_LOOP,
    BUSY,
    CAPPED,
    DONE,
    LEAD,
    PLAN,
    READ,
    REST,
    THINKING_LOOP,
    WHOLE,
    essay,
    limited,
)

OVERFLOW = {
    "status": 400,
    "message": "This model's maximum context length is 131072 tokens. However, you requested more.",
}


def test_each_wait_is_a_host_retry_event(dsh):
    turn = dsh.turn(BUSY, {"text": "Sta", "end": "reset"}, limited(2), DONE)
    assert (turn.ending, turn.answer) == ("completed", ANSWER)
    assert [event["retry"] for event in turn.of_type("llm/retry")] == [1, 2, 3]
    assert turn.requests[3].time - turn.requests[2].time >= 2
    assert dsh.home.kinds(turn.session) == ["retried"] * 3 + ["recovered"]


def test_the_hosts_retries_of_a_permanent_error_are_vetoed(dsh):
    turn = dsh.turn({"status": 500, "message": "sensitive words detected"})
    assert (turn.ending, len(turn.requests), turn.error["code"]) == ("error", 1, "SERVER")
    assert "sensitive words detected" in turn.error["message"]
    assert "Rephrase" in turn.error["message"]


def test_a_users_rule_comes_first(dsh):
    dsh.home.configure(retry={"rules": [{"pattern": "KEY rotating", "action": "retry"}]})
    assert dsh.turn({"status": 401, "message": "Invalid API key rotating"}, DONE).answer == ANSWER


def test_switched_off_the_host_retries_as_it_always_did(dsh):
    dsh.home.configure(retry={"enabled": False})
    turn = dsh.turn(BUSY, DONE)
    assert (turn.answer, turn.of_type("llm/retry")[0]["maxRetries"]) == (ANSWER, 5)


def test_a_stream_that_breaks_after_a_long_answer_is_continued(dsh):
    turn = dsh.turn({"text": LEAD, "end": "reset"}, BUSY, {"text": REST[:20], "end": "eof"}, {"text": REST[20:]})
    assert (turn.ending, turn.answer) == ("completed", WHOLE)


def test_a_permanent_error_in_a_continuation_ends_as_that_error_with_the_text_kept(dsh):
    turn = dsh.turn(CAPPED, {"status": 401, "message": "Incorrect API key provided"})
    assert (turn.ending, turn.answer, len(turn.requests)) == ("error", LEAD, 2)
    assert "Incorrect API key" in turn.error["message"]
    assert turn.of_type("llm/retry") == []
    assert "Write the rest" not in dsh.turn(DONE, session=turn.session).requests[0].sent


def test_a_call_that_broke_off_does_not_haunt_the_continuation(dsh):
    broken = {"blocks": [{"text": LEAD}, {"tool": "write", "args": '{"file_path": "x'}], "end": "reset"}
    assert dsh.turn(broken, {"text": REST[:70], "end": "length"}, {"text": REST[70:]}).answer == WHOLE


def test_a_server_that_hangs_up_on_its_models_loop_is_no_outage(dsh):
    abandoned = {"text": "长城是一圈长的" + "石" * 31, "end": "eof"}
    assert dsh.turn(abandoned, {"text": "墙。"}).answer == "长城是一圈长的石墙。"
    turn = dsh.turn(abandoned)
    assert (turn.ending, len(turn.requests)) == ("blocked", 6)


def test_a_message_to_the_parent_does_not_end_a_subagents_wait(dsh):
    child = dsh.home.model.script(limited(4), DONE)
    turn = dsh.turn({"tool": "subagent", "args": {"description": "A part", "prompt": f"Do a part. {child.tag}"}}, DONE)
    eventually(lambda: child.requests)
    dsh.turn(DONE, session=turn.session)
    eventually(lambda: len(child.requests) == 2)


def test_a_wait_beyond_the_limit_in_a_continuation_keeps_the_text_too(dsh):
    turn = dsh.turn(CAPPED, limited(9000))
    assert (turn.ending, turn.answer, len(turn.requests)) == ("error", LEAD, 2)
    assert "Come back at" in turn.error["message"]


def test_context_overflow_in_a_continuation_is_compacted_once_and_the_answer_stays_whole(dsh):
    earlier = dsh.turn({"text": essay(200)})
    turn = dsh.turn(CAPPED, OVERFLOW, {"text": REST}, session=earlier.session, prompt="Go on. " * 200)
    assert len(turn.of_type("compaction/start")) == 1
    assert turn.answer.startswith(LEAD)
    assert len(turn.messages) == 1


def test_a_stalled_stream_is_retried(dsh):
    dsh.home.configure(retry={"stall_seconds": 1})
    for stalled in ({"reasoning": "Let me", "end": "stall"}, {"wait": 600, **DONE}):
        turn = dsh.turn(stalled, DONE)
        assert turn.answer == ANSWER
        eventually(lambda turn=turn: turn.requests[0].outcome == "client-closed")
    assert dsh.turn({"text": LEAD, "end": "stall"}, {"text": REST}).answer == WHOLE


def test_a_subagent_is_recovered_inside_its_own_turn(dsh):
    child = dsh.home.model.script(BUSY, THINKING_LOOP, CAPPED, {"text": REST})
    turn = dsh.turn({"tool": "subagent", "args": {"description": "A part", "prompt": f"Do a part. {child.tag}"}}, DONE)
    eventually(lambda: WHOLE in turn.requests[-1].sent)
    assert len(child.requests) == 4


def test_a_model_that_mixes_every_fault_for_ever_ends_within_the_budget_and_stays_silent(dsh):
    dsh.home.configure(retry={"grace_seconds": 1, "cooldown_seconds": 0})
    half_call = {"tool": "write", "args": '{"file_path": "x', "end": "length"}
    faults = itertools.cycle(
        [
            BUSY,
            THINKING_LOOP,
            {"reasoning": PLAN, "end": "length"},
            limited(0.1),
            half_call,
            CAPPED,
            {"text": REST, "end": "reset"},
            ANSWER_LOOP,
        ]
    )
    turn = dsh.turn(lambda _: next(faults))
    requests = len(turn.requests)
    assert turn.ending in ("error", "blocked", "max-tokens")
    assert requests <= 24  # the first text of each kind is new, and refills the budget
    assert LEAD in turn.committed
    time.sleep(2)
    assert len(turn.requests) == requests


STEER = """
export function apply(ctx) {
  ctx.on('agent/created', ({ agent }) => {
    const steer = { id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text: 'Read the notes.' }], source: { kind: 'user' } }
    const timer = setInterval(() => {
      if (!Object.keys(ctx.get('guardRemote').bridge().board.snapshot.waits).length) return
      clearInterval(timer)
      agent.steer(steer)
    }, 20)
  })
}
"""


def test_a_steering_message_ends_a_continuations_wait_and_gets_its_whole_answer(home):
    (home.root / "steer.mjs").write_text(STEER)
    with home.sdk(rows=[guard_row(), {"insert": [{"id": "steer", "name": (home.root / "steer.mjs").as_uri()}]}]) as dsh:
        turn = dsh.turn(CAPPED, limited(25), READ, DONE)
    assert (turn.ending, turn.answer) == ("completed", ANSWER)
    assert LEAD in turn.committed


def test_a_wrong_url_is_reported(home):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        with home.sdk("pi", url=f"http://127.0.0.1:{unused.getsockname()[1]}") as dsh:
            turn = dsh.turn(DONE)
    assert "never answered" in turn.error["message"]
    assert sum(event["delayMs"] for event in turn.of_type("llm/retry")) < 45_000
