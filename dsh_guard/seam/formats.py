"""Whether a finished file is well formed, for the formats that can be read without running anything."""

import ast
import csv
import io
import json
import re
import tomllib
import warnings
from collections.abc import Callable
from functools import partial
from xml.parsers import expat

_Parser = Callable[[str], object]  # raises if the text is not well formed

_PARSED = 100_000  # characters; of a longer file, the slow parsers read only the last sections
_DEFINITION = re.compile(r"^(?:def |class |async def |[\w.]++ = )", re.MULTILINE)
_TABLE = re.compile(r"^\[", re.MULTILINE)
_LINE = re.compile(r"^", re.MULTILINE)
_RECORD_SEPARATORS = ",\t;|"


def _last_sections(text: str, section: re.Pattern[str]) -> str:
    if len(text) <= _PARSED:
        return text
    if found := section.search(text, len(text) - _PARSED):
        return text[found.start() :]
    raise ValueError("too long to check")


def _python(text: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        body = ast.parse(_last_sections(text, _DEFINITION)).body
    if body and isinstance(body[-1], ast.Expr) and isinstance(body[-1].value, ast.Name):
        raise ValueError("it ends in a stray word")


def _toml(text: str) -> None:
    tomllib.loads(_last_sections(text, _TABLE))


def _json_lines(text: str) -> None:
    for line in filter(str.strip, _last_sections(text, _LINE).split("\n")):
        json.loads(line)


def _refuse_entity(*_: object) -> None:
    raise ValueError("an entity may expand without bound")


def _xml(text: str) -> None:
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = _refuse_entity
    parser.Parse(text, True)


def _records(text: str, *, closed: bool) -> None:
    """The last row is as wide as the one before. If nothing closes it, its last cell has the form of an earlier one."""
    recent = _last_sections(text, _LINE)
    reader = csv.reader(io.StringIO(recent, newline=""), delimiter=max(_RECORD_SEPARATORS, key=recent.count))
    *earlier, last = filter(None, reader)
    if earlier and len(last) < len(earlier[-1]):
        raise ValueError("the last row is short")
    if not closed and _form(last[-1]) not in {_form(row[-1]) for row in earlier}:
        raise ValueError("the last cell may be half of one")


def _form(cell: str) -> str:
    return re.sub(r"\d", "0", cell)


_XML = (".xml", ".svg", ".xsd", ".xsl", ".xslt", ".xaml", ".plist", ".csproj", ".rss", ".atom", ".gpx", ".kml")
# Only their last character completes these, so a file that parses is whole.
SELF_CLOSING: dict[str, _Parser] = {
    **dict.fromkeys((".json", ".geojson", ".ipynb"), json.loads),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    **dict.fromkeys(_XML, _xml),
}
RECORDS = (".csv", ".tsv")


def is_well_formed(text: str, suffix: str, *, closed: bool) -> bool | None:
    """None for a format that is not known. `closed` says that a line break or a fence follows the last line."""
    records = dict.fromkeys(RECORDS, partial(_records, closed=closed))
    parsers: dict[str, _Parser] = {".py": _python, ".pyi": _python, ".toml": _toml, **records, **SELF_CLOSING}
    if (parse := parsers.get(suffix)) is None:
        return None
    try:
        parse(text.removeprefix("\ufeff"))
    except (ValueError, SyntaxError, RecursionError, MemoryError, expat.ExpatError, csv.Error):
        return False
    return True
