"""The close of a reply as plain sentences. Phrase patterns see only this, so their cost is bounded."""

import re

from dsh_guard.seam.layout import open_fence

TAIL = 2000

_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_QUOTED = re.compile(r"""`[^`\n]{1,200}`|"[^"\n]{1,300}"|“[^“”\n]{1,300}”|「[^「」\n]{1,300}」|^>.*""", re.MULTILINE)
_ADDRESS = re.compile(r"https?://[!-~]*[\w/]", re.ASCII)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\d\.)\s+|(?<=\d\.) +(?=[A-Z])|(?<=[。！？])|\n")

QUOTE = "⟨⟩"  # stands for words that are not the model's own voice


def phrases(*patterns: str) -> re.Pattern[str]:
    """Any of the patterns, in any case. Word boundaries are ASCII, so they also hold next to Chinese."""
    return re.compile("|".join(patterns), re.IGNORECASE | re.ASCII | re.MULTILINE)


def own_words(text: str, end: int | None = None) -> str:
    """The last of the text before `end`, without code, quotations, addresses and emphasis."""
    end = len(text) if end is None else end
    start = max(0, end - TAIL)
    tail = text[start:end].rstrip()
    if tail.count("```") % 2:
        # Either the tail begins within a block, or the model closed a fence that it never opened.
        tail = tail.removesuffix("```") if open_fence(text[:start]) is None else "```" + tail
    tail = _QUOTED.sub(QUOTE, _BLOCK.sub(QUOTE, tail.replace("’", "'")))
    return _ADDRESS.sub(QUOTE, tail).replace("**", "").strip()


def sentences(words: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_BREAK.split(words) if sentence.strip()]
