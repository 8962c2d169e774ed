"""The guard alone, with a clock that the test moves: for what would take hours in a real host."""

import itertools
from random import Random

from dsh_guard import protocol
from dsh_guard.policy.guard import Guard
from dsh_guard.policy.scope import Now
from dsh_guard.settings.fields import effective

_DELTAS = {"reasoning": protocol.ReasoningDelta, "text": protocol.TextDelta, "tool-call": protocol.ToolCallDelta}


class Policy:
    def __init__(self, settings=None, surface="web", prompt="Please get on with the task.", seed=0):
        self.settings, self.time = effective(settings or {}), 0.0
        self.guard = Guard(surface, lambda: self.settings, lambda: Now(1.8e9 + self.time, self.time), Random(seed))
        self._streams = itertools.count(1)
        self.prompt(prompt)

    def prompt(self, text, session="s"):
        self.guard.on_event(protocol.UserPrompt(session, text))

    def out(self, kind):
        return [item for item in self.guard.outbox if isinstance(item, kind)]

    def stream(self, text="", kind="text", finish="stop", session="s", **fields):
        stream = next(self._streams)
        self.guard.on_event(protocol.StreamStart(session, stream, "p"))
        self.guard.on_event(_DELTAS[kind](session, stream, 0, text))
        if any(abort.stream == stream for abort in self.out(protocol.Abort)) and finish == "max-tokens":
            finish = "cut"
        blocks = [protocol.Block(kind, text, "write")] if text else []
        return self.guard.on_stream_end(protocol.StreamEnd(session, stream, finish, blocks, **fields))

    def fail(self, message, status=None, code="", text="", **options):
        return self.stream(text, finish="error", failure=protocol.Failure(message, code, status), **options)

    def keep_failing(self, message, status=None, code=""):
        """The delays, in seconds, until the guard gives up; and its last decision."""
        delays = []
        while isinstance(decision := self.fail(message, status, code), protocol.RetryLater):
            delays.append(decision.delay_ms / 1000)
            self.time += delays[-1]
            assert len(delays) < 2000
        return delays, decision

    def tool(self, name, result="ok", arguments="{}", seconds=0):
        self.guard.on_event(protocol.StreamStart("s", next(self._streams), "p"))
        return self.guard.on_tool_result(protocol.ToolResult("s", name, arguments, result, seconds))

    def end_turn(self, kind, error=None, session="s", **fields):
        """The follow-up that this brings, if any."""
        before = len(self.out(protocol.FollowUp))
        self.guard.on_event(protocol.TurnEnd(session, 1, protocol.Reason(kind, error), **fields))
        return next(iter(self.out(protocol.FollowUp)[before:]), None)
