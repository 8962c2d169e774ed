"""The unit of a repetition, which "Not a loop" stores, and whether a later run is that same repetition.

Each rule takes its own sample of a run, so the two are compared by their words, with running numbers masked.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from dsh_guard.detect.loops.numbers import NUMBER, SPELLED_NUMBER

LONGEST_UNIT = 200
_BLANKS = {" ": "␣", "\n": "↵", "\t": "⇥"}
_LETTER = r"[^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]"  # of a script that has blanks between words
# A number, a word or a symbol. Where there are no words to tell apart, each letter is one.
_TOKEN = re.compile(rf"{NUMBER.pattern}|((?<!{_LETTER}){_LETTER}{{1,30}}(?!{_LETTER})|[^\W\d_])|[^\s␣↵⇥]")
_OPENING = re.compile(r"[\n。！？]\s*|[.!?] ")
_RUNNING = "#"
_CONSTANT_SHARE = 0.2  # a number that makes up less of a text's numbers is taken to be moving
_TAIL = 1000
_LONGEST_ROUND = 12_000
_WHOLLY, _MOSTLY, _LARGELY = 0.95, 0.8, 0.6
_TELLING = 3  # tokens that it takes for an excerpt to identify a text


def unit_of(sample: str) -> str:
    """A stretch of the repetition, from the start of a sentence or line if one is near."""
    if not sample.strip():
        return "".join(_BLANKS.get(blank, "␣") for blank in sample[:20]) or "␣"
    opening = _OPENING.search(sample, 0, len(sample) - LONGEST_UNIT)
    text = sample[opening.end() if opening else 0 :].strip() or sample.strip()
    unit = text[:LONGEST_UNIT]
    whole_words = re.sub(r"\w{1,20}\Z", "", unit) if len(text) > LONGEST_UNIT else unit
    return whole_words.strip() or unit


def _tokens(text: str) -> list[str]:
    """Words and numbers; or, in a text with no words, numbers and symbols."""
    found = list(_TOKEN.finditer(SPELLED_NUMBER.sub(_RUNNING, text.casefold())))
    if any(token[2] for token in found):
        return [token[2] for token in found if token[2]]
    numbers = Counter(token[1] for token in found if token[1])
    least = max(2.0, _CONSTANT_SHARE * numbers.total())
    return [_RUNNING if token[1] and numbers[token[1]] < least else token[0] for token in found]


def is_allowed(run: str, units: Iterable[str]) -> bool:
    """Whether a run is made of a unit or, if that is too short to hold a whole round, goes through it."""
    latest, whole = _tokens(run[-_TAIL:]), _tokens(run[-_LONGEST_ROUND:])
    present, pairs = set(whole), set(pairwise(whole))
    return any(
        (len(unit) > LONGEST_UNIT / 2 and unit in run) or _matches(_tokens(unit), latest, present, pairs)
        for unit in units
    )


def _matches(own: list[str], latest: list[str], present: set[str], pairs: set[tuple[str, str]]) -> bool:
    if not own or not latest:
        return own == latest
    vocabulary, in_use, own_pairs = set(own), set(latest), set(pairwise(own))
    covered = sum(token in vocabulary for token in latest) / len(latest)
    if covered >= _WHOLLY and 2 * sum(token in in_use for token in own) >= len(own):
        return True
    is_excerpt = len(own) >= _TELLING and len(own_pairs) > _LARGELY * (len(own) - 1)
    if is_excerpt:
        return len(own_pairs & pairs) >= _MOSTLY * len(own_pairs)
    return covered >= _LARGELY and vocabulary <= present
