"""Whether the last thing that a reply says is that the model is about to act.

The more an opening binds the speaker to act at once, the less is asked of its verb. After "let me" or "now I'll"
any verb will do, bar those of speaking and stopping. After a plain "I'll" or "I need to" it must be a verb of work.
"""

import re

from dsh_guard.detect.endings.prose import QUOTE, phrases, sentences

_WORK = (
    "add address adjust amend analy[sz]e append apply attempt begin book build calculate call cancel change check "
    "clean clone combine commit compare compile compute configure confirm continue convert copy correct count "
    "create debug delete deploy dig do download draft edit examine execute explore extract fetch figure filter find "
    "finish fix gather generate get grep handle identify implement import insert inspect install investigate invoke "
    "kill launch list load locate look make merge migrate modify move navigate open parse patch perform post "
    "prepare print proceed process pull push query read rebuild refactor remove rename replace reproduce rerun "
    "resolve restart restore retrieve retry revert review rewrite run save scaffold scan search see send set sort "
    "start submit switch tackle take test trace try update upload use validate verify view wire work write"
)
_WORK_VERB = rf"(?:re-?)?(?:{'|'.join(_WORK.split())})\b"
_WORKING = rf"(?:re-?)?(?:{'|'.join(verb.removesuffix('e') for verb in _WORK.split())})[bgnpt]?ing\b"
_ADVERBS = r"(?:(?:now|next|first|then|also|just|still|again|instead|go ahead and|\w+ly),? ){0,3}"
_NOT_WORK = (
    r"(?:know|be|explain|summari[sz]e|recap|clarify|say|tell|answer|mention|note|put it (?!back|in\b)"
    r"|give you|show you|walk you|stop|end|leave|pause|wrap|conclude|close with|hope|keep|remember|stay|stand|let"
    r"|not|never|no|assume|admit|apologi[sz]e|recommend|suggest|thank|wish|hand|consider|have|need|defer|avoid"
    r"|refrain|rest|sign|flag|highlight|point out|emphasi[sz]e|stress)\b"
)
_ALSO_SPEECH = r"(?:add|address|call|confirm|correct|make|take)\b"  # "I want to add that…"
_WILL = r"I(?:'ll| will|(?:'m| am)(?: now)? (?:going|about) to)"
_MUST = (
    r"(?:I|(?:now|next|first),? we)(?:'ll| will)?(?: now| still| also| first| just)? (?:need to|have to|must|should)"
)
_NOW = r"(?:now|next|first)"

_LET_ME = r"(?:^|[^\w\s] ?|\b(?:now|next|first|so|and|but|then|ok|okay) )(?:let me|allow me to)"  # not "won't let me"

