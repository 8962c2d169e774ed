"""Tells a call that leaked as text from markup that is being shown, quoted or explained.

Markup in the open is a leak. In a code fence, and as bare JSON, it is one only if it is the whole reply or the
model has just said that it would act. What the user asked to see, or what was copied, is never one.
"""

import re
from itertools import islice

from dsh_guard.detect.endings import request
from dsh_guard.detect.endings.consent import awaits_answer
from dsh_guard.detect.endings.dialects import CLOSING, OPENING
from dsh_guard.detect.endings.ending import Ending, Leak
from dsh_guard.detect.endings.handover import hands_over
from dsh_guard.detect.endings.intent import leads_to_action
from dsh_guard.detect.endings.markup import read_calls
from dsh_guard.detect.endings.originals import Originals
from dsh_guard.detect.endings.prose import TAIL, own_words, phrases, sentences
from dsh_guard.seam.layout import open_fence

_REACH = 16_000  # a longer reply is searched whole only if markup shows this near its end
_MOST_OPENINGS = 20  # a reply that shows more is about markup
_LEAD_IN = 400
_JSON_HEAD = 400

_MID_SENTENCE = re.compile(r"""(?:[`"'“(（]|[^\W\d_] ?|^ {4,}.*|^\s*>.*)\Z""")
_EXAMPLE = phrases(
    r"\b(?:example|for instance|like (?:this|so)|looks? like|contains?|says|would)\b",
    r"例如|示例|比如|形如|格式|内容|(?<!我)会(?:发|输出|生成|这样)",
)
_BLOCK_HEADER = re.compile(r"(?:```\w*|^json)\s*\Z", re.MULTILINE)

_JSON_START = re.compile(r'(?:^|(?<=[:：.。] )|(?<=[：。]))(?:\[\s{0,20})?\{\s*+"', re.MULTILINE)
_NAMED = re.compile(r'"(?:name|tool|tool_name|function|action|recipient_name)"\s*:\s*"(?:functions\.)?([\w.-]+)"')
_ARGUMENTS = re.compile(
    r'"(?:arguments|parameters|args|params|input|action_input)"\s*:(?!\s*\{\s*"(?:type|properties)")'
)
_ENVELOPE = re.compile(r'\{\s*"(?:tool_calls?|function_call|tool_uses?|tool|tool_name|action)"\s*:')
_TODO_LIST = re.compile(r'\{\s*"todos"\s*:\s*\[\s*\{\s*"content"')
_TOOL_KEY = re.compile(r'"(?:command|cmd|file_path|path|old_string|pattern|query|prompt)"\s*:')
# Ways to write a call that only the name of an offered tool gives away. The first group holds that name.
_WRITTEN_CALLS = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"\[?(?:functions\.)?([\w.]+)\((?:\w+ ?=|\{).*\)\]?",
        r"<(\w+)>\s*<\w+>.*</\1>",
        r'<(\w+) \w+=".*(?:/>|</\1>)',
        r'(?:>>>|call:|functions\.)?([\w.-]+)(?::\d+)?\s?\{\s*"?\w+"?:.*\}',  # the server dropped the special tokens
    )
)


def leak_in_text(ending: Ending, answer_start: int) -> Leak | None:
    text = ending.text
    start = _markup_start(text, answer_start)
    if start is not None:
        return _leak(ending, Leak("text", start))
    start = _json_start(ending, text, answer_start)
    if start is None:
        start = _written_call_start(ending)
    return None if start is None else _leak(ending, Leak("text", start))


def leak_in_thinking(ending: Ending) -> Leak | None:
    """Thinking drafts calls and drops them again, so only one that ends it counts."""
    thinking = ending.thinking
    if not thinking[-TAIL:].rstrip().endswith((">", "}")):
        return None
    start = _markup_start(thinking, 0)
    if start is None:
        start = _json_start(ending, thinking, 0)
    return None if start is None else _leak(ending, Leak("reasoning", start))


