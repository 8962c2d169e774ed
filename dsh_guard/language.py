"""Texts in English and Chinese, and which of the two a conversation is in."""

import re
from typing import Literal

from msgspec import Struct

Language = Literal["en", "zh"]

HAN = "\u3400-\u9fff"
_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`", re.DOTALL)
_SAMPLE = 2000
_WORDS_PER_HAN = 2  # Chinese prompts are full of English identifiers; the reverse is rare


class Text(Struct, frozen=True):
    en: str
    zh: str

    def pick(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en

    def format(self, **values: object) -> "Text":
        """Fill both templates; a value that is itself a Text goes in by language."""

        def fill(language: Language) -> str:
            local = {name: v.pick(language) if isinstance(v, Text) else v for name, v in values.items()}
            return self.pick(language).format(**local)

        return Text(fill("en"), fill("zh"))

    def or_custom(self, custom: str) -> "Text":
        """The user's own wording, if they gave one."""
        return Text(custom, custom) if custom.strip() else self

    def __add__(self, other: "Text") -> "Text":
        return Text(f"{self.en} {other.en}", f"{self.zh}{other.zh}")


def sentence(label: Text) -> Text:
    return Text("{label}.", "{label}。").format(label=label)


def ends_of(text: str, head: int, tail: int, gap: str = "\n") -> str:
    """The text without its middle, if it is longer than both ends together."""
    return text if len(text) <= head + tail else f"{text[:head]}{gap}{text[-tail:]}"


def language_of(prompt: str) -> Language | None:
    """None when the prompt has too few words to tell, as in a bare "ok"."""
    sample = _CODE.sub(" ", ends_of(prompt, _SAMPLE, _SAMPLE))
    if re.search("[\u3041-\u30ff]", sample):  # kana: Japanese readers are better served by English
        return "en"
    han, words = len(re.findall(f"[{HAN}]", sample)), len(re.findall("[A-Za-z]+", sample))
    if han and han * _WORDS_PER_HAN >= words:
        return "zh"
    return "en" if words > 2 else None


def duration(seconds: float) -> Text:
    if seconds < 100:
        amount = f"{seconds:.1f}" if seconds < 10 else f"{seconds:.0f}"
        return Text(f"{amount} s", f"{amount} 秒")
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return Text(f"{minutes} min", f"{minutes} 分钟")
    if hours >= 48:
        return Text(f"{hours // 24} d {hours % 24} h", f"{hours // 24} 天 {hours % 24} 小时")
    return Text(f"{hours} h {minutes} min", f"{hours} 小时 {minutes} 分钟")
