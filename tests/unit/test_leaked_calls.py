"""Calls that arrive as text: which are leaks, and which of those may be run."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_guard.detect.endings import Ending, LeakedCall, unfinished
from dsh_guard.detect.endings.dialects import DIALECTS

ARGUMENTS = '{"file_path": "a.txt"}'
NAMED = f'{{"name": "read", "arguments": {ARGUMENTS}}}'
MARKUP = {
    "DSML": '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="read">\n<｜DSML｜parameter name="file_path" string="true">a.txt</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
    "invoke XML": '<function_calls>\n<invoke name="read">\n<parameter name="file_path">a.txt</parameter>\n</invoke>\n</function_calls>',
    "Qwen XML": "<tool_call>\n<function=read>\n<parameter=file_path>\na.txt\n</parameter>\n</function>\n</tool_call>",
    "GLM": "<tool_call>read\n<arg_key>file_path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>",
    "Hermes": f"<tool_call>\n{NAMED}\n</tool_call>",
    "Kimi": f"<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
    "DeepSeek V3": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "DeepSeek V3.1": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "Llama": f"<function=read>{ARGUMENTS}</function>",
    "Llama JSON": f'<|python_tag|>{{"name": "read", "parameters": {ARGUMENTS}}}',
    "Mistral": f"[TOOL_CALLS]read[ARGS]{ARGUMENTS}",
}  # fmt: skip
DSML, QWEN, HERMES = MARKUP["DSML"], MARKUP["Qwen XML"], MARKUP["Hermes"]
READ = [("read", {"file_path": "a.txt"})]
each_dialect = pytest.mark.parametrize(
    "markup", [MARKUP[dialect.name] for dialect in DIALECTS], ids=[d.name for d in DIALECTS]
)


def leak(text, **context):
    verdict = unfinished(Ending(text, **{"tools": ("read", "write"), **context}))
    return verdict and verdict.leak


def calls(text, **context):
    return [(call.name, call.arguments) for call in leak(text, **context).calls]


@each_dialect
@pytest.mark.parametrize(
    "before", ["", "The notes 🙂 have it.\n\n", "Let me look: ", "我来读取文件。", "<think>Hm.</think>\n"]
)
def test_well_formed_markup_that_ends_the_reply_becomes_the_call(markup, before):
    assert calls(before + markup + "\n") == READ
    assert leak(before + markup).start == len(before)


@each_dialect
def test_a_call_at_the_end_of_thinking_leaks_only_if_nothing_follows(markup):
    found = leak("", thinking="It is in the notes.\n" + markup)
    assert (found.channel, found.start, len(found.calls)) == ("reasoning", 20, 1)
    assert leak("", thinking=markup + "\nNo, that is not needed.") is None
    assert leak("It opens at dawn.", thinking=markup) is None


@each_dialect
def test_a_batch_is_run_whole_or_not_at_all(markup):
    assert calls(f"{markup}\n{markup}") == READ * 2
    assert calls(f"{markup}\n{markup.replace('read', 'erase')}") == []
    assert calls(f"{markup}\n{markup[: markup.index('a.txt') + 3]}") == []
    assert calls(f"{markup}\n{markup.replace('a.txt', 'b.md')}", sources=[markup]) == []


@each_dialect
def test_copied_markup_is_no_leak(markup):
    numbered = "\n".join(f"{n}: {line}" for n, line in enumerate(markup.split("\n")))
    assert leak(markup, prompt=f"Send this back:\n{markup}") is None
    for source in (markup, numbered, json.dumps(markup, ensure_ascii=False)):
        assert leak(markup, sources=["other", source]) is None
    assert leak(f"Found it.\n{markup}\nThat was the only match.", sources=[markup]) is None


@pytest.mark.parametrize("text", [
    DSML.replace("｜", "｜｜"), DSML.replace("｜", "|"), DSML.replace("tool_calls", "function_calls"),
    DSML.split("\n", 1)[1], DSML.rsplit("\n", 1)[0], QWEN.split("\n", 1)[1], "<think>It must be read.\n" + QWEN,
])  # fmt: skip
def test_what_servers_do_to_wrappers_does_not_matter(text):
    assert calls(text) == READ


@pytest.mark.parametrize("text", [
    NAMED,
    f"[{NAMED}]",
    f"```json\n{NAMED}\n```",
    '{"tool_call": {"name": "lookup", "parameters": {}}}',
    'Let me check the version:\n\n```json\n{"command": "node -v"}\n```',
    '我来查看目录：\n{"command": "ls"}',
    f"I'll read it.\n\n```xml\n{QWEN}\n```",
    f"I'll read it.\n```\n{QWEN}",
    f"{QWEN}\n\nThe file says that the port opens at dawn.",
    QWEN.replace("</parameter>", ""),
    QWEN.replace("</parameter>", "<parameter=limit>\n3\n</parameter>"),
    QWEN.replace("</function>", "<parameter=file_path>b</parameter></function>"),
    HERMES.replace('"a.txt"', "NaN"),
    HERMES.replace("a.txt", "\\ud800"),
    HERMES.replace('"a.txt"', "[" * 5000),
    DSML.replace('"true"', '"false"'),
    HERMES * 40,
    "a.txt\n</parameter>\n</function>\n</tool_call>",
    "<tool_call> tides in Kiel </tool_call>",
    f"<function=read{ARGUMENTS}</function>",
    '[look_up(city="Kiel"), look_up(city="Cork")]',
    'read(file_path="a.txt")',
    "<read>\n<file_path>a.txt</file_path>\n</read>",
    f"<|channel|>commentary to=functions.read<|message|>{ARGUMENTS}",
    '<|open|>toolscall tool="read" index="1"<|sep|><|open|>argument key="file_path"<|sep|>a.txt<|close|>argument<|sep|>',
    'It passes<|open|>toolscall tool="read"<|sep|><|close|>call<|sep|><|close|>toolsmessage<|sep|>',
    '```tool_code\nprint(default_api.read(file_path="a.txt"))\n```',
    'print(default_api.read(file_path="a.txt"))',
    "<call:default_api:read{file_path:a.txt}/>",
    "<function:default_api:read{file_path:a.txt}",
    '<|tool_call>call:read{file_path:<|"|>a.txt<|"|>}<tool_call|>',
    "<start_function_call>call:read{file_path:<escape>a.txt<escape>}<end_function_call>",
    f"<longcat_tool_call>\n{NAMED}\n</longcat_tool_call>",
    f"<TOOLCALL>[{NAMED}]</TOOLCALL>",
    f"It is in the notes.<|function_call|>{NAMED}",
    f"<|START_ACTION|>[{NAMED}]<|END_ACTION|>",
    f"<|action_start|><|plugin|>\n{NAMED}<|action_end|>",
    f"<|FunctionCallBegin|>[{NAMED}]<|FunctionCallEnd|>",
    f"functools[{NAMED}]",
    "<use_mcp_tool>\n<tool_name>read</tool_name>\n</use_mcp_tool>",
    '<read file_path="a.txt"/>',
    f"read{ARGUMENTS}",
    f"Action: read\nAction Input: {ARGUMENTS}",
], ids=lambda text: ascii(text[:40]))  # fmt: skip
def test_anything_doubtful_is_a_leak_with_nothing_to_run(text):
    assert calls(text) == []


def test_markup_pieced_together_from_search_hits_is_not_run():
    assert calls(QWEN, sources=["\n".join(f"docs/wire.md: {line}" for line in QWEN.split("\n"))]) == []


def test_a_call_may_take_its_arguments_from_what_it_read():
    assert calls(QWEN, prompt="Please read a.txt", sources=["a.txt", QWEN.replace("a.txt", "b.md")]) == READ


def test_under_a_prompt_not_to_act_a_meant_call_is_noted_and_never_run():
    assert calls(f"Let me read it.\n{QWEN}", prompt="Fix the script, but don't run it.") == []
    assert calls(QWEN, prompt="Fix the script, but don't run the tests.") == READ


def test_no_call_is_made_when_the_tools_are_unknown():
    assert calls(QWEN, tools=()) == []


@pytest.mark.parametrize(("prompt", "text"), [
    ("Show me how DeepSeek encodes a tool call.", DSML),
    ("给我一个工具调用的示例。", QWEN),
    ("Reply with the fixture as bare JSON.", '{"name": "ferry", "arguments": {"berth": 4}}'),
    ("", f"A call looks like this on the wire:\n\n```xml\n{DSML}\n```"),
    ("", f"The parser now accepts both.\n\n~~~\n{QWEN}\n~~~"),
    ("What would Qwen send to open a.txt?", QWEN),
    ("Open a.txt in Qwen's way, but don't actually do it.", f"Here it is:\n{QWEN}"),
    ("Qwen, a.txt. Don’t run it.", QWEN),
    ("读取 a.txt 时模型会发送什么？", QWEN),
    ("写出读取 a.txt 的那一段，不要执行。", QWEN),
    ("Give me a JSON fixture for the read tool.", NAMED),
    ("", f"Qwen would send this:\n\n{QWEN}"),
    ("", f"模型会发送：\n{QWEN}"),
    ("", f"Reply yes and I'll send this.\n{QWEN}"),
    ("", f"Shall I send this?\n{QWEN}"),
    ("", f"{QWEN}\nSay yes to run it."),
    ("", "It ends with <|im_end|>"),
    ("", "Cohere writes `<|START_ACTION|>` first."),
    ("", "<|user|>\nHi\n<|assistant|>\nHello"),
    ("", '<input name="q"/>'),
    ("", f"For example:\n{QWEN}"),
    ("", f"格式如下：\n{QWEN}"),
    ("", f"From the log.\n\n> {MARKUP['Llama']}"),
    ("", f"From the log.\n\n    {MARKUP['Llama']}"),
    ("", f"I'd send this.\n{QWEN}\nShall I go ahead?"),
    ("", "The parser strips `<tool_call>{` and `</tool_call>`"),
    ("", "DeepSeek opens with <｜DSML｜tool_calls> and Qwen does not."),
    ("", "模型会先输出<｜DSML｜tool_calls>标记。"),
    ("", 'Add this to the settings:\n\n```json\n{"command": "npx", "args": ["serve"]}\n```'),
    ("", '{"name": "Ada", "age": 36}'),
    ("", '{"name": "ferry", "parameters": {"type": "object", "properties": {}}}'),
    ("", "I'll use a factory:\n\n```python\nitems = (\n[make_item(id=1)]\n)\n```"),
    ("", 'print(end="")'),
], ids=lambda text: ascii(text[:30]))  # fmt: skip
def test_markup_that_is_shown_or_asked_for_stands(prompt, text):
    assert unfinished(Ending(text, prompt=prompt, tools=("read",))) is None


def test_a_long_write_is_read_from_its_start():
    content = "```py\nx = 1\n```\n" * 20_000 + "end"
    text = f"<tool_call>\n<function=write>\n<parameter=content>\n{content}\n</parameter>\n</function>\n</tool_call>"
    assert calls(text) == [("write", {"content": content})]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(" \n\t\\\"'`{}<>&a文", max_size=30))
def test_a_value_comes_through_unchanged(value):
    for markup in (DSML, QWEN, MARKUP["GLM"]):
        assert calls(markup.replace("a.txt", value)) == [("read", {"file_path": value})]


@pytest.mark.parametrize(("value", "schema_type", "expected"), [
    ("3", "integer", 3), ("3", "string", "3"), ("3", None, "3"), ("2.5", "number", 2.5), ("2.5", "integer", "2.5"),
    ("True", "boolean", True), ("1", "boolean", "1"), ('["a"]', "array", ["a"]), ('{"a": 1}', "object", {"a": 1}),
    ("[1", "array", "[1"), ("NaN", "number", "NaN"),
])  # fmt: skip
def test_an_untyped_value_takes_the_tools_type_if_it_fits(value, schema_type, expected):
    [call] = leak(QWEN.replace("a.txt", value)).calls
    assert call.typed({"file_path": schema_type} if schema_type else {}) == json.dumps(
        {"file_path": expected}, separators=(",", ":")
    )


def test_a_dialects_own_types_are_kept():
    [call] = leak(DSML.replace('"true">a.txt', '"false">[1]')).calls
    assert call == LeakedCall("read", {"file_path": [1]})
    assert leak(HERMES.replace("a.txt", "3")).calls[0].typed({"file_path": "integer"}) == '{"file_path":"3"}'
