"""The bridge's modules that need no host, under Node."""

import json
import re
import tomllib
from pathlib import Path
from random import Random

import platformdirs.macos
import platformdirs.unix
import pytest

from tests.support import ROOT
from tests.support.cases import scan
from tests.support.node import evaluate, node
from tests.support.replies import LEAD
from tests.support.sidecar import COMMAND


def test_any_split_of_surrogate_pairs_gives_the_same_verdict(tmp_path):
    random = Random(0)
    texts = ["🧾🕒" * 9 + LEAD + "Well done 🎉🎉 to you all. " * 40, LEAD + "🌹🌼" * 1200, "𠀀𠀁" * 30 + LEAD]
    splits = [[1], [3], *([random.randint(1, 9) for _ in range(7)] for _ in range(3))]
    cases = [{"text": text, "sizes": sizes} for text in texts for sizes in splits]
    kept = node(
        str(ROOT / "tests/js/feed.js"), stdin=json.dumps({"command": COMMAND, "home": str(tmp_path), "cases": cases})
    )
    assert kept == [(verdict := scan(case["text"])) and case["text"][: verdict.keep] for case in cases]
    assert [bool(text) for text in kept[::5]] == [True, True, False]


@pytest.mark.parametrize(
    ("platform", "dirs"), [("linux", platformdirs.unix.Unix), ("darwin", platformdirs.macos.MacOS)]
)
def test_the_cache_is_where_platformdirs_puts_it(platform, dirs, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert (
        evaluate("process/environment.js", f"m.cacheFolder('{platform}')")
        == dirs("dsh-guard", appauthor=False).user_cache_dir
    )


def test_windows_has_its_own_layout_and_launcher_and_a_cache_that_the_store_python_does_not_redirect():
    layout = evaluate(
        "process/environment.js", "[m.cacheFolder('win32', {LOCALAPPDATA: 'L'}), m.interpreterIn('E', 'win32')]"
    )
    assert list(map(Path, layout)) == [Path.home() / ".cache/dsh-guard", Path("E/Scripts/python.exe")]
    assert evaluate("process/python.js", "m.pythonCandidates('win32')")[0] == ["py", "-3"]
    assert ["/opt/homebrew/bin/python3.13"] in evaluate("process/python.js", "m.pythonCandidates('darwin')")


def test_the_pinned_requirements_cover_the_dependencies_with_hashes_and_name_no_index():
    pinned = (ROOT / "dsh_guard/bridge/requirements.txt").read_text()
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.split("[<>=]", name)[0] for name in wanted} <= set(
        re.findall(r"^([\w-]+)==.*\\\n +--hash", pinned, re.M)
    )
    assert "://" not in pinned
