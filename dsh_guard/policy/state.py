"""All that the guard remembers of a session. Only the methods of `Session` change it.

State is grouped by how long it lives. Each group is frozen, and is reset by replacing it:

    group     begins anew                                      holds
    Session   never                                            the prompt, the language, what the routes did here
    Errand    with the user's own message                      what that message has cost, and what was cut
    Turn      when a turn ends                                 its steps, and why the guard ended it
    Streak    with progress: a new result, a finished turn     recoveries in a row (new text clears their sum only)
    Outage    with a reply that did not fail                   failures, stalls and time waited
    Draft     when an assistant message is committed           how that message is being put together

`Ledger` is the part that the host keeps a copy of, so that a restart of the sidecar refills nothing.
Subagents have state of their own, but draw on the `Spent` of the user's session.
"""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from dsh_guard.detect.loops.sources import Sources
from dsh_guard.detect.loops.verdict import Verdict
from dsh_guard.detect.stuck import Call, Progress, Step
from dsh_guard.language import Language, Text, ends_of, language_of
from dsh_guard.policy.watch import Watcher
from dsh_guard.protocol import Failure, Load, Usage
from dsh_guard.seam import Seam
from dsh_guard.seam.call import HalfCall
from dsh_guard.storage.entries import TurnReport
from dsh_guard.vocabulary import Handler, Status

if TYPE_CHECKING:
    from dsh_guard.policy.attempt import Attempt

_PROMPT_ENDS = 4000
_BRIEF_PROMPT = 12
_CUTS_KEPT = 20
_RESULTS_KEPT = 4


class Spent(Struct, frozen=True, omit_defaults=True):
    recoveries: int = 0
    requests: int = 0
    tokens: int = 0
    follow_ups: int = 0  # in a row
    closed: bool = False  # the guard gave up or the user cancelled: nothing follows until they write


class Streak(Struct, frozen=True, omit_defaults=True):
    recoveries: int = 0
    by_handler: dict[Handler, int] = {}
    pushes: int = 0  # notes about an unfinished ending


class Outage(Struct, frozen=True, omit_defaults=True):
    waited_s: dict[str, float] = {}  # by what was waited for
    failures: int = 0
    probes: int = 0
    stalls: int = 0
    cause: Text | None = None
    waiting: tuple[str, float] | None = None  # on what, and since when
    switched_after_s: float = 0  # how much of the wait was spent on other routes


class Ledger(Struct, frozen=True, omit_defaults=True):
    spent: Spent = Spent()
    streak: Streak = Streak()
    outage: Outage = Outage()
    report: TurnReport | None = None  # of the turn under way


class Errand(Struct, frozen=True):
    cuts: tuple[Verdict, ...] = ()
    shunned: dict[str, float] = {}  # routes whose model could not do this task, and until when
    idle_rounds: int = 0  # of a goal, in a row
    last_round: int = 0  # a digest of what it did


class Conclusion(Struct, frozen=True):
    """Why a turn ended."""

    cause: str
    status: Status
    why: Text
    come_back: float | None = None


class Push(Struct, frozen=True):
    """A note about a reply that seemed unfinished, until it is known whether the note was needed."""

    answer: str = ""  # what the caller would have got without it
    is_call: bool = False  # that answer is a well-formed call, so silence does not show that it was meant as text


class Turn(Struct, frozen=True):
    progress: Progress | None = None
    step: Step = Step("", "", ())
    calls_due: int = 0  # in that step
    calls: int = 0
    results: tuple[str, ...] = ()  # the latest
    digest: int = 0  # of everything that the turn did
    open_todos: int = 0
    background_job: bool = False
    goal_round: bool = False
    had_reply: bool = False
    followed_up: bool = False
    slowed: bool = False
    push: Push | None = None
    unproven_switch: bool = False  # the new model has yet to answer
    wait_began: float | None = None
    conclusion: Conclusion | None = None


After = Literal["cap", "break", "failure", "loop"]


class Continuation(Struct, frozen=True):
    """The stream under way extends the answer."""

    seam: Seam
    block: int
    before: str
    note: str  # empty with prefill
    after: After
    diverged: bool = False


class FileWrite(Struct, frozen=True):
    """The stream under way goes on with the content of a capped call."""

    seam: Seam
    block: int
    call: HalfCall
    content: str


class Probe(Struct, frozen=True):
    """The stream under way tests the server for prefill."""

    capped: "Attempt"


Purpose = Continuation | FileWrite | Probe


class Draft(Struct, frozen=True):
    purpose: Purpose | None = None
    earlier_blocks: int = 0
    offered: "tuple[Attempt, Failure] | None" = None  # with the other plugins
    quoted: str = ""  # thinking that a note in the history already holds
    effort: str = ""
    temperature: float | None = None
    cuts: int = 0
    thinking_caps: int = 0
    silences: int = 0
    divergences: int = 0
    compactions: int = 0
    gave_up_file: bool = False
    counted: bool = False  # as an answer that was continued
    unclosed: str | None = None  # the answer, when it last seemed whole but came with no finish reason


