"""What the model was given: prompts and tool results. A copy of them is no loop until it outruns them."""

import re
from collections import deque

LONGEST_SOURCE = 65_536
_TOTAL = 8 * LONGEST_SOURCE
_COUNT = 256
_MARGIN = re.compile(r"^(?:[ \t]*(?:\d{1,7}[:\t|→]|[>+-]))+", re.MULTILINE)  # line numbers, quoting and diff marks
_PROBES = 8
_PROBE = 24
_PROBED = 1000  # characters at the end of a run
_MISCOUNT = 1.1


def _bare(text: str) -> str:
    return "".join(_MARGIN.sub("", text).casefold().split())


class _Source:
    def __init__(self, text: str) -> None:
        self.size = len(text)
        self._text, self._is_bare = text, False

    def bare(self) -> str:
        if not self._is_bare:
            self._text, self._is_bare = _bare(self._text), True
        return self._text


class Sources:
    """Holds the latest 256 texts, up to half a million characters. None is read until a rule is about to fire."""

    def __init__(self) -> None:
        self._sources: deque[_Source] = deque()
        self._size = 0

    def add(self, text: str) -> None:
        if not text:
            return
        self._sources.appendleft(_Source(text[:LONGEST_SOURCE]))
        self._size += self._sources[0].size
        while self._size > _TOTAL or len(self._sources) > _COUNT:
            self._size -= self._sources.pop().size

    def hold(self, text: str, size: int) -> bool:
        """Whether the first `size` characters of a text stand in a source."""
        opening = _bare(text)[:size]
        return bool(opening) and any(opening in source.bare() for source in self._sources)

    def cover(self, run: str) -> bool:
        """Whether one source has what the run ends with, and about as many times over.

        Probes, and not the whole run, so that a copy may be edited here and there.
        """
        run = _bare(run)
        if not run:
            return False
        first, last = max(0, len(run) - _PROBED), max(0, len(run) - _PROBE)
        starts = (first + (last - first) * index // (_PROBES - 1) for index in range(_PROBES))
        needed = {probe: run.count(probe) / _MISCOUNT for probe in (run[at : at + _PROBE] for at in starts)}
        return any(_covers(source.bare(), needed) for source in self._sources)


def _covers(source: str, needed: dict[str, float]) -> bool:
    spare = len(needed) // 2
    for probe, times in needed.items():
        if source.count(probe) < times:
            spare -= 1
            if spare < 0:
                return False
    return True
