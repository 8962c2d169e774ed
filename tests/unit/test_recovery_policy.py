"""Cuts, continuations and the budget, over whole turns."""

import json

import pytest

from dsh_guard.language import language_of
from dsh_guard.protocol import Allow, Usage
from dsh_guard.storage.entries import Incident, Remark
from tests.support.policy import Policy
from tests.support.replies import (  # fmt: skip
    ANSWER,
    ANSWER_LOOP,
    BUSY,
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
    essay,
    limited,
)

SILENT = {"text": " "}
LOCAL = "http://127.0.0.1:11434/v1/chat/completions"
FILE = essay(60)


def capped_parts(count):
    return [{"text": essay(4, seed), "end": "length"} for seed in range(count)]


def test_a_capped_answer_is_one_message_with_one_row_a_part_and_one_count():
    turn = Policy().turn(CAPPED, {"text": PROSE[4], "end": "length"}, {"text": REST})
    assert (turn.ending, turn.messages) == ("completed", [WHOLE])
    assert (turn.rows, turn.counts) == (["continued"] * 2, ["continued"])


@pytest.mark.parametrize("replies", [[SILENT], [CAPPED, {"status": 401, "message": "Incorrect API key"}]])
def test_what_added_no_word_is_not_called_continued(replies):
    turn = Policy().turn(*replies)
    assert "continued" not in turn.rows + turn.counts


def test_new_text_refills_the_shared_budget_and_the_handlers_cap_still_holds():
    turn = Policy({"auto_continue.max_continues": 20}).turn(*capped_parts(30))
    assert (turn.ending, len(turn.requests), turn.report.cause) == ("max-tokens", 21, "output-cap")
    assert "auto_continue.max_continues" in turn.marks[-1].why.en


def test_a_stream_that_keeps_breaking_after_new_text_is_bounded_by_the_limit_per_message():
    parts = [{**part, "end": "reset"} for part in capped_parts(30)]
    assert Policy().turn(*parts[:8], {"text": REST}).ending == "completed"
    turn = Policy({"budget.per_message": 12}).turn(*parts)
    assert (turn.ending, len(turn.requests)) == ("error", 13)
    assert "budget.per_message" in turn.error
    assert turn.answer == "".join(part["text"] for part in parts[:13])


def test_the_shared_budget_holds_over_all_handlers():
    turn = Policy().turn(*[SILENT, THINKING_LOOP] * 9)
    assert len(turn.requests) == 7
    assert "budget.in_a_row" in turn.error


def test_only_a_new_tool_result_is_progress():
    assert len(Policy({"budget.in_a_row": 1}).turn(SILENT, READ, SILENT, READ, SILENT, DONE).requests) == 5


def test_subagents_draw_on_the_users_message_and_their_task_refills_nothing():
    policy = Policy({"budget.per_message": 2})
    policy.turn(DONE)
    endings = [policy.turn(SILENT, DONE, session=policy.subagent(child)).ending for child in "abc"]
    assert endings == ["completed", "completed", "error"]
    assert policy.turn(SILENT, DONE).ending == "completed"


@pytest.mark.parametrize(("limit", "requests"), [({"budget.max_requests": 5}, 5), ({"budget.max_tokens": 2500}, 3)])
@pytest.mark.parametrize("kind", ["steps", "continuations"])
def test_a_ceiling_counts_every_request(limit, requests, kind):
    steps = [{"tool": "read", "args": {"file_path": f"{n}.txt"}, "result": essay(1, n)} for n in range(20)]
    turn = Policy(limit).turn(*(steps if kind == "steps" else capped_parts(20)))
    assert (len(turn.requests), turn.report.cause, turn.report.status) == (requests, "ceiling", "person")
    assert next(iter(limit)) in turn.report.why.en


def test_thinking_that_is_capped_again_lowers_the_effort_but_never_to_off_and_is_quoted_once():
    thoughts = [{"reasoning": f"Thought {word}.", "end": "length"} for word in ("one", "two", "three")]
    turn = Policy(effort="high", efforts=["off", "low", "high", "max"]).turn(*thoughts, READ, DONE)
    assert [request.effort for request in turn.requests] == ["", "", "low", "low", ""]
    assert ["".join(turn.notes).count(thought["reasoning"]) for thought in thoughts] == [1, 1, 1]


