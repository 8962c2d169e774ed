import json

import pytest

from dsh_guard.demo.host import guard_row
from dsh_guard.install import fallbacks
from dsh_guard.install.doctor import examine
from dsh_guard.install.profiles import mounts_of
from dsh_guard.install.rivals import rivals_in
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import Home
from tests.support.hosts import openai_route

LOCAL = openai_route("http://127.0.0.1:1", "org/big-model")


def plugin(name):
    return {"insert": [{"id": name, "name": name}]}


def profile(name, *rows):
    folder = Home.find().dsh / "profiles" / name
    folder.mkdir(parents=True)
    (folder / "cordis.patch.yml").write_text(json.dumps(rows))
    return folder


def diagnose(**options):
    return examine(Home.find(), Store(Home.find()), "0.2.1", **options)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (None, "dsh plugin --profile ci add"),
        ([guard_row(), {"id": "guard", "disabled": True}], "is unguarded"),
        ([plugin("dsh-guard")], "its files are gone"),
        ([guard_row("/no/such/python")], "does not start under /no/such/python"),
    ],
)
def test_a_named_profile_must_itself_be_guarded(rows, said):
    profile("web", guard_row())
    if rows:
        profile("ci", *rows)
    diagnosis = diagnose(profile="ci")
    assert not diagnosis.ok
    assert said in diagnosis.text.en


def test_a_named_profile_passes_whatever_ails_the_others():
    profile("web", guard_row(), plugin("dsh-dupguard"))
    profile("ci", guard_row())
    assert diagnose(profile="ci").ok


@pytest.mark.parametrize(
    ("rows", "entry", "verdict"),
    [
        ([LOCAL], "local/org/big-model", "ok"),
        ([LOCAL], "local/org/big-modle", "Did you mean local/org/big-model?"),
        ([LOCAL], "big-model", "Did you mean local/org/big-model?"),
        ([], "deepseek/deepseek-flash", "Did you mean deepseek-"),
        ([], "deepseek-official/deepseek-flash", "note"),
        ([{"id": "llm-pi-ai", "config": {"providers": {"openai": {"apiKeyEnv": "KEY"}}}}], "openai/any", "note"),
        ([plugin("dsh-llm-acme")], "acme/any", "note"),
        ([LOCAL, {"id": "llm-pi-ai", "disabled": True}], "local/org/big-model", "add the model"),
    ],
)
def test_a_fallback_is_checked_as_far_as_the_profile_tells(rows, entry, verdict):
    (check,) = fallbacks.check([entry], fallbacks.catalogue_of(mounts_of(profile("web", guard_row(), *rows))))
    assert verdict in check.fix.en if check.fix else verdict == ("note" if check.notable else "ok")


def test_dshs_own_list_of_models_has_the_last_word():
    profile("web", guard_row())
    Store(Home.find()).change({"retry.fallback": ["acme/one", "deepseek-official/gone"]})
    checks = [check for check in diagnose(models=["acme/one"]).checks if check.name == "fallback"]
    assert [bool(check.fix) for check in checks] == [False, True]


def test_loop_plugins_are_rivals_and_fallback_plugins_are_not():
    rivals = ["dsh-loop-rescue", "dsh-loop-recover", "dsh-loop-continue", "dsh-dsml-rescue", "dsh-dupguard"]
    others = [
        "dsh-llm-fallbacks",
        "dsh-auto-retry-failover",
        "@deepseek-ai/dsh-agent-loop",
        "@deepseek-ai/dsh-llm-retry",
    ]
    found = rivals_in(profile("web", *map(plugin, rivals + others)))
    assert [rival.fix.en.split()[-1] for rival in found] == rivals
    assert [rival.fix.en.startswith("Import") for rival in found] == [False] * 4 + [True]


@pytest.mark.parametrize("name", ["absent.toml", ".", "~nobody-at-all/config.toml"])
def test_a_config_variable_that_names_no_file_is_a_problem(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert Home.find().config_problem() is None
    monkeypatch.setenv("DSH_GUARD_CONFIG", name)
    assert "DSH_GUARD_CONFIG names" in Home.find().config_problem().en
