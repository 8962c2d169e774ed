"""Takes well-known keys and tokens out of text, and leaves all else. Foreign text needs more: see excerpts.py."""

import re

MASK = "[redacted]"
_SECRET = re.compile(
    # What follows a name for a secret, if it looks like one rather than like the sentence going on.
    r"""(?P<name>(?:bearer|basic|(?:key|token|secret|password|passwd|signature|authorization|credential|密钥|令牌)s?"""
    r"""(?: provided| is)?)[\\"']*(?:\s*[:=：]\s*|\s+)(?:(?:bearer|basic) )?[\\"'<(`“‘\[]*)"""
    r"""(?:(?=[\w.~+/=*-]{0,80}\d)[a-z0-9_.~+/=*-]{8,}|[a-z0-9~+/=*]{20,})"""
    r"""|(?P<assigned>(?:password|passwd|secret|api[_-]?key)[\\"']*(?:=|[\\"']:)\s*[\\"']*)[^\s\\"'&,}]+"""
    r"|(?P<url>://)[^\s/@:]{1,200}:[^\s/@]{1,200}(?=@)"
    # Well-known prefixes, and long strings that mix letters and digits.
    r"|(?<![a-z0-9])(?:(?:sk|pk|ak|rk|gsk|hf|xai|nvapi|pplx|csk|ghp|gho|ghu|github_pat|glpat|fw|tgp)[-_][\w.*-]{8,}"
    r"|(?:AIza|AKIA|ASIA|LTAI|ya29\.|eyJ)[\w.*-]{12,}"
    r"|(?=[a-z]{0,80}\d)(?=\d{0,80}[a-z])[a-z0-9]{32,}(?:\.[a-z0-9]{8,})?)",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    return _SECRET.sub(lambda found: f"{found['name'] or found['assigned'] or found['url'] or ''}{MASK}", text)
