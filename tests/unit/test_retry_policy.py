"""Failures, waits and follow-ups, over whole turns."""

from email.utils import formatdate

import pytest

from dsh_guard.protocol import Failure, Usage, WaitCancelled
from dsh_guard.sidecar.process import AwakeClock
from dsh_guard.storage.entries import TurnReport
from tests.support.policy import EPOCH, Policy
from tests.support.replies import ANSWER, BUSY, CAPPED, DONE, LEAD, PLAN, READ, REST, WHOLE, essay, limited

OUTAGE = Failure("Service Unavailable", "SERVER", 503)
BAD_KEY = {"status": 401, "message": "Incorrect API key provided"}
UNREACHABLE = {"message": "Connection error.", "code": "TRANSPORT"}
DOUBTFUL = {"status": 429, "message": "Insufficient balance"}


@pytest.mark.parametrize(("surface", "minutes"), [("web", 30), ("interactive", 30), ("headless", 10), ("sdk", 10)])
def test_an_outage_is_ridden_out_with_jittered_backoff(surface, minutes):
    turn = Policy(surface=surface).turn(BUSY)
    assert sum(turn.waits) == pytest.approx(minutes * 60, abs=1)
    assert turn.waits[0] < 1 < 50 < max(turn.waits) < 70
    assert turn.waits != Policy(surface=surface, seed=1).turn(BUSY).waits
    assert turn.error.startswith("Service Unavailable")
    assert turn.follow_up is None


def test_a_quota_window_with_no_reset_time_is_polled_sparsely_for_twelve_hours():
    waits = Policy().turn({"status": 429, "message": "Daily limit reached"}).waits
    assert sum(waits) == pytest.approx(12 * 3600, abs=1)
    assert len(waits) < 35


def test_a_named_wait_is_kept_and_does_not_use_up_the_outage():
    first, *rest = Policy().turn({"status": 429, "message": "Your quota will reset after 8h"}, BUSY).waits
    assert 0 < first - 8 * 3600 < 1
    assert sum(rest) == pytest.approx(1800, abs=1)


@pytest.mark.parametrize("header", ["40", formatdate(EPOCH + 40, usegmt=True)])
def test_a_retry_after_header_is_kept(header):
    turn = Policy().turn({"status": 429, "message": "Too many requests", "facts": {"retry_after": header}}, DONE)
    assert 40 < turn.waits[0] < 41


@pytest.mark.parametrize(("surface", "seconds", "setting"), [("web", 46_800, "quota_hours"), ("headless", 660, "unattended_minutes")])  # fmt: skip
def test_a_wait_beyond_the_limit_fails_at_once_and_names_the_time_and_the_setting(surface, seconds, setting):
    turn = Policy(surface=surface).turn(limited(seconds))
    assert turn.waits == []
    assert "Come back at 2027-01-1" in turn.error
    assert f"retry.{setting}" in turn.error
    assert (turn.report.status, turn.report.come_back) == ("later", EPOCH + seconds)


@pytest.mark.parametrize("seed", range(5))
def test_a_probe_is_three_slow_tries_within_a_minute(seed):
    waits = Policy(seed=seed).turn(DOUBTFUL).waits
    assert len(waits) == 3
    assert 30 < sum(waits) < 60


def test_after_good_replies_a_probe_goes_on_sparsely():
    waits = Policy().turn(READ, DOUBTFUL).waits
    assert sum(waits) == pytest.approx(1800, abs=1)
    assert len(waits) < 25


def test_a_route_that_never_connected_is_reported_within_a_minute_and_one_that_did_is_remembered():
    policy = Policy()
    turn = policy.turn(UNREACHABLE)
    assert sum(turn.waits) < 45
    assert "base URL" in turn.error
    policy.turn(DONE)
    policy.restart()
    assert sum(policy.turn(UNREACHABLE).waits) > 1700


def test_time_that_the_machine_slept_does_not_count():
    monotonic = [0.0]
    clock = AwakeClock(lambda: monotonic[0])
    for step in (1, 1, 8 * 3600, 1):
        monotonic[0] += step
        clock.tick()
    assert clock.now().awake < 15


def test_what_is_kept_of_a_broken_stream():
    assert Policy().turn({"text": "Well, the", "end": "reset"}, DONE).answer == ANSWER
    assert Policy().turn({"text": LEAD, "end": "reset"}, limited(3000), {"text": REST}).messages == [WHOLE]
    assert PLAN.strip() in Policy().turn({"reasoning": PLAN + essay(9), "end": "reset"}, DONE).notes[0]
    failed = Policy().turn({"text": LEAD, **BAD_KEY})
    assert (failed.ending, failed.answer, failed.rows) == ("error", LEAD, ["gave-up"])


EXPLAINED = {"message": "Declined: this could enable harm.", "code": "PI_AI_ERROR", "facts": {"usage": Usage(900, 40), "url": "https://provider.example/v1/messages"}}  # fmt: skip


@pytest.mark.parametrize("refusal", [{"end": "refusal"}, EXPLAINED], ids=["stock", "explained"])
@pytest.mark.parametrize("before", [[], [CAPPED]], ids=["first part", "continuation"])
def test_nothing_of_a_refused_reply_runs_or_stays(refusal, before):
    turn = Policy({"retry.fallback": ["q/m"]}).turn(*before, {"blocks": [{"text": REST}, READ], **refusal})
    assert (turn.ending, turn.messages, turn.ran) == ("error", [LEAD] if before else [], [])
    assert (len(turn.requests), turn.offers, turn.report.cause) == (len(before) + 1, 0, "content-filter")


def test_calls_of_a_failed_reply_run_only_after_a_broken_connection():
    assert len(Policy().turn({**READ, "end": "reset"}, DONE).ran) == 1
    assert Policy().turn({**READ, "message": "Something odd happened"}, DONE).ran == []


