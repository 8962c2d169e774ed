"""Plays a recorded turn through a guard of its own, and tells where it would have acted.

The recorded model never saw a note, so its steps go on as they did, whatever the guard decides.
"""

import itertools
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from dsh_guard import protocol
from dsh_guard.language import Text, ends_of
from dsh_guard.policy.guard import Guard
from dsh_guard.policy.scope import Host, Now
from dsh_guard.protocol import Block
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.dsh_sessions import RecordedStep
from dsh_guard.storage.entries import Incident

_SESSION = "replay"
_RESULT_END = 8000  # as much of each end of a result as the bridge sends
_DELTAS = {"reasoning": protocol.ReasoningDelta, "text": protocol.TextDelta, "tool-call": protocol.ToolCallDelta}
_WOULD_CONTINUE = Text("The answer would have been continued.", "回答会被续写。")


class Action(NamedTuple):
    step: int
    kind: str
    rule: str
    why: Text
    on_ending: bool  # it is about a reply with no calls, which the guard would not have accepted


class Replay:
    def __init__(self, settings: Settings, prompt: str, tools: Iterable[str], *, plan_mode: bool = False) -> None:
        self._time = 0.0
        self._guard = Guard(Host("web", drafts=True), lambda: settings, lambda: Now(self._time, self._time), Random(0))
        self._guard.on_event(protocol.UserPrompt(_SESSION, prompt))
        self._tools: dict[str, dict[str, str]] = {name: {} for name in tools}
        self._plan_mode, self._streams = plan_mode, itertools.count()

    def skip_calls(self) -> None:
        """The record leaves out the turn's earlier calls."""
        self._guard.on_tool_result(protocol.ToolResult(_SESSION, "", "", ""))

    def play(self, steps: Iterable[RecordedStep]) -> Iterator[Action]:
        """Up to the step at which the guard would have ended the turn."""
        for index, step in enumerate(steps):
            for action in self._step(index, step) if step.finish not in ("aborted", "error") else ():
                yield action
                if action.kind == "gave-up":
                    return

    def _step(self, index: int, step: RecordedStep) -> Iterator[Action]:
        blocks = [Block(kind, text) for kind, text in (("reasoning", step.reasoning), ("text", step.text)) if text]
        blocks += [Block("tool-call", call.arguments, call.name, complete=True) for call in step.calls]
        decision = self._stream(blocks, step.finish, watched=True)
        actions = list(self._actions(index, on_ending=not step.calls))
        yield from actions
        if not step.calls:
            if not actions and not isinstance(decision, protocol.Pass | protocol.End):
                yield Action(index, "retried" if decision.delay_ms else "continued", "", _WOULD_CONTINUE, True)
            return
        if any(action.kind == "cut" for action in actions):
            self._stream(blocks, step.finish, watched=False)
        for call in step.calls:
            self._time += call.seconds
            result = ends_of(call.result, _RESULT_END, _RESULT_END, f"\n…[#{hash(call.result):x}]…\n")
            self._guard.on_tool_result(
                protocol.ToolResult(_SESSION, call.name, call.arguments, result, call.seconds, call.error)
            )
        yield from self._actions(index, on_ending=False)

    def _stream(self, blocks: list[Block], finish: str, *, watched: bool) -> protocol.Decision:
        guard, stream = self._guard, next(self._streams)
        guard.on_event(protocol.StreamStart(_SESSION, stream))
        for position, block in enumerate(blocks if watched else ()):
            named = {"name": block.name} if block.complete else {}
            guard.on_event(_DELTAS[block.type](_SESSION, stream, position, block.text, **named))
            if guard.outbox and isinstance(guard.outbox[-1], protocol.Abort):
                blocks, finish = blocks[: position + 1], "cut"
                break
        return guard.on_stream_end(
            protocol.StreamEnd(_SESSION, stream, finish, blocks, tools=self._tools, plan_mode=self._plan_mode)
        )

    def _actions(self, index: int, *, on_ending: bool) -> Iterator[Action]:
        entries, self._guard.outbox[:] = list(self._guard.outbox), []
        for entry in entries:
            if isinstance(entry, Incident):
                yield Action(index, entry.kind, entry.rule, entry.why, on_ending and entry.kind != "warned")
