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
    ("repeated-calls", "stop", "<400> InvalidParameter: Repetitive tool calls detected in the conversation history"),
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
    ("model-not-found", "stop", "404 model 'x' not found"),
    ("model-not-found", "probe", "500 model 'x' not found"),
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
    ("bad-key", "probe", "500 request failed with status code: 401"),
    ("bad-request", "stop", "<400> Algo.InvalidParameter: no"),
    ("request-too-large", "stop", "429 Rate limit reached: Limit 7000, Used 0, Requested ~12903. Try again in 50s"),
    ("rate-limit", "retry", "429 Rate limit reached: Limit 7000, Used 6000, Requested 2000"),
    ("rate-limit", "retry", "429 Too many requests (not your usage limit)"),
    ("quota-window", "wait", "429 Minute limit: 0 / 1600 tokens. Day limit: 2105 / 10 tokens"),
    ("bad-request", "stop", "500 Value is not callable: null at row 49, column 79"),
    ("no-credit", "stop", "402 This needs more credits. Create a key with a higher monthly limit"),
    ("quota-window", "wait", "402 Daily limit reached"),
    ("passing-fault", "probe", "400 server error, please try again"),
    ("bad-request", "stop", "400 Shorten the name and try again"),
    ("bad-request", "stop", "400 Names are case-sensitive"),
    ("server-error", "retry", "500 Upstream error"),
    ("server-error", "retry", "502 Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON"),
    ("server-error", "retry", "500 Internal service error: database is locked"),
    ("connection", "retry", "503 Service Unavailable: upstream connection terminated"),
    ("overloaded", "retry", "503 We are overloaded today"),
    ("rate-limit", "retry", "429 触发RPM限流，充值可提高上限"),
    ("bad-key", "stop", "OpenAI API error (401): who are you?"),
    ("bad-request", "stop", '{"error":{"code":400,"message":"No."}}'),
    ("bad-generation", "probe", "Provider stopped with: UNEXPECTED_TOOL_CALL"),
    ("passing-fault", "probe", "400 This model is unavailable"),
    ("account-blocked", "stop", "429 You have used all available credits, or reached the monthly limit"),
    ("rate-limit", "retry", "429 Slowed under the Fair Usage Policy"),
    ("unknown", "probe", "The gerbils have escaped"),
]


@pytest.mark.parametrize(("cause", "action", "message"), MESSAGES)
def test_wording_and_status_outrank_the_hosts_code(cause, action, message):
    found = classify(Failure(message, "PI_AI_ERROR"), Retry(), NOW)
    assert (found.cause, found.action) == (cause, action)


@pytest.mark.parametrize(("status", "cause"), [(400, "context-overflow"), (429, "rate-limit")])
def test_the_hosts_guess_of_an_overflow_needs_a_status_that_fits(status, cause):
    assert classify(Failure(f"{status} Too many tokens", "CONTEXT_WINDOW_EXCEEDED"), Retry(), NOW).cause == cause


def test_every_cause_has_an_example():
    assert {cause.name for cause in CAUSES} <= {cause for cause, _, _ in MESSAGES}


@pytest.mark.parametrize("cause", CAUSES, ids=lambda cause: cause.name)
def test_no_cause_takes_a_passing_failure_for_a_lasting_one(cause):
    """Each cause alone, so that the order of the table hides nothing."""
    alone = Retry(disabled_builtins=tuple(other.name for other in CAUSES if other is not cause))
    # Under a 429, talk of money is the one overlap that is meant: the order decides it.
    passing = [text for name, action, text in MESSAGES if action != "stop" and name != "quota-or-rate-limit"]
    assert [m for m in passing if classify(Failure(m, "SERVER"), alone, NOW).action == "stop"] == []


@pytest.mark.parametrize(("status", "code"), [(500, "SERVER"), (503, "SERVER"), (429, "RATE_LIMIT"), (None, "SERVER")])
@pytest.mark.parametrize(
    "message",
    [
        "The moderation backend did not answer",
        "Worker for this project was terminated",
        "Could not allocate a slot: context size 8192",
        "Model not found on this replica",
        "Decoder state must be initialised",
        "Unsupported frame from peer",
        "Session token expired between gateway and worker",
        "Upstream said: invalid API key",
        "Failed to check whether there is insufficient balance",
        "Your account is locked for a moment, try again in 5 seconds",
        "Backend returned 403",
        "Your account has been suspended for too many requests",
        "数据表已锁定",
        "审核服务异常",
    ],
)
def test_what_dsh_would_retry_is_not_stopped_on_doubtful_wording(message, status, code):
    assert classify(Failure(message, code, status), Retry(), NOW).action != "stop"


