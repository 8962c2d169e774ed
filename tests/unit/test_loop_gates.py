"""Repetition that is wanted comes through, and nothing else comes through with it."""

import pytest

from dsh_guard.detect.loops.asked import asked_in
from dsh_guard.detect.loops.gates import ASKED_CEILING, CEILING
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.sources import Sources
from dsh_guard.settings.fields import effective
from tests.support.cases import CASES, read, scan
from tests.support.replies import LEAD, PLAN, UNIT
from tests.support.texts import gibberish, shuffled, words, write

AGAIN = "Let me look at the log again. "
COUNTING = "".join(f"Check number {n} shows the same thing. " for n in range(400))
LOOPS = [case for case in read(*sorted(CASES.glob("*.jsonl.gz"))) if case["label"] == "loop"]


@pytest.mark.parametrize(
    ("prompt", "field", "amount"),
    [
        ("Say it 50 times", "copies", 50),
        ("write it two hundred and fifty times", "copies", 250),
        ("Could you please print 'Done. Next!' 300 times?", "copies", 300),
        ("For a layout test, repeat the word lorem 400 times", "copies", 400),
        ("My teacher made me write 'I will behave' 100 times. Do it for me.", "copies", 100),
        ('"ha" x200', "copies", 200),
        ("hello world 100 times", "copies", 100),
        ("Run the test 20 times", "copies", 20),
        ("把这句话抄一千五百遍", "copies", 1500),
        ("“我爱你”520遍", "copies", 520),
        ("Schreibe 100 Mal „Ich übe jeden Tag“.", "copies", 100),
        ("Напиши 200 раз «Я буду писать тесты».", "copies", 200),
        ("Escribe hola 100 veces", "copies", 100),
        ("「ありがとう」を100回書いてください", "copies", 100),
        ("Print 1,000 lines", "items", 1000),
        ("I need a CSV with 500 dummy user records", "items", 500),
        ("Count to 300", "items", 300),
        ("List the numbers from 1 to 1500", "items", 1500),
        ("Number the tickets 1-250", "items", 250),
        ("Sing 99 bottles of beer", "items", 99),
        ("A 60-day reading plan, please", "items", 60),
        ("Zähle von 1 bis 500", "items", 500),
        ("列出三十个名字", "items", 30),
        ("从1数到500", "items", 500),
        ("Give me a 5000-character string", "characters", 5000),
        ("Write out a 32 by 32 zero matrix", "cells", 1024),
    ],
)
def test_an_amount_of_output_is_read(prompt, field, amount):
    assert getattr(asked_in(prompt), field) == amount


@pytest.mark.parametrize(
    "prompt",
    [
        "Resize the icon to 512x512.",
        "Make the server listen on port 8080.",
        "Add a timeout of 5000 ms.",
        "CI repeatedly fails with status 500.",
        "Write about the war of 1914",
        "Show me error E4012 in v3.14",
        "It failed 300 times last night. Write a fix.",
        "Write a script that prints hello 1000 times.",
        "The table has 50000 rows, so add an index.",
        "Add an index to the table with 50000 rows.",
        "Make it handle 10000 requests per second.",
        "Run the test 500 times.",
        "Write a 2000 word essay on rivers.",
        "给出民法典第一百四十三条的内容",
        "接口重试了500次还是失败，帮我写个修复",
        "把图片做成 512x512",
    ],
)
def test_other_numbers_in_a_prompt_change_nothing(prompt):
    for channel in ("reasoning", "text"):
        for loop in (AGAIN * 300, COUNTING, "0, " * 3000):
            assert scan(loop, channel, prompt) == scan(loop, channel) is not None


def test_requested_repetition_passes_up_to_about_the_amount_asked():
    line, prompt = "I will write tests first.\n", "Write 'I will write tests first.' 200 times."
    assert scan(line * 210, prompt=prompt) is None
    verdict = scan(line * 2000, prompt=prompt)
    assert 200 * len(line) <= verdict.keep <= verdict.cut < 300 * len(line)
    assert verdict.keep % len(line) == 0


def test_an_amount_is_for_the_kind_of_text_that_was_asked_for():
    copies, items = "Write 'I will write tests first.' 200 times.", "List 500 lockers."
    assert scan(AGAIN * 100, "text", copies).cut < 500
    assert scan(AGAIN * 100, "text", items).cut < 500
    assert scan(COUNTING, "text", items) is None
    assert scan(COUNTING, "reasoning", items).cut < 2000
    assert scan("OK.\n" * 100, "reasoning", "Say 'OK.' 200 times.").cut < 100


