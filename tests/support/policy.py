"""Whole turns against the guard alone, driven as the bridge drives it, on a simulated clock.

Replies are written as for the scripted model. A block may also give its call's "result", "error" and "seconds", and
a reply may say "stop" (the user stops it half-way) or "refusal" as its end. The last reply answers every further request.
"""

import itertools
import json
from dataclasses import dataclass, field, replace
from random import Random

import msgspec

from dsh_guard import protocol
from dsh_guard.policy.guard import Guard
from dsh_guard.policy.scope import Host, Now
from dsh_guard.protocol import Ask, End, Failure, Inject, Offer, Pass, RetryLater, Splice
from dsh_guard.settings.fields import effective
from dsh_guard.storage.entries import Conversation, Count, Incident, Route, TurnReport

EPOCH = 1.8e9
ROUTE = "p/m"
TOOLS = {"read": {"file_path": "string", "limit": "number"}, "write": {"file_path": "string", "content": "string"}}
_DELTAS = {"reasoning": protocol.ReasoningDelta, "text": protocol.TextDelta, "tool-call": protocol.ToolCallDelta}
_BREAKS = {
    "eof": Failure("Stream ended without finish_reason", "TRANSPORT"),
    "reset": Failure("terminated", "TRANSPORT"),
    "stall": Failure("The stream timed out: no output for 300 s", "TIMEOUT"),
    "refusal": Failure("Provider finish_reason: content_filter", "PI_AI_ERROR"),
}
_CHUNK = 64
_MOST_REQUESTS = 3000


@dataclass
class Request:
    time: float
    route: str
    shown: str = ""  # the model's own unfinished message
    note: str = ""  # the guard's last words to it
    effort: str = ""
    temperature: float | None = None
    probe: bool = False
    watch: tuple | None = None
    guard_on: bool = True


@dataclass
class Block:
    type: str
    text: str = ""
    name: str = ""
    complete: bool = False
    kept: bool = True
    script: dict = field(default_factory=dict)


@dataclass
class Turn:
    ending: str = ""
    error: str = ""
    requests: list = field(default_factory=list)
    messages: list = field(default_factory=list)  # the text of each that was committed
    notes: list = field(default_factory=list)  # that were stored
    ran: list = field(default_factory=list)  # (name, arguments)
    marks: list = field(default_factory=list)
    waits: list = field(default_factory=list)  # seconds
    offers: int = 0
    outbox: list = field(default_factory=list)

    @property
    def answer(self):
        return self.messages[-1] if self.messages else ""

    @property
    def rows(self):
        return [mark.kind for mark in self.marks]

    @property
    def routes(self):
        return [request.route for request in self.requests]

    def out(self, kind):
        return [item for item in self.outbox if isinstance(item, kind)]

    @property
    def report(self):
        return self.out(TurnReport)[-1]

    @property
    def counts(self):
        return [count.name for count in self.out(Count)]

    @property
    def incidents(self):
        return [incident.kind for incident in self.out(Incident)]

    @property
    def follow_up(self):
        return next(iter(self.out(protocol.FollowUp)), None)


class _TurnOver(Exception):  # noqa: N818 - it is no error
    pass


class Policy:
    def __init__(self, settings=None, surface="web", seed=0, drafts=True, models=(), **facts):
        """`facts` are what the bridge says of every request, such as `url` or `efforts`."""
        self.values, self.time, self.facts = {}, 0.0, facts
        self.configure(settings or {})
        self.host, self.seed, self.models = Host(surface, drafts), seed, {model.route: model for model in models}
        self.other_plugin = lambda failure: False
        self.on_wait = lambda seconds: None  # may return "cancel"
        self.stored, self.memos, self.parents = [], {}, {}
        self._streams, self._turns = itertools.count(1), itertools.count(1)
        self.restart()

    def configure(self, values):
        self.values |= values
        self.settings = effective(self.values)

    def restart(self):
        """A new sidecar, with the journal and the memos of the last."""
        stored = [[entry for entry in self.stored if isinstance(entry, kind)] for kind in (Conversation, Route)]
        self.seed += 1
        self.guard = Guard(self.host, lambda: self.settings, self.now, Random(self.seed), *stored)
        for session, memo in self.memos.items():
            self.guard.on_event(protocol.SessionOpen(session, self.parents.get(session, ""), memo=memo))

    def now(self):
        return Now(EPOCH + self.time, self.time)

    def subagent(self, name, parent="s"):
        self.parents[name] = parent
        self.guard.on_event(protocol.SessionOpen(name, parent))
        return name

    def drain(self):
        items, self.guard.outbox[:] = list(self.guard.outbox), []
        self.stored += [item for item in items if isinstance(item, Conversation | Route)]
        for item in items:
            if isinstance(item, protocol.Remember):
                self.memos[item.session] = json.loads(msgspec.json.encode(item.memo))
        return items

    def is_on(self, session="s"):
        return self.settings.enabled and self.guard.choices(protocol.ConversationQuery(session)).enabled

    def turn(self, *replies, prompt="Please get on with the task.", session="s", goal_round=False):
        """With no prompt, it is a turn that the user did not start."""
        if prompt is not None:
            self.guard.on_event(protocol.UserPrompt(session, prompt))
        played = _Played(self, session, replies, goal_round)
        try:
            while True:
                played.step()
        except _TurnOver:
            played.turn.outbox += self.end_turn(played.turn.ending, played.failure, session).outbox
        return played.turn

    def end_turn(self, kind, error=None, session="s", turn=None, **fields):
        reason = protocol.Reason(kind, error if kind == "error" else None)
        self.guard.on_event(protocol.TurnEnd(session, turn or next(self._turns), reason, **fields))
        return Turn(kind, outbox=self.drain())