@pytest.mark.parametrize(
    "message",
    [
        "The model refused to complete the request",
        "This request was declined under the Usage Policy, as it concerns network intrusion.",
        *(
            f"Provider stopped with: {reason}"
            for reason in (
                *("SAFETY", "RECITATION", "BLOCKLIST", "SPII", "PROHIBITED_CONTENT", "LANGUAGE", "IMAGE_SAFETY"),
                *("IMAGE_RECITATION", "IMAGE_PROHIBITED_CONTENT", "sensitive", "guardrail_intervened"),
                "content_filtered",
            )
        ),
        "Unhandled stop reason: MODEL_ARMOR",
        "Provider finish_reason: sensitive",
        "Response incomplete: content_filter",
        "DeepSeek Messages stream: unsupported stop reason refusal",
        "DeepSeek Messages stream: unsupported stop reason content_filter",
    ],
)
def test_refusals_as_each_adapter_words_them(message):
    found = classify(Failure(message, "PI_AI_ERROR"), Retry(), NOW)
    assert (found.cause, found.action, found.broken_connection) == ("content-filter", "stop", False)


@pytest.mark.parametrize(
    ("message", "code", "broken"),
    [
        ("terminated", "TRANSPORT", True),
        ("Connection error.", "TRANSPORT", True),
        ("Stream ended without finish_reason", "TRANSPORT", True),
        ("OpenAI Responses stream ended before a terminal response event", "TRANSPORT", True),
        ("DeepSeek Messages stream ended before message_stop", "STREAM_CLOSED", True),
        ("DeepSeek Messages transport failed", "TRANSPORT", True),
        ("pi-ai stream idle timeout after 3000ms", "TIMEOUT", True),
        ("The stream timed out: no output for 90 s", "TIMEOUT", True),
        ("I will not help to hijack a network connection.", "TRANSPORT", False),
        ("Terminated staff's records are not mine to share.", "TRANSPORT", False),
        ("Getting round the login timeout is not something I can do.", "TIMEOUT", False),
        ("Provider stopped with: OTHER", "PI_AI_ERROR", False),
        ("Overloaded", "SERVER", False),
    ],
)
def test_a_connection_is_known_to_be_broken_only_in_the_adapters_own_words(message, code, broken):
    assert classify(Failure(message, code), Retry(), NOW).broken_connection == broken


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("pi-ai stream idle timeout after 300000ms", True),
        ("DeepSeek Messages stream idle timeout", True),
        ("504 upstream stream idle timeout", False),
        ("The stream timed out: no output for 90 s", False),
    ],
)
def test_only_the_hosts_own_timeout_names_the_hosts_setting(message, named):
    hint = classify(Failure(message, "TIMEOUT"), Retry(), NOW).hint
    assert ("streamIdleTimeoutMs" in hint.en, "streamIdleTimeoutMs" in hint.zh) == (named, named)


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
        ("resets at 2027-03-01 02:00:00 GMT", 7200),
        ("resets at 2027-03-01 02:00 (UTC)", 7200),
        ("resets at 2027-03-01 02:00:00 UTC+1", 3600),
        ("resets at 2027-03-01 07:30:00 (GMT+05:30)", 7200),
        ("resets at 2027-02-28 18:00:00 -0800 PST", 7200),
        ("resets on 2027/3/1 1:00 PM UTC", 46_800),
        ("Retry-After: Mon, 01 Mar 2027 02:00:00 GMT", 7200),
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


@pytest.mark.parametrize(
    ("pattern", "message", "applies"),
    [
        ("request idle timeout", "504 Request idle timeout", True),
        ("request idle timeout", "504 Gateway timeout", False),
        ("array id mismatch", "500 Checksum mismatch", False),
        ("error id 1302", "429 Slow down, error id 1302", True),
        ("error id 1302", "429 Slow down, error id 1303", False),
        ("req_8f3a", "500 Lost req_8f3a", True),
        ("req_8f3a", "500 Lost req_77b1", False),
        ("lost, error id: 20270301ab, sorry", "500 Job lost, error id: 20270302cd, sorry", True),
        ("down since 2027-03-01T10:00:00Z, sorry", "503 Shard down since 2027-04-02T11:30:09.5Z, sorry", True),
        ("于2027年3月1日 10:00:00下线", "503 节点于2027年4月2日 11:30:09下线", True),
        ("错误id：2027030110ab，请联系", "500 网络错误，错误id：2027040211cd，请联系客服", True),
        ("failed at 10:00:00", "500 Job failed at 23:59:01", True),
        ("failed at 10:00:00", "500 Job failed at the gateway", False),
    ],
)
def test_ids_and_timestamps_are_ignored_and_nothing_else(pattern, message, applies):
    found = classify(Failure(message), Retry(rules=(Rule(pattern, "stop"),)), NOW)
    assert (found.rule is not None) == applies


@given(st.lists(st.sampled_from(["request", "error", "id", ":", " ", "1302", "10:00:00", "req_1", "x"])).map("".join))
def test_a_rule_matches_its_own_text(text):
    rule = Rule(f"{text}x", "stop", "exact")
    assert classify(Failure(rule.pattern), Retry(rules=(rule,)), NOW).rule == rule


def test_a_suggested_rule_matches_the_next_failure_of_its_kind():
    message = '400: {"message":"Shard \\"a\\" refused sk-abcdefgh12345678 at %s. Request ID: %s"}'
    rule = Rule(redact(wording(message % ("10:00:01", "one1"))), "retry")
    assert classify(Failure(message % ("11:30:02", "two2")), Retry(rules=(rule,)), NOW).rule == rule


def test_a_builtin_can_be_switched_off():
    failure = Failure("500 sensitive words detected")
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
