"""A model server on loopback that answers from a script.

A reply is one block, or several under "blocks": {"text": s}, {"reasoning": s} or {"tool": name, "args": dict or
raw string}. A list in place of a string gives the exact deltas. Further keys:

    chunk, rate, wait   characters a delta (4), deltas a second (unlimited), seconds before the headers
    end                 stop or tool (the defaults), length, refusal (with an "explanation"), or any finish reason;
                        eof, reset, stall (with keep-alives), or error (with the object in "error")
    status              an HTTP error, with "message" and "headers"
"""

import json
import select
import socket
import struct
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from dsh_guard.demo.wires import Block, Chat, Json, Messages, Wire

Reply = Json | Callable[["Request"], Json]

_UNFINISHED = ("eof", "reset", "stall", "error")
_KEEP_ALIVE_SECONDS = 0.5


@dataclass
class Request:
    body: Json
    wire: type[Wire]
    time: float = field(default_factory=time.time)
    deltas: int = 0
    outcome: str = "open"  # then "done" or "client-closed"

    @property
    def sent(self) -> str:
        return json.dumps(self.body["messages"], ensure_ascii=False)

    @property
    def input_tokens(self) -> int:
        return 100

    @property
    def output_tokens(self) -> int:
        return self.deltas


@dataclass
class Script:
    """The replies to one conversation. The last one answers every further request."""

    replies: Sequence[Reply]
    tag: str = field(default_factory=lambda: f"(ticket t{uuid.uuid4().hex[:12]})")  # the prompt must contain it
    requests: list[Request] = field(default_factory=list)

    def answer(self, request: Request) -> Json:
        self.requests.append(request)
        reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
        return reply(request) if callable(reply) else reply


def blocks_of(reply: Json) -> list[Json]:
    return list(reply.get("blocks", [reply] if reply.keys() & {"text", "reasoning", "tool"} else []))


def _deltas(content: Any, size: int) -> list[str]:
    if isinstance(content, list):
        return content
    text = content if isinstance(content, str) else json.dumps(content)
    return [text[start : start + size] for start in range(0, len(text), size)]


def spelled(block: Json, size: int) -> Block:
    """A block of a script, in deltas of `size` characters."""
    if "reasoning" in block:
        return Block("reasoning", _deltas(block["reasoning"], size), "", block.get("id", "mock-sig"))
    name = block.get("id") or uuid.uuid4().hex[:8]
    if "tool" in block:
        return Block("args", _deltas(block["args"], size), block["tool"], name)
    return Block("text", _deltas(block["text"], size), "", name)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "ScriptedModel"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        request = self.server.receive(self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        reply = self.server.reply_to(request)
        try:
            self._pause(reply.get("wait", 0))
            if "status" in reply:
                self._refuse(reply)
            else:
                self._stream(request.wire(request.input_tokens), reply, request)
            request.outcome = "done"
        except OSError:
            request.outcome, self.close_connection = "client-closed", True

    def _pause(self, seconds: float) -> None:
        """Sleep, but notice at once when the client hangs up."""
        if select.select([self.connection], [], [], max(0, seconds))[0] and not self.connection.recv(
            1, socket.MSG_PEEK
        ):
            raise ConnectionResetError

    def _headers(self, status: int, headers: Json) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _refuse(self, reply: Json) -> None:
        body = json.dumps(reply.get("body") or {"error": {"message": reply.get("message", "mock error")}}).encode()
        self._headers(
            reply["status"],
            {"content-type": "application/json", "content-length": len(body), **reply.get("headers", {})},
        )
        self.wfile.write(body)

    def _send(self, events: str) -> None:
        if data := events.encode():
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _stream(self, wire: Wire, reply: Json, request: Request) -> None:
        blocks = [spelled(block, reply.get("chunk", 4)) for block in blocks_of(reply)]
        end: str = reply.get("end", "tool" if any(block.tool for block in blocks) else "stop")
        self._headers(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        self._send(wire.begin())
        began, rate = time.time(), reply.get("rate")
        for index, block in enumerate(blocks):
            self._send(wire.open(index, block))
            for piece in block.deltas:
                self._pause(began + request.deltas / rate - time.time() if rate else 0)
                request.deltas += 1
                self._send(wire.delta(index, block, piece))
            if end not in _UNFINISHED or index < len(blocks) - 1:
                self._send(wire.close(index, block))
        if end == "reset":
            time.sleep(0.1)  # a reset discards what the client has not read yet
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
            return
        while end == "stall":
            self._pause(_KEEP_ALIVE_SECONDS)
            self._send(": keep-alive\n\n")
        if end == "error":
            self._send(wire.error(reply["error"]))
        elif end != "eof":
            self._send(wire.finish(wire.endings.get(end, end), request.output_tokens, reply.get("explanation", "")))
        self.wfile.write(b"0\r\n\r\n")


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._scripts: list[Script] = []

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # clients hang up on purpose

    def script(self, *replies: Reply) -> Script:
        self._scripts.append(script := Script(replies))
        return script

    def receive(self, path: str, body: Json) -> Request:
        return Request(body, Chat if Chat.path in path else Messages)

    def script_for(self, request: Request) -> Script | None:
        """The newest script whose tag is in the conversation."""
        sent = request.sent
        return next((script for script in reversed(self._scripts) if script.tag in sent), None)

    def reply_to(self, request: Request) -> Json:
        script = self.script_for(request) if request.body.get("tools") else None  # titles are asked for without tools
        return script.answer(request) if script else {"text": "Scripted session"}
