from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.replies import ANSWER_LOOP, LEAD, REST, UNIT, limited

CHECK = Path(__file__).with_name("legibility.js").read_text()


@pytest.mark.parametrize(("locale", "theme"), [("en-US", "light"), ("zh-CN", "dark")])
def test_every_view_is_legible_in_a_narrow_window(open_tab, locale, theme):
    tab = open_tab(locale, CHECK, color_scheme=theme)
    rule = {"pattern": "the worker is warming up", "action": "wait", "provider": "nobody"}
    tab.host.configure(dupguard={"threshold": 12, "window": 8192}, retry={"rules": [rule], "fallback": ["gone/model"]})
    tab.turn(ANSWER_LOOP, {"text": REST})
    tab.turn({"status": 400, "message": "Shard seven is on holiday"})
    tab.send(limited(200))
    expect(tab.dock).to_be_visible()
    page = tab.open_settings()
    tab.page.set_viewport_size({"width": 500, "height": 800})
    for at, last_to_load in enumerate([".dg-chart", ".dg-list .dg-caution", "pre", ".dg-warning", ".dg-badge"]):
        page.get_by_role("tab").nth(at).click()
        if last_to_load == "pre":
            page.locator("textarea").fill(LEAD + UNIT * 40)
        expect(page.locator(last_to_load).first).to_be_visible()
        tab.page.locator(".dg details").evaluate_all("folds => folds.forEach((fold) => { fold.open = true })")
        assert tab.page.evaluate("illegible()") == []
    tab.close_settings()
    tab.dock.get_by_role("button").last.click()
