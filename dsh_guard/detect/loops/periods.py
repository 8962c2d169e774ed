"""Finds the period with which a text ends."""

from dsh_guard.settings.schema import Dupguard

PROBE = 16
LONG_PROBE = 256  # finds the outer period of a unit that repeats inside itself, as a grid's rows do


def reduced(raw: str, settings: Dupguard) -> str:
    """The text without what does not count in a comparison."""
    if settings.strip_whitespace:
        raw = "".join(raw.replace(" ", "").split())  # the blanks first, which spares a string for each word
    for char in settings.ignored_chars:
        if char in raw:
            raw = raw.replace(char, "")
    return raw


def period_of(text: str, longest: int) -> int:
    """How far back the end of the text last occurred; 0 if it did not."""
    period = 0
    for size in (PROBE, LONG_PROBE):
        start = len(text) - size
        found = text.rfind(text[-size:], max(0, start - longest), -1) if start > 0 else -1
        if found < 0:
            break
        period = start - found
    return period


def run_of(text: str, period: int) -> int:
    """The length of the longest suffix that has that period."""
    end = len(text) - period
    low, high = 0, PROBE * 2
    while high <= end and text.endswith(text[-high:], 0, end):
        low, high = high, high * 4
    high = min(high, end + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if text.endswith(text[-middle:], 0, end) else (low, middle)
    return period + low
