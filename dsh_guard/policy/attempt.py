"""A message as it stands when a stream ends: what in it is sound, and what the last stream added."""

from dsh_guard.policy.state import Message
from dsh_guard.protocol import Block, StreamEnd


class Attempt:
    def __init__(self, end: StreamEnd, message: Message) -> None:
        self.end, self.message = end, message
        self.blocks = end.blocks

    def trim(self, index: int, keep: int) -> None:
        block = self.blocks[index]
        self.blocks[index] = Block(block.type, block.text[:keep], block.name)

    @property
    def answer_block(self) -> int | None:
        """The text block that a continuation would extend."""
        written = [index for index, block in enumerate(self.blocks) if block.type == "text" and block.text.strip()]
        return written[-1] if written else None

    @property
    def answer(self) -> str:
        index = self.answer_block
        return "" if index is None else self.blocks[index].text

    @property
    def has_calls(self) -> bool:
        return any(block.complete for block in self.blocks)

    @property
    def has_work(self) -> bool:
        """Whether discarding it would lose something."""
        return bool(self.answer) or self.has_calls

    @property
    def half_call(self) -> Block | None:
        return next((block for block in self.new_blocks if block.type == "tool-call" and not block.complete), None)

    @property
    def is_continuation(self) -> bool:
        return self.message.seam is not None

    @property
    def new_blocks(self) -> list[Block]:
        return self.blocks[self.message.earlier_blocks :]

    @property
    def new_output(self) -> int:
        """Characters that the last stream delivered, in any channel."""
        return len(self.new_text) + sum(len(block.text) for block in self.new_blocks if block.type != "text")

    @property
    def new_thinking(self) -> str:
        return "\n".join(block.text.strip() for block in self.new_blocks if block.type == "reasoning").strip()

    @property
    def new_text(self) -> str:
        same_block = self.is_continuation and self.answer_block == self.message.answer_block
        return self.answer[len(self.message.before) if same_block else 0 :].strip()
