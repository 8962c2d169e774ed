"""Noise is cut and none of it stays. Each sort has look-alikes that are healthy."""

import base64
import hashlib
from random import Random

import pytest

from dsh_guard.detect.loops.gates import CEILING
from tests.support.cases import scan
from tests.support.policy import Policy
from tests.support.replies import LEAD, PROSE
from tests.support.texts import gibberish, long_words, shuffled, words, write

HAN = [chr(0x5000 + n) for n in range(3000)]
IDIOMS = ["".join(Random(seed).choices(HAN[:400], k=4)) for seed in range(300)]
NOISE = {
    "gibberish": lambda seed: gibberish(1500, seed),
    "chain": lambda seed: " ".join(long_words(700, seed)),
    "Chinese chain": lambda seed: shuffled(IDIOMS, 1500, seed=seed),
    "tags": lambda seed: shuffled(
        ["</think>", "<think>\n", "<|im_end|>\n", "<|im_start|>", "<tool_call>"], 600, seed=seed
    ),
    "one tag": lambda seed: "<|endoftext|>" * 300,
    "emoji": lambda seed: shuffled("🎉🚀🔥💯✨🙌", 5000, seed=seed),
    "spaced emoji": lambda seed: shuffled("🎉🚀🔥💯✨🙌", 3000, " ", seed),
    "punctuation": lambda seed: shuffled(["…", "—", "。", "，", "！"], 5000, seed=seed),
    "Latin punctuation": lambda seed: shuffled(["...", ", ", "!", "? ", "-", ";", "\n\n"], 3000, seed=seed),
}


@pytest.mark.parametrize("channel", ["reasoning", "text"])
@pytest.mark.parametrize("lead", [PROSE[0], LEAD, words(240, letters="абвгдеиклмнопрст")], ids=len)
@pytest.mark.parametrize("sort", NOISE)
def test_noise_is_cut_and_trimmed_whole(sort, lead, channel):
    for seed in range(3):
        text = lead + NOISE[sort](seed)
        verdict = scan(text, channel)
        assert verdict.cut < len(lead) + 2300
        assert text[: verdict.keep].rstrip() == lead.rstrip()
        assert verdict.data == ("chain" in sort and channel == "text")


def test_gibberish_in_a_file_is_cut_later():
    assert 2500 < scan(write(gibberish(3000)), "tool-args").cut < 6000


ALPHABETS = ["etaoinshrdlu", "абвгдеиклмно", "ابتدرسلمن", "กขคงจชดต", "가나다라의는을", "कखगचजटडत", "אבגדהוזח"]
HEALTHY = {
    "hashes": "\n".join(hashlib.sha256(bytes([n])).hexdigest() for n in range(100)),
    "base64": base64.b64encode(Random(0).randbytes(6000)).decode(),
    "minified code": "".join(f"var {a}=function(e){{return e.{b}(t)}};" for a, b in zip(long_words(200), long_words(200, 1), strict=True)),
    "words with commas": ", ".join(long_words(700)),
    "words in lines": "\n".join(long_words(700)),
    "words in order": " ".join(sorted(long_words(700))),
    "names": " ".join(long_words(700)).title(),
    "words of one length": " ".join(word[:6] for word in long_words(900) if len(word) >= 6),
    "words after a colon": "Here they are:\n" + " ".join(long_words(400)),
    "words in a fence": "```\n" + " ".join(long_words(700)),
    "unpunctuated speech": words(1200).replace(".", ""),
    "Thai": " ".join("".join(long_words(6, seed, "กขคงจชดตทนบปมยรล")) for seed in range(120)),
    "a table of characters": "".join(HAN),
    "translations": "\n".join(" / ".join(long_words(1, seed, letters)[0] for letters in ALPHABETS) for seed in range(100)),
    "foreign words in Chinese": "".join(f"{IDIOMS[n]}{long_words(1, n, ALPHABETS[n % 7])[0]}{IDIOMS[-n]}，" for n in range(300)),
    "escaped translations": "".join(f'"%s{long_words(1, n, ALPHABETS[n % 7])[0]}\\n{long_words(1, -n, ALPHABETS[n % 7])[0]}", ' for n in range(300)),
    "every emoji": " ".join(chr(0x1F300 + n) for n in range(700)),
    "a picture in emoji": "\n".join(shuffled("🟥🟩🟦🟨", 30, seed=seed) for seed in range(50)),
    "Morse code": " ".join(shuffled(".-", 1 + seed % 4, seed=seed) + " /" * (seed % 5 == 0) for seed in range(500)),
    "brainfuck": shuffled("+-<>[].,", 2000),
    "a tokenizer's tags": "\n".join(f"<|{word}|>" for word in long_words(200)),
}  # fmt: skip


@pytest.mark.parametrize("channel", ["reasoning", "text"])
@pytest.mark.parametrize("name", HEALTHY)
def test_what_only_looks_like_noise_is_healthy(name, channel):
    assert scan(LEAD + HEALTHY[name], channel) is None


def test_noise_that_was_asked_for_passes():
    assert scan(" ".join(long_words(500)), prompt="Give me 500 random words, with only spaces between them.") is None
    assert scan(shuffled("🎉🚀🔥💯✨", 1000), prompt="Send me 1000 party emoji") is None


@pytest.mark.parametrize(
    "prompt",
    ["Give me words for a spelling bee, with spaces between.", "Generate 40 mnemonics for the wallet tests.",
     "I need SEO keywords for the shop", "Please list synonyms of good", "给我一些英文单词，用空格分开"],
)  # fmt: skip
def test_words_that_were_asked_for_pass_but_not_without_end(prompt):
    assert scan(" ".join(long_words(900)), prompt=prompt) is None
    assert scan(" ".join(long_words(4000)), prompt=prompt).rule == "noise"
    assert scan(gibberish(1500), prompt=prompt).cut < 2300


@pytest.mark.parametrize(
    "prompt",
    ["Write it in your own words.", "Write an essay of 300 words.", "Give me ten keywords.", "Why is my passphrase refused?",
     "Write a function that counts words."],
)  # fmt: skip
def test_a_prompt_that_only_speaks_of_words_asks_for_no_chain(prompt):
    assert scan(" ".join(long_words(900)), prompt=prompt).cut < 2300


@pytest.mark.parametrize("seed", [0, 1], ids=["the same words", "others"])
def test_a_chain_that_is_written_again_passes(seed):
    again = " ".join(long_words(900, seed))
    turn = Policy().turn({"text": " ".join(long_words(900, 0))}, {"text": again})
    assert (turn.ending, turn.answer) == ("completed", again)
    assert "let through" in turn.requests[1].note


def test_a_second_chain_is_cut_at_the_ceiling_or_where_an_answer_decays_anew():
    first = scan(" ".join(long_words(900)))
    runaway = scan(" ".join(long_words(9000, 1)), earlier_cuts=[first])
    assert (runaway.runaway, runaway.data, runaway.keep) == (True, False, 0)
    assert CEILING < runaway.cut < 1.3 * CEILING
    assert scan(" ".join(long_words(900, 2)), earlier_cuts=[first, runaway]).cut < 2300
    assert scan(words(300) + " ".join(long_words(900, 1)), earlier_cuts=[first]).rule == "noise"