def test_an_amount_has_a_ceiling():
    assert ASKED_CEILING < scan(UNIT * 6000, prompt="Say it 90,000 times.").cut < 1.1 * ASKED_CEILING


WANTED = {
    "chant": ("Go, go, go! " * 200, "text"),
    "chant in thinking": ("Go, go, go! " * 200, "reasoning"),
    "rows": ("| closed | nobody | 0 |\n" * 300, "text"),
    "drill": ("一二一，" * 100, "text"),
    "drill in thinking": ("一二一，" * 100, "reasoning"),
    "numbers": ("，".join(map(str, range(1, 1501))), "text"),
    "numbers in lines": ("\n".join(map(str, range(1, 1501))), "text"),
    "counter": (COUNTING, "text"),
    "filler": (shuffled(["OK.", "Go.", "Right.", "Yes.", "Done."], 900, "\n"), "reasoning"),
    "paragraph": (words(120) * 25, "text"),
    "pool": (shuffled([words(12, seed) for seed in range(9)], 200), "text"),
    "letter": ("z" * 5000, "text"),
    "moves": (shuffled("UDLR", 6000), "text"),
    "blanks": ("Top" + "\n" * 5000, "text"),
    "emoji": (shuffled("🎉🚀🔥💯✨", 4000), "text"),
    "gibberish": (gibberish(3000), "text"),
    "zeros in a file": (write("0,0,0,0\n" * 2000), "tool-args"),
}


@pytest.mark.parametrize("name", WANTED)
def test_not_a_loop_lets_that_repetition_through_whole_and_no_other(name):
    text, channel = WANTED[name]
    unit = scan(text, channel).unit
    assert 1 <= len(unit.strip()) <= 200
    assert scan("Here it is again.\n\n" + text, channel, allowed=[unit]) is None
    for other, (loop, where) in WANTED.items():
        if other.split()[0] != name.split()[0]:
            assert scan(loop, where, allowed=[unit]), other


@pytest.mark.parametrize("case", LOOPS[::3], ids=lambda case: case["id"])
def test_any_loop_passes_once_the_user_allows_it_or_the_promise_was_made(case):
    text, channel = case["text"][:9000], case["channel"]
    if verdict := scan(text, channel):
        assert scan(text, channel, allowed=[verdict.unit]) is None
        assert not verdict.data or scan(text, channel, earlier_cuts=[verdict]) is None


@pytest.mark.parametrize(
    ("allowed", "other", "channel"),
    [
        ("OK.\n" * 50, AGAIN * 50, "reasoning"),
        ("OK.\n" * 50, "OK, let me look again. " * 50, "reasoning"),
        ("I will write tests first.\n" * 50, "I will write docs first.\n" * 50, "text"),
        (UNIT * 50, (words(24) + UNIT) * 20, "text"),
    ],
    ids=lambda value: value[:12],
)
def test_a_loop_that_only_shares_words_with_an_allowed_one_is_cut(allowed, other, channel):
    assert scan(other, channel, allowed=[scan(allowed, channel).unit])


def test_a_runaway_on_allowed_text_meets_the_ceiling():
    verdict = scan(LEAD + UNIT * 4000, allowed=[scan(UNIT * 50).unit])
    assert CEILING < verdict.cut < 1.1 * CEILING
    assert verdict.keep in (len(LEAD + UNIT), len(LEAD + 2 * UNIT))


def test_short_snippets_that_were_stored_earlier_still_work():
    assert scan("OK.\n" * 200, "reasoning", allowed=["ok"]) is None
    assert scan(AGAIN * 50, "reasoning", allowed=["ok"])
    assert scan(COUNTING, allowed=["shows the same thing."]) is None
    assert scan("一二一，" * 100, allowed=["一二一，" * 15]) is None
    assert scan((words(60) + "我们明天再继续讨论这个问题。") * 20, allowed=["我们明天再继续讨论这个问题"]) is None
    assert scan("Top" + " " * 5000, allowed=[" " * 60]) is None


def test_the_allow_list_has_no_ceiling():
    assert scan(UNIT * 4000, settings={"allow": ["that helps"]}) is None


GRID = "[0, 0, 0, 0, 0, 0, 0, 0],\n" * 200
MANY_REPEATS = words(50) + GRID + words(50, 1) + "# spare\n" * 400 + " " * 3000 + COUNTING + UNIT * 100


