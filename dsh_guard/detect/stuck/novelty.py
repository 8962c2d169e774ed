"""What a turn has seen so far, and how much a text adds to it.

Only hashes are kept, and a bounded number. What is forgotten counts as new, so forgetting never ends a turn.
"""

import re
from collections.abc import Hashable, Iterable
from enum import Enum, auto
from typing import TypeVar

from dsh_guard.language import HAN

T = TypeVar("T", bound=Hashable)

_GENERATION = 8000
_SMALL = 1500  # characters; more new text than this is new, without a closer look
_LARGE = 20_000  # of a longer text, only the ends are read
_MESSAGE = 600
_FEW_LINES = 3
FOOTER_LINES = 3

_WORD = re.compile(rf"[a-z]+|\d+|[{HAN}]{{1,2}}|[^\W\d_a-z{HAN}]+")
_DIGEST = re.compile(r"[\w+/=:-]{16,140}")
_ATTACHMENT = '"attachmentId"'  # DSH names an image by a digest of its content
_FIGURES = b"0123456789abcdef"  # hashes and ids count too
# Each pattern opens with a literal or a digit, which keeps the search fast.
_CLOCK = re.compile(r":\d\d:\d\d(?:[.,]\d+)?")
_NOISE = (
    re.compile(r"\d(?<![\d.]\d)(?:[\d.]*+ ?(?:[mµun]?s\b|sec|毫?秒)|(?<=1)[6-9]\d{8}[\d.]*)"),  # durations, Unix times
    re.compile(r"-\d\d-\d\d[t_]\d\d[_.-]\d\d[\d_.-]*"),  # the time in a log's file name
    re.compile(r"(?:request|trace|correlation|span)[ _-]?id\W{1,4}[\w-]+|pid\W{1,3}\d+|at 0x\w+"),
    re.compile(r"\[\d+\]: "),  # a process in a system log
    re.compile(r"(?:took|elapsed|duration|latency|耗时)\w*\W{1,4}[\d.]+|up \d+ (?:min|hour)|\d+ (?:min|hour)\w* ago"),
    re.compile(r"\((?:showing lines|end of file) .*"),  # DSH's footer to a page of a file
)


def words_of(text: str) -> set[str]:
    """Numbers stand apart from letters, and Chinese is taken two characters at a time."""
    return set(_WORD.findall(text.lower()))


def wording_of(text: str) -> tuple[str, ...]:
    """The words in their order, whatever their case and the marks between them."""
    return tuple(_WORD.findall(ends_of(text, _LARGE).lower()))


def _without_noise(text: str) -> list[str]:
    """Its lines, less what differs from run to run in any case."""
    text = text.lower()
    for noise in _NOISE:
        text = noise.sub("", text)
    return [line for line in text.split("\n") if line]


class Seen:
    """A set that holds the last one or two generations of what it was given."""

    def __init__(self) -> None:
        self._young: set[int] = set()
        self._old: set[int] = set()

    def learn(self, items: Iterable[T]) -> list[T]:
        """Returns those that it did not know."""
        hashed = {hash(item): item for item in items}
        unknown = [item for key, item in hashed.items() if key not in self._young and key not in self._old]
        if len(self._young) >= _GENERATION:
            self._young, self._old = set(), self._young
        self._young.update(hashed)
        return unknown

    def add(self, item: Hashable) -> bool:
        """Whether it is new."""
        return bool(self.learn([item]))


class Gain(Enum):
    NOTHING = auto()  # known lines, but for times and request ids
    FIGURES = auto()  # known lines, a few of them with other numbers
    LINES = auto()


class Results:
    def __init__(self) -> None:
        self._lines, self._quiet, self._shapes = Seen(), Seen(), Seen()
        self._revisited, self._messages = Seen(), Seen()
        self._heights, self._screens = Seen(), Seen()

    def gain(self, result: str, *, timed: bool) -> Gain:
        """`timed` says that durations are what the call is for."""
        timeless = _CLOCK.sub("", result)
        lines = ends_of(timeless, _LARGE).splitlines()
        if len(timeless) > _LARGE:
            lines.append(str(abs(hash(timeless))))
        fresh = self._lines.learn(lines)
        if not fresh:
            return Gain.NOTHING
        text = "\n".join(fresh)
        if len(text) > _SMALL or _DIGEST.fullmatch(result) or _ATTACHMENT in text:
            return Gain.LINES
        fresh = self._quiet.learn(fresh if timed else _without_noise(text))
        if not fresh:
            return Gain.NOTHING
        shapes = "\n".join(fresh).encode(errors="replace").translate(None, _FIGURES).split(b"\n")
        return Gain.LINES if self._shapes.learn(shapes) or len(fresh) > _FEW_LINES else Gain.FIGURES

    def is_new_screen(self, call: Hashable, result: str) -> bool:
        """Whether a call shows its lines in a new mix, as a board does after a move. A log that grows does not."""
        lines = _without_noise(_CLOCK.sub("", ends_of(result, _SMALL)))
        is_redrawn = not self._heights.add((call, len(lines)))
        return self._screens.add((call, *sorted(lines))) and is_redrawn

    def is_second_look(self, page: str) -> bool:
        """For a page of known lines: whether some have not been gone back to before. The last lines are a footer."""
        return bool(self._revisited.learn(ends_of(page, _LARGE).splitlines()[:-FOOTER_LINES]))

    def says_more(self, result: str, arguments: str) -> bool:
        """Whether it is new even without the words that it only quotes from its call."""
        if len(result) > _MESSAGE:
            return True
        return self._messages.add(frozenset(words_of(_CLOCK.sub("", result)) - words_of(ends_of(arguments, _SMALL))))


class Vocabulary:
    """The words of a turn's arguments."""

    def __init__(self) -> None:
        self._lines, self._words = Seen(), Seen()

    def new_words(self, text: str) -> set[str]:
        fresh = "\n".join(self._lines.learn(ends_of(text, _LARGE).splitlines()))
        return set(self._words.learn(words_of(ends_of(fresh, _SMALL))))


def ends_of(text: str, size: int) -> str:
    """At most `size` characters: the start and the end."""
    return text if len(text) <= size else f"{text[: size // 2]}\n{text[-(size // 2) :]}"
