import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.failures.rules import matching_rule
from dsh_guard.language import Text
from dsh_guard.settings.schema import Rule
from dsh_guard.storage import excerpts
from dsh_guard.storage.entries import Conversation, Incident
from dsh_guard.storage.journal import Journal


def incident(text, handler="dupguard"):
    return Incident(0, "s", handler, "cut", Text("Why.", "原因。"), excerpt=text, unrecognised=handler == "retry")


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('password = "%s"', "correct horse battery"),
        ("export DB_PASS=%s", "swordfish"),
        ("  pass: %s", "swordfish"),
        ('{"pin": "%s", "user": 1}', "4711"),
        ("login('admin', '%s')", "opensesame"),
        ("redis://:%s@cache/0", "letmein"),
        ("mysql -u root -p%s shop", "Tr0ub4dor"),
        ("%s", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"),
        ("The secret is %s, as I said.", "wJalrXUtnFEMI/KMDENG/bPxRfiCY"),
        ("Write to %s today.", "someone@example.org"),
        ("数据库密码是%s，请保密。", "Zx81kQ09"),
        ("<pass>%s</pass>", "blueberry"),
        ("口令：%s", "芝麻开门"),
    ],
)
@pytest.mark.parametrize("between", ["\n", "; "])
def test_no_part_of_a_secret_is_kept_wherever_the_sample_starts(line, secret, between):
    loop = (line % secret + between) * 9
    pieces = [secret[at : at + 4] for at in range(len(secret) - 3)]
    for start in range(len(line + secret)):
        kept = excerpts.for_journal(incident(loop[start:]))
        assert [piece for piece in pieces if piece in kept] == [], kept


def test_a_yaml_value_of_several_words_is_masked():
    assert excerpts.masked("db:\n  pass: two words here\n  port: 80") == "db:\n  pass: [redacted]\n  port: 80"


@given(st.text(string.ascii_letters + string.digits, min_size=8, max_size=60), st.integers(0, 7))
def test_a_key_needs_no_known_prefix(key, at):
    key = f"{key[:at]}7{key[at:]}x"
    assert key not in excerpts.for_journal(incident(f"The relay refused {key} just now", "retry"))


@pytest.mark.parametrize(
    "text",
    [
        "I hope that helps you. Don't hesitate to ask!",
        "Wait: let me re-read parseConfig in user_store.py again.",
        "好的，我现在开始执行第 3 步。",
        "Überprüfung läuft, пожалуйста подождите.",
        "| 0 | 0 | --- | ==== |",
        '{"value": null, "count": 0},',
        "Rate limit reached (code 1302). Please try again in 20s.",
    ],
)
def test_ordinary_text_stays_readable(text):
    assert excerpts.masked(text) == text


@pytest.mark.parametrize(
    ("message", "logged"),
    [
        ("503 Error: the pool has no worker left", "the pool has no worker left"),
        ('400 {"error":{"message":"Failed to call a function.","failed_generation":"Dear Ann"}}', "Failed to call a function."),
        ("error parsing tool call: raw='Dear Ann', err=invalid", "error parsing tool call…"),
        ("Failed to parse input at pos 0: Dear Ann", "Failed to parse input at pos 0…"),
        ("The model's reply “Dear Ann” isn't JSON", "The model's reply…"),
        ("Invalid JSON: Dear Ann", "Invalid JSON…"),
        ("Bad output\nDear Ann", "Bad output…"),
        ('500 {"error":"the model is warming up"}', "the model is warming up"),
        ("Bad output <tool_call>Dear Ann", "Bad output…"),
        ("输入包含敏感内容：亲爱的安", "输入包含敏感内容…"),
    ],
)  # fmt: skip
def test_the_log_gets_a_providers_own_words_and_nothing_that_it_quotes(message, logged):
    assert excerpts.for_log(incident(message, "retry")) == logged
    assert excerpts.for_log(incident(message)) == ""


@pytest.mark.parametrize(
    "message",
    [
        "The pool has gone fishing",
        '{"detail": "the model is warming up"}',
        '"NO WORKER LEFT"',
        "Reason: worker_asleep",
        '500 {"error":{"message":"Worker gpu-node-0417a of model \'big-one\' is warming up, hold on (request id: 9f)"}}',
        "渠道 abc12345 正在维护，请稍候",
    ],
)
def test_a_suggested_rule_matches_the_failure_that_it_came_from(tmp_path, message):
    journal = Journal(tmp_path / "journal")
    journal.write([incident(message, "retry")])
    (suggestion,) = journal.unrecognised()
    assert len(suggestion["message"]) >= 8
    assert matching_rule([Rule(suggestion["message"], "retry")], message, "")


def test_an_allowed_unit_is_stored_whole_or_not_at_all(tmp_path):
    journal = Journal(tmp_path / "journal")
    journal.write([Conversation("s", allowed=("la la la", 'pass = "swordfish"'), declined_turn=3)])
    assert journal.conversations() == [Conversation("s", allowed=("la la la",), declined_turn=3)]
