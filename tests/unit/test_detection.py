import json
import tracemalloc
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.settings.fields import effective
from tests.support.cases import CASES, read, scan, score, verdicts
from tests.support.replies import LEAD, PLAN, PROSE, UNIT
from tests.support.texts import shuffled, words

WRITTEN = read(CASES / "written_loops.jsonl.gz", CASES / "written_healthy.jsonl.gz")


def test_common_shapes_meet_their_targets():
    figures = score(WRITTEN, verdicts(WRITTEN))
    assert (figures["missed"], figures["false"]) == (0, 0)
    assert figures["mean_waste"] <= 1500


def test_everyday_agent_output():
    cases = read(CASES / "written_agent_shapes.jsonl.gz")
    figures = score(cases, verdicts(cases))
    assert figures["missed"] == 0
    assert figures["false"] <= 1


def test_rare_shapes_are_mostly_caught_and_never_at_the_cost_of_healthy_output():
    cases = read(CASES / "written_rare_shapes.jsonl.gz")
    figures = score(cases, verdicts(cases))
    assert figures["false"] == 0
    assert figures["missed"] <= 4


@pytest.mark.parametrize("channel", ["reasoning", "text", "tool-args"])
@pytest.mark.parametrize("period", [1, 2, 7, 40, 300, 1500, 4000])
@pytest.mark.parametrize("script", ["latin", "han"])
def test_exact_periods_of_any_length_are_cut_and_one_copy_stays(channel, period, script):
    alphabet = "abcdefghijklmnopqrstuvwxyz" if script == "latin" else [chr(0x4E30 + n) for n in range(900)]
    unit = "".join(Random(period).choices(alphabet, k=period))
    verdict = scan(LEAD + unit * (50_000 // period), channel, settings={"dupguard.near_repeats": False})
    assert verdict.rule == "exact"
    assert verdict.cut <= len(LEAD) + max(10 * period, 3000) + 100
    assert abs(verdict.keep - len(LEAD) - period) <= 2


def test_what_is_kept_ends_with_a_whole_sentence():
    text = "Stop the workers. " + "Make sure that everything is safe. " * 40
    assert text[: scan(text).keep] == "Stop the workers. Make sure that everything is safe. "


@pytest.mark.parametrize("flood", [" ", "\n", "-", "| ", " \t\n"])
def test_a_flood_of_ignored_characters_is_a_loop(flood):
    verdict = scan(LEAD + flood * 5000)
    assert verdict.rule == "flood"
    assert len(LEAD.rstrip()) <= verdict.keep <= len(LEAD) + 32


@pytest.mark.parametrize("letters", ["абвгдеиклмнопрст", "कखगचजटडतदनपबमयरल", "กขคงจชดตทนบปมยรล"])
def test_fresh_prose_in_scripts_that_take_several_bytes_a_letter_is_healthy(letters):
    assert scan(words(6000, letters=letters), "reasoning") is None


def test_a_long_edit_may_hold_its_text_twice():
    old = words(2500).replace(". ", ".\n")
    assert scan(json.dumps({"old_string": old, "new_string": old + "more"}), "tool-args") is None


def test_a_large_fixture_with_real_values_is_healthy():
    random = Random(1)
    rows = [{"id": n, "role": random.choice(["admin", "viewer"]), "age": random.randint(18, 90)} for n in range(3000)]
    assert scan(json.dumps({"content": json.dumps(rows, indent=2)}), "tool-args") is None


@pytest.mark.parametrize("fence", ["```\n", ""])
@pytest.mark.parametrize(
    ("before", "unit"),
    [
        ("def load(path):\n    rows = read(path)\n", "    rows = clean(rows)\n"),
        ("server:\n  port: 80\n", "  debug: true\n"),
        ("func main() {\n", "\tclean(rows, now); save(rows)\n"),
        ("function a() {\n  if (x) {\n    go();\n  }\n}\n", "function b() {\n  if (y) {\n    stop();\n  }\n}\n"),
        ("def check(rows):\n", "    if rows:\n        rows.pop()\n"),
        ("| port | state |\n|---|---|\n| 22 | open |\n", "| 80 | closed |\n"),
        ("Steps:\n- Stop the workers, and wait.\n", "  - Check the queue, and wait.\n"),
    ],
    ids=lambda value: value[:12],
)
def test_code_and_rows_are_trimmed_after_a_whole_copy(before, unit, fence):
    for padding in range(0, 64, 9):
        lead = f"{'x' * padding}\n{fence}{before}"
        assert scan(lead + unit * 400).keep == len(lead + unit)


def test_a_numbered_list_is_trimmed_before_a_number():
    text = "".join(f"{n}. Check the queue, and then wait for it.\n" for n in range(1, 100))
    assert text[: scan(text).keep] == "1. Check the queue, and then wait for it.\n"


def test_thinking_that_goes_back_over_its_sentences_is_cut_despite_some_news():
    pool = [words(12, seed) for seed in range(12)]
    text = "".join(pool) + "".join(
        shuffled(pool, 8, seed=seed) + f"Idea {words(1, seed)}. " for seed in range(100, 120)
    )
    assert scan(text, "reasoning").cut < 3000


def test_a_second_draft_and_boilerplate_between_fresh_text_are_healthy():
    draft = " However, ".join(words(60, seed) for seed in range(8))
    assert scan(f"{draft}\nHere is the clean copy:\n{draft}") is None
    assert scan(f"{draft}\nThat reads well. The final text:\n{draft}", "reasoning") is None
    assert scan("".join(words(12, seed) + words(24, -1000) for seed in range(60))) is None


@pytest.mark.parametrize(
    "line",
    [
        lambda n: f"{n}, ",
        lambda n: f"Step {n}: the total is now {n * (n + 1) // 2} after {3 * n} checks.\n",
        lambda n: f"Attempt {n} at 12:{n * 7 // 60:02}:{n * 7 % 60:02} failed after {n * 250} ms.\n",
    ],
    ids=["bare", "growing", "clock"],
)
def test_a_counter_may_be_bare_or_have_several_moving_numbers(line):
    verdict = scan("".join(map(line, range(2000))))
    assert (verdict.rule, verdict.cut < 4500) == ("counter", True)


def test_a_long_shuffle_of_a_few_moves_is_a_loop_and_a_gene_or_a_row_of_values_is_not():
    assert scan(shuffled(["R", "U", "R'", "F2", "L"], 4000, " ")).cut < 5000
    assert scan(shuffled("ACGT", 9000)) is None
    assert scan(shuffled("0123456789", 4000, ", ")) is None


def test_a_count_in_thinking_is_cut_sooner_than_a_calculation():
    assert scan(COUNTER, "reasoning").cut < 1600
    sums = "".join(
        f"With {n} rabbits there are {40 - n} hens, which makes {80 + 2 * n} legs in all.\n" for n in range(40)
    )
    assert scan(sums, "reasoning") is None


@pytest.mark.parametrize("unit", ["=", "ab", "aaab", "go on ", "abcabd", "a long unit of many letters. "])
def test_strict_cuts_at_the_tenth_repeat_wherever_it_falls(unit):
    for count in range(1, 40):
        lead = words(count, letters="qwrtpsdfhjkzxcvm").upper() + "@"
        assert scan(lead + unit * 10 + "#" + LEAD, settings={"preset": "strict"}).cut == len(
            (lead + unit * 10).rstrip()
        )


def test_strict_cuts_ten_repeats_of_anything_and_one_listed_phrase():
    strict = {"preset": "strict"}
    assert scan("Title\n==========", settings=strict).cut == 16
    assert scan("Title\n=========", settings=strict) is None
    assert scan(PLAN + "OK.\n", "reasoning", settings=strict).keep == len(PLAN)
    assert scan(PLAN + "OK, the offset it is.\n", "reasoning", settings=strict) is None


def test_strict_cuts_at_a_listed_line_wherever_it_falls():
    for count in range(1, 120):
        text = words(count) + ".\nLet me do it.\n"
        assert scan(text + LEAD, "reasoning", settings={"preset": "strict"}).cut == len(text)


@pytest.mark.parametrize(
    ("loop", "due"),
    [
        ("我需要再想一想。" * 60, 100),
        ("Let me look at that again. " * 40, 300),
        ("OK.\nGo.\nYes.\nDone.\nSure.\nRight.\nFine.\nOkay.\nDo it.\nAlright.\n" + "OK.\n" * 99, 60),
        (shuffled(["好的。\n", "执行。\n", "继续。\n", "确认。\n", "开始。\n", "明白。\n"], 99), 40),
    ],
    ids=["Chinese", "English", "filler", "Chinese filler"],
)
def test_a_short_loop_is_cut_within_64_characters_wherever_it_begins(loop, due):
    for count in range(1, 120):
        lead = words(count) + ".\n"
        assert scan(lead + loop, "reasoning").cut <= len(lead) + due + 64


def test_the_first_lines_of_a_fence_are_no_filler_wherever_it_opens():
    for count in range(1, 60):
        assert scan(words(count) + ".\n```\n" + "ok\n" * 14 + "```\n" + PLAN, "reasoning") is None


CODE = 'print("hello world")\n' * 30


@pytest.mark.parametrize(
    "block",
    [
        f"Open a block with ``` and close it.\n\n```python\n{CODE}```\n",
        f"Write ```x``` for a span.\n```\n{CODE}```\n",
        f"~~~\n{CODE}~~~\n",
        f"````md\n```py\n{CODE}```\n{CODE[:400]}````\n",
        f"Here it is: ```python\n{CODE}done()```\n",
        f"Title\n~~~~~\n\n```\r\n{CODE}```\r\n",
    ],
    ids=["backticks in a sentence", "span", "tildes", "nested", "in mid-line", "underline"],
)
def test_a_fence_is_code_and_what_follows_it_is_prose(block):
    for count in range(1, 60, 3):
        lead = f"{words(count)}.\n{block}"
        assert len(lead) < scan(lead + UNIT * 60).cut < len(lead) + 450


def test_a_raised_threshold_holds_when_the_repeats_end_just_short_of_it():
    for count in range(1, 60):
        text = words(count) + ".\n" + "I need to check the config file again. " * 28 + words(90, seed=1)
        assert scan(text, settings={"dupguard.threshold": 30}) is None


@pytest.mark.parametrize(
    ("sound", "loop", "channel"),
    [
        ("Use port 8443. Never delete the database. ", "Hmm. Writing. Now run. Proceed. " * 12, "reasoning"),
        ("端口应该是8443。不要删除数据库。", "再想想。动手吧。马上跑。" * 15, "reasoning"),
        ("The release is out. Go, Ann.\n\n", shuffled("😀🎉🚀✨🔥", 1400), "text"),
    ],
    ids=["filler", "Chinese filler", "emoji"],
)
def test_short_sentences_before_a_loop_stay(sound, loop, channel):
    assert scan(sound + loop, channel).keep == len(sound)


def test_presets_are_ordered():
    for case in WRITTEN[:48:4]:
        cuts = [verdicts([case], {"preset": preset})[0] for preset in ("strict", "balanced", "relaxed")]
        assert cuts[0].cut <= cuts[1].cut <= (cuts[2].cut if cuts[2] else float("inf")), case["id"]


SENTENCE = "The cache must be cleared before the next deployment starts. "
SPACED = "".join(f"same{' ' * (1 + n % 7)}old{' ' * (1 + n % 5)}words " for n in range(60))
STARRED = "".join(f"same{'*' * (n * n % 7)} old words " for n in range(45))
COUNTER = "".join(f"Check number {n} shows that the cache is still the likely cause. " for n in range(60))
NO_DUP, NO_NEAR = {"dupguard.enabled": False}, {"dupguard.near_repeats": False}


@pytest.mark.parametrize(
    ("key", "value", "text", "channel", "besides"),
    [
        ("repeat_guard.enabled", False, "OK.\n" * 20, "reasoning", {}),
        ("repeat_guard.hits", 3, PLAN + "OK.\nGo.\nYes.\n", "reasoning", {}),
        ("repeat_guard.hits", 60, "OK.\n" * 40, "reasoning", {}),
        ("repeat_guard.phrases", ["Onward, then!"], "Onward, then!\n" * 10, "reasoning", {}),
        ("repeat_guard.inline", False, "好。做。" * 40, "reasoning", NO_DUP),
        ("repeat_guard.unlisted", False, "Onward.\nUpward.\n" * 20, "reasoning", NO_DUP),
        ("dupguard.enabled", False, UNIT * 30, "text", {}),
        ("dupguard.threshold", 3, SENTENCE * 7, "text", {}),
        ("dupguard.threshold", 50, SENTENCE * 45, "text", {}),
        ("dupguard.min_span", 50, "well now " * 14, "text", {}),
        ("dupguard.min_unit", 30, UNIT * 20, "text", {}),
        ("dupguard.max_unit", 10, UNIT * 20, "text", {}),
        ("dupguard.window", 100, UNIT * 20, "text", {}),
        ("dupguard.near_repeats", False, COUNTER, "text", {}),
        ("dupguard.patience", 500, COUNTER, "text", {}),
        ("dupguard.strip_whitespace", False, SPACED[:600], "text", NO_NEAR),
        ("dupguard.ignored_chars", "*", STARRED, "text", NO_NEAR),
        ("dupguard.reasoning", False, SENTENCE * 30, "reasoning", {}),
        ("dupguard.tool_arguments", False, SENTENCE * 90, "tool-args", {}),
        ("allow", ["THAT  helps"], UNIT * 400, "text", {}),
        ("preset", "relaxed", UNIT * 20, "text", {}),
    ],
    ids=lambda value: str(value)[:26],
)
def test_each_setting_changes_the_verdict(key, value, text, channel, besides):
    assert bool(scan(text, channel, settings=besides)) != bool(scan(text, channel, settings=besides | {key: value}))


PIECES = st.sampled_from(
    [*PROSE, "OK.\n", "好。", "```\n", "0, ", "\\n", "\\u4e0b", "🌹", "-", " ", "7. ", UNIT, "\ud83d"]
)
GENERATED = st.lists(st.tuples(PIECES | st.text(max_size=6), st.integers(1, 150)), max_size=8).map(
    lambda runs: "".join(piece * times for piece, times in runs)[:6000]
)
TEXTS = GENERATED | st.sampled_from(WRITTEN).map(lambda case: case["text"][:5000])
CHANNELS = st.sampled_from(["reasoning", "text", "tool-args"])
SETTINGS = st.sampled_from(
    [
        {},
        {"preset": "strict"},
        {"preset": "relaxed"},
        {"dupguard.window": 64, "dupguard.threshold": 2, "dupguard.min_span": 0},
    ]
)


@given(TEXTS, CHANNELS, SETTINGS, st.lists(st.integers(0, 6000), max_size=60))
def test_the_verdict_is_the_same_for_any_chunking(text, channel, settings, splits):
    scanner = Scanner(effective(settings), channel)
    chunks = (text[start:end] for start, end in pairwise(sorted([0, *splits, len(text)])))
    assert next(filter(None, map(scanner.feed, chunks)), None) == scan(text, channel, settings=settings)


@given(TEXTS, CHANNELS, SETTINGS)
def test_keep_never_exceeds_cut_and_the_cut_needs_no_later_text(text, channel, settings):
    if verdict := scan(text, channel, settings=settings):
        assert 0 <= verdict.keep <= verdict.cut <= len(text)
        assert scan(text[: verdict.cut], channel, settings=settings) == verdict


def test_memory_does_not_grow_with_the_stream():
    scanner, text = Scanner(effective({}), "reasoning"), words(330_000)
    tracemalloc.start()
    peaks = []
    for half in (text[: len(text) // 2], text[len(text) // 2 :]):
        tracemalloc.reset_peak()
        assert not any(scanner.feed(half[start : start + 256]) for start in range(0, len(half), 256))
        peaks.append(tracemalloc.get_traced_memory()[1] - len(half))
    tracemalloc.stop()
    assert peaks[1] < peaks[0] + 1_200_000
