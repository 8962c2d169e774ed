"""Each of these needs a host of its own."""

import time

import pytest
from playwright.sync_api import expect

from tests.support import eventually
from tests.support.hosts import is_gone, sidecars
from tests.support.replies import ANSWER, ANSWER_LOOP, CAPPED, DONE, LEAD, READ, REST, UNIT, WHOLE, limited
from tests.support.web import Tab, WebHost


@pytest.fixture
def installed(tmp_path, model):
    return WebHost(tmp_path, model).install()


@pytest.mark.parametrize("recent", [True, False])
def test_a_turn_interrupted_by_a_killed_host_resumes_if_recent_and_is_otherwise_offered(browser, installed, recent):
    installed.configure(retry={"grace_seconds": 3, "resume_minutes": 15 * recent})
    with installed.serving() as host:
        tab = Tab(browser, host)
        script = tab.send(READ, {"text": "Half", "end": "stall"}, DONE)
        eventually(lambda: len(script.requests) == 2)
        (sidecar,) = sidecars(host.process)
    eventually(lambda: is_gone(sidecar))
    with installed.serving(port=host.port):
        tab.page.goto(host.url)
        tab.page.get_by_role("treeitem", name="Scripted session").first.click()
        expect(tab.dock).to_contain_text("interrupted")
        if not recent:
            time.sleep(4)
            assert len(script.requests) == 2
            tab.dock.get_by_role("button", name="Resume").click()
        expect(tab.of_kind("assistant-step").last).to_contain_text(ANSWER)
        expect(tab.of_kind("turn-tail")).to_have_count(2)
        assert "last tool call finished" in script.requests[2].sent
    tab.close()
    installed.assert_reopens(installed.sessions())


def test_the_first_turn_is_guarded_from_an_empty_cache_and_a_reload_leaves_no_orphan(browser, installed):
    with installed.serving(python=None) as host:
        tab = Tab(browser, host)
        tab.turn(ANSWER_LOOP, {"text": REST})
        expect(tab.of_kind("assistant-step").last).to_contain_text(LEAD + UNIT + REST)
        (old,) = sidecars(host.process)
        tab.page.get_by_role("button", name="Plugins").click()
        switch = tab.page.get_by_role("switch", name="Guard")
        switch.click()
        eventually(lambda: is_gone(old))
        expect(switch).not_to_be_checked()
        switch.click()
        eventually(lambda: sidecars(host.process))
        tab.close()
        tab = Tab(browser, host)
        tab.turn(CAPPED, {"text": REST})
        expect(tab.of_kind("assistant-step").last).to_contain_text(WHOLE)
        assert len(sidecars(host.process)) == 1
        tab.close()


def test_the_page_and_the_chat_work_with_the_sidecar_down_and_can_examine_and_restart_it(browser, installed):
    with installed.serving() as host:
        tab = Tab(browser, host)
        tab.turn(CAPPED, {"text": REST})
        page = tab.open_settings()
        expect(page.get_by_role("switch", name="Guard")).to_be_enabled()
        for _ in range(6):
            (sidecar,) = eventually(lambda: sidecars(host.process))
            sidecar.kill()
            eventually(lambda sidecar=sidecar: is_gone(sidecar))
        expect(page.get_by_role("alert")).to_contain_text("keeps stopping")
        expect(page.get_by_role("switch", name="Guard")).to_be_disabled()
        tab.reload()
        expect(tab.dock).to_contain_text("Restart the sidecar")
        expect(tab.rows).to_have_count(1)
        tab.turn(DONE)
        expect(tab.of_kind("assistant-step").last).to_contain_text(ANSWER)
        expect(tab.open_settings().get_by_role("alert")).to_contain_text("keeps stopping")
        page.get_by_role("button", name="Run checks").click()
        expect(page.get_by_text("Guarded profiles: web")).to_be_visible()
        page.get_by_role("button", name="Restart the sidecar").click()
        expect(page.get_by_role("switch", name="Guard")).to_be_enabled()
        tab.close_settings()
        assert len(tab.turn(CAPPED, {"text": REST}).requests) == 2
        assert tab.errors == []
        tab.close()


def test_a_host_shut_down_in_a_countdown_resumes_and_a_cancelled_resume_stays_cancelled(browser, installed):
    installed.configure(retry={"grace_seconds": 600})

    def reopen(tab):
        tab.page.goto(installed.url)
        tab.page.get_by_role("treeitem", name="Scripted session").first.click()
        expect(tab.dock).to_contain_text("interrupted")

    with installed.serving() as host:
        tab = Tab(browser, host)
        script = tab.send(READ, limited(3000), DONE)
        expect(tab.dock).to_contain_text("Rate limit")
        host.process.terminate()
        host.process.wait()
    assert [turn.cause for turn in installed.journal.turns()] == ["killed-in-wait"]
    with installed.serving(port=host.port):
        reopen(tab)
        tab.dock.get_by_role("button", name="Cancel").click()
        eventually(lambda: any(chosen.declined_turn for chosen in installed.journal.conversations()))
    installed.configure(retry={"grace_seconds": 0})
    with installed.serving(port=host.port):
        reopen(tab)
        assert len(script.requests) == 2
        tab.dock.get_by_role("button", name="Resume").click()
        expect(tab.of_kind("assistant-step").last).to_contain_text(ANSWER)
    tab.close()
