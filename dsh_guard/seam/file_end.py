"""Whether a file ends where the reply does. The anchor proves a piece's start, but a normal stop proves nothing."""

import re
from pathlib import PurePath

from dsh_guard.detect.shape import TEMPLATE_TAG
from dsh_guard.seam.formats import RECORDS, SELF_CLOSING, is_well_formed
from dsh_guard.seam.layout import open_fence

_PROSE = ("", ".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".org", ".tex", ".srt", ".log")
_END = 2000  # characters that are looked at closely

_LAST_MARK_OF_CODE = re.compile(r"(?:[;})\]>]|\*/|^(?:end|fi|done|esac))\Z", re.MULTILINE)
_LAST_MARK_OF_PROSE = re.compile(r"""(?:(?<!\d)\.|\w\w\.|[!?。！？…)）\]}>|`])["'”’」』*_]*\Z""")
_GOES_ON = re.compile(r"(?:[,，、(\[{]| (?:[=+]|&&|\|\|))\Z")
_SENTENCE = re.compile(r"[(*_]*+(?:[A-Z][a-z']*+,?(?: [^\s;{}=]++){2,}+(?<=[.!?])|[\u4e00-\u9fff].*[。！？])")

_CLOSING_TAG = re.compile(r"</([^<>\s]{1,60})>")
_CLOSING_QUOTE = re.compile(r'(?<!")"\s*+(?:[}\]]\s*+)*+\Z')
_GLUED_FENCE = re.compile(r"[^`\s]`{3,}\Z")

# Escapes, strings and comments, in which brackets need not pair. Each alternative matches wherever it begins.
_NOT_SYNTAX = re.compile(
    r"""\\.|"(?:[^"\\\n]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'?|(?<!\S)(?://|#\s|--\s).*+"""
    r"|(?<![\w/*])/\*(?:[^*]++|\*(?!/))*+"
)
_BRACKETS = ("()", "[]", "{}")
_ELEMENTS = ("html", "body", "svg", "script", "style", "table", "div", "template")


def is_whole(text: str, path: str, *, fenced: bool) -> bool:
    """`fenced` says that the model marked the end, by closing a fence around its reply."""
    suffix, ink = PurePath(path).suffix.lower(), text.rstrip()
    closed = fenced or text.endswith("\n")
    well_formed = is_well_formed(text, suffix, closed=closed)
    if well_formed is False or suffix in SELF_CLOSING:
        return bool(well_formed)
    end = ink[-_END:]
    if _closes_the_call(ink, end):
        return False
    if suffix in RECORDS:
        return True
    if not (closed or _ends_its_line(text[-_END:], suffix)):
        return False
    if well_formed:
        return True
    if _GOES_ON.search(end):
        return False
    return _prose_is_whole(ink, end) if suffix in _PROSE else _code_is_whole(ink, end)


def _ends_its_line(end: str, suffix: str) -> bool:
    return bool(_LAST_MARK_OF_PROSE.search(end.rstrip(" ")) if suffix in _PROSE else _LAST_MARK_OF_CODE.search(end))


def _closes_the_call(ink: str, end: str) -> bool:
    """The end closes a tag, a string or a fence that the file never opened."""
    last_line = end.rpartition("\n")[2]
    for tag in _CLOSING_TAG.findall(last_line)[-3:]:
        if ink.count(f"<{tag}") < ink.count(f"</{tag}>"):
            return True
    if any(ink.count(tag) == 1 for tag in TEMPLATE_TAG.findall(last_line)[-1:] if "/" not in tag and end.endswith(tag)):
        return True
    if quote := _CLOSING_QUOTE.search(end):
        line = end[: quote.start() + 1].rpartition("\n")[2]
        if _quotes(line) % 2 and (_quotes(ink) % 2 or "}" in quote[0]):
            return True
    return bool(_GLUED_FENCE.search(end))


def _quotes(text: str) -> int:
    return text.count('"') - text.count('\\"')


def _surplus(text: str, pair: str) -> int:
    return text.count(pair[0]) - text.count(pair[1])


def _prose_is_whole(ink: str, end: str) -> bool:
    """Prose pairs its brackets within a paragraph, but for the ")" of "1)". It does not end on a heading."""
    paragraph, last_line = end.rpartition("\n\n")[2], end.rpartition("\n")[2]
    left_open = any(_surplus(paragraph, pair) > 0 and _surplus(ink, pair) > 0 for pair in _BRACKETS)
    half_a_row = last_line.startswith("|") and last_line.count("|") < paragraph.partition("\n")[0].count("|")
    return not (left_open or half_a_row or re.match(r"#{2,6} \w", last_line) or ("```" in ink and open_fence(ink)))


def _code_is_whole(ink: str, end: str) -> bool:
    """Telling code from strings takes a guess, so a bracket is open only if it is so with and without them."""
    if end.endswith("</html>"):
        return True
    if _SENTENCE.fullmatch(end.rpartition("\n")[2]) or ink.rfind("/* ") > ink.rfind("*/"):
        return False
    if any(
        ink.count(f"<{name}>") + ink.count(f"<{name} ") > ink.count(f"</{name}>") for name in _ELEMENTS if "</" in end
    ):
        return False
    uneven = [pair for pair in _BRACKETS if _surplus(ink, pair)]
    syntax = _NOT_SYNTAX.sub("", ink) if uneven else ""
    # A shell's `case` closes parentheses that it never opened.
    return not any(_surplus(syntax, pair) > 0 or (pair != "()" and _surplus(syntax, pair)) for pair in uneven)
