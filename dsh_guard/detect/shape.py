"""What kind of text a sample is. Prose has no reason to repeat; the other shapes often do.

             loose      in a fence, a tool call or brackets
words        prose      code
the rest     figures    data, as are all tables and JSON
"""

import re
from typing import Literal

from dsh_guard.language import HAN

Shape = Literal["prose", "figures", "code", "data"]

_ALPHABETIC = re.compile(r"[\x00-\u2e7f]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_WORD = re.compile(rf"[{HAN}]|(?<![^\W\d_{HAN}])[^\W\d_{HAN}]{{2,20}}(?![^\W\d_{HAN}])|[\u0e00-\u0e7f\u3041-\u30ff]")
_SYNTAX = re.compile(r"[{}\[\]<>_;\t](?<!\\[\[\]])")  # but for the \[ \] around a formula
TEMPLATE_TAG = re.compile(  # leaked from a chat template
    r"</?[|｜][^<>\s]{1,40}>|\[/?INST\]"
    r"|</?(?:unused\d+|pad|unk|eos|bos|s|think(?:ing)?|tool_call|tool_response|(?:start|end)_of_turn)>"
)
_NUMBER = re.compile(r"\d+")

_WORDY = 0.6  # share of the ink that is in words
_WORDLESS = 0.15  # above this, brackets are formulas or asides in running text
_CHARS_PER_SYNTAX_MARK = 25
_CHARS_PER_NUMBER = 14


def weight(text: str) -> int:
    """Length in letters' worth: a Chinese character or an emoji says about as much as three."""
    return len(text) if text.isascii() else len(text) + 2 * len(_ALPHABETIC.sub("", text))


def unescape(arguments: str) -> str:
    """Undo JSON string escapes in any slice of a tool call's arguments."""
    return _ESCAPE.sub(_decode, arguments) if "\\" in arguments else arguments


def _decode(escape: re.Match[str]) -> str:
    if escape[1]:
        code = int(escape[1], 16)
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)
    return _CONTROLS.get(escape[2], escape[2])


def shape_of(sample: str, *, verbatim: bool) -> Shape:
    """`verbatim` says that the sample stands in a code fence or a tool call, where nothing is plain prose."""
    sample = TEMPLATE_TAG.sub(" token ", sample)
    if "|" in sample or '":' in sample:  # a table, or JSON
        return "data"
    size = weight(sample)
    in_words = weight("".join(_WORD.findall(sample))) / max(1, weight("".join(sample.split())))
    wordy = in_words > _WORDY and len(_NUMBER.findall(sample)) * _CHARS_PER_NUMBER <= size
    marks = len(_SYNTAX.findall(sample))
    bracketed = marks * _CHARS_PER_SYNTAX_MARK > size if wordy else marks and in_words < _WORDLESS
    if verbatim or bracketed:
        return "code" if wordy else "data"
    return "prose" if wordy else "figures"
