"""All that a handler may see and do while it deals with one event."""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from dsh_guard.language import Text
from dsh_guard.policy import budget
from dsh_guard.policy.routes import Routes
from dsh_guard.policy.state import Session
from dsh_guard.protocol import Command, Mark, Report, Surface
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.entries import Conversation, Count, Incident, Record, Remark
from dsh_guard.vocabulary import KINDS, Counter, Handler, Kind

_EXCERPT = 1200
_TRIMMED_SHOWN = 20_000
_CUSTOMISED: tuple[Kind, ...] = ("cut", "nudged", "continued", "recovered", "followed-up")


class Now(NamedTuple):
    wall: float  # Unix time
    awake: float  # seconds, not counting those that the machine slept


class Host(NamedTuple):
    surface: Surface
    drafts: bool

    @property
    def attended(self) -> bool:
        return self.surface in ("web", "interactive")


@dataclass(slots=True)
class Scope:
    session: Session
    settings: Settings
    choices: Conversation  # the user's, which hold for the conversation's subagents too
    host: Host
    routes: Routes
    now: Now
    random: Random
    outbox: list[Command | Record]
    marks: list[Mark] = field(default_factory=list)

    @property
    def on(self) -> bool:
        return self.settings.enabled and self.choices.enabled

    def in_language(self, note: Text) -> str:
        chosen = self.settings.language
        return note.pick(self.session.language if chosen == "auto" else chosen)

    def spend(self, handler: Handler, cap: budget.Cap | None = None) -> Text | None:
        """Take one recovery, or say why there is none."""
        if not (refusal := budget.refusal(self.session, self.settings.budget, handler, cap)):
            self.session.spend(handler)
        return refusal

    def learn(self, route: str, **facts: object) -> None:
        if stored := self.routes.learn(route, **facts):
            self.outbox.append(stored)

    def count(self, counter: Counter) -> None:
        self.outbox.append(Count(self.now.wall, counter))

    def remark(self, source: str, text: str) -> None:
        self.outbox.append(Remark(self.now.wall, self.session.id, source, text))

    def decline(self, handler: str, reason: str) -> None:
        self.remark(handler, f"no action. {reason}")

    def mark(self, handler: Handler, kind: Kind, why: Text, note: str = "", trimmed: str = "", unit: str = "") -> Mark:
        custom = getattr(self.settings, handler).summary if kind in _CUSTOMISED else ""
        return Mark(kind, KINDS[kind].or_custom(custom), why, note, trimmed[:_TRIMMED_SHOWN], unit)

    def record(
        self,
        handler: Handler,
        mark: Mark,
        *,
        rule: str = "",
        excerpt: str = "",
        unrecognised: bool = False,
        alert: bool = False,
    ) -> None:
        """Put an action in the log, the journal and the terminal."""
        session = self.session
        turn = session.ledger.report.id if session.ledger.report else ""
        self.outbox.append(
            Incident(
                self.now.wall, session.id, handler, mark.kind, mark.why, rule, excerpt[:_EXCERPT], session.provider,
                unrecognised, turn,
            )
        )  # fmt: skip
        line = Text("{summary}. {why}", "{summary}。{why}").format(summary=mark.summary, why=mark.why)
        self.outbox.append(Report(line, alert=alert or mark.kind in ("gave-up", "switched"), session=session.root.id))

    def show(
        self,
        handler: Handler,
        kind: Kind,
        why: Text,
        *,
        note: str = "",
        trimmed: str = "",
        unit: str = "",
        rule: str = "",
        excerpt: str = "",
        unrecognised: bool = False,
    ) -> None:
        """Record an action, and give it a row in the chat."""
        mark = self.mark(handler, kind, why, note, trimmed, unit)
        self.record(handler, mark, rule=rule, excerpt=excerpt, unrecognised=unrecognised)
        self.marks.append(mark)
