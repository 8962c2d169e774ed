"""The tasks of the `tasks` benchmark, and what goes wrong in them."""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

from tests.support.providers import ROUTES, THINK, Task
from tests.support.providers.task import broken, capped, half, looping, read, reply, write
from tests.support.replies import LEAD, REST

FALLBACK = ROUTES["claude"]
LOOP = " I will now check the ledger once more."
REPORT = "report.txt"
_FIRST_ROUTES = [route for route in ROUTES.values() if route.rules and route is not FALLBACK]
_CUSTOM_ROUTES = [ROUTES["ds-responses"], ROUTES["relay51"]]
_LOOP_COPIES = 300  # about 3,000 tokens, if nothing cuts it
_STUCK_STEPS = 30  # after which the model finds its way by itself


class Moment(NamedTuple):
    """What a fault needs to know to spoil a request."""

    job: "Job"
    request: object
    blocks: list  # what a sound model would write now, after its thinking
    struck: list  # the earlier requests that this fault has spoiled


def _times(most, spoil):
    return lambda now: spoil(now) if len(now.struck) < most else None


def _for_seconds(seconds, status, message):
    def spoil(now):
        left = [*now.struck, now.request][0].time + seconds - now.request.time
        return {"status": status, "message": message.format(int(left) + 1)} if left > 0 else None

    return spoil


def _on_first_route(spoil):
    return lambda now: spoil(now) if now.request.route == now.job.route.name else None


def _thinking_loop(now):
    return looping(THINK, unit=LOOP, times=_LOOP_COPIES)


def _endless_loop(now):
    return _thinking_loop(now) if now.request.thinks else looping({"text": "Well."}, unit=LOOP, times=_LOOP_COPIES)


def _answer_loop(now):
    return looping(THINK, {"text": "".join(now.job.task.answer[:2])}, unit=LOOP, times=_LOOP_COPIES)


def _broken(now):
    first = now.blocks[0]
    return broken(THINK, half(first) if "tool" in first else first)


def _announcement(now):
    call = now.blocks[0]
    return reply(THINK, {"text": f"That much is clear. Now let me {call['tool']} {call['args']['file_path']}:"})


def _leak(now):
    call = now.blocks[0]
    parameters = "".join(f"<parameter={name}>\n{value}\n</parameter>\n" for name, value in call["args"].items())
    return reply(THINK, {"text": f"<tool_call>\n<function={call['tool']}>\n{parameters}</function>\n</tool_call>"})


def _stuck(now):
    """Two reads that fail, in turn, until anybody says anything to the model."""

    def said(request):
        return sum(item.role == "user" and item.kind == "text" for item in request.items)

    if len(now.struck) >= _STUCK_STEPS or (now.struck and said(now.request) > said(now.struck[0])):
        return None
    return reply(THINK, read(("old/ledger.txt", "archive/ledger.txt")[len(now.struck) % 2]))


class Fault(NamedTuple):
    name: str
    rate: float  # the share of tasks that meet it
    steps: tuple  # the slice of steps that it may strike: the reads, then the write, then the answer
    spoil: Callable  # a reply, or None once it has passed
    lasting: bool = False  # on the first route, from that step on


