"""Fallback models, over whole turns."""

import pytest

from dsh_guard.protocol import Model
from tests.support.policy import Policy
from tests.support.replies import ANSWER, ANSWER_LOOP, BUSY, DONE, LEAD, READ, REST, THINKING_LOOP, UNIT, WHOLE, limited

NO_CREDIT = {"status": 402, "message": "Insufficient Balance"}
CHAIN = {"retry.fallback": ["q/m", "r/m"]}


def by_route(**replies):
    return lambda request: replies.get(request.route[0], DONE)


@pytest.mark.parametrize(
    "failure",
    [NO_CREDIT, {"status": 401, "message": "Bad API key"}, {"status": 404, "message": "Model not found"}, limited(900), {"status": 429, "message": "Daily limit reached"}],
)  # fmt: skip
def test_a_lasting_failure_switches_at_once_and_only_to_a_model_that_was_named(failure):
    turn = Policy(CHAIN).turn(by_route(p=failure))
    assert (turn.answer, turn.routes, turn.waits) == (ANSWER, ["p/m", "q/m"], [])
    assert (turn.rows, turn.counts, turn.report.models) == (["switched"], ["switched"], ("p/m", "q/m"))
    assert set(Policy().turn(failure).routes) == {"p/m"}


def test_an_outage_switches_after_a_minute_in_the_middle_of_an_answer():
    turn = Policy(CHAIN).turn({"text": LEAD, "end": "reset"}, by_route(p=BUSY, q={"text": REST}))
    assert turn.messages == [WHOLE]
    assert 60 <= turn.requests[-1].time < 120


@pytest.mark.parametrize("failure", [{"text": "No", "end": "refusal"}, {"status": 400, "message": "Invalid value for 'n'"}, limited(20)])  # fmt: skip
def test_what_another_model_should_not_get(failure):
    assert "q/m" not in Policy(CHAIN).turn(failure, DONE).routes


@pytest.mark.parametrize(
    "fault", [THINKING_LOOP, {"text": " "}, READ, {"text": '{"name": "read", "arguments": {"file_path": "a"}}'}],
    ids=["loop", "silence", "stuck", "leak"],
)  # fmt: skip
def test_another_model_is_the_last_step_before_giving_up(fault):
    policy = Policy(CHAIN)
    turn = policy.turn(by_route(p=fault))
    assert (turn.answer, turn.routes.count("q/m"), turn.routes.count("p/m") > 2) == (ANSWER, 1, True)
    assert policy.turn(DONE).routes == ["p/m"]
    assert Policy(CHAIN).turn(fault).ending != "completed"


def test_a_looping_answer_is_finished_by_the_next_model():
    again = {"text": UNIT * 99}
    assert Policy(CHAIN).turn(ANSWER_LOOP, by_route(p=again, q={"text": REST})).answer == LEAD + UNIT + REST


@pytest.mark.parametrize(("model", "load"), [(Model("q/m", window=8000), {"tokens": 7000}), (Model("q/m", images=False), {"images": True})])  # fmt: skip
def test_a_model_that_cannot_take_the_request_is_skipped(model, load):
    assert Policy(CHAIN, models=[model], load=load).turn(by_route(p=NO_CREDIT)).routes == ["p/m", "r/m"]


@pytest.mark.parametrize(("failure", "seconds"), [(NO_CREDIT, 600), (limited(3000), 3000)])
def test_subagents_follow_and_the_first_model_returns(failure, seconds):
    policy = Policy(CHAIN)
    policy.turn(by_route(p=failure))
    policy.time = seconds - 5
    assert policy.turn(DONE, session=policy.subagent("child")).routes == ["q/m"]
    turn = policy.turn({**READ, "seconds": 10}, DONE)
    assert (turn.routes, turn.rows, len(turn.notes)) == (["q/m", "p/m"], ["switched"], 1)


def test_if_every_route_fails_it_waits_for_the_one_that_comes_back_first():
    turn = Policy(CHAIN).turn(limited(5000), limited(400), NO_CREDIT, DONE)
    assert turn.routes == ["p/m", "q/m", "r/m", "q/m"]
    assert (turn.answer, round(sum(turn.waits), -1)) == (ANSWER, 400)


def test_one_clock_runs_over_the_whole_chain():
    policy = Policy(CHAIN, surface="headless")
    turn = policy.turn(BUSY)
    assert (turn.ending, set(turn.routes)) == ("error", {"p/m", "q/m", "r/m"})
    assert 500 < policy.time < 700
    assert len(turn.requests) < 70
    assert len(Policy(CHAIN).turn(NO_CREDIT).requests) == 3


@pytest.mark.parametrize("seconds", [0.3, 90])
def test_routes_that_are_back_before_the_other_has_failed_do_not_take_turns_for_ever(seconds):
    policy = Policy(CHAIN | {"retry.return_minutes": 1}, surface="headless")

    def slowly(_):
        policy.time += seconds
        return limited(0.2)

    assert policy.turn(slowly).ending == "error"
    assert policy.time < 1000