class Session:
    def __init__(self, name: str) -> None:
        self.id = name
        self.parent: Session | None = None
        self.prompt = ""
        self.language: Language = "en"
        self.sources = Sources()
        self.provider = ""
        self.chosen = ""  # the user's own route
        self.load = Load()
        self.detour = ""  # the fallback route in use
        self.leaky: frozenset[str] = frozenset()  # routes that have had their note about a leaked call
        self.last_follow_up: float | None = None
        self.resumable: int | None = None  # the turn whose follow-up is counting down
        self.ledger = self.remembered = Ledger()
        self.errand, self.turn, self.draft = Errand(), Turn(), Draft()
        self.watcher: Watcher | None = None  # while a message is open

    @property
    def root(self) -> "Session":
        return self.parent.root if self.parent else self

    def _book(self, **groups: object) -> None:
        self.ledger = replace(self.ledger, **groups)

    def _spend(self, **figures: object) -> None:
        self._book(spent=replace(self.ledger.spent, **figures))

    def _report(self, **figures: object) -> None:
        if self.ledger.report:
            self._book(report=replace(self.ledger.report, **figures))

    # ---- the session and the errand

    def open(self, parent: "Session | None", prompt: str, ledger: Ledger) -> None:
        self.parent = parent
        # A new sidecar's clock starts at nought.
        self.ledger = self.remembered = replace(ledger, outage=replace(ledger.outage, waiting=None))
        self._report(estimated=True)  # a request may have ended unseen
        self._take_prompt(prompt)

    def _take_prompt(self, text: str) -> None:
        self.sources.add(text)
        text = ends_of(text, _PROMPT_ENDS, _PROMPT_ENDS)
        # A bare "go on" neither changes the language nor takes back an amount that was asked for.
        self.prompt = f"{self.prompt[-_PROMPT_ENDS:]}\n{text}" if len(text) < _BRIEF_PROMPT else text
        self.language = language_of(text) or self.language

    def hear_user(self, prompt: str | None) -> None:
        """Their message, or with None their click. It may come in mid-turn."""
        self.ledger, self.errand = Ledger(report=self.ledger.report), Errand()
        if prompt is not None:
            self._take_prompt(prompt)
            self.turn, self.draft, self.resumable = Turn(had_reply=self.turn.had_reply), Draft(), None

    def take_ledger(self) -> Ledger | None:
        """The ledger, if the host's copy is out of date."""
        changed, self.remembered = self.ledger != self.remembered, self.ledger
        return self.ledger if changed else None

    def close_errand(self) -> None:
        self._spend(closed=True)
        self.resumable = None

    def note_cut(self, verdict: Verdict) -> None:
        self.errand = replace(self.errand, cuts=(*self.errand.cuts, verdict)[-_CUTS_KEPT:])
        self.draft = replace(self.draft, cuts=self.draft.cuts + 1)

    def note_leak(self, route: str) -> None:
        self.leaky |= {route}

    def shun(self, route: str, until: float) -> None:
        root = self.root
        root.errand = replace(root.errand, shunned=root.errand.shunned | {route: until})

    def switch(self, detour: str) -> None:
        """The new model gets each handler's tries afresh, but not the shared budget."""
        self.detour = detour
        outage = self.ledger.outage
        self._book(
            streak=Streak(self.ledger.streak.recoveries),
            outage=replace(outage, probes=0, stalls=0, switched_after_s=sum(outage.waited_s.values())),
        )
        self.turn = replace(self.turn, unproven_switch=bool(detour))
        self.draft = replace(self.draft, effort="", temperature=None, cuts=0, thinking_caps=0, silences=0)

    def schedule_follow_up(self, turn: int, at: float | None) -> None:
        """`at` is None for a mere offer."""
        self.resumable = turn
        if at is not None:
            self.last_follow_up = at
            self._spend(follow_ups=self.ledger.spent.follow_ups + 1)

    # ---- the budget

    def spend(self, handler: Handler) -> None:
        streak, root = self.ledger.streak, self.root
        by_handler = streak.by_handler | {handler: streak.by_handler.get(handler, 0) + 1}
        self._book(streak=replace(streak, recoveries=streak.recoveries + 1, by_handler=by_handler))
        root._spend(recoveries=root.ledger.spent.recoveries + 1)

    def gain_text(self) -> None:
        self._book(streak=replace(self.ledger.streak, recoveries=0))

    def gain_result(self) -> None:
        self._book(streak=Streak())

    # ---- the turn

    def begin_turn(self, report: TurnReport) -> None:
        self._book(report=report)
        self.resumable = None

    def begin_goal_round(self) -> None:
        self.turn = replace(self.turn, goal_round=True)

    def begin_wait(self, now: float, seconds: float) -> None:
        self.turn = replace(self.turn, wait_began=now)
        self._report(waiting_until=now + seconds)

    def end_wait(self, now: float) -> None:
        if (began := self.turn.wait_began) is not None and (report := self.ledger.report):
            self._report(waiting_until=None, waited_s=round(report.waited_s + max(0, now - began), 1))
            self.turn = replace(self.turn, wait_began=None)

    def begin_step(self, thinking: str, text: str, calls_due: int) -> None:
        digest = hash((self.turn.digest, text)) if text and not calls_due else self.turn.digest
        self.turn = replace(self.turn, step=Step(thinking, text, ()), calls_due=calls_due, digest=digest)

    def add_result(self, call: Call, open_todos: int | None, *, background_job: bool) -> None:
        turn = self.turn
        earlier = turn.step.calls if len(turn.step.calls) < turn.calls_due else ()
        self.sources.add(call.result)
        self.turn = replace(
            turn,
            step=Step(turn.step.reasoning, turn.step.text, (*earlier, call)),
            calls=turn.calls + 1,
            results=(*turn.results, call.result)[-_RESULTS_KEPT:],
            digest=hash((turn.digest, call.name, call.arguments, call.result)),
            open_todos=turn.open_todos if open_todos is None else open_todos,
            background_job=turn.background_job or background_job,
        )

    def measure_with(self, progress: Progress) -> Progress:
        self.turn = replace(self.turn, progress=progress)
        return progress

    def slow_down(self) -> None:
        self.turn = replace(self.turn, slowed=True)

    def expect_work(self) -> None:
        self.turn = replace(self.turn, push=self.turn.push or Push())

    def push(self, push: Push | None) -> None:
        self._book(streak=replace(self.ledger.streak, pushes=self.ledger.streak.pushes + 1))
        self.turn = replace(self.turn, push=push or self.turn.push)

    def settle_push(self) -> None:
        self.turn = replace(self.turn, push=None)

    def expect_follow_up(self) -> None:
        self.turn = replace(self.turn, followed_up=True)

    def conclude(self, conclusion: Conclusion) -> None:
        self.turn = replace(self.turn, conclusion=conclusion)
        self.close_errand()

    def end_turn(self, *, completed: bool, idle: bool) -> None:
        rounds = self.errand.idle_rounds + 1 if idle else 0
        self.errand = replace(self.errand, idle_rounds=rounds, last_round=self.turn.digest)
        self._book(outage=Outage(), report=None)
        if completed:
            self.gain_result()
            self._spend(follow_ups=0, closed=False)
        self.turn, self.draft, self.watcher = Turn(), Draft(), None

    # ---- requests and the outage

    def describe_request(self, chosen: str, load: Load) -> None:
        """A request that is not described in full leaves the last description standing."""
        self.chosen, self.load = chosen, load if load.tokens else self.load

    def begin_stream(self, provider: str, watcher: Watcher | None) -> None:
        """A new watcher begins a new message; the notes and the tuning of discarded attempts still hold."""
        self.provider = provider
        if watcher:
            self.watcher = watcher
            self.draft = replace(self.draft, purpose=None, earlier_blocks=0, offered=None)
        self.root._spend(requests=self.root.ledger.spent.requests + 1)
        if report := self.ledger.report:
            self._report(requests=report.requests + 1)

    def end_stream(self, route: str, blocks: int, usage: Usage, *, estimated: bool) -> None:
        self.draft = replace(self.draft, earlier_blocks=blocks)
        self.root._spend(tokens=self.root.ledger.spent.tokens + usage.input + usage.output)
        if report := self.ledger.report:
            self._report(
                models=tuple(filter(None, dict.fromkeys((*report.models, route)))),
                input_tokens=report.input_tokens + usage.input,
                output_tokens=report.output_tokens + usage.output,
                estimated=report.estimated or estimated,
            )

    def fail(self, cause: Text, bucket: str, now: float, *, delivered: bool, stalled: bool) -> None:
        """While a provider delivers, the budget bounds the tries, and not the clock."""
        outage = self.ledger.outage
        if delivered:
            outage = Outage(failures=outage.failures, stalls=outage.stalls)
        elif outage.waiting:
            waited_on, since = outage.waiting
            waited = outage.waited_s | {waited_on: outage.waited_s.get(waited_on, 0) + now - since}
            outage = replace(outage, waited_s=waited)
        stalls = outage.stalls + 1 if stalled else outage.stalls
        self._book(outage=replace(outage, cause=cause, waiting=(bucket, now), stalls=stalls))

    def retry(self, *, probing: bool) -> None:
        outage = self.ledger.outage
        probes = outage.probes + 1 if probing else outage.probes
        self._book(outage=replace(outage, failures=outage.failures + 1, probes=probes))

    def hand_over(self) -> None:
        """Another plugin has answered the failure, and may have changed the history or the model."""
        self._book(outage=replace(self.ledger.outage, failures=0))
        if isinstance(self.draft.purpose, FileWrite):
            self.draft = replace(self.draft, gave_up_file=True)

    def hear_reply(self) -> None:
        self._book(outage=Outage())
        self.turn = replace(self.turn, had_reply=True)

    def prove_switch(self) -> None:
        self.turn = replace(self.turn, unproven_switch=False)

    # ---- the draft

    def redraft(self, **changes: object) -> None:
        self.draft = replace(self.draft, **changes)

    def commit(self) -> None:
        self.draft, self.watcher = Draft(), None
