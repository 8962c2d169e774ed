"""What the rules know besides the text: where it stands, what was asked for, and what was cut before."""

import re
from collections import deque
from collections.abc import Mapping
from functools import lru_cache

from dsh_guard.detect.loops.asked import Asked, asked_in
from dsh_guard.detect.loops.verdict import Channel
from dsh_guard.detect.shape import Shape, shape_of, unescape
from dsh_guard.settings.schema import Settings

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
    def __init__(self, settings: Settings, channel: Channel, prompt: str, earlier_cuts: Mapping[str, int]) -> None:
        dup = settings.dupguard
        self.settings, self.channel = settings, channel
        self.finds_filler = settings.repeat_guard.enabled and channel == "reasoning"
        watched = {"reasoning": dup.reasoning, "text": True, "tool-args": dup.tool_arguments}
        self.finds_repeats = dup.enabled and watched[channel]
        self.patience = dup.patience / 100
        self.in_fence = False
        self.frame = self.end = self._held = 0
        self.frames: deque[str] = deque()  # the last `window` characters
        self._prompt = prompt
        self._earlier_cuts = earlier_cuts

    def take(self, text: str) -> None:
        self.frames.append(text)
        self.end += len(text)
        self._held += len(text)
        if self._held - len(self.frames[0]) > self.settings.dupguard.window:
            self._held -= len(self.frames.popleft())

    def recent(self, size: int) -> str:
        """The last characters of the stream, as far as the window reaches."""
        return "".join(self.frames)[-size:] if size > 0 else ""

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
