import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dsh_guard.protocol import Join, More
from dsh_guard.seam import Diverged, Seam, is_retold, looks_finished, tail_of
from tests.support.replies import LEAD, PROSE, REST, WHOLE
from tests.support.seams import applied, decide, joined, taken_up

CODE = "Here it is:\n\n```python\ndef total(items):\n    result = 0\n    for item in items:\n        result += item.price\n"
END = "    return result\n```\n"
ROW = "| locker | free | none |\n"
TABLE = "| name | state | owner |\n|---|---|---|\n" + ROW * 3
DOCUMENT = f"# Notes\n\n{WHOLE}\n\n{CODE}{END}\n{TABLE}| other | taken | ops |\n\n1. One step.\n2. Another step.\n"


def inserts(*names):
    return (
        "INSERT INTO users (name, email) VALUES\n" + ",\n".join(f"  ('{n}', '{n}@example.com')" for n in names) + ";\n"
    )


def deployment(name):
    return f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\nspec:\n  image: example/{name}:1.0\n"


LOOK_ALIKES = {
    "mid-word": (LEAD + "Credit no", REST[9:]),
    "a second document": (f"```yaml\n{deployment('api')}---\n", f"{deployment('worker')}---\n{deployment('cron')}```"),
    "a second statement": ("```sql\n" + inserts("ann", "bob"), inserts("cyd", "dee", "eve") + "```"),
    "a shorter statement": ("```sql\n" + inserts("ann", "bob"), inserts("cyd") + "```"),
    "a longer name": ("```js\nconst {\n    maxResponseSize,\n    preferredAddressFamily", ",\n    preferredAddressFamilyTimeout,\n} = options\n```"),
    "a longer line": ("```sh\ncd build\nmake install PREFIX=/usr/local\n", "make install PREFIX=/usr/local DESTDIR=out\n```"),
    "a docstring": ("```python\n'''Loads the settings file.\n\n", "The file is read once and then cached.\n'''\nimport os\n```"),
    "a comment": (CODE + "    # ", "This will add up all the prices."),
    "in the indentation": (CODE + "   ", " return result\n```"),
    "in a shallow indentation": ("```js\n/**\n * Adds.\n */\nfunction add(a, b) {\n ", " return a + b\n}\n```"),
    "after a keyword": (CODE + "    if", " result:\n        return result\n```"),
    "in a rule": ("Welcome.\n\nLimits of the importer\n===", "===================\n\nIt reads one ledger."),
    "camel case": (CODE + "    return Total", "Price(result)\n"),
    "closing braces": ("```js\nif (a) {\n  if (b) {\n    go()\n  }\n", "}\n```"),
    "the closing fence": (CODE, "```\n\nThat is all."),
    "a fence in Markdown": ("````markdown\n# Usage of the importer\n\n", "```python\nimport ledger\n```\n````"),
    "a row": ("```csv\nid,name,amount\n1001,alice,250\n1002,bob,", "300\n1003,carol,75\n```"),
    "equal cells": ("Survey results:\n\n```csv\nage,town,score\n31,Leeds,7\nNA,", "NA,NA\n```"),
    "a table's rule": ("The lockers:\n\n| name | state |\n|---", "|---|\n| a | free |\n"),
    "identical rows": (TABLE + ROW * 30, ROW * 9),
    "zeros": ("[" + "0, " * 99, "0, " * 30 + "0]"),
    "digits": ("The total is 10", "10 euros."),
    "an acronym": ("It is best to call it through the public AP", "I that ships with the package."),
    "one word": ("It is written in Java", "Script and CSS."),
    "inline code": ("Call `get", "Item ()` first."),
    "had had": ("It is what he had", " had all along."),
    "text like a remark": (LEAD, "Here is what it checks:\n\n" + REST),
    "a Chinese line": ("该策略适用于所有已经安装的应用程序。\n组成", "十字光标的横线和竖线的颜色。"),
    "a Chinese coincidence": ("请大家再想想", "想法很重要。"),
}  # fmt: skip


