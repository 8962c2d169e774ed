"""How model families write a call, for when a server fails to parse it and it arrives as text.

To add a dialect, add a row. Whitespace between the parts is skipped.
"""

import re

from msgspec import Struct


class Dialect(Struct, frozen=True):
    """Markup that can be read back into calls."""

    name: str
    wrapper: str  # tags around calls; servers often swallow some, so none is required
    opens: str  # captures `name`, unless a JSON body holds it
    closes: str
    parameter: str = ""  # captures `key`, `value` and perhaps `string`; empty where the body is one JSON object


_NAME = r"(?P<name>[\w.-]{1,100}+)"
_KEY = r"(?P<key>[\w.-]{1,100}+)"
_VALUE = r"(?P<value>.*?)"
_DSML = r"[|｜‖]{1,2} ?DSML ?[|｜‖]{1,2} ?"  # gateways double or narrow the bars


def _token(words: str) -> str:
    return rf"<[|｜]{words.replace(' ', '[▁_]')}[|｜]>"


DIALECTS = (
    Dialect(
        "DSML", rf"</?{_DSML}(?:tool_|function_)?calls>",
        rf'<{_DSML}invoke name="{_NAME}">', rf"</{_DSML}invoke>",
        rf'<{_DSML}parameter name="{_KEY}"(?: string="(?P<string>true|false)")?>{_VALUE}</{_DSML}parameter>',
    ),
    Dialect(
        "invoke XML", r"</?(?:function_calls|tool_calls|minimax:tool_call)>",
        rf'<invoke name="{_NAME}">', r"</invoke>",
        rf'<parameter name="{_KEY}"(?: string="(?P<string>true|false)")?>{_VALUE}</parameter>',
    ),
    Dialect(
        "Qwen XML", r"</?(?:seed:)?tool_call>",
        rf"<function={_NAME}>", r"</function>",
        rf"<parameter={_KEY}>\n?{_VALUE}\n?</parameter>",
    ),
    Dialect(
        "GLM", "",
        rf"<tool_call>\s*+{_NAME}(?=\s*+<)", r"</tool_call>",
        rf"<arg_key>{_KEY}</arg_key>\s*+<arg_value>{_VALUE}</arg_value>",
    ),
    Dialect("Hermes", r"</?tool_calls>", r"<tool_call>(?=\s*+\{)", r"</tool_call>"),
    Dialect(
        "Kimi", _token("tool calls section (?:begin|end)"),
        rf"{_token('tool call begin')}\s*+(?:functions\.)?{_NAME}:\d+\s*+{_token('tool call argument begin')}",
        _token("tool call end"),
    ),
    Dialect(
        "DeepSeek V3", _token("tool calls (?:begin|end)"),
        rf"{_token('tool call begin')}function{_token('tool sep')}{_NAME}\s*+```json",
        rf"```\s*+{_token('tool call end')}",
    ),
    Dialect(
        "DeepSeek V3.1", _token("tool calls (?:begin|end)"),
        rf"{_token('tool call begin')}{_NAME}{_token('tool sep')}", _token("tool call end"),
    ),
    Dialect("Llama", _token("eo[mt] id"), rf"<function={_NAME}>", r"</function>"),
    Dialect("Llama JSON", _token("eo[mt] id"), _token("python tag"), ""),
    Dialect("Mistral", "", rf"\[TOOL_CALLS\]{_NAME}\[ARGS\]", ""),
)  # fmt: skip

# Each new model brings its own spelling, but names its tags and special tokens with the same few words.
_TAG = r"(?i:(?:\w{1,12}[:_])?(?:tool[_-]?(?:calls?|use|code)|function[_-]?calls?|mcp_tool)(?:[:_]\w{1,12})?)"
_CALL_TOKEN = r"(?i:[a-z_▁]{0,20}?(?:tool(?!s?[_▁](?:resp|result|output))|function|action|call)[a-z_▁]{0,20}+)"

# Where a call begins, in the dialects above however damaged, and in others that only ever get a note.
OPENING = re.compile(
    "|".join((
        rf"<{_DSML}",
        rf"(?:\[<|<)[|｜]{_CALL_TOKEN}(?:[|｜]?>|\Z)",
        r"<\|\w{1,20}\|>\s{0,2}(?:tools?|function)?[ _]?call\b",  # the word follows a token that says nothing
        r"<(?:call|function|default_api)[:.]\w|call:default_api[:.]|print\((?<![^\n]print\()default_api\.",
        r"<(?:tool|tool_use|call|action) (?:name|tool)=\"[\w.-]+\">\s*+[<{]|<functions><\w",
        r"functools\[\s*+\{|✿FUNCTION✿",
        _token("python (?:tag|start)"),
        rf"<{_TAG}(?: [^<>\n]{{1,100}})?>(?=\s*+(?:[<{{\[]|[\w.-]++\s*+[<({{]|[\w.-]*+\s*+\Z))",
        rf"<{_TAG}>(?=[^<>]{{1,500}}+</{_TAG}>\s*+\Z)",
        r"\[(?<![^\n]\[)[a-z]++[_.][\w.]++\((?=\w++=[\"'\d\[{]|\)\])",  # Llama's list of Python calls
        r"<function(?:=| name=\")\w",
        r'<(?:\w{1,12}:)?invoke (?:name|tool)="|<arg_key>',
        r"<\|channel\|>\w+ to=",
        r"\[TOOL_(?:CALLS?|REQUEST)\]",
        r"\[(?:Tool [Cc]all|Calling tool|Called tool|tool_(?:call|use)|调用工具|工具调用)[:：]",
        r"to=functions\.\w",
        r"```tool_(?:code|call)",
        r"Action: ?[\w.-]++\s++Action Input:",
    ))
)  # fmt: skip

# The last mark of a call, which may be all that a server left of it.
CLOSING = re.compile(
    rf"(?:</(?:{_DSML}\w+|{_TAG}|function|invoke|parameter|arg_value)>"
    rf"|<[|｜]{_CALL_TOKEN}[|｜]>|<{_CALL_TOKEN}\|>|<\|close\|>tools\w*<\|sep\|>)\Z"
)