def test_from_the_second_cut_the_note_varies_and_that_request_is_warmer():
    turn = Policy(temperature=0.0).turn(*[THINKING_LOOP] * 4, READ, DONE)
    assert len(set(turn.notes)) == 4
    assert [request.temperature for request in turn.requests] == [None, None, 0.9, 0.9, 0.9, None]
    assert "".join(turn.notes).count(PLAN.strip()) == 1


def test_a_hosted_reasoning_model_gets_no_temperature_and_one_that_refuses_it_is_asked_plainly():
    hosted = Policy(efforts=["low", "high"], url="https://provider.example/v1/responses").turn(THINKING_LOOP)
    assert {request.temperature for request in hosted.requests} == {None}
    refusal = {"status": 400, "message": "Unsupported parameter: temperature"}
    turn = Policy().turn(THINKING_LOOP, THINKING_LOOP, refusal, THINKING_LOOP, DONE)
    assert (turn.answer, [request.temperature for request in turn.requests]) == (ANSWER, [None, None, 1.0, None, None])


@pytest.mark.parametrize(
    ("prompt", "language"),
    [("帮我修一下 parse_date 函数", "zh"), ("What does 好 mean in this file?", "en"), ("继续", "zh"), ("ok", None)],
)
def test_language(prompt, language):
    assert language_of(prompt) == language


def test_notes_follow_the_conversation_unless_told_otherwise():
    policy = Policy()
    policy.turn(DONE, prompt="请写一份部署指南")
    assert "请接着写" in policy.turn(CAPPED, DONE, prompt="ok").requests[1].note
    assert "Write the rest" in Policy({"language": "en"}).turn(CAPPED, DONE, prompt="请写一份指南").requests[1].note


def test_custom_wording_is_used_as_typed_and_the_tail_is_still_quoted():
    turn = Policy({"auto_continue.text": "More {please}", "auto_continue.summary": "{x}"}).turn(CAPPED, {"text": REST})
    assert turn.requests[1].note.startswith("More {please}")
    assert turn.requests[1].note.endswith("a separate report. ")
    assert turn.marks[0].summary.zh == "{x}"


def test_warn_only_records_and_does_not_cut():
    turn = Policy({"warn_only": True}).turn({"text": LEAD + UNIT * 500})
    assert (turn.answer, turn.rows, turn.counts) == (LEAD + UNIT * 500, ["warned"], [])


def test_without_trimming_the_text_stays():
    assert Policy({"dupguard.trim": False}).turn(ANSWER_LOOP, {"text": REST}).answer.count(UNIT.strip()) > 9


@pytest.mark.parametrize(
    "text",
    [UNIT * 300, "".join(f"Check {n} shows that the cache is still the likely cause.\n" for n in range(200)), "0" * 9000, "\n" * 9000],
    ids=["exact", "counter", "digits", "flood"],
)  # fmt: skip
def test_not_a_loop_in_a_subagent_holds_for_that_conversation_only(text):
    policy, wanted = Policy(), {"text": f"{LEAD}{text} That is all."}
    unit = policy.turn(wanted, DONE, session=policy.subagent("child")).marks[0].unit
    policy.guard.allow(Allow("child", unit))
    assert [policy.turn(wanted, DONE, session=name).rows[:1] for name in ("child", "s", "other")] == [[], [], ["cut"]]


def test_not_a_loop_starts_one_turn_however_often_it_is_clicked():
    policy = Policy()
    for _ in range(2):
        policy.guard.allow(Allow("s", "la la"))
    assert [entry.kind for entry in policy.drain() if isinstance(entry, Incident)] == ["allowed"]


