"""What models put before a continuation: a remark, a quotation mark, the code fence or the table's header again."""

import re
from dataclasses import dataclass

from dsh_guard.seam.head import Head
from dsh_guard.seam.layout import FENCE, Layout

_LONGEST_REMARK = 160
_LONGEST_FENCE = 40
_MARKS = ("...", "……", "…", '"', "“", ":\n\n", "：\n\n")  # the colons are the end of the note
_REMARK_WORDS = (
    *("Sure", "OK", "Ok", "Certainly", "Of course", "Here", "Continuing", "Sorry", "I apolog", "I'll", "I will"),
    *("Write the", "好的", "继续", "抱歉", "以下", "请接着"),
)
_ABOUT_CONTINUING = re.compile(
    r"(?:left|cut) off|[Cc]ontinu(?:e[.:]|ing:|ation)|(?:rest|remaining part) of (?:the|my|your) (?:answer|re)|"
    r"接着|被截断|续写"
)


@dataclass(frozen=True)
class Opening:
    starts: tuple[int, ...]  # where the text proper might begin, if a repeat there bears it out
    sure: int  # what is no part of the answer in any case
    reopened: bool  # the code fence is part of that
    new_block: bool  # a remark announces a code block of its own


def _remark_end(head: Head) -> int:
    at = len(head.blanks(0))
    if not any(head.has(at, word) for word in _REMARK_WORDS):
        return 0
    line = head.line(at, _LONGEST_REMARK)
    if not line.endswith("\n"):
        return 0
    end = at + len(line)
    return end + head.blanks(end).rfind("\n") + 1


def _fence_at(head: Head, at: int) -> tuple[re.Match[str] | None, int]:
    at += len(head.blanks(at))
    if not (head.has(at, "```") or head.has(at, "~~~")):
        return None, 0
    line = head.line(at, _LONGEST_FENCE)
    return FENCE.match(line) if line.endswith("\n") else None, at + len(line)


def _reopens(fence: re.Match[str], opened: re.Match[str]) -> bool:
    """A bare fence closes the block, and one for another language may be the content of a Markdown block."""
    language, earlier = fence["language"].strip(), opened["language"].strip()
    return bool(language) and fence["marker"] == opened["marker"] and earlier not in {"markdown", "md"} - {language}


def opening_of(head: Head, layout: Layout) -> Opening:
    first = len(head.blanks(0))
    starts = [first + len(mark) for mark in _MARKS if head.has(first, mark)]
    sure, new_block = 0, False
    if body := _remark_end(head):
        starts.append(body)
        if _ABOUT_CONTINUING.search(head.text, 0, body) and head.text.endswith("\n\n", 0, body):
            sure = body
    fence, code = _fence_at(head, body)
    if fence:
        starts.append(code)
        if layout.fence and _reopens(fence, layout.fence):
            new_block = body != sure
            sure = sure if new_block else code
    header = body + len(head.blanks(body))
    if layout.header and head.has(header, layout.header.lstrip()):
        starts.append(header + len(layout.header.lstrip()))
        sure = starts[-1] if body == sure and not layout.fence else sure
    return Opening(tuple(starts), sure, sure == code > 0, new_block)
