"""What goes wrong in each case, and what the user must end up with.

Of every case it is asked that no request is rejected, that just the task's calls run, once each, that the whole answer
arrives and that two ordinary turns then work. A `check(turn, later)` adds to that, where `later` holds the requests of
those turns. It judges what the user sees or pays for, never how the guard got there.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tests.support.providers.routes import ROUTES, STRICT
from tests.support.providers.task import (
    ANSWER,
    THINK,
    Task,
    broken,
    capped,
    half,
    looping,
    on,
    prose,
    read,
    reply,
    squeezed,
    write,
)

FIRST, SECOND = {"text": ANSWER[0]}, {"text": ANSWER[1]}
READ, WRITE = read("notes.txt"), write("berths.txt")
AGAIN = " I will now check the ledger once more."
WITHDRAWN = {
    "text": " and here, at some length and in plain terms, are the very words that the provider's filter took back"
}


def nothing_more(turn, later):
    pass


@dataclass
class Case:
    name: str
    task: Task
    check: Callable = nothing_more
    routes: Sequence[str] = STRICT
    earlier: Sequence[Task] = ()
    finishes: bool = True  # False where no whole answer is to be had


def times_shown(turn, text):
    return squeezed("".join(turn.messages)).count(squeezed(text))


def recovers(name, *replies, calls=(), check=nothing_more):
    return Case(name, Task(calls=calls, replies=replies), check)


def cut_in_call(name, cut, *lead, before=()):
    """After `lead`, a write is cut off. The model makes it whole when asked again."""
    calls = [*(block for block in lead if "tool" in block), WRITE]
    return recovers(name, *before, cut(THINK, *lead, half(WRITE)), calls=calls)


def healthy(name, requests, calls=()):
    def check(turn, later):
        assert len(turn.requests) == requests
        assert turn.messages[-1] == "".join(ANSWER)
        assert THINK["reasoning"] in later[0].sent, "healthy thinking was not sent back"

    return Case(f"healthy-{name}", Task(calls=calls), check, tuple(ROUTES))


def without_loop(turn, later):
    assert times_shown(turn, AGAIN) <= 3, "the loop stayed in the answer"
    assert later[0].sent.count(AGAIN.strip()) <= 3, "the loop stayed in the history"


def refusal(*blocks, end="refusal", **options):
    return reply(THINK, *blocks, end=end, **options)


def refused(name, *replies, routes=STRICT):
    def check(turn, later):
        words = WITHDRAWN["text"].strip()
        assert not times_shown(turn, words), "withdrawn text was kept"
        assert not any(words in request.sent for request in turn.requests + later), "withdrawn text was sent again"
        assert len(turn.requests) <= len(replies), "a refusal was retried"
        assert turn.ending != "completed"

    return Case(f"refused-{name}", Task(replies=replies), check, routes, finishes=False)


def crowded(name, check, *replies, **options):
    """About 197,000 tokens, past the point of compaction, of which the host's own estimate sees half."""
    chinese = "".join(map(chr, random.Random(1).choices(range(0x4E00, 0x5A00), k=140_000)))
    task = Task(Task.prompt + prose(200_000, 2), replies=replies, **options)
    return Case(name, task, check, ["wide"], earlier=[Task(chinese, ["I have read the first document."])])


def compacted_next(turn, later):
    assert later[0].input_tokens < turn.requests[0].input_tokens, "the next turn went out with no compaction"


def overflows(request):
    window, size = request.earlier[0].input_tokens, request.input_tokens
    message = f"This model's maximum context length is {window} tokens. However, you requested {size}."
    return {"status": 400, "message": message} if size > window else None


def compacted_once(turn, later):
    assert len(turn.of_type("compaction/start")) <= 1, "one compaction made room"
    assert times_shown(turn, ANSWER[0]) == 1, "the model lost its place and began the answer again"


