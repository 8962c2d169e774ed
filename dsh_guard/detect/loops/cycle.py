"""A few clauses going round, in any order, with nothing new between them.

A clause is stale if it was seen before: word for word, list numbering aside, or as a template whose
numbers moved by a step seen before or one that grows evenly. Numbers that move unpredictably are information, as in a
calculation. A run is a stretch of stale clauses. One new clause ends it, so boilerplate under fresh
headings is safe, and it must go round several times, so a second draft is safe too.
"""

from collections import Counter, deque
from collections.abc import Sequence
from operator import sub

from dsh_guard.detect.loops.clauses import MEMORY
from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import Clause, Frame, Rule, next_report
from dsh_guard.detect.loops.numbers import NUMBER, templates_of, values_in
from dsh_guard.detect.loops.trim import whole_end
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import weight
from dsh_guard.language import Text

CYCLE = Kind(
    "cycle", Text("The same sentences went round with nothing new.", "同样几句话反复出现，没有新内容。"), near=True
)
COUNTER = Kind(
    "counter",
    Text("The same text was repeated with a running number.", "同一段文字只换编号不断重复。"),
    near=True,
    varied=True,
)

_RUN_MEMORY = 240
_ROUNDS = 2.5
_CLOSE = 4  # a long frame of Chinese brings the rest of a run that is a quarter there
_CYCLE = {"prose": 700, "figures": 1500, "code": 2000, "data": 3000}
_COUNTER = {"prose": 1300, "figures": 3000, "code": 6000, "data": 12_000}
_LONE_COUNT = 2  # numbers in a round, as in "try 7 of 100"
_STEADY = 0.7
_UNORDERED = 4  # figures that recur in ever new orders, as a game's moves do, get that much longer


def _is_periodic(keys: list[int]) -> bool:
    """Whether the later half of the clauses repeats in one fixed order."""
    half = len(keys) // 2
    return any(keys[half:] == keys[half - period : -period] for period in range(1, half // 2 + 1))


def _is_steady(clauses: list[str]) -> bool:
    """Whether the clauses come in one order and their numbers mostly move alike, as a clock's do but for its carry."""
    texts = [clause.lower() for clause in clauses]
    templates = list(map(hash, templates_of(texts)))
    steps: dict[int, Counter[tuple[int, ...]]] = {}
    latest: dict[int, tuple[int, ...]] = {}
    for template, text in zip(templates, texts, strict=True):
        before, latest[template] = latest.get(template), values_in(text)
        if before:
            steps.setdefault(template, Counter())[_moves(before, latest[template])] += 1
    return _is_periodic(templates) and all(max(moves.values()) >= _STEADY * moves.total() for moves in steps.values())


def _moves(before: Sequence[int], after: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(sub, after, before))


class CycleRule(Rule):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._latest: dict[int, str] = {}  # by template, its last use
        self._moves: dict[int, tuple[int, ...]] = {}  # by template, how they last moved
        self._growth: dict[int, int | None] = {}  # and how that move differed from the one before
        self._steps: set[int] = set()
        self._run: deque[tuple[int, str]] = deque(maxlen=_RUN_MEMORY)
        self._in_run: set[int] = set()
        self._start = self._weight = self._distinct_weight = self._clauses = self._counting = 0
        self._due = 0.0  # the run's weight at which it is next judged

    def see(self, frame: Frame) -> Finding | None:
        if len(self._latest) > MEMORY or len(self._steps) > 2 * MEMORY:
            self._latest, self._moves, self._growth, self._steps = {}, {}, {}, set(self._in_run)
        found, latest = None, self._latest
        for clause, masked in zip(frame.clauses, templates_of([clause.text for clause in frame.clauses]), strict=True):
            if not (text := clause.text):
                continue
            template = hash(masked)
            before, latest[template] = latest.get(template), text
            step = self._known_step(template, before, text) if before else None
            if clause.seen or step is not None:
                finding = self._extend(clause, step)
                found = found or finding
            elif self._run:
                self._end_run()
        self.is_close = _CLOSE * self._weight > self._due
        return found

    def _known_step(self, template: int, before: str, text: str) -> int | None:
        """A key for how the numbers of a template moved since its last use, if they have moved like that before."""
        if not (values := values_in(text)):
            return None
        moves = _moves(values_in(before), values)
        earlier, self._moves[template] = self._moves.get(template), moves
        step = hash((template, moves))
        if step in self._steps:
            return step
        self._steps.add(step)
        growth = hash((template, _moves(earlier, moves), "growth")) if earlier else None
        is_even, self._growth[template] = growth == self._growth.get(template), growth
        return growth if is_even else None

    def _extend(self, clause: Clause, step: int | None) -> Finding | None:
        key = clause.key
        if step is not None and not clause.seen:
            key = step
            self._counting += 1
        if not self._run:
            self._start, self._due = clause.start, _CYCLE["prose"] * self._context.patience
        self._run.append((key, clause.raw))
        size = weight(clause.text)
        self._weight += size
        self._clauses += 1
        if key not in self._in_run and len(self._in_run) < MEMORY:
            self._in_run.add(key)
            self._distinct_weight += size
        if self._weight < self._due or self._weight < _ROUNDS * self._distinct_weight:
            return None
        return self._judge()

    def _end_run(self) -> None:
        self._run.clear()
        self._in_run = set()
        self._weight = self._distinct_weight = self._clauses = self._counting = 0

    def _is_regular(self, loose_counter: bool) -> bool:
        keys, clauses = zip(*self._run, strict=True)
        return _is_periodic(list(keys)) or (loose_counter and _is_steady(list(clauses)))

    def _judge(self) -> Finding | None:
        context = self._context
        sample = context.readable("".join(dict(self._run).values()))[:1000]
        shape = context.shape(sample)
        rounds = self._clauses / len(self._in_run)
        counter = self._counting >= rounds / 2
        if counter and context.channel == "reasoning" and not context.in_fence:
            # Counting in thinking is a calculation, however it is laid out, unless nothing moves but the count.
            shape = "prose" if shape == "prose" and len(set(NUMBER.findall(sample))) <= _LONE_COUNT else "figures"
        if shape == "prose" and not self._in_run.isdisjoint(self._growth.values()):
            shape = "figures"  # so is a running total, in any channel
        allowance = (_COUNTER if counter else _CYCLE)[shape] * context.patience
        streamed = context.end - self._start
        length = self._weight if shape == "prose" else streamed
        if not counter and shape in ("figures", "data") and length >= allowance:
            allowance *= context.given(sample)
        loose_counter = counter and shape in ("prose", "figures")
        may_inform = counter or shape in ("figures", "data")
        if may_inform and length >= allowance and not self._is_regular(loose_counter):
            # Numbered records whose values vary in no fixed order are a data set, however long.
            allowance *= float("inf") if counter and shape in ("code", "data") else _UNORDERED
        if length < allowance:
            self._due = self._weight * min(1.2, max(1.02, allowance / length))
            return None
        self._due = next_report(self._weight)
        keep = whole_end(context, self._start, streamed / rounds)
        sample = context.since(max(self._start, context.end - 1000)) + "\n" + sample
        return Finding(COUNTER if counter else CYCLE, self._start, keep, sample, shape, rounds)
