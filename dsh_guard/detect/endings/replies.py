"""Three questions about a reply that recovery asks on its way."""

import re

from dsh_guard.detect.endings.broken import SENTENCE_END
from dsh_guard.detect.endings.dialects import OPENING
from dsh_guard.detect.endings.ending import Ending
from dsh_guard.detect.endings.intent import leads_to_action
from dsh_guard.detect.endings.judge import unfinished
from dsh_guard.detect.endings.prose import TAIL, own_words, phrases, sentences
from dsh_guard.seam.layout import open_fence

_CLOSED_BLOCK = re.compile(r"\n(?:```|~~~)\Z")
# A stop that may belong to a number, a list marker, an abbreviation or a file name.
_DOUBTFUL_STOP = re.compile(r"(?:\d|\.|\b(?:e\.g|i\.e|vs|Mrs?|Ms|Dr|[A-Z]))\.\Z")
_DELIBERATION = phrases(
    r"\bthe user\b|\b(?:I|we) (?:should|need to|must|have to)\b|^(?:hmm|wait|maybe|need to)\b|\blet me (?!know)",
    r"\b(?:I'll|I will) (?:answer|reply|respond|say|tell|give|provide|explain|summari[sz]e)\b",
    r"用户(?:想|要|问|希望|让|说|的问题|需要)|我(?:应该|需要|得)|^(?:嗯|等等)|让我|我来(?:回答|总结)",
)
_LONGEST_REPEAT = 20_000  # beyond this only an exact copy is known for one
_WORDS_GIVEN = r"(?:answer|reply|response|message|text|script|draft|plan|example|json|markup|snippet|translation)"
# Each must end its clause: "nothing else" signs off, and "nothing else calls it" is an answer.
_SIGN_OFFS = (
    r"\bnothing(?: more| else| further| left| remains)+|\b(?:nothing|anything)(?: \w+){0,2} to (?:add|do|continue)",
    r"\bno (?:further|more|other|additional|remaining) (?:tool )?(?:action|step|work|change|call|tool|task)s?",
    r"\bno (?:tool|tool call|call|action)s?(?= (?:is|are|was|were|needed|required|necessary)\b)",
    r"\bno need (?:to (?:call|use|run) (?:a|any) tools?|for (?:a|any) tool(?: call)?s?)",
    r"\b(?:is|are|was|been|I'm|I am|all|already) (?:\w+ )?(?:done|completed?|finished|given|answered|provided)",
    r"^(?:done|finished|completed?|all set)|\b(?:task|work) (?:complete|done|finished)",
    rf"\b(?:that's|that is|that was) (?:all|it|everything)|\b{_WORDS_GIVEN} (?:above )?(?:stands|is final)",
    rf"\b{_WORDS_GIVEN}(?: you (?:asked for|requested))? (?:is|was) (?:\w+ )?above",
    rf"^(?:that|this|it|the above) (?:is|was) (?:the|my) (?:whole|full|complete|final|entire) {_WORDS_GIVEN}",
    rf"^(?:that|this|it) (?:is|was) (?:just|only) (?:an example|an illustration|part of the {_WORDS_GIVEN})",
    r"\bI(?:'ve| have) (?:already )?(?:finished|completed|answered)(?: (?:it|(?:the|your|my) \w+))?",
    r"\bas (?:stated|said|above)|\bsee above",
    r"(?:没有?|无)(?:什么|其他|其它|更多|别的|需要|要|可|进一步|额外|再|任何)+的?(?:补充|内容|操作|工作|事情?|做|步骤"
    r"|修改|继续|添加)(?:的(?:内容|地方|事情?)?)?|没有补充",
    r"(?:无需|不需要|不用|不必)(?:再|进一步|额外|其他|任何)*的?(?:补充|操作|继续|修改|(?:调用|使用)(?:任何)?工具|工具调用)",
    r"已经?(?:全部|都)?(?:完成|结束|给出|回答|做完|写好|写完|完整)|^(?:全部|任务)?完成|完毕|就这些|是完整的",
    r"^(?:以上|上面)(?:就是|即为?|是)[^是]{0,12}|如上(?:所述|所示)?|见上文?|(?:内容|回答|答案|脚本|文案|^)就?在上[面方文]",
)
_SIGN_OFF = phrases(
    rf"(?:{'|'.join(_SIGN_OFFS)})"
    r"(?: (?:is|are|was|were|needed|required|necessary|remains?|left|here|now|above|already|to (?:do|add|take|make)"
    r"|for (?:this|that|now)(?: task| request)?|on my (?:end|side)|from me|as (?:is|written|requested)))*了?$"
)
_YES_OR_NO = re.compile(r"\W*(?:yes|no|right|是的?)\W*\Z", re.IGNORECASE)
_COURTESY = phrases(
    r"^(?:ok(?:ay)?|yes|no|right|understood|sure|thanks|thank you|sorry)$|\blet me know\b|\bfeel free\b",
    r"^if you(?: need| have| want|'d like)",
    r"^(?:好的?|是的|明白|收到|谢谢)$|^如果?[你您]?还?[有需]|随时|告诉我",
)
_CLAUSE_BREAK = re.compile(r"[.,;:!?]+(?:\s|\Z)|[\n。，；：！？—…]| and (?=no |nothing |there )")
_NEWS = phrases(
    r"\b(?:but|however|except|not|failed|fails|because)\b|n't\b(?! have anything)|[`/\d]|但|不过|除了|失败|未|因为"
)
_LONGEST_CLAUSE = 70
_NOT_WORD = re.compile(r"\W+")


def reads_as_whole(text: str) -> bool:
    """It plainly ended. Strict, for this alone tells a whole reply from a dropped connection."""
    end = text[-100:].rstrip()
    if not (SENTENCE_END.search(end) or _CLOSED_BLOCK.search(end)) or _DOUBTFUL_STOP.search(end):
        return False
    return open_fence(text) is None and unfinished(Ending(text, calls_before=1)) is None


def reads_as_answer(thinking: str) -> bool:
    """Thinking that closes by addressing the user, not by planning a call or a reply."""
    words = own_words(thinking)
    if not words or OPENING.search(thinking[-TAIL:]) or unfinished(Ending(thinking, calls_before=1)):
        return False
    close = "\n".join(sentences(words)[-2:])
    return not (_DELIBERATION.search(close) or leads_to_action(close) or adds_nothing(thinking, ""))


def adds_nothing(reply: str, earlier: str) -> bool:
    """Every clause only signs off or repeats the earlier answer. In doubt it is new, so that nothing is lost."""
    if not reply.strip() or reply.strip() == earlier.strip():
        return True
    if len(reply) > _LONGEST_REPEAT or _YES_OR_NO.match(reply):
        return False
    said = set(_clauses(earlier[-_LONGEST_REPEAT:]))
    return all(clause in said or _signs_off(clause) for clause in _clauses(reply))


def _clauses(text: str) -> list[str]:
    parts = _CLAUSE_BREAK.split(text.replace("’", "'").replace("**", "").lower())
    return [" ".join(part.split()) for part in parts if _NOT_WORD.sub("", part)]


def _signs_off(clause: str) -> bool:
    if len(clause) > _LONGEST_CLAUSE or _NEWS.search(clause):
        return False
    return bool(_SIGN_OFF.search(clause) or _COURTESY.search(clause))