def test_attempts_that_break_after_much_output_draw_on_the_budget():
    assert len(Policy().turn({"reasoning": essay(9), "end": "reset"}).requests) == 7


def test_time_spent_delivering_is_no_outage():
    policy = Policy(surface="headless")

    def slowly(_):
        policy.time += 11 * 60
        return {"reasoning": essay(9), "end": "reset"}

    assert policy.turn(BUSY, slowly, DONE).answer == ANSWER


def test_context_overflow_is_left_to_the_host_and_costs_a_continuation_nothing():
    overflow = {"status": 400, "message": "too long", "code": "CONTEXT_WINDOW_EXCEEDED"}
    policy = Policy()
    assert policy.turn(overflow).error == "too long"
    policy.other_plugin = lambda _: True
    assert policy.turn(CAPPED, overflow, {"text": REST}).messages == [WHOLE]


def test_other_plugins_are_asked_before_a_long_wait_or_giving_up_and_not_before_a_short_one():
    policy = Policy()
    policy.other_plugin = lambda _: True
    for replies in ([BAD_KEY], [limited(60)]):
        turn = policy.turn(*replies, DONE)
        assert (turn.answer, turn.waits, turn.rows, turn.offers) == (ANSWER, [], [], 1)
    assert policy.turn(BUSY, DONE).offers == 0


def test_only_a_stall_doubles_the_silence_allowed_and_a_reply_resets_it():
    stall, gateway = {"text": "A", "end": "stall"}, {"status": 504, "message": "Gateway Timeout", "code": "TIMEOUT"}
    turn = Policy().turn(*[gateway] * 6, stall, stall, READ, DONE)
    assert [request.watch for request in turn.requests] == [(600, 300)] * 7 + [(1200, 600), (2400, 1200), (600, 300)]


@pytest.mark.parametrize("how", ["here", "everywhere"])
def test_switching_the_guard_off_ends_a_countdown(how):
    policy = Policy()
    switch = {"here": lambda _: policy.guard.switch("s", enabled=False), "everywhere": lambda _: policy.configure({"enabled": False})}  # fmt: skip
    policy.on_wait = switch[how]
    turn = policy.turn(limited(200))
    assert (len(turn.requests), turn.incidents) == (1, ["retried", "cancelled"])


def test_the_report_adds_up_every_attempt_and_wait():
    turn = Policy().turn(
        limited(20), {"text": LEAD, "end": "reset"}, {"text": REST, "facts": {"usage": Usage(1200, 70)}}
    )
    report = turn.report
    assert (report.status, report.requests, report.models, report.estimated) == ("finished", 3, ("p/m",), True)
    assert (report.input_tokens, report.output_tokens > 70 + len(LEAD) / 5) == (2200, True)
    assert report.waited_s == pytest.approx(sum(turn.waits), abs=0.2)
    assert Policy().turn(DONE).report.estimated is False


def test_a_host_that_goes_during_a_wait_is_recorded_as_that():
    policy, reports = Policy(), []

    def shut_down(_):
        policy.guard.shut_down()
        reports.extend(entry for entry in policy.drain() if isinstance(entry, TurnReport))
        return "cancel"

    policy.on_wait = shut_down
    policy.turn(limited(200))
    assert (reports[-1].cause, reports[-1].status) == ("killed-in-wait", "later")


def test_follow_ups_have_a_grace_period_a_cooldown_and_a_cap_that_only_the_user_resets():
    policy, delays = Policy(), []
    while follow_up := policy.end_turn("error", OUTAGE).follow_up:
        delays.append(follow_up.delay_ms)
        policy.time += follow_up.delay_ms / 1000
    assert delays == [5000, 20_000, 20_000]
    policy.turn({**DONE, "stop": True})
    assert policy.end_turn("error", OUTAGE).follow_up


def test_a_turn_that_a_follow_up_rescued_is_counted():
    policy = Policy()
    policy.end_turn("interrupted")
    assert policy.turn(DONE, prompt=None).counts == ["recovered"]


def test_nothing_follows_what_should_not_be_followed():
    assert Policy().end_turn("max-tokens").follow_up
    assert not Policy().end_turn("aborted").follow_up
    assert not Policy().end_turn("error", Failure("Invalid API key", "AUTH", 401)).follow_up
    assert not Policy(surface="headless").end_turn("interrupted").follow_up
    assert not Policy({"retry.follow_up": False}).end_turn("max-tokens").follow_up
    assert not Policy({"enabled": False}).end_turn("max-tokens").follow_up
    cancelled = Policy()
    cancelled.on_wait = lambda _: "cancel"
    turn = cancelled.turn(BUSY)
    assert (turn.follow_up, turn.incidents) == (None, ["retried", "cancelled"])


def test_an_interrupted_turn_resumes_if_recent_and_is_otherwise_offered():
    recent = Policy().end_turn("interrupted", age_s=14 * 60, last_tool="unknown").follow_up
    assert recent.delay_ms == 5000
    assert "did not report back" in recent.note
    assert Policy().end_turn("interrupted", age_s=16 * 60).follow_up.delay_ms is None
    assert Policy().end_turn("interrupted", last_tool="asked-user").follow_up.delay_ms is None


def test_a_cancelled_resume_is_only_offered_after_a_restart():
    policy = Policy()
    policy.end_turn("interrupted", turn=4)
    policy.guard.on_event(WaitCancelled("s"))
    policy.drain()
    policy.memos.clear()  # DSH itself restarted
    policy.restart()
    assert policy.end_turn("interrupted", turn=4).follow_up.delay_ms is None
    assert policy.end_turn("interrupted", turn=5).follow_up.delay_ms == 5000
