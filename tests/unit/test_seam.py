import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.protocol import Join
from dsh_guard.seam.join import Seam, anchor_of
from tests.support.replies import LEAD, PROSE, REST, WHOLE

CODE = "Here it is:\n\n```python\ndef total(items):\n    result = 0\n    for item in items:\n        result += item.price\n"
END = "    return result\n```\n"
ROW = "| locker | free | none |\n"
TABLE = "| name | state | owner |\n|---|---|---|\n" + ROW * 3


def inserts(first, last):
    return "".join(f"INSERT INTO customers (id, name)\nVALUES ({n}, 'name {n}');\n" for n in range(first, last + 1))


def joined(before, continuation):
    """As the bridge does it: the head grows until the sidecar has seen enough."""
    anchor, distinctive = anchor_of(before)
    seam, size = Seam(before, anchor if distinctive else ""), 1
    while not isinstance(answer := seam.join(continuation[:size], final=size > len(continuation)), Join):
        assert answer.more > min(size, len(continuation))
        size = answer.more
    return before[: len(before) - answer.drop] + answer.insert + continuation[answer.skip :]


@pytest.mark.parametrize(
    ("before", "continuation", "whole"),
    [
        pytest.param(LEAD + "Credit no", REST[9:], WHOLE, id="mid-word"),
        pytest.param(LEAD, PROSE[3] + REST, WHOLE, id="repeats its last sentence"),
        pytest.param(LEAD + "Credit no", REST, WHOLE, id="repeats the unfinished words"),
        pytest.param(LEAD + "Credit no", WHOLE, WHOLE, id="starts over"),
        pytest.param(LEAD, LEAD[:120], LEAD, id="starts over and gets no further"),
        pytest.param(LEAD, PROSE[0] + "It then sorts them. " + REST, PROSE[0] + "It then sorts them. " + REST, id="starts over in other words"),
        pytest.param(LEAD, PROSE[0] + "Done.", LEAD + "\n\nDone.", id="a short restart costs no text"),
        pytest.param(LEAD, "Sure, continuing:\n\n" + PROSE[3] + REST, WHOLE, id="preamble"),
        pytest.param(LEAD, '"' + PROSE[3] + REST, WHOLE, id="opens a quotation"),
        pytest.param(LEAD, PROSE[3].lower() + REST, WHOLE, id="repeats in another case"),
        pytest.param(LEAD, "Write the rest of your answer. Start with these exact words:\n\n" + PROSE[3] + REST, WHOLE, id="echoes the note"),
        pytest.param(LEAD, "I'll continue from where I left off.\n\n" + REST, WHOLE, id="talks about continuing"),
        pytest.param(LEAD, "Here is what it checks:\n\n" + REST, LEAD + "Here is what it checks:\n\n" + REST, id="real text like a preamble"),
        pytest.param(LEAD, "Here's the updated response:\n\n" + WHOLE, WHOLE, id="announces a restart"),
        pytest.param(CODE, "Here's the script:\n\n```python\n" + CODE[23:].replace("item.", "it.") + END, CODE.replace("item.", "it.") + END, id="rewrites the code block"),
        pytest.param(LEAD, "..." + PROSE[3] + REST, WHOLE, id="ellipsis"),
        pytest.param("They are grou", "grouped by date.", "They are grouped by date.", id="repeats a half word"),
        pytest.param("It is what he had", " had all along.", "It is what he had had all along.", id="had had"),
        pytest.param("汇率按入账", "汇率按入账当天取值。", "汇率按入账当天取值。", id="chinese clause"),
        pytest.param("请大家再想想", "想法很重要。", "请大家再想想想法很重要。", id="chinese coincidence"),
        pytest.param(CODE, "```python\n" + END, CODE + END, id="reopens the fence"),
        pytest.param(CODE[:-4], "```python\n        result += item.price\n" + END, CODE + END, id="reopens and repeats"),
        pytest.param(CODE[:-4], "```\n" + CODE[23:] + END, CODE + END, id="reopens and starts the code over"),
        pytest.param(CODE, "```\n\nThat is all.", CODE + "```\n\nThat is all.", id="closes the fence"),
        pytest.param(CODE[:-1], "```\nDone.", CODE + "```\nDone.", id="closes it without a newline"),
        pytest.param(CODE + "    return Total", "Price(result)\n", CODE + "    return TotalPrice(result)\n", id="camel case"),
        pytest.param("```js\nif (a) {\n  if (b) {\n    go()\n  }\n", "}\n```", "```js\nif (a) {\n  if (b) {\n    go()\n  }\n}\n```", id="closing braces"),
        pytest.param("```sql\n" + inserts(1, 10), "```sql\n" + inserts(11, 30), "```sql\n" + inserts(1, 30), id="similar records are no restart"),
        pytest.param(CODE[:-4], "Here's the updated code:\n\n```python\nprint(1)\n```", CODE[:-4] + "\n```\n\nHere's the updated code:\n\n```python\nprint(1)\n```", id="a new block closes the old"),
        pytest.param("```python\nimport os\nimport sys", "```python\nimport json\n", "```python\nimport os\nimport sys\nimport json\n", id="reopens at the next line"),
        pytest.param(CODE[:-8], "```python\n" + CODE[-8:] + END, CODE + END, id="reopens in mid-word"),
        pytest.param(TABLE[:-1], "| desk | taken | ops |\n", TABLE + "| desk | taken | ops |\n", id="goes on at the next row"),
        pytest.param(TABLE + "| desk | ta", TABLE[:39] + "| desk | taken | ops |\n", TABLE + "| desk | taken | ops |\n", id="repeats the header and the row"),
        pytest.param(TABLE, TABLE[:39] + "| desk | taken | ops |\n", TABLE + "| desk | taken | ops |\n", id="repeats the header"),
        pytest.param(CODE, "This will add up all the prices.", CODE + "```\n\nThis will add up all the prices.", id="turns to explaining the code"),
        pytest.param(CODE + "    # ", "This will add up all the prices.", CODE + "    # This will add up all the prices.", id="but not in a comment"),
        pytest.param(TABLE + "| desk | 2", "With these rows we can go on.", TABLE + "| desk | 2\n\nWith these rows we can go on.", id="leaves the table"),
        pytest.param(TABLE, ROW * 2, TABLE + ROW * 2, id="identical rows are no overlap"),
        pytest.param(TABLE + ROW * 30, ROW * 9, TABLE + ROW * 39, id="nor are many"),
        pytest.param(TABLE + "| locker | fr", ROW, TABLE + ROW, id="an unfinished row is"),
        pytest.param("[" + "0, " * 99, "0, " * 30 + "0]", "[" + "0, " * 129 + "0]", id="zeros"),
        pytest.param("The total is 10", "10 euros.", "The total is 1010 euros.", id="digits"),
        pytest.param("Then bake for", "Upon cooling, slice it.", "Then bake for\n\nUpon cooling, slice it.", id="new sentence"),
        pytest.param("It is done.", "Next, test it.", "It is done. Next, test it.", id="after a full stop"),
        pytest.param("First install the", "## Usage\n", "First install the\n\n## Usage\n", id="new heading"),
        pytest.param("It is written in Java", "Script and CSS.", "It is written in JavaScript and CSS.", id="one word"),
        pytest.param("Call `get", "Item ()` first.", "Call `getItem ()` first.", id="inline code"),
        pytest.param("先把面粉和", "接下来，预热烤箱。", "先把面粉和\n\n接下来，预热烤箱。", id="chinese new sentence"),
    ],
)  # fmt: skip
def test_joins(before, continuation, whole):
    assert joined(before, continuation) == whole


