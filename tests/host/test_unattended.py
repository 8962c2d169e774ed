"""Runs the shell blocks of docs/unattended.md as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from dsh_guard.demo.host import write_patch
from dsh_guard.storage.entries import TurnReport
from dsh_guard.vocabulary import TURN_CAUSES
from tests.support import ROOT
from tests.support.hosts import Home
from tests.support.replies import ANSWER, DONE

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="a POSIX shell")

PAGE = (ROOT / "docs/unattended.md").read_text("utf-8")
SET_UP, EACH_TASK = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
FALLBACK = re.search(r'retry\.fallback \'\["[\w-]+/(.*?)"', SET_UP)[1]


def shell(home, block, **variables):
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    env = os.environ | home.env | {"PATH": path} | variables
    command = ["sh", "-c", block]
    return subprocess.run(
        command,
        cwd=home.work,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory, model):
    home = Home(tmp_path_factory.mktemp("job"), model)
    (home.root / "home").mkdir(exist_ok=True)
    write_patch(home.root / "home/cordis.patch.yml", [])
    done = shell(home, SET_UP, GUARD_SOURCE=str(ROOT))
    assert done.returncode == 0, done.stdout + done.stderr
    return home


def test_a_task_that_the_fallback_finishes_exits_0(job):
    def by_model(request):
        return DONE if request.body["model"] == FALLBACK else {"status": 402, "message": "Insufficient Balance"}

    done = shell(job, EACH_TASK, TASK=f"Please get on. {job.model.script(by_model).tag}")
    assert done.returncode == 0, done.stdout + done.stderr
    assert (job.work / "answer.txt").read_text().strip() == ANSWER
    assert FALLBACK in done.stdout
    assert "Setting up" not in done.stderr


def test_a_spent_quota_exits_75_and_says_when_to_come_back(job):
    spent = {"status": 429, "message": "Weekly usage limit reached. Resets in 50 hours."}
    done = shell(job, EACH_TASK, TASK=f"Please get on. {job.model.script(spent).tag}")
    assert done.returncode == 75, done.stdout + done.stderr
    assert "Come back" in done.stdout


def test_the_page_names_every_field_and_cause():
    assert [name for name in (*TurnReport.__struct_fields__, *TURN_CAUSES) if f"`{name}`" not in PAGE] == []