def _leak(ending: Ending, found: Leak) -> Leak | None:
    text = ending.text if found.channel == "text" else ending.thinking
    if request.asks_for(request.MARKUP, ending.prompt) or _is_example(text, found.start):
        return None
    lead_in = _lead_in(text, 0, found.start)
    # Thinking asks the user nothing.
    if found.channel == "text" and awaits_answer(lead_in):
        return None
    forbidden = request.asks_for(request.NO_ACTION, ending.prompt)
    if forbidden and not leads_to_action(lead_in):
        return None
    rest = text[found.start :].rstrip()
    after = "" if CLOSING.search(rest[-100:]) else _words_after(rest)
    originals = Originals((ending.prompt, *ending.sources))
    if awaits_answer(own_words(after)) or hands_over(own_words(after)):
        return None
    if originals.contain(rest.removesuffix(after) or rest):
        return None
    calls = [] if forbidden or _is_fenced(text, found.start) else read_calls(rest)
    if all(call.name in ending.tools and not originals.resemble(markup) for call, markup in calls):
        return Leak(found.channel, found.start, [call for call, _ in calls])
    return found


def _markup_start(text: str, begin: int) -> int | None:
    closing = CLOSING.search(text[-100:].rstrip())
    if not closing and not OPENING.search(text, max(begin, len(text) - _REACH)):
        return None
    for opening in islice(OPENING.finditer(text, begin), _MOST_OPENINGS):
        start = opening.start()
        if _is_mentioned(text, start, closed=bool(closing)):
            continue
        if not _is_fenced(text, start) or _is_introduced(text, begin, start):
            return start
    if closing and open_fence(text) is None:
        start = text.rindex(closing[0])
        return None if _is_mentioned(text, start, closed=False) else start
    return None


def _is_fenced(text: str, start: int) -> bool:
    return open_fence(text[:start]) is not None


def _is_mentioned(text: str, start: int, *, closed: bool) -> bool:
    """In a quotation, or as a word of a sentence. A whole call may follow a word directly, if it ends the reply."""
    line = text[max(0, start - _LEAD_IN) : start].rpartition("\n")[2]
    if line.count("`") % 2:
        return True
    within = _MID_SENTENCE.search(line)
    return within is not None and not (closed and within[0][0].isalpha())


def _is_introduced(text: str, begin: int, start: int) -> bool:
    """It opens the reply, or follows the model's word that it will act; and it is not part of a longer program."""
    before = _lead_in(text, begin, start)
    if before and not leads_to_action(before):
        return False
    fence = open_fence(text[:start])
    return fence is None or not text[fence.end() : start].strip()


def _is_example(text: str, start: int) -> bool:
    last = "".join(sentences(_lead_in(text, 0, start))[-1:])
    return bool(_EXAMPLE.search(last)) and not leads_to_action(last)


def _lead_in(text: str, begin: int, start: int) -> str:
    return own_words(_BLOCK_HEADER.sub("", text[max(begin, start - _LEAD_IN) : start].rstrip()))


def _json_start(ending: Ending, text: str, begin: int) -> int | None:
    for found in islice(_JSON_START.finditer(text, max(begin, len(text) - _REACH)), _MOST_OPENINGS):
        start = found.start()
        head = text[start : start + _JSON_HEAD]
        named = _NAMED.search(head)
        offered = bool(_TODO_LIST.match(head)) or (named is not None and named[1] in ending.tools)
        wanted = request.JSON_REPLY if offered else request.JSON
        if request.asks_for(wanted, ending.prompt) and not (offered and _lead_in(text, begin, start)):
            continue
        is_call = offered or _ENVELOPE.match(head) or (named and _ARGUMENTS.search(head))
        # Arguments with no name are too like any other JSON to count unless they end the reply.
        is_arguments = _TOOL_KEY.search(head) and not _words_after(text).strip()
        if (is_call or is_arguments) and _is_introduced(text, begin, start):
            return start
    return None


def _written_call_start(ending: Ending) -> int | None:
    """`read(file_path="a")` or `<read><file_path>a</file_path></read>` as the last paragraph."""
    paragraph = ending.text[-TAIL:].rstrip().rpartition("\n\n")[2]
    for candidate in (paragraph, paragraph.rpartition("\n")[2]):
        if any((call := form.fullmatch(candidate)) and call[1] in ending.tools for form in _WRITTEN_CALLS):
            start = ending.text.rindex(candidate)
            return start if _is_introduced(ending.text, 0, start) else None
    return None


def _words_after(markup: str) -> str:
    """What follows the last bracket that closes a line."""
    return re.split(r"[>}\]][ \t`]*+(?:\n|\Z)", markup[-TAIL:])[-1].lstrip("`\n ")
