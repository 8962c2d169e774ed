"""Output that has stopped being language: gibberish in mixed scripts, a chain of unrelated words, or a shuffle
of template tags, emoji, punctuation or a few moves.

Each sort has a test for one frame, which leaves out its healthy look-alikes, and a length that it must last.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.frames import LONG_FRAME, Frame, Rule
from dsh_guard.detect.loops.verdict import Finding, Kind
from dsh_guard.detect.shape import TEMPLATE_TAG, Shape
from dsh_guard.language import HAN, Text

NOISE = Kind("noise", Text("The output decayed into noise.", "输出退化成了无意义的乱码。"), varied=True, noise=True)
CHAIN = replace(NOISE, words=True)

# Gibberish. Chinese, Japanese, Korean and Thai touch foreign words as a matter of course, and Greek is also maths.
_SPACED_SCRIPTS = {
    *("LATIN", "CYRILLIC", "ARABIC", "HEBREW", "ARMENIAN", "GEORGIAN"),
    *("DEVANAGARI", "BENGALI", "GUJARATI", "TAMIL", "TELUGU", "KANNADA", "MALAYALAM"),
}
_OTHER_SCRIPTS = {"CJK": "CJK", "HIRAGANA": "CJK", "KATAKANA": "CJK", "HANGUL": "HANGUL", "THAI": "THAI"}
_NOT_LATIN = re.compile("[\u0400-\u10ff]")
_ESCAPE = re.compile(r"[\\%&_][A-Za-z]")  # "\n", "%s" and a menu's "&F" stand right before a word in any script
_LEAST_SCRIPTS = 4
_LEAST_GLUED = 2

# Chains.
_NO_CHAIN = re.compile(r"[\n.,;:!?。，、；：！？،।\d]")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_HAN_ONLY = re.compile(rf"[{HAN}]+")
_HAN_GRAMMAR = re.compile("[的了是在也之者以其我你他不]")
_SHORT_WORD = 3  # articles, pronouns and prepositions, which a sentence cannot do without
_GRAMMAR_SHARE = 0.15
_HAN_GRAMMAR_SHARE = 0.04

# Shuffles.
_EMOJI = re.compile("[\u2600-\u27bf\u2b50-\u2b55\u200d\ufe0f\U0001f000-\U0001faff]")
_PUNCTUATION = frozenset(".,!?;:-…—。，、！？；：~～*\"'“”‘’()（）")
_LETTER = re.compile(r"\w")
_MOVES = re.compile(r"[A-Z\d' ,]+")
_MOVE_POOL = 8
_BASES = frozenset("ACGTUN")
_MOSTLY = 0.6
_EMOJI_POOL = 48  # a catalogue, or a story in emoji, has more in a frame

_SENTENCE_END = re.compile(r"[.!?:]\s+|[。！？：\n]\s*")
_SOUND = 80  # characters before a sentence's end that must be free of noise


@lru_cache(maxsize=4096)
def _script(char: str) -> str | None:
    name = unicodedata.name(char, "").partition(" ")[0] if char.isalpha() else ""
    return name if name in _SPACED_SCRIPTS else _OTHER_SCRIPTS.get(name)


def _scripts(text: str) -> set[str]:
    return set(filter(None, map(_script, set(text))))


def _glued(text: str) -> int:
    """How often two scripts that keep their words apart meet inside a word."""
    scripts = map(_script, _ESCAPE.sub(" ", text))
    return sum(a != b and a in _SPACED_SCRIPTS and b in _SPACED_SCRIPTS for a, b in pairwise(scripts))


def _is_gibberish(text: str) -> bool:
    """Translations have as many scripts, but not inside one word."""
    if text.isascii() or not _NOT_LATIN.search(text):
        return False
    return len(_scripts(text)) >= _LEAST_SCRIPTS and _glued(text) >= _LEAST_GLUED


def _is_chain(text: str) -> bool:
    """A word list has commas, lines, an order or the capitals of names, and unpunctuated speech has its grammar."""
    if _NO_CHAIN.search(text):
        return False
    if _HAN_ONLY.fullmatch(text):  # a table of characters has each once
        return len(_HAN_GRAMMAR.findall(text)) < _HAN_GRAMMAR_SHARE * len(text) and len(set(text)) < 0.9 * len(text)
    words = text.lower().split()[1:-1]
    if len(words) < len(text) / 20 or sum(bool(_WORD.fullmatch(word)) for word in words) < 0.9 * len(words):
        return False
    # Words of one length are codes, or a word game's list.
    if 2 * sum(map(str.istitle, text.split())) > len(words) or len(set(map(len, words))) == 1:
        return False
    is_sorted = sum(a <= b for a, b in pairwise(words)) > 0.8 * len(words)
    return not is_sorted and sum(len(word) <= _SHORT_WORD for word in words) < _GRAMMAR_SHARE * len(words)


def _is_tags(text: str) -> bool:
    """A list of a tokenizer's tags has each once."""
    tags = TEMPLATE_TAG.findall(text) if "<" in text else ()
    return bool(tags) and len("".join(tags)) > _MOSTLY * len("".join(text.split())) and len(tags) > 1.5 * len(set(tags))


