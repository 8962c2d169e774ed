"""Routes events to the handlers and owns the sessions. No I/O: events and the time go in, `outbox` fills."""

from collections.abc import Callable
from random import Random

import msgspec

from dsh_guard import protocol
from dsh_guard.detect.tool_cycles import ToolCycles, call_key
from dsh_guard.handlers import dupguard, retry
from dsh_guard.language import Language, Text, language_of
from dsh_guard.policy import budget, notes, streams
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Now, Scope
from dsh_guard.policy.state import Message, Session
from dsh_guard.protocol import Command, Decision, Memo, Pass
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.entries import Conversation, Outcome, Record, Remark
from dsh_guard.storage.redact import redact

MAX_SESSIONS = 1000  # idle ones beyond this are forgotten; their next prompt would refill them anyway
MAX_ALLOWED = 50  # strings in one conversation
_PROMPT_ENDS = 4000


class OutOfOrderError(LookupError):
    pass


class Guard:
    def __init__(
        self, surface: protocol.Surface, settings: Callable[[], Settings], clock: Callable[[], Now], random: Random
    ) -> None:
        self.outbox: list[Command | Record] = []
        self.conversations: dict[str, Conversation] = {}
        self._surface, self._settings, self._clock, self._random = surface, settings, clock, random
        self._sessions: dict[str, Session] = {}
        self._answering_routes: set[str] = set()

    def on_event(self, event: protocol.Event) -> None:
        if isinstance(event, protocol.Delta):
            self._on_delta(event)
            return
        if isinstance(event, protocol.SessionClose):
            self._sessions.pop(event.session, None)
            return
        scope = self._scope(event.session)
        match event:
            case protocol.SessionOpen():
                self._on_open(scope.session, event)
            case protocol.UserPrompt():
                self._refill(scope.session)
                self._take_prompt(scope.session, event.text)
            case protocol.StreamStart():
                self._on_stream_start(scope, event)
            case protocol.TurnEnd():
                self._on_turn_end(scope, event)
            case protocol.WaitCancelled():
                scope.session.memo.closed = True
                scope.decline("retry", "The wait was cancelled.")
        self._remember(scope.session)

    def on_stream_end(self, end: protocol.StreamEnd) -> Decision:
        _, message = self._streaming(end.session, end.stream)
        scope = self._scope(end.session)
        if not end.failure or end.failure.status or any(block.text for block in end.blocks):
            self._answering_routes.add(end.route)
        attempt = Attempt(end, message)
        if not self._is_on(scope.session) and not message.loop and not attempt.is_continuation:
            if end.finish not in ("stop", "tool-calls"):
                scope.decline("guard", f"A stream ended as {end.finish}, but the guard is off.")
            scope.session.message = None
            return Pass()
        decision = streams.decide(scope, attempt, route_has_answered=end.route in self._answering_routes)
        self._remember(scope.session)
        return decision

    def on_seam(self, request: protocol.SeamRequest) -> protocol.Join | protocol.More:
        _, message = self._streaming(request.session, request.stream)
        if not message.seam:
            raise OutOfOrderError(f"stream {request.stream} is not a continuation")
        answer = message.seam.join(request.head, final=request.final)
        if isinstance(answer, protocol.Join):
            message.joined(answer)
        return answer

    def on_tool_result(self, result: protocol.ToolResult) -> Decision:
        scope = self._scope(result.session)
        session = scope.session
        calls = session.calls = session.calls or ToolCycles()
        key = call_key(result.name, result.arguments, result.result)
        if calls.is_new(key):
            budget.progress(session.memo)
        rounds = calls.see(key, result.seconds)
        decision = dupguard.on_tool_cycle(scope, result.name, rounds) if self._is_on(session) else Pass()
        decision.marks = scope.marks
        self._remember(session)
        return decision

    def conversation(self, session: str) -> Conversation:
        return self.conversations.get(session) or Conversation(session)

    def switch(self, session: str, *, enabled: bool) -> None:
        self._save(Conversation(session, enabled, self.conversation(session).allowed))
        state = "on" if enabled else "off"
        self.outbox.append(Remark(self._clock().wall, session, "guard", f"switched {state} for this conversation."))

    def language(self, session: str) -> Language:
        return self._session(session).language

    def allow(self, request: protocol.Allow) -> None:
        """Allow that repetition in this conversation, and let the model go on."""
        session, unit = request.session, request.unit
        chosen = self.conversation(session)
        self._save(Conversation(session, chosen.enabled, tuple(dict.fromkeys((*chosen.allowed, unit)))[-MAX_ALLOWED:]))
        scope = self._scope(session)
        self._refill(scope.session)
        mark = scope.record(
            "dupguard", "allowed", Text("You said that it was not a loop.", "你确认这不是循环。"), excerpt=unit
        )
        mark.note = scope.say(notes.NOT_A_LOOP)
        self.outbox.append(protocol.FollowUp(session, mark.note, mark, 0))
        self._remember(scope.session)

    def _save(self, conversation: Conversation) -> None:
        self.conversations[conversation.session] = conversation
        storable = tuple(text for text in conversation.allowed if redact(text) == text)
        self.outbox.append(Conversation(conversation.session, conversation.enabled, storable))

    def _is_on(self, session: Session) -> bool:
        chosen = self.conversations.get(session.root.id)
        return self._settings().enabled and (chosen is None or chosen.enabled)

    def _session(self, name: str) -> Session:
        session = self._sessions.pop(name, None) or Session(name)
        if len(self._sessions) >= MAX_SESSIONS:
            idle = (old for old, state in self._sessions.items() if not state.running)
            del self._sessions[next(idle, next(iter(self._sessions)))]
        self._sessions[name] = session
        return session

    def _scope(self, name: str) -> Scope:
        return Scope(self._session(name), self._settings(), self._surface, self._clock(), self._random, self.outbox)

    def _streaming(self, name: str, stream: int) -> tuple[Session, Message]:
        session = self._sessions.get(name)
        if not session or not session.message or session.message.stream != stream:
            raise OutOfOrderError(f"stream {stream} is not open")
        return session, session.message

    def _on_open(self, session: Session, event: protocol.SessionOpen) -> None:
        parent = self._session(event.parent) if event.parent else None
        ancestor = parent
        while ancestor and ancestor is not session:
            ancestor = ancestor.parent
        if ancestor:
            raise OutOfOrderError("a session cannot descend from itself")
        session.parent, session.memo, session.remembered = parent, event.memo, msgspec.json.encode(event.memo)
        self._take_prompt(session, event.prompt)

    def _take_prompt(self, session: Session, text: str) -> None:
        if len(text) > 2 * _PROMPT_ENDS:
            text = f"{text[:_PROMPT_ENDS]}\n{text[-_PROMPT_ENDS:]}"
        language = language_of(text)
        # A bare "go on" neither changes the language nor takes back an amount that was asked for.
        is_brief = len(text) < 12
        session.prompt = f"{session.prompt[-_PROMPT_ENDS:]}\n{text}" if is_brief else text
        session.language = language or session.language

    def _refill(self, session: Session) -> None:
        session.memo = Memo()
        session.calls = session.waiting = session.giving_up = None
        session.data_cuts, session.stalls, session.last_text = {}, 0, 0

    def _on_stream_start(self, scope: Scope, event: protocol.StreamStart) -> None:
        session = scope.session
        session.provider, session.running = event.provider, True
        session.streams += 1
        if event.continues and session.message:
            session.message.stream = event.stream
        else:
            session.message = Message(event.stream)
        if self._is_on(session):
            retry.on_stream_start(scope, event.stream)

    def _on_delta(self, delta: protocol.Delta) -> None:
        session, message = self._streaming(delta.session, delta.stream)
        if not self._is_on(session):
            return
        allowed = chosen.allowed if (chosen := self.conversations.get(session.root.id)) else ()
        if verdict := streams.watch(session, message, delta, self._settings(), allowed):
            streams.on_verdict(self._scope(session.id), message, delta.block, verdict)

    def _on_turn_end(self, scope: Scope, end: protocol.TurnEnd) -> None:
        session, memo = scope.session, scope.session.memo
        if session.has_incidents or end.reason.kind == "interrupted":
            self.outbox.append(Outcome(session.id, end.reason.kind))
        followed_up = session.followed_up
        session.message = session.calls = session.waiting = session.giving_up = None
        session.running = session.has_incidents = session.followed_up = memo.had_reply = False
        session.last_text = 0
        session.committed()
        budget.end_outage(memo)
        if end.reason.kind == "completed":
            budget.progress(memo)
            memo.follow_ups = 0
        elif self._is_on(session) and not followed_up:
            retry.on_turn_end(scope, end)

    def _remember(self, session: Session) -> None:
        for each in {session.id: session, session.root.id: session.root}.values():
            if (encoded := msgspec.json.encode(each.memo)) != each.remembered:
                each.remembered = encoded
                self.outbox.append(protocol.Remember(each.id, each.memo))