DOCUMENT = f"# Notes\n\n{WHOLE}\n\n{CODE}{END}\n{TABLE}| other | taken | ops |\n\n1. One step.\n2. Another step.\n"


def test_a_model_that_simply_goes_on_is_joined_exactly_wherever_the_cap_falls():
    wrong = [cap for cap in range(1, len(DOCUMENT)) if joined(DOCUMENT[:cap], DOCUMENT[cap:]) != DOCUMENT]
    assert [DOCUMENT[max(0, cap - 20) : cap] for cap in wrong] == []


def test_a_model_that_repeats_the_anchor_is_joined_exactly_wherever_the_cap_falls():
    for cap in range(1, len(DOCUMENT)):
        anchor, distinctive = anchor_of(DOCUMENT[:cap])
        assert joined(DOCUMENT[:cap], anchor * distinctive + DOCUMENT[cap:]) == DOCUMENT, anchor


@given(st.text("ab \n`。好|", min_size=1, max_size=120).filter(str.strip), st.text("ab \n`。好|", max_size=120))
def test_a_join_drops_only_text_that_the_result_still_has(before, continuation):
    result = "".join(joined(before, continuation).replace("`", "").split())
    assert result.endswith("".join(continuation.replace("`", "").split())[-3:]) or continuation.strip() in before
    assert len(result) >= len("".join(before.replace("`", "").split()))
