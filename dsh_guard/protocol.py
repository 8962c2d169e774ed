"""Every message on the wire. docs/protocol.md describes the exchange; offsets count code points."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from dsh_guard.language import Text
from dsh_guard.vocabulary import Kind

VERSION = 1
MAX_LINE_BYTES = 32 << 20
MAX_TESTER_CHARS = 2_000_000

Surface = Literal["web", "interactive", "headless", "sdk"]


class Initialize(Struct):
    protocol: int
    home: str = ""  # DSH's home; empty outside DSH
    host_version: str = ""
    profile: str = ""
    surface: Surface = "sdk"
    drafts: bool = False  # the host can hold a message back and rework it


class Failure(Struct, frozen=True):
    message: str = ""
    code: str = ""
    status: int | None = None
    retry_after_ms: float | None = field(default=None, name="providerRetryAfterMs")


# ---- session/event, to the sidecar


class Event(Struct, tag_field="type"):
    session: str


class SessionOpen(Event, tag="session/open"):
    parent: str = ""
    prompt: str = ""
    memo: dict[str, Any] = {}  # from the last `remember`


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
    name: str = ""


class Canceller(Struct):
    kind: str


class Reason(Struct):
    kind: str
    error: Failure | None = None
    reason: Canceller | None = None  # of an aborted turn

    @property
    def is_shutdown(self) -> bool:
        return self.kind == "interrupted" or (self.reason is not None and self.reason.kind == "disposed")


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


class Block(Struct, frozen=True):
    type: str  # reasoning, text or tool-call
    text: str = ""  # of a tool call: its raw arguments
    name: str = ""
    complete: bool = False  # a tool call that may run


class Model(Struct, frozen=True):
    route: str  # "provider/model"
    window: int = 0  # tokens; 0: not known
    images: bool = True


class Load(Struct, frozen=True):
    """What a model must be able to take, and the fallback models that the host has."""

    tokens: int = 0
    images: bool = False
    after_tool: bool = False  # the history ends with a tool's result
    fallbacks: tuple[Model, ...] = ()


class RequestStart(Struct):
    session: str
    route: str  # the user's own choice
    load: Load = Load()
    goal_round: bool = False  # the first request of one


class Usage(Struct, frozen=True):
    input: int = 0  # cached tokens included
    output: int = 0


class StreamEnd(Struct):
    """The params of `stream/end` and, with a failure, of `request/error`."""

    session: str
    stream: int
    finish: str  # stop, tool-calls, max-tokens, error, or cut (by `abort`)
    blocks: list[Block] = []  # the whole message so far, by position
    failure: Failure | None = None
    route: str = ""  # that the request went to
    usage: Usage = Usage()
    # The rest is of use only when the reply does not simply go on to its calls.
    chosen: str = ""  # the user's own route, if the request went to another
    url: str = ""
    retry_after: str = ""  # the header
    effort: str = ""
    efforts: list[str] = []
    temperature: float | None = None
    max_tokens: int = 0
    window: int = 0
    load: Load = Load()
    tools: dict[str, dict[str, str]] = {}  # the offered ones, with the type of each parameter
    plan_mode: bool = False
    user_waiting: bool = False  # a message of theirs is queued


class Offered(Struct):
    session: str
    taken: bool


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
    result: str  # its text, or any digest of it
    seconds: float = 0
    error: bool = False


class CommandCall(Struct):
    """/guard <word>"""

    session: str
    word: str


class Allow(Struct):
    """The user says that a cut repetition was not a loop."""

    session: str
    unit: Annotated[str, Meta(min_length=1, max_length=200)]


class ConversationQuery(Struct):
    session: str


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


class Mark(Struct, frozen=True, omit_defaults=True):
    """One intervention, as the chat shows it."""

    kind: Kind
    summary: Text
    why: Text
    note: str = ""
    trimmed: str = ""
    unit: str = ""  # what "Not a loop" would allow


class Trim(Struct, frozen=True):
    block: int
    keep: int


class Amend(Struct, frozen=True):
    """A half call's whole arguments."""

    block: int
    text: str


class Decision(Struct, frozen=True, tag_field="decision", kw_only=True, omit_defaults=True):
    marks: tuple[Mark, ...] = ()
    # Changes to the message, made first:
    trim: Trim | None = None
    drop_calls: bool = False
    withdraw: bool = False  # nothing of the last reply stays
    amend: Amend | None = None
    add: tuple[Block, ...] = ()
    # For the next request, and never stored:
    route: str = ""
    effort: str = ""
    temperature: float | None = None
    delay_ms: int = 0
    cause: Text | None = None  # shown during the delay
    consult: bool = False  # send `request/start` before it
    describe: tuple[str, ...] = ()  # the routes to report in `load.fallbacks`


class Pass(Decision, frozen=True, tag="pass"):
    pass


class Inject(Decision, frozen=True, tag="inject"):
    note: str
    commit: bool


class Splice(Decision, frozen=True, tag="splice"):
    note: str  # empty: the request ends with the message itself
    block: int  # the text block to extend
    shown: int | None = None  # how much of that block the model gets to see


class Ask(Decision, frozen=True, tag="ask"):
    """A side request, whose text is for the sidecar alone."""

    said: str  # as the model's own last message
    note: str = ""  # after it
    prompt: str = ""  # if given, it takes the place of the history and the tools
    max_tokens: int = 0


class RetryLater(Decision, frozen=True, tag="retry"):
    note: str = ""


class Offer(Decision, frozen=True, tag="offer"):
    """Let the host and its other plugins answer this failure, and report with `request/offered`."""

    failure: Failure
    host_retries: bool = False


class End(Decision, frozen=True, tag="end"):
    reason: Literal["completed", "max-tokens", "blocked", "error"]
    message: str = ""
    note: str = ""  # with an error: commit the text first, and store this after it


# ---- commands, to the bridge


class Command(Struct, frozen=True):
    pass


class Abort(Command, frozen=True):
    session: str
    stream: int
    block: int
    keep: int


class Watch(Command, frozen=True):
    """Fail this stream as a TIMEOUT if it stays silent for so long."""

    session: str
    stream: int
    first_s: int
    later_s: int


class FollowUp(Command, frozen=True):
    session: str
    note: str
    mark: Mark
    delay_ms: int | None  # None: only offer it
    turn: int | None = None  # the turn that it follows; None: the one under way
    asked: bool = False  # by the user, so nothing of theirs stands in its way


class Release(Command, frozen=True):
    """The guard was switched off: end this session's wait, and send nothing after it."""

    session: str


class Remember(Command, frozen=True):
    session: str
    memo: object


class Report(Command, frozen=True):
    text: Text
    warning: bool = False
    alert: bool = False  # worth telling a user who is away
    session: str = ""
    topic: str = ""  # a warning that the next `changed` of this topic outdates


class Changed(Command, frozen=True):
    topic: Literal["settings", "journal"]


COMMANDS: dict[type[Command], str] = {
    Abort: "abort",
    Watch: "watch",
    FollowUp: "agent.followup",
    Release: "release",
    Remember: "remember",
    Report: "report",
    Changed: "changed",
}
