"""A continuation that repeats nothing up to the text's end. It is joined as it comes, unless it plainly starts anew."""

import re
from dataclasses import dataclass

from dsh_guard.detect.shape import weight
from dsh_guard.language import HAN
from dsh_guard.protocol import Join
from dsh_guard.seam.head import Head
from dsh_guard.seam.layout import Layout, indent_of

_SAME_START = 12  # weight
_LONGEST_ROW = 400
_RECENT = 4000
_SENTENCE_SEEN = 32

_WHOLE_UNITS = re.compile(r".*(?:\n|[.!?] |[。！？])", re.DOTALL)
_NEW_BLOCK = re.compile(r"#{1,6} \S|(?:[-*]|\d{1,2}\.) (?:\*\*|[A-Z][a-z])")
_NEW_SENTENCE = re.compile(r"(?:\*\*)?([A-Z][a-z]+|I|A)(?:['’][a-z]+)?(?:[,!]? [a-z]|[,!] )")
_FULL_SENTENCE = re.compile(r"([A-Z][a-z]+|I|A)(?:['’][a-z]+)?(?:[,!]? [a-z']+){3}")
_LAST_WORD = re.compile(r"(?<=\s)(?:[a-z]{2,}|a|\d+)\Z")
_CLAUSE_END = re.compile(r"\w[.!?,;:]\Z")
_CHINESE_OPENERS = ("首先", "其次", "接下来", "然后", "另外", "此外", "最后", "总之", "综上所述", "总的来说", "好的")


@dataclass(frozen=True)
class Diverged:
    """The model began to repeat the text and then left it."""

    apart: Join  # keeps both, visibly apart


def set_apart(layout: Layout, skip: int = 0) -> Join:
    if not layout.in_mid_line:
        return Join(skip, drop=len(layout.fragment))
    return Join(skip, "\n" if layout.in_lines else "\n\n")


def after_the_block(layout: Layout) -> Join:
    if not layout.fence:
        return set_apart(layout)
    newline = "\n" if layout.in_mid_line else ""
    return Join(insert=f"{newline}{layout.fence['marker']}\n\n")


def left(layout: Layout, head: Head, at: int, start: int) -> Join | Diverged | None:
    """Whether the head begins like the text at `start`, and then goes another way or stops."""
    old, lead = layout.ink[start:].lstrip(), head.blanks(at)
    if "\n" in lead and start > 0:
        return None  # a new line, and lines may well begin alike
    shared = old[: head.shared(at + len(lead), old)]
    end = at + len(lead) + len(shared)
    if weight(shared) < _SAME_START:
        return None
    if head.final and not head.text[end:].strip() and not is_like_others(layout, shared):
        return Join(len(head.text))
    if layout.fence and start <= layout.fence.start() < len(layout.ink) - len(old) + len(shared):
        return Diverged(after_the_block(layout))
    if not layout.in_mid_line or "\n" in lead:
        return None
    whole = _WHOLE_UNITS.match(shared) if not layout.in_lines else re.match(r"(?s).*\n", shared)
    return Diverged(set_apart(layout, at + len(lead) + whole.end() if whole else at))


def is_like_others(layout: Layout, words: str) -> bool:
    return layout.text.count(words) > 1


def begins_a_sentence(layout: Layout, head: Head, at: int) -> bool:
    """Whether a sentence of several words follows a small letter with no blank between, and makes no known name."""
    if not layout.text[-1:].islower() or not head.peek(at, 1).isupper():
        return False
    sentence = _FULL_SENTENCE.match(head.peek(at, _SENTENCE_SEEN))
    word = re.search(r"[A-Za-z]*\Z", layout.fragment[-_SENTENCE_SEEN:])
    return bool(sentence and word and word[0].islower() and word[0] + sentence[1] not in layout.text)


def _prose_separator(layout: Layout, head: Head, at: int) -> str:
    end, first = layout.fragment[-_SENTENCE_SEEN:], head.peek(at, 1)
    if layout.fragment.count("`") % 2:
        return ""
    if re.match(f"[{HAN}]", end[-1]) and any(head.has(at, f"{word}，") for word in _CHINESE_OPENERS):
        return "\n\n"
    if layout.blanks or not (first.isupper() or first.isdigit() or first in "#*-"):
        return ""
    start = head.line(at, _SENTENCE_SEEN)
    if _NEW_BLOCK.match(start) and end[-1].isalpha():
        return "\n\n"
    if not (sentence := _NEW_SENTENCE.match(start)):
        return ""
    if _CLAUSE_END.search(end):
        return "" if end[-4:] + sentence[1] in layout.text else " "
    # "Java" + "Script", "AP" + "I" and "i" + "Phone" are one word each.
    word = _LAST_WORD.search(end)
    return "\n\n" if word and word[0] + sentence[1] not in layout.text else ""


def _separator(layout: Layout, head: Head, at: int) -> str:
    if head.peek(at, 1).isspace() or at == len(head.text):
        return ""
    if head.has(at, layout.fence["marker"] if layout.fence else "```") and layout.fragment.strip(" \t`~"):
        return "\n" if layout.fence or not layout.blanks else ""
    if layout.header and head.has(at, "|"):
        columns = layout.header.partition("\n")[0].count("|")
        return "\n" if head.line(at, _LONGEST_ROW).count("|") >= columns else ""
    if layout.fence:
        return "\n" if begins_a_sentence(layout, head, at) else ""
    return _prose_separator(layout, head, at)


def _indented(layout: Layout, head: Head, at: int) -> Join:
    """The text stops in a line's indentation. Does the head bring all of it, or the rest?"""
    ours, theirs = layout.fragment, indent_of(head.blanks(at))
    if not ours or not theirs:
        return Join(at)
    known = {indent_of(line) for line in layout.text[-_RECENT : layout.line_start].splitlines() if line.strip()}
    if (theirs in known) != (ours + theirs in known) and (len(theirs) > 1 or theirs == ours):
        whole = theirs in known
    else:
        whole = len(theirs) > len(ours) or (theirs == ours != " ")
    return Join(at, drop=len(ours) if whole else 0)


def as_it_comes(layout: Layout, head: Head, at: int) -> Join:
    return Join(at, _separator(layout, head, at)) if layout.in_mid_line else _indented(layout, head, at)
