"""Reads from a failure's text how long the provider wants us to wait."""

import re
from datetime import UTC, datetime, timedelta, timezone

_SECONDS = {
    r"ms|milliseconds?|毫秒": 0.001,
    r"s|secs?|seconds?|秒钟?": 1,
    r"m|mins?|minutes?|分钟?": 60,
    r"h|hrs?|hours?|个?小时|时": 3600,
    r"d|days?|天": 86_400,
}
_AMOUNT = r"\d{1,9}(?:\.\d{1,12})?"
_UNIT = "|".join(_SECONDS)
_PART = re.compile(rf"({_AMOUNT}|\ban?\b|\bone\b) ?({_UNIT})(?![a-z])")
_DURATION = rf"((?:(?:{_AMOUNT}|\ban?\b|\bone\b) ?(?:{_UNIT})(?![a-z])(?:,| and)? ?){{1,4}})"
_ROUGHLY = r"(?:(?:about|approximately|around|at least|another|~) ?)?"

_RELATIVE = re.compile(
    rf"(?:again|retry(?:ing)?|resets?|wait|back|available|refresh\w*|replenished|resumes?|cooldown|cooling down)"
    rf"(?: (?:in|after|for))?:? {_ROUGHLY}{_DURATION}"
    rf"|{_DURATION}[之以]?后|(?:等待|稍等|等)约? ?{_DURATION}"
)
_CLOCK = re.compile(r"(?:again|retry|resets?|replenished) (?:in|after) (?:(\d{1,3})\.)?(\d\d?):(\d\d):(\d\d)")
_FIELD = re.compile(
    rf"(?:retry[ _-]?(?:after|delay)|resets?[_-](?:in|after)|reset(?=_seconds)|estimated_time)"
    rf"[_-]?(ms|seconds)?[\\\"']*(?: ?[:=] ?| )[\\\"']*({_AMOUNT})(?![\d:/-]| ?(?:ms|[mhd]))"
)
_EPOCH = re.compile(r"(?:resets?(?:[_-]?(?:at|time))?[\\\"']* ?[:=] ?[\\\"']*|reached\|)(1\d{9})(?:\d{3})?\b")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MOMENT = re.compile(
    r"(?:(?:reset|again|retry|until|access|resume|refresh)[^.\d]{0,30}|将[在于] ?)"
    rf"(?P<day>\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d? (?:{'|'.join(_MONTHS)}) \d{{4}})(?:t|,? | at )"
    r"(?P<clock>\d\d?:\d\d(?::\d\d)?)(?:\.\d+)? ?(?P<half>[ap]m\b)? ?[(（]?"
    r"(?P<utc>(?:z|utc|gmt)(?![a-z]))? ?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?!\d))?"
)
# Providers that leave the zone out are Chinese. If one is not, the wait ends early and polling takes over.
_UNNAMED_ZONE = timezone(timedelta(hours=8))


def _seconds(duration: str) -> float:
    return sum(
        (float(amount) if amount[0].isdigit() else 1)
        * next(seconds for names, seconds in _SECONDS.items() if re.fullmatch(names, unit))
        for amount, unit in _PART.findall(duration)
    )


def _zone(moment: re.Match[str]) -> timezone:
    if not moment["sign"]:
        return UTC if moment["utc"] else _UNNAMED_ZONE
    offset = timedelta(hours=int(moment["hours"]), minutes=int(moment["minutes"] or 0))
    return timezone(offset if moment["sign"] == "+" else -offset)


def _unix_time(moment: re.Match[str]) -> float:
    year, month, day = re.split(r"[-/ ]", moment["day"])
    if month in _MONTHS:  # as in an HTTP date
        year, month, day = day, _MONTHS.index(month) + 1, year
    hour, minute, second = map(int, f"{moment['clock']}:0".split(":")[:3])
    if moment["half"]:
        hour = hour % 12 + (12 if moment["half"] == "pm" else 0)
    return datetime(int(year), int(month), int(day), hour, minute, second, tzinfo=_zone(moment)).timestamp()


def _reset_time(text: str) -> float | None:
    if epoch := _EPOCH.search(text):
        return float(epoch[1])
    moment = _MOMENT.search(text)
    try:
        return _unix_time(moment) if moment else None
    except ValueError:  # no such date
        return None


def named_wait(message: str, now: float) -> float | None:
    """Seconds from `now`, a Unix time. A reset time that has passed names no wait."""
    text = " ".join(message.lower().split())
    if relative := _RELATIVE.search(text):
        return _seconds(next(filter(None, relative.groups())))
    if clock := _CLOCK.search(text):
        days, hours, minutes, seconds = map(int, clock.groups("0"))
        return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds).total_seconds()
    if field := _FIELD.search(text):
        return float(field[2]) / (1000 if field[1] == "ms" else 1)
    reset = _reset_time(text)
    return reset - now if reset and reset > now else None
