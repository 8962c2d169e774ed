"""Watches the deltas of one assistant message, which a splice spreads over several streams."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from dsh_guard.detect.copies import Copies
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.protocol import Block
from dsh_guard.seam.layout import open_fence

MAX_BLOCKS = 1000  # in one message
_TAIL = 48


class Loop(Struct, frozen=True):
    block: int
    verdict: Verdict
    keep: int  # of the whole block


class _Scan(NamedTuple):
    block: int
    scanner: Scanner | None  # None once it has given its verdict
    start: int  # where in the block it began

    def located(self, verdict: Verdict) -> Loop:
        return Loop(self.block, verdict, self.start + verdict.keep)


class Watcher:
    def __init__(self) -> None:
        self.stream = self.block = 0
        self.loop: Loop | None = None  # that the stream under way was told to stop for
        self.warnings: dict[str, Verdict] = {}  # by rule
        self.copies = Copies()
        # Blocks of one kind follow one another, so one scanner for each kind is enough.
        self._scans: dict[Channel, _Scan] = {}
        self._lengths: dict[int, int] = {}
        self._fences: dict[int, str] = {}  # for a block that was shortened, the line that opens the fence it ends in

    def begin(self, stream: int) -> None:
        self.stream, self.loop, self.warnings, self.copies = stream, None, {}, Copies()

    def feed(self, block: int, channel: Channel, text: str, new_scanner: Callable[[Channel], Scanner]) -> Loop | None:
        if not 0 <= block < MAX_BLOCKS:
            return None
        self.block, length = block, self._lengths.get(block, 0)
        self._lengths[block] = length + len(text)
        scan = self._scans.get(channel)
        if not scan or scan.block != block:
            lead = self._fences.get(block, "")
            scan = self._scans[channel] = _Scan(block, new_scanner(channel), length - len(lead))
            text = lead + text
        if not (scan.scanner and (verdict := scan.scanner.feed(text))):
            return None
        self._scans[channel] = scan._replace(scanner=None)
        return scan.located(verdict)

    def skip(self, block: int, text: str) -> None:
        """Text that is not to be scanned still moves the offsets."""
        if 0 <= block < MAX_BLOCKS:
            self._restart(block, self._lengths.get(block, 0) + len(text))

    def stop_for(self, loop: Loop) -> None:
        self.loop = loop

    def warn_of(self, loop: Loop) -> None:
        self.warnings[loop.verdict.rule] = loop.verdict

    def rewind(self, block: int, text: str) -> None:
        """The block was shortened to this, so a fresh scanner takes over from its new end."""
        self._restart(block, len(text))
        self._fences[block] = f"{fence['marker']}\n" if (fence := open_fence(text)) else ""

    def _restart(self, block: int, length: int) -> None:
        self._scans = {channel: scan for channel, scan in self._scans.items() if scan.block != block}
        self._lengths[block] = length

    def abandoned(self) -> Loop | None:
        """The loop on which the server hung up, if that is what it did."""
        for scan in self._scans.values():
            if scan.block == self.block and scan.scanner and (verdict := scan.scanner.abandoned()):
                return scan.located(verdict)
        return None

    def was_left(self, loop: Loop, block: Block) -> bool:
        """A fast stream may have left its loop behind before the abort arrived."""
        if loop.verdict.rule == "copies":
            return False
        text = re.sub(r"\d+", "", block.text[-20_000:])
        repeats = block.type != "text" or text[-_TAIL:] in text[:-1]
        return self.block != loop.block or not (repeats or loop.verdict.rule == "noise")
