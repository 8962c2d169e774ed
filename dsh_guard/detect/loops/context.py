"""What the rules know besides the text: where it stands, what was asked for, and what was cut before."""

import re
from collections.abc import Mapping
from functools import lru_cache

from dsh_guard.detect.loops.asked import Asked, asked_in
from dsh_guard.detect.loops.verdict import Channel
from dsh_guard.detect.shape import Shape, shape_of, unescape

_MISCOUNT = 1.25  # models overshoot an amount that they were asked for
_GROWTH = 2  # of the allowance for data, each time that the same data was cut
_GIVEN_DATA = 2.5
_LONG_ITEM = 300
_QUOTABLE = 64  # this much of a sample in the prompt shows that it came from there


def squeeze(text: str) -> str:
    return "".join(text.casefold().split())


def fingerprint(sample: str) -> str:
    """The same for the same data, wherever the sample starts and whatever it has counted up to."""
    return "".join(sorted(set(re.sub(r"\d", "0", squeeze(sample)))))[:64]


@lru_cache(maxsize=8)
def _read(prompt: str) -> tuple[Asked, str]:
    return asked_in(prompt), squeeze(prompt)


class Context:
    def __init__(self, channel: Channel, prompt: str, earlier_cuts: Mapping[str, int]) -> None:
        self.channel = channel
        self.in_fence = False
        self.copied = 0  # characters lately that were a first copy of an earlier clause
        self._prompt = prompt
        self._earlier_cuts = earlier_cuts

    def readable(self, sample: str) -> str:
        return unescape(sample) if self.channel == "tool-args" else sample

    def shape(self, sample: str) -> Shape:
        """Prose counts as code when the prompt is about repetition."""
        return shape_of(sample, verbatim=self.verbatim or self.repetition_asked())

    @property
    def verbatim(self) -> bool:
        return self.in_fence or self.channel == "tool-args"

    def growth(self, sample: str) -> int:
        """A model that writes the same data again after a cut probably means it."""
        return int(_GROWTH ** self._earlier_cuts.get(fingerprint(sample), 0))

    def given(self, sample: str) -> float:
        """Data that the prompt itself is full of is being carried over, and gets longer."""
        return _GIVEN_DATA if self._in_prompt(sample) else 1

    def accounts_for(self, length: int) -> bool:
        """Whether that much text could be the items that the prompt asks for."""
        return length <= self.items_asked() * _LONG_ITEM

    def _in_prompt(self, text: str) -> bool:
        return squeeze(text)[:_QUOTABLE] in _read(self._prompt)[1]

    def copies_asked(self, unit: str) -> float:
        """How many exact copies of `unit` the prompt accounts for."""
        asked = _read(self._prompt)[0]
        return _MISCOUNT * (asked.items if asked.items and self._in_prompt(unit) else asked.copies)

    def items_asked(self) -> float:
        """How many numbered items the prompt accounts for."""
        return _MISCOUNT * _read(self._prompt)[0].items

    def repetition_asked(self) -> bool:
        return _read(self._prompt)[0].repetition
