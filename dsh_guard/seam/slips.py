"""Ways in which a piece stops being the file: it stands in for content, or spells it as the call's JSON would."""

import re

_ELLIPSIS = r"(?:\.{3}|…)"
_LEFT_OUT = (
    r"(?:rest|remainder) of (?:the |your )?(?:\w+ )?(?:file|code|content|document|implementation|class|script|data)|"
    r"(?:remaining|other|more|existing|previous|rest)\b[^\n.]{0,40}"
    r"\b(?:unchanged|omitted|(?:go(?:es)?|continues?) here|as before|the same (?:way|pattern)|similarly)|"
    r"for brevity|and so on\W*$|to be continued|(?:omitted|truncated|continued|unchanged)\W*$|"
    r"(?:其余|其他|剩余|以下|后续|此处).{0,12}(?:略|不变|同上|类似|相同)|以此类推|未完待续"
)
_ASIDE = r"(?:#|//|\{?/\*|<!--|--|;|%|[*_]{0,2}[\[(（【<])"
# An aside, in a comment or in brackets, that begins with an ellipsis or says that something is left out.
_PLACEHOLDER = re.compile(
    rf"^[ \t]*+(?:{_ASIDE}[ \t]*+(?:{_ELLIPSIS}|(?:\w++,? ){{0,3}}(?:{_LEFT_OUT}))"
    rf"|{_ELLIPSIS}++(?:（|[ \t]++(?:[(\[]|\d*+ ?(?:{_LEFT_OUT}|more|etc)))).*",
    re.IGNORECASE | re.MULTILINE,
)
_TRAILS_OFF = re.compile(rf"\n(?:{_ELLIPSIS}++|[| ]*+{_ELLIPSIS}[|,. …]*[|,][|,. …]*+)\Z")
_QUOTED = re.compile(r"""\\[^n]|"(?:[^"\\]|\\.)*+"?|(?<!\w\w)'(?:[^'\\]|\\.){0,200}+'|`(?:[^`\\]|\\.){0,400}+`""")
_LOOKED_AT = 500_000  # characters, at the end of the piece and before it
_MANY_BREAKS = 3


def has_slipped(before: str, rest: str) -> bool:
    """What the file did before the cap is its own habit, and no slip."""
    start = max(before.rfind("\n") + 1, len(before) - 200)
    earlier, piece = before[max(0, start - _LOOKED_AT) : start], (before[start:] + rest)[-_LOOKED_AT:]
    return _leaves_out(earlier, piece) or _is_escaped(earlier, piece) or _changes_line_ends(earlier, rest)


def _leaves_out(earlier: str, piece: str) -> bool:
    asides = {found[0].strip() for found in _PLACEHOLDER.finditer(piece)}
    habits = {found[0].strip() for found in _PLACEHOLDER.finditer(earlier)} if asides else set()
    return bool(asides - habits or _TRAILS_OFF.search(piece.rstrip()[-200:]))


def _breaks(line: str) -> int:
    """Line breaks that are spelt out, and stand in no string."""
    return _QUOTED.sub("", line).count("\\n") if "\\n" in line else 0


def _is_escaped(earlier: str, piece: str) -> bool:
    if piece.count('"') == piece.count('\\"') > 1 and '\\"' not in earlier:
        return True
    breaks = [_breaks(line) for line in piece.rstrip().split("\n")]
    # A model that slips seldom finds back, so on the last line one is enough.
    most = max(count if count >= _MANY_BREAKS else breaks[-1] for count in breaks)
    return most > 0 and most > max(map(_breaks, earlier.split("\n")))


def _changes_line_ends(earlier: str, rest: str) -> bool:
    return earlier.count("\r\n") == earlier.count("\n") > 0 and rest.count("\n", 1) > rest.count("\r\n")
