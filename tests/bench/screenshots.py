"""Writes a screenshot of every view, in both languages and both themes, to the folder given."""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from random import Random

from playwright.sync_api import expect

from dsh_guard.demo.model import ScriptedModel
from dsh_guard.language import Text
from dsh_guard.storage.entries import Incident, Outcome
from tests.support import eventually
from tests.support.hosts import sidecars
from tests.support.replies import PROSE, UNIT, limited, runaway
from tests.support.web import Tab, WebHost, chromium

LEAD, REST = PROSE[0] + PROSE[3], "".join(PROSE[4:])


def earlier_days(journal):
    random, why = Random(3), Text("The answer reached the output limit.", "回答达到了输出上限。")
    counters = ["dupguard", "repeat_guard", "continued", "continued", "recovered"]
    times = sorted(time.time() - random.uniform(1, 13) * 86_400 for _ in range(60))
    journal.write([Incident(t, "s", "auto_continue", "continued", why, counter=random.choice(counters)) for t in times])
    journal.write([Outcome("s", "completed")])


def tour(tab, shoot):
    page, settings = tab.page, tab.settings
    replies = [runaway("text", LEAD + UNIT * 99), {"text": REST[:90], "end": "length"}, {"text": REST[63:]}]
    tab.turn({"status": 500, "message": "Shard 7 is on holiday"}, *replies, prompt="How does the importer work?")
    tab.rows.nth(1).locator("summary").click()
    shoot("chat")
    tab.rows.nth(1).locator("summary").click()
    tab.turn({"status": 401, "message": "Incorrect API key provided"})
    tab.send(limited(200))
    expect(tab.dock).to_be_visible()
    shoot("waiting")
    tab.dock.get_by_role("button").last.click()
    tab.open_settings()
    shoot("overview")
    settings.locator(".dg-row").last.get_by_role("button").click()
    settings.locator(".dg-good").last.scroll_into_view_if_needed()
    shoot("doctor")
    tabs = settings.get_by_role("tab")
    tabs.nth(1).click()
    shoot("settings")
    settings.locator("section").nth(1).locator("summary").click()
    settings.locator(".dg-number:visible").nth(4).fill("0")
    page.keyboard.press("Enter")
    settings.locator(".dg-warning").scroll_into_view_if_needed()
    shoot("advanced")
    tabs.nth(2).click()
    settings.locator("textarea").fill(LEAD + UNIT * 25)
    shoot("tester")
    tabs.nth(3).click()
    settings.locator("input").first.fill("429 Rate limit reached. Try again in 20s.")
    settings.locator(".dg-button").first.click()
    shoot("rules")
    tabs.nth(4).click()
    shoot("activity")
    tab.close_settings()


def main(folder):
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model, chromium() as browser:
        host = WebHost(Path(scratch), model).install()
        host.configure(
            dupguard={"window": 8192}, retry={"rules": [{"pattern": "worker is warming up", "action": "retry"}]}
        )
        (host.root / "home/settings.yaml").write_text("dsh-dupguard: {threshold: 6, codeBlockMultiplier: 9}")
        earlier_days(host.journal)
        for locale, theme in product(("en-US", "zh-CN"), ("light", "dark")):
            with host.serving():
                tab = Tab(browser, host, locale, color_scheme=theme)

                def shoot(view, tab=tab, name=f"{locale[:2]}-{theme}"):
                    tab.page.wait_for_timeout(900)
                    tab.page.screenshot(path=folder / f"{view}-{name}.png")

                tab.page.wait_for_timeout(9000)  # the start-up warning about the window
                tour(tab, shoot)
                for _ in range(4):
                    eventually(lambda: sidecars(host.process))[0].kill()
                    time.sleep(1)
                shoot("down")
                tab.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
