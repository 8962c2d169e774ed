from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.failures.causes import CAUSES
from dsh_guard.failures.classify import classify
from dsh_guard.failures.rules import wording
from dsh_guard.failures.waits import named_wait
from dsh_guard.protocol import Failure
from dsh_guard.settings.schema import Retry, Rule
from dsh_guard.storage.redact import redact

NOW = datetime(2027, 3, 1, tzinfo=UTC).timestamp()

# Each message is worded afresh, in the manner of what providers send.
MESSAGES = [
    ("context-overflow", "stop", "400 The prompt is too long for this model"),
    ("content-filter", "stop", "500 blocked: sensitive_words_detected"),
    ("content-filter", "stop", "Provider finish_reason: content_filter"),
    ("request-too-large", "stop", "429 Request too large for the tokens per minute of your tier"),
    ("not-in-plan", "stop", "429 Quota exceeded for metric free_requests, limit: 0. Retry in 9s"),
    ("concurrency", "retry", "429 Too much concurrency for your balance. Top up your balance for more"),
    ("quota-reset", "wait", "400 Spend limit reached. You will regain access next month"),
    ("account-blocked", "stop", "429 账户已欠费，请充值"),
    ("quota-window", "wait", "403 You have used this billing cycle's allowance"),
    ("quota-window", "wait", "429 今日调用次数已达上限"),
    ("openai-no-credit", "stop", "429 You exceeded your current quota. See https://platform.openai.com/docs"),
    ("rate-limit", "retry", "400 Throttling: slow down"),
    ("rate-limit", "retry", "请求过于频繁"),
    ("quota-or-rate-limit", "probe", '429: {"message":"Insufficient balance"}'),
    ("no-credit", "stop", "500 insufficient balance"),
    ("no-route", "probe", "503 no available channel for this model"),
    ("bad-key", "stop", "500 令牌已过期"),
    ("no-access", "stop", "403 Your region is not supported"),
    ("model-not-found", "stop", "500 model 'x' not found"),
    ("cannot-load", "stop", "500 model requires more system memory than there is"),
    ("bad-generation", "probe", "500 error parsing tool call"),
    ("bad-request", "stop", "500 Jinja Exception: roles must alternate"),
    ("certificate", "stop", "self-signed certificate in chain"),
    ("overloaded", "retry", "400 The engine is overloaded"),
    ("overloaded", "retry", "Provider finish_reason: insufficient_system_resource"),
    ("timeout", "retry", "408 no word"),
    ("broken-stream", "retry", "Stream ended without finish_reason"),
    ("connection", "retry", "connect ECONNREFUSED 127.0.0.1:1"),
    ("passing-fault", "probe", "400 Upstream request failed"),
    ("server-error", "retry", "502 <html><body>Sensitive? Unauthorized? Contact us today</body></html>"),
    ("server-error", "retry", "503: please retry in 403 ms"),
    ("server-error", "retry", "500 Internal server error: permission denied on /var/cache"),
    ("bad-generation", "probe", "500 error parsing tool call: raw='invalid api key, try again in 24 hours'"),
    ("bad-key", "stop", "500 request failed with status code: 401"),
    ("bad-request", "stop", "<400> Algo.InvalidParameter: no"),
    ("request-too-large", "stop", "429 Rate limit reached: Limit 7000, Used 0, Requested ~12903. Try again in 50s"),
    ("rate-limit", "retry", "429 Rate limit reached: Limit 7000, Used 6000, Requested 2000"),
    ("rate-limit", "retry", "429 Too many requests (not your usage limit)"),
    ("quota-window", "wait", "429 Minute limit: 0 / 1600 tokens. Day limit: 2105 / 10 tokens"),
    ("bad-request", "stop", "500 Value is not callable: null at row 49, column 79"),
    ("unknown", "probe", "The gerbils have escaped"),
]


@pytest.mark.parametrize(("cause", "action", "message"), MESSAGES)
def test_wording_and_status_outrank_the_hosts_code(cause, action, message):
    found = classify(Failure(message, "PI_AI_ERROR"), Retry(), NOW)
    assert (found.cause, found.action) == (cause, action)


