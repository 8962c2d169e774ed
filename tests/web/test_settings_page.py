"""The Overview and Settings tabs."""

import re

from playwright.sync_api import expect

from tests.support import eventually
from tests.support.replies import ANSWER_LOOP, CAPPED, REST
from tests.support.web import enter


def test_a_setting_changed_on_the_page_changes_the_next_turn(tab):
    assert len(tab.turn(ANSWER_LOOP, {"text": REST}).requests) == 2
    tab.open_settings("Settings")
    tab.field("After a cut").select_option("end")
    expect(tab.settings.get_by_role("button", name="Reset: After a cut")).to_be_visible()
    tab.close_settings()
    assert len(tab.turn(ANSWER_LOOP, {"text": REST}).requests) == 1


def test_errors_warnings_presets_and_resets_show_at_the_field(tab):
    page = tab.open_settings()
    tab.field("Sensitivity").select_option("relaxed")
    page.get_by_role("tab", name="Overview").press("ArrowRight")
    threshold = tab.field("Repeat threshold")
    expect(threshold).to_have_value("15")
    enter(threshold, "１５")
    expect(threshold).to_have_value("15")
    assert tab.host.saved() == {"preset": "relaxed"}
    enter(threshold, "1")
    refusal = tab.row("Repeat threshold").get_by_role("alert")
    expect(refusal).to_contain_text('"Repeat threshold" must be a whole number from 2 to 1000')
    threshold.fill("100")
    expect(refusal).to_have_count(0)
    threshold.press("Enter")
    page.get_by_text("Has a warning").click()
    expect(tab.row("looks back over").get_by_role("status")).to_contain_text("409600")
    page.get_by_role("button", name="Reset: Repeat threshold").press("Enter")
    expect(threshold).to_have_value("15")
    expect(threshold).to_be_focused()
    assert "threshold" not in tab.host.saved()["dupguard"]


def test_a_second_tab_and_a_hand_edit_show_up_and_nobody_is_overwritten(tab, open_tab):
    other = open_tab()
    for each in (tab, other):
        each.open_settings("Settings").get_by_role("region", name="General").locator("summary").click()
    draft = tab.field("Repeat threshold")
    draft.fill("12")
    enter(other.field("Continuations in a row"), "9")
    expect(tab.field("Continuations in a row")).to_have_value("9")
    tab.host.config.write_text("warn_only = true # by hand\n" + tab.host.config.read_text())
    expect(tab.field("Warn only")).to_be_checked()
    draft.press("Enter")
    expect(other.field("Repeat threshold")).to_have_value("12")
    assert all(line in tab.host.config.read_text() for line in ("# by hand", "max_continues = 9", "threshold = 12"))

    draft.fill("13")
    enter(other.field("Repeat threshold"), "14")
    eventually(lambda: tab.host.saved()["dupguard"] == {"threshold": 14})
    draft.press("Enter")
    expect(tab.row("Repeat threshold")).to_contain_text(re.compile("changed elsewhere.*The saved value is: 14"))
    draft.press("Enter")
    expect(other.field("Repeat threshold")).to_have_value("13")

    tab.field("Allow-list").fill("mine")
    other.field("Allow-list").fill("theirs")
    other.field("Allow-list").blur()
    eventually(lambda: "allow" in tab.host.saved())
    tab.field("Allow-list").blur()
    for each in (tab, other):
        expect(each.field("Allow-list")).to_have_value("mine\ntheirs")


def test_leaving_saves_a_draft_and_keeps_one_that_is_refused(tab):
    tab.open_settings("Settings")
    tab.field("Phrases in a row").fill("33")
    tab.close_settings()
    eventually(lambda: tab.host.saved() == {"repeat_guard": {"hits": 33}})
    for leave in (tab.close_settings, lambda: tab.show("Activity")):
        tab.open_settings("Settings")
        label = "Phrases in a row" if leave == tab.close_settings else "Repeat threshold"
        tab.field(label).fill("many")
        leave()
        expect(tab.toast.filter(has_text=f'"{label}" was not saved')).to_be_visible()
    tab.show("Settings")
    expect(tab.field("Phrases in a row")).to_have_value("many")
    expect(tab.row("Phrases in a row").get_by_role("alert")).to_contain_text("whole number")
    tab.row("Phrases in a row").get_by_role("button", name="Discard").click()
    expect(tab.field("Phrases in a row")).to_have_value("33")


