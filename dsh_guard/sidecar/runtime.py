"""Connects the guard to its settings, its log and its journal, and names the methods on the wire."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from dsh_guard import protocol
from dsh_guard.language import Text
from dsh_guard.policy.guard import Guard
from dsh_guard.policy.scope import Now
from dsh_guard.protocol import Changed, Command, Report
from dsh_guard.settings.fields import warnings
from dsh_guard.settings.store import Store
from dsh_guard.sidecar import command
from dsh_guard.sidecar.page import Page
from dsh_guard.storage import log
from dsh_guard.storage.backlog import Backlog
from dsh_guard.storage.entries import Conversation, Incident, Outcome, Remark
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import Home

Method = Callable[[Any], object]

_IGNORED_FILE = Text(
    "The settings file was refused, and the last good settings stay.", "设置文件有误，继续使用上一份有效设置。"
)
_SET_ASIDE = Text("The journal was damaged and has been set aside as {path}.", "日志数据库已损坏，已另存为 {path}。")


class Service:
    """Everything that exists once `initialize` has named a home."""

    def __init__(self, hello: protocol.Initialize, send: Callable[[Command], None], clock: Callable[[], Now]) -> None:
        self._send, self._clock, self._hello = send, clock, hello
        home = self._home = Home.find(hello.home)
        store = self._store = Store(home)
        self._announced: list[Text] = []
        self._journal = Journal(home.journal, lambda aside: self._warn(_SET_ASIDE.format(path=aside)))
        self.guard = Guard(hello.surface, lambda: store.settings, clock, Random())
        self.log = Backlog[Incident | Remark](
            lambda batch: log.append(self._log_path(), batch), self._log_path, self._warn
        )
        self.journal = Backlog[Incident | Outcome | Conversation](self._write_journal, lambda: home.journal, self._warn)
        page = Page(home, store, self._journal, hello.host_version)
        self.decisions: dict[str, Method] = {
            "session/event": self._event,
            "sync": self._sync,
            "stream/end": self.guard.on_stream_end,
            "request/error": self.guard.on_stream_end,
            "seam": self.guard.on_seam,
            "tool/result": self.guard.on_tool_result,
            "command": self._command,
            "allow": self.guard.allow,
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
        self._seen: dict[str, object] = {}

    def _event(self, event: protocol.AnyEvent) -> None:
        if isinstance(event, protocol.StreamStart):
            self._store.refresh()  # an edit saved a moment ago applies to this very stream
        self.guard.on_event(event)

    def _sync(self, _: protocol.Nothing) -> None:
        pass

    def _command(self, call: protocol.CommandCall) -> command.Reply:
        return command.run(self.guard, self._store.settings, call)

    def drain(self) -> None:
        for item in self.guard.outbox:
            if isinstance(item, Command):
                self._send(item)
            if isinstance(item, Incident | Remark):
                self.log.add(item)
            if isinstance(item, Incident | Outcome | Conversation):
                self.journal.add(item)
        self.guard.outbox.clear()

    def remark(self, source: str, text: str, session: str = "") -> None:
        self.log.add(Remark(self._clock().wall, session, source, text[:2000]))

    def start(self) -> None:
        """The slow part of starting, which nothing waits for."""
        from dsh_guard.install.rivals import rivals_in

        if self._home.dsh and self._hello.profile:
            for rival in rivals_in(self._home.dsh / "profiles" / self._hello.profile):
                self._warn(rival.problem + rival.fix)
        for chosen in self._journal.conversations():
            self.guard.conversations.setdefault(chosen.session, chosen)

    def poll(self) -> None:
        """Tell the host what has changed on disk, whichever process changed it."""
        store = self._store
        store.refresh()
        try:
            journal_stamp = self._home.journal.stat().st_mtime_ns
        except OSError:
            journal_stamp = 0
        if self._differs("journal", journal_stamp):
            self._send(Changed("journal"))
        if self._differs("settings", (store.values, store.problem)):
            self._send(Changed("settings"))
            cautions = [store.problem + _IGNORED_FILE] if store.problem else [*warnings(store.settings).values()]
            for caution in cautions:
                if caution not in self._announced:
                    self._warn(caution)
            self._announced = cautions

    def _differs(self, topic: str, state: object) -> bool:
        differs, self._seen[topic] = self._seen.get(topic) != state, state
        return differs

    def _warn(self, text: Text) -> None:
        self._send(Report(text, warning=True))
        self.remark("guard", text.en)

    def _log_path(self) -> Path:
        return self._home.log(self._store.settings.log_file)

    def _write_journal(self, batch: list[Incident | Outcome | Conversation]) -> None:
        self._journal.write(batch)
        self._send(Changed("journal"))
