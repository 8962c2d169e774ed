"""The real DSH, through its SDK and its headless profile."""

import json
import os
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil
import tomli_w
from deepseek_harness_runtime import resolve_bundled_launch_args

from dsh_guard.demo.host import environment, guard_row, sdk_host, write_patch
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import replace_file
from tests.support import eventually

DSH = list(resolve_bundled_launch_args())


def openai_route(url, model="mock", max_tokens=4096):
    """A patch row that adds the provider "local", served by DSH's second adapter."""
    models = [{"id": model, "contextWindow": 131_072, "maxTokens": max_tokens}]
    provider = {"api": "openai-completions", "baseURL": f"{url}/v1", "apiKeyEnv": "DEEPSEEK_API_KEY", "models": models}
    return {
        "id": "llm-pi-ai",
        "config": {"providers": {"local": provider | {"compat": {"maxTokensField": "max_tokens"}}}},
    }


class Home:
    """A scratch DSH home, and what the guard keeps in it."""

    def __init__(self, root, model):
        self.root, self.model = root, model
        self.work, self.folder = root / "work", root / "home" / "dsh-guard"
        self.work.mkdir(parents=True, exist_ok=True)
        (self.work / "notes.txt").write_text("the harbour opens at dawn\n")
        self.env = {**environment(root, model.url), "XDG_CACHE_HOME": str(root / "cache")}
        self.journal = Journal(self.folder / "journal.sqlite3")

    def configure(self, **settings):
        replace_file(self.folder / "config.toml", tomli_w.dumps(settings).encode())

    def log(self):
        path = self.folder / "guard.log"
        return path.read_text("utf-8") if path.exists() else ""

    def kinds(self, session):
        """The session's incidents, oldest first, once its turn's outcome has been written."""

        def settled():
            rows = [row for row in self.journal.incidents(1000) if row["session"] == session]
            return rows if all(row["outcome"] for row in rows) else None

        return [row["kind"] for row in reversed(eventually(settled))]

    def sessions(self):
        return [log.parent.name for log in (self.root / "home/sessions").rglob("session*.jsonl*")]

    def dsh(self, *arguments, env=None):
        done = self.start(*arguments, env=env)
        out, err = done.communicate(timeout=300)
        assert done.returncode == 0, out + err
        return out

    def start(self, *arguments, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL} | options
        return subprocess.Popen(
            [*DSH, *arguments], cwd=self.work, env=os.environ | self.env | (env or {}), encoding="utf-8", **options
        )

    def start_headless(self, script, rows=None, **options):
        patch = write_patch(self.root / f"headless-{id(script)}.yml", [guard_row()] if rows is None else rows)
        return self.start("--profile", "headless", "--patch", patch, f"Please get on. {script.tag}", **options)

    def headless(self, *replies, rows=None, env=None):
        script = self.model.script(*replies)
        return finish_headless(self.start_headless(script, rows, env=env), script)

    @contextmanager
    def sdk(self, adapter="ds", rows=None, url=None):
        rows = [guard_row()] if rows is None else rows
        route = {"provider": "local", "model": "mock"} if adapter == "pi" else {}
        url = url or self.model.url
        with sdk_host(
            self.root, url, [openai_route(url), *rows], {"XDG_CACHE_HOME": str(self.root / "cache")}, **route
        ) as dsh:
            yield Sdk(self, dsh)

    def assert_reopens(self, sessions, adapter="ds"):
        """In a host that lacks the plugin."""
        assert sessions
        with self.sdk(adapter, rows=[]) as bare:
            for session in sessions:
                script = self.model.script({"text": "Still here."})
                result = bare.dsh.resume_session(session).run(f"Are you there? {script.tag}")
                assert (result.finish_reason, result.final_response) == ("completed", "Still here.")


@dataclass
class Headless:
    status: int
    answer: str
    lines: list  # the guard's own, from stderr
    requests: list


def finish_headless(process, script):
    try:
        out, err = process.communicate(timeout=240)
    finally:
        process.kill()
    lines = [line for line in err.splitlines() if line.startswith("dsh-guard: ")]
    return Headless(process.returncode, out.removesuffix("\n"), lines, script.requests)


@dataclass
class Turn:
    session: str
    answer: str
    ending: str
    requests: list
    events: list

    def of_type(self, kind):
        return [event["data"] for event in self.events if event["type"] == kind]

    @property
    def error(self):
        return self.of_type("turn/end")[-1]["reason"]["error"]

    @property
    def messages(self):
        """The text of each message that the turn committed."""
        contents = [data["message"]["content"] for data in self.of_type("assistant/message")]
        return ["".join(block["text"] for block in content if block["type"] == "text") for content in contents]

    @property
    def committed(self):
        return json.dumps(
            [data["message"]["content"] for data in self.of_type("assistant/message")], ensure_ascii=False
        )


class Sdk:
    def __init__(self, home, dsh):
        self.home, self.dsh, self.sessions = home, dsh, set()

    def turn(self, *replies, prompt="Please get on with the task.", session=None, **options):
        script = self.home.model.script(*replies)
        result = self.dsh.run(f"{prompt} {script.tag}", session_id=session, **options)
        self.sessions.add(result.session_id)
        return Turn(result.session_id, result.final_response, result.finish_reason, script.requests, result.events)

    @property
    def process(self):
        return psutil.Process(self.dsh.client._proc.pid)


def sidecars(host):
    """The sidecar processes that this host started."""
    found = []
    for child in psutil.Process(host.pid).children(recursive=True):
        with suppress(psutil.Error):
            if child.cmdline()[-1:] == ["sidecar"]:
                found.append(child)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
