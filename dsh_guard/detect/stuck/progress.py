"""When a turn that brings nothing new gets a note, is slowed or is ended. With R for `cycle_rounds`:

- An exact cycle gets a note at R rounds and is ended at 2R. One that changes something is left to the next rule.
- Otherwise a note comes when R + 1 of the last R + 2 steps were idle. The turn ends when 5R of the last 6R were
  stale, which is idle beyond doubt.
- No turn ends before the model has had R steps to act on the note. R + 1 steps of news in a row close the episode.
- Steps that wait count for neither, until nothing has changed for `polling_minutes`. Many quick ones are slowed.
- Repeats that the prompt asks for count for nothing.
"""

from collections import deque
from itertools import islice
from typing import Literal

from msgspec import Struct

from dsh_guard.detect.loops.asked import asked_in
from dsh_guard.detect.stuck import signs, wording
from dsh_guard.detect.stuck.cycles import Cycles
from dsh_guard.detect.stuck.judge import Judge, Judged, Verdict
from dsh_guard.detect.stuck.polling import Wait
from dsh_guard.detect.stuck.steps import Step
from dsh_guard.language import Text
from dsh_guard.settings.schema import Dupguard

Action = Literal["none", "note", "slow", "end"]

_STALE = frozenset({Verdict.REPEAT, Verdict.SAME_ERROR, Verdict.RESTATED})
_IDLE = _STALE | {Verdict.COUNTING, Verdict.MISS, Verdict.RESHUFFLE}
_NO_TEXT = Text("", "")


class Finding(Struct, frozen=True):
    news: bool
    action: Action = "none"
    rule: str = ""
    why: Text = _NO_TEXT  # for the user and the log: holds nothing that the model or the user wrote
    note: Text = _NO_TEXT  # for the model
    pause_s: float = 0


class Progress:
    """One turn's steps."""

    def __init__(self, settings: Dupguard, prompt: str) -> None:
        self._rounds = settings.cycle_rounds
        self._patience_s = 60 * settings.polling_minutes
        self._told_to_wait = signs.asks_to_wait(prompt)
        self._asked = asked_in(prompt).copies
        self._judge, self._cycles, self._wait = Judge(), Cycles(), Wait()
        self._recent: deque[Verdict] = deque(maxlen=6 * self._rounds)  # newest first
        self._since_note: int | None = None
        self._since_change = 0

    def see(self, step: Step, now: float) -> Finding:
        if not step.calls:
            return Finding(news=False)
        judged = self._judge.judge(step)
        verdict = judged.verdict
        if self._since_note is not None:
            self._since_note += 1
        if verdict is Verdict.NEW:
            self._wait = Wait()
            self._cycles.see(judged.key)
            self._recent.appendleft(verdict)
            if not self._count(_IDLE, self._rounds + 1):
                self._since_note = None
            return Finding(news=True)
        if self._wait.see(judged.waits or self._told_to_wait, now):
            if verdict is Verdict.COUNTING:
                self._wait = Wait()
                return Finding(news=True)
            if self._wait.seconds < self._patience_s:
                pause = self._wait.pause()
                if pause:
                    return Finding(False, "slow", "polling", wording.why("polling", self._wait.rounds), pause_s=pause)
                return Finding(news=False)
            return self._climb(judged, "polling", self._wait.rounds, note=True, end=True)
        if self._asked:
            self._asked -= 1
            return Finding(news=False)
        self._cycles.see(judged.key)
        self._recent.appendleft(verdict)
        self._since_change = 0 if judged.changes else self._since_change + 1
        rounds, cycles = self._rounds, self._cycles
        stale = self._count(_STALE, 6 * rounds)
        if cycles.rounds:
            end = cycles.rounds >= 2 * rounds if self._since_change >= cycles.period else stale >= 5 * rounds
            return self._climb(judged, "tool-cycle", cycles.rounds, note=cycles.rounds >= rounds, end=end)
        if verdict not in _IDLE:
            return Finding(news=False)
        return self._climb(
            judged,
            verdict.value,
            self._count(_IDLE, 6 * rounds),
            note=self._count(_IDLE, rounds + 2) > rounds,
            end=stale >= 5 * rounds,
        )

    def _count(self, verdicts: frozenset[Verdict], steps: int) -> int:
        return sum(verdict in verdicts for verdict in islice(self._recent, steps))

    def _climb(self, judged: Judged, rule: str, count: int, *, note: bool, end: bool) -> Finding:
        why = wording.why(rule, count)
        if self._since_note is None and note:
            self._since_note = 0
            return Finding(False, "note", rule, why, wording.note(why, judged.call))
        if self._since_note is not None and self._since_note >= self._rounds and end:
            return Finding(False, "end", rule, why)
        return Finding(news=False)