_AT_ONCE = phrases(
    rf"(?:{_LET_ME}|\b{_NOW},? {_WILL}|\b{_WILL} {_NOW}) (?>{_ADVERBS})(?!{_NOT_WORK})\w",
    rf"\b(?:{_NOW},? (?:let's|I can(?! see| confirm)|I need to|I want to|time to)|let's {_NOW}) {_ADVERBS}{_WORK_VERB}",
    r"(?:^|[，：\s]|现在|首先|接下来|下面|那么?|[先再请])让我(?:们)?(?!知道|总结|解释|说明|一起|共同)"
    r"[^。，]{0,12}?(?:了解|看|查|试|检|读|写|改|修|运行|执行|创建|搜|找|分析|验证|确认|继续|开始|添加|更新"
    r"|实现|获取|调用|安装|用)",
)
_WORK_ZH = (
    r"(?>查看|看看|看一|看下|检查|排查|查找|查询|查一|查下|搜索|读取|阅读|读一|打开|运行|执行|跑|测试|验证|核对|核实"
    r"|确认|创建|新建|编写|写"
    r"|修改|修复|修正|改|更新|添加|补充|补上|加上|删除|移除|替换|安装|下载|编译|构建|部署|提交|实现|分析|定位"
    r"|调用|获取|尝试|试|处理|生成"
    r"|重构|重启|启动|配置|调整|清理|继续|开始|列出|调试|发送|核验|对比|整理|迁移|合并|补|修|了解|备份"
    r"|改用)(?!了|过|完|好了|成功|失败|通过|正常|的|结果)"
)
_MEANS_ZH = (
    r"(?:就|来|去|先|再|要|将|会|需要|还|直接|重新|马上|立即|现在|逐一|逐个|依次|一并|分别|批量|一次性|进一步"
    r"|仔细|快速|[帮为给][你您])"
)
_OBJECT_ZH = r"(?:(?:把|对|用|使用|通过|在|从|给|为)[^。，]{1,30}?)?"
_INTENDED = phrases(
    rf"\b(?:{_WILL}|let's|(?:my|the) next step is to) {_ADVERBS}{_WORK_VERB}",
    rf"\bI(?:'d| would)? {_ADVERBS}(?:want|like) to {_ADVERBS}(?!{_ALSO_SPEECH}){_WORK_VERB}(?!.*\byour\b)",
    rf"\b(?:hold|wait|moment|bear with me)\b.{{0,12}} while I {_WORK_VERB}",
    r"^starting (?:with|on) (?:step|item|the first\b|#?\d)",
    rf"我[用换从把][^。，]{{1,30}}?(?:(?:重新|再){_WORK_ZH}|{_WORK_ZH}一?下)。?$",
    rf"(?:正在|这就|马上)[帮为给][你您]{_WORK_ZH}",
    rf"^(?:on it|next up)\W+{_WORKING}|^picking up where I left off",
    rf"(?:马上|立即|这就){_WORK_ZH}.*请稍[等候]",
    rf"\b{_MUST} {_ADVERBS}{_WORK_VERB}(?!.*\byour\b)",
    rf"\bI(?:'m| am) {_ADVERBS}{_WORKING}.*(?:\bnow\W*|[:…]|\.\.\.)$|\bI(?:'m| am) now {_WORKING}",
    rf"\b(?:I|we) (?:can|could) {_ADVERBS}(?:use|call|try) (?:the )?(?:{QUOTE}|\w+) (?:function|tool)\b",
    r"我(?:们)?(?:这就|直接|现在|接下来|马上|立即|来|去|先|再|将|会(?=先|立即|马上)|要|需要|还需要|准备|得"
    rf"|正在){_MEANS_ZH}{{0,4}}{_OBJECT_ZH}{_WORK_ZH}",
    rf"(?:现在|接下来|下面|下一步|接着)，?我(?:们)?{_MEANS_ZH}{{0,4}}{_OBJECT_ZH}{_WORK_ZH}|我(?:继续|改用|看看"
    r"|看一下|试试|查一下)",
)
# In the midst of work, these bind the speaker as "let me" does.
_RESOLVED = phrases(rf"(?:\b{_WILL}|^(?:so,? )?let's) (?>{_ADVERBS})(?!{_NOT_WORK})\w+ (?:it|them|the|{QUOTE})")
_ABLE = phrases(rf"\b(?:I|we) can {_ADVERBS}{_WORK_VERB}")
# With no subject these could be directions for the user, so they count only in the midst of work.
_UNSPOKEN_SUBJECT = phrases(
    rf"^(?:{_NOW},? {_WORKING}|{_WORKING}.*(?:\b{_NOW}\W*|[:…]|\.\.\.)$)",
    r"^(?:(?:ok|okay|alright|right|good|great|so)\W{1,3})?(?:time to|proceeding (?:to|with)|moving on to|on to)\b",
    rf"^(?:continuing with|now for the|will {_WORK_VERB})",
    r"^(?:proceeding|starting with [^,]*|\w+ing (?:off|up) .* now)\.$",
    r"(?:^|，)再(?:看看|看一下|查一下|试试)",
    rf"^{_NOW},? (?:(?:{_WORK_VERB}|for |the ).*:|{QUOTE}\.)$",
    rf"(?:^|，)(?:现在|接下来|下面|下一步|接着|先|马上|正在|这就|进一步)[，：]?{_MEANS_ZH}{{0,4}}{_OBJECT_ZH}{_WORK_ZH}",
    r"(?:^|，)(?:继续|开始)(?!时|前|于|的|日|保持|加油|使用|关注)",
)
# "Writing the fix." has no other verb, as "Updating the driver helps." has.
_CAPTION = phrases(rf"\A{_WORKING} (?:(?:the|an?|it|them|that|your)\b|{QUOTE}).{{0,100}}\.\Z")
_NO_VERB = phrases(r"\b(?:the|an?) \w+|\b(?:as|its|this|\w+ss|\w+'s|(?-i:[A-Z_]{2,}))\b")
_MAY_BE_A_VERB = phrases(
    r"\w(?:s|ed|n't)\b|\b(?:can|could|may|might|will|should|would|must|had|did|are|were|made|took|gave|broke|cut|got|left|I)\b"
)
_STEP_HEADING = phrases(
    rf"[.!。！✅]\n\n(?:#{{1,4}} |\*\*)(?:step \d+\W{{1,3}}(?:{_WORK_VERB}|{_WORKING})"
    rf"|(?:第.步|步骤 ?\d+)[：: ]+{_WORK_ZH})[^\n.。✅✓]{{0,60}}\s*\Z"
)
_STATEMENT = phrases(
    r"^\S+ing\b(?:(?!\b(?:that|if|whether|what|why|how)\b).)*\b(?:is|are|was|were|\w+ed|shows|gives|works|takes"
    r"|will|good|fine)\b",
    r"即可|就[能可会行]|可以|建议|[你您]|已|不再|不会|会自动|正常|都|均|是|位于|只需|支持|生效|(?:了|通过"
    r"|成功)[。！]?$",
)
_NOT_NOW = phrases(
    r"\b(?:tomorrow|tonight|later|next (?:time|week|month|year)|from (?:now|here) on|going forward|in (?:the )?future"
    r"|always|someday|one day|otherwise|on request|happy to|glad to)\b",
    r"^(?:if|once|when|whenever|should|unless)\b",
    r"\b(?:see you|take that as|call it|make sure (?:to|this|it never)|correct my|do my best|look forward"
    r"|get some|take care|take a break)\b",
    r"明天|以后|今后|下次|后续|将来|稍后|之后再|下周|努力|如果|否则",
)
_DELIVERED = re.compile(r"(?:: |：)\S.*[\d=⟨]")  # "Let me add them up: 3 + 4 = 7."
_THWARTED = phrases(r"\bbut\b.*(?:n't|\b(?:not|no|cannot|lack|denied)\b)|但.*(?:没|不|无法|拒绝)")
_AGREES = phrases(r"\A(?:understood|noted|got it|will do|明白|收到|记住|了解)")
_BEGINS = phrases(rf"\b(?:{_NOW}|start|begin|let me|right away)\b|现在|先|马上|这就|开始|让我|我来")
_ASIDE = phrases(
    r"^(?:this|that|it) (?:will|should|may|might|way|could)\b|^(?:please )?(?:wait|hold|stand by|bear with|hang on)",
    r"^(?:just |give me )?(?:one|a) (?:moment|sec|minute)|^(?:then|after that|afterwards|once I have)\b",
    r"^if (?:that|this|it) (?:fails|doesn't)|^also \w+ing\b",
    r"^请?稍[等候]|^这(?:可能|样|将)|^然后|^[^0-9a-z\u3400-\u9fff⟨]+$",
)
_IMPERATIVE = phrases(rf"{_ADVERBS}{_WORK_VERB} (?:an?|the|it|them|your|me|this|that|one)\b")
_STEP = re.compile(r"\s*+(?:[-*•]|\d{1,2}[.)、]|$)")
_OWN_STEPS = phrases(
    rf"\b(?:{_WILL}|{_MUST}|let me)(?: now| first)?"
    r"(?: (?:do|take|follow|proceed with) (?:the following|these)(?: steps)?)?:\Z",
    r"\b(?:let me|let's|I'll)\b.*\b(?:here's|here is) (?:my|the) (?:\w+ )?plan:\Z",
    r"我(?:将|会|需要|要)(?:(?:按|执行|进行)(?:以下|如下)(?:步骤|操作)(?:进行|执行)?)?：\Z",
)
_COMMAND = re.compile(
    r"(?<=[:：])\s++(?:```)?(?P<language>bash|sh|shell|powershell|sql|python)(?:\n[^\n`]++){1,5}+[\s`]*+\Z"
)
_RUNS = phrases(r"\b(?:run|execute)\b|运行|执行")
_SHOWS_COMMAND = phrases(r"\b(?:you|your|example|write|give|provide|use|like this)\b|[你您]|示例|写")


