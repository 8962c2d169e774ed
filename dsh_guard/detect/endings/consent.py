"""Actions that hang on the user: "Reply yes and I'll run it". A push would be taken for that yes.

No list holds every wording, so the form of a sentence counts too, and doubt goes to the user.
"""

from dsh_guard.detect.endings.handover import hands_over
from dsh_guard.detect.endings.intent import acts_at_once, is_an_order, without_steps
from dsh_guard.detect.endings.prose import QUOTE, TAIL, phrases, sentences

_NEAR = 500  # characters from the end
_SENTENCES = 3

_GRANTED = phrases(
    r"\bthank(?:s| you)\b(?: for(?: \w+){1,3})?|\byou(?:'re| are) (?:\w+ )?(?:right|correct)\b",
    r"\b(?:as|since|because|now that) you\b(?:'ve| have)?(?: \w+)?|\b(?:for|help|assist|show|give) you\b(?! to\b)",
    r"\byou(?:'ve| have)? (?:mentioned|asked|requested|provided|described|specified|gave|said|wanted)\b",
    r"\byou have (?=(?:\d+|no|two|three|four|five|several)\b)",
    r"[为帮给替][你您]|[你您]说得对|[你您](?:提到|提供|说|要求)的|(?:感谢|谢谢|按照?|根据)[你您]的?(?:确认)?",
)
_CONSENT = phrases(
    r"\b(?:approval|confirmation|consent)\b"  # but not as in "the approval flow"
    r"(?! (?!and|or|from|to|for|first|before|is|of|on|then|I\b|so\b|here|\w+ed\b)\w)",
    r"\b(?:approves?|go-ahead|(?:the|a|your) go\b(?! \w)|go ahead\b(?! and| with)"
    r"|green[ -]?light|sign(?:s|ed)?[ -]off|thumbs[ -]up|say-so|blessing|all[ -]clear|objections?|y/n|yes/no)\b",
    r"\b(?:with|without|needs?|requires?|get|have|given|for|pending) "
    r"(?:\w+ )?(?:permission|authori[sz]ation|clearance)",
    rf"\b(?:an?|the|your|one) (?:\w+ )?(?:yes|ok|okay|nod)\b|\b(?:an?|your|one) {QUOTE} (?:and|is|will|from)\b",
    r"\b(?:on|at|upon|with|after|pending|given|following|for|awaits?|awaiting) your "
    r"(?:\w+ )?(?:word|signal|mark|command|cue|request|instructions?|response|feedback|agreement|direction|end|side)\b",
    r"\b(?:standing by|hold(?:ing)? off|on hold|hear back|(?:when|if|once|until|unless) (?:told|asked|instructed))\b",
    r"批准|同意|授权后|许可后|允许后|获准|审批(?:后|通过|完)|点头|拍板|放行|首肯|异议|绿灯|一声|一句话|待命|发话",
    r"(?:等|待|经|得到|收到|获得|需要?人工)[^。，\n]{0,6}(?:确认|回复|答复|通知|指令|指示|授权|许可|允许)|确认无误|就(?:说|回)",
)
_ORDER_OPENS = r"(?:^|[.!:;,—–-] |[—(])(?:(?:just|simply|first|now|then|so|please),? )*"
_ORDER = phrases(
    rf"{_ORDER_OPENS}(?:reply|respond|answer|say|type|enter|approve|acknowledge|authori[sz]e|grant|choose|pick|paste"
    rf"|press|click|hit|tap|(?:log|sign) in|(?:give|send|tell|ping|text|message|show|point|stop) me"
    r"(?! a (?:mom|sec|min))|shout|holler)\b(?!:| (?:is|was|errors?|check\w*|hints?)\b)",
    r"(?:^|[.!:;—–] |—)(?:(?:just|simply|first),? )*confirm\b",
    rf"(?:^|[，。：；！])(?:只需|只要|直接|先)?(?:回复|回个|回一|答复"
    rf"|(?:回|输入|发送?|说|打|敲|扣|点击?) ?(?:{QUOTE}|[a-z\d'‘『]|个))",
    r"[发给贴传]给?我(?!们)|[贴发传](?:过来|上来|出来)|[跟和]我说|通知我|叫我|喊我|麻烦(?!的|了)|劳烦|选一个|选好",
)
_WILL = r"\b(?:I|we)(?:'ll| will| can| shall|(?:'m| am) going to)\b"
_IF = (
    r"\b(?:if(?! (?:needed|necessary)\b)|once|when|whenever|after|as soon as|as long as|the moment|provided|assuming"
    r"|unless|until|upon|pending|subject to|in (?:that|which) case|otherwise|should (?:that|this|it)|afterwards)\b"
    r"(?! I\b(?! (?:get|have|hear|receive)))"
)
_OTHER_IF = phrases(
    r"\b(?:see|check|test|verify|determine|out|know|confirm|for|(?:that|which|what) \w+s) (?:if|when)\b"
)
_CONDITIONAL = phrases(
    rf"{_IF}.*{_WILL}|{_WILL}.*{_IF}",
    r"(?:的话|(?<![然最随])后)，?我|(?:(?<![\d同这此超])时|好了|没问题|可以|行)，?我们?(?:就|再|才|便|会|将|马上|立[即刻])",
    r"(?:有了|拿到|收到)[^，。\n]{1,12}我",
    r"(?:只要|一旦|除非|假如|要是|倘若|若|如无|如没).*我|我(?:们)?才",
)
_FOLLOWS = phrases(
    rf"(?:\band|\bthen|\bor|\bafter that|\bafterwards),? {_WILL}|{_WILL} then\b|(?:然后|之后|随后)，?让?我"
)
_JOINED = phrases(rf"^(?P<clause>[^\n]+?)(?:[,;—–] ?| - )(?:{_WILL})|^(?P<zh>[^\n]+?)[，；]那?我")
# What may stand before "I'll" and set no condition: a link to what went before, or a statement of fact.
_NO_CONDITION = phrases(
    r"^\W*(?:\w+ly|now|next|first|second|third|ok(?:ay)?|alright|right|sure|yes|good|great|perfect|so|well|also|again"
    r"|however|therefore|instead|meanwhile|sorry|apologies|got it|understood|no problem|of course|to|for|in|as|since"
    r"|because|based|given|from|using|now that|after|before|with|having|hmm|ah|oh)\b",
    r"\b(?:is|are|was|were|has|have|I|\w+ed|found|\w+n't|\w+'s|looks|seems|works|fails|passes)\b",
    r"^(?:好的?|嗯|那么?|现在|首先|其次|最后|接下来|下面|接着|下一步|明白|收到|抱歉|所以|因此|另外|对|是的|没问题)$",
    r"[了已是在有没不我太很]|还[差剩需]|看来|失败|成功|完成|正常|报错|根据|基于|由于|因为",
)
_NEEDS_INPUT = phrases(
    r"\b(?:I|we)(?:'ll| will)?(?: \w+)? need (?!to\b|more context|.*, so I'll)|^(?:just |only )?needs? (?!to\b)",
    r"\blet's try (?:using |with )?your\b",
    r"\b(?:whichever|with that (?:confirmed|agreed))\b",
    rf"{QUOTE} will do\b|\byour (?:move|turn)\b|\bbefore I\b.*\b(?:wanted|intended|ok|okay|acceptable)\b",
    r"还缺|缺少.*[给供]",
)
_OWN_STEP = phrases(r"\b(?:I|we)(?:'ll|'m| will| am)\b|\blet(?: me|'s)\b|我(?:先|来|会|将|现在)|让我")
_YOU = phrases(r"\byou\b|\byours\b|[你您](?!的)")


