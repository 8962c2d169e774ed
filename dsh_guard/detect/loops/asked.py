"""How much output a prompt asks for.

Prompts are full of numbers: ports, sizes, status codes. One counts only if it stands in a sentence that asks for
output, and is plainly an amount of that output.
"""

import re
from functools import lru_cache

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
    r"(?:(?<![a-z\d_.#/:$第])|(?<=\bx))(?:\d{1,3}(?:,\d{3})+|\d{1,7})(?!\d|\.\d)(?:k\b|[百千万])?"
    rf"|\b(?:{_ENGLISH})(?:(?:[ -]| and )(?:{_ENGLISH})){{0,8}}\b"
    r"|(?<![第零一二两三四五六七八九十百千万])[零一二两三四五六七八九十百千万]{1,12}"
)
_PART = re.compile(r"[\d,]+|[a-z]+|.")

_QUOTE = re.compile(
    r'"[^"\n]{1,300}"|“[^”\n]{1,300}”|「[^」\n]{1,300}」|«[^»\n]{1,300}»|`[^`\n]{1,300}`|(?<!\w)[\'‘][^\n]{1,300}?[\'’](?!\w)'
)
_HIDDEN = "\ue000"  # stands for each character of a quotation, whose words and marks are not the prompt's own
_SENTENCE = re.compile(r"(?:[^.!?;。！？；\n]|[.](?=\w))+")

# A verb asks for output where it gives an order: at the start of a clause, or after "please", "can you" and so on.
_OPENING = r"(?:^|[,:]|\b(?:please|pls|and|then|now|just|you|i|we|i'd|to|let's|also)\b)[\s*-]*"
_ORDER = re.compile(
    rf"{_OPENING}(?:list|count|generate|create|give|show|produce|output|fill|sing|seed|draw|draft|enumerate|spell"
    r"|copy|paste|echo|spam|play|reply|respond|duplicate|number|continue|translate|provide|name|pad)\b"
    r"|\b(?:write|print|say|type|repeat|recite|chant)\b"
    # These have many other uses, and count only just before the amount.
    rf"|{_OPENING}(?:make|add|put|insert|append|send|return|need|want|like)(?: +[^ ]+){{0,4}} *\Z"
    r"|写|列|生成|给我|输出|打印|做|发[^现生布]|数[到一0-9]|画|造|创建|填|来[^自源]?\Z|抄|重复|复读|复制|说|念|唱|喊|出\Z|排|刷|回复"
)
# These ask for output wherever they stand: "please", and "write", "repeat" and "count" in other languages.
_ORDER_ANYWHERE = re.compile(
    r"please\s*\Z|\b(?:schreib|wiederhol|zähl|écri|répèt|répét|compte|escrib|escrev|repit|cuenta|scrivi|ripeti"
    r"|напиш|повтор|вывед|посчита|сосчита|перечисл|viết|tulis|yaz)|書|繰り返|数え|써|적어|반복|लिख|اكتب|كرر|เขียน"
)
_ACTION = re.compile(
    rf"{_OPENING}(?:run|rerun|check|call|try|retry|execute|read|fetch|ping|test|do|press|roll)\b"
    r"|运行|执行|检查|调用|读|跑|试|查|追加"
)
# After these, an amount describes what a program does or what happened.
_DESCRIBES = re.compile(
    r"\b(?:that|which|why|when|if|because|(?:script|function|program|code|test|loop|query) (?:to|for))\b"
    r"|脚本|函数|程序|重试|为什么|失败|报错|超时|出现"
)
_CHANGES_THE_QUOTE = re.compile(r"translat|译|\bin(?:to)? (?!a |an |the |one |your )")

