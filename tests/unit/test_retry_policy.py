import pytest

from dsh_guard.protocol import End, Failure, Inject, Pass, RetryLater, Splice, WaitCancelled, Watch
from dsh_guard.sidecar.process import AwakeClock
from tests.support.policy import Policy
from tests.support.replies import LEAD, PLAN

BUSY = Failure("Service Unavailable", "SERVER", 503)


@pytest.mark.parametrize(("surface", "minutes"), [("web", 30), ("headless", 10), ("sdk", 10)])
def test_an_outage_is_ridden_out_with_jittered_backoff(surface, minutes):
    delays, last = Policy(surface=surface).keep_failing("Service Unavailable", 503)
    assert sum(delays) == pytest.approx(minutes * 60, abs=1)
    assert delays[0] < 1 < 50 < max(delays) < 70
    assert delays != Policy(surface=surface, seed=1).keep_failing("Service Unavailable", 503)[0]
    assert last.message.startswith("Service Unavailable")


def test_a_quota_window_with_no_reset_time_is_polled_sparsely_for_twelve_hours():
    delays, _ = Policy().keep_failing("Daily limit reached", 429)
    assert sum(delays) == pytest.approx(12 * 3600, abs=1)
    assert len(delays) < 35


def test_a_named_wait_is_kept_and_does_not_use_up_the_outage():
    policy = Policy()
    decision = policy.fail("Your quota will reset after 8h", 429)
    assert 0 < decision.delay_ms - 8 * 3_600_000 < 1000
    policy.time += 8 * 3600
    assert sum(policy.keep_failing("Service Unavailable", 503)[0]) == pytest.approx(1800, abs=1)


@pytest.mark.parametrize(("surface", "wait"), [("web", "13h"), ("headless", "11m")])
def test_a_named_wait_beyond_the_limit_fails_at_once_and_says_when_to_come_back(surface, wait):
    delays, last = Policy(surface=surface).keep_failing(f"Rate limit. Try again in {wait}", 429)
    assert delays == []
    assert "Come back at 2027-01-1" in last.message


@pytest.mark.parametrize("seed", range(5))
def test_a_probe_is_three_slow_tries_within_a_minute(seed):
    delays, _ = Policy(seed=seed).keep_failing("Insufficient balance", 429)
    assert len(delays) == 3
    assert 30 < sum(delays) < 60


def test_after_good_replies_a_probe_goes_on_sparsely():
    policy = Policy()
    policy.stream("Fine.")
    delays, _ = policy.keep_failing("Insufficient balance", 429)
    assert sum(delays) == pytest.approx(1800, abs=1)
    assert len(delays) < 25


def test_a_route_that_never_connected_is_reported_within_a_minute():
    policy = Policy()
    delays, last = policy.keep_failing("Connection error.", code="TRANSPORT")
    assert sum(delays) < 45
    assert "base URL" in last.message
    policy.stream("Fine.")
    policy.end_turn("completed")
    assert sum(policy.keep_failing("Connection error.", code="TRANSPORT")[0]) > 1700


def test_time_that_the_machine_slept_does_not_count():
    monotonic = [0.0]
    clock = AwakeClock(lambda: monotonic[0])
    for step in (1, 1, 8 * 3600, 1):
        monotonic[0] += step
        clock.tick()
    assert clock.now().awake < 15


def test_what_is_kept_of_a_broken_stream():
    assert isinstance(Policy().fail("terminated", text="Well, the"), RetryLater)
    assert isinstance(Policy().fail("terminated", text=LEAD), Splice)
    assert Policy().fail("Invalid API key", text=LEAD).fail_again
    assert isinstance(Policy().fail("content_filter", text=LEAD), End)
    assert PLAN.strip() in Policy().fail("terminated", text=PLAN + LEAD * 2, kind="reasoning").aside


def test_a_wait_too_long_to_be_quiet_commits_the_text_first():
    decision = Policy().fail("Rate limit. Try again in 40s", 429, text=LEAD)
    assert (type(decision), decision.commit, decision.fail_again) == (Inject, True, True)


def test_attempts_that_break_after_much_output_draw_on_the_budget():
    policy = Policy()
    thinking = " ".join(str(n * 7919) for n in range(200))
    assert [type(policy.fail("terminated", text=thinking, kind="reasoning")) for _ in range(7)] == [RetryLater] * 6 + [
        End
    ]


def test_time_spent_delivering_is_no_outage():
    policy = Policy(surface="headless")
    policy.fail("Service Unavailable", 503)
    policy.time += 11 * 60
    assert isinstance(policy.fail("terminated", text=PLAN + LEAD * 2, kind="reasoning"), RetryLater)


def test_context_overflow_is_left_to_the_host():
    assert isinstance(Policy().fail("too long", 400, "CONTEXT_WINDOW_EXCEEDED"), Pass)


def test_each_stall_doubles_the_silence_allowed():
    policy = Policy()
    for _ in range(3):
        policy.fail("The stream timed out", code="TIMEOUT", text="A")
    assert [(watch.first_s, watch.later_s) for watch in policy.out(Watch)] == [(600, 300), (1200, 600), (2400, 1200)]


def test_follow_ups_have_a_grace_period_a_cooldown_and_a_cap_that_only_the_user_resets():
    policy = Policy()
    delays = []
    while follow_up := policy.end_turn("error", BUSY):
        delays.append(follow_up.delay_ms)
        policy.time += follow_up.delay_ms / 1000
        policy.tool("read", str(policy.time))
    assert delays == [5000, 20_000, 20_000]
    policy.prompt("Once more, please.")
    assert policy.end_turn("error", BUSY)


def test_nothing_follows_what_should_not_be_followed():
    assert Policy().end_turn("max-tokens")
    assert not Policy().end_turn("aborted")
    assert not Policy().end_turn("error", Failure("Invalid API key", "AUTH", 401))
    assert not Policy(surface="headless").end_turn("interrupted")
    assert not Policy({"retry.follow_up": False}).end_turn("max-tokens")
    assert not Policy({"enabled": False}).end_turn("max-tokens")
    cancelled, exhausted = Policy(), Policy()
    cancelled.guard.on_event(WaitCancelled("s"))
    exhausted.keep_failing("Service Unavailable", 503)
    assert not cancelled.end_turn("error", BUSY)
    assert not exhausted.end_turn("error", BUSY)


def test_an_interrupted_turn_resumes_if_recent_and_is_otherwise_offered():
    recent = Policy().end_turn("interrupted", age_s=14 * 60, last_tool="unknown")
    assert recent.delay_ms == 5000
    assert "did not report back" in recent.note
    assert Policy().end_turn("interrupted", age_s=16 * 60).delay_ms is None
    assert Policy().end_turn("interrupted", last_tool="asked-user").delay_ms is None