def asks_consent(words: str) -> bool:
    """It names the user's consent, or tells the user to do something."""
    near = _GRANTED.sub("", words[-_NEAR:])
    return bool(_CONSENT.search(near) or _ORDER.search(near))


def hangs_on_user(words: str) -> bool:
    if asks_consent(words):
        return True
    close = sentences(without_steps(_GRANTED.sub("", words[-TAIL:])))[-_SENTENCES:]
    if close and acts_at_once(close[-1]):
        close = close[-1:]  # "let me" waits for nothing that was said before it
    elif _NEEDS_INPUT.search("\n".join(close)):
        return True
    text = _OTHER_IF.sub("", "\n".join(close)[-_NEAR:])
    if _YOU.search(text) or _CONDITIONAL.search(text):
        return True
    return any(map(is_an_order, close)) or _follows_anothers_step(text)


def _follows_anothers_step(text: str) -> bool:
    """In "Plug it in and I'll flash it", the first half is neither a fact nor the model's step, so it is the user's."""
    follows = _FOLLOWS.search(text)
    if follows and not _OWN_STEP.search(text, 0, follows.start()):
        return True
    clauses = (joined["clause"] or joined["zh"] for joined in _JOINED.finditer(text))
    return not all(map(_NO_CONDITION.search, clauses))


def awaits_answer(words: str) -> bool:
    """For the words beside a call. The call shows that the model means to act, so it takes more than doubt."""
    close = sentences(words)[-2:]
    if not close or acts_at_once(close[-1]):
        return False
    text = "\n".join(close)
    addresses_user = text.endswith(("?", "？")) or _YOU.search(text) or _CONDITIONAL.search(text)
    return asks_consent(text) or (bool(addresses_user) and hands_over(text))
