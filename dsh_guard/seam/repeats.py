"""Finds the part of a continuation that repeats the text, character for character, up to the text's end."""

import re
from collections.abc import Iterator

from dsh_guard.detect.shape import shape_of, weight
from dsh_guard.language import HAN
from dsh_guard.protocol import Join
from dsh_guard.seam.anchor import Anchor, is_in_step
from dsh_guard.seam.head import Head
from dsh_guard.seam.layout import Layout

LONG = 20  # weight of a repeat that is no coincidence
_SHORT = 3
_REACH = 4000  # how far back a repeat may begin, unless at the start of the answer, its code or its line
_PROBE = 6  # characters by which such places are looked up
_MOST_TRIED = 50
_LETTER = re.compile(r"[^\W\d_]")
_WORD = re.compile(r"\w")
_CELL = re.compile(r"[\s\d]*+|\s*+\|[^|]*+|[^,;，\n]*+[,;，] ?")
_LAST_WORDS = re.compile(rf"(?:(?<=\s)|(?<=[，。；：、！？]))(?=((?:[A-Za-z{HAN}]++ ?)++)\Z)")


def _through(layout: Layout, head: Head, at: int, start: int) -> Join | None:
    """The join if the head, from `at` on, repeats the text from `start` on. Only the outer blanks may differ."""
    repeated = layout.ink[start:].lstrip()
    at += len(head.blanks(at))
    if not repeated or not head.has(at, repeated):
        return None
    end, ours = at + len(repeated), layout.blanks
    if head.has(end, ours):
        return Join(end + len(ours))
    theirs = head.blanks(end)
    if head.final and end + len(theirs) == len(head.text):
        return Join(len(head.text))
    longer_word = not theirs and repeated[-1].isalnum()
    longer_line = layout.in_lines and "\n" in ours and "\n" not in theirs
    if longer_word or longer_line:  # which only begins alike
        return None
    return Join(end, drop=len(ours)) if "\n" in theirs else Join(end + len(theirs))


def restart(layout: Layout, head: Head, at: int) -> Join | None:
    """The model starts over and arrives at the same place."""
    if weight(layout.ink.lstrip()[:LONG]) < LONG:
        return _exactly(layout.text, head, at) or _exactly(layout.text.lstrip(), head, at)
    found = _through(layout, head, at, 0)
    return found if found and not is_in_step(layout.text, 0) else None


def anchored(layout: Layout, anchor: Anchor, head: Head, at: int) -> Join | None:
    """The model repeats the quote, as it was asked to."""
    if not anchor.distinctive:
        return None
    if weight(anchor.quote.strip()) < LONG:  # the whole of a very short answer
        return Join(at + len(anchor.quote)) if head.has(at, anchor.quote) else None
    start = len(layout.text) - len(anchor.quote)
    if found := _through(layout, head, at, start):
        return found
    # A sentence is often taken up with a capital letter where it had none, or the other way round.
    first = len(layout.text) - len(anchor.quote.lstrip())
    at += len(head.blanks(at))
    if not layout.in_lines and layout.text[first].isalpha() and head.has(at, layout.text[first].swapcase()):
        return _through(layout, head, at + 1, first + 1)
    return None


def as_shown(layout: Layout, anchor: Anchor, head: Head, at: int) -> Join | None:
    """The model goes on after what it was shown, and so writes the rest of the text again."""
    hidden = layout.text[anchor.shown :]
    return Join(at + len(hidden)) if hidden.strip() and head.has(at, hidden) else None


def cut_short(anchor: Anchor, head: Head, at: int) -> Join | None:
    """The reply ends before it is through the quote."""
    at += len(head.blanks(at))
    size = head.shared(at, anchor.quote.lstrip()) if anchor.repeat else 0
    return Join(at + size) if size and not head.peek(at + size, 1) else None


def _places(layout: Layout, head: Head, at: int) -> list[int]:
    """Where in the text a long repeat might begin, the earliest first."""
    ink = layout.ink
    first = max(0, len(ink) - _REACH)
    at += len(head.blanks(at))
    probe = head.text[at : at + _PROBE]
    if len(probe) < _PROBE and probe in ink[first:]:
        head.wait(_PROBE - len(probe))
    found: list[int] = []
    place = len(ink) if len(probe) == _PROBE else 0
    while len(found) < _MOST_TRIED and (place := ink.rfind(probe, first, place + _PROBE - 1)) >= 0:
        found.append(place)
    blocks = [ink.rfind("\n") + 1, *([layout.fence.end()] if layout.fence else [])]
    return sorted({*blocks, *(place for place in found if not _only_looks_alike(ink, place))})


def _only_looks_alike(ink: str, place: int) -> bool:
    """A rule goes on by itself, and so does a list of like names: ",\\n  name" + ",\\n  names"."""
    line_end = ink.find("\n", place)
    last_marks = line_end == ink.rfind("\n") > place and not _WORD.search(ink, place, line_end)
    return not _WORD.search(ink, place) or (last_marks and line_end - place <= _SHORT)


def overlap(layout: Layout, anchor: Anchor, head: Head, at: int) -> Join | None:
    """The model goes back to a place of its own choosing. Unasked, an equal row is the next row and no repeat."""
    for start in _places(layout, head, at):
        long_enough = weight(layout.ink[start : start + _REACH].lstrip()[:LONG]) >= LONG
        if long_enough and (found := _through(layout, head, at, start)):
            has_the_anchor = anchor.distinctive and start <= len(layout.text) - len(anchor.quote)
            reopens_the_block = at > 0 and layout.fence is not None and start <= layout.fence.end() + 1
            if has_the_anchor or reopens_the_block:
                return found
            if is_in_step(layout.text, start):
                continue
            if _is_next_round(layout, head, start, found.skip):
                break
            return found
    return next(filter(None, (_exactly(unit, head, at) for unit in _unfinished(layout))), None)


def _is_next_round(layout: Layout, head: Head, start: int, end: int) -> bool:
    """Whether what comes again is more of its kind: one whole row, or anything that then comes once more."""
    lines = layout.ink[start:].lstrip()
    is_row = "\n" not in lines and (layout.in_lines or shape_of(lines, verbatim=False) != "prose")
    return (is_row and not layout.in_mid_line) or head.has(end + len(head.blanks(end)), lines)


def last_line(layout: Layout, head: Head) -> Join | None:
    """The reply starts the last line again."""
    line = layout.ink.rpartition("\n")[2]
    start = len(layout.ink) - len(line)
    if not layout.in_mid_line and layout.ink.endswith(f"\n{line}\n{line}"):
        return None  # one more equal row, from a server that strips the line break
    return _through(layout, head, 0, start) if _exactly(line, head, 0) else None


def _unfinished(layout: Layout) -> Iterator[str]:
    """The short ends that a model starts again: the line, and in prose the last words."""
    yield layout.fragment
    if _LETTER.search(layout.fragment):
        yield layout.fragment.lstrip()
    if not layout.in_lines and not layout.blanks:
        yield from (found[1] for found in _LAST_WORDS.finditer(layout.fragment[-LONG:]) if weight(found[1]) > _SHORT)


def _exactly(unit: str, head: Head, at: int) -> Join | None:
    """A short repeat counts unless the same could well follow: a character, a run, a number or one cell of a row."""
    may_come_again = len(unit) < 2 or (unit + unit).find(unit, 1) < len(unit) or _CELL.fullmatch(unit)
    return Join(at + len(unit)) if not may_come_again and head.has(at, unit) else None
