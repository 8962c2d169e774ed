"""What the model says beside its calls, and whether it has said it before."""

from collections.abc import Iterable
from functools import cached_property

from dsh_guard.detect.stuck.novelty import ends_of, words_of

_COMPARED = 1500  # characters
_CAPTION = 15  # distinct words; a healthy batch repeats anything shorter too
_NEW_SHARE = 0.2


class Speech:
    def __init__(self, parts: Iterable[str]) -> None:
        self.text = ends_of("\n".join(filter(None, parts)), _COMPARED)

    @cached_property
    def words(self) -> set[str]:
        return words_of(self.text)

    def restates(self, earlier: Iterable["Speech"]) -> bool:
        if len(self.words) < _CAPTION:
            return False
        return len(self.words.difference(*(speech.words for speech in earlier))) <= _NEW_SHARE * len(self.words)

    def names(self, item: set[str]) -> bool:
        """A model that is working through a list says which item it is at."""
        return 2 * len(self.words & item) >= len(item) > 0
