import os
import tomllib
from concurrent.futures import ProcessPoolExecutor

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_guard.settings.document import edited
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


def test_an_edit_of_a_list_merges_with_what_was_saved_meanwhile(home):
    store = Store(home)
    store.change({"allow": ["both", "mine to drop", "theirs"]})
    store.change(
        {"allow": ["mine", "both", "theirs to drop"]}, base={"allow": ["both", "mine to drop", "theirs to drop"]}
    )
    assert store.settings.allow == ("mine", "both", "theirs")


def test_an_edit_of_any_other_value_conflicts_and_one_that_changes_nothing_pins_nothing(home):
    store = Store(home)
    store.change({"dupguard.threshold": " １０"}, base={"dupguard.threshold": 10})
    assert store.values == {}
    store.change({"dupguard.threshold": "１２"}, base={"dupguard.threshold": 10})
    with pytest.raises(SettingsError, match=r"dupguard\.threshold was changed elsewhere") as refused:
        store.change({"dupguard.threshold": 13}, base={"dupguard.threshold": 10})
    assert refused.value.labelled.en.startswith('"Repeat threshold" was')
    assert store.values == {"dupguard.threshold": 12}


LIST = """allow = [ # mine
  # banners
  "=== ", # with its space
  "a # b",
  # songs
  "la", # the chorus
  "tra", # typo
  # more to come
] # end
"""


def test_an_edited_list_keeps_its_comments():
    assert edited(LIST, {"allow": ["=== ", "a # b", "la", "tra"]}) == LIST
    assert edited(LIST, {"allow": ["=== ", "a # b", "la", "tralala"]}) == LIST.replace('"tra"', '"tralala"')
    assert edited(LIST, {"allow": ["new", "tra", "=== "]}) == (
        'allow = [ # mine\n  "new",\n  # songs\n  "tra", # typo\n  # banners\n  "=== ", # with its space\n'
        "  # more to come\n] # end\n"
    )


def test_a_rules_comments_move_and_go_with_it_and_no_others_do():
    first, second = (f'# about {n}\n[[retry.rules]]\npattern = "{n}" # beside {n}\naction = "retry"\n\n' for n in "ab")
    rest = "# about the budget\n[budget]\nin_a_row = 3\n"
    a, b = ({"pattern": name, "action": "retry"} for name in "ab")
    for rules, expected in [
        ([b, a], second + first),
        ([a], first),
        ([b], second),
        ([a, b | {"pattern": "c"}], first + second.replace('"b"', '"c"')),
        ([], ""),
    ]:
        assert edited(first + second + rest, {"retry.rules": rules}).split() == (expected + rest).split()


PHRASES = st.text('ab#,"[] \n\\好', min_size=1, max_size=3)
RULES = st.lists(st.fixed_dictionaries({"pattern": PHRASES, "action": st.just("stop")}, optional={"enabled": st.just(False)}), max_size=4)  # fmt: skip


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(PHRASES, max_size=4), RULES), min_size=2, max_size=4), st.booleans(), st.sampled_from(["\n", "\r\n"]))  # fmt: skip
def test_any_series_of_edits_to_lists_reads_back(versions, inline, newline):
    (allow, rules), *later = versions
    text = tomli_w.dumps({"allow": allow, "retry": {"rules": rules}}) if inline else edited("", {"allow": allow, "retry.rules": rules})  # fmt: skip
    text = text.replace("\n", f' # "a",]{newline}# above{newline}')
    for allow, rules in later:
        text = edited(text, {"allow": allow, "retry.rules": rules})
        read = tomllib.loads(text)
        assert (read["allow"], read.get("retry", {}).get("rules", [])) == (allow, rules)
        assert "\ue000" not in text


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
