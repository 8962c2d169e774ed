"""One scripted server for all routes. It answers a breach of a route's rules with that provider's 400."""

import itertools
import json
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from dsh_guard.demo.model import Request, ScriptedModel, blocks_of, spelled
from tests.support.providers.history import READERS, Item, count_tokens
from tests.support.providers.rules import Origin
from tests.support.providers.wires import Gemini

_COMPACTING = "acting as a compaction engine"  # from DSH's instruction for a summary
_CHUNK = 24  # characters a delta
_GEMINI_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}


@dataclass
class StrictRequest(Request):
    route: str = ""
    items: list = field(default_factory=list)
    earlier: list = field(default_factory=list, repr=False)  # the requests that its script has answered before
    reply_deltas: list = field(default_factory=list, repr=False)
    status: int = 200

    @cached_property
    def sent(self):
        return "\n".join(item.text for item in self.items)

    @cached_property
    def input_tokens(self):
        return count_tokens("".join(item.text for item in self.items)) + len(json.dumps(self.body.get("tools"))) // 4

    @property
    def output_tokens(self):
        """As far as the reply got before the host hung up."""
        return count_tokens("".join(self.reply_deltas[: self.deltas]))

    @property
    def messages(self):
        """Runs of items with one role, which providers read as one message."""
        return [list(run) for _, run in itertools.groupby(self.items, lambda item: item.role)]

    @property
    def thinks(self):
        mode, effort = self.body.get("thinking", {}).get("type"), self.body.get("reasoning", {}).get("effort")
        return mode != "disabled" and effort != "none"


class Rejection(NamedTuple):
    rule: str
    request: StrictRequest

    def __str__(self):
        def short(text):
            return repr(text if len(text) < 70 else f"{text[:32]}…{text[-32:]}")

        history = [item for item in self.request.items if item.role in ("user", "assistant")]
        lines = [f"  {item.role:10}{item.kind:10}{item.id.lstrip('0'):6} {short(item.text)}" for item in history]
        return "\n".join([f"{self.request.route} rejected this history, by {self.rule}:", *lines])


def _error_body(wire, status, message):
    if wire is Gemini:
        return {"error": {"code": status, "message": message, "status": _GEMINI_STATUSES.get(status, "UNAVAILABLE")}}
    kind = "api_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
    return {"type": "error", "error": {"type": kind, "message": message}}


class StrictModel(ScriptedModel):
    def __init__(self, routes):
        super().__init__()
        self.routes = {route.name: route for route in routes}
        self.rejections = []
        self._issued = defaultdict(dict)  # by route: no provider knows another's signatures
        self._ids = (f"{n:012}" for n in itertools.count())  # valid base64, as Gemini's must be
        self._lock = threading.Lock()

    def receive(self, path, body):
        wire, folder = next(wire for wire in READERS if wire.path in path), path.split("/")[1]
        route = folder if folder in self.routes else "ds"
        return StrictRequest(body, wire, route=route, items=list(READERS[wire](body)))

    def reply_to(self, request):
        with self._lock:
            reply = self._rejection(request) or self._answer(request)
            if "status" not in reply:
                return self._signed({"chunk": _CHUNK} | reply, request)
        request.status = reply["status"]
        return {"body": _error_body(request.wire, reply["status"], reply.get("message", "mock error"))} | reply

    def _rejection(self, request):
        for rule in self.routes[request.route].rules:
            for message in rule(request, self._issued[request.route]):
                self.rejections.append(Rejection(rule.__name__, request))
                return {"status": 400, "message": message}
        return None

    def _answer(self, request):
        if script := self.script_for(request):
            if _COMPACTING in request.items[-1].text:
                return {"text": f"The user sent long documents and asked about the harbour {script.tag}."}
            request.earlier = list(script.requests)
        return super().reply_to(request)

    def _signed(self, reply, request):
        """Give each block an id, and remember what it stood for."""
        named = [block | {"id": next(self._ids)} for block in blocks_of(reply)]
        blocks = [spelled(block, reply["chunk"]) for block in named]
        items = [Item(block.kind, "".join(block.deltas), id=block.id) for block in blocks]
        self._issued[request.route] |= {item.id: Origin(request, items, index) for index, item in enumerate(items)}
        request.reply_deltas = [delta for block in blocks for delta in block.deltas]
        return reply | {"blocks": named}
