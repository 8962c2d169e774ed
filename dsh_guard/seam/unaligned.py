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
_DEEP = 4  # blanks; fewer also stand between the columns of a line

_WHOLE_LINES = re.compile(r".*\n", re.DOTALL)
_WHOLE_SENTENCES = re.compile(r".*(?:\n|[.!?] |[。！？])", re.DOTALL)
_NEW_BLOCK = re.compile(r"#{1,6} \S|(?:[-*]|\d{1,2}\.) (?:\*\*|[A-Z][a-z])")
_NEW_SENTENCE = re.compile(r"(?:\*\*)?([A-Z][a-z]+|I|A)(?:['’][a-z]+)?(?:[,!]? [a-z]|[,!] )")
_FULL_SENTENCE = re.compile(r"([A-Z][a-z]+|I|A)(?:['’][a-z]+)?(?:[,!]? [a-z']+){3}")
_FIRST_WORD = re.compile(r"\s*\w+\W")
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
    if lead and not layout.ink.startswith(lead, start) and (start > 0 or "\n" not in lead):
        return None  # the next word or line, and those may well begin alike
    shared = old[: head.shared(at + len(lead), old)]
    end = at + len(lead) + len(shared)
    if weight(shared) < _SAME_START or old.find(shared, 1) > 0:
        return None
    if start == 0 and not head.peek(end + len(head.blanks(end)), 1):
        return Join(len(head.text))  # it started over and got no further
    if layout.fence and start <= layout.fence.start() < len(layout.ink) - len(old) + len(shared):
        return Diverged(after_the_block(layout))
    if not layout.in_mid_line or "\n" in lead:
        return None
    whole = (_WHOLE_LINES if layout.in_lines else _WHOLE_SENTENCES).match(shared)
    return Diverged(set_apart(layout, at + len(lead) + whole.end() if whole else at))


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
    if not ours or len(theirs) <= 1:  # tokenizers leave the last blank to the word
        return Join(at)
    known = {indent_of(line) for line in layout.text[-_RECENT : layout.line_start].splitlines() if line.strip()}
    is_clear = (theirs in known) != (ours + theirs in known)
    whole = theirs in known if is_clear else len(theirs) >= len(ours)
    return Join(at, drop=len(ours) if whole else 0)


def _restarts_the_line(layout: Layout, head: Head, at: int, *, reopened: bool) -> bool:
    """Whether code comes with the unfinished line's indentation or, behind a new fence, with its first word."""
    indent = indent_of(layout.fragment)
    if len(indent) >= _DEEP and head.blanks(at) == indent and head.peek(at + len(indent), 1).isalpha():
        return True
    word = _FIRST_WORD.match(layout.fragment)
    return reopened and word is not None and head.has(at, word[0])


def as_it_comes(layout: Layout, head: Head, at: int, *, reopened: bool = False) -> Join | Diverged:
    if not layout.in_mid_line:
        return _indented(layout, head, at)
    if layout.fence and _restarts_the_line(layout, head, at, reopened=reopened):
        return Diverged(set_apart(layout, at))
    return Join(at, _separator(layout, head, at))


def as_new_matter(layout: Layout, head: Head, at: int) -> Join | Diverged:
    """What follows a loop does not complete the loop's line, so in code it brings all of its indentation."""
    is_indented = len(indent_of(head.blanks(at)).expandtabs()) > 1
    if not layout.in_mid_line or (layout.in_lines and is_indented):
        return set_apart(layout, at)
    return as_it_comes(layout, head, at)
