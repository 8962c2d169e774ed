"""A gateway's error message, sent with status 200 as if the model had said it."""

import re

from dsh_guard.detect.endings import request
from dsh_guard.detect.endings.ending import Ending
from dsh_guard.detect.endings.prose import phrases

_LONGEST = 500
_SOURCE_ENDS = 4000  # a tool reports its failure at the start or the end of its result

# Only troubles that pass, since the reaction is to ask again.
_TROUBLE = phrases(
    r"\btime(?:d)?[ _-]?out\b|\brate[ _-]?limit|\btoo many requests\b|overloaded|\b(?:at|over|no) capacity\b",
    r"\bhigh (?:demand|traffic|load)\b|\b(?:server|service|system|model) (?:is )?(?:\w+ )?(?:busy|unavailable)\b",
    r"\b(?:internal|server|upstream|network|connection|provider|stream)[ _]"
    r"(?:server |connect )?(?:error|fail\w+|reset|closed)",
    r"\bbad gateway\b|\btemporarily unavailable\b|\bresource[ _]exhausted\b|\bsomething went wrong\b",
    r"\ban (?:\w+ )?error (?:has )?occurred\b|\bno available (?:channel|provider|account)|\bfetch failed\b",
    r"超时|繁忙|过于频繁|限流|负载|过载|暂时?不可用|内部错误|(?:服务|网络|系统|上游|连接)器?(?:异常|错误|中断"
    r"|失败)|无可用渠道",
)
_MARKS = r"\A[ *\[【(⚠️❌]{0,5}"
_LABEL = phrases(
    rf"{_MARKS}(?:(?:api|llm|http|proxy|upstream|provider|gateway|stream|server) ?)?error(?: code)?(?: ?\d+)? ?[:\]]",
    rf"{_MARKS}(?:http )?(?:429|5\d\d)(?: [a-z]+){{0,3}}(?::| -)|{_MARKS}(?:错误|请求失败|请求错误)[:：\]】]",
    r"\Aupstream connect error\b|\A(?:<[^<>]+>\s*)*<title>5\d\d ",  # a proxy's own words, or its page
    r'\A\{\s*(?:"type":\s*"error",\s*)?"error":',
)
_PLEA = phrases(
    r"\b(?:please (?:try again|retry)|(?:try again|retry) (?:later|shortly|in a)|retry your request)",
    r"(?:稍后|稍候)(?:再|重)试|请重试",
)
_OWN_VOICE = phrases(
    r"\bI\b|\byou (?:can|should)\b(?! retry your request)|\bbecause\b|\bmeans\b|`|\n\n|我(?!们)|建议|因为|表示"
)
_CLAUSE_END = re.compile(r"[.,;!。，；！]")
_LONGEST_CLAUSE = 60


def is_provider_error(ending: Ending) -> bool:
    if len(ending.text) > _LONGEST:
        return False
    text = ending.text.strip()
    trouble = _TROUBLE.search(text)
    if not trouble or _OWN_VOICE.search(text) or text in ending.prompt:
        return False
    if request.asks_for(request.WORDING, ending.prompt) or _is_reported(trouble[0].lower(), ending):
        return False
    if text.startswith(("{", "<")) and request.asks_for(request.SAMPLE_ERROR, ending.prompt):
        return False
    if _LABEL.search(text):
        return True
    opening = _CLAUSE_END.split(text.removeprefix("Sorry,").removeprefix("抱歉，"), maxsplit=1)[0]
    if _PLEA.search(text):
        return len(opening) <= _LONGEST_CLAUSE and bool(_TROUBLE.search(opening))
    only_trouble = not re.search(
        r"[^\W\d]", re.sub(r"(?i)\b(?:request|exceeded|reached)\b", "", text.replace(trouble[0], ""))
    )
    return only_trouble and " " in text and not request.asks_for(request.ABOUT_ERRORS, ending.prompt)


def _is_reported(trouble: str, ending: Ending) -> bool:
    """The model may be passing on what its last tool said."""
    return any(trouble in (result[:_SOURCE_ENDS] + result[-_SOURCE_ENDS:]).lower() for result in ending.sources)
