"""Writes a screenshot of every view, in both languages and both themes, wide and narrow, to the folder given."""

import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

from playwright.sync_api import expect

from dsh_guard.demo.model import ScriptedModel
from dsh_guard.storage.entries import Count
from dsh_guard.vocabulary import COUNTERS
from tests.support import eventually
from tests.support.hosts import is_gone, sidecars
from tests.support.replies import PROSE, UNIT, limited, runaway
from tests.support.web import Tab, WebHost, chromium

LEAD, REST = PROSE[0] + PROSE[3], "".join(PROSE[4:])
RULES = [
    {"pattern": "warming up", "action": "retry"},
    {"pattern": "worker is warming up", "action": "wait", "provider": "local"},
]


def earlier_days(journal):
    random = Random(3)
    names = random.choices(list(COUNTERS), weights=(2, 3, 5, 2, 4, 1), k=90)
    journal.write(Count(time.time() - random.uniform(1, 13) * 86_400, name) for name in names)


def tour(tab, shoot):
    page, settings = tab.page, tab.settings
    replies = [runaway("text", LEAD + UNIT * 99), {"text": REST[:90], "end": "length"}, {"text": REST[63:]}]
    tab.turn({"status": 500, "message": "Shard 7 is on holiday"}, *replies, prompt="How does the importer work?")
    tab.rows.nth(1).locator("summary").click()
    shoot("chat")
    tab.rows.nth(1).locator("summary").click()
    tab.type("/guard doctor")
    tab.turn({"status": 400, "message": "The request mentions no shard"}, prompt="And the exporter?")
    tab.send(limited(200), prompt="Try again.")
    expect(tab.dock).to_be_visible()
    shoot("waiting")
    tab.dock.get_by_role("button").last.click()
    tab.open_settings()
    shoot("import")
    settings.locator(".dg-row").nth(2).get_by_role("button").first.click()
    shoot("overview")
    settings.locator(".dg-row").last.get_by_role("button").click()
    expect(settings.locator(".dg-good").first).to_be_visible()
    shoot("doctor", settings.locator(".dg-list").last)
    tabs = settings.get_by_role("tab")
    tabs.nth(1).click()
    shoot("settings")
    settings.locator("select:has([value='local/mock'])").select_option("local/mock")
    settings.locator(".dg-adder").filter(has=page.locator("[value='local/mock']")).get_by_role("button").click()
    shoot("fallback", settings.locator("ol"))
    settings.locator("section").nth(1).locator("summary").click()
    settings.locator(".dg-number:visible").nth(3).fill("0")
    page.keyboard.press("Enter")
    shoot("refused", settings.locator(".dg-error"))
    tabs.nth(2).click()
    settings.locator("textarea").fill(LEAD + UNIT * 25)
    shoot("tester")
    tabs.nth(3).click()
    settings.locator("input").first.fill("Rate limit reached. Try again in 20s.")
    settings.locator("ol [aria-expanded]").first.click()
    shoot("rules")
    settings.locator(".dg-button").first.click()
    shoot("rule-editor", settings.locator(".dg-verdict"))
    tabs.nth(4).click()
    settings.locator("summary").nth(2).click()
    shoot("activity")


def stop_for_good(host):
    for _ in range(6):
        (sidecar,) = eventually(lambda: sidecars(host.process))
        sidecar.kill()
        eventually(partial(is_gone, sidecar))


def shoot(page, folder, variant, view, subject=None):
    for width in (500, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_timeout(600)
        if subject:
            subject.evaluate("subject => subject.scrollIntoView({ block: 'center' })")
        page.screenshot(path=folder / f"{view}-{variant}-{width}.png")


def main(folder):
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model, chromium() as browser:
        host = WebHost(Path(scratch), model).install()
        (host.root / "home/settings.yaml").write_text("dsh-dupguard: {threshold: 6, codeBlockMultiplier: 9}")
        earlier_days(host.journal)
        variants = list(product(("en-US", "zh-CN"), ("light", "dark")))
        with host.serving():
            tabs = []
            for locale, theme in variants:
                host.configure(retry={"rules": RULES, "fallback": ["gone/model"]})
                tab = Tab(browser, host, locale, color_scheme=theme)
                tabs.append((tab, partial(shoot, tab.page, folder, f"{locale[:2]}-{theme}")))
                tour(*tabs[-1])
            stop_for_good(host)
            for tab, shoot_tab in tabs:
                expect(tab.settings.locator(".dg-primary:enabled")).to_be_visible()
                shoot_tab("down", tab.settings.get_by_role("tablist"))
                tab.close_settings()
                shoot_tab("down-chat")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
