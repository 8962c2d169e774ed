"""Turns that stop too early or go nowhere, and their healthy look-alikes."""

import pytest

from dsh_guard.storage.entries import Incident
from tests.support.policy import Policy
from tests.support.replies import ANSWER, DONE, LEAD, PLAN, PROSE, READ, THINKING_LOOP, WHOLE, essay

LOOK = {"tool": "read", "args": {"file_path": "index.txt"}, "result": "notes.txt"}
ANNOUNCED = {"text": "That narrows it down. I will open the notes next:"}
MARKUP = "<tool_call>\n<function=read>\n<parameter=file_path>\nnotes.txt\n</parameter>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>"
REPLY = "The harbour opens at dawn, so the first ferry can leave at six."
ERROR = {"text": "Connect timeout, please try again later."}


def todos(*states):
    return {
        "tool": "todo_write",
        "args": {"todos": [{"content": f"Part {n}", "status": s} for n, s in enumerate(states)]},
    }


FALTERS = {
    "announced": [ANNOUNCED],
    "open_todos": [
        todos("completed", "pending"),
        {"text": "The first part is in place."},
        todos("completed", "completed"),
    ],
    "leaked_calls": [{"text": MARKUP}],
    "error_as_content": [ERROR],
    "inline_thinking": [{"text": "<think>\nIt has to be read.\n</think>\n"}],
}


@pytest.mark.parametrize("kind", FALTERS)
def test_each_kind_of_early_stop_is_overcome_unless_its_switch_is_off(kind):
    replies = LOOK, *FALTERS[kind], READ, DONE
    turn = Policy().turn(*replies)
    assert (turn.answer, turn.ran[-1][0]) == (ANSWER, "read")
    assert turn.counts == ["recovered" if kind == "error_as_content" else "finished"]
    off = Policy({f"auto_continue.{kind}": False}).turn(*replies)
    assert (off.ending, off.rows, off.answer != ANSWER) == ("completed", [], True)


@pytest.mark.parametrize("after", [[{"text": "Done."}], [{"text": " "}], [{"blocks": []}], [{"status": 401, "message": "Bad API key"}]])  # fmt: skip
def test_a_wrong_note_costs_one_request_and_the_caller_gets_the_earlier_answer(after):
    answer = f"{WHOLE}\n\nI will check the totals next:"
    turn = Policy().turn(LOOK, {"text": answer}, *after)
    assert (turn.ending, turn.answer, len(turn.requests), turn.counts) == ("completed", answer, 3, [])


def test_ticking_off_the_list_after_a_note_does_not_cost_the_answer():
    turn = Policy().turn(todos("in_progress"), {"text": WHOLE}, todos("completed"), {"text": "Done."})
    assert turn.answer == WHOLE


def test_two_notes_without_progress_are_all_and_the_report_says_so():
    replies = [{"text": f"Next I will open the {word}:"} for word in ("notes", "tide table", "berth list", "ledger")]
    turn = Policy().turn(LOOK, *replies)
    assert (len(turn.requests), turn.report.cause, turn.report.status) == (4, "unfinished", "person")


@pytest.mark.parametrize("facts", [{"plan_mode": True}, {"user_waiting": True}])
def test_a_plan_and_a_user_who_has_written_are_not_pushed_on(facts):
    assert len(Policy(**facts).turn(LOOK, ANNOUNCED).requests) == 2


def test_a_wait_for_a_command_that_was_moved_to_the_background_is_not_pushed_on():
    slow = {"tool": "bash", "args": {"command": "make"}, "result": "[still running; moved to background job 1]"}
    assert len(Policy().turn(todos("in_progress"), slow, {"text": "The build is under way."}).requests) == 3