class _Played:
    def __init__(self, policy, session, replies, goal_round):
        self.policy, self.session, self.replies, self.goal_round = policy, session, replies, goal_round
        self.turn, self.failure = Turn(), None
        self.tuning, self.note = Pass(consult=policy.host.drafts), ""

    def drain(self):
        items = self.policy.drain()
        self.turn.outbox += items
        return items

    def follow(self, decision):
        self.drain()
        self.tuning = decision
        self.turn.marks += decision.marks
        return decision

    def over(self, ending, error=""):
        self.turn.ending, self.turn.error = ending, error
        raise _TurnOver

    def wait(self, decision):
        """False if the wait was cut short."""
        if not (seconds := decision.delay_ms / 1000):
            return True
        self.turn.waits.append(seconds)
        if self.policy.on_wait(seconds) == "cancel":
            self.policy.guard.on_event(protocol.WaitCancelled(self.session))
            return False
        self.policy.guard.release_waits()
        if any(isinstance(item, protocol.Release) for item in self.drain()):
            return False
        self.policy.time += seconds
        return True

    def load(self):
        named = self.policy.settings.retry.fallback
        models = tuple(self.policy.models.get(route, protocol.Model(route)) for route in named)
        load = protocol.Load(1000, after_tool=bool(self.turn.ran), fallbacks=models)
        return msgspec.structs.replace(load, **self.policy.facts.get("load", {}))

    def store(self, note):
        self.note = note
        self.turn.notes += [note] if note else []

    def between_replies(self, decision):
        if isinstance(self.follow(decision), End):
            self.over("error", decision.message)
        if isinstance(decision, Inject):
            self.store(decision.note)
        if not self.wait(decision) and self.policy.is_on(self.session):
            self.over("aborted")

    def step(self):
        guard = self.policy.guard
        if self.tuning.consult:
            self.between_replies(
                guard.on_request(protocol.RequestStart(self.session, ROUTE, self.load(), self.goal_round))
            )
            self.goal_round = False
        blocks, asking = [], None
        while True:
            end = self.stream(blocks, asking)
            decision = self.follow(self.policy.guard.on_stream_end(end))
            self.edit(blocks, decision)
            if isinstance(decision, Offer):
                self.turn.offers += 1
                taken = self.policy.other_plugin(decision.failure)
                decision = self.follow(guard.on_offered(protocol.Offered(self.session, taken)))
                self.edit(blocks, decision)
            if not isinstance(decision, Splice | Ask):
                return self.conclude(blocks, end, decision, first=asking is None)
            if not self.wait(decision):
                self.commit(blocks)
                self.over("max-tokens")
            for block in blocks:
                block.text = block.text if block.kept else ""
                block.complete &= block.kept and isinstance(decision, Ask)
            asking = decision

    def edit(self, blocks, decision):
        if trim := decision.trim:
            blocks[trim.block] = replace(blocks[trim.block], text=blocks[trim.block].text[: trim.keep], complete=False)
        for block in blocks:
            block.complete &= not decision.drop_calls
        for block in blocks[self.earlier :] if decision.withdraw else ():
            block.text = ""
        if amend := decision.amend:
            blocks[amend.block] = replace(blocks[amend.block], text=amend.text, complete=True)
        blocks += [Block(block.type, block.text, block.name, block.complete) for block in decision.add]

    def commit(self, blocks):
        self.turn.messages.append("".join(block.text for block in blocks if block.type == "text" and block.kept))
        self.note = ""

    def conclude(self, blocks, end, decision, first):
        self.failure = end.failure
        if isinstance(decision, RetryLater) or (isinstance(decision, Inject) and not decision.commit):
            if not self.wait(decision):
                self.over("error", end.failure.message if end.failure else "")
            return self.store(decision.note) if decision.note else None
        if isinstance(decision, End):
            if decision.reason != "error" or decision.note:
                self.commit(blocks)
            self.over(decision.reason, decision.message)
        if isinstance(decision, Pass) and end.failure and first:
            self.over("error", end.failure.message)
        self.commit(blocks)
        if isinstance(decision, Pass) and end.finish not in ("stop", "tool-calls"):
            self.over("max-tokens")
        calls = [block for block in blocks if block.complete]
        if isinstance(decision, Inject):
            self.store(decision.note)
        elif not calls:
            self.over("completed")
        for call in calls:
            self.run(call)
        return None

    def run(self, call):
        script = call.script
        self.turn.ran.append((call.name, call.text))
        self.policy.time += script.get("seconds", 0)
        outcome = (
            script.get("result", "the harbour opens at dawn"),
            script.get("seconds", 0),
            script.get("error", False),
        )
        self.between_replies(
            self.policy.guard.on_tool_result(protocol.ToolResult(self.session, call.name, call.text, *outcome))
        )

    def request(self, blocks, asking):
        tuning, policy = self.tuning, self.policy
        request = Request(policy.time, tuning.route or ROUTE, "", self.note, tuning.effort, tuning.temperature)
        if isinstance(asking, Splice):
            request = replace(request, shown=blocks[asking.block].text[: asking.shown], note=asking.note)
        elif asking:
            request = replace(request, shown=asking.said, note=asking.note, probe=bool(asking.prompt))
        request.guard_on = policy.is_on(self.session)
        self.turn.requests.append(request)
        assert len(self.turn.requests) < _MOST_REQUESTS
        reply = self.replies[min(len(self.turn.requests), len(self.replies)) - 1]
        return request, reply(request) if callable(reply) else reply

    def stream(self, blocks, asking):
        policy, number = self.policy, next(self.policy._streams)
        route = self.tuning.route or ROUTE
        policy.guard.on_event(protocol.StreamStart(self.session, number, route.partition("/")[0], asking is not None))
        watch = next(((item.first_s, item.later_s) for item in self.drain() if isinstance(item, protocol.Watch)), None)
        request, reply = self.request(blocks, asking)
        request.watch = watch
        scripts = reply.get("blocks", [reply] if reply.keys() & {"text", "reasoning", "tool"} else [])
        earlier = self.earlier = len(blocks)
        is_cut = not all(self.block(blocks, asking, number, script) for script in scripts)
        if reply.get("stop"):
            self.commit(blocks)
            self.over("aborted")
        finish, failure = ("cut", None) if is_cut else _ending(reply, scripts)
        thought = any(block.type == "reasoning" for block in blocks[earlier:])
        for block in blocks[earlier:]:
            block.complete = (
                block.type == "tool-call" and _is_json(block.text) and not (thought and finish in ("cut", "error"))
            )
        usage = protocol.Usage() if is_cut or failure else protocol.Usage(1000, len(str(scripts)) // 4)
        facts = {"tools": TOOLS, "usage": usage} | policy.facts | reply.get("facts", {}) | {"load": self.load()}
        described = [protocol.Block(block.type, block.text, block.name, block.complete) for block in blocks]
        return protocol.StreamEnd(self.session, number, finish, described, failure, route, chosen=ROUTE, **facts)

    def block(self, blocks, asking, stream, script):
        """False if the guard cut it."""
        kind = "tool-call" if "tool" in script else "reasoning" if "reasoning" in script else "text"
        text = script.get("args", script.get(kind))
        text = text if isinstance(text, str) else json.dumps(text)
        if kind == "text" and isinstance(asking, Splice):
            position, text = asking.block, self.join(blocks[asking.block], stream, text)
        else:
            position = len(blocks)
            blocks.append(Block(kind, "", script.get("tool", ""), kept=asking is None, script=script))
        named = {"name": script["tool"]} if kind == "tool-call" else {}
        for start in range(0, len(text) + 1, _CHUNK):
            if any(isinstance(item, protocol.Abort) and item.block == position for item in self.drain()):
                return False
            if piece := text[start : start + _CHUNK]:
                blocks[position].text += piece
                self.policy.guard.on_event(_DELTAS[kind](self.session, stream, position, piece, **named))
        return not any(isinstance(item, protocol.Abort) for item in self.drain())

    def join(self, block, stream, text):
        size = 1
        while text:
            request = protocol.SeamRequest(self.session, stream, text[:size], size > len(text))
            if isinstance(answer := self.policy.guard.on_seam(request), protocol.Join):
                block.text = block.text[: len(block.text) - answer.drop]
                return answer.insert + text[answer.skip :]
            size = answer.more
        return text


def _is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _ending(reply, scripts):
    end = reply.get("end", "tool" if any("tool" in script for script in scripts) else "stop")
    if "message" in reply:
        return "error", Failure(reply["message"], reply.get("code", ""), reply.get("status"))
    if end in _BREAKS:
        return "error", _BREAKS[end]
    if not scripts and end == "stop":
        return "error", Failure("no content", "EMPTY_RESPONSE")
    return {"length": "max-tokens", "tool": "tool-calls"}.get(end, end), None
