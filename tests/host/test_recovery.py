import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import eventually
from tests.support.replies import (
    ANSWER,
    ANSWER_LOOP,
    CAPPED,
    DONE,
    LEAD,
    PLAN,
    PROSE,
    READ,
    REST,
    THINKING_LOOP,
    UNIT,
    WHOLE,
    runaway,
)


def hung_up(request):
    return eventually(lambda: request.outcome != "open") and request.outcome == "client-closed"


def test_healthy_output_reaches_history_exactly_as_without_the_plugin(dsh):
    replies = [{"blocks": [{"reasoning": PLAN}, {"text": "Let me look."}, READ]}, {"text": WHOLE}]
    with dsh.home.sdk("pi" if dsh.dsh.config.provider == "local" else "ds", rows=[]) as bare:
        turns = [host.turn(*replies) for host in (dsh, bare)]

    def messages(turn):
        stored = [
            (data["message"]["content"], data["message"]["source"], data["usage"])
            for data in turn.of_type("assistant/message")
        ]
        return json.dumps(stored).replace(stored[0][0][2]["id"], "")

    assert messages(turns[0]) == messages(turns[1])
    assert len(turns[0].requests) == 2


def test_a_loop_in_thinking_is_dropped_and_the_sound_thinking_goes_on(dsh):
    turn = dsh.turn(THINKING_LOOP, READ, DONE)
    assert (turn.ending, turn.answer) == ("completed", ANSWER)
    assert hung_up(turn.requests[0])
    assert PLAN.strip() in turn.requests[1].sent
    assert "Let me do it" not in turn.requests[1].sent
    assert turn.requests[2].sent.count(PLAN.strip()) == 1
    assert dsh.home.kinds(turn.session) == ["cut"]


def test_a_loop_in_the_answer_becomes_one_whole_message(dsh):
    turn = dsh.turn(ANSWER_LOOP, {"text": REST})
    assert (turn.ending, turn.answer) == ("completed", LEAD + UNIT + REST)
    assert turn.requests[1].sent.count(UNIT.strip()) == 1  # the note does not quote it
    assert hung_up(turn.requests[0])


@pytest.mark.parametrize("chunk", [4, 100_000], ids=["unthrottled", "all at once"])
def test_a_loop_that_arrives_faster_than_the_verdict_is_trimmed_too(dsh, chunk):
    turn = dsh.turn({"text": LEAD + UNIT * 900, "chunk": chunk}, {"text": REST})
    assert turn.answer == LEAD + UNIT + REST


def test_a_loop_that_spans_several_capped_parts_is_found(dsh):
    more = {"text": UNIT * 6, "end": "length"}
    turn = dsh.turn(
        {"text": LEAD + UNIT * 6, "end": "length"},
        more,
        lambda request: {"text": REST} if "repeat itself" in request.sent else more,
    )
    assert turn.answer == LEAD + UNIT + REST


def test_a_loop_that_comes_back_leaves_one_copy(dsh):
    again = runaway("text", UNIT * 1000)
    assert dsh.turn(ANSWER_LOOP, again, again, {"text": REST}).answer == LEAD + UNIT + REST


def test_the_user_may_choose_to_end_the_turn_instead(dsh):
    dsh.home.configure(dupguard={"on_loop": "end"})
    turn = dsh.turn(ANSWER_LOOP)
    assert (turn.ending, turn.answer, len(turn.requests)) == ("completed", LEAD + UNIT, 1)


@pytest.mark.parametrize(
    ("reply", "ending"), [(THINKING_LOOP, "error"), (ANSWER_LOOP, "blocked"), ({"text": " "}, "error")]
)
def test_giving_up_is_no_success_keeps_the_text_and_leaves_nothing_queued(dsh, reply, ending):
    turn = dsh.turn(reply)
    assert (turn.ending, len(turn.requests)) == (ending, 6)
    assert turn.answer.startswith(LEAD) if ending == "blocked" else "5 times in a row" in turn.error["message"]
    again = dsh.turn(DONE, session=turn.session)
    assert again.answer == ANSWER
    assert "keeps looping" not in again.requests[0].sent


@pytest.mark.parametrize("content", ["and so on and " * 900, WHOLE], ids=["loop", "cap"])
def test_half_a_call_never_runs_and_a_whole_one_before_it_does(dsh, content):
    half = {"tool": "write", "args": json.dumps({"file_path": "half.txt", "content": content})[:-2]}
    turn = dsh.turn({"blocks": [READ, half], "end": "length", "rate": 1000}, DONE)
    assert (turn.ending, turn.answer) == ("completed", ANSWER)
    assert not (dsh.home.work / "half.txt").exists()
    assert "harbour opens" in turn.requests[-1].sent
    assert "did not run" in turn.requests[-1].sent


