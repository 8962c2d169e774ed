"""When a turn that brings nothing new gets a note, is slowed or is ended. With R for `cycle_rounds`:

- A turn that only goes round an exact cycle gets a note at R rounds and is ended at 2R. A cycle that changes
  something is not ended within 5R steps. An edit that succeeds again had an effect, so its note waits 3R steps.
- Otherwise the note comes when R + 1 of the last R + 2 steps were idle. The end comes when all of those were, and
  3R + 2 of the last 6R were stale. Neutral steps are skipped. An old call with a new result shows that the repeats
  had an effect, and clears the count.
- No turn ends before the model has had R steps to act on a note. R + 1 steps of news close an episode. After two
  notes, another takes the evidence for an end.
- Steps that wait count for nothing until there has been no news for `polling_minutes`. Many quick ones are slowed.
- Repeats that the prompt asks for count for nothing.
"""

from collections import deque
from itertools import islice
from typing import Literal

from msgspec import Struct

from dsh_guard.detect.stuck import signs, wording
from dsh_guard.detect.stuck.cycles import Cycles
from dsh_guard.detect.stuck.judge import IDLE, NEWS, STALE, Judge, Judged, Verdict
from dsh_guard.detect.stuck.polling import Wait
from dsh_guard.detect.stuck.steps import Step
from dsh_guard.language import Text
from dsh_guard.settings.schema import Dupguard

_STEPS_PER_ASKED_ROUND = 3
_EARLY_NOTES = 2
_NO_TEXT = Text("", "")


class Finding(Struct, frozen=True):
    news: bool
    action: Literal["none", "note", "slow", "end"] = "none"
    rule: str = ""
    why: Text = _NO_TEXT  # for the user and the log: holds nothing that the model or the user wrote
    note: Text = _NO_TEXT  # for the model
    pause_s: float = 0


_NEWS, _NO_NEWS = Finding(news=True), Finding(news=False)


class Progress:
    """Follows one turn."""

    def __init__(self, settings: Dupguard, prompt: str) -> None:
        self._rounds = settings.cycle_rounds
        self._patience_s = 60 * settings.polling_minutes
        self._asked_steps = _STEPS_PER_ASKED_ROUND * signs.repeats_asked(prompt)
        self._judge, self._cycles, self._wait = Judge(prompt), Cycles(), Wait()
        self._recent: deque[Verdict] = deque(maxlen=6 * self._rounds)  # newest first
        self._steps = self._notes = self._changed_at = 0
        self._noted_at: int | None = None  # the step of this episode's note

    def see(self, step: Step, now: float) -> Finding:
        if not step.calls:
            return _NO_NEWS
        self._steps += 1
        judged = self._judge.judge(step)
        if judged.verdict in NEWS:
            return self._on_news(judged)
        if self._asked_steps:
            self._asked_steps -= 1
            return _NO_NEWS
        if self._wait.see(judged.waits, now):
            return self._on_poll(judged)
        return self._on_repeat(judged)

    def _on_news(self, judged: Judged) -> Finding:
        self._wait = Wait()
        if judged.verdict is Verdict.MOVED:
            self._recent.clear()
        self._record(judged)
        if not self._count(IDLE, self._rounds + 1):
            self._noted_at = None
        return _NEWS

    def _on_poll(self, judged: Judged) -> Finding:
        if judged.verdict is Verdict.COUNTING:  # what it waits for is moving
            self._wait = Wait()
            return _NEWS
        if self._wait.seconds >= self._patience_s:
            finding = self._climb(judged, "polling", self._wait.rounds, due=True, over=True)
            if finding.action != "none":
                return finding
        if pause := self._wait.pause():
            return Finding(False, "slow", "polling", wording.why("polling", self._wait.rounds), pause_s=pause)
        return _NO_NEWS

    def _on_repeat(self, judged: Judged) -> Finding:
        self._record(judged)
        rounds, cycles, verdict = self._rounds, self._cycles, judged.verdict
        lately = self._count(IDLE, rounds + 2)
        due = verdict in IDLE and lately >= rounds + 1
        over = verdict in STALE and lately == rounds + 2 and self._count(STALE) >= 3 * rounds + 2
        if cycles.rounds and self._count(IDLE, cycles.steps + 2) <= cycles.steps:
            due = over = False  # the cycle is all there is, so its rounds decide
        if cycles.rounds >= rounds:
            changes = self._steps - self._changed_at < cycles.period
            due = due or not (changes and signs.edits(judged.call)) or cycles.steps > 3 * rounds
            spent = cycles.rounds >= 2 * rounds and (not changes or cycles.steps > 5 * rounds)
            return self._climb(judged, "tool-cycle", cycles.rounds, due=due, over=over or spent)
        return self._climb(judged, verdict.value, self._count(IDLE), due=due, over=over)

    def _record(self, judged: Judged) -> None:
        self._cycles.see(judged.key)
        if judged.changes:
            self._changed_at = self._steps
        if judged.verdict is not Verdict.NEUTRAL:
            self._recent.appendleft(judged.verdict)

    def _count(self, verdicts: frozenset[Verdict], steps: int | None = None) -> int:
        return sum(verdict in verdicts for verdict in islice(self._recent, steps))

    def _climb(self, judged: Judged, rule: str, count: int, *, due: bool, over: bool) -> Finding:
        """`due` is evidence enough for a note, and `over` for the end."""
        if self._noted_at is None:
            if over or (due and self._notes < _EARLY_NOTES):
                self._noted_at = self._steps
                self._notes += 1
                return Finding(False, "note", rule, wording.why(rule, count), wording.note(rule, count, judged.call))
        elif over and self._steps - self._noted_at >= self._rounds:
            return Finding(False, "end", rule, wording.why(rule, count))
        return _NO_NEWS
