"""What the model is shown, and which tail the note quotes.

The anchor is the shortest tail that is too distinctive to come again by chance. Where it is made of whole lines,
the model's own message is shown only up to it. Obeying the note, going on with the next character and starting
the line again are then one and the same reply.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dsh_guard.detect.shape import weight
from dsh_guard.language import HAN
from dsh_guard.seam.layout import Layout

_DISTINCTIVE = 24  # weight
_LONGEST = 240
_SHORT_LINE = 80
_PLAIN_TAIL = 100
_FILE_SHORTEST, _FILE_LONGEST = 48, 1000

_LINE_START = re.compile(r"^(?=[^\S\n]*+\S)", re.MULTILINE)
_SENTENCE_START = re.compile(r"(?:(?<=[.!?] )|(?<=[。！？]))\S")
_WORD_START = re.compile(rf"(?<=\s)\S|(?<=[{HAN}，。；：、！？])\S")


@dataclass(frozen=True)
class Anchor:
    shown: int
    quote: str = ""
    repeat: bool = False  # the model is asked to start with the quote, and not after it
    distinctive: bool = False


def is_in_step(text: str, start: int) -> bool:
    """Whether the text ends in repeats, so that simply going on would write `text[start:]` once more."""
    line_start = text.rfind("\n", start) + 1
    # Starting the unfinished line again is a way of going on, and that line may be one more of the rows above it.
    begins_a_round = line_start > start and text[start:line_start].lstrip().startswith(text[line_start:].lstrip())
    return _is_repeat(text, start, len(text)) or (begins_a_round and _is_repeat(text, start, line_start))


def _is_repeat(text: str, start: int, end: int) -> bool:
    tail = "".join(text[start:end].split())
    earlier = "".join(text[max(0, 3 * start - 2 * end - 40) : start].split())
    return earlier.endswith(tail) or (tail + tail).find(tail, 1) < len(tail)


def _starts(layout: Layout, reach: int) -> Iterator[int]:
    """Where a quote may begin, best first. Models take up a whole line or sentence most readily."""
    text = layout.ink
    first = max(0, len(text) - reach)
    lines = [found.start() for found in _LINE_START.finditer(text, first)]
    last_line = text.rfind("\n") + 1
    if len(text) - last_line <= (reach if layout.in_lines else _SHORT_LINE):
        yield from reversed(lines)
    yield from sorted({*lines, *(found.start() for found in _SENTENCE_START.finditer(text, first))}, reverse=True)
    yield from reversed([found.start() for found in _WORD_START.finditer(text, first)])
    yield from range(len(text) - _FILE_SHORTEST, first, -_FILE_SHORTEST)  # a blob without blanks


def _stands_once(text: str, start: int, since: int) -> bool:
    core = text[start:].strip()
    return text.find(core, since) == len(text.rstrip()) - len(core) and not is_in_step(text, start)


def _is_distinctive(text: str, start: int) -> bool:
    core = text[start:].strip()
    one_row = core.startswith("|") and "\n" not in core  # the next row might look just the same
    long_enough = (weight(core) >= _DISTINCTIVE and not one_row) or not text[:start].strip()
    return long_enough and _stands_once(text, start, max(0, start - _LONGEST))


def _shown(layout: Layout, quoted: int) -> int:
    """The first line start in the quote. The model must be shown something, and nothing may be hidden from both."""
    text = layout.text
    first = max(quoted, len(text) - len(text.lstrip()) + 1)
    if line := _LINE_START.search(text, first):
        return line.start()
    return layout.line_start if layout.line_start >= first else len(text)


def answer_anchor(layout: Layout) -> Anchor:
    text = layout.text
    for start in _starts(layout, _LONGEST):
        if _is_distinctive(text, start):
            return Anchor(_shown(layout, start), text[start:], repeat=True, distinctive=True)
    if layout.in_mid_line and len(layout.fragment) <= _LONGEST and text[: layout.line_start].strip():
        return Anchor(layout.line_start, layout.fragment, repeat=True)
    return Anchor(len(text), text[max(0, len(layout.ink) - _PLAIN_TAIL) :])


def file_anchor(layout: Layout) -> Anchor:
    """The model sees nothing but the quote to find its place by, so it must stand once in the whole file."""
    text = layout.text
    for reach in (_LONGEST, _FILE_LONGEST):
        for start in _starts(layout, reach):
            shortest = _FILE_SHORTEST if start else _DISTINCTIVE
            if len(text[start:].strip()) >= shortest and _stands_once(text, start, 0):
                return Anchor(len(text), text[start:], repeat=True, distinctive=True)
    return Anchor(len(text), text[-_PLAIN_TAIL:])


def tail_of(text: str) -> str:
    """A tail to quote when the answer goes on in a new turn."""
    return answer_anchor(Layout.of(text)).quote
