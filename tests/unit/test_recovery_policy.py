import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.language import language_of
from dsh_guard.protocol import Abort, Allow, End, Inject, Memo, Pass, SessionOpen, Splice
from dsh_guard.storage.entries import Incident, Remark
from tests.support.policy import Policy
from tests.support.replies import LEAD, PLAN, REST, UNIT

FILLER = PLAN + "OK.\n" * 200


def test_a_handlers_cap_and_the_shared_budget_both_hold():
    policy = Policy({"auto_continue.max_continues": 2})
    assert [type(policy.stream(LEAD, finish="max-tokens")) for _ in range(3)] == [Splice, Splice, End]
    assert [type(policy.stream(FILLER, "reasoning", "max-tokens")) for _ in range(5)] == [Inject] * 4 + [End]


def test_only_a_new_tool_result_is_progress():
    policy = Policy({"budget.in_a_row": 1})
    assert isinstance(policy.stream(), Inject)
    policy.tool("read", "a")
    assert isinstance(policy.stream(), Inject)
    policy.tool("read", "a")
    assert isinstance(policy.stream(), End)


def test_subagents_draw_on_the_users_message_and_their_task_refills_nothing():
    policy = Policy({"budget.per_message": 2})
    endings = []
    for child in "abc":
        policy.guard.on_event(SessionOpen(child, parent="s"))
        policy.prompt("Do a part.", child)
        endings.append(type(policy.stream(session=child)))
    assert endings == [Inject, Inject, End]
    policy.prompt("Try again, please.")
    assert isinstance(policy.stream(), Inject)


def test_a_remembered_budget_is_not_refilled():
    policy = Policy()
    policy.guard.on_event(SessionOpen("s", memo=Memo(in_a_row=6)))
    assert isinstance(policy.stream(LEAD, finish="max-tokens"), End)


FAULTS = [
    lambda policy: policy.stream(FILLER, "reasoning", "max-tokens"),
    lambda policy: policy.stream(LEAD + UNIT * 50, finish="max-tokens"),
    lambda policy: policy.stream(LEAD, finish="max-tokens"),
    lambda policy: policy.stream(PLAN, "reasoning", "max-tokens"),
    lambda policy: policy.stream('{"a": "b', "tool-call", "max-tokens"),
    lambda policy: policy.stream(),
]


@given(st.lists(st.sampled_from(FAULTS), min_size=7, max_size=7))
def test_any_mix_of_faults_ends_within_the_budget_and_nothing_follows(faults):
    policy = Policy()
    endings = [decision for fault in faults if isinstance(decision := fault(policy), End)]
    assert endings[0].reason != "completed"
    assert policy.end_turn("max-tokens") is None


def test_thinking_that_is_capped_again_lowers_the_effort_and_keeps_all_of_it():
    policy = Policy()
    levels = {"effort": "high", "efforts": ["off", "low", "high", "max"]}
    decisions = [policy.stream(f"Thought {n}.", "reasoning", "max-tokens", **levels) for n in range(4)]
    assert [decision.effort for decision in decisions] == ["", "low", "off", "off"]
    assert all(f"Thought {n}." in decisions[-1].aside for n in range(4))
    assert Policy().stream(PLAN, "reasoning", "max-tokens").effort == ""


@pytest.mark.parametrize(
    ("prompt", "language"),
    [("帮我修一下 parse_date 函数", "zh"), ("What does 好 mean in this file?", "en"), ("继续", "zh"), ("ok", None)],
)
def test_language(prompt, language):
    assert language_of(prompt) == language


def test_notes_follow_the_conversation_unless_told_otherwise():
    policy = Policy(prompt="请写一份部署指南")
    policy.prompt("ok")
    assert "请接着写" in policy.stream(LEAD, finish="max-tokens").note
    assert "Write the rest" in Policy({"language": "en"}, prompt="请写一份指南").stream(LEAD, finish="max-tokens").note


def test_custom_wording_is_used_as_typed_and_the_tail_is_still_quoted():
    decision = Policy({"auto_continue.text": "More {please}", "auto_continue.summary": "{x}"}).stream(
        LEAD, finish="max-tokens"
    )
    assert decision.note.startswith("More {please}")
    assert decision.note.endswith("a separate report. ")
    assert decision.marks[0].summary.zh == "{x}"


def test_warn_only_records_and_does_not_cut():
    policy = Policy({"warn_only": True})
    assert isinstance(policy.stream(LEAD + UNIT * 500), Pass)
    assert not policy.out(Abort)
    assert [incident.kind for incident in policy.out(Incident)] == ["warned"]


def test_without_trimming_the_text_stays():
    text = LEAD + UNIT * 20
    assert Policy({"dupguard.trim": False}).stream(text, finish="max-tokens").trim.keep == len(text)


def test_a_loop_that_the_model_left_by_itself_is_not_trimmed():
    policy = Policy()
    decision = policy.stream(LEAD + UNIT * 20 + REST)
    assert (type(decision), decision.trim) == (Pass, None)
    assert "left its loop" in policy.out(Remark)[0].text


@pytest.mark.parametrize(
    "text",
    [
        UNIT * 300,
        "".join(f"Check {n} shows that the cache is still the likely cause.\n" for n in range(200)),
        "0" * 9000,
        "\n" * 9000,
    ],
    ids=["exact", "counter", "digits", "flood"],
)
def test_not_a_loop_allows_that_repetition_in_that_conversation_only(text):
    policy = Policy()
    policy.guard.allow(Allow("s", policy.stream(LEAD + text, finish="max-tokens").marks[0].unit))
    assert isinstance(policy.stream(LEAD + text), Pass)
    assert isinstance(policy.stream(LEAD + text, finish="max-tokens", session="other"), Splice)


def test_a_switched_off_handler_says_why_it_did_nothing():
    policy = Policy({"auto_continue.enabled": False})
    assert isinstance(policy.stream(LEAD, finish="max-tokens"), Pass)
    assert "handler is off" in policy.out(Remark)[0].text


@pytest.mark.parametrize("cycle", ["A", "AB", "ABC", "AAB"])
def test_a_tool_cycle_gets_one_note_and_then_ends_the_turn(cycle):
    policy = Policy()
    decisions = [type(policy.tool(name)) for name in cycle * 8]
    assert [kind for kind in decisions if kind is not Pass] == [Inject, End]
    assert decisions[-1] is End


def test_a_reworded_caption_does_not_hide_a_cycle():
    policy = Policy()
    decisions = [policy.tool("bash", arguments=f'{{"command": "ls", "description": "try {n}"}}') for n in range(8)]
    assert isinstance(decisions[-1], End)


def test_edit_and_check_rounds_and_slow_polling_are_no_cycle():
    policy = Policy()
    for n in range(30):
        assert isinstance(policy.tool("edit", arguments=f'{{"n": {n}}}'), Pass)
        assert isinstance(policy.tool("test", "1 failed"), Pass)
    for _ in range(30):
        assert isinstance(policy.tool("sleep", seconds=10), Pass)
        assert isinstance(policy.tool("status", "pending"), Pass)