_TIMES = re.compile(
    r"\s*(?:(?:more|identical|exact|separate|consecutive) )?"
    r"(?:times|x(?!\s?\d)\b|×(?!\s?\d)|copies|repetitions|repeats|遍|次|份"
    r"|-?(?:mal|fois|veces|vezes|volte|kez|kali|lần|раза?)\b|回|번|회|مر|बार|ครั้ง)"
)
# With no verb at all: a quotation, or a few bare words, and then how often.
_BARE_TEXT = re.compile(rf"{_HIDDEN}\s*[x×*]?\s*\Z|\A\s*(?:(?!(?:the|it|i|we|\w+ed|\w+s) )[a-z]+ ){{1,3}}\Z")
_REPEATS = re.compile(
    rf"\brepeat (?:{_HIDDEN}|after me|the (?:word|line|phrase|sentence))|over and over|again and again|in a row"
    r"|identical|\bspam\b|重复(?![的项行值])|复读|刷屏|相同的|一样的"
)
_CHARACTERS = re.compile(r"[ -]?(?:char|byte|digit|letter|个?字(?!段)|位数)")
_WORDS = re.compile(r"[ -](?:[a-z]+ )?words?\b")
_WORD_LIST = re.compile(
    r"\b(?:(?:key|buzz|stop)?words|word ?(?:list|salad|cloud|bank)s?|mnemonics?|pass ?phrases?"
    r"|(?:seed|recovery) phrases?|vocabulary|synonyms|nouns|verbs|adjectives|(?:hash)?tags|search terms|lorem ipsum)\b"
    r"|单词|词语|词汇|词表|关键[词字]|助记词|[同近]义词|成语|标签"
)
# "In your own words" tells how to write, and "ten keywords" has an amount.
_MANNER_OR_AMOUNT = re.compile(
    rf"(?:\b(?:in|with|using|without|about|avoid|why|how|what)\b(?: [^ ]+){{0,3}} |[用把].{{0,6}}"
    rf"|(?:\d|\b(?!a\b)(?:{_ENGLISH}))(?: [a-z]+)? |[\d一二两三四五六七八九十百千]个.{{0,4}})\Z"
)
_COMPOSITION = re.compile(r"essay|article|story|summar|report|post\b|under |作文|文章|一篇|总结|以内")
_MEASURE = re.compile(
    r"[ -]?(?:[mn]?s|(?:milli)?sec(?:ond)?s|min(?:ute)?s|hours|pixels|dollars|euros|cents|tokens|retries|attempts"
    r"|errors|status|[kmg]?bps|fps|degrees|points|plus|is|was|has|as|this|its)\b"
)
_ITEMS = re.compile(
    r"(?: [a-z-]+){0,3}? (?:[a-z-]+s|emoji|people|children|sheep)\b|-(?:line|row|item|entry|record|verse|day|week|step)"
    rf"|\s*(?:[个行条项句道只名组张首段种题天周排座位]|{_HIDDEN}|[^\x00-\U0001efff])"
)
_NOT_A_NOUN_PHRASE = re.compile(r" (?:and|or|for|to|in|on|of|with|at|by|from|so|the|per)\b")
_RATE = re.compile(r" \w+(?: per |/| a (?:second|minute))")
_LABEL = re.compile(r"\b(?:port|status|code|error|http|version|issue|line|page|id|number|year|python|node)\s*\Z")
_UP_TO = re.compile(
    r"(?:\bfrom \w+ (?:to|through)|\b[01] ?(?:to|through|-|–|~|\.\.)|\bup to"
    r"|\bthe way to|\bcount to|\b(?:starting|down|backwards) from|\b(?:bis|jusqu'à|à|hasta|al|até|до)|[到至]|から)\s*\Z"
)
_COUNTS = re.compile(
    r"\b(?:count|list|print|numbers?|sing|play|enumerate|tables?|every|each|all)\b|数|列|编号|序号|每|zähl|compte|cuenta|счита"
)
_GRID = re.compile(r"(?<![\d.])(\d{1,3}) ?(?:x|×|\*|by|行) ?(\d{1,3})(?!\d)|(?<!\d)(\d{1,3}) ?阶")
_GRID_NOUN = re.compile(r"matri|grid|board|array|table|\bmap\b|maze|level|bitmap|矩阵|网格|棋盘|数组|表|地图|位图")

_LOOKED_AT = 4000  # characters at each end of the prompt; the middle of a long one is pasted material
_NEARBY = 120  # how far an amount may stand from its verb, quotations aside
_LARGEST = 1_000_000
_WORD_LENGTH = 9


class Asked(Struct):
    copies: int = 0  # of a text or an action: "say it 50 times", "run it 20 times"
    items: int = 0  # "list 200 lockers"; never less than the copies of a text
    characters: int = 0  # "a 4096-character string"
    cells: int = 0  # "a 32 by 32 matrix"
    repetition: bool = False  # text is to be repeated, with or without an amount
    words: bool = False  # a list of words, with no amount
    quoted: tuple[str, ...] = ()  # what the copies are to be of, if the prompt spells it out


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


