"""What the user and the model are told. Only the model's note quotes a call."""

from dsh_guard.detect.stuck.arguments import read_arguments
from dsh_guard.detect.stuck.steps import Call
from dsh_guard.language import Text

_QUOTED = 120

_WHY = {
    "tool-cycle": Text(
        "The same tool calls gave the same results {count} times.", "相同的工具调用已 {count} 次得到相同的结果。"
    ),
    "repeats": Text("{count} recent steps only brought back known results.", "最近有 {count} 步只得到了已有的结果。"),
    "same-error": Text(
        "{count} recent steps brought nothing new: other arguments, the same error.",
        "最近有 {count} 步没有进展：参数变了，错误依旧。",
    ),
    "misses": Text(
        "{count} recent steps brought nothing new: one guess after another fails in the same way.",
        "最近有 {count} 步没有进展：一次次猜测都以同样的方式失败。",
    ),
    "counting": Text(
        "{count} recent steps repeated earlier calls, with only numbers changing in the results.",
        "最近有 {count} 步重复了之前的调用，结果中只有数字在变。",
    ),
    "rereads": Text("{count} recent steps only went over known ground.", "最近有 {count} 步只是重看已有的内容。"),
    "restated": Text(
        "{count} recent steps brought nothing new: the same reasoning, known results.",
        "最近有 {count} 步没有进展：思路相同，结果依旧。",
    ),
    "polling": Text("{count} checks in a row found no change.", "连续 {count} 次检查都没有发现变化。"),
}
_LATEST = Text("The latest call was {call}.", "最近一次调用是 {call}。")
_ADVICE = Text(
    "If this is deliberate, carry on. Otherwise use what you have, try something different, "
    "or tell the user what is blocking you.",
    "如果这是有意为之，请继续；否则请利用已有结果、换一种方法，或告诉用户卡在哪里。",
)


def why(rule: str, count: int) -> Text:
    return _WHY[rule].format(count=count)


def note(reason: Text, call: Call) -> Text:
    values = " ".join(read_arguments(call.arguments).values[: 10 * _QUOTED].split())
    shown = values if len(values) <= _QUOTED else values[:_QUOTED] + "…"
    return reason + _LATEST.format(call=f"{call.name[:_QUOTED]}({shown})") + _ADVICE
