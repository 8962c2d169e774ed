import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.protocol import Join
from dsh_guard.seam import Diverged, HalfCall, Seam, file_rest
from tests.support.replies import PROSE
from tests.support.seams import decide

SCRIPT = "".join(f"def step_{n}(rows):\n    kept = [row for row in rows if row.age > {n}]\n    return kept\n\n\n" for n in range(12)) + "main()\n"  # fmt: skip
ESSAY = "\n\n".join(sentence.strip() for sentence in PROSE) + "\n"
GUIDE = ESSAY + "\n```sh\nledger import\n```\n\nIt prints the totals.\n"


def rest_of(content, template, *, cut=250, capped=False):
    seam = Seam(content[:cut], "file")
    return file_rest(seam, template.format(quote=seam.quote, rest=content[cut:], whole=content), capped=capped)


@pytest.mark.parametrize("content", [SCRIPT, ESSAY])
@pytest.mark.parametrize(
    "template",
    [
        "{quote}{rest}",
        "\n\n{quote}{rest}",
        "{whole}",
        "```python\n{quote}{rest}```",
        "Here is the rest of `steps.py`:\n\n```\n{quote}{rest}```\n\nIt now has every step.",
        "以下是剩余部分：\n\n~~~\n{whole}~~~\n",
    ],
)
def test_the_rest_is_exact(content, template):
    assert rest_of(content, template) == content[250:]


@pytest.mark.parametrize("template", ["{quote}{rest}", "```python\n{quote}{rest}", "Continuing:\n\n{quote}{rest}"])
def test_a_capped_reply_has_no_end_to_find(template):
    assert rest_of(SCRIPT[:500], template, capped=True) == SCRIPT[250:500]


@pytest.mark.parametrize("template", ["{quote}{rest}", "````markdown\n{quote}{rest}````"])
def test_a_file_may_have_fences_of_its_own(template):
    assert rest_of(GUIDE, template) == GUIDE[250:]


@pytest.mark.parametrize(
    ("content", "template", "capped"),
    [
        pytest.param(SCRIPT, "{rest}", False, id="no anchor"),
        pytest.param(SCRIPT, "{quote}", False, id="only the anchor"),
        pytest.param(SCRIPT, "import os\n{quote}{rest}", False, id="other code before the anchor"),
        pytest.param(SCRIPT, "```python\n{quote}{rest}", False, id="a fence that never closes"),
        pytest.param(SCRIPT, "{quote}{rest}```\n", False, id="a fence that an earlier reply opened"),
        pytest.param(SCRIPT, "```python\n{quote}{rest}```\n\nRun it:\n\n```sh\npython steps.py\n```", False, id="a second block"),
        pytest.param(GUIDE, "```markdown\n{quote}{rest}```", False, id="the file's fences are like the wrapper"),
        pytest.param(SCRIPT, "Here is the rest:\n\n{quote}{rest}", False, id="a talkative model without a fence"),
        pytest.param(SCRIPT, "{quote}{rest}\nEach step filters by age:\n- first\n- second", False, id="prose after code"),
        pytest.param(ESSAY, "{quote}{rest}\nLet me know if you need more.", False, id="a sign-off after prose"),
        pytest.param(ESSAY, "{quote}{rest}\n以上就是全部内容。", False, id="a Chinese sign-off"),
        pytest.param(SCRIPT, "```python\n{quote}{rest}```\n\nThis fi", True, id="capped in a remark"),
        pytest.param(SCRIPT, "```python\n{quote}{rest}``", True, id="capped in the closing fence"),
    ],
)  # fmt: skip
def test_in_doubt_there_is_no_rest(content, template, capped):
    assert rest_of(content, template, capped=capped) is None


def test_a_file_is_joined_by_the_exact_anchor_alone():
    seam = Seam(SCRIPT[:250], "file")
    assert (decide(seam, seam.quote + SCRIPT[250:])[0], seam.proven) == (Join(len(seam.quote)), True)
    assert (decide(seam, seam.quote.replace("    ", "  ") + SCRIPT[250:])[0], seam.proven) == (Diverged(Join()), False)


def test_a_files_anchor_stands_once_in_it_or_there_is_none():
    for cut in range(40, len(SCRIPT), 7):
        seam = Seam(SCRIPT[:cut], "file")
        assert (seam.repeat, seam.before.count(seam.quote.strip())) == (True, 1)
    seam = Seam("0,0,0,0\n" * 500, "file")
    assert file_rest(seam, seam.quote + "0,0,0,0\n", capped=False) is None


@given(st.text(st.sampled_from('ab"\\\n\tu0é好🧾{}'), min_size=1, max_size=20), st.booleans())
def test_a_call_is_read_wherever_its_string_is_cut(content, escaped):
    others = {"file_path": 'a "b".txt', "mode": {"bits": [6, 4]}}
    raw = json.dumps({**others, "content": content}, ensure_ascii=escaped)
    for cut in range(raw.index('"content": "') + 12, len(raw) - 1):
        call = HalfCall.parse(raw[:cut])
        written = json.dumps({**others, "content": call.content}, ensure_ascii=escaped)[:-2]
        assert (call.key, call.others) == ("content", others)
        assert raw[:cut].startswith(written)
        assert cut - len(written) < len(r"\ud83e\uddfe")
        assert json.loads(call.completed(content)) == json.loads(raw)


@pytest.mark.parametrize(
    "raw",
    ["", "{", '{"con', '{"a": ', '{"a": 1', '{"a": "b"', '{"a": "b"}', '{"a": "b", "c', '{"a": ["b', '{"a": {"b": "c', '["a', '"a',
     '{"a": "b", "a": "c', r'{"a": "\x b', r'{"a": "\udc00 b', pytest.param("[" * 100_000, id="deep")],
)  # fmt: skip
def test_json_that_is_cut_elsewhere_or_is_broken_is_no_half_call(raw):
    assert HalfCall.parse(raw) is None