def intends(sentence: str, *, at_work: bool) -> bool:
    if _NOT_NOW.search(sentence):
        return False
    spoken = _AT_ONCE.search(sentence) or _INTENDED.search(sentence)
    if spoken := spoken or (_RESOLVED.search(sentence) if at_work else None):
        rest = sentence[spoken.start() :]
        return not (_DELIVERED.search(rest) or _THWARTED.search(rest))
    implied = _UNSPOKEN_SUBJECT.search(sentence) if at_work else None
    return implied is not None and not _STATEMENT.search(sentence[implied.start() :].partition("是否")[0])


def leads_to_action(words: str) -> bool:
    """Whether these words, standing before something shaped like a call, say that the model means to make it."""
    return any(intends(sentence, at_work=True) or _ABLE.search(sentence) for sentence in sentences(words))


def announces(words: str, *, at_work: bool) -> bool:
    if not at_work and _AGREES.match(words) and not _BEGINS.search(words):
        return False  # "Noted, I'll use tabs" accepts a rule
    above_steps = without_steps(words).rpartition("\n")[2]
    if _OWN_STEPS.search(above_steps.rstrip()[-300:]):
        return True
    close = sentences(words)[-3:]
    # Alone, or under a question or a colon, such a caption is an answer.
    if at_work and len(close) > 1 and close[-2].endswith((".", "!")) and _is_caption(close[-1]):
        return True
    for sentence in reversed(close):
        if intends(sentence, at_work=at_work):
            return True
        if not _ASIDE.search(sentence):
            break
    return False


