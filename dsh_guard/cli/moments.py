"""Reads the time after `--since`."""

import re
import time
from argparse import ArgumentTypeError
from contextlib import suppress
from datetime import datetime

_UNIT_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGE = re.compile(rf"(\d+(?:\.\d+)?) ?({'|'.join(_UNIT_SECONDS)})(?: ago)?")
_UNIX_TIME = re.compile(r"0|\d{9,10}(?:\.\d+)?")  # other bare numbers could be dates, ages or milliseconds
FORMS = "an age (90s, 30m, 12h, 2d), an ISO date or time (local, unless it has an offset), or Unix seconds"


def moment(typed: str) -> float:
    typed = typed.strip()
    if age := _AGE.fullmatch(typed):
        return time.time() - float(age[1]) * _UNIT_SECONDS[age[2]]
    if _UNIX_TIME.fullmatch(seconds := typed.removeprefix("@")):
        return float(seconds)
    if "-" in typed:
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromisoformat(typed).timestamp()
    raise ArgumentTypeError(f"{typed!r} is not a time. Give {FORMS}.")
