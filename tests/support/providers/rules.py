"""What real providers refuse in a conversation's history.

A rule yields the message of its provider's 400 for each breach. Where its source leaves
doubt, a rule lets the request through: a rejection here must mean a rejection there.
"""

from itertools import pairwise
from typing import Any, NamedTuple

from tests.support.providers.wires import ITEM_PREFIXES


class Origin(NamedTuple):
    """What a provider knows of a block that it wrote. Rules get these as `issued`, by the block's id."""

    request: Any
    reply: list
    index: int


def _item_id(item):
    return ITEM_PREFIXES[item.kind] + item.id


def _of(kind, items):
    return [item for item in items if item.kind == kind]


def _prefix(items):
    return [(item.role, item.kind, item.text) for item in items if item.kind != "reasoning"]


def reasoning_has_follower(request, issued):
    """A reasoning item that led to a message or a call must still be followed by one.

    https://github.com/openai/openai-agents-python/pull/3207
    """
    for *_, last in request.messages:
        if last.kind == "reasoning" and last.id in issued and issued[last.id].reply[-1].kind != "reasoning":
            yield f"Item '{_item_id(last)}' of type 'reasoning' was provided without its required following item."


def item_has_reasoning(request, issued):
    """A call or message sent under its own id needs the reasoning item that led to it.

    https://github.com/laravel/ai/pull/1052, https://github.com/continuedev/continue/issues/11994
    """
    sent = {item.id for item in request.items}
    for item in request.items:
        if item.kind != "reasoning" and (origin := issued.get(item.id)):
            for thought in _of("reasoning", origin.reply[: origin.index])[-1:]:
                if thought.id not in sent:
                    yield f"Item '{_item_id(item)}' was provided without its required 'reasoning' item."


def output_follows_call(request, issued):
    """DeepSeek's Responses endpoint allows no message, even an empty one, between a call and its output.

    https://github.com/yetone/alma-releases/issues/81
    """
    for item, following in pairwise(request.items):
        if item.kind == "args" and following.kind == "text":
            yield "No tool output found for tool call."


def thinking_is_one_reply(request, issued):
    """The thinking in the latest assistant message comes from one reply, unedited.

    https://github.com/microsoft/vscode/pull/328157, https://github.com/vellum-ai/vellum-assistant/pull/22026
    """
    latest = next((message for message in reversed(request.messages) if message[0].role == "assistant"), [])
    if thoughts := _of("reasoning", latest):
        origin = issued.get(thoughts[0].id)
        if not origin or any(thought not in origin.reply for thought in thoughts):
            yield "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified."


def thinking_keeps_prefix(request, issued):
    """From Claude 5.1, thinking is valid only after what it first followed. The oldest thinking may be left out.

    https://platform.claude.com/docs/build-with-claude/preserved-thinking
    """
    if request.body.get("thinking", {}).get("block_binding", {}).get("prefix_mismatch_behavior") == "drop_block":
        return
    for index, item in enumerate(request.items):
        if item.kind == "reasoning" and (origin := issued.get(item.id)):
            now, then = request.items[:index], [*origin.request.items, *origin.reply[: origin.index]]
            if (
                _prefix(now) != _prefix(then)
                or request.body.get("tools") != origin.request.body.get("tools")
                or _of("reasoning", now)[-1:] not in ([], _of("reasoning", then)[-1:])
            ):
                yield "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def _calls_without_thinking(request):
    return [
        index
        for index, message in enumerate(request.messages)
        if request.thinks and _of("args", message) and not _of("reasoning", message)
    ]


def call_has_thinking(request, issued):
    """While DeepSeek thinks, each message with a call needs a thinking block. It may be empty and unsigned.

    https://github.com/QwenLM/qwen-code/pull/3788
    """
    if _calls_without_thinking(request):
        yield "The `content[].thinking` in the thinking mode must be passed back to the API."


def call_has_reasoning_content(request, issued):
    """While Kimi thinks, each message with a call needs the field `reasoning_content`.

    https://github.com/MoonshotAI/kimi-agent-sdk/issues/169
    """
    for index in _calls_without_thinking(request):
        yield f"thinking is enabled but reasoning_content is missing in assistant tool call message at index {index}"


def call_is_signed(request, issued):
    """Since the user's last text, the first call of each Gemini message needs its signature.

    https://ai.google.dev/gemini-api/docs/thought-signatures
    """
    for message in reversed(request.messages):
        if message[0].role == "user" and _of("text", message):
            return
        if (calls := _of("args", message)) and not calls[0].id:
            yield "Function call is missing a thought_signature in functionCall parts."