def test_every_cause_has_an_example():
    assert {cause.name for cause in CAUSES} <= {cause for cause, _, _ in MESSAGES}


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please try again in 174ms.", 0.174),
        ("try again in 7m12s", 432),
        ("Retry after 9 seconds.", 9),
        ("resets in 2 hours and 5 minutes", 7500),
        ("Try again in a minute", 60),
        ("请约 23 秒后重试", 23),
        ("将在 1小时30分钟 后重置", 5400),
        ('{"retryDelay":"26s"}', 26),
        ('{"resets_in_seconds":600}', 600),
        ('"retry_after_ms": 1500', 1.5),
        ("Retry-After: 30", 30),
        ("replenished in 1.00:00:05", 86_405),
        ("resets at 2027-03-01T02:00:00Z", 7200),
        ("限额将在 2027-03-01 09:00:00 重置", 3600),
        (f'"X-RateLimit-Reset":"{int(NOW) + 90}000"', 90),
        ("resets at 2020-01-01T00:00:00Z", None),
        ("resets at 2027-13-45 99:99", None),
        ("At most 20 requests in 1 minute", None),
        ("timed out after 300s", None),
    ],
)
def test_named_waits(message, seconds):
    assert named_wait(message, NOW) == pytest.approx(seconds)


def test_the_header_outranks_the_text_and_a_long_wait_is_a_window():
    found = classify(Failure("Rate limit. Try again in 1s", "RATE_LIMIT", 429, 3_600_000), Retry(), NOW)
    assert (found.action, found.wait_s) == ("wait", 3600)


@pytest.mark.parametrize(
    ("rule", "applies"),
    [
        (Rule("BAD   key", "retry"), True),
        (Rule("bad key", "retry", "exact"), False),
        (Rule("Bad key here. (request id: 999)", "retry", "exact"), True),
        (Rule("bad key", "retry", provider="Relay"), True),
        (Rule("bad key", "retry", provider="other"), False),
        (Rule("bad key", "retry", enabled=False), False),
        (Rule("b.d key", "retry"), False),
        (Rule(" . ", "retry"), False),
    ],
)
def test_user_rules_come_first(rule, applies):
    failure = Failure('401: {"message":"Bad key here (request id: 2027abc)","type":"x"}')
    assert classify(failure, Retry(rules=(rule,)), NOW, "relay").action == ("retry" if applies else "stop")


def test_a_suggested_rule_matches_the_next_failure_of_its_kind():
    message = '400: {"message":"Shard \\"a\\" refused sk-abcdefgh12345678. Request ID: %s"}'
    rule = Rule(redact(wording(message % "one1")), "retry")
    assert classify(Failure(message % "two2"), Retry(rules=(rule,)), NOW).rule == rule


def test_a_builtin_can_be_switched_off():
    failure = Failure("500 sensitive words")
    assert classify(failure, Retry(disabled_builtins=("content-filter",)), NOW).action == "retry"


@given(
    st.text(max_size=200)
    | st.lists(st.sampled_from([m for _, _, m in MESSAGES] + ["9" * 30, "retry in "])).map("".join)
)
def test_any_text_gets_an_action(message):
    found = classify(Failure(message), Retry(), NOW)
    assert found.action in ("retry", "wait", "probe", "stop")
    assert found.wait_s is None or found.wait_s >= 0


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("Incorrect API key provided: %s.", "sk-proj-Ab3dEf6hIj9kLm"),
        ("Authorization: Bearer %s", "abc123def456ghi"),
        ("GET /v1?key=%s&alt=sse", "AIzaSyDabcdefghijklmnop"),
        ('{"api_key":"%s"}', "hunter"),
        ("https://user:%s@relay.example/v1", "letmein"),
        ("bad %s", "0123456789abcdef0123456789abcdef.AbCdEfGh12345678"),
        ("Invalid API key (%s)", "tp-Ab3dEfGh1jKlMnOp"),
        ("无效的令牌：%s", "Zx81kQ09pLm2"),
        ("密钥%s已过期", "sk-Zx81kQ09pLm2"),
        ("key 3f2b8c1e-9a4d-4e7f-b6c5-%s is wrong", "0123456789ab"),
    ],
)
def test_secrets_are_redacted(template, secret):
    assert secret[-6:] not in redact(template % secret)


@pytest.mark.parametrize(
    "text", ["The API key is invalid", "token limit exceeded", "max_tokens: 64000", "task-runner failed"]
)
def test_ordinary_words_are_not_redacted(text):
    assert redact(text) == text
