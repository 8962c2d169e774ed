"""Connects the guard to its settings, its log and its journal, and names the methods on the wire."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from dsh_guard import protocol
from dsh_guard.language import Text
from dsh_guard.policy.guard import Guard
from dsh_guard.policy.scope import Host, Now
from dsh_guard.protocol import Command, Report
from dsh_guard.settings.store import Store
from dsh_guard.sidecar import command
from dsh_guard.sidecar.changes import Changes
from dsh_guard.sidecar.page import Page
from dsh_guard.storage import log
from dsh_guard.storage.backlog import Backlog
from dsh_guard.storage.entries import Conversation, Incident, JournalEntry, Remark, Route
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import Home

Method = Callable[[Any], object]

_SET_ASIDE = Text("The journal was damaged and has been set aside as {path}.", "日志数据库已损坏，已另存为 {path}。")


class Runtime:
    """Everything that exists once `initialize` has named a home. Only the decision thread touches the guard."""

    def __init__(self, hello: protocol.Initialize, send: Callable[[Command], None], clock: Callable[[], Now]) -> None:
        self._send, self._clock, self._hello = send, clock, hello
        home = self._home = Home.find(hello.home)
        store = self._store = Store(home)
        self.log = Backlog[Incident | Remark](
            lambda batch: log.append(self._log_path(), batch), self._log_path, self._warn
        )
        self._journal = Journal(home.journal, lambda aside: self._warn(_SET_ASIDE.format(path=aside)))
        self._guard = guard = Guard(
            Host(hello.surface, hello.drafts), lambda: store.settings, clock, Random(), *self._stored()
        )
        self._acted_on = store.settings
        self.changes = Changes(home, store, send, self._warn)
        self.journal = Backlog[JournalEntry](self._journal.write, lambda: home.journal, self._warn)
        page = Page(home, store, self._journal, hello.host_version)
        self.decisions: dict[str, Method] = {
            "session/event": self._event,
            "sync": self._sync,
            "request/start": self._request,
            "stream/end": guard.on_stream_end,
            "request/error": guard.on_stream_end,
            "request/offered": guard.on_offered,
            "seam": guard.on_seam,
            "tool/result": guard.on_tool_result,
            "command": self._command,
            "allow": guard.allow,
            "conversation": guard.choices,
        }
        self.page_calls: dict[str, Method] = {
            "settings/get": page.settings,
            "settings/set": page.change_settings,
            "settings/import": page.import_settings,
            "counters/get": page.counters,
            "counters/reset": page.reset_counters,
            "incidents/list": page.incidents,
            "incidents/clear": page.clear_incidents,
            "activity": page.activity,
            "test/text": page.test_text,
            "test/failure": page.test_failure,
            "scan": page.scan,
            "classify": page.classify,
            "suggestions": page.suggestions,
            "doctor": page.doctor,
        }

    def _stored(self) -> tuple[list[Conversation], list[Route]]:
        """Read before the handshake is answered, since the very first event may depend on it."""
        try:
            return self._journal.conversations(), self._journal.routes()
        except (OSError, sqlite3.Error):
            return [], []  # the first write reports what is wrong with it

    def _event(self, event: protocol.AnyEvent) -> None:
        if isinstance(event, protocol.StreamStart):
            self._store.refresh()  # an edit saved a moment ago applies to this very stream
        self._guard.on_event(event)

    def _request(self, request: protocol.RequestStart) -> protocol.Decision:
        self._store.refresh()
        return self._guard.on_request(request)

    def _sync(self, _: protocol.Nothing) -> None:
        pass

    def _command(self, call: protocol.CommandCall) -> command.Reply:
        return command.run(self._guard, self._store.settings, call)

    def drain(self) -> list[Command]:
        """Files the guard's records, and returns its commands for the host."""
        if self._acted_on is not (settings := self._store.settings):
            self._acted_on = settings
            self._guard.release_waits()
        commands = []
        for item in self._guard.outbox:
            if isinstance(item, Command):
                commands.append(item)
                continue
            if isinstance(item, Incident | Remark):
                self.log.add(item)
            if not isinstance(item, Remark):
                self.journal.add(item)
        self._guard.outbox.clear()
        return commands

    def shut_down(self) -> None:
        self._guard.shut_down()
        for message in self.drain():
            self._send(message)

    def remark(self, source: str, text: str, session: str = "") -> None:
        self.log.add(Remark(self._clock().wall, session, source, text[:2000]))

    def start(self) -> None:
        """The slow part of starting, which nothing waits for."""
        from dsh_guard.install.rivals import rivals_in

        self._journal.start()
        if problem := self._home.config_problem():
            self._warn(problem)
        if self._home.dsh and self._hello.profile:
            for rival in rivals_in(self._home.dsh / "profiles" / self._hello.profile):
                self._warn(rival.problem + rival.fix)

    def _warn(self, text: Text, topic: str = "") -> None:
        self._send(Report(text, warning=True, topic=topic))
        self.remark("guard", text.en)

    def _log_path(self) -> Path:
        return self._home.log(self._store.settings.log_file)
