"""The user's own rules: literal text, compared without case, spacing, request ids or timestamps."""

import re
from collections.abc import Iterable

from dsh_guard.settings.schema import Rule
from dsh_guard.storage.redact import redact

_REQUEST_ID = re.compile(
    # A short "error id" is the provider's number for the kind of error, which is what a rule is about.
    r"""\(?["']?(?<![a-z])(?:(?:request|trace|correlation|log|ray)[ _-]?id["']?(?: ?[:=：] ?| (?=[\w.:-]{0,80}\d))"""
    r"""|(?:error|错误|请求)[ _-]?id["']?(?: ?[:=：] ?| )(?=["']?[\w-]{8})(?=["']?[\w-]{0,80}\d))"""
    r"""["']?[\w.:-]+["']?\)?"""
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\breq_(?=\w{0,80}\d)\w+|\b[0-9a-f]{24,}\b",
    re.IGNORECASE | re.ASCII,
)
_DATE = r"\d{4}[-/年]\d\d?[-/月]\d\d?日?|(?:[a-z]{3}, )?\d\d? [a-z]{3} \d{4}"
_TIMESTAMP = re.compile(
    rf"(?<![\d.:])(?:(?:(?:{_DATE})(?:t| | at )?\d\d?:\d\d(?::\d\d)?|\d\d?:\d\d:\d\d)(?:[.,]\d+)?(?:z|[+-]\d\d:?\d\d)?"
    r"|\b1\d{9}(?:\d{3})?\b)",
    re.IGNORECASE | re.ASCII,
)
_BODY_MESSAGE = re.compile(r'"message"\s*:\s*"((?:[^"\\]|\\.)*)"')
_PREFIX = re.compile(r"^(?:\d{3}:?|unknown:|server_error:)\s+", re.IGNORECASE)
_VARIES = "…"  # stands for an id or a time


def wording(message: str) -> str:
    """The provider's sentence, the same each time: no status, JSON body, request id or timestamp."""
    inner = _BODY_MESSAGE.search(message)
    text = inner[1].replace('\\"', '"').replace("\\n", " ") if inner else _PREFIX.sub("", message.strip())
    text = _REQUEST_ID.sub("", " ".join(text.split()))
    return " ".join(_TIMESTAMP.sub(_VARIES, text).replace("()", "").split())


def _folded(text: str) -> str:
    return "".join(text.casefold().split()).strip(".,。，")


def _masked(text: str) -> str:
    masked = _TIMESTAMP.sub(_VARIES, _REQUEST_ID.sub(_VARIES, " ".join(text.split())))
    return _folded(redact(masked))  # suggested rules come from the journal, where keys are already redacted


def _bare(masked: str) -> str:
    return _folded(masked.replace(_VARIES, "").replace("()", ""))


def _matches(rule: Rule, message: str, forms: tuple[str, ...]) -> bool:
    literal, masked = _folded(rule.pattern), _masked(rule.pattern)
    bare = _bare(masked)
    if bare and bare in map(_bare, forms):
        return True
    if rule.match == "exact":
        return bool(literal) and literal == message
    # The mask stays in the pattern: "failed at 10:00:00" must not shrink to "failed at" and match more than it says.
    return bool(literal and literal in message) or bool(bare and any(masked in form for form in forms))


def matching_rule(rules: Iterable[Rule], message: str, provider: str) -> Rule | None:
    scopes = ("", "*", provider.casefold())
    applicable = [rule for rule in rules if rule.enabled and rule.provider.strip().casefold() in scopes]
    if not applicable:
        return None
    folded, forms = _folded(message), (_masked(message), _masked(wording(message)))
    return next((rule for rule in applicable if _matches(rule, folded, forms)), None)
