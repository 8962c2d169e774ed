"""Numbers in a text, in digits, Chinese numerals or English words."""

import re
from functools import lru_cache
from itertools import pairwise

NUMERALS = "零一二三四五六七八九十百千"
# Led by one class, which lets the engine skip to it.
NUMBER = re.compile(rf"([0-9{NUMERALS}](?:(?<=[0-9])[0-9]{{0,14}}|[{NUMERALS}]*))")
_NUMERAL = re.compile(f"[{NUMERALS}]")

_WORD = (
    r"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)|(?:thir|four|fif|six|seven|eigh|nine)teen(?:th)?"
    r"|(?:four|six|seven|ten|eleven|hundred|thousand)(?:th)?"
    r"|one|two|three|five|eighth?|nine|twelve|first|second|third|fifth|ninth|twelfth)\b"
)
SPELLED_NUMBER = re.compile(rf"\b{_WORD}(?:[ -](?:and[ -])?{_WORD})*")
_OVER_TWELVE = re.compile(r"t(?:een|(?<=[nrfxhe]t)(?:y[- ]|ieth))")
_LONG_COUNT = 40


def _spells_a_number(text: str) -> bool:
    """English words count as numbers only where one of them is over twelve."""
    return "hundred" in text or _OVER_TWELVE.search(text) is not None


def _unspelled(text: str) -> str:
    return SPELLED_NUMBER.sub("十", text) if _spells_a_number(text) else text


def templates_of(texts: list[str]) -> list[bytes]:
    """Each text without its numbers. They are in lower case, so a capital can part them for one pass over all."""
    joined = "X".join(texts)
    if _spells_a_number(joined):
        joined = "X".join(map(_unspelled, texts))
    if not joined.isascii():
        joined = _NUMERAL.sub("", joined)
    return joined.encode(errors="replace").translate(None, b"0123456789").split(b"X")[: len(texts)]


@lru_cache(maxsize=256)
def values_in(text: str) -> tuple[int, ...]:
    """A spelled number is taken to count."""
    return tuple([int(number) if number.isascii() else 0 for number in NUMBER.findall(_unspelled(text))])


def is_count(text: str) -> bool:
    """Whether a text ends with a long row of numbers that go up or down by one step."""
    numbers = [int(number) for number in re.findall(r"[0-9]{1,15}", text)[-_LONG_COUNT - 1 : -1]]
    steps = {after - before for before, after in pairwise(numbers)}
    return len(numbers) == _LONG_COUNT and len(steps) == 1 and steps != {0}