def test_a_capped_answer_is_one_message_with_its_thinking_and_one_usage(dsh):
    first = {"blocks": [{"reasoning": PLAN}, {"text": LEAD[:90]}], "end": "length"}
    second = {"blocks": [{"reasoning": "Going on."}, {"text": LEAD[67:]}], "end": "length"}
    turn = dsh.turn(first, second, {"text": WHOLE})
    (message,) = turn.of_type("assistant/message")
    assert (turn.ending, turn.answer) == ("completed", WHOLE)
    assert message["usage"]["outputTokens"] == sum(request.deltas for request in turn.requests)
    assert message["usage"]["inputTokens"] == 100
    later = dsh.turn(DONE, session=turn.session).requests[0].sent
    assert PLAN.strip() in later
    assert "Write the rest" not in later


def test_a_continuation_may_call_a_tool(dsh):
    turn = dsh.turn(CAPPED, {"blocks": [{"text": "Let me check."}, READ]}, DONE)
    assert turn.messages == [LEAD, "Let me check.", ANSWER]
    assert "harbour opens" in turn.requests[2].sent


def test_a_continuation_that_loops_in_its_thinking_costs_no_text(dsh):
    assert dsh.turn(CAPPED, THINKING_LOOP, {"text": REST}).answer == WHOLE


@pytest.mark.parametrize(
    ("first", "second", "ending"),
    [
        (LEAD, CAPPED, "max-tokens"),
        (LEAD, {"text": PROSE[3]}, "completed"),
        (LEAD + "And", {"text": " "}, "max-tokens"),
        (LEAD, {"text": "", "end": "length"}, "max-tokens"),
    ],
    ids=[
        "starts over and is capped again",
        "was finished after all",
        "falls silent in mid-sentence",
        "a full context, reported as a cap",
    ],
)
def test_a_continuation_that_adds_nothing_ends_the_chain(dsh, first, second, ending):
    turn = dsh.turn({"text": first, "end": "length"}, second)
    assert (turn.ending, turn.answer.strip(), len(turn.requests)) == (ending, first.strip(), 2)


def test_continuing_in_a_new_turn(dsh):
    dsh.home.configure(auto_continue={"mode": "followup", "text": "More, please.", "max_continues": 2})
    turn = dsh.turn(CAPPED)
    assert [end["reason"]["kind"] for end in turn.of_type("turn/end")] == ["max-tokens"] * 3
    assert "More, please." in turn.requests[1].sent
    assert dsh.turn(CAPPED, DONE).ending == "completed"


def test_thinking_that_is_capped_twice_lowers_the_effort_for_that_step_only(dsh):
    capped = {"reasoning": PLAN, "end": "length"}
    turn = dsh.turn(capped, capped, READ, DONE)
    controls = [{k: v for k, v in r.body.items() if k not in ("messages", "tools")} for r in turn.requests]
    assert turn.answer == ANSWER
    assert controls[0] == controls[1] == controls[3]
    assert (controls[2] != controls[0]) == (dsh.dsh.config.provider != "local")  # that model has no efforts


@pytest.mark.parametrize("silence", [{"reasoning": PLAN}, {"text": "\n "}, {"blocks": []}])
def test_a_reply_with_no_visible_output_is_nudged(dsh, silence):
    turn = dsh.turn(silence, DONE)
    assert turn.answer == ANSWER
    assert "nothing in it" in turn.requests[1].sent


def test_a_tool_cycle_gets_a_note_and_then_ends_the_turn(dsh):
    turn = dsh.turn(READ)
    assert (turn.ending, len(turn.requests)) == ("error", 8)
    assert ["same tool calls" in request.sent for request in turn.requests] == [False] * 4 + [True] * 4


def test_identical_calls_in_one_step_do_not_end_the_turn(dsh):
    assert dsh.turn({"blocks": [READ] * 10}, DONE).answer == ANSWER


def test_a_continuation_of_recycled_sentences_ends_the_chain(dsh):
    turn = dsh.turn({"text": WHOLE + " ", "end": "length"}, {"text": PROSE[5] + PROSE[3] + PROSE[6], "end": "length"})
    assert (turn.ending, len(turn.requests)) == ("max-tokens", 2)


def test_the_same_data_gets_through_the_second_time(dsh):
    content = "[0, 0, 0, 0, 0, 0, 0, 0],\n" * 180
    write = {"tool": "write", "args": {"file_path": "grid.txt", "content": content}, "rate": 1500}
    turn = dsh.turn(write, write, DONE)
    assert dsh.home.kinds(turn.session) == ["cut"]
    assert (dsh.home.work / "grid.txt").read_text() == content


def test_switched_off_it_does_nothing(dsh):
    dsh.home.configure(enabled=False)
    turn = dsh.turn(runaway("text", UNIT * 30))
    assert (turn.ending, turn.answer) == ("max-tokens", UNIT * 30)


def test_conversations_at_once_do_not_mix(dsh):
    def converse(n):
        lead = f"Conversation {n}. {LEAD}"
        turn = dsh.turn(*([runaway("text", lead + UNIT * 1000), {"text": REST}] if n % 2 else [{"text": lead}]))
        return turn.answer == lead + (UNIT + REST) * (n % 2)

    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(converse, range(12)))
