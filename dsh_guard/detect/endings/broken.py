"""Text that plainly stops halfway. A missing full stop shows nothing: lists, paths and short answers have none."""

import re

from dsh_guard.detect.endings.prose import TAIL
from dsh_guard.language import HAN
from dsh_guard.seam.layout import open_fence

SENTENCE_END = re.compile(r"""[.!?。！？][\s"'”’」)）*_]*\Z""")

_SHORTEST_CLAUSE = 3  # words
_LONG_SENTENCE = 10
_WORD = re.compile(rf"[A-Za-z']+|[{HAN}]{{1,2}}")
_NEVER_LAST = re.compile(
    r"(?:(?<=[\w,`)%] )(?:the|an|and|or|but|because|whose|than|your|our|their|its|my|such as|e\.g\.|whether|unless)"
    r"|\b(?:is|was|as|with|for|in|of|to|be|has|have|need|needs|add|create|use) a(?<!is a)|\b(?:this|it|there) is a"
    r"|, (?:which|so|that)|[,，、(（]"
    r"|因为|但是|并且|以及|而且|如果|所以|然后|或者|例如|比如|从而|由于|一个|[，\s`](?:和|与|把|将|并|而|在|从)"
    r"|(?:需要|应该|应当|必须|可以|建议)(?:先|再)?(?:在|把|将|从|向|对))\Z"
)
# These can end a sentence ("what it is for"), so they count only after full stops, or in a long sentence.
_SELDOM_LAST = re.compile(
    r"(?:(?<=[\w,`] )(?:a|of|to|with|for|from|into|by|at|as|is|are|was|were|be|that|which|when|if|will|can|should"
    r"|would|must|has|have|I|we|I'll)|需要|应该|包括|就是|在于|对于|用于|导致)\Z"
)
_FULL_STOP = re.compile(r"[a-z`)][.!?]\s|[。！？]")
_NOT_PROSE = re.compile(r"\s*(?:[-*•>#|]|\d+[.)、])|    |\t")
_BARE_MARKER = re.compile(r"(\d{1,2})([.)、])(?: \*\*| `\w*)?")
_MARKDOWN = re.compile(r"\n\n#{2,4} [^\n]+\n+(?:[-|] |\d\. )|\n(?:- |\d\. )?\*\*[^*\n]+\*\*")
_CODE_SPAN = re.compile(r"`[^`]*`")
_LEFT_OPEN = re.compile(r"(?:^|\s)(?:`[^`\s][^`]*|\*\*[^\W\d][^*]*|\([A-Za-z][^()]*)\Z|（[^（）]*\Z")


def stops_in_code(text: str) -> bool:
    fence = open_fence(text) if "```" in text or "~~~" in text else None
    if fence is None:
        return False
    tail = text[max(fence.end(), len(text) - TAIL) :].rstrip()
    if not fence["language"].strip():
        # With no language it may be a stray mark, or the outer end of nested blocks, and what follows is prose.
        return bool(tail) and not SENTENCE_END.search(tail[-20:]) and not tail.endswith("```")
    forgot_to_close = fence["language"].strip() not in ("md", "markdown") and _MARKDOWN.search(tail)
    return not (forgot_to_close or tail.endswith("```"))


def _last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]


def stops_in_a_sentence(text: str) -> bool:
    tail = text[-TAIL:].rstrip()
    before, _, line = tail.rpartition("\n")
    if line.startswith("|"):
        rows = before.rpartition("\n\n")[2].split("\n")[1:]
        return before.endswith("|") and line.count("|") < min(row.count("|") for row in rows or [before])
    if marker := _BARE_MARKER.fullmatch(line):
        return f"\n{int(marker[1]) - 1}{marker[2]}" in f"\n{before}" and bool(_WORD.search(_last_line(before)))
    if SENTENCE_END.search(line[-20:]) or len(_WORD.findall(line)) < _SHORTEST_CLAUSE or "```" in line:
        return False
    if _NEVER_LAST.search(line[-20:]) or _LEFT_OPEN.search(_CODE_SPAN.sub("code", line)):
        return True
    is_formal = _FULL_STOP.search(tail) or (line[0].isupper() and len(_WORD.findall(line)) >= _LONG_SENTENCE)
    return bool(_SELDOM_LAST.search(line[-20:]) and is_formal) and not _NOT_PROSE.match(line)
