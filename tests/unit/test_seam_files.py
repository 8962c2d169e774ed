import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.protocol import Join
from dsh_guard.seam import Diverged, HalfCall, Seam, file_rest
from tests.support.policy import Policy
from tests.support.replies import DONE, PROSE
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


ROWS = [{"id": n, "name": f"user {n}", "score": 100 + n} for n in range(30)]
FILES = {
    "steps.py": SCRIPT,
    "steps.js": "".join(f"function step{n}(rows) {{\n  // 1) by age\n  return rows.filter(row => row.age > {n} && row.tag !== '(');\n}}\n" for n in range(9)),
    "run.sh": "".join(f'case "$1" in\n  step{n}) printf "a\\nb\\nc\\n" ;;\nesac\n' for n in range(12)),
    "rows.json": json.dumps(ROWS, indent=1) + "\n",
    "rows.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS),
    "rows.csv": "id,name,score\n" + "".join("{id},{name},{score}\n".format(**row) for row in ROWS),
    "rows.toml": "".join('[[row]]\nid = {id}\nname = "{name}"\n'.format(**row) for row in ROWS),
    "rows.xml": "<rows>\n" + "".join('  <row id="{id}">{name}</row>\n'.format(**row) for row in ROWS) + "</rows>\n",
    "page.html": "<html>\n<body>\n" + "".join("<p>{name}</p>\n".format(**row) for row in ROWS) + "</body>\n</html>\n",
    "guide.md": GUIDE,
}  # fmt: skip


def finished(path, text, wrapper="{}", cut=250):
    seam = Seam(text[:cut], "file")
    rest = file_rest(seam, wrapper.format(seam.quote + text[cut:]), capped=False, path=path)
    return rest and seam.before + rest


@pytest.mark.parametrize("path", FILES)
def test_a_whole_file_of_any_format_is_taken(path):
    text = FILES[path]
    assert finished(path, text) == finished(path, text, "````\n{}````") == text
    if path != "rows.toml":  # a quotation mark may as well open a string
        assert finished(path, text.rstrip()) == text.rstrip()


@pytest.mark.parametrize("path", FILES)
def test_a_stop_in_a_word_or_after_a_comma_is_no_end(path):
    text = FILES[path]
    stops = [at for at in range(260, len(text)) if text[at - 1] == "," or text[at - 1 : at + 1].isalnum()]
    assert [text[:at][-20:] for at in stops if finished(path, text[:at])] == []


@pytest.mark.parametrize("wrapper", ["{}", "````\n{}````"], ids=["bare", "fenced"])
@pytest.mark.parametrize(
    ("path", "last"),
    [("steps.py", "    kept = [row for row in rows\n"), ("steps.js", "by age\n"), ("rows.json", "},\n"), ("rows.xml", "</row>\n"),
     ("rows.csv", "\n29,user\n"), ("rows.toml", "name =\n"), ("page.html", "</p>\n"), ("guide.md", "ledger import\n")],
)  # fmt: skip
def test_a_file_that_leaves_something_open_is_not_whole(path, last, wrapper):
    text = FILES[path]
    assert finished(path, text[: text.rindex(last[:-1])] + last, wrapper) is None


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize(
    "tail",
    ['"}', '"\n}\n', "</content>", "</parameter>\n</invoke>\n", "<|im_end|>", "# ... rest of the file unchanged ...\n",
     "// Remaining entries omitted\n", "<!-- 其余内容省略 -->\n", "[The rest of the document goes here]\n", "...\n"],
)  # fmt: skip
def test_the_calls_syntax_and_placeholders_are_no_content(path, tail):
    assert finished(path, FILES[path] + tail) is None
    assert finished(path, FILES[path] + tail.rstrip() + "\n", "````\n{}````") is None


@pytest.mark.parametrize("capped", [False, True])
@pytest.mark.parametrize("path", FILES)
def test_a_piece_that_slips_is_refused_whether_or_not_it_is_the_last(path, capped):
    text, seam = FILES[path], Seam(FILES[path][:250], "file")
    line = text.index("\n", 250) + 1
    for rest in (json.dumps(text[line:])[1:-1] + "\n", "# ... existing lines ...\n" + text[line:]):
        assert file_rest(seam, seam.quote + text[250:line] + rest, capped=capped, path=path) is None


def test_what_a_file_did_before_the_cap_it_may_do_again():
    text = "".join(f"Step {n} prints a\\nb\\nc\\nd:\n\n    # ...\n    step({n})\n\n" for n in range(20))
    assert finished("guide.md", text) == text


def test_a_closed_fence_is_no_end_if_more_is_promised():
    assert finished("steps.py", SCRIPT, "````\n{}````\n\nI will continue in the next message.") is None


def test_line_ends_are_not_mixed():
    text = "".join(f"{sentence}\r\n" for sentence in PROSE[:4])
    assert finished("a.txt", text + "The end.\r\n", cut=len(text) - 9)
    assert finished("a.txt", text[:-2] + "\nThe end.\n", cut=len(text) - 9) is None


def test_a_long_file_is_checked_by_its_last_sections():
    text = "".join(f"def step_{n}(rows):\n    return rows[{n}]\n\n" for n in range(4000))
    assert finished("a.py", text, cut=len(text) - 500) == text
    assert finished("a.py", text + "def last(rows):\n", cut=len(text) - 500) is None


@pytest.mark.parametrize(("tool", "others"), [("write", {"file_path": "a.json"}), ("str_replace_editor", {"command": "create", "path": "a.json"})])  # fmt: skip
@pytest.mark.parametrize(("lacking", "runs"), [("", 1), ("]\n", 0)])
def test_the_calls_path_tells_the_format(tool, others, lacking, runs):
    text = FILES["rows.json"]
    arguments = json.dumps({**others, "content" if tool == "write" else "file_text": text})

    def rest(request):
        return {"text": text[text.index(request.note.rpartition("\n\n")[2]) :].removesuffix(lacking)}

    assert len(Policy().turn({"tool": tool, "args": arguments[:600], "end": "length"}, rest, DONE).ran) == runs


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
