import json
import signal
import sys
from random import Random
from typing import get_args

import pytest

from dsh_guard import __version__, protocol
from dsh_guard.sidecar import rpc
from dsh_guard.sidecar.runtime import Runtime
from tests.support import ROOT, eventually
from tests.support.replies import LEAD, UNIT
from tests.support.sidecar import Sidecar


@pytest.fixture
def sidecar(tmp_path):
    with Sidecar(tmp_path) as started:
        yield started
    assert started.process.returncode == 0


def test_the_manifest_describes_the_code(tmp_path):
    manifest, package = (json.loads((ROOT / name).read_text()) for name in ("manifest.json", "package.json"))
    runtime = Runtime(protocol.Initialize(1, str(tmp_path)), print, print)
    assert manifest["version"] == package["version"] == __version__
    assert manifest["protocol"] == protocol.VERSION
    assert manifest["events"] == [event.__struct_config__.tag for event in get_args(protocol.AnyEvent)]
    assert {*manifest["requests"], "session/event"} == {"initialize", *runtime.decisions}
    assert manifest["page"] == list(runtime.page_calls)
    assert set(manifest["decisions"]) == {kind.__struct_config__.tag for kind in protocol.Decision.__subclasses__()}
    assert manifest["commands"] == list(protocol.COMMANDS.values())
    documented = (ROOT / "docs/protocol.md").read_text("utf-8")
    names = [name for part in ("events", "requests", "page", "decisions", "commands") for name in manifest[part]]
    assert [name for name in names if f"`{name}`" not in documented] == []


def test_an_abort_arrives_before_the_reply_to_sync_and_counts_code_points(sidecar):
    sidecar.event("stream/start", stream=7)
    sidecar.event("text-delta", stream=7, block=2, text=LEAD + UNIT * 40)
    assert sidecar.sent("abort") == [{"session": "s", "stream": 7, "block": 2, "keep": len(LEAD + UNIT)}]


def test_a_setting_applies_at_once_by_rpc_and_by_editing_the_file(sidecar, tmp_path):
    sidecar.call("settings/set", changes={"auto_continue.enabled": False})
    assert sidecar.stream(LEAD, "max-tokens")["decision"] == "pass"
    (tmp_path / "dsh-guard/config.toml").write_text("")
    assert sidecar.stream(LEAD, "max-tokens")["decision"] == "splice"
    error = sidecar.request("settings/set", changes={"auto_continue.max_continues": 21})["error"]
    assert "from 1 to 20" in error["message"]
    assert "1 到 20" in error["data"]["zh"]


