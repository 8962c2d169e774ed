"""Numbers in a text, in digits, Chinese numerals or English words."""

import re
from itertools import pairwise

NUMERALS = "零一二三四五六七八九十百千"
# Led by one class, which lets the engine skip to it.
NUMBER = re.compile(rf"([0-9{NUMERALS}](?:(?<=[0-9])[0-9]{{0,14}}|[{NUMERALS}]*))")

_WORD = (
    r"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)|(?:thir|four|fif|six|seven|eigh|nine)teen(?:th)?"
    r"|(?:four|six|seven|ten|eleven|hundred|thousand)(?:th)?"
    r"|one|two|three|five|eighth?|nine|twelve|first|second|third|fifth|ninth|twelfth)\b"
)
SPELLED_NUMBER = re.compile(rf"\b{_WORD}(?:[ -](?:and[ -])?{_WORD})*")
_SPELLED_HINT = re.compile(r"t(?:y[- ]|een|ieth)")
_LONG_COUNT = 40


def split_numbers(text: str) -> list[str]:
    """Words and numbers by turns. English words count only where one of them is over twelve."""
    if "hundred" in text or _SPELLED_HINT.search(text):
        text = SPELLED_NUMBER.sub("十", text)
    return NUMBER.split(text)


def is_count(text: str) -> bool:
    """Whether a text ends with a long row of numbers that go up or down by one step."""
    numbers = [int(number) for number in re.findall(r"[0-9]{1,15}", text)[-_LONG_COUNT - 1 : -1]]
    steps = {after - before for before, after in pairwise(numbers)}
    return len(numbers) == _LONG_COUNT and len(steps) == 1 and steps != {0}