@pytest.mark.parametrize("channel", ["text", "reasoning"])
def test_a_leak_gets_a_note_and_then_becomes_the_call_and_is_never_quoted(channel):
    leak = {channel: f"The notes have it.\n{MARKUP}"}
    turn = Policy().turn(leak, leak, DONE)
    assert (turn.ran, turn.answer) == ([("read", '{"file_path":"notes.txt","limit":5}')], ANSWER)
    assert "<function" not in "".join(turn.notes + turn.messages)


def test_bare_json_never_becomes_a_call():
    turn = Policy().turn(LOOK, {"text": '{"name": "read", "arguments": {"file_path": "notes.txt"}}'})
    assert (len(turn.ran), turn.report.cause) == (1, "leaked-call")
    assert '"notes.txt"' in turn.answer


@pytest.mark.parametrize(
    ("second", "answer"),
    [({"text": REPLY[33:]}, REPLY), ({"text": "Nothing more to add."}, REPLY[:33]), ({"status": 401, "message": "Bad API key"}, REPLY[:33])],
)  # fmt: skip
def test_an_answer_that_breaks_off_is_continued_at_no_risk(second, answer):
    turn = Policy().turn(LOOK, {"text": REPLY[:33]}, second)
    assert (turn.ending, turn.answer, len(turn.requests)) == ("completed", answer, 3)


def test_an_answer_that_keeps_landing_in_thinking_is_delivered_and_a_plan_is_not():
    turn = Policy().turn({"reasoning": REPLY})
    assert (turn.answer, turn.rows) == (REPLY, ["nudged", "nudged", "repaired"])
    assert Policy().turn({"reasoning": "Let me open the notes first."}).ending == "error"


def test_silence_after_an_answer_and_a_last_call_completes_with_that_answer():
    assert Policy().turn({"blocks": [{"text": WHOLE}, READ]}, {"reasoning": PLAN}).answer == WHOLE
    assert Policy().turn({"blocks": [{"text": "Let me look."}, READ]}, {"text": " "}).ending == "error"


def test_an_error_that_is_all_a_route_ever_answers_is_no_success():
    turn = Policy().turn(LOOK, ERROR)
    assert (turn.ending, len(turn.requests), turn.report.status) == ("error", 5, "later")


def test_a_route_that_never_sends_a_finish_reason_is_learnt():
    policy = Policy()
    turns = [policy.turn({"text": REPLY, "end": "eof"}) for _ in range(2)]
    assert [(turn.answer, len(turn.requests)) for turn in turns] == [(REPLY, 2), (REPLY, 1)]


def test_breaks_that_fall_on_full_stops_are_not_taken_for_an_ending():
    policy = Policy()
    policy.turn(DONE)
    parts = {"text": LEAD, "end": "eof"}, {"text": PROSE[4], "end": "eof"}, {"text": "".join(PROSE[5:])}
    assert policy.turn(*parts).answer == WHOLE


@pytest.mark.parametrize("cycle", ["A", "AB", "ABC", "AAB"])
def test_an_exact_cycle_gets_a_note_and_then_ends_the_turn(cycle):
    turn = Policy().turn(*[{"tool": name, "args": {}} for name in cycle * 20])
    assert (turn.rows, turn.report.cause) == (["nudged", "gave-up"], "stuck")
    assert len(turn.requests) <= 8 * len(cycle)


def test_polling_is_slowed_and_not_ended_within_half_an_hour():
    policy = Policy()
    turn = policy.turn(
        {"tool": "bash", "args": {"command": "sleep 1; deploy status"}, "result": "pending", "seconds": 1}
    )
    assert policy.time >= 1800
    assert turn.incidents.count("slowed") == 1
    assert turn.report.cause == "stuck"


def test_idle_goal_rounds_back_off_and_rounds_that_work_do_not():
    def waits(replies):
        policy = Policy()
        return [sum(policy.turn(*replies(n), prompt=None, goal_round=True).waits) for n in range(7)]

    assert waits(lambda n: [{"text": f"Nothing to do in round {n}."}]) == [0, 0, 2, 4, 8, 16, 32]
    assert waits(lambda _: [READ, {"text": "No change."}])[-1] > 0
    assert waits(lambda n: [{**READ, "result": essay(1, n)}, DONE]) == [0] * 7
    assert waits(lambda n: [{"text": essay(9, n)}]) == [0] * 7


