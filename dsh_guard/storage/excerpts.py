"""How much of a foreign text reaches the disk: of a loop's sample, or of a provider's message.

No list of secrets is ever complete, so this keeps what is known to be harmless and masks the rest, by two rules:

- Shape: only words, punctuation and very short tokens stay. A key, a URL or a line of base64 is none of these.
- Place: a value is masked whatever its shape. That is what stands in quotes, after `=`, between tags, after a
  YAML key, or alone after a colon.

A secret that is spelled as plain words in a plain sentence passes both. So little is kept, and the log gets less still.
"""

import re

from dsh_guard.failures.rules import wording
from dsh_guard.language import HAN
from dsh_guard.storage.entries import Incident
from dsh_guard.storage.redact import MASK, redact

SAMPLE_CHARS = 120
MESSAGE_CHARS = 300
_READ_CHARS = 4000
_SHORT = 5  # a status, a count or a unit; too short for a key
_SHORT_VALUE = 2
_LITERALS = ("null", "none", "nil", "true", "false")
_LONGEST_WORD = 15

_QUOTES = "\"'`“”‘’「」"
_VALUE = re.compile(
    rf"""(?P<name>["'][\w -]{{1,40}}\\?["'](?=\s*:))"""
    rf"""|(?:(?<![a-z0-9])['‘]|["`“「]).*?(?:['’](?![a-z0-9])|["`”」]|$)"""
    rf"""|(?<![=!<>])=(?!=).*|>[^<>\n]+(?=</)"""
    rf"""|[:：][ \t]*[^\s{_QUOTES}:：,;，。]+(?=[ \t]*(?:[,;，#]|$))""",
    re.IGNORECASE | re.MULTILINE,
)
_YAML_ENTRY = re.compile(r"^([ \t-]*[a-z_][\w.-]*: )(.*)", re.MULTILINE)
_TOKEN = re.compile(rf"[{HAN}]+|[^\s{HAN}\"`“”「」()\[\]{{}}<>,;=|，。：；！？、（）]+")
_CORE = re.compile(r"[^\W_](?:.*[^\W_])?")  # without the punctuation around it
_HUMP = re.compile(r"[A-Z][a-z]{2,}")
_MASKS = re.compile(rf"{re.escape(MASK)}(?:[ \t]*{re.escape(MASK)})+")
# The end of a line, of a quoted value, or of a sentence.
_BOUNDARIES = (re.compile(r"\n"), re.compile(r"""[^\s=:(\[{]["'`”][\s,;)]+"""), re.compile(r"[.;] |[。；](?=.)"))
_QUOTATION = re.compile(r"""(?<![a-z0-9])['‘]|["`“「{<\[=：]|:(?!\d)""", re.IGNORECASE)
_LABEL = re.compile(r"^(?:\w*(?:error|exception): )+", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\n|\\n")
_SOLE_SENTENCE = re.compile(r'(?:\{\s*"(?:error|detail|msg)"\s*:\s*|^)"((?:[^"\\]|\\.)+)"(?=\s*(?:[,}]|$))')
_ERROR_CODE = re.compile(r"[a-z]+(?:_[a-z]+)+")
_RULE_BYTES = 10  # anything shorter would match too many other failures


def for_journal(incident: Incident) -> str:
    text = incident.excerpt[:_READ_CHARS]
    if incident.handler == "retry":
        return masked(_sentence(text), is_error=True)[:MESSAGE_CHARS]
    return masked(_from_a_boundary(text)).strip()[:SAMPLE_CHARS]


def for_log(incident: Incident) -> str:
    """Nothing of a sample. A provider may quote the model or the user, so its message stops where that could begin."""
    if incident.handler != "retry":
        return ""
    message = _LABEL.sub("", _sentence(_LINE_BREAK.sub(": ", incident.excerpt[:_READ_CHARS].strip())))
    own = _QUOTATION.split(message, maxsplit=1)[0]
    return masked(own if own == message else f"{own.rstrip()}…")[:MESSAGE_CHARS]


def as_rule(excerpt: str) -> str:
    """The longest stretch that still reads as the provider wrote it, if that can tell this failure from others."""
    stretch = max(excerpt.split(MASK), key=len).strip()
    return stretch if stretch == excerpt or len(stretch.encode()) >= _RULE_BYTES else ""


def _sentence(message: str) -> str:
    """The provider's own sentence is no quotation, although JSON has it in quotes."""
    text = wording(message)
    return sole[1] if (sole := _SOLE_SENTENCE.search(text)) else text


def masked(text: str, *, is_error: bool = False) -> str:
    """An error is read less strictly: `upstream: no worker left` is no YAML, and a code may be all that it says."""

    def in_value(value: re.Match[str]) -> str:
        if value["name"] or (is_error and _ERROR_CODE.fullmatch(value[0].strip(f": {_QUOTES}"))):
            return value[0]
        return _mask_tokens(value[0], is_value=True)

    text = _VALUE.sub(in_value, redact(text))  # known keys go first: some are spelled in letters alone
    if not is_error:
        text = _YAML_ENTRY.sub(lambda entry: entry[1] + _mask_tokens(entry[2], is_value=True), text)
    return _MASKS.sub(MASK, _mask_tokens(text, is_value=False))


def _mask_tokens(text: str, *, is_value: bool) -> str:
    return _TOKEN.sub(lambda token: _mask(token[0], is_value=is_value), text)


def _mask(token: str, *, is_value: bool) -> str:
    core = _CORE.search(token)
    if not core or core[0] == MASK.strip("[]"):
        return token
    if is_value:
        harmless = len(core[0]) <= _SHORT_VALUE or core[0].lower() in _LITERALS
    else:
        harmless = len(core[0]) <= _SHORT or all(map(_is_word, re.split(r"[-_./'’]+", core[0])))
    return token if harmless else f"{token[: core.start()]}{MASK}{token[core.end() :]}"


def _is_word(letters: str) -> bool:
    if not letters.isascii():  # other scripts may have no spaces, and keys are not written in them
        return not re.search("[0-9]", letters)
    parts = _HUMP.sub(lambda hump: f" {hump[0]}", letters).split()
    return letters.isalpha() and all(
        len(part) <= _LONGEST_WORD and (part.islower() or part.isupper() or _HUMP.fullmatch(part)) for part in parts
    )


def _from_a_boundary(sample: str) -> str:
    """A sample starts anywhere, perhaps inside a value. It repeats, so what is skipped comes round again."""
    for boundary in _BOUNDARIES:
        if found := boundary.search(sample.rstrip()):
            return sample[found.end() :]
    return sample
