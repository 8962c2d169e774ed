"""The names that the policy, the journal, the page and the command line share, each with its label."""

from typing import Literal, NamedTuple

from dsh_guard.language import Text, sentence

Handler = Literal["repeat_guard", "dupguard", "auto_continue", "retry"]
HANDLERS: dict[Handler, Text] = {
    "repeat_guard": Text("Filler in thinking", "思考空转"),
    "dupguard": Text("Repetition", "重复输出"),
    "auto_continue": Text("Continuation", "自动续写"),
    "retry": Text("Retry", "重试"),
}

# What the guard did. `continued`, `repaired` and `recovered` are said only once they have worked.
Kind = Literal[
    "cut", "warned", "nudged", "slowed", "continued", "repaired", "retried", "recovered", "switched", "cancelled",
    "followed-up", "gave-up", "allowed", "crashed", "restarted", "down",
]  # fmt: skip
KINDS: dict[Kind, Text] = {
    "cut": Text("Cut a loop", "已截断循环"),
    "warned": Text("Noticed a loop", "发现循环"),
    "nudged": Text("Prompted the model to go on", "已提醒模型继续"),
    "slowed": Text("Slowed down a wait", "已放慢等待节奏"),
    "continued": Text("Continued a truncated answer", "已续写被截断的回答"),
    "repaired": Text("Repaired the reply", "已修复回复"),
    "retried": Text("Retrying", "正在重试"),
    "recovered": Text("Recovered from a failure", "已从故障中恢复"),
    "switched": Text("Switched model", "已切换模型"),
    "cancelled": Text("Wait cancelled", "已取消等待"),
    "followed-up": Text("Resuming an unfinished turn", "恢复未完成的一轮"),
    "gave-up": Text("Gave up", "已放弃"),
    "allowed": Text("Allowed the repetition", "已允许该重复"),
    # What befell the sidecar. The bridge records these, under the handler "sidecar".
    "crashed": Text("The sidecar stopped", "守护进程已停止"),
    "restarted": Text("The sidecar was restarted", "守护进程已重启"),
    "down": Text("The guard is down", "守护未运行"),
}

# Outcomes that are counted.
Counter = Literal["repeat_guard", "dupguard", "continued", "finished", "recovered", "switched"]
COUNTERS: dict[Counter, Text] = {
    "repeat_guard": Text("Filler cut", "截断空转"),
    "dupguard": Text("Loops stopped", "终止循环"),
    "continued": Text("Answers continued", "续写回答"),
    "finished": Text("Early stops overcome", "避免提前结束"),
    "recovered": Text("Failures recovered", "故障恢复"),
    "switched": Text("Rescued by a fallback", "备用模型接续"),
}

# What a script should do about a turn: nothing, run it again later, or fetch a person.
Status = Literal["finished", "later", "person"]
TurnOutcome = Status | Literal["running"]
OUTCOMES: dict[TurnOutcome, Text] = {
    "running": Text("Under way", "进行中"),
    "finished": Text("Finished", "已完成"),
    "later": Text("Try again later", "稍后重试"),
    "person": Text("Needs attention", "需要处理"),
}


class TurnCause(NamedTuple):
    status: Status
    label: Text

    @property
    def why(self) -> Text:
        return sentence(self.label)


# Why a turn ended. A provider's failure goes by its name in failures/causes.py instead.
TURN_CAUSES: dict[str, TurnCause] = {
    "completed": TurnCause("finished", Text("Finished", "已完成")),
    "loop": TurnCause("person", Text("The model kept looping", "模型不断循环")),
    "stuck": TurnCause("person", Text("The steps brought nothing new", "步骤没有新进展")),
    "silence": TurnCause("person", Text("The model stayed silent", "模型没有输出")),
    "unfinished": TurnCause("person", Text("The model kept stopping early", "模型一再提前停下")),
    "leaked-call": TurnCause("person", Text("Tool calls kept arriving as text", "工具调用一直以文本形式出现")),
    "output-cap": TurnCause("person", Text("Cut off at the output limit", "在输出上限处中断")),
    "context-full": TurnCause("person", Text("The context is full", "上下文已满")),
    "ceiling": TurnCause("person", Text("Reached a ceiling on requests or tokens", "达到请求或 token 上限")),
    "blocked": TurnCause("person", Text("Ended by DSH or another plugin", "被 DSH 或其他插件结束")),
    "stopped": TurnCause("person", Text("Stopped by the user", "被用户停止")),
    "interrupted": TurnCause("later", Text("DSH ended in mid-turn", "DSH 在本轮中途退出")),
    "killed-in-wait": TurnCause("later", Text("DSH ended during a wait", "DSH 在等待期间退出")),
}
