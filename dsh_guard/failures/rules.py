"""The user's own rules: literal text, compared without case, spacing or request ids."""

import re
from collections.abc import Iterable

from dsh_guard.settings.schema import Rule
from dsh_guard.storage.redact import redact

_REQUEST_ID = re.compile(
    r"""\(?["']?(?:request|trace|correlation|error|log|ray)[ _-]?id["']?\s*[:=：]?\s*["']?[\w.:-]+["']?\)?"""
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\breq_\w+|\b[0-9a-f]{24,}\b",
    re.IGNORECASE,
)
_BODY_MESSAGE = re.compile(r'"message"\s*:\s*"((?:[^"\\]|\\.)*)"')
_PREFIX = re.compile(r"^(?:\d{3}:?|unknown:|server_error:)\s+", re.IGNORECASE)


def wording(message: str) -> str:
    """The provider's sentence: no status, JSON body or request id around it."""
    inner = _BODY_MESSAGE.search(message)
    text = inner[1].replace('\\"', '"').replace("\\n", " ") if inner else _PREFIX.sub("", message.strip())
    return " ".join(_REQUEST_ID.sub("", text).replace("()", "").split())


def _comparable(text: str) -> str:
    # Suggested rules come from the journal, where keys are already redacted.
    return "".join(_REQUEST_ID.sub("", redact(text)).casefold().split()).replace("()", "").strip(".,。，")


def matching_rule(rules: Iterable[Rule], message: str, provider: str) -> Rule | None:
    scopes = ("", "*", provider.casefold())
    applicable = [rule for rule in rules if rule.enabled and rule.provider.strip().casefold() in scopes]
    if not applicable:
        return None
    forms = (_comparable(message), _comparable(wording(message)))
    for rule in applicable:
        pattern = _comparable(rule.pattern)
        if pattern and any(pattern == form if rule.match == "exact" else pattern in form for form in forms):
            return rule
    return None
