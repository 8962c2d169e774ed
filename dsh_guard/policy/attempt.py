"""A message as it stands when a stream ends: what in it is sound, and what the last stream added."""

import json
from dataclasses import dataclass, replace
from functools import cached_property

from dsh_guard.detect.endings import adds_nothing
from dsh_guard.detect.shape import weight
from dsh_guard.policy.budget import SUBSTANTIAL
from dsh_guard.policy.state import Continuation, Purpose
from dsh_guard.protocol import Block, StreamEnd, Trim, Usage
from dsh_guard.seam import looks_finished

_LETTERS_PER_TOKEN = 3.5


@dataclass(frozen=True)
class Attempt:
    end: StreamEnd
    purpose: Purpose | None = None
    earlier_blocks: int = 0  # from the streams before the last
    trim: Trim | None = None
    drops_calls: bool = False
    withdrawn: bool = False  # nothing of the last reply stays

    def trimmed(self, block: int, keep: int) -> "Attempt":
        return replace(self, trim=Trim(block, keep))

    def without_calls(self) -> "Attempt":
        return replace(self, drops_calls=True)

    def without_last_thinking(self, characters: int) -> "Attempt":
        index = max(
            index for index, block in enumerate(self.blocks) if block.type == "reasoning" and block.text.strip()
        )
        return self.trimmed(index, max(0, len(self.blocks[index].text.rstrip()) - characters))

    def without_the_last_reply(self) -> "Attempt":
        trim = Trim(going.block, len(going.before)) if (going := self.continuation) else None
        return replace(self, trim=trim, drops_calls=True, withdrawn=True)

    @cached_property
    def blocks(self) -> list[Block]:
        blocks = self.end.blocks[: self.earlier_blocks if self.withdrawn else None]
        if self.trim and self.trim.block < len(blocks):
            block = blocks[self.trim.block]
            blocks[self.trim.block] = Block(block.type, block.text[: self.trim.keep], block.name)
        return blocks

    @property
    def route(self) -> str:
        return self.end.route

    @property
    def capped(self) -> bool:
        return self.end.finish == "max-tokens"

    @property
    def continuation(self) -> Continuation | None:
        return self.purpose if isinstance(self.purpose, Continuation) else None

    @cached_property
    def answer_block(self) -> int | None:
        """The text block that a continuation would extend. The text of a side request is no part of the answer."""
        own = self.blocks if self.continuation or not self.purpose else self.blocks[: self.earlier_blocks]
        written = [index for index, block in enumerate(own) if block.type == "text" and block.text.strip()]
        return written[-1] if written else None

    @property
    def answer(self) -> str:
        return "" if self.answer_block is None else self.blocks[self.answer_block].text

    @property
    def new_blocks(self) -> list[Block]:
        return self.blocks[self.earlier_blocks :]

    @property
    def calls(self) -> list[Block]:
        return [] if self.drops_calls else [block for block in self.new_blocks if block.complete]

    @property
    def half_call(self) -> int | None:
        numbered = enumerate(self.new_blocks, self.earlier_blocks)
        return next((index for index, block in numbered if block.type == "tool-call" and not block.complete), None)

    @property
    def has_any_call(self) -> bool:
        return any(block.type == "tool-call" for block in self.new_blocks)

    @property
    def has_copies(self) -> bool:
        return len(set(self.calls)) < len(self.calls)

    @property
    def has_cut_off_call(self) -> bool:
        """Whether a call's arguments end inside a string, which no repair can make whole."""
        try:
            json.loads("{}" if self.half_call is None else self.blocks[self.half_call].text, strict=False)
        except (ValueError, RecursionError) as error:
            return str(error).startswith("Unterminated string")
        return False

    @property
    def hides_a_cap(self) -> bool:
        return self.end.finish in ("stop", "tool-calls") and self.has_cut_off_call

    @property
    def worth_keeping(self) -> bool:
        """After a failure, a few words are simply asked for again."""
        return bool(self.answer) and (self.purpose is not None or weight(self.answer) >= SUBSTANTIAL)

    @property
    def has_work(self) -> bool:
        """Whether discarding it would lose something."""
        return bool(self.answer or self.calls)

    @cached_property
    def new_text(self) -> str:
        going = self.continuation
        if going and self.answer_block == going.block:
            return self.answer[len(going.before) :]
        return "".join(block.text for block in self.new_blocks if block.type == "text")

    @cached_property
    def only_signs_off(self) -> bool:
        """Asked to finish an answer that stops short, the model only says that it has nothing to add."""
        going = self.continuation
        if not going or going.after == "loop" or going.seam.proven or self.end.finish != "stop":
            return False
        stops_short = going.after == "break" or not looks_finished(going.before)
        return stops_short and bool(self.new_text.strip()) and adds_nothing(self.new_text, going.before)

    @property
    def new_thinking(self) -> str:
        return "\n".join(block.text.strip() for block in self.new_blocks if block.type == "reasoning").strip()

    @cached_property
    def new_output(self) -> int:
        """The weight of what the last stream delivered, in any channel."""
        return weight(self.new_text) + sum(weight(block.text) for block in self.new_blocks if block.type != "text")

    @property
    def billed(self) -> Usage:
        """As reported, or else by the size of the request and the reply. A request that was turned away is free."""
        usage = self.end.usage
        if usage.input and not self.end.failure:
            return usage
        if not self.new_output:
            return usage
        output = max(usage.output, round(self.new_output / _LETTERS_PER_TOKEN))
        return Usage(usage.input or self.end.load.tokens, output)
