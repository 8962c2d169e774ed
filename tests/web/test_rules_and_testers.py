import re

import pytest
from playwright.sync_api import expect

from tests.support import eventually
from tests.support.replies import ANSWER, DONE, LEAD, REST, UNIT, limited, runaway
from tests.support.web import enter


def rules(tab):
    return tab.settings.get_by_role("list", name="Your rules").get_by_role("listitem")


def saved_rules(tab):
    return [(rule["pattern"], rule["action"]) for rule in tab.host.saved().get("retry", {}).get("rules", [])]


def test_a_suggestion_is_one_click_from_a_rule_that_can_be_tested_edited_and_switched_off(tab):
    tab.host.journal.clear_incidents()
    odd = {"status": 400, "message": "Shard seven is on holiday (request id: a1)"}
    tab.turn(odd, DONE)
    page = tab.open_settings("Retry rules")
    tab.field("Paste an error").fill("shard SEVEN is on holiday")
    tab.field("HTTP status").fill("４００")
    verdict = page.locator(".dg-verdict")
    expect(verdict).to_contain_text("Gives up")
    page.get_by_role("region").get_by_role("button", name="Retry", exact=True).click()
    expect(verdict).to_contain_text(re.compile('Retries after .*Your rule "Shard seven is on holiday"'))
    expect(page.get_by_role("region")).to_have_count(0)
    tab.close_settings()
    tab.turn(odd, DONE)
    expect(tab.of_kind("assistant-step").last).to_contain_text(ANSWER)

    tab.open_settings("Retry rules").get_by_role("button", name="Edit").click()
    enter(tab.field("Text of the error"), "on holiday")
    page.get_by_role("switch", name="on holiday", exact=True).click()
    eventually(lambda: tab.host.saved()["retry"]["rules"][0].get("enabled") is False)
    page.get_by_role("button", name="Add rule").click()
    tab.field("Text of the error").fill("another")
    tab.close_settings()
    tab.open_settings()
    tab.field("Applies to").select_option(label="DeepSeek")
    tab.field("Text of the error").press("Enter")
    page.get_by_text("Built-in rules").click()
    page.get_by_role("switch", name="content filter").click()
    eventually(lambda: tab.host.saved()["retry"].get("disabled_builtins") == ["content-filter"])
    assert tab.host.saved()["retry"]["rules"][1] == {"pattern": "another", "action": "retry", "provider": "deepseek-official"}  # fmt: skip


def test_rules_that_cannot_apply_say_so_and_moving_one_helps(tab):
    listed = [
        {"pattern": "busy now", "action": "retry", "match": "exact"},
        {"pattern": "Busy", "action": "retry", "provider": "local"},
        {"pattern": "busy now", "action": "stop"},
        {"pattern": "too BUSY", "action": "stop", "provider": "local"},
        {"pattern": "odd", "action": "stop", "provider": "DeepSeek"},
    ]
    tab.host.configure(retry={"rules": listed})
    warnings = tab.open_settings("Retry rules").locator(".dg-warning")
    expect(warnings).to_contain_text(['the earlier rule "Busy"', 'no provider with the id "DeepSeek"'])
    up = tab.settings.get_by_role("button", name="Move up: too BUSY")
    up.focus()
    for place in (2, 1):
        tab.page.keyboard.press("Enter")
        expect(rules(tab).nth(place)).to_contain_text("too BUSY")
    expect(warnings).to_have_count(1)
    assert tab.host.saved()["retry"]["rules"] == [listed[at] for at in (0, 3, 1, 2, 4)]