@pytest.mark.parametrize("tail", ["\n" + "=" * 30, " " * 28, "石" * 31])
def test_a_rate_limit_after_a_run_of_one_character_is_no_loop(tail):
    turn = Policy().turn({"text": LEAD + tail, **limited(20)}, {"text": "\nThe end."})
    assert "cut" not in turn.rows
    assert turn.waits[0] >= 20
    assert turn.answer.startswith(LEAD + tail.rstrip())


def test_a_server_that_hangs_up_on_a_loop_is_no_outage_unless_that_text_is_allowed():
    replies = {"text": "长城是一圈长的" + "石" * 31, "end": "eof"}, {"text": "墙。"}
    assert Policy().turn(*replies).rows == ["cut"]
    assert "cut" not in Policy({"allow": ["石"]}).turn(*replies).rows


def test_a_switched_off_handler_says_why_it_did_nothing():
    turn = Policy({"auto_continue.enabled": False}).turn(CAPPED)
    assert (turn.ending, turn.follow_up) == ("max-tokens", None)
    assert "handler is off" in turn.out(Remark)[0].text


def test_switched_off_in_a_continuation_it_pays_for_nothing_more():
    policy = Policy()

    def switch_off(_):
        policy.guard.switch("s", enabled=False)
        return {"text": PROSE[4], "end": "length"}

    turn = policy.turn(CAPPED, switch_off)
    assert (turn.ending, turn.answer, len(turn.requests)) == ("max-tokens", LEAD + PROSE[4], 2)


def test_no_incident_holds_the_text_of_a_continued_answer():
    turn = Policy().turn({"text": LEAD + 'password = "hunter', "end": "length"}, {"text": '2-secret". Done.'})
    assert "hunter" not in repr(turn.out(Incident) + turn.out(Remark))


def test_a_continuation_that_leaves_the_quote_is_asked_for_again_once_and_then_set_apart():
    astray = {"text": PROSE[3][:30] + "weeks is simply thrown away, whatever its amount may be."}
    assert Policy().turn(CAPPED, astray, {"text": PROSE[3] + REST}).answer == WHOLE
    turn = Policy().turn(CAPPED, astray)
    assert len(turn.requests) == 3
    assert turn.answer == f"{LEAD}\n\n{astray['text']}"


@pytest.mark.parametrize(("reply", "notes"), [(" over the", [False, False]), ("The quick brown", [True, True])])
def test_a_self_hosted_route_is_probed_once_for_prefill_even_across_processes(reply, notes):
    policy = Policy(url=LOCAL)
    first = policy.turn(CAPPED, {"text": reply}, {"text": " " + REST})
    policy.restart()
    second = policy.turn(CAPPED, {"text": " " + REST})
    assert [request.probe for request in first.requests + second.requests] == [False, True, False, False, False]
    assert [bool(turn.requests[-1].note) for turn in (first, second)] == notes
    assert first.answer.split() == second.answer.split() == WHOLE.split()


@pytest.mark.parametrize(
    ("settings", "url", "prefilled"),
    [
        ({}, "https://provider.example/v1", False),
        ({"auto_continue.prefill": "on"}, "https://provider.example/v1", True),
        ({"auto_continue.prefill": "off"}, LOCAL, False),
        ({"auto_continue.prefill": "off", "auto_continue.prefill_on": ["P"]}, LOCAL, True),
        ({"auto_continue.prefill": "on", "auto_continue.prefill_off": ["p"]}, LOCAL, False),
    ],
)
def test_prefill_as_set_needs_no_probe(settings, url, prefilled):
    turn = Policy(settings, url=url).turn(CAPPED, {"text": " " + REST})
    assert (len(turn.requests), turn.requests[1].note == "") == (2, prefilled)


def test_a_server_that_refuses_prefill_gets_the_note():
    refusal = {"status": 400, "message": "The conversation must end with a user message."}
    turn = Policy({"auto_continue.prefill": "on"}).turn(CAPPED, refusal, {"text": REST})
    assert (turn.answer, [bool(request.note) for request in turn.requests]) == (WHOLE, [False, False, True])


def half_write(**arguments):
    return {"tool": "write", "args": json.dumps(arguments)[:1500], "end": "length"}


