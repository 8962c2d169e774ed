"""Joins a continuation to the text before it.

Real models seldom go on in mid-word. They repeat the last line, start over, reopen a code fence or
begin a new sentence. The note therefore quotes an anchor, the unfinished tail, and asks the model to
begin by repeating it. Only that anchor or an unambiguous overlap is dropped; without one, the
continuation is joined as it comes.
"""

import re
from itertools import product, takewhile
from os.path import commonprefix

from dsh_guard.detect.shape import weight
from dsh_guard.language import HAN
from dsh_guard.protocol import Join, More

_ANCHOR = 24  # weight
_LONGEST_ANCHOR = 240
_ROW = 100
_LONG_OVERLAP = 20  # weight
_SAME_START = 16  # weight of a shared sentence that shows a model starting over
_OPENING = 20  # sentences
_LOOKAHEAD = 48  # characters needed to see a fence or a preamble, and what follows it
_PREAMBLE = 160

_FENCE = re.compile(r"^[ \t]*(`{3,}+|~{3,}+)([^`\n]*+)$", re.MULTILINE)
_OPENING_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})([\w+#.-]*)[ \t]*\n")
_LEAD_IN = re.compile(r"\s*(?:(?:\.\.\.|…+) ?|[\"“])")
_MAY_BE_PREAMBLE = re.compile(
    r"\s*(?:sure|ok|certainly|of course|here|continuing|i apolog|i'll|i will|sorry|write the|"
    r"好的|继续|抱歉|以下|请接着)",
    re.I,
)
_PARAGRAPH = re.compile(rf"\s*[^\n]{{1,{_PREAMBLE}}}\n\s*\n")
_ABOUT_CONTINUING = re.compile(
    r"(?:left|cut) off|continu(?:e\.|ation)|(?:rest|remaining part) of (?:the|my|your) (?:answer|re)|接着|被截断|续写"
)
_SENTENCES = re.compile(r"(?<=[.!?] )|(?<=[。！？\n])")
_SENTENCE_START = re.compile(r"(?:(?<=[.!?] )|(?<=[。！？]))\S")
_UNIT_START = re.compile(rf"(?<=\s)\S|(?<=[{HAN}，。；：、！？]).")
_NEW_BLOCK = re.compile(r"#{1,6} \S|(?:[-*]|\d{1,2}\.) (?:\*\*|[A-Z][a-z])|```\w")
_NEW_SENTENCE = re.compile(r"(?:\*\*)?(?:[A-Z][a-z]+(?:['’][a-z]+)?[ ,:!]|I['’ ]|A [a-z])")
_STATEMENT = re.compile(r"(?:import|from|def|class|function|return|const|let|var|print)\b|#|//")
_EXPLANATION = re.compile(r"[A-Z][a-z']*,?(?: [a-z']+,?){4}")
_TEXT_IN_CODE = re.compile(r"""[#"'`]|//|--""")
_PROGRAM_LANGUAGES = {"python", "bash", "sh", "js", "javascript", "ts", "typescript", "java", "c", "cpp", "go", "rust"}
_CHINESE_OPENER = re.compile(r"(?:首先|其次|接下来|然后|另外|此外|最后|总之|综上所述|总的来说|好的|下面)[，,]")
_COMMON_OPENER = re.compile(r"(?:The|This|That|These|It|In|If|Next|Then|Now|Here|We|You|I|A|To|For|Finally|Also)\b")
_FINISHED = re.compile(r"""(?:[.!?。！？…|]|```)[\s"'”’)）*_]*$""")


def _open_fence(text: str) -> int | None:
    """Where the code begins, if `text` ends inside a fence."""
    opened: re.Match[str] | None = None
    for fence in _FENCE.finditer(text):
        if opened is None:
            opened = fence
        elif fence[1].startswith(opened[1]) and not fence[2].strip():
            opened = None
    return opened.end() if opened else None


def _table_header(text: str) -> str:
    """The header and its rule, if `text` ends inside a table."""
    rows = list(takewhile(lambda line: line.lstrip().startswith("|"), reversed(text.rstrip().split("\n"))))
    return f"{rows[-1]}\n{rows[-2]}\n" if len(rows) > 2 and not rows[-2].strip("|-: ") else ""


def looks_finished(text: str) -> bool:
    return bool(_FINISHED.search(text[-20:])) and _open_fence(text) is None


def _is_repetitive(before: str, overlap: str) -> bool:
    """Whether the text ends in repeats, so that more of the same may be meant rather than an overlap."""
    core, text = overlap.strip(), before.rstrip()
    earlier = text.rfind(core, max(0, len(text) - 2 * len(core) - 8), len(text) - 1)
    gap = text[earlier + len(core) : len(text) - len(core)] if earlier >= 0 else "no repeat"
    period = core.find(core[: (len(core) + 1) // 2], 1)
    return not gap.strip(" \t\n,;") or (period > 0 and core[period:] == core[:-period])


def anchor_of(text: str) -> tuple[str, bool]:
    """The tail to quote, and whether it is distinctive enough for the model to be asked to repeat it."""
    tail = text[-_LONGEST_ANCHOR:]
    lines = [0] * (tail == text) + [newline.end() for newline in re.finditer(r"\n(?=\s*\S)", tail)]
    last_line = lines[-1] if lines else 0
    # Models take up a whole line or sentence most readily. Only a very long one is quoted from a word on.
    long_line = len(tail) - last_line > _ROW
    sentences, words = (
        [start.start() for start in starts.finditer(tail, last_line)] * long_line
        for starts in (_SENTENCE_START, _UNIT_START)
    )
    for start in (*sorted({*lines, *sentences}, reverse=True), *reversed(words)):
        quote = tail[start:]
        core = quote.strip()
        one_row = core.startswith("|") and "\n" not in core  # the next row might look just the same
        long_enough = (weight(core) >= _ANCHOR and not one_row) or quote == text
        if long_enough and tail.find(core) == tail.rfind(core) and not _is_repetitive(text, quote):
            return quote, True
    return tail[-_ROW:], False


def _overlap(before: str, head: str) -> int:
    """The length of the longest start of `head` with which `before` ends."""
    start = max(0, len(before) - len(head))
    probe = head[:_LONG_OVERLAP]
    while probe and (start := before.find(probe, start)) >= 0:
        if head.startswith(before[start:]):
            return len(before) - start
        if _is_repetitive(before[: start + len(probe)], probe):
            break  # it would be refused anyway, and a long run has a match at every period
        start += 1
    return next((n for n in range(min(_LONG_OVERLAP, len(head)), 0, -1) if before.endswith(head[:n])), 0)


def _is_convincing(before: str, head: str, size: int) -> bool:
    overlap, lead = head[:size], before[: len(before) - size]
    if not overlap.strip() or _is_repetitive(before, overlap):
        return False
    # The rest of a row and the start of an identical one look like an overlap from mid-line to the same column.
    earlier_line, _, last_line = before[lead.rfind("\n") + 1 :].partition("\n")
    if last_line and earlier_line.startswith(last_line) and not lead.rstrip(" \t").endswith("\n") and lead:
        return False
    if weight(overlap) >= _LONG_OVERLAP:
        return True
    # A short one must be the whole of an unfinished line, clause or word.
    if not lead or lead.rstrip(" \t").endswith("\n"):
        return len(overlap.strip()) >= 3 and not overlap.strip().isdigit()
    if re.match(f"[{HAN}]{{2}}", overlap):
        return size >= 4 or lead[-1] in "，。；：、！？"
    whole_word = not head[size : size + 1].isalpha()
    return lead[-1].isspace() and overlap.replace(" ", "").isalpha() and size >= (2 if whole_word else 3)


def _separator(before: str, head: str, *, in_fence: bool, reopened: bool) -> str:
    last_line = before[before.rfind("\n") + 1 :]
    if not last_line.strip() or not head or head[0].isspace():
        return ""
    if in_fence:
        first_word = re.match(r"\w*", head)
        like_earlier_line = first_word and first_word[0] and re.search(rf"^\s*{first_word[0]}\b", before[-4000:], re.M)
        new_line = last_line[-1] in "){}];:," or _STATEMENT.match(head) or like_earlier_line
        return "\n" if (reopened and new_line) or head.startswith("```") else ""
    if last_line.lstrip().startswith("|"):
        if _EXPLANATION.match(head) and not last_line[-1].isspace():
            return "\n\n"
        header = _table_header(before)
        whole_row = header and head.partition("\n")[0].count("|") >= header.partition("\n")[0].count("|")
        return "\n" if whole_row and head.startswith("|") else ""
    if last_line.count("`") % 2:
        return ""
    if _NEW_BLOCK.match(head) and re.search(r"[^\s#*\d-]$", last_line):
        return "\n\n"
    if _CHINESE_OPENER.match(head) and re.match(f"[{HAN}]", last_line[-1]):
        return "\n\n"
    if not (sentence := _NEW_SENTENCE.match(head)):
        return ""
    if re.search(r"\w[.!?,;:]$", last_line):
        return " "
    if not (word := re.search(r"[^\W_]+$", last_line[-40:])) or word[0] + sentence[0][:-1] in before:
        return ""
    # "Java" + "Script" and "i" + "Phone" are one word.
    one_word = not word[0].islower() or (len(word[0]) == 1 and word[0] != "a")
    return "" if one_word and not _COMMON_OPENER.match(head) else "\n\n"


class Seam:
    def __init__(self, before: str, anchor: str) -> None:
        self._before, self._anchor = before, anchor.strip()
        self._code_start, self._header = _open_fence(before), _table_header(before)

    def join(self, head: str, *, final: bool) -> Join | More:
        """Decide from the continuation's first characters, or ask for more of them."""
        needed = _LOOKAHEAD + 2 * len(self._header)
        if not final and len(head) < needed:
            return More(needed)
        answer = self._align(head, final=final)
        # An overlap that takes up the whole head may go on, if only by a blank.
        return More(len(head) + 1) if isinstance(answer, Join) and answer.skip >= len(head) and not final else answer

    def _align(self, head: str, *, final: bool) -> Join | More:
        in_fence = self._code_start is not None
        preamble = _PARAGRAPH.match(head) if _MAY_BE_PREAMBLE.match(head) else None
        body = preamble.end() if preamble else 0
        fence = _OPENING_FENCE.match(head, body) if in_fence else None
        starts = dict.fromkeys((0, *(found.end() for found in (_LEAD_IN.match(head), preamble, fence) if found)))
        header = head.find(self._header, body, body + len(self._header) + 2) if self._header else -1
        rows = header + len(self._header) if header >= 0 else 0
        starts[rows] = None
        for start in starts:
            if joined := self._on_overlap(head, start, final=final):
                return joined
        if joined := self._after_preamble(head, final=final):
            return joined
        for start, origin in product(starts, dict.fromkeys((0, self._code_start or 0))):
            if joined := self._on_restart(head, start, origin, final=final):
                return joined
        # A bare fence at the start of a line closes the block; one that names a language opens it again.
        reopened = fence.end() if fence and fence[1] else 0
        about_continuing = _ABOUT_CONTINUING.search(head, 0, body)
        # "Here is the updated script:" begins a block of its own, and an explanation belongs in none.
        if not about_continuing and ((preamble and fence) or self._leaves_code(head)):
            return Join(insert=("" if self._before.endswith("\n") else "\n") + "```\n\n")
        skip = reopened or rows or (body if about_continuing else 0)
        return Join(skip, _separator(self._before, head[skip:], in_fence=in_fence, reopened=reopened > 0))

    def _leaves_code(self, head: str) -> bool:
        if self._code_start is None or not _EXPLANATION.match(head):
            return False
        code = self._before[self._code_start :]
        language = self._before[: self._code_start].rpartition("`")[2].strip().lower()
        in_text = _TEXT_IN_CODE.search(code.rpartition("\n")[2]) or code.count('"""') % 2 or "<<" in code
        return language in _PROGRAM_LANGUAGES and not in_text and code.rfind("/*") <= code.rfind("*/")

    def _on_overlap(self, head: str, start: int, *, final: bool) -> Join | More | None:
        rest = head[start:].lstrip()
        before = self._before.rstrip()
        if self._anchor and rest[: len(self._anchor)].lower() == self._anchor.lower():
            return self._through(head, len(head) - len(rest) + len(self._anchor))
        if not final and self._anchor.lower().startswith(rest.lower()):
            return More(len(head) + max(1, len(self._anchor) - len(rest)))
        # The head so far may be the beginning of a longer overlap.
        if not final and rest in before[:-1] and not _is_repetitive(before, before[-len(rest) :]):
            return More(len(head) + max(8, min(len(head), len(before) - before.rfind(rest) - len(rest))))
        size = _overlap(before, rest)
        after = rest[size:].lstrip()[:size]
        if size and not final and len(after) < size and rest.startswith(after):
            return More(len(head) + size - len(after))
        # Text that the continuation itself goes on repeating is meant.
        if size and after != rest[:size] and _is_convincing(before, rest, size):
            # "had" + " had" is a new word; only blanks that open a line may stand before a short overlap.
            certain = weight(rest[:size]) >= _LONG_OVERLAP or self._opens_line(size)
            touching = head[start:] == rest and before == self._before
            return self._through(head, len(head) - len(rest) + size) if certain or touching else None
        if final and weight(rest) >= _LONG_OVERLAP and before.lstrip().startswith(rest.rstrip()):
            return Join(len(head))  # it started over, and got no further
        return None

    def _opens_line(self, size: int) -> bool:
        lead = self._before.rstrip()[:-size].rstrip(" \t")
        return not lead or lead.endswith("\n")

    def _through(self, head: str, end: int) -> Join:
        """Skip the head up to `end`, and the blanks after it that the text already has."""
        blanks = self._before[len(self._before.rstrip()) :]
        shared = len(commonprefix([blanks, head[end : end + len(blanks)]]))
        own_blanks = head[end + shared : end + shared + 1].isspace()
        return Join(end + shared, drop=len(blanks) - shared if own_blanks else 0)

    def _after_preamble(self, head: str, *, final: bool) -> Join | More | None:
        """Aligns on the anchor behind a few words such as "Sure, continuing:"."""
        if not _MAY_BE_PREAMBLE.match(head):
            return None
        reach = _PREAMBLE + max(len(self._anchor), _LOOKAHEAD)
        if weight(self._anchor) >= _ANCHOR and (found := head.find(self._anchor, 0, reach)) >= 0:
            return self._through(head, found + len(self._anchor))
        return More(reach) if not final and len(head) < reach else None

    def _on_restart(self, head: str, start: int, origin: int, *, final: bool) -> Join | More | None:
        """The model began the answer or its code block again, and then put it differently."""
        old, new = self._before[origin:].lstrip(), head[start:].lstrip()
        shared, begins = len(commonprefix([old, new])), len(head) - len(new)
        *sentences, unfinished = _SENTENCES.split(old[:shared])
        # Records may all begin alike, so only a whole line or sentence that stands once shows a restart.
        if not any(weight(each) >= _SAME_START and old.count(each) == 1 for each in sentences[:_OPENING]):
            return None
        if len(new) >= len(old):  # the new version has overtaken the old
            return Join(begins + shared, drop=len(old) - shared)
        if not final:
            return More(begins + len(old))
        return Join(begins + shared - len(unfinished), "" if self._before.endswith("\n") else "\n\n")