def _is_picture(text: str) -> bool:
    return text.replace("\n\n", "").count("\n") > 1


def _is_emoji(text: str) -> bool:
    if text.isascii() or not _EMOJI.search(text, 0, 16) or _is_picture(text):
        return False
    emoji = _EMOJI.findall(text)
    return len(emoji) > _MOSTLY * len("".join(text.split())) and len(set(emoji)) <= _EMOJI_POOL


def _is_punctuation(text: str) -> bool:
    """Morse code and a test runner's dots have fewer marks, and a program has others."""
    if _LETTER.search(text) or _is_picture(text):
        return False
    marks = set("".join(text.split()))
    return len(marks) > 2 and marks <= _PUNCTUATION


def _is_moves(text: str) -> bool:
    """As in "RUULD" or "R U' F2". Genes have as few letters, and hex has mostly digits."""
    if not _MOVES.fullmatch(text):
        return False
    letters = list(filter(str.isalpha, text))
    return (
        len(set(letters)) <= _MOVE_POOL
        and not set(letters) <= _BASES
        and len(letters) > 2 * sum(map(str.isdigit, text))
    )


def _is_sound(text: str, start: int, end: int) -> bool:
    """Whether a sentence, and what leads up to it, is free of gibberish."""
    own, lately = _scripts(text[start:end]), text[max(0, end - _SOUND) : end]
    mixes_in_a_new_one = len(own) > 1 and start > 0 and not own <= _scripts(text[:start])
    return not mixes_in_a_new_one and len(_scripts(lately)) <= 2 and not _glued(lately)


def _after_sound_text(text: str) -> int:
    """Gibberish sets in by degrees, so it is trimmed back to a sentence with none of it."""
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
    sound = (end for start, end in reversed(list(pairwise(ends))) if _is_sound(text, start, end))
    return next(sound, _after_last_sentence(text[:-LONG_FRAME]))


def _after_last_sentence(text: str) -> int:
    return max((end.end() for end in _SENTENCE_END.finditer(text)), default=0)


def _before_tags(text: str) -> int:
    at = len(text) - LONG_FRAME // 2
    for tag in reversed(list(TEMPLATE_TAG.finditer(text))):
        if tag.start() < at and len(text[tag.end() : at].strip()) <= len("assistant"):
            at = tag.start()
    return at


def _after_last_words(text: str) -> int:
    """The last words keep their own closing mark."""
    words = list(re.finditer(r"(?:\w ?){5,}(?:[.,!?。，！？]?\s*\w)*[.!?。！？]?\s*|\A\w*", text))
    return words[-1].end()


class _Sort(NamedTuple):
    fills: Callable[[str], bool]
    allowance: int
    sound_end: Callable[[str], int]  # where sound text ends, in a text that ends with a frame of noise
    shape: Shape
    kind: Kind = NOISE


_SORTS = (
    _Sort(_is_gibberish, 1000, _after_sound_text, "prose"),
    _Sort(_is_chain, 1500, _after_last_sentence, "prose", CHAIN),
    _Sort(_is_tags, 500, _before_tags, "prose"),
    _Sort(_is_emoji, 750, _after_last_words, "figures"),
    _Sort(_is_punctuation, 750, _after_last_words, "figures"),
    _Sort(_is_moves, 3000, _after_last_sentence, "figures"),
)
_LEAD_IN = 8 * LONG_FRAME  # how far before its first whole frame noise may have set in
_MEANT = 3  # so much longer in a file or a fence, which may hold test data, and after a colon that announces it


def _item_length(text: str) -> float:
    """Of a word if there are any, and otherwise of a symbol."""
    return len(text) / len(text.split()) if " " in text.strip() else 1.5


class NoiseRule(Rule):
    long_frames = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._sort: _Sort | None = None
        self._evidence = self._start = 0
        self._keep = 0
        self._is_announced = False

    def see(self, frame: Frame) -> Finding | None:
        context = self._context
        text = context.readable(frame.text)
        if not self._sort:
            for sort in _SORTS[:1] if context.verbatim else _SORTS:  # the other sorts are ordinary in code
                if sort.fills(text):
                    self._begin(sort)
                    break
            return None
        sort = self._sort
        allowance = sort.allowance * context.patience * (_MEANT if context.verbatim or self._is_announced else 1)
        if not sort.fills(text):  # noise is random, and a frame of it may pass by chance
            self._evidence = min(self._evidence, int(allowance)) - LONG_FRAME // 2
            self._sort = sort if self._evidence > 0 else None
            return None
        self._evidence += LONG_FRAME
        if self._evidence < allowance:
            return None
        rounds = (frame.end - self._start) / _item_length(text)
        return Finding(sort.kind, self._start, self._keep, text, sort.shape, rounds)

    def _begin(self, sort: _Sort) -> None:
        context = self._context
        self._sort, self._evidence, self._start = sort, LONG_FRAME, context.end - LONG_FRAME
        text = context.recent(_LEAD_IN)
        end = sort.sound_end(text)
        self._keep = context.end - len(text) + end
        self._is_announced = text[:end].rstrip().endswith((":", "："))
