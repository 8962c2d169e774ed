"""How much repetition a prompt asks for."""

import re

from msgspec import Struct

_ENGLISH_VALUES = {
    word: value
    for words, values in (
        ("a one two three four five six seven eight nine ten eleven twelve", (1, *range(1, 13))),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety", range(20, 100, 10)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
_VALUES = _ENGLISH_VALUES | dict(zip("零一二三四五六七八九两", (*range(10), 2), strict=True))
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "十": 10, "百": 100, "千": 1000, "万": 10_000}

_ENGLISH = "|".join((*_ENGLISH_VALUES, "dozen", "hundred", "thousand"))
_AMOUNT = re.compile(
    r"(?<![A-Za-z\d_.#/:])(?:\d{1,3}(?:,\d{3})+|\d{1,7})(?!\d|\.\d)(?:k\b|[百千万])?"
    rf"|\b(?:{_ENGLISH})(?:(?:[ -]| and )(?:{_ENGLISH}))*\b|[零一二两三四五六七八九十百千万]+"
)
_PART = re.compile(r"[\d,]+|[a-z]+|.")
_TIMES_AFTER = re.compile(r"\s*(?:more |identical )?(?:times|x\b|×|copies|repetitions|repeats|遍|次|份)")
_UNITS = re.compile(r"[ -]?(?:char|byte|line|row|item|entr|record|verse|[行条项])")
_TIMES_BEFORE = re.compile(r"(?:\bx|×|\*)\s*$")
_GRID = re.compile(r"\b(\d{1,3}) ?(?:x|×|by|行) ?(\d{1,3})(?!\d)")
_REPEAT = re.compile(r"repeat|over and over|again and again|in a row|identical|copies|重复|复读|反复|抄|刷屏|连续")
_PRODUCE = re.compile(
    r"\b(?:write|list|count|print|generate|create|make|give|show|produce|output|fill|need|want|send|type|say|sing|"
    r"put|seed|add|insert|draw|build|draft|enumerate|spell|simulate|trace|recite)\b|"
    r"写|列|生成|给我|输出|打印|做|发|数到|画|造|创建|填|来|模拟"
)

_LOOKED_AT = 4000  # characters at each end of the prompt; the middle of a long one is pasted material
_NEARBY = 200  # how far an amount may stand from the verb that asks for it
_LARGEST = 100_000


class Asked(Struct, frozen=True):
    copies: int = 0  # "say it 50 times"
    items: int = 0  # "list 200 lockers"; never less than copies
    repetition: bool = False  # repetition is the topic, with or without an amount


def _value(amount: str) -> int:
    total = group = current = 0
    for part in _PART.findall(amount):
        scale = _SCALES.get(part, 0)
        if scale >= 1000:
            total, group, current = total + ((group + current) or 1) * scale, 0, 0
        elif scale:
            group, current = group + (current or 1) * scale, 0
        else:
            current += int(part.replace(",", "")) if part[0].isdigit() else _VALUES.get(part, 0)
    return total + group + current


def asked_in(prompt: str) -> Asked:
    text = (prompt[:_LOOKED_AT] + "\n" + prompt[_LOOKED_AT:][-_LOOKED_AT:]).casefold()
    copies = items = 0
    for amount in _AMOUNT.finditer(text):
        value = _value(amount[0])
        if not max(copies, 3) < value <= _LARGEST:
            continue
        start, end = amount.span()
        around = text[max(0, start - _NEARBY) : end + _NEARBY]
        if (
            _TIMES_AFTER.match(text, end)
            or _TIMES_BEFORE.search(text, max(0, start - 3), start)
            or _REPEAT.search(around)
        ):
            copies = value
        elif _UNITS.match(text, end) or (_PRODUCE.search(around) and not 1900 <= value <= 2100):  # not a year
            items = max(items, value)
    for rows, columns in _GRID.findall(text):
        copies = max(copies, int(rows) * int(columns))
    return Asked(copies, max(copies, items), bool(copies or _REPEAT.search(text)))
