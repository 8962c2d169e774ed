"""The unit of a repetition, which "Not a loop" stores, and whether a later run is that same repetition.

Each rule takes its own sample of a run, so the two are compared by their words, with running numbers masked.
"""

import re
from collections import Counter
from itertools import pairwise

from dsh_guard.detect.loops.numbers import NUMBER, SPELLED_NUMBER

LONGEST_UNIT = 200
_BLANKS = {" ": "␣", "\n": "↵", "\t": "⇥"}
_TOKEN = re.compile(rf"{NUMBER.pattern}|([^\W\d_\u0e00-\u0eff\u2e80-\ud7ff]+|[^\W\d_])|[^\s␣↵⇥]")
_OPENING = re.compile(r"[\n。！？]\s*|[.!?] ")
_RUNNING = "#"
_CONSTANT_SHARE = 0.2  # a number that makes up less of a text's numbers is taken to be moving
_TAIL = 1000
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


def is_of_unit(run: str, unit: str) -> bool:
    """Whether a run is made of the unit or, if the unit is too short to hold a whole round, goes through it."""
    own, latest = _tokens(unit), _tokens(run[-_TAIL:])
    if not own or not latest:
        return own == latest
    vocabulary = set(own)
    covered = sum(token in vocabulary for token in latest) / len(latest)
    if covered >= _WHOLLY and 2 * sum(map(set(latest).__contains__, own)) >= len(own):
        return True
    whole, pairs = _tokens(run), set(pairwise(own))
    is_excerpt = len(own) >= _TELLING and len(pairs) > _LARGELY * (len(own) - 1)
    if is_excerpt:
        return len(pairs & set(pairwise(whole))) >= _MOSTLY * len(pairs)
    return covered >= _LARGELY and vocabulary <= set(whole)
