"""Whether a chain of continuations has anything left to bring."""

import re

from dsh_guard.detect.shape import shape_of
from dsh_guard.seam.layout import open_fence

_FINISHED = re.compile(r"""(?:[.!?。！？…|]|```)[\s"'”’)）*_]*$""")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_SHORTEST_RETELLING = 40
_NEWS = 0.05  # a continuation with a smaller share of new sentences adds nothing
_RECALLED = 50_000


def looks_finished(text: str) -> bool:
    return bool(_FINISHED.search(text[-20:])) and open_fence(text) is None


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def is_retold(added: str, before: str) -> bool:
    """Whether a continuation only says again what is there."""
    # Text that repeats within itself is a loop or data, and either is for the detectors to judge.
    if len(added) < _SHORTEST_RETELLING or added.count(added[-_SHORTEST_RETELLING // 2 :]) > 1:
        return False
    if shape_of(added, verbatim=False) != "prose":
        return False
    said, news = _squeezed(before[-_RECALLED:]), 0
    for sentence in map(_squeezed, _SENTENCE_END.split(added)):
        if sentence not in said:
            news += len(sentence)
        if news > _NEWS * len(added):
            return False
    return True
