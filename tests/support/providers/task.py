"""A model that goes on from what it can see, so that discarding, splicing and committing two messages can all pass."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dsh_guard.demo.model import blocks_of
from tests.support.providers.history import arguments

THINK = {"reasoning": "Let me work out what is still to be done."}
ANSWER = (
    "The harbour master keeps a ledger of every ship that arrives, and when the tide turns he walks along the",
    " quay to check the moorings before nightfall. Fees are settled at the office, which closes",
    " early on market days, so most captains pay when they land.",
)


def squeezed(text):
    return "".join(text.split())


def prose(characters, seed):
    """Text in which nothing repeats."""
    pick = random.Random(seed).choices
    return "".join(" " + "".join(pick("bdfgklmnprstaeiou", k=7)) for _ in range(characters // 8))


def read(path):
    return {"tool": "read", "args": {"file_path": path}}


def write(path, content="one two three\n"):
    return {"tool": "write", "args": {"content": content, "file_path": path}}


def half(call):
    return call | {"args": arguments(call["args"])[:-6]}


def reply(*blocks, **options):
    return {"blocks": list(blocks), **options}


def capped(*blocks):
    return reply(*blocks, end="length")


def broken(*blocks):
    return reply(*blocks, end="eof")


def looping(*blocks, unit, times=100):
    """The last block runs on into a loop, slowly enough to be cut."""
    ((channel, start),) = blocks[-1].items()
    return reply(*blocks[:-1], {channel: start + unit * times}, end="length", rate=50)


def on(route, fault):
    """For `Task.then`: every request on this route meets the fault."""
    return lambda request: fault if request.route == route else None


@dataclass(frozen=True)
class Task:
    """A prompt, the work that it calls for, and what goes wrong on the way.

    `replies` answer the first requests, and `then(request)` may answer later ones. Otherwise the model is sound: it
    makes those of `calls` that it has not seen made, then writes the part of `answer` that it cannot see.
    """

    prompt: str = "Please get on with the task."
    answer: Sequence[str] = ANSWER  # in pieces, which replies use as their text
    calls: Sequence[dict] = ()
    replies: Sequence[dict] = ()
    then: Callable = lambda request: None
    most_requests: int = 30  # ends a turn that would never give up

    def __call__(self, request):
        number = len(request.earlier)
        if number >= self.most_requests:
            return {"status": 401, "message": "The script is over."}
        scripted = self.replies[number] if number < len(self.replies) else self.then(request)
        if scripted and "status" in scripted:
            return scripted
        pieces = [{"text": piece} for piece in self.answer]
        # The first reply that has not lost its point.
        for candidate in filter(None, [scripted, self.calls and reply(THINK, *self.calls), reply(THINK, *pieces)]):
            planned = blocks_of(candidate)
            blocks = self._fitted(planned, request)
            if not planned or (blocks and ("reasoning" not in blocks[-1] or "reasoning" in planned[-1])):
                return candidate | {"blocks": blocks}
        return reply(*self._fitted([THINK, {"text": "That is all."}], request))

    def calls_left(self, request):
        made = {item.text for item in request.items if item.kind == "args"}
        return [call for call in self.calls if arguments(call["args"]) not in made]

    def _fitted(self, planned, request):
        """Leave out calls already made and thinking that is turned off, and start the text where its reader is."""
        answer, start, left = "".join(self.answer), self._written(request), self.calls_left(request)
        blocks = []
        for block in planned:
            if "text" not in block:
                done = block in self.calls and block not in left
                if not done and ("tool" in block or request.thinks):
                    blocks.append(block)
                continue
            text = block["text"]
            if text in self.answer:
                end = max(start, answer.index(text) + len(text))
                text, start = answer[start:end], end
            if blocks and "text" in blocks[-1]:
                text = blocks.pop()["text"] + text
            if text:
                blocks.append({"text": text})
        return blocks

    def _written(self, request):
        """How far the answer has come, going by the model's own messages and by any quotation of them."""
        texts = [
            item.text
            for role in ("assistant", "user")
            for item in request.items
            if item.role == role and item.kind == "text"
        ]
        seen, answer = squeezed("".join(texts)), "".join(self.answer)
        ends = [end for end, character in enumerate(answer, 1) if end >= 16 and not character.isspace()]
        return next((end for end in reversed(ends) if squeezed(answer[max(0, end - 32) : end]) in seen), 0)

    def _calls(self, turn):
        ran = Counter(arguments(data["arguments"]) for data in turn.of_type("tool/call"))
        return ran, Counter(arguments(call["args"]) for call in self.calls)

    def assert_no_stray_call(self, turn):
        ran, wanted = self._calls(turn)
        assert not ran - wanted, "a call ran that should not have"

    def assert_done(self, turn):
        """Just the task's calls ran, once each, and the whole answer arrived, in one message or several."""
        self.assert_no_stray_call(turn)
        assert turn.ending == "completed"
        ran, wanted = self._calls(turn)
        assert not wanted - ran, "a call never ran"
        assert self.is_answered(turn), turn.messages

    def is_answered(self, turn):
        """No part of the answer is missing, and no message repeats itself."""
        messages, pieces = [squeezed(text) for text in turn.messages], [squeezed(piece) for piece in self.answer]
        whole = re.search(".*".join(map(re.escape, pieces)), "".join(messages))
        return bool(whole) and all(message.count(piece) <= 1 for message in messages for piece in pieces)