def rest_of_file(size):
    def reply(request):
        start = FILE.index(request.note.rpartition("\n\n")[2])
        return {"text": FILE[start : start + size], "end": "length" if start + size < len(FILE) else "stop"}

    return reply


@pytest.mark.parametrize("end", ["length", "tool"], ids=["cap", "hidden cap"])
def test_a_capped_write_is_finished_and_runs_once(end):
    piece = rest_of_file(1500)
    turn = Policy().turn({**half_write(file_path="a", content=FILE), "end": end}, piece, BUSY, piece, DONE)
    assert [json.loads(arguments) for _, arguments in turn.ran] == [{"file_path": "a", "content": FILE}]
    assert turn.messages == ["", ANSWER]


@pytest.mark.parametrize(
    "replies",
    [
        [half_write(file_path="a", content=FILE), {"text": FILE[2000:]}],
        [half_write(file_path="a", content=FILE), lambda request: {**rest_of_file(9000)(request), "end": "refusal"}],
        [half_write(content=FILE, file_path="a")],
    ],
    ids=["unproven join", "refused piece", "no path yet"],
)
def test_no_half_or_guessed_file_is_written(replies):
    assert Policy().turn(*replies, DONE).ran == []


@pytest.mark.parametrize(("copies", "end", "runs"), [(60, "length", 0), (60, "tool", 0), (3, "length", 0), (3, "reset", 0), (10, "tool", 10)])  # fmt: skip
def test_copies_of_a_call_run_only_where_dsh_alone_would_run_them(copies, end, runs):
    turn = Policy().turn({"blocks": [READ] * copies, "end": end}, DONE)
    assert (turn.answer, len(turn.ran)) == (ANSWER, runs)


def test_copies_that_were_asked_for_run():
    assert len(Policy().turn({"blocks": [READ] * 20}, DONE, prompt="Run the check 20 times at once.").ran) == 20


@pytest.mark.parametrize(("compacts", "ending"), [(True, "completed"), (False, "max-tokens")])
def test_a_full_window_is_compacted_or_ends_the_turn(compacts, ending):
    policy = Policy(window=32_768, max_tokens=4096)
    policy.other_plugin = lambda failure: compacts and failure.code == "CONTEXT_WINDOW_EXCEEDED"
    squeezed = {"text": "Credit", "end": "length", "facts": {"usage": Usage(28_000, 1)}}
    turn = policy.turn(CAPPED, squeezed, {"text": REST[6:]})
    assert (turn.ending, turn.answer) == (ending, WHOLE if compacts else LEAD + "Credit")
    assert turn.report.cause == ("completed" if compacts else "context-full")


def test_a_host_that_cannot_rework_a_message_gets_only_what_it_knows():
    policy = Policy(drafts=False, url=LOCAL)
    assert policy.turn(CAPPED, {"text": REST}).answer == WHOLE
    assert "did not run" in policy.turn(half_write(file_path="a", content=FILE), DONE).notes[0]
    failed = policy.turn(CAPPED, {"status": 401, "message": "Incorrect API key"})
    assert (failed.ending, failed.answer, failed.offers) == ("blocked", LEAD, 0)
    assert policy.turn({"blocks": [{"text": LEAD}, *[READ] * 60], "end": "length"}, DONE).messages == [ANSWER]


def test_a_loop_after_a_probe_is_trimmed_where_it_began():
    turn = Policy(url=LOCAL).turn(CAPPED, {"text": "The quick"}, {"text": UNIT * 99}, {"text": REST})
    assert turn.answer == LEAD + UNIT + REST


def test_whole_calls_before_a_capped_file_run():
    turn = Policy().turn({"blocks": [READ, half_write(file_path="a", content=FILE)], "end": "length"}, DONE)
    assert [name for name, _ in turn.ran] == ["read"]


def test_the_continuation_of_a_warmer_reply_is_not_warmer():
    turn = Policy().turn(THINKING_LOOP, THINKING_LOOP, CAPPED, {"text": REST})
    assert [request.temperature for request in turn.requests] == [None, None, 1.0, None]
