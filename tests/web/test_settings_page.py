import time

from playwright.sync_api import expect

from dsh_guard.language import Text
from dsh_guard.storage.entries import Incident
from tests.support import eventually
from tests.support.replies import ANSWER, ANSWER_LOOP, CAPPED, DONE, LEAD, REST, UNIT
from tests.support.web import Tab


def saved(tab):
    return (tab.host.folder / "config.toml").read_text("utf-8")


def enter(field, value):
    field.fill(value)
    field.press("Enter")


def test_a_setting_changed_on_the_page_changes_the_next_turn(tab):
    assert len(tab.turn(ANSWER_LOOP, {"text": REST}).requests) == 2
    tab.open_settings("Settings").get_by_label("After a cut", exact=True).select_option("end")
    expect(tab.settings.get_by_role("button", name="Reset: After a cut")).to_be_visible()
    tab.close_settings()
    assert len(tab.turn(ANSWER_LOOP, {"text": REST}).requests) == 1


def test_errors_warnings_presets_and_resets_show_at_the_field(tab):
    page = tab.open_settings()
    page.get_by_label("Sensitivity", exact=True).select_option("relaxed")
    page.get_by_role("tab", name="Overview").press("ArrowRight")
    threshold = page.get_by_label("Repeat threshold", exact=True)
    expect(threshold).to_have_value("15")
    enter(threshold, "1")
    expect(page.locator(".dg-row", has_text="Repeat threshold").get_by_role("alert")).to_contain_text("from 2 to 1000")
    enter(threshold, "100")
    page.get_by_text("Has a warning").click()
    expect(page.locator(".dg-row", has_text="looks back over").get_by_role("status")).to_contain_text("409600")
    page.get_by_role("button", name="Reset: Repeat threshold").click()
    expect(threshold).to_have_value("15")
    assert "threshold" not in saved(tab)


def test_a_second_tab_and_a_hand_edit_show_up_and_nobody_is_overwritten(tab, browser):
    other = Tab(browser, tab.host)
    here, there = (each.open_settings("Settings") for each in (tab, other))
    draft = here.get_by_label("Repeat threshold", exact=True)
    draft.fill("12")
    enter(there.get_by_label("Continuations in a row", exact=True), "9")
    expect(here.get_by_label("Continuations in a row", exact=True)).to_have_value("9")
    (tab.host.folder / "config.toml").write_text("warn_only = true # by hand\n" + saved(tab))
    expect(here.get_by_role("switch", name="Warn only")).to_be_checked()
    draft.press("Enter")
    expect(there.get_by_label("Repeat threshold", exact=True)).to_have_value("12")
    assert all(line in saved(tab) for line in ("# by hand", "max_continues = 9", "threshold = 12"))
    other.close()


def test_a_draft_is_saved_when_the_dialog_closes(tab):
    tab.open_settings("Settings").get_by_label("Phrases in a row", exact=True).fill("33")
    tab.close_settings()
    eventually(lambda: "hits = 33" in saved(tab))


def test_a_broken_file_is_shown_and_left_alone(tab):
    page = tab.open_settings()
    (tab.host.folder / "config.toml").write_text("\n[retry")
    expect(page.get_by_role("alert")).to_contain_text("not valid TOML")
    page.get_by_role("switch", name="Guard").click()
    expect(page.get_by_text("Fix the file first")).to_be_visible()
    assert saved(tab) == "\n[retry"


def test_counts_and_their_reset(tab):
    tab.host.journal.reset_counters()
    tab.turn(ANSWER_LOOP, CAPPED | {"text": REST[:70]}, {"text": REST[70:]})
    page = tab.open_settings()
    expect(page.locator(".dg-figures b")).to_have_text(["1", "1", "0"])
    page.get_by_role("button", name="Reset counts").click()
    page.get_by_role("button", name="Click to confirm").click()
    expect(page.locator(".dg-figures b")).to_have_text(["0", "0", "0"])


def test_the_loop_tester_highlights_what_stays(tab):
    page = tab.open_settings("Loop tester")
    page.get_by_label("Paste a model's output").fill(LEAD + UNIT * 40)
    expect(page.get_by_text('Rule "exact"')).to_be_visible()
    assert page.locator("pre .dg-kept").text_content() == LEAD + UNIT
    page.get_by_label("The prompt").fill("Say it 40 times.")
    expect(page.get_by_text("No loop")).to_be_visible()


def test_a_suggestion_is_one_click_from_a_rule_that_can_be_tested_edited_and_switched_off(tab):
    odd = {"status": 400, "message": "Shard seven is on holiday (request id: a1)"}
    tab.turn(odd, DONE)
    page = tab.open_settings("Retry rules")
    page.get_by_label("Paste an error").fill("400 shard SEVEN is on holiday")
    page.get_by_label("Provider", exact=True).fill("deepseek-official")
    verdict = page.locator(".dg-card")
    expect(verdict).to_contain_text("Do not retry")
    page.get_by_role("region").get_by_role("button", name="Retry", exact=True).click()
    expect(verdict).to_contain_text("Retry · Shard seven is on holiday")
    expect(page.get_by_role("region")).to_have_count(0)
    tab.close_settings()
    tab.turn(odd, DONE)
    expect(tab.of_kind("assistant-step").last).to_contain_text(ANSWER)

    tab.open_settings("Retry rules").get_by_role("button", name="Edit").click()
    enter(page.get_by_label("Text of the error"), "on holiday")
    page.get_by_role("switch", name="on holiday", exact=True).click()
    eventually(lambda: "enabled = false" in saved(tab))
    page.get_by_role("button", name="Add rule").click()
    enter(page.get_by_label("Text of the error"), "another")
    page.get_by_text("Built-in rules").click()
    page.get_by_role("switch", name="content-filter").click()
    eventually(lambda: all(text in saved(tab) for text in ('"on holiday"', '"another"', '"content-filter"')))


def test_the_import_offer_and_the_doctor(tab):
    old = tab.host.root / "home/settings.yaml.imported"
    old.write_text("dsh-auto-continue: {maxAutoContinues: 3}")
    page = tab.open_settings()
    expect(page.get_by_text("auto_continue.max_continues = 3")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("button", name="Import")).to_have_count(0)
    assert "max_continues = 3" in saved(tab)
    old.unlink()
    page.get_by_role("button", name="Run checks").click()
    expect(page.get_by_text("Guarded profiles: web")).to_be_visible()


def test_the_bundle_page_is_the_same_page(tab):
    tab.page.get_by_role("button", name="Plugins").click()
    tab.page.get_by_role("button", name="View Guard").click()
    expect(tab.settings.get_by_role("switch", name="Guard")).to_be_checked()


def test_activity_shows_one_page_of_ten_thousand_incidents_filters_and_clears(tab):
    why = Text("Seeded.", "预置。")
    tab.host.journal.write(
        Incident(time.time(), "seeded", "retry" if n else "dupguard", "retried", why, excerpt=f"number {n}")
        for n in range(10_000)
    )
    page = tab.open_settings("Activity")
    rows = page.get_by_role("listitem")
    expect(rows).to_have_count(30)
    page.get_by_role("button", name="Older").click()
    expect(rows.first).to_contain_text("number 9969")
    page.get_by_label("Search").fill("NUMBER 4242")
    expect(rows).to_have_count(1)
    page.get_by_label("Search").fill("")
    page.get_by_label("Kind").select_option("dupguard")
    expect(rows).to_contain_text(["number 0"])
    page.get_by_role("button", name="Clear history").click()
    page.get_by_role("button", name="Click to confirm").click()
    expect(page.get_by_text("Nothing to show.")).to_be_visible()