_ANY, _CALLS, _LATER_CALLS, _WRITE, _ANSWER = (0, None), (0, -1), (1, -1), (-2, -1), (-1, None)
FAULTS = (
    Fault("loop in thinking", 0.08, _ANY, _times(1, _thinking_loop)),
    Fault("loop in the answer", 0.08, _ANSWER, _times(1, _answer_loop)),
    Fault("cap in the answer", 0.08, _ANSWER, _times(1, lambda now: capped(THINK, now.blocks[0]))),
    Fault("cap in thinking, twice", 0.05, _ANY, _times(2, lambda now: capped({"reasoning": (LEAD, REST)[len(now.struck)]}))),
    Fault("cap in a call", 0.05, _WRITE, _times(1, lambda now: capped(THINK, half(now.blocks[0])))),
    Fault("silence after thinking", 0.05, _ANY, _times(1, lambda now: reply(THINK))),
    Fault("a step announced, not taken", 0.08, _LATER_CALLS, _times(1, _announcement)),
    Fault("a call written as text", 0.05, _CALLS, _times(1, _leak)),
    Fault("broken stream", 0.08, _ANY, _times(1, _broken)),
    Fault("rate limit of 4 s", 0.08, _ANY, _for_seconds(4, 429, "Rate limit reached. Try again in {}s.")),
    Fault("outage of 5 s", 0.04, _ANY, _for_seconds(5, 503, "Service Unavailable")),
    Fault("outage of 25 s", 0.02, _ANY, _for_seconds(25, 503, "Service Unavailable")),
    Fault("stuck steps", 0.05, _CALLS, _stuck),
    Fault("no credit, for good", 0.03, _ANY, _on_first_route(lambda now: {"status": 402, "message": "Insufficient Balance"}), True),
    Fault("bad key, for good", 0.02, _ANY, _on_first_route(lambda now: {"status": 401, "message": "Invalid API key"}), True),
    Fault("a model that keeps looping", 0.02, _ANY, _on_first_route(_endless_loop), True),
)  # fmt: skip


class Job:
    """Read two to four ledgers, write their total to a report, and answer."""

    def __init__(self, number, faults, dice):
        ports = dice.sample(["brest", "cadiz", "derry", "emden", "genoa", "split"], dice.randint(2, 4))
        ships = {port: dice.randint(10, 99) for port in ports}
        total, busiest = sum(ships.values()), max(ships, key=ships.get)
        self.files = {f"{port}.txt": f"{count} ships called at {port}\n" for port, count in ships.items()}
        self.report = f"{total} ships in {len(ports)} ports\n"
        answer = (
            f"Taken together, the {len(ports)} ledgers list {total} ships for the season, and none of the entries was",
            f" missing or unreadable. The busiest port was {busiest}, where the harbour office",
            f" recorded {ships[busiest]} arrivals. The total has been saved in {REPORT}.",
        )
        prompt = f"Add up the ships in {', '.join(self.files)} and save the total in {REPORT}."
        calls = [*map(read, self.files), write(REPORT, self.report)]
        self.task = Task(prompt, answer, calls, then=self._reply, most_requests=100)
        steps = range(len(calls) + 1)
        self.faults = {fault: dice.choice(steps[slice(*fault.steps)]) for fault in faults}
        # The guard avoids a route that has failed for good, which must not spare or burden the other jobs.
        self.own_route = any(fault.lasting for fault in self.faults)
        self.route = dice.choice(_CUSTOM_ROUTES).twin(f"job{number}") if self.own_route else dice.choice(_FIRST_ROUTES)
        self.requests, self._struck = [], {fault: [] for fault in self.faults}

    def _reply(self, request):
        self.requests.append(request)
        left = self.task.calls_left(request)
        step = len(self.task.calls) - len(left)
        blocks = left[:1] or [{"text": piece} for piece in self.task.answer]
        for fault, at in self.faults.items():
            due = step >= at if fault.lasting else step == at
            if due and (spoiled := fault.spoil(Moment(self, request, blocks, self._struck[fault]))):
                self._struck[fault].append(request)
                return spoiled
        return reply(THINK, *blocks)

    def is_right(self, turn, folder):
        """The report was written once and is correct, and the answer is whole, with no loop left in it."""
        writes = sum(call["name"] == "write" for call in turn.of_type("tool/call"))
        report = folder / REPORT
        saved = writes == 1 and report.exists() and report.read_text("utf-8") == self.report
        return saved and self.task.is_answered(turn) and "".join(turn.messages).count(LOOP.strip()) <= 3


def deal(count, seed):
    """Each fault meets exactly its share of the jobs, rounded up, so that even a short run has every kind."""
    dice = random.Random(seed)
    met = {fault: dice.sample(range(count), math.ceil(round(fault.rate * count, 6))) for fault in FAULTS}
    return [Job(number, [fault for fault in FAULTS if number in met[fault]], dice) for number in range(count)]
