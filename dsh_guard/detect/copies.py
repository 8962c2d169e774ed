"""One tool call, many times over in a single reply."""

from collections import Counter

_MOST_CALLS = 10_000
_MOST_COMPARED = 100_000  # characters of a call's arguments


class Copies:
    def __init__(self) -> None:
        self._counts = Counter[int]()
        self._block = -1
        self._call = ""

    def see(self, block: int, name: str, text: str) -> tuple[int, str]:
        """Take a piece of a call. If it begins a new one: how often the last call has now been made, and that call."""
        if block == self._block:
            if len(self._call) < _MOST_COMPARED:
                self._call += text
            return 0, ""
        finished, self._block, self._call = self._call, block, f"{name} {text}"
        if not finished or len(finished) >= _MOST_COMPARED or len(self._counts) >= _MOST_CALLS:
            return 0, ""
        self._counts[hash(finished)] += 1
        return self._counts[hash(finished)], finished