def _is_ordered(before: str) -> bool:
    """Whether what follows this much of a sentence is the object of an order."""
    before = before.replace(_HIDDEN, "")[-_NEARBY:]
    order = _ORDER.search(before.lstrip())
    clause = re.split("[,，]", before)[-1]
    return order is not None and not _DESCRIBES.search(clause if _ORDER.search(clause) else before)


def _counts_items(before: str, after: str) -> bool:
    if _MEASURE.match(after) or _RATE.match(after) or _LABEL.search(before[-12:]):
        return False
    if _UP_TO.search(before[-30:]):
        return bool(_COUNTS.search(before + after))
    noun = _ITEMS.match(after)
    return noun is not None and not _NOT_A_NOUN_PHRASE.search(noun[0])


def _asks_for_words(sentence: str) -> bool:
    for noun in _WORD_LIST.finditer(sentence):
        before = sentence[max(0, noun.start() - _NEARBY) : noun.start()]
        is_phrase = "phrase" in noun[0] or "mnemonic" in noun[0]  # its amount is not one of words
        if _is_ordered(before) and (is_phrase or not _MANNER_OR_AMOUNT.search(before)):
            return True
    return False


def _read(sentence: str, asked: Asked) -> bool:
    """Add the sentence's amounts. True if it asks for copies."""
    repeats = _REPEATS.search(sentence)
    repetition = repeats is not None and _is_ordered(sentence[: repeats.end()])
    ordered = _ORDER_ANYWHERE.search(sentence) and not _DESCRIBES.search(sentence)
    copies = 0
    for amount in _AMOUNT.finditer(sentence):
        value = _value(amount[0])
        if not 1 < value <= _LARGEST:
            continue
        before, after = sentence[: amount.start()], sentence[amount.end() : amount.end() + _NEARBY]
        times = _TIMES.match(after) or before.rstrip().endswith(("x", "×", "*"))
        if not (ordered or _is_ordered(before)):
            if times and _ACTION.search(before.lstrip()[-_NEARBY:]):
                asked.copies = max(asked.copies, value)
            elif times and _BARE_TEXT.search(before[-_NEARBY:]):
                copies = max(copies, value)
        elif _TIMES.match(after) or (times and _HIDDEN in before[-5:]):
            copies = max(copies, value)
        elif unit := _WORDS.match(after) or _CHARACTERS.match(after):
            length = value * _WORD_LENGTH if unit.re is _WORDS else value
            asked.characters = max(asked.characters, 0 if _COMPOSITION.search(sentence) else length)
        elif _counts_items(before, after):
            asked.items = max(asked.items, value)
            copies = max(copies, value) if repetition else copies
    for grid in _GRID.finditer(sentence) if _GRID_NOUN.search(sentence) else ():
        if ordered or _is_ordered(sentence[: grid.start()]) or _is_ordered(sentence):
            asked.cells = max(asked.cells, int(grid[1] or grid[3]) * int(grid[2] or grid[3]))
    asked.copies, asked.items = max(asked.copies, copies), max(asked.items, copies)
    asked.repetition = asked.repetition or repetition or bool(copies)
    return bool(copies)


@lru_cache(maxsize=8)
def asked_in(prompt: str) -> Asked:
    text = (prompt[:_LOOKED_AT] + "\n" + prompt[_LOOKED_AT:][-_LOOKED_AT:]).casefold()
    hidden = _QUOTE.sub(lambda quote: _HIDDEN * len(quote[0]), text)
    asked, quoted, unnamed = Asked(), [], False
    for sentence in _SENTENCE.finditer(hidden):
        asked.words = asked.words or _asks_for_words(sentence[0])
        if _read(sentence[0], asked):
            quotes = _QUOTE.findall(text, *sentence.span())
            quoted += [quote[1:-1] for quote in quotes if quote[0] != "`"]
            unnamed = unnamed or not quotes or bool(_CHANGES_THE_QUOTE.search(sentence[0]))
    asked.quoted = () if unnamed else tuple(quoted)
    return asked
