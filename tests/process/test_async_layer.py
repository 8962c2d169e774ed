"""The sidecar's threads and event loop, in this process."""

import json
import os
import threading
from contextlib import asynccontextmanager
from functools import partial
from queue import SimpleQueue

import anyio
import pytest

from dsh_guard.sidecar.process import serve
from dsh_guard.storage.journal import Journal

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Wire:
    def __init__(self):
        self.inbound, self.messages, self.ids = SimpleQueue(), [], 0

    def write(self, data):
        self.messages += map(json.loads, data.splitlines())

    def flush(self):
        pass

    def send(self, method, **params):
        self.ids += 1
        self.inbound.put(
            json.dumps({"jsonrpc": "2.0", "id": self.ids, "method": method, "params": params}).encode() + b"\n"
        )
        return self.ids

    async def until(self, matches):
        with anyio.fail_after(30):
            while not (found := [message for message in self.messages if matches(message)]):
                await anyio.sleep(0.01)
        return found[0]

    async def call(self, method, **params):
        wanted = self.send(method, **params)
        return (await self.until(lambda message: message.get("id") == wanted))["result"]


@asynccontextmanager
async def sidecar(home):
    wire = Wire()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(serve, wire.inbound.get, wire, lambda: None)
        try:
            await wire.call("initialize", protocol=1, home=str(home))
            yield wire
        finally:
            wire.inbound.put(b"")


async def test_decisions_go_on_while_a_settings_write_waits_for_the_disk(tmp_path, monkeypatch):
    writing, disk = threading.Event(), threading.Event()
    async with sidecar(tmp_path) as wire:
        monkeypatch.setattr(os, "fsync", lambda _: (writing.set(), disk.wait(60)))
        try:
            (tmp_path / "dsh-guard").mkdir(exist_ok=True)
            (tmp_path / "dsh-guard/config.toml").write_text("[auto_continue]\nenabled = false\n")
            saving = wire.send("settings/set", changes={"warn_only": True})
            await anyio.to_thread.run_sync(partial(writing.wait, 30))
            (tmp_path / "dsh-guard/config.toml").write_text("[auto_continue]\nenabled = false # again\n")
            await wire.call("session/event", type="stream/start", session="s", stream=1)
            capped = await wire.call(
                "stream/end", session="s", stream=1, finish="max-tokens", blocks=[{"type": "text", "text": "Half"}]
            )
            assert capped["decision"] == "pass"
            assert not [message for message in wire.messages if message.get("id") == saving]
        finally:
            disk.set()


async def test_a_change_is_announced_once_however_many_page_calls_see_it(tmp_path):
    async with sidecar(tmp_path) as wire:
        await wire.call("settings/set", changes={"dupguard.window": 64})
        for reply in [wire.send("settings/get") for _ in range(20)]:
            await wire.until(lambda message, reply=reply: message.get("id") == reply)
        await wire.until(lambda message: message.get("method") == "report")
    assert [message.get("method") for message in wire.messages].count("report") == 1


async def test_at_the_end_of_input_an_open_turn_is_closed_and_written(tmp_path):
    async with sidecar(tmp_path) as wire:
        await wire.call("session/event", type="stream/start", session="s", stream=1)
        await wire.call(
            "request/error",
            session="s",
            stream=1,
            finish="error",
            failure={"message": "Try again in 90s", "status": 429},
        )
    (turn,) = Journal(tmp_path / "dsh-guard/journal.sqlite3").turns()
    assert (turn.cause, turn.ending) == ("killed-in-wait", "interrupted")