def test_a_broken_file_is_left_alone_and_an_edit_made_meanwhile_merges_once_it_is_fixed(tab):
    listed = 'allow = [\n  # banners\n  "=== ",\n'
    tab.host.config.write_text(listed + "]\n")
    page = tab.open_settings("Settings")
    page.get_by_role("region", name="General").locator("summary").click()
    expect(tab.field("Allow-list")).to_have_value("=== ")
    tab.host.config.write_text(listed + '  "by hand",\n')
    expect(page.get_by_role("alert")).to_contain_text("not valid TOML")
    tab.field("Allow-list").fill("=== \ntyped")
    tab.field("Warn only").click()
    expect(page.get_by_text("Fix the file first")).to_have_count(2)
    assert tab.host.config.read_text() == listed + '  "by hand",\n'
    tab.host.config.write_text(listed + '  "by hand",\n]\n')
    expect(page.get_by_role("alert")).to_have_count(0)
    tab.row("Allow-list").get_by_role("button", name="Save").click()
    expect(tab.field("Allow-list")).to_have_value("=== \ntyped\nby hand")
    assert tab.host.config.read_text() == listed + '  "typed",\n  "by hand",\n]\n'


def test_fallback_models_and_providers_are_picked_from_those_of_dsh(tab):
    tab.host.configure(retry={"fallback": ["gone/model"]})
    page = tab.open_settings("Settings")
    picked = tab.row("Fallback models").get_by_role("listitem")
    expect(picked).to_contain_text("does not list")
    tab.pick("Fallback models", "local/mock")
    page.get_by_role("button", name="Move up: local/mock").press("Enter")
    expect(picked).to_contain_text(["local/mock", "gone/model"])
    expect(page.get_by_role("button", name="Move up: local/mock")).to_be_focused()
    assert tab.host.saved()["retry"]["fallback"] == ["local/mock", "gone/model"]
    tab.show("Overview")
    page.get_by_role("button", name="Run checks").click()
    expect(page.get_by_text("Guarded profiles: web")).to_be_visible()
    expect(page.get_by_role("listitem").filter(has_text="Problem")).to_contain_text("gone/model")
    tab.show("Settings")
    page.get_by_role("button", name="Remove: gone/model").click()
    page.get_by_role("region", name="Continuation").locator("summary").click()
    tab.pick("Providers that never get prefill", "deepseek-official")
    expected = {"retry": {"fallback": ["local/mock"]}, "auto_continue": {"prefill_off": ["deepseek-official"]}}
    eventually(lambda: tab.host.saved() == expected)


def test_counts_their_chart_and_a_reset_that_no_double_click_confirms(tab):
    tab.host.journal.reset_counters()
    tab.turn(ANSWER_LOOP, CAPPED | {"text": REST[:70]}, {"text": REST[63:]})
    page = tab.open_settings()
    counted = page.locator(".dg-figures .dg-card").filter(has_not_text=re.compile("^0"))
    expect(counted).to_have_text(["1Loops stopped", "1Answers continued"])
    expect(page.locator(".dg-scale span")).to_have_text(["2", "1", "0"])
    page.get_by_role("button", name="Reset counts").dblclick()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.get_by_role("button", name="Cancel").press("Enter")
    expect(page.get_by_role("button", name="Reset counts")).to_be_focused()
    expect(counted).to_have_count(2)
    tab.page.keyboard.press("Enter")
    tab.confirm()
    expect(counted).to_have_count(0)


def test_the_import_asks_first_says_what_it_did_and_what_it_could_not_and_can_be_dismissed(tab):
    old = tab.host.root / "home/settings.yaml.imported"
    old.write_text("dsh-auto-continue: {maxAutoContinues: 3}")
    page, offer = tab.open_settings(), tab.row("earlier plugins")
    expect(offer).to_contain_text("Continuations in a row → 3")
    offer.get_by_role("button", name="Import").click()
    assert tab.host.saved() == {}
    tab.confirm()
    expect(offer).to_contain_text("Settings imported: 1")
    assert tab.host.saved() == {"auto_continue": {"max_continues": 3}}
    old.write_text("dsh-auto-continue: {")
    tab.close_settings()
    tab.open_settings()
    expect(offer).to_contain_text(re.compile(r"could not be read.*settings\.yaml"))
    offer.get_by_role("button", name="Dismiss").click()
    tab.reload()
    expect(tab.open_settings().locator(".dg-chart")).to_be_visible()
    page.get_by_role("button", name="Run checks").click()
    expect(page.get_by_text("Guarded profiles: web")).to_be_visible()
    expect(offer).to_have_count(0)
    old.unlink()


def test_the_bundle_page_is_the_same_page(tab):
    tab.page.get_by_role("button", name="Plugins").click()
    tab.page.get_by_role("button", name="View Guard").click()
    expect(tab.settings.get_by_role("switch", name="Guard")).to_be_checked()
    tab.show("Activity")
    expect(tab.field("Search")).to_be_visible()