@pytest.mark.parametrize(("wrap", "channel"), [(write, "tool-args"), ("```\n{}\n```\n".format, "text")])
def test_a_file_or_block_passes_whole_on_its_second_try(wrap, channel):
    cut = scan(wrap(MANY_REPEATS), channel)
    assert cut.data
    assert scan(wrap(MANY_REPEATS), channel, earlier_cuts=[cut]) is None
    assert scan(wrap("# A new first line\n" + MANY_REPEATS), channel, earlier_cuts=[cut]) is None
    assert scan(wrap("(a; b)\n" * 700), channel, earlier_cuts=[cut])


@pytest.mark.parametrize("preset", ["strict", "balanced"])
@pytest.mark.parametrize("name", ["a", "ab"])
def test_blank_lines_in_a_file_can_be_written_again_or_allowed(preset, name):
    call, settings = write("Top" + "\n" * 1500 + "End", name), {"preset": preset}
    cut = scan(call, "tool-args", settings=settings)
    assert scan(call, "tool-args", settings=settings, earlier_cuts=[cut]) is None
    assert scan(call, "tool-args", settings=settings, allowed=[cut.unit]) is None


def test_a_second_try_ends_with_its_fence():
    block = f"```\n{GRID}```\n"
    assert scan(block + UNIT * 50, earlier_cuts=[scan(block)]).keep == len(block + UNIT)


def test_a_true_loop_meets_the_ceiling_once_and_is_promised_nothing_more():
    endless = write("rows = clean(rows)\n" * 5000)
    first = scan(endless, "tool-args")
    second = scan(endless, "tool-args", earlier_cuts=[first])
    third = scan(endless, "tool-args", earlier_cuts=[first, second])
    assert CEILING < second.cut < 1.1 * CEILING
    assert (second.data, third.data, third.cut) == (False, False, first.cut)


def test_prose_and_thinking_get_no_promise():
    assert not scan(UNIT * 50).data
    assert not scan(f"```\n{GRID}", "reasoning").data


LOG = "".join(f"12:{n // 60:02}:{n % 60:02} WARN the database is not ready, retrying\n" for n in range(400))
SAME = "WARN the database is not ready, retrying\n"


def sources_of(*texts):
    sources = Sources()
    for text in texts:
        sources.add(text)
    return sources


@pytest.mark.parametrize("log", [LOG, SAME * 200, "OK.\n" * 200, gibberish(900)], ids=lambda log: log[:8])
def test_a_copy_of_a_source_is_no_loop(log):
    numbered = "".join(f"{n}: {line}" for n, line in enumerate(log.splitlines(keepends=True), 1))
    quoted = "".join(f"> {line}" for line in log.splitlines(keepends=True))
    assert scan(PLAN + log, "reasoning")
    assert scan(PLAN + log, "reasoning", f"What is this?\n{log}") is None
    assert scan(PLAN + quoted, sources=sources_of(numbered, LEAD)) is None
    assert scan(write(log), "tool-args", sources=sources_of(numbered, LEAD)) is None


def test_a_copy_is_cut_when_it_outruns_its_source_and_the_copied_part_stays():
    verdict = scan(SAME * 1000, sources=sources_of(SAME * 100))
    assert 100 * len(SAME) <= verdict.keep <= verdict.cut < 125 * len(SAME)
    assert scan(SAME * 1000, sources=sources_of(SAME + LEAD)) == scan(SAME * 1000)


def test_the_longest_source_does_not_cover_a_loop_without_end():
    assert scan(SAME * 2500, sources=sources_of(SAME * 1550)).cut < 72_000


def test_old_sources_are_forgotten():
    assert scan(SAME * 100, sources=sources_of(SAME * 100, *["x" * 64_000] * 9))


def abandoned(text, channel="text", settings=None, **options):
    scanner = Scanner(effective(settings or {}), channel, **options)
    assert scanner.feed(text) is None
    return scanner.abandoned()


def test_a_stream_that_broke_on_thirty_equal_tokens_looped():
    text = LEAD + "the " * 30
    verdict = abandoned(text)
    assert (verdict.cut, text[: verdict.keep].strip()) == (len(text), LEAD + "the")
    assert abandoned(text, allowed=[verdict.unit]) is None
    assert abandoned(text, settings={"allow": ["the the"]}) is None
    assert abandoned(text, settings={"dupguard.enabled": False}) is None
    assert abandoned(text, "reasoning", settings={"dupguard.reasoning": False}) is None


@pytest.mark.parametrize(
    "ending", ["=" * 30, " " * 28, "-" * 40, "─" * 40, "| " * 30, "." * 30, "the " * 9, "[" + "0, " * 40, "0 " * 30]
)
def test_a_stream_that_broke_on_a_rule_or_on_data_did_not(ending):
    assert abandoned(LEAD + ending) is None
