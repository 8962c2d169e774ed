"""All that a handler may see and do while it deals with one event."""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from dsh_guard.language import Text
from dsh_guard.policy import budget
from dsh_guard.policy.state import Session
from dsh_guard.protocol import Command, Handler, Mark, Report, Surface
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.entries import Incident, Record, Remark
from dsh_guard.storage.redact import redact
from dsh_guard.vocabulary import Counter, Kind

_EXCERPT = 300
_SUMMARIES: dict[Kind, Text] = {
    "cut": Text("Cut a loop", "已截断循环"),
    "warned": Text("Noticed a loop", "发现循环"),
    "nudged": Text("Prompted the model to go on", "已提醒模型继续"),
    "continued": Text("Continued a truncated answer", "已续写被截断的回答"),
    "retried": Text("Retrying", "正在重试"),
    "recovered": Text("Recovered from a failure", "已从故障中恢复"),
    "followed-up": Text("Resuming an unfinished turn", "恢复未完成的一轮"),
    "gave-up": Text("Gave up", "已放弃"),
    "allowed": Text("Allowed the repetition", "已允许该重复"),
}


class Now(NamedTuple):
    wall: float  # Unix time
    awake: float  # seconds, not counting those that the machine slept


@dataclass(slots=True)
class Scope:
    session: Session
    settings: Settings
    surface: Surface
    now: Now
    random: Random
    outbox: list[Command | Record]
    marks: list[Mark] = field(default_factory=list)

    def say(self, note: Text) -> str:
        chosen = self.settings.language
        return note.pick(self.session.language if chosen == "auto" else chosen)

    def spend(self, handler: Handler, cap: int | None = None) -> Text | None:
        return budget.spend(self.session.memo, self.session.root.memo, self.settings.budget, handler, cap)

    def decline(self, handler: str, reason: str) -> None:
        self.outbox.append(Remark(self.now.wall, self.session.id, handler, f"no action. {reason}"))

    def mark(self, handler: Handler, kind: Kind, why: Text) -> Mark:
        customised = kind in ("cut", "nudged", "continued", "recovered", "followed-up")
        return Mark(kind, _SUMMARIES[kind].unless(getattr(self.settings, handler).summary if customised else ""), why)

    def record(
        self,
        handler: Handler,
        kind: Kind,
        why: Text,
        *,
        rule: str = "",
        excerpt: str = "",
        counter: Counter | None = None,
        unrecognised: bool = False,
        in_chat: bool = True,
    ) -> Mark:
        """Put an action in the log, the journal, the terminal and the chat. The caller may add to the mark."""
        session, mark = self.session, self.mark(handler, kind, why)
        if kind == "gave-up":
            session.memo.closed = True
        excerpt = redact(excerpt[: 4 * _EXCERPT]).strip()[:_EXCERPT]
        session.has_incidents = True
        self.outbox.append(
            Incident(
                self.now.wall, session.id, handler, kind, why, rule, excerpt, session.provider, unrecognised, counter
            )
        )
        self.outbox.append(Report(Text("{summary}. {why}", "{summary}。{why}").format(summary=mark.summary, why=why)))
        if in_chat:
            self.marks.append(mark)
        return mark
