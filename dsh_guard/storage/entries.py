"""What the guard hands to the log and the journal."""

from msgspec import Struct

from dsh_guard.language import Text
from dsh_guard.vocabulary import Counter, Kind, Status, TurnOutcome


class Incident(Struct, frozen=True):
    """An action."""

    time: float
    session: str
    handler: str
    kind: Kind
    why: Text
    rule: str = ""
    excerpt: str = ""  # a loop's sample or, from `retry`, the provider's message; raw, since storage redacts it
    provider: str = ""
    unrecognised: bool = False  # a failure that deserves a rule
    turn: str = ""  # the id of its TurnReport


class Count(Struct, frozen=True):
    """One more outcome of that kind."""

    time: float
    name: Counter


class TurnReport(Struct, frozen=True):
    """A guarded turn. It is written when it begins, around each wait and at its end; the latest version holds."""

    id: str
    session: str
    conversation: str  # the user's own session, of which `session` may be a subagent
    started: float
    ended: float | None = None
    waiting_until: float | None = None  # set during a wait
    ending: str = ""  # as DSH names it
    cause: str = ""  # one of TURN_CAUSES, or a failure's cause
    status: Status | None = None
    why: Text | None = None
    come_back: float | None = None
    models: tuple[str, ...] = ()
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # some attempt reported no usage
    waited_s: float = 0

    @property
    def outcome(self) -> TurnOutcome:
        return "running" if self.ended is None else self.status or "person"


class Route(Struct, frozen=True):
    """What has been learnt of one "provider/model", for other processes too."""

    name: str
    answered: bool = False
    prefills: bool | None = None  # whether its server continues a last assistant message; None: not probed


class Remark(Struct, frozen=True):
    """A decision not to act, or anything else that belongs in the log alone."""

    time: float
    session: str
    source: str
    text: str


class Conversation(Struct, frozen=True):
    """What the user chose for one conversation."""

    session: str
    enabled: bool = True
    allowed: tuple[str, ...] = ()
    declined_turn: int | None = None  # the user cancelled the resuming of this turn


JournalEntry = Incident | Count | TurnReport | Route | Conversation
Record = JournalEntry | Remark
