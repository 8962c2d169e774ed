"""Watches the deltas of one assistant message, which a splice spreads over several streams."""

import re
from collections.abc import Callable

from msgspec import Struct

from dsh_guard.detect.copies import Copies
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.protocol import Block

MAX_BLOCKS = 1000  # in one message
_TAIL = 48


class Loop(Struct, frozen=True):
    block: int
    verdict: Verdict
    keep: int  # of the whole block


class Watcher:
    def __init__(self) -> None:
        self.stream = self.block = 0
        self.loop: Loop | None = None  # that the stream under way was told to stop for
        self.warnings: dict[str, Verdict] = {}  # by rule
        self.copies = Copies()
        # Blocks of one kind follow one another, so one scanner for each kind is enough.
        self._scanners: dict[Channel, tuple[int, Scanner | None]] = {}
        self._starts: dict[int, int] = {}  # where in a block its scanner began

    def begin(self, stream: int) -> None:
        self.stream, self.loop, self.warnings, self.copies = stream, None, {}, Copies()

    def feed(self, block: int, channel: Channel, text: str, new_scanner: Callable[[Channel], Scanner]) -> Loop | None:
        self.block = block
        scanned, scanner = self._scanners.get(channel, (None, None))
        if scanned != block and 0 <= block < MAX_BLOCKS:
            scanner = new_scanner(channel)
            self._scanners[channel] = (block, scanner)
        elif scanned != block:
            return None
        if not (scanner and (verdict := scanner.feed(text))):
            return None
        self._scanners[channel] = (block, None)
        return self._located(block, verdict)

    def stop_for(self, loop: Loop) -> None:
        self.loop = loop

    def warn_of(self, loop: Loop) -> None:
        self.warnings[loop.verdict.rule] = loop.verdict

    def rewind(self, block: int, length: int) -> None:
        """The block was shortened, so a fresh scanner takes over from its new end."""
        self._scanners = {channel: each for channel, each in self._scanners.items() if each[0] != block}
        self._starts[block] = length

    def abandoned(self) -> Loop | None:
        """The loop on which the server hung up, if that is what it did."""
        for block, scanner in self._scanners.values():
            if block == self.block and scanner and (verdict := scanner.abandoned()):
                return self._located(block, verdict)
        return None

    def was_left(self, loop: Loop, block: Block) -> bool:
        """A fast stream may have left its loop behind before the abort arrived."""
        if loop.verdict.rule == "copies":
            return False
        text = re.sub(r"\d+", "", block.text[-20_000:])
        repeats = block.type != "text" or text[-_TAIL:] in text[:-1]
        return self.block != loop.block or not (repeats or loop.verdict.rule == "noise")

    def _located(self, block: int, verdict: Verdict) -> Loop:
        return Loop(block, verdict, self._starts.get(block, 0) + verdict.keep)