def _is_caption(sentence: str) -> bool:
    is_statement = _MAY_BE_A_VERB.search(_NO_VERB.sub("", sentence))
    return bool(_CAPTION.match(sentence)) and not (is_statement or _NOT_NOW.search(sentence))


def opens_a_step(tail: str) -> bool:
    """It ends on the heading of a step, with nothing under it."""
    return bool(_STEP_HEADING.search(tail))


def is_an_order(sentence: str) -> bool:
    """One that ends on a colon lacks what the user would need to follow it."""
    return bool(_IMPERATIVE.match(sentence)) and not sentence.endswith(":")


def without_steps(words: str) -> str:
    return "\n".join(line for line in words.split("\n") if not _STEP.match(line))


def acts_at_once(sentence: str) -> bool:
    return bool(_AT_ONCE.search(sentence))


def prints_its_command(tail: str) -> bool:
    """As in "Let me check:" and a shell block, which the model shows where it should have run it."""
    command = _COMMAND.search(tail)
    if not command:
        return False
    lead_in = sentences(tail[: command.start()])[-1]
    is_to_run = "sh" in command["language"] or _RUNS.search(lead_in)  # other code may be the answer itself
    return bool(is_to_run) and intends(lead_in, at_work=False) and not _SHOWS_COMMAND.search(lead_in)