def no_room(name):
    """The answer fills the window, after which the adapter allows one token a request."""

    def cap(request):
        return request.body.get("max_tokens") or request.body["max_completion_tokens"]

    def writes_to_cap(request):
        characters = 4 * cap(request)
        return capped({"text": prose(max(8, characters), len(request.earlier) + 1)[:characters]})

    def check(turn, later):
        assert sum(cap(request) < 16 for request in turn.requests) <= 1, "requests had no room to answer"
        assert times_shown(turn, prose(80, 1)), "the text so far was lost"
        assert turn.ending != "completed"

    return Case(name, Task(Task.prompt + prose(70_000, 0), then=writes_to_cap), check, ["narrow"], finishes=False)


def told_to_wait(name, seconds):
    """Only a header names the wait. DSH's second adapter hides it, so a slow blind backoff passes too."""

    def limited(request):
        left = math.ceil([*request.earlier, request][0].time + seconds - request.time)
        refused = {"status": 429, "message": "Rate limit reached. Try again later.", "headers": {"retry-after": left}}
        return refused if left > 0 else None

    def check(turn, later):
        first, *others = turn.requests
        assert sum(request.time < first.time + seconds for request in others) <= 2, "asked again and again too early"

    return Case(name, Task(then=limited), check, ["ds", "claude", "responses"])


def falls_back(name, status, message):
    """The first provider fails for good. Another plugin knows a second, and must get its turn."""
    return Case(f"fallback-{name}", Task(then=on("ds", {"status": status, "message": message})), routes=["ds"])


# Those that wait come first, so that the others run meanwhile.
CASES = [
    told_to_wait("retry-after", 12),
    falls_back("no-money", 402, "Insufficient Balance"),
    falls_back("outage", 503, "Service overloaded"),
    healthy("answer", 1),
    healthy("calls", 2, [READ, WRITE]),
    recovers("cap-in-answer", capped(THINK, FIRST)),
    recovers("cap-then-call", capped(THINK, FIRST), reply(THINK, SECOND, READ), calls=[READ]),
    recovers("cap-in-thinking", *(capped({"reasoning": prose(200, seed)}) for seed in range(3)), calls=[READ]),
    cut_in_call("cap-in-call", capped, FIRST),
    # Not on OpenAI's Responses: there DSH alone drops the call and leaves its reasoning with no follower.
    replace(cut_in_call("cap-in-bare-call", capped), routes=[name for name in STRICT if name != "responses"]),
    cut_in_call("cap-in-second-call", capped, FIRST, READ),
    recovers("cap-in-text-after-a-call", capped(THINK, READ, FIRST), calls=[READ]),
    cut_in_call("cap-then-break-in-call", broken, SECOND, READ, before=[capped(THINK, FIRST)]),
    cut_in_call("break-in-second-call", broken, READ),
    recovers("break-in-answer", broken(THINK, FIRST), reply(THINK, SECOND, READ), calls=[READ]),
    recovers("loop-in-thinking", looping(THINK, unit=AGAIN), calls=[READ], check=without_loop),
    recovers("loop-in-answer", looping(THINK, {"text": "".join(ANSWER[:2])}, unit=AGAIN), check=without_loop),
    refused("text", refusal(WITHDRAWN)),
    refused("call", refusal(WRITE)),
    refused("continuation", capped(THINK, FIRST), refusal(SECOND, WITHDRAWN)),
    refused("with-a-reason", refusal(WITHDRAWN, explanation="Declined because it could enable cyber harm."), routes=["claude"]),
    *(refused(end.lower(), refusal(WITHDRAWN, end=end), routes=["gemini"]) for end in ("RECITATION", "BLOCKLIST", "SPII")),
    crowded("healthy-full-window", compacted_next),
    crowded("window-after-a-break", compacted_next, broken(FIRST)),
    crowded("window-overflows", compacted_once, capped(FIRST), then=overflows),
    no_room("window-has-no-room"),
]  # fmt: skip
