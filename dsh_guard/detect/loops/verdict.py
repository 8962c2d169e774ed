"""What a detector reports."""

from typing import Literal

from msgspec import Struct

from dsh_guard.language import Text

Channel = Literal["reasoning", "text", "tool-args"]
RuleName = Literal["filler", "exact", "flood", "cycle", "counter", "drift"]

_EXPLANATIONS: dict[RuleName, Text] = {
    "filler": Text("The thinking decayed into short filler phrases.", "思考退化成了简短的空话。"),
    "exact": Text("The same text was repeated back to back.", "同一段文字被连续重复。"),
    "flood": Text("The output became a flood of blanks or rules.", "输出变成了无休止的空白或分隔符。"),
    "cycle": Text("The same sentences went round with nothing new.", "同样几句话反复出现，没有新内容。"),
    "counter": Text("The same text was repeated with a running number.", "同一段文字只换编号不断重复。"),
    "drift": Text(
        "The text kept rewording itself and said next to nothing new.", "文字不断改写先前的内容，几乎没有新信息。"
    ),
}


class Verdict(Struct, frozen=True):
    rule: RuleName
    cut: int  # code points streamed when the rule fired
    keep: int  # code points that stay
    sample: str  # a stretch of what repeats
    data: bool = False  # it may be a table, a grid or code that the model means

    @property
    def handler(self) -> Literal["repeat_guard", "dupguard"]:
        return "repeat_guard" if self.rule == "filler" else "dupguard"

    @property
    def why(self) -> Text:
        return _EXPLANATIONS[self.rule]
