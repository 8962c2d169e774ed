"""What the guard adds to a message or holds back from it, in the real DSH on both adapters."""

import json
import sys

import pytest

from dsh_guard.demo.host import guard_row
from tests.support.replies import ANSWER, ANSWER_LOOP, CAPPED, DONE, LEAD, PLAN, READ, REST, UNIT, WHOLE, essay

MARKUP = "<tool_call>\n<function=read>\n<parameter=file_path>\nnotes.txt\n</parameter>\n</function>\n</tool_call>"
FILE = essay(60)


def last_words(request):
    content = request.body["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


@pytest.mark.parametrize("end", ["length", "tool"], ids=["cap", "hidden cap"])
def test_a_capped_file_is_finished_and_written_once(dsh, end):
    def piece(request):
        start = FILE.index(last_words(request).rpartition("\n\n")[2])
        return {
            "text": FILE[start : start + 1500],
            "chunk": 50,
            "end": "length" if start + 1500 < len(FILE) else "stop",
        }

    half = json.dumps({"file_path": f"{end}.txt", "content": FILE})[:1500]
    turn = dsh.turn({"tool": "write", "args": half, "chunk": 50, "end": end}, piece, piece, DONE)
    assert (dsh.home.work / f"{end}.txt").read_text() == FILE
    assert (len(turn.of_type("tool/call")), turn.messages) == (1, ["", ANSWER])


def test_prefill_ends_the_request_with_the_answer_itself(dsh):
    dsh.home.configure(auto_continue={"prefill": "on"})
    turn = dsh.turn(CAPPED, {"text": " " + REST})
    assert turn.answer == WHOLE
    assert (turn.requests[1].body["messages"][-1]["role"], last_words(turn.requests[1])) == ("assistant", LEAD.rstrip())


def test_in_code_the_model_is_shown_only_whole_lines(dsh):
    shown, line = "```python\ndef total(items):\n", "    result = sum(items) + offset\n"
    turn = dsh.turn({"text": shown + line[:-4], "end": "length"}, {"text": f"{line}```"})
    assert turn.answer == f"{shown}{line}```"
    assert "sum(items)" not in json.dumps(turn.requests[1].body["messages"][-2])


def test_a_leak_that_comes_again_is_run_as_the_call(dsh):
    turn = dsh.turn({"text": MARKUP}, {"text": f"The notes have it.\n\n{MARKUP}"}, DONE)
    assert turn.answer == ANSWER
    assert "harbour opens" in turn.requests[2].sent
    assert "<function" not in turn.requests[2].sent


def test_after_a_needless_note_the_caller_still_gets_the_answer(dsh):
    answer = f"{WHOLE}\n\nI will check the totals next:"
    turn = dsh.turn(READ, {"text": answer}, {"text": "Done."})
    assert (turn.ending, turn.answer, len(turn.requests)) == ("completed", answer, 3)


def test_a_refusal_after_a_note_leaves_only_the_earlier_answer(dsh):
    answer = "That narrows it down. I will open the notes next:"
    turn = dsh.turn(
        READ,
        {"text": answer},
        {"blocks": [{"reasoning": "Withdrawn."}, {"text": "Withdrawn."}], "end": "content_filter"},
    )
    assert (turn.ending, turn.answer) == ("completed", answer)
    assert "Withdrawn" not in turn.committed


def test_copies_of_a_call_up_to_the_cap_never_run(dsh):
    turn = dsh.turn({"blocks": [READ] * 60, "end": "length", "rate": 300}, DONE)
    assert (turn.answer, turn.of_type("tool/call")) == (ANSWER, [])


def test_a_ceiling_ends_the_turn_before_the_next_request(dsh):
    dsh.home.configure(budget={"max_requests": 2})
    turn = dsh.turn(READ)
    assert (turn.ending, len(turn.requests)) == ("error", 2)
    assert "budget.max_requests" in turn.error["message"]


STOP_AT_THE_SEAM = """
export const inject = ['agents']
export function apply(ctx) {
  ctx.on('llm/stream', (request, next) => {
    if (JSON.stringify(request.messages.at(-1)).includes('repeat itself'))
      setTimeout(() => ctx.agents.get(request.sessionId).cancel({ kind: 'user' }), 200)
    return next()
  })
}
"""


def test_a_stop_after_a_cut_stores_the_trimmed_text_and_its_row(home):
    (home.root / "stop.mjs").write_text(STOP_AT_THE_SEAM)
    with home.sdk(rows=[guard_row(), {"insert": [{"id": "stop", "name": (home.root / "stop.mjs").as_uri()}]}]) as dsh:
        turn = dsh.turn(
            {"blocks": [{"reasoning": PLAN}, {"text": ANSWER_LOOP["text"]}], "rate": 400}, {"wait": 600, **DONE}
        )
    assert (turn.ending, turn.answer, len(turn.requests)) == ("aborted", LEAD + UNIT, 2)
    stream = turn.of_type("assistant/message")[0]["stream"]
    assert [mark["kind"] for record in stream for mark in record.get("chunk", {}).get("guard", ())] == ["cut"]


@pytest.mark.parametrize(
    ("python", "ending", "requests"), [("/no/such/python", "error", 0), (sys.executable, "completed", 1)]
)
def test_a_required_guard_lets_no_request_out_while_it_is_down(home, python, ending, requests):
    with home.sdk(rows=[guard_row(), {"id": "guard", "config": {"python": python, "required": True}}]) as dsh:
        turn = dsh.turn(DONE)
    assert (turn.ending, len(turn.requests)) == (ending, requests)
    assert ending == "completed" or python in turn.error["message"]


def test_an_sdk_caller_can_see_that_a_turn_was_not_guarded(home):
    with home.sdk(rows=[guard_row("/no/such/python")]) as dsh:
        turn = dsh.turn(DONE)
    (mark,) = turn.of_type("assistant/message")[0]["stream"][-1]["chunk"]["guard"]
    assert (turn.answer, mark["kind"], "/no/such/python" in mark["why"]["en"]) == (ANSWER, "down", True)
