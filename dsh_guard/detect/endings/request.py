"""What the user asked for. A reply that gives just that is finished, however it reads."""

import re

from dsh_guard.detect.endings.prose import TAIL, phrases

_CALL = r"(?:tool|function)[ _-]?call|\bDSML\b|\bmarkup\b|chat template|工具调用|函数调用|调用格式|调用标记"
_SHOW = (
    r"\b(?:show|example|sample|explain|illustrate|print|output|give me|looks? like|format|syntax|encode|convert)"
    r"|示例|例子|展示|演示|解释|格式|什么样|写出|输出|转换"
)

MARKUP = phrases(
    rf"(?:{_SHOW})[^.\n。]{{0,80}}(?:{_CALL})",
    rf"(?:{_CALL})[^.\n。]{{0,60}}(?:{_SHOW})",
    r"\b(?:write|generate|make|draft)(?: \S+){0,4} (?:tool|function)[ _-]?call\b(?! pars| hand)",
    r"\b(?:what|how) (?:would|does|do|might|will) (?:\S+ ){1,5}(?:send|emit|output|generate|look like|call|invoke)\b",
    r"\b(?:what|which|the) (?:\S+ ){1,4}would (?:send|emit|output|generate|look like|call|invoke|make|use)\b",
    r"会(?:怎么|怎样|如何)(?:发|调用|输出|写)|会(?:发送?|发出|输出|生成|调用)(?:什么|哪|怎样)|长什么样|长啥样",
)
NO_ACTION = phrases(
    r"\b(?:do not|don['’]t|never|without|no need to) (?:actually |really )?"
    r"(?:do|run|runn|execut|call|invok|send|perform|mak|us|act|sav|writ)(?:e|ing)?"
    r"(?: (?:it|this|that|them|anything|(?:the|a|any) (?:tool|call|command|function)s?|tools)\b(?! else)|[.,!]|$)",
    r"\b(?:do not|don['’]t|without) (?:actually|really)\b",
    r"\bhypothetical|\b(?:just|only) (?:show|tell) me\b|\bno tools\b",
    r"(?:不要|别|不用|无需|不必|请勿|不)(?:真的?|真正|实际)(?:去|地)?(?:做|执行|运行|调用|发|写|保存|操作)",
    r"(?:不要|别|不用|无需|不必|请勿)(?:去)?(?:做|执行|运行|调用|动手)(?:它|任何|工具|[。，！]|$)|只(?:展示|演示|给我看)",
)
JSON_REPLY = phrases(
    r"\b(?:(?:give|show|send) me|reply|respond|answer)(?: \S+){0,4} json\b",
    r"\bjson (?:\w+ )?(?:fixture|example|sample|snippet|only)\b|\b(?:only|just) (?:the )?json\b",
    r"(?:给我|给出|回复|回答|只输出)[^。，\n]{0,20}(?<![./])json|json[^。，\n]{0,6}(?:示例|例子|样例|回复|回答)",
)
JSON = phrases(r"(?<![./\w-])json\b")
THINKING_TAGS = phrases(r"</?think", r"\bthink(?:ing)? (?:tag|block)", r"思考标签")
PLAN = phrases(
    r"\b(?:give|show|tell|send) me\b[^.\n]{0,30}\b(?:plan|steps|approach|outline)\b",
    r"\b(?:make|write|draft|propose|outline|suggest|describe|explain|lay out|come up with|what(?:'s| is| are))"
    r"(?: \S+){0,3} (?:plan|approach|strategy|next steps?|roadmap)\b",
    r"(?:^|[.:] |\b(?:just|only|please) )plan\b|\bplan (?:only|first)\b",
    r"\b(?:how|what) (?:would|will) you\b",
    r"\bwhat you(?:'d|'ll| would| will| plan| intend|(?:'re| are) (?:going|about|plan))",
    r"\bwhat (?:are you (?:going|about|planning) to|do you (?:plan|intend))\b|\bwhat(?:'s| is| comes) next\b",
    r"(?:接下来|下一步)[^。，\n]{0,6}(?:什么|怎么|干嘛)",
    r"\b(?:do not|don't) (?:\w+ ){1,4}(?:yet|until I)\b",
    r"\b(?:do not|don't) (?:do|change|run|edit|touch|execute|implement|modify) anything(?! else)",
    r"\b(?:then|and) (?:stop|pause|wait for m[ey])|\bstop (?:after|there|before)\b",
    r"\b(?:only|just) (?:do )?(?:the first|step \d)|\bone step at a time\b",
    r"(?:给|列|写|制定|做|出|说|提)[^。，\n]{0,12}(?:计划|方案|思路|步骤|规划)|(?:打算|准备|你会)(?:怎么|如何|做什么)",
    r"先(?:不要|别|不)(?:动手|改|修改|执行|写|做|实现)|只(?:做|完成)第|(?:然后|就|后)(?:停|暂停)|等我确认",
)
# Words to be delivered, in which "I" is not the agent and an error message is not an error.
WORDING = phrases(
    r"\b(?:translate|rephrase|reword|paraphrase|proofread|transcribe|role-?play|pretend|verbatim)\b",
    r"\b(?:write|draft|compose|tell|continue|finish|complete|rewrite|give|suggest)(?: \S+){0,5} "
    r"(?:story|poem|haiku|verse|lyrics|song|monologue|dialogue|diary|letter|speech|joke|sentence|slogan|tweet"
    r"|reply|error (?:message|string|text)|stand-?up|status update|opening(?= for| of| to| line)|opener"
    r"|intro(?= for| to)|outro|narration|voice-?over|greeting|toast|sales pitch"
    r"|(?:video|podcast|youtube|tutorial|talk) script)\b",
    r"\b(?:draft|compose|write)(?: \S+){0,3} (?:e-?mail|message)\b",
    r"\b(?:reply|respond|answer|say|output|print)(?: with| back)? (?:exactly|only|just)\b",
    r"\bsay this\b|\bfirst person\b",
    r"翻译|[译翻]成|改写|润色|扮演|续写|原样|复述|第一人称|只(?:回复|输出|回答)",
    r"(?:写|编|讲|起草|拟)[^。，\n]{0,14}(?:故事|诗|歌词|日记|小说|独白|对话|邮件|封信|文案|作文|句子|日报|周报"
    r"|提示语|开场|结束语|演讲|发言|致辞|讲稿|口播|旁白|台词|主持词|解说词)",
)
SAMPLE_ERROR = phrases(
    r"\b(?:example|sample|mock|json|html)\b[^.\n]{0,60}\berror\b|\berror (?:body|page|payload|response)\b",
    r"(?:错误|报错)[^。\n]{0,10}(?:示例|例子|样例|页面)",
)
ABOUT_ERRORS = phrases(r"\b(?:error|status|message|[45]\d\d)\b", r"错误|报错|状态码|提示")


def asks_for(wanted: re.Pattern[str], prompt: str) -> bool:
    """A request stands at the start or the end of a prompt; the middle of a long one is pasted material."""
    return bool(wanted.search(prompt[:TAIL]) or wanted.search(prompt[TAIL:][-TAIL:]))
