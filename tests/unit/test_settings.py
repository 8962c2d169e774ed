import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from dsh_guard.settings.fields import SettingsError, fields, warnings
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import Home

CLEAN = 'preset = "relaxed"\n\n[dupguard]\nthreshold = 7\non_loop = "end"\n'
VALUES = {"preset": "relaxed", "dupguard.threshold": 7, "dupguard.on_loop": "end"}


@pytest.fixture
def home():
    found = Home.find()
    found.folder.mkdir(parents=True)
    return found


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n", "  \n\n").rstrip(),
        CLEAN.upper(),
        CLEAN.replace("on_loop", "on-loop").replace("7", '"7"'),
        'preset = "relaxed"\ndupguard.threshold = 7\ndupguard.on_loop = "end"',
    ],
)
def test_a_file_as_people_save_it_reads_and_edits_like_a_clean_one(home, saved):
    home.config.write_bytes(saved.encode())
    store = Store(home)
    assert (store.problem, store.values) == (None, VALUES)
    store.change({"dupguard.threshold": 8, "retry.enabled": False, "warn_only": True, "preset": None})
    assert store.values == {
        "dupguard.threshold": 8,
        "dupguard.on_loop": "end",
        "retry.enabled": False,
        "warn_only": True,
    }


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (b"[dupguard]\nthreshold = 1\n", "dupguard.threshold must be a whole number from 2 to 1000, not 1"),
        (b"[dupguard]\nthreshold = true\n", "dupguard.threshold must be"),
        (b'preset = "loose"\n', "one of strict, balanced, relaxed"),
        (b"[dupguard]\ntreshold = 5\n", "Did you mean dupguard.threshold?"),
        (b"max_continues = 5\n", "Did you mean auto_continue.max_continues?"),
        (b"[retry]\npreset = 'strict'\n", "Did you mean preset?"),
        (b"\n\n[dupguard\n", "line 3"),
        (b"preset = 'strict'\nPreset = 'relaxed'\n", "set twice"),
        (b"[dupguard]\nmin_unit = 9\nmax_unit = 8\n", "must not exceed"),
        (b"[[retry.rules]]\npattern = 'x'\naction = 'ignore'\n", "retry, wait, probe or stop"),
        (b"[retry]\ndisabled_builtins = ['nope']\n", "no cause nope"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
        (b"#" * (5 << 20), "larger than 4 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_by_name_kept_as_it_is_and_the_last_good_settings_stay(home, saved, named):
    home.config.write_text(CLEAN)
    store = Store(home)
    home.config.write_bytes(saved)
    assert store.refresh()
    assert named in store.problem.en
    assert store.values == Store(home).values == VALUES
    with pytest.raises(SettingsError, match="Fix the file first"):
        store.change({"enabled": False})
    assert home.config.read_bytes() == saved


def test_a_change_keeps_comments_and_other_peoples_changes(home):
    store = Store(home)
    home.config.write_text("# why I changed it\n" + CLEAN)
    store.change({"retry.rules": [{"pattern": "busy", "action": "retry"}], "allow": ["a\nb", '"']})
    assert home.config.read_text().startswith("# why I changed it\n")
    assert store.values.items() >= VALUES.items()
    assert (store.settings.retry.rules[0].pattern, store.settings.allow) == ("busy", ("a\nb", '"'))


def test_a_change_based_on_a_stale_value_is_refused(home):
    Store(home).change({"allow": ["theirs"]})
    with pytest.raises(SettingsError, match="changed elsewhere"):
        Store(home).change({"allow": ["mine"]}, seen={"allow": []})


def test_values_outrank_the_preset(home):
    store = Store(home)
    store.change({"preset": "strict", "repeat_guard.hits": 10})
    assert (store.settings.repeat_guard.hits, store.settings.dupguard.min_span) == (10, 0)


@pytest.mark.parametrize("preset", ["strict", "balanced", "relaxed"])
def test_only_a_small_window_warns(home, preset):
    store = Store(home)
    store.change({"preset": preset})
    assert not warnings(store.settings)
    store.change({"dupguard.window": 8192})
    assert "dupguard.window" in warnings(store.settings)


def test_a_write_that_dies_halfway_leaves_the_old_file(home, monkeypatch):
    home.config.write_text(CLEAN)
    store = Store(home)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SettingsError, match="No space left"):
        store.change({"enabled": False})
    assert home.config.read_text() == CLEAN


def test_another_file_can_be_named(home, tmp_path, monkeypatch):
    (tmp_path / "ci.toml").write_text(CLEAN)
    monkeypatch.setenv("DSH_GUARD_CONFIG", str(tmp_path / "ci.toml"))
    assert Store(Home.find()).values == VALUES


def test_processes_that_write_together_lose_nothing(home):
    switches = [key for key, field in fields().items() if field.kind == "switch"]
    command = "from dsh_guard.storage.paths import Home; from dsh_guard.settings.store import Store; Store(Home.find()).change({%r: False})"
    with ProcessPoolExecutor(4) as pool:
        list(pool.map(exec, [command % key for key in switches]))
    assert Store(home).values == dict.fromkeys(switches, False)
