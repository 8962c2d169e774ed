"""The prompt and the tool results, from which a model may have copied a call that is not its own."""

import re
from collections.abc import Sequence

from dsh_guard.detect.endings.dialects import OPENING
from dsh_guard.detect.shape import unescape

_WORD = re.compile(r"[^\W\d]+")


class Originals:
    """Compares words alone, since a tool may have numbered the lines or escaped the text."""

    def __init__(self, texts: Sequence[str]) -> None:
        plain = [unescape(text) for text in texts]
        words = [_WORD.findall(text) for text in plain]
        self._runs = [" ".join(found) for found in words]
        self._vocabularies = [set(found) for found, text in zip(words, plain, strict=True) if OPENING.search(text)]

    def contain(self, call: str) -> bool:
        run = " ".join(_WORD.findall(unescape(call)))
        return bool(run) and any(run in original for original in self._runs)

    def resemble(self, call: str) -> bool:
        """Some text with markup has all its words, as search hits would. That is doubt enough not to run it."""
        words = set(_WORD.findall(unescape(call)))
        return any(words <= vocabulary for vocabulary in self._vocabularies)
