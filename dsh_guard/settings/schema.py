"""Every setting, declared once. Validation, the web form and docs/settings.md derive from this file.

A default is the value under the `balanced` preset; `strict=` and `relaxed=` give the other two.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from dsh_guard.language import Text
from dsh_guard.vocabulary import HANDLERS

Preset = Literal["strict", "balanced", "relaxed"]
Action = Literal["retry", "wait", "probe", "stop"]
Phrase = Annotated[str, Meta(min_length=1, max_length=200)]

FILLER_PHRASES = (
    *("好", "好的", "好嘞", "好了", "对", "对的", "是", "是的", "行", "嗯", "可以", "明白", "收到", "了解"),
    *("执行", "继续", "确认", "完成", "搞定", "写", "查", "看", "做", "改", "开始"),
    *("ok", "okay", "sure", "alright", "right", "yes", "done", "got it", "go", "fine", "do it", "check it"),
    *("let me go", "let me do it", "let's go", "doing it"),
)


def about(
    label: tuple[str, str],
    explanation: tuple[str, str],
    *,
    within: tuple[int, int] | None = None,
    longest: int | None = None,
    rare: bool = False,
    choices: dict[str, tuple[str, str]] | None = None,
    picked_from: Literal["providers", "models"] | None = None,
    **presets: int,
) -> Meta:
    """Describe a setting in English and Chinese. The form folds the `rare` ones away."""
    extra: dict[str, Any] = {
        "label": Text(*label),
        "help": Text(*explanation),
        "rare": rare,
        "choices": {value: Text(*name) for value, name in (choices or {}).items()},
        "picked_from": picked_from,  # the form offers DSH's own
        "presets": presets,
    }
    return Meta(ge=within[0], le=within[1], extra=extra) if within else Meta(max_length=longest, extra=extra)


Summary = Annotated[str, about(
    ("Summary in the chat", "对话中的摘要"),
    ("The line shown for each intervention. Empty: the built-in wording.",
     "每次干预显示的一行文字。留空则使用内置文案。"),
    longest=200, rare=True,
)]  # fmt: skip
ResumeText = Annotated[str, about(
    ("Resume instruction", "恢复指令"),
    ("What the model is told after a cut. Empty: the built-in note, in the conversation's language.",
     "截断后发给模型的指令。留空则按对话语言使用内置指令。"),
    longest=4000, rare=True,
)]  # fmt: skip
MaxCuts = Annotated[int, about(
    ("Resumes in a row", "连续恢复次数"),
    ("How often to resume without progress before giving up.", "没有进展时最多恢复几次，之后放弃。"),
    within=(1, 20), rare=True,
)]  # fmt: skip


# fmt: off
class RepeatGuard(Struct, frozen=True):
    enabled: Annotated[bool, about(
        ("Cut filler", "截断空转"),
        ('Stop thinking that decays into "OK. Go. Let me do it."', "思考退化成“好。做。开始。”时将其截断。"),
    )] = True
    hits: Annotated[int, about(
        ("Phrases in a row", "连续命中次数"),
        ("How many listed phrases, with nothing else between them, make a loop.",
         "连续出现多少个列表中的短语算作循环。"),
        within=(1, 100), strict=1, relaxed=25,
    )] = 10
    phrases: Annotated[tuple[Phrase, ...], about(
        ("Filler phrases", "空转短语"),
        ("One a line. Letter case and punctuation are ignored.", "每行一个，忽略大小写和标点。"),
        longest=1000, rare=True,
    )] = FILLER_PHRASES
    inline: Annotated[bool, about(
        ("Detect inside a line", "行内检测"),
        ("Also count phrases that are packed into one line.", "同一行内连写的短语也计数。"),
        rare=True,
    )] = True
    unlisted: Annotated[bool, about(
        ("Detect unlisted phrases", "检测列表外的短语"),
        ("Also cut a long run drawn from any small pool of short phrases.", "任意几个短句长时间轮流出现时也截断。"),
        rare=True,
    )] = True
    max_cuts: MaxCuts = 5
    resume_text: ResumeText = ""
    summary: Summary = ""


class Dupguard(Struct, frozen=True):
    enabled: Annotated[bool, about(
        ("Cut repetition", "截断重复"),
        ("Stop output that repeats itself, and tool calls that go round in circles.",
         "截断不断重复的输出和原地打转的工具调用。"),
    )] = True
    on_loop: Annotated[Literal["resume", "end"], about(
        ("After a cut", "截断之后"),
        ("Let the model go on, or end the turn with the text so far.", "让模型继续，或保留已有文字并结束本轮。"),
        choices={"resume": ("Resume", "继续"), "end": ("End the turn", "结束本轮")},
    )] = "resume"
    threshold: Annotated[int, about(
        ("Repeat threshold", "重复阈值"),
        ("Exact repeats that make a loop. Above 10, no other rule cuts exact repeats sooner.",
         "完全相同的内容重复多少次算作循环。大于 10 时，其他规则不会更早截断完全重复。"),
        within=(2, 1000), relaxed=15,
    )] = 10
    min_span: Annotated[int, about(
        ("Minimum span", "最小跨度"),
        ("Characters that exact repeats of prose must also fill. Code gets 5 times as many, data 10 times.",
         "正文的完全重复还须达到的字符数（一个汉字算三个）。代码为 5 倍，数据为 10 倍。"),
        within=(0, 100_000), rare=True, strict=0, relaxed=800,
    )] = 300
    min_unit: Annotated[int, about(
        ("Shortest unit", "最短重复单元"),
        ("The exact rule ignores shorter units.", "完全重复规则忽略比这更短的单元。"),
        within=(1, 4096), rare=True,
    )] = 1
    max_unit: Annotated[int, about(
        ("Longest unit", "最长重复单元"),
        ("The exact rule ignores longer units.", "完全重复规则忽略比这更长的单元。"),
        within=(1, 8192), rare=True,
    )] = 4096
    window: Annotated[int, about(
        ("Window", "检测窗口"),
        ("Characters that the exact rule looks back over. It should hold threshold × longest unit.",
         "完全重复规则回看的字符数，应不小于“阈值 × 最长单元”。"),
        within=(64, 1_048_576), rare=True,
    )] = 65_536
    near_repeats: Annotated[bool, about(
        ("Detect near repeats", "检测近似重复"),
        ("Also cut counters, noisy repeats and recycled sentences.", "同时截断计数式、带变化和换序的重复。"),
        rare=True,
    )] = True
    patience: Annotated[int, about(
        ("Patience (%)", "容忍度（%）"),
        ("Scales how long near repeats and blank floods may run.", "按比例调整近似重复和空白输出的允许长度。"),
        within=(10, 1000), rare=True, strict=50, relaxed=250,
    )] = 100
    strip_whitespace: Annotated[bool, about(
        ("Ignore whitespace", "忽略空白"),
        ("Repeats that differ only in spacing count as exact.", "仅空白不同的重复视为完全重复。"),
        rare=True,
    )] = True
    ignored_chars: Annotated[str, about(
        ("Ignored characters", "忽略的字符"),
        ("Left out when comparing. An endless flood of them is still a loop.",
         "比较时略去。无休止地输出这些字符仍算循环。"),
        longest=64, rare=True,
    )] = "-|"
    reasoning: Annotated[bool, about(
        ("Watch thinking", "检测思考过程"),
        ("Look for repetition in the model's reasoning.", "在模型的思考中查找重复。"),
        rare=True,
    )] = True
    tool_arguments: Annotated[bool, about(
        ("Watch tool arguments", "检测工具参数"),
        ("Look for repetition in tool calls as they are written.", "在正在生成的工具调用中查找重复。"),
        rare=True,
    )] = True
    trim: Annotated[bool, about(
        ("Trim the loop", "删去循环部分"),
        ("Remove the repeats from the message. The session log always keeps them.",
         "从消息中删去重复内容。会话日志始终保留原文。"),
        rare=True,
    )] = True
    tool_cycles: Annotated[bool, about(
        ("Watch for stuck turns", "检测原地打转的轮次"),
        ("Steps that bring nothing new get a note, and much later end the turn.",
         "步骤没有带来新内容时先提醒，持续很久才结束本轮。"),
        rare=True,
    )] = True
    cycle_rounds: Annotated[int, about(
        ("Rounds before the note", "提醒前的轮数"),
        ("Of the very same calls and results. The turn ends after twice as many.",
         "指调用和结果完全相同的轮数。达到两倍轮数时结束本轮。"),
        within=(2, 50), rare=True, relaxed=6,
    )] = 4
    polling_minutes: Annotated[int, about(
        ("Allow polling for (min)", "允许轮询的时长（分钟）"),
        ("A turn that is waiting for something is not ended sooner.", "正在等待某件事的轮次不会更早被结束。"),
        within=(1, 10_080), rare=True,
    )] = 30
    idle_goals: Annotated[bool, about(
        ("Slow down idle goals", "放慢空转的目标"),
        ("Pause longer and longer between goal rounds that do nothing.", "目标连续空转时，逐渐拉长每轮之间的间隔。"),
        rare=True,
    )] = True
    max_cuts: MaxCuts = 5
    resume_text: ResumeText = ""
    summary: Summary = ""


class AutoContinue(Struct, frozen=True):
    enabled: Annotated[bool, about(
        ("Finish truncated answers", "续写被截断的回答"),
        ("Go on after the output cap, or after a reply with nothing in it.", "达到输出上限或回复为空时自动继续。"),
    )] = True
    max_continues: Annotated[int, about(
        ("Continuations in a row", "连续续写次数"),
        ("For one answer or file, however much each one adds.", "针对同一个回答或文件，无论每次续写了多少。"),
        within=(1, 20),
    )] = 5
    mode: Annotated[Literal["splice", "followup"], about(
        ("Continue in", "续写方式"),
        ("Headless and SDK callers get only the last message, so they want the same one.",
         "headless 和 SDK 只返回最后一条消息，建议使用同一条消息。"),
        rare=True, choices={"splice": ("The same message", "同一条消息"), "followup": ("A new turn", "新的一轮")},
    )] = "splice"
    delay_ms: Annotated[int, about(
        ("Delay before a new turn (ms)", "新一轮前的延迟（毫秒）"),
        ("Applies when continuing in a new turn.", "仅在以新的一轮续写时生效。"),
        within=(0, 600_000), rare=True,
    )] = 300
    text: Annotated[str, about(
        ("Continuation text", "续写指令"),
        ("Empty: the built-in note. The end of the answer is always quoted after it.",
         "留空则使用内置指令。其后总会附上回答的结尾。"),
        longest=4000, rare=True,
    )] = ""
    prefill: Annotated[Literal["auto", "on", "off"], about(
        ("Continue by prefill", "以预填方式续写"),
        ("End the request with the partial answer, not a note. Auto tests a self-hosted model once.",
         "请求以未写完的回答结尾，不附加指令。“自动”会对自托管模型测试一次。"),
        rare=True, choices={"auto": ("Auto", "自动"), "on": ("On", "开启"), "off": ("Off", "关闭")},
    )] = "auto"
    prefill_on: Annotated[tuple[Phrase, ...], about(
        ("Providers that always get prefill", "始终使用预填的服务商"),
        ("By their ids in DSH.", "以它们在 DSH 中的 ID 表示。"),
        longest=100, rare=True, picked_from="providers",
    )] = ()
    prefill_off: Annotated[tuple[Phrase, ...], about(
        ("Providers that never get prefill", "从不使用预填的服务商"),
        ("By their ids in DSH.", "以它们在 DSH 中的 ID 表示。"),
        longest=100, rare=True, picked_from="providers",
    )] = ()
    finish_writes: Annotated[bool, about(
        ("Finish a capped file write", "续写被截断的文件写入"),
        ("Go on with the content, and run the call once every join is proven.",
         "接着写完文件内容，每处衔接都得到确认后才执行该调用。"),
        rare=True,
    )] = True
    announced: Annotated[bool, about(
        ("Go on after an announcement", "宣布行动后继续"),
        ("The model says what it will do next, and stops.",
         "模型说了接下来要做什么，却停了下来。"),
        rare=True,
    )] = True
    open_todos: Annotated[bool, about(
        ("Go on with open to-dos", "有未完成的待办时继续"),
        ("The model stops with items of its own to-do list open.",
         "模型自己的待办列表还有未完成项，却停了下来。"),
        rare=True,
    )] = True
    leaked_calls: Annotated[bool, about(
        ("Recover leaked tool calls", "恢复泄漏的工具调用"),
        ("A call arrives as text: a note first, then well-formed markup becomes the call.",
         "工具调用以文本形式出现：先提醒，再把格式完整的标记转为真正的调用。"),
        rare=True,
    )] = True
    broken_off: Annotated[bool, about(
        ("Continue a reply that breaks off", "续写戛然而止的回复"),
        ("It stops in mid-sentence or inside a code fence, with no cap reported.",
         "回复停在句子或代码块中间，且没有报告达到上限。"),
        rare=True,
    )] = True
    error_as_content: Annotated[bool, about(
        ("Retry an error sent as the answer", "重试以回答形式返回的错误"),
        ("The whole reply is a provider's error message.",
         "整条回复是服务商的错误信息。"),
        rare=True,
    )] = True
    inline_thinking: Annotated[bool, about(
        ("Treat bare thinking tags as no answer", "仅有思考标签视为没有回答"),
        ("The reply is only <think>…</think>.",
         "回复只有 <think>…</think>。"),
        rare=True,
    )] = True
    answer_in_thinking: Annotated[bool, about(
        ("Deliver an answer left in thinking", "交付留在思考中的回答"),
        ("After two notes, the thinking is given as the answer, and marked so.",
         "提醒两次后，把思考内容作为回答交付，并加以标明。"),
        rare=True,
    )] = True
    missing_finish: Annotated[bool, about(
        ("Accept a missing finish reason", "接受缺少结束原因的回复"),
        ("A whole answer counts on a route that never says why it ended.",
         "服务从不报告结束原因时，接受完整的回答。"),
        rare=True,
    )] = True
    summary: Summary = ""


class Rule(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pattern: Annotated[str, Meta(min_length=1, max_length=4000)]
    action: Action
    match: Literal["partial", "exact"] = "partial"
    provider: str = ""
    enabled: bool = True


class Retry(Struct, frozen=True):
    enabled: Annotated[bool, about(
        ("Recover from failures", "从故障中恢复"),
        ("Retry what can succeed, and nothing else. Off: DSH's own five retries apply.",
         "只重试有望成功的请求。关闭后使用 DSH 自带的五次重试。"),
    )] = True
    outage_minutes: Annotated[int, about(
        ("Ride out an outage for (min)", "故障最长等待（分钟）"),
        ("How long to keep retrying in the web UI.", "在网页端持续重试的时长。"),
        within=(1, 1440),
    )] = 30
    quota_hours: Annotated[int, about(
        ("Wait for a quota reset for (h)", "配额重置最长等待（小时）"),
        ("A later reset fails at once and says when to come back.", "重置时间更晚时立即失败，并提示何时再试。"),
        within=(0, 168),
    )] = 12
    unattended_minutes: Annotated[int, about(
        ("Limit in headless and SDK runs (min)", "headless 与 SDK 的上限（分钟）"),
        ("Replaces both limits above outside the web UI.", "在网页端之外取代上面两个上限。"),
        within=(1, 10_080), rare=True,
    )] = 10
    fallback: Annotated[tuple[Phrase, ...], about(
        ("Fallback models", "备用模型"),
        ('Tried in this order when a model fails or keeps looping. Each is "provider/model".',
         "模型故障或不断循环时按此顺序尝试。每项写作“服务商/模型”。"),
        longest=20, picked_from="models",
    )] = ()
    return_minutes: Annotated[int, about(
        ("Try the first model again after (min)", "多久后重新尝试原模型（分钟）"),
        ("Unless its provider named a reset time.", "服务商给出重置时间时以该时间为准。"),
        within=(1, 1440), rare=True,
    )] = 10
    stall_seconds: Annotated[int, about(
        ("Silence that counts as a stall (s)", "视为卡住的静默时长（秒）"),
        ("Keep-alives do not count as output. Doubled before the first token, and after each stall. 0: never.",
         "保活信号不算输出。首个 token 之前以及每次卡住之后加倍。0 表示不检测。"),
        within=(0, 7200), rare=True,
    )] = 300
    in_turn: Annotated[bool, about(
        ("Retry within the turn", "在本轮内重试"),
        ("Off: DSH retries as usual, and a failed turn gets a follow-up.",
         "关闭后由 DSH 照常重试，失败的一轮再由追加消息恢复。"),
        rare=True,
    )] = True
    follow_up: Annotated[bool, about(
        ("Follow up an unfinished turn", "自动恢复未完成的一轮"),
        ("In the web UI, resume a turn that failed, was capped or was interrupted.",
         "在网页端恢复失败、被截断或被中断的一轮。"),
        rare=True,
    )] = True
    grace_seconds: Annotated[int, about(
        ("Grace period (s)", "宽限时间（秒）"),
        ("The countdown before a follow-up.", "发送追加消息前的倒计时。"),
        within=(0, 3600), rare=True,
    )] = 5
    cooldown_seconds: Annotated[int, about(
        ("Cooldown (s)", "冷却时间（秒）"),
        ("The least time between two follow-ups.", "两次追加消息之间的最短间隔。"),
        within=(0, 3600), rare=True,
    )] = 20
    max_follow_ups: Annotated[int, about(
        ("Follow-ups in a row", "连续追加次数"),
        ("Reset by your own message or a finished turn.", "你发送消息或一轮正常结束后重新计数。"),
        within=(1, 20), rare=True,
    )] = 3
    resume_minutes: Annotated[int, about(
        ("Resume if interrupted within (min)", "中断后自动恢复的时限（分钟）"),
        ('An older turn gets a "Resume" button.', "更早中断的一轮会显示“恢复”按钮。"),
        within=(0, 1440), rare=True,
    )] = 15
    summary: Summary = ""
    rules: Annotated[tuple[Rule, ...], about(
        ("Your rules", "自定义规则"),
        ("Tried before the built-in ones. Case, spacing and request ids are ignored.",
         "优先于内置规则。忽略大小写、空白和请求 ID。"),
        longest=500,
    )] = ()
    disabled_builtins: Annotated[tuple[Phrase, ...], about(
        ("Built-in rules switched off", "已关闭的内置规则"),
        ("Names of causes that are not to be recognised.", "不再识别的故障原因名称。"),
        longest=100,
    )] = ()


class Budget(Struct, frozen=True):
    in_a_row: Annotated[int, about(
        ("Recoveries without progress", "无进展时的恢复次数"),
        ("Cuts, continuations and nudges in a row, over all handlers.", "所有功能合计的连续截断、续写和提醒次数。"),
        within=(1, 100),
    )] = 6
    per_message: Annotated[int, about(
        ("Recoveries per message", "每条消息的恢复次数"),
        ("For one message of yours, its subagents included.", "针对你的一条消息，含其子代理。"),
        within=(1, 10_000), rare=True,
    )] = 200
    max_requests: Annotated[int, about(
        ("Requests per message", "每条消息的请求上限"),
        ("Ends the turn. The model's own steps and its subagents count too. 0: no ceiling.",
         "达到后结束本轮。模型自己的步骤及其子代理也计入。0 表示不限。"),
        within=(0, 1_000_000), rare=True,
    )] = 0
    max_tokens: Annotated[int, about(
        ("Tokens per message", "每条消息的 token 上限"),
        ("Likewise, for input and output over all attempts. 0: no ceiling.",
         "同上，统计所有尝试的输入和输出。0 表示不限。"),
        within=(0, 10_000_000_000), rare=True,
    )] = 0


class Settings(Struct, frozen=True):
    enabled: Annotated[bool, about(
        ("Guard", "守护"),
        ("Cut loops, finish truncated answers and retry failures.", "截断循环、续写被截断的回答、重试失败的请求。"),
    )] = True
    preset: Annotated[Preset, about(
        ("Sensitivity", "灵敏度"),
        ("Strict cuts ten repeats of anything, healthy or not. Values that you set outrank the preset.",
         "“严格”会截断任何重复十次的内容，即使它是正常的。你设置的值优先于预设。"),
        choices={"strict": ("Strict", "严格"), "balanced": ("Balanced", "均衡"), "relaxed": ("Relaxed", "宽松")},
    )] = "balanced"
    warn_only: Annotated[bool, about(
        ("Warn only", "仅警告"),
        ("Record loops without cutting them.", "只记录循环，不截断。"),
    )] = False
    allow: Annotated[tuple[Phrase, ...], about(
        ("Allow-list", "白名单"),
        ("Repetition that contains one of these is never cut. One a line.",
         "包含其中任一字符串的重复不会被截断。每行一个。"),
        longest=1000, rare=True,
    )] = ()
    language: Annotated[Literal["auto", "en", "zh"], about(
        ("Language of notes", "指令语言"),
        ("The language in which the guard addresses the model.", "守护向模型发送指令时使用的语言。"),
        rare=True,
        choices={"auto": ("As the conversation", "跟随对话"), "en": ("English", "英文"), "zh": ("Chinese", "中文")},
    )] = "auto"
    log_file: Annotated[str, about(
        ("Log file", "日志文件"),
        ("Empty: guard.log in the guard's folder. A relative path starts there too.",
         "留空则为守护目录下的 guard.log。相对路径也从该目录算起。"),
        longest=1024, rare=True,
    )] = ""
    budget: Budget = field(default_factory=Budget)
    repeat_guard: RepeatGuard = field(default_factory=RepeatGuard)
    dupguard: Dupguard = field(default_factory=Dupguard)
    auto_continue: AutoContinue = field(default_factory=AutoContinue)
    retry: Retry = field(default_factory=Retry)
# fmt: on


SECTIONS: dict[str, Text] = {
    **dict(HANDLERS.items()),
    "budget": Text("Budget", "预算"),
    "": Text("General", "通用"),
}