@pytest.mark.parametrize(("before", "after"), LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_text_that_only_looks_like_a_repeat_or_a_new_start_is_joined_exactly(before, after):
    whole = before + after
    for way, habits in (("note", ("obeys", "next", "line", "unrewound next")), ("prefill", ("next",))):
        for habit in habits:
            seam = Seam(before, way)
            reply = whole[taken_up(seam, habit) :]
            outcome = decide(seam, reply)[0]
            assert (type(outcome), applied(before, reply, outcome)) == (Join, whole), (way, habit)


@pytest.mark.parametrize(
    ("before", "reply", "whole"),
    [
        pytest.param(LEAD, PROSE[3] + REST, WHOLE, id="repeats its last sentence"),
        pytest.param(LEAD, PROSE[1] + PROSE[2] + PROSE[3] + REST, WHOLE, id="goes further back"),
        pytest.param(LEAD + "Credit no", REST, WHOLE, id="repeats the unfinished words"),
        pytest.param(LEAD + "Credit no", WHOLE, WHOLE, id="starts over"),
        pytest.param(LEAD, LEAD[:120], LEAD, id="starts over and gets no further"),
        pytest.param(LEAD, PROSE[3][:6], LEAD, id="breaks off in the quote"),
        pytest.param(LEAD, "Sure, continuing:\n\n" + PROSE[3] + REST, WHOLE, id="a remark"),
        pytest.param(LEAD, '"' + PROSE[3] + REST, WHOLE, id="opens a quotation"),
        pytest.param(LEAD, "..." + PROSE[3] + REST, WHOLE, id="an ellipsis"),
        pytest.param(LEAD, "\n\n" + PROSE[3] + REST, WHOLE, id="blanks after its thinking"),
        pytest.param(LEAD, PROSE[3].lower() + REST, WHOLE, id="a small first letter"),
        pytest.param(LEAD, "Write the rest of your answer. Start with these exact words:\n\n" + PROSE[3] + REST, WHOLE, id="echoes the note"),
        pytest.param(LEAD, "I'll continue from where I left off.\n\n" + REST, WHOLE, id="talks about continuing"),
        pytest.param(LEAD, "Here's the updated response:\n\n" + WHOLE, WHOLE, id="announces a restart"),
        pytest.param("They are grou", "grouped by date.", "They are grouped by date.", id="repeats a half word"),
        pytest.param("汇率按入账", "汇率按入账当天取值。", "汇率按入账当天取值。", id="repeats a Chinese clause"),
        pytest.param(CODE + "    if", "    if result:\n", CODE + "    if result:\n", id="restarts only the last line"),
        pytest.param(CODE + "       ", END, CODE + END, id="indents less than it was going to"),
        pytest.param(CODE, "```python\n" + END, CODE + END, id="reopens the fence"),
        pytest.param(CODE[:-4], "```python\n        result += item.price\n" + END, CODE + END, id="reopens and repeats"),
        pytest.param(CODE[:-4], "```\n" + CODE[23:] + END, CODE + END, id="reopens and starts the code over"),
        pytest.param(CODE[:-8], "```python\n" + CODE[-8:] + END, CODE + END, id="reopens in mid-word"),
        pytest.param(CODE[:-1], "```\nDone.", CODE + "```\nDone.", id="closes the fence without a newline"),
        pytest.param(TABLE[:-1], "| desk | taken | ops |\n", TABLE + "| desk | taken | ops |\n", id="goes on at the next row"),
        pytest.param(TABLE + "| desk | ta", TABLE[:39] + "| desk | taken | ops |\n", TABLE + "| desk | taken | ops |\n", id="repeats the header and the row"),
        pytest.param(TABLE, TABLE[:39] + "| desk | taken | ops |\n", TABLE + "| desk | taken | ops |\n", id="repeats the header"),
        pytest.param(TABLE + "| locker | fr", ROW, TABLE + ROW, id="restarts one of several equal rows"),
        pytest.param(TABLE + "| desk | 2", "With these rows we can go on.", TABLE + "| desk | 2\n\nWith these rows we can go on.", id="leaves the table"),
        pytest.param("Then bake for", "Upon cooling, slice it.", "Then bake for\n\nUpon cooling, slice it.", id="a new sentence"),
        pytest.param("It is done.", "Next, test it.", "It is done. Next, test it.", id="after a full stop"),
        pytest.param("First install the", "## Usage\n", "First install the\n\n## Usage\n", id="a new heading"),
        pytest.param("先把面粉和", "接下来，预热烤箱。", "先把面粉和\n\n接下来，预热烤箱。", id="a new Chinese sentence"),
    ],
)  # fmt: skip
def test_a_model_that_does_not_obey_is_still_joined(before, reply, whole):
    outcome = decide(Seam(before, "note"), reply)[0]
    assert (type(outcome), applied(before, reply, outcome)) == (Join, whole)


@pytest.mark.parametrize(
    ("before", "reply", "apart"),
    [
        pytest.param(LEAD[:-9], "Anything older than a year is dropped.", "\n\nAnything older than a year is dropped.", id="leaves the quote"),
        pytest.param(LEAD, PROSE[0] + "It then sorts them.", "\n\nIt then sorts them.", id="starts over in other words"),
        pytest.param(CODE + "    return res", "        result += item.price\n    return 0\n", "\n    return 0\n", id="ends the line differently"),
        pytest.param(CODE + "    return res", "    print(result)\n", "\n    print(result)\n", id="writes another line"),
        pytest.param("```python\nimport os\nimport sys", "```python\nimport json\n", "\nimport json\n", id="reopens at the next line"),
        pytest.param(CODE[:-4], "Here's the updated code:\n\n```python\nprint(1)\n```", "\n```\n\nHere's the updated code:\n\n```python\nprint(1)\n```", id="begins a new block"),
        pytest.param(CODE, CODE.replace("0", "1"), "```\n\n" + CODE.replace("0", "1"), id="starts over with other code"),
    ],
)  # fmt: skip
def test_a_reply_that_goes_another_way_is_never_glued_on_and_costs_no_text(before, reply, apart):
    seam = Seam(before, "note")
    outcome = decide(seam, reply)[0]
    assert (type(outcome), applied(before, reply, outcome), seam.proven) == (Diverged, before + apart, False)


@pytest.mark.parametrize(
    ("before", "hidden", "quote"),
    [
        pytest.param(CODE[:-4], "        result += item.pr", None, id="code"),
        pytest.param(CODE + "    if", "        result += item.price\n    if", None, id="a fragment too short to tell"),
        pytest.param(TABLE + "| desk | ta", ROW + "| desk | ta", None, id="a table"),
        pytest.param(f"{WHOLE}\n\nNext", "Next", f"{PROSE[-1]}\n\nNext", id="a short line"),
        pytest.param(LEAD, "", PROSE[3], id="a paragraph is not rewound"),
        pytest.param("Just a few words", "", "Just a few words", id="nor is the only line"),
    ],
)
def test_what_the_model_is_not_shown_is_quoted(before, hidden, quote):
    seam = Seam(before, "note")
    if quote is None:
        assert seam.quote.endswith(hidden)
        quote = hidden = seam.quote
    assert (before[seam.shown :], seam.quote, seam.repeat) == (hidden, quote, True)
    assert seam.shown == len(before) or before[seam.shown - 1] == "\n"
    assert tail_of(before) == quote


def test_a_tail_of_repeats_is_not_asked_for_again():
    seam = Seam(TABLE + ROW * 30, "note")
    assert (seam.repeat, seam.shown) == (False, len(seam.before))


def test_only_the_anchor_proves_a_join_and_nothing_after_it_is_held_back():
    seam = Seam(LEAD, "note")
    assert (seam.join(PROSE[3], final=False), seam.proven) == (Join(len(PROSE[3])), True)
    outcome, held = decide(seam, REST)
    assert (outcome, seam.proven) == (Join(), False)
    assert held < 8


@pytest.mark.parametrize(
    ("way", "habit"),
    [*(("note", habit) for habit in ("obeys", "quote", "next", "line", "over")), ("prefill", "next"), ("prefill", "over")],
)  # fmt: skip
def test_the_join_is_exact_wherever_the_cap_falls(way, habit):
    for cap in range(8, len(DOCUMENT)):
        seam = Seam(DOCUMENT[:cap], way)
        reply = DOCUMENT[taken_up(seam, habit) :]
        assert applied(seam.before, reply, decide(seam, reply)[0]) == DOCUMENT, seam.before[-40:]


@pytest.mark.parametrize(
    ("before", "reply", "whole"),
    [
        pytest.param("One.\n", "\n\nTwo.", "One.\n\nTwo.", id="it writes the last blanks again"),
        pytest.param("One.\n\n", " Two.", "One. Two.", id="or others"),
        pytest.param("One.\n\n", "Two.", "One.\n\nTwo.", id="a server that strips them leaves ours"),
        pytest.param(CODE + "   ", " return 0", CODE + "    return 0", id="one that sees them completes the indentation"),
        pytest.param(LEAD, LEAD + REST, WHOLE, id="one that echoes the open message"),
        pytest.param(TABLE, ROW * 2, TABLE + ROW * 2, id="equal rows from a server that strips blanks"),
        pytest.param("好的，" * 20, "好的，" * 10, "好的，" * 30, id="repeats that were asked for"),
    ],
)  # fmt: skip
def test_prefill(before, reply, whole):
    seam = Seam(before, "prefill")
    assert (before[: seam.shown], seam.quote) == (before.rstrip(), "")
    assert (applied(before, reply, decide(seam, reply)[0]), seam.proven) == (whole, True)


@pytest.mark.parametrize("reply", ["    if result:\n", "```python\n result:\n", "```python\n    if result:\n"])
def test_prefill_on_a_server_that_takes_up_the_line_or_the_fence_again(reply):
    assert joined(CODE + "    if", reply, "prefill") == CODE + "    if result:\n"


@pytest.mark.parametrize("reply", [PROSE[0] + "It sorts them.", "Sure, here is how the importer works."])
def test_prefill_on_a_server_that_starts_a_new_message_is_not_glued_on(reply):
    assert isinstance(decide(Seam(LEAD + "Credit notes are", "prefill"), reply)[0], Diverged)


@pytest.mark.parametrize(
    ("before", "reply", "whole"),
    [
        pytest.param(CODE, END, CODE + END, id="a whole line"),
        pytest.param(CODE + "        ", END, CODE + END, id="the next repeat's indentation"),
        pytest.param("```yaml\nserver:\n  debug: true\n  ", "client:\n", "```yaml\nserver:\n  debug: true\nclient:\n", id="which would change the meaning"),
        pytest.param(CODE[:-1], END, CODE + END, id="a line without its newline"),
        pytest.param(CODE, "```python\n" + END, CODE + END, id="a second fence"),
        pytest.param(LEAD, WHOLE, WHOLE, id="starts over"),
        pytest.param(LEAD, PROSE[0] + "Done.", LEAD + "\n\nDone.", id="starts over in other words"),
    ],
)  # fmt: skip
def test_after_a_loop(before, reply, whole):
    seam = Seam(before, "after-loop")
    outcome = decide(seam, reply)[0]
    assert (seam.shown, seam.quote, type(outcome)) == (len(before), "", Join)
    assert applied(before, reply, outcome) == whole


WALL, FLOOR, DOOR = (f"    {[1, *[cell] * 12, 1]},\n" for cell in (1, 0, 2))


@pytest.mark.parametrize("rows", [FLOOR * 6, WALL + FLOOR * 12 + WALL, (FLOOR + DOOR) * 6], ids=len)
@pytest.mark.parametrize("habit", ["obeys", "next", "line", "unrewound line"])
def test_equal_rows_all_stay_wherever_the_cap_falls(rows, habit):
    whole = f"```python\nlevel = [\n{rows}]\n```"
    for cap in range(20, len(whole) - 6):
        seam = Seam(whole[:cap], "note")
        if habit == "unrewound line" and (seam.shown < seam.before.rfind("\n") or seam.before.endswith((",", " "))):
            continue  # it is the very reply that was asked for, or the next cell
        assert joined(seam.before, whole[taken_up(seam, habit) :]) == whole, cap


@pytest.mark.parametrize("rounds", [1, 2, 27])
@pytest.mark.parametrize("opening", ["```json\n[\n", "The map:\n\n", "```\n"])
def test_after_a_loop_an_equal_row_is_the_next_row(opening, rounds):
    for before, reply in ((opening + FLOOR, FLOOR * rounds + WALL), (opening + FLOOR + DOOR, (FLOOR + DOOR) * (rounds + 1))):  # fmt: skip
        assert joined(before, reply, "after-loop") == before + reply


def test_after_a_loop_a_block_that_is_written_anew_is_not_doubled():
    block = "```json\n" + FLOOR * 9
    assert joined("The map:\n\n```json\n" + FLOOR, block, "after-loop") == "The map:\n\n" + block


PIECES = ["a", "name", "The ", " ", "    ", "\n", "\n\n", "```", "```python\n", "|", "---", "。", "好", "0, ", "Sure:\n\n", "🧾", PROSE[0], ROW]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
ways = st.sampled_from(["note", "prefill", "after-loop", "file"])


@settings(max_examples=300)
@given(texts, st.integers(0, 400), texts, ways)
def test_any_join_keeps_the_ink_and_does_not_depend_on_the_chunks(before, back, more, way):
    seam, reply = Seam(before, way), before[len(before) - min(back, len(before)) :] + more
    outcome = seam.join(reply, final=True)
    assert applied(before, reply, outcome).startswith(before.rstrip())
    for size in range(len(reply) + 1):
        early = seam.join(reply[:size], final=False)
        assert early.more > size if isinstance(early, More) else early == outcome


@settings(max_examples=300)
@given(texts, texts)
def test_a_model_that_starts_with_the_quote_is_joined_exactly(middle, after):
    seam = Seam(f"Opening.\n{middle}", "note")
    assume(seam.repeat)
    assert joined(seam.before, seam.quote + after) == seam.before + after


def test_endless_blanks_are_let_through_to_the_detectors():
    assert decide(Seam(LEAD, "note"), "\n" * 100_000)[1] < 1000


def test_an_answer_looks_finished_after_a_sentence_outside_code():
    assert [looks_finished(text) for text in (WHOLE, CODE + END, WHOLE[:-5], CODE + "    # Done.")] == [True, True, False, False]  # fmt: skip


def test_a_retelling_has_no_new_sentence():
    assert is_retold(PROSE[3] + PROSE[0], LEAD)
    assert not is_retold(PROSE[3] + PROSE[4], LEAD)
    assert not is_retold(ROW * 3, TABLE)
