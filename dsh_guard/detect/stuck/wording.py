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
_CHANGE_COURSE = Text(
    "Use what you have, try something different, or tell the user what is blocking you.",
    "请利用已有结果、换一种方法，或告诉用户卡在哪里。",
)
_MAY_BE_MEANT = Text("If this is deliberate, carry on.", "如果这是有意为之，可以继续。")
_ADVICE = {
    "misses": _CHANGE_COURSE + _MAY_BE_MEANT,
    "counting": _CHANGE_COURSE + _MAY_BE_MEANT,
    "polling": Text(
        "The time allowed for waiting is over. Find out why nothing moves, or tell the user what you are waiting for.",
        "允许的等待时间已到。请查明为何没有进展，或告诉用户你在等什么。",
    ),
}


def why(rule: str, count: int) -> Text:
    return _WHY[rule].format(count=count)


def note(rule: str, count: int, call: Call) -> Text:
    latest = _LATEST.format(call=f"{_quote(call.name)}({_quote(read_arguments(call.arguments).values)})")
    return why(rule, count) + latest + _ADVICE.get(rule, _CHANGE_COURSE)


def _quote(text: str) -> str:
    line = " ".join(text[: 10 * _QUOTED].split()).encode(errors="replace").decode()  # no lone surrogates
    return line if len(line) <= _QUOTED else line[:_QUOTED] + "…"
