"""Where to trim: at the end of a whole line, sentence or record, so that the model can go on with the next."""

import re

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.shape import TEMPLATE_TAG

_BEHIND = 200
_LONG_LINE = 200  # on average; longer lines are paragraphs
_LINE_OPENING = re.compile(r"[ \t>]*(?:[-*+•|]|[(（]?\w{1,5}[.)）、])?[ \t]*")
_LINE_START = re.compile(r"^([ \t]*)(\S+)", re.MULTILINE)
_GOES_ON = re.compile(r"[)\]}]|</|(?:else|elif|except|finally|end|fi|done)\b")  # a line that belongs to those above
_SENTENCE_END = re.compile(r"""(?<!\d)[.!?]["'”’)*]*(?: +|\n+)|[。！？।۔؟]["”’）」]*\n*|\n+""")
_RECORD_END = re.compile(r"[}\]], ?|; ?")
_WORD_END = re.compile(r"[ ,] ?")
_LAST_TAG = re.compile(rf"(?:{TEMPLATE_TAG.pattern})\s*\Z")


def whole_end(context: Context, position: int, reach: float) -> int:
    """The best place to stop from `position` on, within one round of the loop, which is `reach` long."""
    text = context.recent(context.end - position + _BEHIND)
    origin = context.end - len(text)
    at = position - origin
    if at < 0 or context.channel == "tool-args":  # a call is dropped whole
        return position
    limit = at + round(reach) + 2
    line = text.rfind("\n", 0, at) + 1
    breaks = text.count("\n", at, limit)
    if breaks and (context.verbatim or reach <= breaks * _LONG_LINE):
        at = line if _LINE_OPENING.fullmatch(text, line, at) and (line or not origin) else at
        at = _outermost_line(text, at, limit)
    else:
        at = _next_end(text, at, limit)
    while not context.verbatim and (tag := _LAST_TAG.search(text, 0, at)):
        at = tag.start()
    return origin + at


def _outermost_line(text: str, at: int, limit: int) -> int:
    """The start of the least indented line, so that what stays ends with a whole statement or entry."""
    lines = [line for line in _LINE_START.finditer(text, at, limit + _LONG_LINE) if line.start() <= limit]
    best = min(lines, key=lambda line: (bool(_GOES_ON.match(line[2])), len(line[1])), default=None)
    return best.start() if best else text.index("\n", at) + 1


def _next_end(text: str, at: int, limit: int) -> int:
    for ends in (_SENTENCE_END, _RECORD_END, _WORD_END):
        for end in ends.finditer(text, max(0, at - 4), limit):
            if end.end() >= at:
                return end.end()
    return at
