import time

from playwright.sync_api import expect

from dsh_guard.language import Text
from dsh_guard.storage.entries import Incident
from tests.support.replies import ANSWER_LOOP, BUSY, REST, limited


def test_a_turn_is_one_entry_that_says_how_it_ended_and_leads_to_its_conversation(tab):
    tab.host.journal.clear_incidents()
    tab.turn(BUSY, ANSWER_LOOP, {"text": REST}, prompt="The first.")
    tab.new_conversation()
    tab.turn({"status": 402, "message": "Insufficient Balance"})
    tab.send(limited(200))
    expect(tab.dock).to_be_visible()
    page = tab.open_settings("Activity")
    entries, badges = page.locator(".dg-entry"), page.locator(".dg-badge")
    expect(badges).to_have_text(["Under way", "Needs attention", "Finished"])
    tab.close_settings()
    tab.dock.get_by_role("button", name="Cancel").click()
    tab.open_settings()
    expect(entries.first.locator("summary")).to_have_text("Wait cancelled")
    expect(badges.first).not_to_have_text("Under way")
    for words, found in [("cut a LOOP", 1), ("scripted sess", 3), ("已截断", 1), ("", 3), ("Needs att", 1), ("", 3)]:
        tab.field("Search").fill(words)
        expect(entries).to_have_count(found)
    tab.field("Outcome").select_option(label="Finished")
    expect(entries).to_have_count(1)
    entries.locator("summary").click()
    expect(entries.get_by_role("listitem").locator("b")).to_contain_text(["Retrying", "Cut a loop"])
    entries.get_by_role("button", name="Scripted session").click()
    expect(page).to_have_count(0)
    expect(tab.of_kind("user")).to_contain_text("The first.")


def test_ten_thousand_entries_come_a_page_at_a_time_and_clearing_takes_only_what_it_says(tab):
    why = Text("Seeded.", "预置。")
    tab.host.journal.write(
        Incident(time.time(), "seeded", "retry" if n else "dupguard", "retried", why, excerpt=f"number {n}")
        for n in range(10_000)
    )
    page = tab.open_settings("Activity")
    entries = page.locator(".dg-entry")
    expect(entries).to_have_count(30)
    page.get_by_role("button", name="Older").click()
    expect(entries.first).to_contain_text("number 9969")
    tab.field("Search").fill("NUMBER 4242")
    expect(entries).to_have_count(1)
    tab.field("Search").fill("")
    expect(entries).to_have_count(30)
    tab.field("Kind").select_option("dupguard")
    expect(entries).to_contain_text(["number 0"])
    page.get_by_role("button", name="Clear matches").click()
    tab.confirm()
    expect(page.get_by_text("Nothing to show.")).to_be_visible()
    assert len(tab.host.journal.incidents(10_000)) == 9999
    tab.field("Kind").select_option("")
    page.get_by_role("button", name="Clear history").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("the whole history, and the rules suggested from it")
    tab.confirm()
    expect(page.get_by_text("Nothing to show.")).to_be_visible()