def test_words_after_a_needless_note_never_take_the_answers_place():
    answer, remark = f"{LEAD}\n\nI will check the totals next:", "The summary is above. No tool call is needed for it."
    assert Policy().turn(LOOK, {"text": answer}, {"text": remark}).answer.startswith(answer)
    assert Policy().turn(LOOK, ANNOUNCED, {"text": WHOLE}).answer == WHOLE


def test_a_capped_answer_that_the_model_only_calls_complete_is_not_completed():
    turn = Policy().turn({"text": REPLY[:33], "end": "length"}, {"text": "I have nothing more to add."})
    assert (turn.ending, turn.answer, turn.rows) == ("max-tokens", REPLY[:33], ["gave-up"])


def test_an_empty_response_after_a_long_preamble_is_retried_as_dsh_alone_would():
    turn = Policy().turn({"blocks": [{"text": WHOLE}, LOOK]}, {"blocks": []}, READ, DONE)
    assert (turn.answer, len(turn.ran)) == (ANSWER, 2)


@pytest.mark.parametrize("fault", [THINKING_LOOP, {"reasoning": PLAN, "end": "length"}, {"text": "Withdrawn words.", "end": "refusal"}])  # fmt: skip
def test_whatever_goes_wrong_after_a_note_the_turn_ends_as_it_would_have_without(fault):
    turn = Policy().turn(LOOK, ANNOUNCED, fault)
    assert (turn.ending, turn.answer, turn.report.status) == ("completed", ANNOUNCED["text"], "person")


def test_an_error_as_the_answer_stays_if_nothing_would_retry_it_and_is_never_logged():
    assert Policy({"retry.enabled": False}).turn(LOOK, ERROR).answer == ERROR["text"]
    assert {incident.excerpt for incident in Policy().turn(LOOK, ERROR).out(Incident)} == {""}


def test_empty_closes_do_not_make_a_capped_answer_whole():
    assert Policy().turn({"text": WHOLE, "end": "length"}, {"blocks": [], "end": "eof"}).ending == "error"


def test_inline_thinking_that_a_continuation_only_closes_is_no_answer():
    first = {"blocks": [{"reasoning": PLAN}, {"text": f"<think>\n{LEAD}"}], "end": "length"}
    assert Policy().turn(first, {"text": "\n</think>\n"}, DONE).messages == [ANSWER]


def test_thinking_alone_never_completes_half_an_answer():
    turn = Policy().turn({"text": REPLY[:33], "end": "length"}, {"reasoning": PLAN})
    assert (turn.ending, turn.answer) == ("blocked", REPLY[:33])


def test_silence_after_a_leaked_call_does_not_make_the_markup_the_answer():
    turn = Policy().turn({"text": MARKUP}, {"reasoning": PLAN}, READ, DONE)
    assert (turn.answer, len(turn.ran)) == (ANSWER, 1)


def test_the_report_tells_of_an_answer_that_broke_off_and_could_not_be_continued():
    turn = Policy().turn(LOOK, {"text": REPLY[:33]}, {"status": 401, "message": "Bad API key"})
    assert (turn.ending, turn.report.cause, turn.report.status) == ("completed", "bad-key", "person")


def test_one_reply_of_thinking_alone_does_not_end_an_answer_at_a_full_stop():
    assert Policy().turn({"text": LEAD, "end": "length"}, {"reasoning": PLAN}, {"text": WHOLE}).answer == WHOLE


def test_the_same_announcement_again_costs_no_further_request_and_is_not_reported_finished():
    turn = Policy().turn(LOOK, ANNOUNCED)
    assert (len(turn.requests), turn.report.cause) == (3, "unfinished")
