"""Takes each event to its session and its handler. No I/O: events and the time go in, `outbox` fills."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from random import Random

import msgspec
from msgspec.structs import replace

from dsh_guard import protocol
from dsh_guard.detect.endings import open_todos, starts_background_job
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Channel
from dsh_guard.detect.stuck import Call
from dsh_guard.handlers import auto_continue, dupguard, retry
from dsh_guard.language import Language, Text
from dsh_guard.policy import budget, fallback, giving_up, notes, recovery, referee, reports
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.routes import Routes
from dsh_guard.policy.scope import Host, Now, Scope
from dsh_guard.policy.state import Continuation, FileWrite, Ledger, Probe, Session
from dsh_guard.policy.watch import Loop, Watcher
from dsh_guard.protocol import Command, Decision
from dsh_guard.seam import Diverged
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.entries import Conversation, Record, Route

MAX_SESSIONS = 1000  # idle ones beyond this are forgotten; their next prompt would refill them anyway
MAX_ALLOWED = 50  # strings in one conversation
_CHANNELS: dict[type[protocol.Delta], Channel] = {protocol.ReasoningDelta: "reasoning", protocol.TextDelta: "text"}
_NOT_A_LOOP = Text("You said that it was not a loop.", "你确认这不是循环。")
_SWITCHED_OFF = Text("The guard was switched off.", "守护已关闭。")
_CANCELLED = Text("You ended the wait.", "你结束了等待。")


class OutOfOrderError(LookupError):
    pass


class Guard:
    def __init__(
        self,
        host: Host,
        settings: Callable[[], Settings],
        clock: Callable[[], Now],
        random: Random,
        conversations: Iterable[Conversation] = (),
        routes: Iterable[Route] = (),
    ) -> None:
        self.outbox: list[Command | Record] = []
        self._host, self._settings, self._clock, self._random = host, settings, clock, random
        self._conversations = {chosen.session: chosen for chosen in conversations}
        self._routes = Routes(routes)
        self._sessions: dict[str, Session] = {}

    # ---- events

    def on_event(self, event: protocol.Event) -> None:
        if isinstance(event, protocol.Delta):
            self._on_delta(event)
            return
        scope = self._scope(event.session)
        match event:
            case protocol.SessionOpen():
                self._on_open(scope.session, event)
            case protocol.SessionClose():
                reports.close_turn(scope, protocol.Reason("interrupted"))
                del self._sessions[event.session]
                return
            case protocol.UserPrompt():
                scope.session.hear_user(event.text)
            case protocol.StreamStart():
                self._on_stream_start(scope, event)
            case protocol.TurnEnd():
                self._on_turn_end(scope, event)
            case protocol.WaitCancelled():
                self._on_wait_cancelled(scope)
        self._remember(scope.session)

    def _on_open(self, session: Session, event: protocol.SessionOpen) -> None:
        parent = ancestor = self._session(event.parent) if event.parent else None
        while ancestor and ancestor is not session:
            ancestor = ancestor.parent
        if ancestor:
            raise OutOfOrderError("a session cannot descend from itself")
        session.open(parent, event.prompt, msgspec.convert(event.memo, Ledger))

    def _on_stream_start(self, scope: Scope, event: protocol.StreamStart) -> None:
        session = scope.session
        if scope.on:
            reports.open_turn(scope)
            retry.on_stream_start(scope, event.stream)
        self._end_wait(scope)
        watcher = session.watcher if event.continues and session.watcher else Watcher()
        session.begin_stream(event.provider, None if watcher is session.watcher else watcher)
        watcher.begin(event.stream)

    def _on_delta(self, delta: protocol.Delta) -> None:
        session, watcher = self._streaming(delta.session, delta.stream)
        scope = self._scope_of(session)
        if not scope.on or isinstance(session.draft.purpose, Probe):
            watcher.skip(delta.block, delta.text)
            return
        channel, text = _CHANNELS.get(type(delta), "tool-args"), delta.text
        loop: Loop | None = None
        if isinstance(delta, protocol.ToolCallDelta):
            loop = dupguard.on_call_delta(scope, watcher, delta)
        elif channel == "text" and isinstance(session.draft.purpose, FileWrite):
            channel, text = "tool-args", json.dumps(text, ensure_ascii=False)[1:-1]  # it is a file all the same
        if not (loop := loop or watcher.feed(delta.block, channel, text, partial(_scanner, scope))):
            return
        if scope.settings.warn_only:
            watcher.warn_of(loop)
        else:
            watcher.stop_for(loop)
            self.outbox.append(protocol.Abort(session.id, delta.stream, loop.block, loop.keep))

    def _on_turn_end(self, scope: Scope, end: protocol.TurnEnd) -> None:
        session, completed = scope.session, end.reason.kind == "completed"
        if completed and scope.on and session.ledger.spent.follow_ups and not session.turn.conclusion:
            scope.count("recovered")
        if end.reason.kind == "aborted" and not end.reason.is_shutdown and session.turn.wait_began is not None:
            self._cut_wait_short(scope, _CANCELLED)
        reports.close_turn(scope, end.reason)
        wanted = scope.on and not session.turn.followed_up
        if end.reason.kind == "max-tokens" and not scope.settings.auto_continue.enabled:
            wanted = False
        if wanted:
            retry.on_turn_end(scope, end)
        session.end_turn(completed=completed, idle=dupguard.was_idle(session))

    def _on_wait_cancelled(self, scope: Scope) -> None:
        if (turn := scope.session.resumable) is not None:
            self._choose(replace(scope.choices, declined_turn=turn))
        self._cut_wait_short(scope, _CANCELLED)

    def _cut_wait_short(self, scope: Scope, why: Text) -> None:
        scope.record("retry", scope.mark("retry", "cancelled", why))
        self._end_wait(scope)
        scope.session.close_errand()

    # ---- requests

    def on_request(self, request: protocol.RequestStart) -> Decision:
        scope = self._scope(request.session)
        if not scope.on:
            return recovery.proceed(scope)
        reports.open_turn(scope)
        if why := budget.ceiling(scope.session, scope.settings.budget):
            return self._sent(scope, giving_up.give_up(scope, None, "retry", "ceiling", why))
        scope.session.describe_request(request.route, request.load)
        if fallback.choose(scope) and request.load.after_tool:
            return self._sent(scope, recovery.take_over(scope))
        return self._sent(scope, dupguard.on_goal_round(scope) if request.goal_round else recovery.proceed(scope))

    def on_stream_end(self, end: protocol.StreamEnd) -> Decision:
        session, watcher = self._streaming(end.session, end.stream)
        scope = self._scope(end.session)
        attempt = Attempt(end, session.draft.purpose, session.draft.earlier_blocks)
        if not end.failure or end.failure.status or attempt.new_output:
            scope.learn(end.route, answered=True)
        session.describe_request(end.chosen or end.route, end.load)
        session.end_stream(end.route, len(end.blocks), attempt.billed, estimated=attempt.billed != end.usage)
        decision = referee.decide(scope, attempt, watcher)
        if (trim := decision.trim) and trim.block < len(end.blocks):
            watcher.rewind(trim.block, end.blocks[trim.block].text[: trim.keep])
        if not session.watcher:
            session.begin_step(attempt.new_thinking, attempt.answer, _calls_to_run(attempt, decision))
        return self._sent(scope, decision)

    def on_offered(self, answer: protocol.Offered) -> Decision:
        scope = self._scope(answer.session)
        if not (offered := scope.session.draft.offered):
            raise OutOfOrderError("no failure was offered")
        attempt, failure = offered
        scope.session.redraft(offered=None)
        if not scope.on and answer.taken and not attempt.purpose:
            return self._sent(scope, recovery.retry(scope, attempt, recovery.NO_PAUSE))
        if not scope.on:
            ending: recovery.Ending = "max-tokens" if attempt.answer else "error"
            return self._sent(scope, recovery.end(scope, attempt, ending, failure.message))
        if attempt.capped:
            return self._sent(scope, auto_continue.on_offered(scope, attempt, taken=answer.taken))
        return self._sent(scope, retry.on_offered(scope, attempt, failure, taken=answer.taken))

    def on_seam(self, request: protocol.SeamRequest) -> protocol.Join | protocol.More:
        session, watcher = self._streaming(request.session, request.stream)
        if not isinstance(going := session.draft.purpose, Continuation):
            raise OutOfOrderError(f"stream {request.stream} is not a continuation")
        answer = going.seam.join(request.head, final=request.final)
        if isinstance(answer, Diverged):
            if session.draft.divergences or not self._scope_of(session).on:
                answer = answer.apart
            else:
                session.redraft(purpose=replace(going, diverged=True), divergences=1)
                self.outbox.append(protocol.Abort(session.id, request.stream, going.block, len(going.before)))
                return protocol.Join(len(request.head))
        if isinstance(answer, protocol.Join) and answer.drop:
            kept = going.before[: -answer.drop]
            session.redraft(purpose=replace(going, before=kept))
            watcher.rewind(going.block, kept)
        return answer

    def on_tool_result(self, result: protocol.ToolResult) -> Decision:
        scope = self._scope(result.session)
        if not scope.on:
            return recovery.proceed(scope)
        todos = None if result.error else open_todos(result.name, result.arguments)
        call = Call(result.name, result.arguments, result.result, result.error, result.seconds)
        in_background = starts_background_job(result.name, result.arguments, result.result)
        scope.session.add_result(call, todos, background_job=in_background)
        if todos is None:
            auto_continue.on_work(scope)
        return self._sent(scope, dupguard.on_result(scope))

    def _sent(self, scope: Scope, decision: Decision) -> Decision:
        session = scope.session
        if decision.delay_ms:
            self._end_wait(scope)
            session.begin_wait(scope.now.wall, decision.delay_ms / 1000)
            self.outbox.extend(filter(None, [session.ledger.report]))
        self._remember(session)
        return decision

    def _end_wait(self, scope: Scope) -> None:
        if scope.session.turn.wait_began is not None:
            scope.session.end_wait(scope.now.wall)
            self.outbox.extend(filter(None, [scope.session.ledger.report]))

    # ---- the user's choices

    def choices(self, query: protocol.ConversationQuery) -> Conversation:
        return self._scope(query.session).choices

    def language(self, session: str) -> Language:
        return self._session(session).language

    def switch(self, session: str, *, enabled: bool) -> None:
        scope = self._scope(session)
        self._choose(replace(scope.choices, enabled=enabled))
        scope.remark("guard", f"switched {'on' if enabled else 'off'} for this conversation.")
        self.release_waits()

    def allow(self, request: protocol.Allow) -> None:
        """Allow that repetition in this conversation, and let the model go on."""
        scope = self._scope(request.session)
        if request.unit in scope.choices.allowed:
            return
        self._choose(replace(scope.choices, allowed=(*scope.choices.allowed, request.unit)[-MAX_ALLOWED:]))
        scope.session.hear_user(None)
        mark = scope.mark("dupguard", "allowed", _NOT_A_LOOP, scope.in_language(notes.NOT_A_LOOP))
        scope.record("dupguard", mark, excerpt=request.unit)
        self.outbox.append(protocol.FollowUp(request.session, mark.note, mark, 0, asked=True))
        self._remember(scope.session)

    def release_waits(self) -> None:
        """End every countdown of a conversation in which the guard is now off."""
        for session in self._sessions.values():
            scope = self._scope_of(session)
            if not scope.on and (session.turn.wait_began is not None or session.resumable is not None):
                self.outbox.append(protocol.Release(session.id))
                self._cut_wait_short(scope, _SWITCHED_OFF)

    def shut_down(self) -> None:
        """The host has gone, and its open turns with it."""
        for name in list(self._sessions):
            self.on_event(protocol.SessionClose(name))

    def _choose(self, choices: Conversation) -> None:
        self._conversations[choices.session] = choices
        self.outbox.append(choices)

    # ---- sessions

    def _session(self, name: str) -> Session:
        session = self._sessions.pop(name, None) or Session(name)
        if len(self._sessions) >= MAX_SESSIONS:
            idle = (old for old, state in self._sessions.items() if not state.ledger.report)
            del self._sessions[next(idle, next(iter(self._sessions)))]
        self._sessions[name] = session
        return session

    def _scope(self, name: str) -> Scope:
        return self._scope_of(self._session(name))

    def _scope_of(self, session: Session) -> Scope:
        root = session.root.id
        choices = self._conversations.get(root) or Conversation(root)
        return Scope(
            session, self._settings(), choices, self._host, self._routes, self._clock(), self._random, self.outbox
        )

    def _streaming(self, name: str, stream: int) -> tuple[Session, Watcher]:
        session = self._sessions.get(name)
        if not session or not session.watcher or session.watcher.stream != stream:
            raise OutOfOrderError(f"stream {stream} is not open")
        return session, session.watcher

    def _remember(self, session: Session) -> None:
        for each in dict.fromkeys((session, session.root)):
            if ledger := each.take_ledger():
                self.outbox.append(protocol.Remember(each.id, ledger))


def _scanner(scope: Scope, channel: Channel) -> Scanner:
    session = scope.session
    return Scanner(scope.settings, channel, session.prompt, scope.choices.allowed, session.errand.cuts, session.sources)


def _calls_to_run(attempt: Attempt, decision: Decision) -> int:
    kept = 0 if decision.drop_calls else sum(block.complete for block in attempt.blocks)
    return kept + sum(block.type == "tool-call" for block in decision.add) + (1 if decision.amend else 0)