def test_an_edit_or_a_delete_lands_on_its_own_rule_among_equals_and_whatever_changes_elsewhere(tab):
    same, first, last = ({"pattern": name, "action": "retry"} for name in ("same", "first", "last"))
    tab.host.configure(retry={"rules": [same, same, last]})
    page = tab.open_settings("Retry rules")
    rules(tab).nth(1).get_by_role("button", name="Edit").click()
    tab.field("Action").select_option("stop")
    rules(tab).nth(2).get_by_role("button", name="Delete").click()
    tab.host.configure(retry={"rules": [first, same, same, last]})
    expect(rules(tab)).to_have_count(4)
    expect(page.get_by_role("alertdialog")).to_have_count(0)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Save")).to_have_count(0)  # the open editor shows the next words too
    expect(rules(tab).nth(2)).to_contain_text("Do not retry")
    rules(tab).nth(1).get_by_role("button", name="Delete").click()
    tab.confirm()
    eventually(lambda: saved_rules(tab) == [("first", "retry"), ("same", "stop"), ("last", "retry")])

    expect(rules(tab)).to_have_count(3)
    rules(tab).first.get_by_role("button", name="Edit").click()
    tab.host.configure(retry={"rules": [last]})
    expect(page.get_by_text("changed or deleted elsewhere")).to_be_visible()
    enter(tab.field("Text of the error"), "revised")
    eventually(lambda: saved_rules(tab) == [("last", "retry"), ("revised", "retry")])


@pytest.fixture(params=["deepseek-official", "local"])
def provider(request, tab):
    """One for each of DSH's adapters."""
    if request.param == "local":
        tab.choose_model("mock")
    yield request.param
    if request.param == "local":  # the choice is also the default for later conversations
        tab.choose_model("DeepSeek")


NO_CREDIT = {"status": 402, "message": "Insufficient Balance"}
SPARE = "deepseek-official/deepseek-v4-pro"  # no test fails it: the sidecar would remember that
FAILURES = [
    ({"status": 400, "message": "Shard seven is on holiday"}, {}, "gives-up"),
    ({"status": 500, "message": "Shard seven is on holiday"}, {}, "retries"),
    (limited(7200), {"quota_hours": 1}, "gives-up"),
    (NO_CREDIT, {"enabled": False}, "left-to-dsh"),
    (NO_CREDIT, {"fallback": [SPARE]}, "switches"),
]
FIRST_ROW = {"gives-up": ["gave-up"], "retries": ["recovered"], "left-to-dsh": [], "switches": ["switched"]}
LOOPING = LEAD + UNIT * 60
LOOPS = [({}, "cuts"), ({"warn_only": True}, "warns"), ({"dupguard": {"trim": False}}, "cuts"), ({"enabled": False}, "off")]  # fmt: skip


def test_both_testers_agree_with_live_turns(tab, provider):
    page = tab.open_settings("Loop tester")
    tab.field("Paste a model's output").fill(LOOPING)
    tab.show("Retry rules")
    tab.field("Provider").select_option(provider)
    for failure, retry, outcome in FAILURES:
        tab.host.configure(retry=retry)
        tab.field("Paste an error").fill(failure["message"])
        tab.field("HTTP status").fill(str(failure["status"]))
        expect(page.locator(".dg-verdict")).to_have_attribute("data-outcome", outcome)
    tab.host.configure()
    tab.show("Loop tester")
    tab.field("The prompt (optional)").fill("Say it 60 times.")
    expect(page.get_by_text("No loop")).to_be_visible()
    tab.field("The prompt (optional)").fill("")
    kept = []
    for settings, outcome in LOOPS:
        tab.host.configure(**settings)
        expect(page.locator("[data-outcome]")).to_have_attribute("data-outcome", outcome)
        kept.append(page.locator("pre .dg-kept").text_content() if outcome == "cuts" else LOOPING)
    assert kept[0] == LEAD + UNIT != kept[2]
    tab.close_settings()

    for (settings, outcome), text in zip(LOOPS, kept, strict=True):
        tab.host.configure(**settings)
        script = tab.turn(runaway("text", LOOPING, end="stop"), {"text": REST})
        assert len(script.requests) == (2 if outcome == "cuts" else 1)
        expect(tab.of_kind("assistant-step").last).to_contain_text(text if settings else text + REST)
    for failure, retry, outcome in FAILURES:
        tab.host.configure(retry=retry)
        earlier = tab.rows.count()
        script = tab.turn(failure, DONE)
        assert [row.get_attribute("data-kind") for row in tab.rows.all()[earlier:]][:1] == FIRST_ROW[outcome]
        assert len(script.requests) == (2 if outcome in ("retries", "switches") else 1)
