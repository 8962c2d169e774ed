"""A conversation that the first release guarded."""

import gzip
import json
import re
import sys

import pytest

from dsh_guard.demo.host import guard_row
from tests.support import ROOT
from tests.support.replies import ANSWER, CAPPED, LEAD, REST, UNIT, WHOLE


@pytest.mark.skipif(sys.platform == "win32", reason="DSH's folder name for a POSIX path")
def test_it_opens_whole_and_is_guarded_again(home):
    stored = gzip.decompress((ROOT / "tests/fixtures/0.1.0/session.v4.jsonl.gz").read_bytes()).decode()
    assert "dsh-guard" in stored
    sessions = home.root / "home/sessions"
    folder = sessions / f"-{re.sub('/+', '-', str(home.work))}--" / "released"
    folder.mkdir(parents=True)
    (folder / "session.v4.jsonl").write_text(stored.replace("{work}", str(home.work)), "utf-8")
    uncompressed = {"id": "session-persistence-jsonl", "config": {"root": str(sessions), "compression": "none"}}
    script = home.model.script(CAPPED, {"text": REST})
    with home.sdk(rows=[guard_row(), uncompressed]) as host:
        result = host.dsh.resume_session("released").run(f"And once more? {script.tag}")
    assert (result.finish_reason, result.final_response) == ("completed", WHOLE)
    answers = [message for message in script.requests[0].body["messages"] if message["role"] == "assistant"]
    for text, message in zip((LEAD + UNIT + REST, WHOLE, ANSWER), answers, strict=True):
        assert text in json.dumps(message, ensure_ascii=False)
