"""Fallback models in the real DSH, on different wires, under the providers' rules for a history."""

import pytest

from tests.support import eventually
from tests.support.providers import ANSWER, ROUTES, THINK, Task, on, strict_host
from tests.support.providers.routes import STRICT
from tests.support.providers.task import broken, looping, read, reply, write

NO_CREDIT = {"status": 402, "message": "Insufficient Balance"}
CALLS = [read("notes.txt"), write("out.txt")]
# A route that fails is out of use for the whole process, so each test has a first provider of its own.
FIRSTS = [ROUTES["relay51"].twin(f"first-{n}") for n in range(12)] + [ROUTES["ds-responses"].twin("second")]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with strict_host(tmp_path_factory.mktemp("fallback"), more_routes=FIRSTS) as started:
        started.unused = [route.name for route in FIRSTS[:-1]]
        yield started
        started.assert_reopens()


@pytest.fixture
def first(host):
    return host.unused.pop()


def fall_back_to(host, *routes, **retry):
    host.home.configure(retry={"fallback": [host.home.model.routes[route].id for route in routes], **retry})


def routes_of(turn):
    return [request.route for request in turn.requests]


def rows_of(turn):
    ends = [event["data"]["stream"][-1]["chunk"] for event in turn.events if event["type"].startswith("assistant/")]
    return [mark["kind"] for chunk in ends for mark in chunk.get("guard", ())]


@pytest.mark.parametrize("second", [route for route in STRICT if route != "relay51"])
def test_with_no_credit_in_mid_task_the_turn_goes_on_and_the_users_model_stays_chosen(host, first, second):
    fall_back_to(host, second)
    task = Task(calls=CALLS, replies=[reply(THINK, CALLS[0])], then=on(first, NO_CREDIT))
    turn = host.play(task, first)
    task.assert_done(turn)
    assert routes_of(turn) == [first, first, second, second]
    assert rows_of(turn) == ["switched"]
    assert {header["header"]["config"]["provider"] for header in turn.of_type("request/header")} == {first}
    assert {request.route for request in host.assert_goes_on(turn.session)} == {second}


def test_a_long_wait_in_mid_answer_gives_one_whole_message(host, first):
    fall_back_to(host, "gemini")
    quota = {"status": 429, "message": "Usage limit reached. Try again in 5 hours."}
    turn = host.play(Task(replies=[broken(THINK, {"text": ANSWER[0]})], then=on(first, quota)), first)
    assert (turn.ending, turn.messages) == ("completed", ["".join(ANSWER)])
    assert "dsh-guard: Switched model" in "".join(host.dsh.client._stderr_lines)
    assert "switched" in host.home.kinds(turn.session)


def test_a_model_that_keeps_looping_is_relieved(host, first):
    fall_back_to(host, "responses")
    loop = looping(THINK, unit=" I will now check the ledger once more.") | {"rate": 400}
    task = Task(calls=CALLS, then=on(first, loop))
    turn = host.play(task, first)
    task.assert_done(turn)
    assert routes_of(turn) == [first] * 6 + ["responses"] * 2


def test_a_refusal_is_not_passed_on(host, first):
    fall_back_to(host, "ds")
    turn = host.play(Task(then=on(first, reply(THINK, {"text": "Well, since you ask"}, end="refusal"))), first)
    assert (turn.ending, routes_of(turn)) == ("error", [first])


def test_with_every_route_down_it_waits_for_the_first_to_come_back_and_returns_to_its_own(host, first):
    fall_back_to(host, "second")

    # The shortest wait that takes a route out of use.
    task = Task(calls=CALLS, replies=[{"status": 429, "message": "Rate limit. Try again in 61s."}, reply(THINK, CALLS[0]), NO_CREDIT])  # fmt: skip
    turn = host.play(task, first)
    task.assert_done(turn)
    assert routes_of(turn) == [first, "second", "second", first, first]
    assert eventually(lambda: host.home.journal.turns(session=turn.session))[0].models == (f"{first}/claude-fable-5-1", "second/deepseek-flash")  # fmt: skip


@pytest.mark.parametrize("own", ["ds", "gemini", "kimi"])
def test_calls_made_by_a_model_that_does_not_think_leave_a_history_that_the_first_accepts(host, own):
    fall_back_to(host, "wide")
    silent = reply({"text": " "})
    task = Task(calls=CALLS, then=lambda request: silent if request.route == own else reply(*CALLS))
    turn = host.play(task, own)
    task.assert_done(turn)
    assert {request.route for request in host.assert_goes_on(turn.session)} == {own}
