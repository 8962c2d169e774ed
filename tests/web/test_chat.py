import json
import threading
import time
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.support import eventually
from tests.support.replies import (
    ANSWER,
    ANSWER_LOOP,
    BUSY,
    CAPPED,
    DONE,
    LEAD,
    REST,
    THINKING_LOOP,
    UNIT,
    limited,
    runaway,
)

MARKUP = '<img src=x onerror="window.hacked=1"> <b>bold</b> again. '


def answer(tab):
    return tab.of_kind("assistant-step").last


def test_each_intervention_leaves_a_row_that_survives_a_reload(tab):
    tab.turn(BUSY, THINKING_LOOP, ANSWER_LOOP, {"text": REST[:70], "end": "length"}, {"text": REST[63:]})
    summaries = ["Recovered from a failure", "Cut a loop", "Cut a loop", "Continued a truncated answer"]
    for _ in range(2):
        expect(tab.rows.locator("summary:visible")).to_have_text([f"Guard: {each}" for each in summaries])
        expect(answer(tab)).to_contain_text(LEAD + UNIT + REST)
        tab.reload()


def test_an_opened_row_shows_why_the_note_and_the_trimmed_text_as_text(tab):
    tab.host.configure(dupguard={"summary": MARKUP})
    tab.turn(runaway("reasoning", LEAD + MARKUP * 200), DONE)
    row = tab.rows.first
    row.locator("summary").focus()
    tab.page.keyboard.press("Enter")
    expect(row.locator("summary")).to_contain_text(MARKUP.strip())
    expect(row.get_by_text("Take the next concrete step")).to_be_visible()
    expect(row.locator("pre").last).to_contain_text(MARKUP * 3)
    row.get_by_role("button", name="Copy").click()
    expect(row.get_by_role("button", name="Copied")).to_be_visible()
    assert MARKUP * 3 in tab.page.evaluate("navigator.clipboard.readText()")
    expect(tab.open_settings("Activity").locator(".dg-entry").first).to_contain_text("<img src=x")
    assert tab.page.locator(".dg img, .dg-mark b").count() == 0
    assert tab.page.evaluate("window.hacked") is None


def test_not_a_loop_lets_the_model_repeat_itself_also_after_a_cancelled_wait_and_stays_used(tab):
    meant = LEAD + UNIT * 60 + "The end."
    tab.turn(ANSWER_LOOP, {"text": REST})
    script = tab.send(limited(200), {"text": meant, "rate": 400})
    expect(tab.dock).to_be_visible()
    tab.rows.first.locator("summary").click()
    tab.rows.first.get_by_role("button", name="Not a loop").click()
    expect(tab.rows.first).to_contain_text("Allowed in this conversation")
    tab.dock.get_by_role("button", name="Cancel").click()
    expect(answer(tab)).to_contain_text(meant)
    assert "was intended" in script.requests[1].sent
    tab.reload()
    tab.rows.first.locator("summary").click()
    expect(tab.rows.first.get_by_role("button", name="Allowed in this conversation")).to_be_disabled()
    assert len(script.requests) == 2


def test_a_cut_is_shown_at_once_and_leaves_its_row_when_the_user_then_stops(tab):
    tab.send(ANSWER_LOOP, {"text": REST, "end": "stall"})
    expect(tab.dock).to_contain_text("Guard")
    expect(answer(tab)).not_to_contain_text(UNIT * 3)
    tab.page.get_by_role("button", name="Stop generating").click()
    expect(tab.dock).to_have_count(0)
    for _ in range(2):
        expect(tab.rows).to_contain_text("Cut a loop")
        tab.reload()


def test_now_ends_a_countdown_that_survived_a_reload(tab):
    tab.send(limited(200), DONE)
    expect(tab.dock).to_contain_text("Retrying in 3:")
    tab.reload()
    expect(tab.dock).to_contain_text("Rate limit")
    tab.page.route("**/api/guard/call", lambda route: route.fulfill(body="not an answer"), times=1)
    tab.dock.get_by_role("button", name="Cancel").click()
    expect(tab.dock.get_by_role("alert")).to_be_visible()
    tab.dock.get_by_role("button", name="Now").click()
    expect(answer(tab)).to_contain_text(ANSWER)
    expect(tab.dock).to_have_count(0)


@pytest.mark.parametrize("button", ["Cancel", "Stop generating"])
@pytest.mark.parametrize("replies", [[limited(200)], [CAPPED, limited(25)]], ids=["retry", "in a splice"])
def test_cancel_and_stop_end_a_wait_and_nothing_follows(tab, button, replies):
    tab.host.configure(retry={"grace_seconds": 0})
    script = tab.send(*replies, DONE)
    expect(tab.dock).to_be_visible()
    tab.page.get_by_role("button", name=button).click()
    expect(tab.of_kind("turn-tail")).to_have_count(1)
    expect(tab.dock).to_have_count(0)
    time.sleep(1)
    assert len(script.requests) == len(replies)
    if CAPPED in replies:
        expect(answer(tab)).to_contain_text(LEAD.strip())


