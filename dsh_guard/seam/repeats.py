"""Finds the part of a continuation that repeats the text, character for character, up to the text's end."""

import re
from collections.abc import Iterator

from dsh_guard.detect.shape import weight
from dsh_guard.language import HAN
from dsh_guard.protocol import Join
from dsh_guard.seam.anchor import Anchor, is_in_step
from dsh_guard.seam.head import Head
from dsh_guard.seam.layout import Layout

LONG = 20  # weight of a repeat that is no coincidence
_SHORT = 3
_REACH = 4000  # how far back a repeat may begin, unless at the start of the answer, its code or its line
_MOST_TRIED = 50
_LETTER = re.compile(r"[^\W\d_]")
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
    if not theirs or ("\n" in ours and "\n" not in theirs and layout.in_lines):
        return None  # a longer word or line that only begins alike
    return Join(end, drop=len(ours)) if "\n" in theirs else Join(end + len(theirs))


def restart(layout: Layout, head: Head, at: int) -> Join | None:
    """The model starts over and arrives at the same place."""
    if weight(layout.ink.lstrip()[:LONG]) < LONG:
        return _exactly(layout.text.lstrip(), head, at)
    found = _through(layout, head, at, 0)
    return found if found and not is_in_step(layout.text, 0) else None


def anchored(layout: Layout, anchor: Anchor, head: Head, at: int) -> Join | None:
    """The model repeats the quote, as it was asked to."""
    if not anchor.distinctive or weight(anchor.quote.strip()) < LONG:
        return None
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


def _places(layout: Layout, head: Head, at: int) -> Iterator[int]:
    """Where in the text a long repeat might begin, the earliest first."""
    ink = layout.ink
    if layout.fence:
        yield layout.fence.end()
    yield ink.rfind("\n") + 1
    at += len(head.blanks(at))
    probe = head.text[at : at + LONG // 3]
    place = max(0, len(ink) - _REACH) - 1
    if len(probe) < LONG // 3:
        if probe in ink[place + 1 :]:
            head.wait(LONG // 3 - len(probe))
        return
    places = [found.start() for found in re.compile(f"(?={re.escape(probe)})").finditer(ink, place + 1)]
    # The end of one line and the start of a like one (",\n  name" + ",\n  names") only look like a repeat.
    yield from (
        place
        for place in places[-_MOST_TRIED:]
        if ink[place - 1 : place].isspace() or len(ink[place : place + LONG].partition("\n")[0]) > _SHORT
    )


def overlap(layout: Layout, head: Head, at: int) -> Join | None:
    """The model goes back to a place of its own choosing."""
    for start in _places(layout, head, at):
        long_enough = weight(layout.ink[start : start + _REACH].lstrip()[:LONG]) >= LONG
        if long_enough and (found := _through(layout, head, at, start)) and not is_in_step(layout.text, start):
            return found
    return next(filter(None, (_exactly(unit, head, at) for unit in _unfinished(layout))), None)


def _unfinished(layout: Layout) -> Iterator[str]:
    """The short ends that a model starts again: the line, and in prose the last words."""
    yield layout.fragment
    if _LETTER.search(layout.fragment):
        yield layout.fragment.lstrip()
    if not layout.in_lines and not layout.blanks:
        yield from (found[1] for found in _LAST_WORDS.finditer(layout.fragment[-LONG:]))


def _exactly(unit: str, head: Head, at: int) -> Join | None:
    core = unit.strip()
    telling = weight(unit) >= _SHORT and core and not core.isdigit() and not is_in_step(unit, 0)
    return Join(at + len(unit)) if telling and head.has(at, unit) else None
