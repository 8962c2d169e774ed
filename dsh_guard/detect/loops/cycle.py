"""A few clauses going round, in any order, with nothing new between them.

A clause is stale if it was seen before: word for word, list numbering aside, or as a template whose
numbers moved by a step seen before. Numbers that move unpredictably are information, as in a
calculation. A run is a stretch of stale clauses. One new clause ends it, so boilerplate under fresh
headings is safe, and it must go round several times, so a second draft is safe too.
"""

import re
from collections import deque

from dsh_guard.detect.loops.clauses import NUMERALS, Sightings
from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import Clause, Frame
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import weight
from dsh_guard.language import Text

CYCLE = Kind(
    "cycle", Text("The same sentences went round with nothing new.", "同样几句话反复出现，没有新内容。"), near=True
)
COUNTER = Kind(
    "counter", Text("The same text was repeated with a running number.", "同一段文字只换编号不断重复。"), near=True
)

_NUMBER_WORD = (
    r"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)|(?:thir|four|fif|six|seven|eigh|nine)teen(?:th)?"
    r"|(?:four|six|seven|ten|eleven|hundred|thousand)(?:th)?"
    r"|one|two|three|five|eighth?|nine|twelve|first|second|third|fifth|ninth|twelfth)\b"
)
_SPELLED = re.compile(rf"\b{_NUMBER_WORD}(?:[ -](?:and[ -])?{_NUMBER_WORD})*")
_SPELLED_HINT = re.compile(r"t(?:y[- ]|een|ieth)|hundred")
_NUMBER = re.compile(rf"([0-9]{{1,15}}|[{NUMERALS}]+)")

_MEMORY = 3000  # templates
_RUN_MEMORY = 240
_ROUNDS = 2.5
_CYCLE = {"prose": 700, "figures": 2000, "code": 2000, "data": 3000}
_COUNTER = {"prose": 1500, "figures": 3000, "code": 6000, "data": 12_000}
_UNORDERED = 4  # figures that recur in ever new orders, as a game's moves do, get that much longer


def _is_periodic(keys: list[int]) -> bool:
    """Whether the later half of the clauses repeats in one fixed order."""
    half = len(keys) // 2
    return any(keys[half:] == keys[half - period : -period] for period in range(1, half // 2 + 1))


class CycleRule:
    @staticmethod
    def applies(context: Context) -> bool:
        return context.finds_repeats and context.settings.dupguard.near_repeats

    def __init__(self, context: Context) -> None:
        self._context, self._patience = context, context.patience
        self._steps = Sightings()
        self._numbers: dict[int, list[int]] = {}  # by template, as last seen
        self._run: deque[tuple[int, str]] = deque(maxlen=_RUN_MEMORY)
        self._in_run: set[int] = set()
        self._start = self._weight = self._distinct_weight = self._clauses = self._counting = 0
        self._due = 0.0  # the run's weight at which it is next judged

    def see(self, frame: Frame) -> Finding | None:
        for clause in frame.clauses:
            if clause.text and (finding := self._see(clause, frame.end)):
                return finding
        return None

    def _see(self, clause: Clause, end: int) -> Finding | None:
        text, key = clause.text, clause.key
        step = self._step(text)
        if not clause.seen:
            if step is None or not self._steps.add(step):
                self._end_run()
                return None
            key = step
            self._counting += 1
        if not self._run:
            self._start, self._due = clause.start, _CYCLE["prose"] * self._patience
        self._run.append((key, clause.raw))
        size = weight(text)
        self._weight += size
        self._clauses += 1
        if key not in self._in_run:
            self._in_run.add(key)
            self._distinct_weight += size
        if self._weight < self._due or self._weight < _ROUNDS * self._distinct_weight:
            return None
        return self._judge(end)

    def _step(self, text: str) -> int | None:
        """A key for the clause's template and how far its numbers moved since that template's last use."""
        if _SPELLED_HINT.search(text):
            text = _SPELLED.sub("十", text)
        parts = _NUMBER.split(text)
        if len(parts) == 1:
            return None
        if len(self._numbers) > _MEMORY:
            self._numbers = {}
        template = hash(tuple(parts[::2]))
        numbers = [int(number) if number.isascii() else 0 for number in parts[1::2]]  # spelled: taken to count
        before, self._numbers[template] = self._numbers.get(template), numbers
        return None if before is None else hash((template, *map(int.__sub__, numbers, before)))

    def _end_run(self) -> None:
        if self._run:
            self._run.clear()
            self._in_run = set()
            self._weight = self._distinct_weight = self._clauses = self._counting = 0

    def _judge(self, end: int) -> Finding | None:
        context = self._context
        sample = context.readable("".join(dict(self._run).values()))[:1000]
        shape = context.shape(sample)
        rounds = self._clauses / len(self._in_run)
        counter = self._counting >= rounds / 2
        if counter and context.channel == "reasoning" and not context.in_fence:
            shape = "figures"  # counting in thinking is a calculation, however it is laid out
        allowance = (_COUNTER if counter else _CYCLE)[shape] * self._patience
        length = self._weight if shape == "prose" else end - self._start
        data = counter or shape != "prose"
        if data:
            allowance *= context.growth(sample)
        if not counter and shape in ("figures", "data"):
            allowance *= context.given(sample)
        may_inform = counter or shape in ("figures", "data")
        if may_inform and length >= allowance and not _is_periodic([key for key, _ in self._run]):
            # Numbered records whose values vary in no fixed order are a data set, however long.
            allowance *= float("inf") if counter and shape in ("code", "data") else _UNORDERED
        asked = context.items_asked() if counter else context.copies_asked(sample)
        if length < allowance or rounds < asked:
            self._due = self._weight * min(1.2, max(1.02, allowance / length))
            return None
        start = self._start
        self._end_run()
        return Finding(COUNTER if counter else CYCLE, start, sample, data=data)