def test_the_users_message_ends_a_wait_and_is_answered(tab):
    first = tab.send(limited(200))
    expect(tab.dock).to_be_visible()
    tab.send(DONE, prompt="Never mind.")
    expect(answer(tab)).to_contain_text(ANSWER)
    expect(tab.of_kind("user")).to_have_count(2)
    assert len(first.requests) == 1


def test_giving_up_says_what_to_do(tab):
    tab.turn({"status": 402, "message": "Insufficient Balance"})
    expect(tab.rows.get_by_text("Top up the account")).to_be_visible()


def test_a_turn_that_fails_anyway_is_followed_up_after_a_countdown(tab):
    tab.host.configure(retry={"in_turn": False, "grace_seconds": 100})
    script = tab.send({"text": "Sta", "end": "eof"}, DONE)  # the host does not retry this one
    expect(tab.dock).to_contain_text("Resuming in 1:")
    tab.dock.get_by_role("button", name="Now").click()
    expect(answer(tab)).to_contain_text(ANSWER)
    expect(tab.rows).to_contain_text("Resuming an unfinished turn")
    assert "stopped before it was finished" in script.requests[1].sent


def test_the_users_message_takes_the_place_of_a_follow_up(tab):
    tab.host.configure(retry={"in_turn": False, "grace_seconds": 100})
    tab.turn({"text": "Sta", "end": "eof"})
    expect(tab.dock).to_be_visible()
    script = tab.turn(DONE, prompt="Never mind.")
    expect(tab.dock).to_have_count(0)
    assert "stopped before" not in script.requests[0].sent


def test_the_command_switches_one_conversation_and_tells_no_other(tab, open_tab):
    tab.turn(DONE)
    other = open_tab()
    other.type("/guard off")
    expect(other.toast).to_contain_text("off in this conversation")
    assert tab.toast.count() == 0
    assert len(other.turn(CAPPED).requests) == 1
    assert len(tab.turn(CAPPED, {"text": REST}).requests) == 2
    for word, shown in [("on", "is on"), ("status", "Balanced"), ("doctor", "checks passed"), ("what", "Usage")]:
        other.type(f"/guard {word}")
        expect(other.of_kind("command").last).to_contain_text(shown)
    assert len(other.turn(CAPPED, {"text": REST}).requests) == 2


def test_the_commands_row_shows_the_doctors_fixes_whole(tab):
    tab.turn(DONE)
    tab.host.configure(enabled=False, dupguard={"window": 8192})
    tab.type("/guard doctor")
    row = tab.of_kind("command").last.locator(".dg-command")
    expect(row).to_contain_text("switched off")
    assert row.evaluate("row => row.scrollWidth <= row.clientWidth && row.scrollHeight <= row.clientHeight")
    assert row.bounding_box()["height"] > 30


# Headless Chromium has nowhere to show one.
NOTIFICATIONS = """window.raised = []
window.Notification = class extends Notification { constructor(...all) { super(...all); raised.push(this) } }"""


def test_a_notification_comes_only_by_choice_and_from_elsewhere_and_leads_to_its_conversation(open_tab):
    tab = open_tab(script=NOTIFICATIONS)
    tab.page.context.grant_permissions(["notifications"])
    no_credit = {"status": 402, "message": "Insufficient Balance"}

    def give_up_while_elsewhere(prompt):
        left = threading.Event()
        script = tab.send(lambda _: left.wait(30) and no_credit, prompt=prompt)
        eventually(lambda: script.requests)
        tab.new_conversation()
        left.set()

    give_up_while_elsewhere("Before the choice.")
    switch = tab.open_settings("Activity").get_by_role("switch", name="Notify me")
    expect(tab.settings.get_by_role("listitem").first).to_contain_text("Top up")
    tab.show("Overview")
    switch.click()
    expect(switch).to_be_checked()
    tab.close_settings()
    tab.turn(no_credit)
    tab.new_conversation()
    assert tab.page.evaluate("raised.length") == 0
    give_up_while_elsewhere("After the choice.")
    (body,) = eventually(lambda: tab.page.evaluate("raised.map((each) => each.body)"))
    assert "Top up" in body
    tab.page.evaluate("raised[0].onclick()")
    expect(tab.of_kind("user")).to_contain_text("After the choice.")


def test_a_call_without_the_login_cookie_is_refused(tab):
    with tab.page.expect_request("**/api/guard/call") as seen:
        tab.open_settings()
    assert seen.value.response().status == 200
    body = seen.value.post_data.replace("settings/get", "incidents/clear")
    assert json.loads(body)
    request = urllib.request.Request(seen.value.url, body.encode(), {"content-type": "application/json"})
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)


def test_chinese(open_tab):
    tab = open_tab("zh-CN")
    script = tab.turn(CAPPED, {"text": REST}, prompt="请介绍一下这个导入程序。")
    expect(tab.rows).to_contain_text("守护：已续写被截断的回答")
    assert "请接着写" in script.requests[1].sent
    expect(tab.open_settings("设置")).to_contain_text("连续续写次数")
