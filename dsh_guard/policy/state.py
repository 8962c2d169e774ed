"""What the guard remembers of a session, and of the message that it is streaming."""

from dataclasses import dataclass, field

from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.detect.tool_cycles import ToolCycles
from dsh_guard.language import Language, Text
from dsh_guard.protocol import Join, Mark, Memo
from dsh_guard.seam.join import Seam


@dataclass(slots=True)
class Watched:
    """One block under a scanner. After a cut or a restart, a fresh scanner begins at `base`."""

    channel: Channel
    scanner: Scanner | None  # None once it has given its verdict
    base: int = 0


@dataclass(slots=True)
class Loop:
    block: int
    verdict: Verdict
    keep: int  # of the whole block


@dataclass(slots=True)
class Message:
    """An assistant message, which a splice spreads over several streams."""

    stream: int
    watched: dict[int, Watched] = field(default_factory=dict)
    bases: dict[int, int] = field(default_factory=dict)  # where a fresh scanner would begin
    last_block: int = 0
    loop: Loop | None = None
    marks: list[Mark] = field(default_factory=list)  # made in mid-stream
    # Set while a continuation is streaming:
    seam: Seam | None = None
    before: str = ""  # the answer when it began
    answer_block: int = 0
    earlier_blocks: int = 0
    after_loop: bool = False

    def joined(self, join: Join) -> None:
        if join.drop:
            self.rewind(self.answer_block, len(self.before) - join.drop)
            if self.before[-join.drop :].isspace():
                self.before = self.before[: -join.drop]

    def rewind(self, block: int, length: int) -> None:
        self.watched.pop(block, None)
        self.bases[block] = length


@dataclass(slots=True)
class Session:
    id: str
    parent: "Session | None" = None
    prompt: str = ""
    language: Language = "en"
    provider: str = ""
    memo: Memo = field(default_factory=Memo)
    remembered: bytes = b"{}"  # the memo as the host last got it
    message: Message | None = None
    running: bool = False
    has_incidents: bool = False
    calls: ToolCycles | None = None
    streams: int = 0
    cycle_noted_at: int = 0  # the count of streams when a tool cycle got its note
    data_cuts: dict[str, int] = field(default_factory=dict)  # by fingerprint
    last_text: int = 0  # length of the text of the turn's previous message
    # Carried from discarded attempts to the next one:
    thinking: str = ""
    thinking_caps: int = 0
    effort: str = ""
    # Retries:
    waiting: tuple[str, float] | None = None  # on what, and since when
    last_cause: Text | None = None
    giving_up: Text | None = None  # why, while the text so far is being committed
    stalls: int = 0
    followed_up: bool = False  # the turn under way already has its follow-up
    last_follow_up: float | None = None

    @property
    def root(self) -> "Session":
        session = self
        while session.parent:
            session = session.parent
        return session

    def committed(self) -> None:
        self.thinking, self.thinking_caps, self.effort = "", 0, ""
