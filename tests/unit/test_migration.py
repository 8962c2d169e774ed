import json

import pytest

from dsh_guard.install import migrate
from dsh_guard.settings.fields import field_named
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import Home

PATCH = """\
- id: dupguard
  config: {threshold: 6, maxUnitLength: 80, monitorToolArguments: false, ignoredChars: ["-", "="], detectionWindow: 1,
           ignoredSubstrings: [nop], codeBlockMultiplier: 9, minUnitLength: 99999, mystery: 1, stripWhitespace: !!js "x"}
- insert:
    - {id: dsh-better-retry, name: dsh-better-retry, config: {
        rules: ["Worker is asleep"],
        patterns: [{id: a, pattern: "the pool has no worker left", mode: contains, provider: relay, enabled: false}]}}
    - {id: auto-retry, name: dsh-auto-retry, config: {graceMs: 1}}
"""
OLD = """\
dsh-dupguard: {threshold: 20}
repeat-guard: {threshold: 1, count: 41, fragments: ["好。", "Onward."], resumeSummary: 我的摘要}
dsh-auto-continue: {maxAutoContinues: 9, continueText: 继续, delayMs: 300}
auto-retry: {cooldownMs: 1500, maxConsecutive: 5}
"""


@pytest.fixture
def home():
    found = Home.find()
    (found.dsh / "profiles/web").mkdir(parents=True)
    (found.dsh / "profiles/web/package.json").write_text(json.dumps({}))
    (found.dsh / "profiles/web/cordis.patch.yml").write_bytes(b"\xef\xbb\xbf" + PATCH.replace("\n", "\r\n").encode())
    (found.dsh / "settings.yaml.imported").write_text(OLD, "utf-8")
    return found


def test_only_what_the_user_changed_is_carried_over(home):
    store = Store(home)
    assert migrate.run(home, store, apply=True).applied
    phrases = store.values.pop("repeat_guard.phrases")
    assert ("好" in phrases, "onward" in phrases, "ok" in phrases) == (True, True, False)
    assert store.values == {
        "dupguard.threshold": 6,
        "dupguard.ignored_chars": "-=",
        "allow": ["nop"],
        "retry.rules": [
            {"pattern": "Worker is asleep", "action": "retry", "match": "exact"},
            {"pattern": "the pool has no worker left", "action": "retry", "provider": "relay", "enabled": False},
        ],
        "repeat_guard.summary": "我的摘要",
        "auto_continue.max_continues": 9,
        "retry.cooldown_seconds": 2,
    }


def test_the_preview_writes_nothing_and_names_what_it_cannot_carry(home):
    plan = migrate.run(home, Store(home), apply=False)
    assert not home.config.exists()
    assert {left.source.partition(": ")[2] for left in plan.left} == {
        *("dupguard.codeBlockMultiplier", "dupguard.minUnitLength", "dupguard.mystery", "dupguard.stripWhitespace"),
        *("auto-retry", "dsh-dupguard.threshold"),
    }


def test_it_is_safe_to_run_twice_and_keeps_the_users_own_values_and_the_old_files(home):
    store = Store(home)
    store.change({"dupguard.threshold": 30, "allow": ["mine"]})
    old = {path: path.read_bytes() for path in home.dsh.rglob("*.y*ml*")}
    migrate.run(home, store, apply=True)
    once = home.config.read_text("utf-8")
    assert migrate.run(home, store, apply=True).changes == []
    assert home.config.read_text("utf-8") == once
    assert (store.settings.dupguard.threshold, store.settings.allow) == (30, ("mine", "nop"))
    assert old == {path: path.read_bytes() for path in old}


def test_one_broken_file_does_not_stop_the_others(home):
    (home.dsh / "profiles/web/cordis.patch.yml").write_text("- [oops")
    plan = migrate.run(home, Store(home), apply=False)
    assert "cordis.patch.yml cannot be read" in plan.left[0].why.en
    assert ("dupguard.threshold", 20) in [(change.key, change.value) for change in plan.changes]


def imported(home, old, **mine):
    (home.dsh / "profiles/web/cordis.patch.yml").write_text("")
    (home.dsh / "settings.yaml.imported").write_text(old, "utf-8")
    store = Store(home)
    store.change(mine)
    plan = migrate.run(home, store, apply=True)
    assert migrate.run(home, store, apply=True).changes == []
    return plan, store.values


@pytest.mark.parametrize("keys", ["freshMs: 60000, scanOnBoot: false", "scanOnBoot: false, freshMs: 60000"])
def test_a_boot_scan_that_was_off_stays_off_in_either_order(home, keys):
    plan, values = imported(home, f"auto-retry: {{{keys}}}")
    assert values == {"retry.resume_minutes": 0}
    (left,) = plan.left
    assert left.source.endswith("freshMs")
    assert "scanOnBoot" in left.why.en


def test_every_list_merges_and_brings_back_nothing_that_was_removed_here(home):
    old = 'repeat-guard: {fragments: ["ok.", "Onward."]}\ndsh-dupguard: {ignoredChars: ["-", "*"]}'
    plan, values = imported(home, old, **{"repeat_guard.phrases": ["mine"], "dupguard.ignored_chars": "="})
    assert values == {"repeat_guard.phrases": ["mine", "onward"], "dupguard.ignored_chars": "=*"}
    assert plan.left == []


def test_the_plan_has_labels_for_the_page(home):
    plan, _ = imported(home, "dsh-dupguard: {threshold: 6, minUnitLength: 0}")
    assert plan.changes[0].label.zh.endswith(field_named("dupguard.threshold").about["label"].zh)
    assert "dupguard.min_unit" in plan.left[0].why.en
    assert "min_unit" not in plan.left[0].labelled.en


@pytest.mark.parametrize(
    ("old", "summary"),
    [
        ("dsh-dupguard: {threshold: 10}", "There is nothing to import."),
        ("dsh-dupguard: {codeBlockMultiplier: 9}", "None of the earlier settings can be carried over."),
        ("llm: {apiKey: hunter, oops", "A file could not be read"),
        ("- a list", "A file could not be read"),
        ("seen: 2026-13-45", "A file could not be read"),
    ],
)
def test_an_empty_plan_says_why(home, old, summary):
    plan, _ = imported(home, old)
    assert summary in plan.summary.en
    assert "hunter" not in repr(plan)
