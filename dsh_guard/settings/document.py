"""Changes values in the text of the settings file, so that the user's comments and layout stay."""

import re
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import AoT, Array

from dsh_guard.settings.fields import Field, Values, canonical, fields

# To tomlkit, the comments above a header are the end of the table before it, and would move or vanish with
# that one. So for the length of an edit they stand below their header, marked.
_ABOVE_HEADER = re.compile(r"^((?:[ \t]*#.*\n)+)([ \t]*\[.*\n)?", re.MULTILINE)
_MARK = "#\ue000"
_BELOW_HEADER = re.compile(rf"^([ \t]*\[.*\n)((?:{_MARK}.*\n)+)", re.MULTILINE)
_BETWEEN_ITEMS = re.compile(r"(?:[\s,]|#.*)*")
_COMMENT = re.compile(r"#[^\r\n]*")


def edited(text: str, changes: Values) -> str:
    """None removes a key."""
    whole_lines = text if text.endswith("\n") or not text else text + "\n"
    document = tomlkit.parse(_ABOVE_HEADER.sub(_lowered, whole_lines))
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        table: MutableMapping[str, Any] = document
        if section:
            if value is None and _spelled(document, section) not in document:
                continue
            table = document.setdefault(_spelled(document, section), {})
        _put(table, _spelled(table, name), fields()[key], value)
    return _BELOW_HEADER.sub(lambda found: found[2].replace(_MARK, "") + found[1], tomlkit.dumps(document))


def _lowered(found: re.Match[str]) -> str:
    comments, header = found.groups()
    return header + "".join(f"{_MARK}{line}\n" for line in comments.split("\n")[:-1]) if header else comments


def _spelled(table: Mapping[str, Any], name: str) -> str:
    return next((key for key in table if canonical(key) == name), name)


def _put(table: MutableMapping[str, Any], name: str, field: Field, value: Any) -> None:
    old = table.get(name)
    if value is None or (isinstance(old, AoT) and not value):
        table.pop(name, None)
    elif isinstance(old, AoT):
        _edit_tables(old, field.check(old.unwrap()), value)
    elif isinstance(old, Array):
        table[name] = _edited_array(old, field.check(old.unwrap()), value)
    else:
        table[name] = value


def _origins(before: list[Any], after: list[Any]) -> list[int | None]:
    """Where each item of `after` stood in `before`. One that takes the place of a vanished item is that, edited."""
    unclaimed = dict(enumerate(before))
    kept = {at for at, item in enumerate(after) if len(after) == len(before) and item == before[at]}
    origins: list[int | None] = [at if at in kept else None for at in range(len(after))]
    for at in kept:
        del unclaimed[at]
    for at, item in enumerate(after):
        if at not in kept and (origin := next((n for n, old in unclaimed.items() if old == item), None)) is not None:
            origins[at] = origin
            del unclaimed[origin]
    return [at if origin is None and at in unclaimed else origin for at, origin in enumerate(origins)]


def _edit_tables(tables: AoT, before: list[Any], after: list[Any]) -> None:
    old = list(tables)
    del tables[:]
    for rule, origin in zip(after, _origins(before, after), strict=True):
        table, was = (tomlkit.table(), {}) if origin is None else (old[origin], before[origin])
        for name in was | rule:
            if name not in rule:
                del table[_spelled(table, name)]
            elif rule[name] != was.get(name):
                table[_spelled(table, name)] = rule[name]
        tables.append(table)


class _Gap(NamedTuple):
    """The comments between two items of an array."""

    beside: list[str]  # the item before
    above: list[str]  # the item after


def _gaps(array: Array) -> Iterator[_Gap]:
    source, at = array.as_string(), 1
    for item in (*(each.as_string() for each in array), "]"):
        gap = next(_BETWEEN_ITEMS.finditer(source, at))[0]
        same_line, _, later = gap.partition("\n")
        yield _Gap(_COMMENT.findall(same_line), _COMMENT.findall(later))
        at += len(gap) + len(item)


def _edited_array(array: Array, before: list[Any], after: list[Any]) -> Array:
    """A comment beside an item shares its fate. One on a line of its own always stays, above the next item left."""
    gaps, origins = list(_gaps(array)), _origins(before, after)
    above: dict[int | None, list[str]] = {}
    waiting: list[str] = []
    for at, gap in enumerate(gaps):
        waiting += gap.above
        if at in origins:
            above[at], waiting = waiting, []
    result = tomlkit.array()
    result.extend(after)
    if "\n" not in array.as_string():
        return result
    lines = []
    for at, origin in enumerate(origins):
        beside = [] if origin is None else gaps[origin + 1].beside
        lines += [*above.get(origin, []), " ".join([f"{result[at].as_string()},", *beside])]
    return tomlkit.array("\n  ".join([" ".join(["[", *gaps[0].beside]), *lines, *waiting]) + "\n]")