def test_a_broken_file_is_announced_once(sidecar, tmp_path):
    sidecar.call("settings/set", changes={"warn_only": True})
    (tmp_path / "dsh-guard/config.toml").write_text("[retry")
    eventually(lambda: sidecar.sent("report"))
    sidecar.call("settings/get")
    assert len(sidecar.sent("report")) == 1


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{not json", rpc.PARSE_ERROR),
        (b"\xff\xfe", rpc.PARSE_ERROR),
        (b'{"jsonrpc":"2.0","id":"x","method":"\xff"}', rpc.PARSE_ERROR),
        (b'{"jsonrpc":"2.0","id":"x","method":"sync","params":' + b"[" * 100_000, rpc.PARSE_ERROR),
        (b'{"jsonrpc":"2.0","id":"x","method":"scan","params":{"text":"\\ud83d"}}', None),
        (b"[]", rpc.INVALID_REQUEST),
        (b'{"id":"x","method":"sync"}', rpc.INVALID_REQUEST),
        (b"x" * (protocol.MAX_LINE_BYTES + 1), rpc.INVALID_REQUEST),
        (b'{"jsonrpc":"2.0","id":"x","method":"nope"}', rpc.METHOD_NOT_FOUND),
        (b'{"jsonrpc":"2.0","id":"x","method":"seam","params":{"session":1}}', rpc.INVALID_PARAMS),
        (b'{"jsonrpc":"2.0","id":"x","method":"seam","params":{"session":"s","stream":1,"head":""}}', rpc.OUT_OF_ORDER),
        (b'{"jsonrpc":"2.0","id":"x","method":"initialize","params":{"protocol":1}}', rpc.OUT_OF_ORDER),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_message_gets_an_error_and_the_sidecar_lives(sidecar, line, code):
    sidecar.write(line + b"\r\n\n")
    (reply,) = eventually(lambda: (sidecar.call("sync"), sidecar.stray)[1])
    assert reply["error"]["code"] in ((code,) if code else (rpc.PARSE_ERROR, rpc.INVALID_PARAMS))
    assert sidecar.stream(LEAD, "max-tokens")["decision"] == "splice"


def test_nothing_works_before_a_handshake_of_the_right_version():
    with Sidecar() as sidecar:
        assert sidecar.request("sync")["error"]["code"] == rpc.OUT_OF_ORDER
        assert "protocol 1, not 2" in sidecar.request("initialize", protocol=2)["error"]["message"]


@pytest.mark.parametrize("seed", range(3))
def test_fuzzed_messages_cause_no_internal_error(tmp_path, seed):
    random = Random(seed)
    odd = [None, -1, 0, 1 << 62, 1e308, "", " ", "s", "\x00", [], {}, [{}], True, "```", UNIT * 40, {"kind": "error"}]
    failures = [
        {"message": "429 retry in 999999999 days"},
        {"status": 503},
        {"code": "EMPTY_RESPONSE"},
        {"providerRetryAfterMs": -5},
    ]

    def message():
        text = random.choice([LEAD, UNIT * 40, "", "OK.\n" * 40, "{", " "])
        at = {"session": random.choice("ssst"), "stream": 1}
        blocks = [{"type": random.choice(["text", "reasoning", "tool-call"]), "text": text}] * random.randint(0, 3)
        method, params = random.choice([
            ("session/event", {"type": "stream/start", **at, "continues": random.random() < 0.5}),
            ("session/event", {"type": "stream/start", **at, "continues": True}),
            ("session/event", {"type": random.choice(["text-delta", "reasoning-delta"]), **at, "block": 0, "text": text}),
            ("session/event", {"type": "session/open", **at, "parent": random.choice("st"), "memo": {"outage": {"probes": random.choice(odd)}}}),
            ("session/event", {"type": "turn/end", **at, "turn": 1, "reason": {"kind": random.choice(["error", "completed"])}}),
            ("session/event", {"type": "user/prompt", **at, "text": text}),
            ("stream/end", {**at, "finish": random.choice(["stop", "cut", "max-tokens"]), "blocks": blocks, "url": "http://localhost"}),
            ("request/error", {**at, "finish": "error", "blocks": blocks, "failure": random.choice(failures)}),
            ("request/start", {**at, "route": random.choice(["p/m", ""]), "goal_round": random.random() < 0.5}),
            ("request/offered", {**at, "taken": random.random() < 0.5}),
            ("session/event", {"type": "tool-call-delta", **at, "block": random.randint(0, 2), "text": text}),
            ("session/event", {"type": random.choice(["wait/cancelled", "session/close"]), **at}),
            ("seam", {**at, "head": text, "final": random.random() < 0.5}),
            ("tool/result", {**at, "name": "a", "arguments": text, "result": ""}),
            ("scan", {"text": text}),
            ("incidents/list", {"limit": 5, "before": 9, "text": text}),
            ("settings/set", {"changes": {random.choice(["allow", "dupguard.window", "retry.rules", ""]): random.choice(odd)}}),
        ])  # fmt: skip
        if random.random() < 0.2:
            params[random.choice(list(params))] = random.choice(odd)
        return method, params

    with Sidecar() as sidecar:
        sidecar.call("initialize", protocol=1, home=str(tmp_path), surface="web", drafts=seed > 0)
        for _ in range(2500):
            method, params = message()
            if random.random() < 0.05:
                line = bytearray(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode())
                line[random.randrange(len(line))] = random.randrange(256)
                sidecar.write(bytes(line) + b"\n")
            reply = sidecar.request(method, **params)
            assert reply.get("error", {}).get("code") != rpc.INTERNAL_ERROR, (method, params, reply)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_ctrl_c_is_left_to_the_host(sidecar):
    sidecar.process.send_signal(signal.SIGINT)
    assert sidecar.stream("Fine.")["decision"] == "pass"
