"""The rest of a file, out of a plain reply. Where the reply leaves any doubt, there is none."""

import re

from dsh_guard.language import HAN
from dsh_guard.protocol import Join
from dsh_guard.seam.file_end import is_whole
from dsh_guard.seam.layout import FENCE, open_fence
from dsh_guard.seam.seam import Seam, wrapper_of
from dsh_guard.seam.slips import has_slipped

_WRAPPER = re.compile(
    r"\s*+(?P<remark>[^\n`~]++(?:`[^\n`]++`[^\n`]*+)*+\s*+)?(?P<fence>(?:`{3,}+|~{3,}+)[\w+#.-]*+\s*+)?"
)
_REMARK = re.compile(rf"[A-Z{HAN}].*")
_SENTENCE = re.compile(rf"^[(*_]*+(?:[A-Z][a-z']*+,? [^\n]*[.!?:]|[{HAN}][^\n]*[。！？：])[)*_]*$", re.MULTILINE)
_SIGN_OFF = re.compile(
    r"let me know|hope (?:this|that)|feel free|would you like|shall I|"
    r"\bI(?:'ve| have) (?:now )?(?:writ|comp|fini|cont)|"
    r"\b(?:that|this)(?:'s| is| was) (?:all|it|the (?:rest|end))\b|\b(?:that|this) (?:completes|concludes|finishes)|"
    r"\b(?:file|document|content|script) (?:is|has been|should) (?:now|complete|finished|written|done)|"
    r"(?:rest|end|remainder) of (?:the )?file|to be continued|^\W*(?:done|continued)\W*$|"
    r"以上(?:就)?是|希望(?:这|对)|如(?:果|有|需).{0,12}(?:告诉我|告知)|已(?:经)?(?:写完|补全)|文件.{0,6}(?:完成|结束)|未完待续",
    re.IGNORECASE,
)
_MORE_TO_COME = re.compile(
    r"continue|next (?:part|message|reply|piece)|omit|brevity|truncat|remaining|未完|省略|继续|下一(?:部分|条|段)",
    re.IGNORECASE,
)
_BACKTICKS = re.compile(r"^[ \t]*+```", re.MULTILINE)
_LONGEST_REMARK = 600
_CONTEXT = 1500  # a file that had a sentence this shortly before may well end in one


def _unfenced(seam: Seam, rest: str, marker: str, *, capped: bool) -> str | None:
    """The wrapper's closing fence must be the only line that could be it."""
    line_start = seam.before.rfind("\n") + 1
    fragment = seam.before[line_start:]
    fences = [fence for fence in FENCE.finditer(fragment + rest) if fence["marker"].startswith(marker)]
    if capped:
        half_a_fence = rest.rstrip(marker[0]).endswith("\n") and rest.endswith(marker[0])
        return None if fences or half_a_fence else rest
    inner = open_fence(seam.before)
    if len(fences) != 1 or fences[0]["language"].strip() or (inner and inner["marker"].startswith(marker)):
        return None
    text = fragment + rest
    return None if _MORE_TO_COME.search(text, fences[0].end()) else text[len(fragment) : fences[0].start()]


def _may_end_in_a_remark(seam: Seam, rest: str) -> bool:
    """Without a fence nothing marks the file's end. A sign-off gives a remark away, and so does prose after code."""
    text = seam.before + rest
    if len(_BACKTICKS.findall(text)) % 2:  # it closes a fence that an earlier reply opened
        return True
    end = max(len(seam.before) - len(seam.quote), len(text) - _LONGEST_REMARK)
    last_paragraph = text.rstrip()[end:].rpartition("\n\n")[2]
    if any(_SIGN_OFF.search(line) for line in last_paragraph.splitlines() if _REMARK.match(line.lstrip("(*_["))):
        return True
    sentence = _SENTENCE.search(text, end)
    earlier = text.rfind("\n", 0, max(0, end - _CONTEXT)) + 1
    return sentence is not None and not _SENTENCE.search(text, earlier, sentence.start())


def file_rest(seam: Seam, reply: str, *, capped: bool, path: str = "") -> str | None:
    """The exact text to append to the file. `capped` says that the reply hit the cap, so that more will follow."""
    join = seam.join(reply, final=True)
    if not isinstance(join, Join):
        return None
    lead = reply[: join.skip - len(seam.quote.lstrip())]
    wrapper = _WRAPPER.fullmatch(wrapper_of(seam, lead))
    if not wrapper or (wrapper["remark"] and not _is_remark(wrapper["remark"], lead)):
        return None
    rest: str | None = reply[join.skip :]
    if wrapper["fence"]:
        fence = open_fence(lead)
        rest = _unfenced(seam, reply[join.skip :], fence["marker"], capped=capped) if fence else None
    elif not capped and (wrapper["remark"] or _may_end_in_a_remark(seam, reply[join.skip :])):
        return None
    # A model that only echoes the quote has not shown that the file ends there.
    if not rest or rest.isspace() or has_slipped(seam.before, rest):
        return None
    return rest if capped or is_whole(seam.before + rest, path, fenced=bool(wrapper["fence"])) else None


def _is_remark(text: str, lead: str) -> bool:
    """A sentence on a line of its own. Anything else is a version of the file that differs from ours."""
    return bool(_REMARK.match(text)) and "\n" in lead.lstrip()
