"""Every message on the wire. docs/protocol.md describes the exchange; offsets count code points."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from dsh_guard.language import Text

VERSION = 1
MAX_LINE_BYTES = 32 << 20
MAX_TESTER_CHARS = 2_000_000

Surface = Literal["web", "headless", "sdk"]
Handler = Literal["repeat_guard", "dupguard", "auto_continue", "retry"]


class Initialize(Struct):
    protocol: int
    home: str = ""  # DSH's home; empty outside DSH
    host_version: str = ""
    profile: str = ""
    surface: Surface = "sdk"


class Failure(Struct, frozen=True):
    message: str = ""
    code: str = ""
    status: int | None = None
    retry_after_ms: float | None = field(default=None, name="providerRetryAfterMs")


class Memo(Struct, omit_defaults=True):
    """What a session has spent. The host keeps a copy, so that a restart of the sidecar refills nothing."""

    in_a_row: int = 0
    total: int = 0
    by_handler: dict[str, int] = {}
    follow_ups: int = 0
    waited_s: dict[str, float] = {}  # since the last good reply: on an outage, on a quota window
    failures: int = 0
    probes: int = 0
    had_reply: bool = False
    closed: bool = False  # the guard gave up or the user cancelled: nothing follows until they write


# ---- session/event, to the sidecar


class Event(Struct, tag_field="type"):
    session: str


class SessionOpen(Event, tag="session/open"):
    parent: str = ""
    prompt: str = ""
    memo: Memo = field(default_factory=Memo)


class SessionClose(Event, tag="session/close"):
    pass


class UserPrompt(Event, tag="user/prompt"):
    text: str


class StreamStart(Event, tag="stream/start"):
    stream: int
    provider: str = ""
    continues: bool = False  # a further part of the message that the last stream began


class Delta(Event):
    stream: int
    block: int
    text: str


class ReasoningDelta(Delta, tag="reasoning-delta"):
    pass


class TextDelta(Delta, tag="text-delta"):
    pass


class ToolCallDelta(Delta, tag="tool-call-delta"):
    pass


class Reason(Struct):
    kind: str
    error: Failure | None = None


class TurnEnd(Event, tag="turn/end"):
    turn: int
    reason: Reason
    age_s: float = 0  # of an interrupted turn
    last_tool: Literal["none", "finished", "unknown", "not-started", "asked-user"] = "none"


class WaitCancelled(Event, tag="wait/cancelled"):
    pass


AnyEvent = (
    SessionOpen
    | SessionClose
    | UserPrompt
    | StreamStart
    | ReasoningDelta
    | TextDelta
    | ToolCallDelta
    | TurnEnd
    | WaitCancelled
)


# ---- requests, to the sidecar


class Block(Struct):
    type: str  # reasoning, text or tool-call
    text: str = ""  # of a tool call: its raw arguments
    name: str = ""
    complete: bool = False  # a tool call that may run


class StreamEnd(Struct):
    """The params of `stream/end` and, with a failure, of `request/error`."""

    session: str
    stream: int
    finish: str  # stop, tool-calls, max-tokens, error, or cut (by `abort`)
    blocks: list[Block] = []  # the whole message so far, by index
    failure: Failure | None = None
    route: str = ""
    effort: str = ""
    efforts: list[str] = []


class SeamRequest(Struct):
    session: str
    stream: int
    head: str
    final: bool = False  # no more is coming


class Join(Struct, frozen=True):
    """How a continuation meets the text before it."""

    skip: int = 0  # from the start of the continuation
    insert: str = ""
    drop: int = 0  # from the end of the text before it


class More(Struct, frozen=True):
    more: int  # ask again when the head is this long


class ToolResult(Struct):
    session: str
    name: str
    arguments: str
    result: str  # any digest of it
    seconds: float = 0


class CommandCall(Struct):
    """/guard <word>"""

    session: str
    word: str


class Allow(Struct):
    """The user says that a cut repetition was not a loop."""

    session: str
    unit: Annotated[str, Meta(min_length=1, max_length=200)]


# ---- requests from the page and the CLI


class SettingsChange(Struct):
    changes: dict[str, Any]  # by dotted key; null resets
    seen: dict[str, Any] = {}  # refuse the change unless these keys still have these values
    base: dict[str, Any] = {}  # what the user began to edit from: only the difference is applied


class IncidentQuery(Struct):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    before: Annotated[int, Meta(ge=0, le=1 << 53)] | None = None
    handler: str = ""
    text: str = ""


class ActivityFilter(Struct):
    handler: str = ""
    text: str = ""
    outcome: str = ""
    conversations: Annotated[list[Annotated[str, Meta(min_length=1)]], Meta(max_length=10)] = []  # titled with `text`


class ActivityQuery(ActivityFilter):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50
    before: Annotated[int, Meta(ge=0, le=1 << 53)] | None = None


class CounterReset(Struct):
    name: str = ""  # all, if empty


class ScanRequest(Struct):
    text: Annotated[str, Meta(max_length=MAX_TESTER_CHARS)]
    channel: Literal["reasoning", "text", "tool-args"] = "text"
    prompt: str = ""


class ClassifyRequest(Struct):
    message: str
    provider: str = ""
    status: Annotated[int, Meta(ge=100, le=599)] | None = None


class DoctorRequest(Struct):
    models: list[str] | None = None  # the host's own, as "provider/model"


class ImportRequest(Struct):
    apply: bool = False


class Nothing(Struct):
    pass


# ---- decisions, in reply


class Mark(Struct, omit_defaults=True):
    """One intervention, as the chat shows it."""

    kind: str
    summary: Text
    why: Text
    note: str = ""
    trimmed: str = ""
    unit: str = ""  # what "Not a loop" would allow


class Trim(Struct):
    block: int
    keep: int


class Decision(Struct, tag_field="decision", kw_only=True, omit_defaults=True):
    marks: list[Mark] = []
    trim: Trim | None = None
    aside: str = ""  # added to every request until a message is committed, and never stored
    effort: str = ""  # the reasoning effort for those requests


class Pass(Decision, tag="pass"):
    pass


class Inject(Decision, tag="inject"):
    note: str
    commit: bool
    delay_ms: int = 0
    fail_again: bool = False  # after the commit, the next step meets the same failure without a request


class Splice(Decision, tag="splice"):
    note: str
    block: int  # the text block to extend
    delay_ms: int = 0
    cause: Text | None = None  # shown during the delay


class RetryLater(Decision, tag="retry"):
    delay_ms: int
    cause: Text


class End(Decision, tag="end"):
    reason: Literal["completed", "max-tokens", "blocked", "error"]
    message: str = ""


# ---- commands, to the bridge


class Command(Struct):
    pass


class Abort(Command):
    session: str
    stream: int
    block: int
    keep: int


class Watch(Command):
    """Fail this stream as a TIMEOUT if it stays silent for so long."""

    session: str
    stream: int
    first_s: int
    later_s: int


class FollowUp(Command):
    session: str
    note: str
    mark: Mark
    delay_ms: int | None  # None: only offer it
    turn: int | None = None  # the turn that it follows; None: the one under way


class Remember(Command):
    session: str
    memo: Memo


class Report(Command):
    text: Text
    warning: bool = False


class Changed(Command):
    topic: Literal["settings", "journal"]


COMMANDS: dict[type[Command], str] = {
    Abort: "abort",
    Watch: "watch",
    FollowUp: "agent.followup",
    Remember: "remember",
    Report: "report",
    Changed: "changed",
}
