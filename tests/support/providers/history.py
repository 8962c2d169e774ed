"""Reads a request on any wire as one list of items, so that rules and tasks need not know a wire."""

import json
from dataclasses import dataclass

from dsh_guard.demo.wires import Chat, Messages
from tests.support.providers.wires import Gemini, Responses


@dataclass(frozen=True)
class Item:
    kind: str  # reasoning, text, args (a call) or result
    text: str = ""
    role: str = "assistant"
    id: str = ""  # the id that the provider gave the block, if the request sent it back


def count_tokens(text):
    """One for four ASCII characters, and one for any other character."""
    plain = len(text.encode("ascii", "ignore"))
    return (plain + 3) // 4 + len(text) - plain


def arguments(value):
    """A call's arguments in one spelling, so that calls can be compared."""
    try:
        return json.dumps(json.loads(value) if isinstance(value, str) else value, sort_keys=True)
    except ValueError:
        return value


def _parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(content):
    return "".join(part.get("text", "") for part in _parts(content))


def _read_messages(body):
    yield Item("text", _text(body.get("system")), "system")
    for message in body["messages"]:
        for part in _parts(message["content"]):
            if part["type"] == "thinking":
                yield Item("reasoning", part["thinking"], id=part.get("signature", ""))
            elif part["type"] == "tool_use":
                yield Item("args", arguments(part["input"]))
            elif part["type"] == "tool_result":
                yield Item("result", _text(part.get("content")), "user")
            else:
                yield Item("text", part.get("text", ""), message["role"])


def _read_chat(body):
    for message in body["messages"]:
        if "reasoning_content" in message:
            yield Item("reasoning", message["reasoning_content"])
        if message["role"] == "tool":
            yield Item("result", _text(message["content"]), "user")
        elif message.get("content"):
            yield Item("text", _text(message["content"]), message["role"])
        for call in message.get("tool_calls", []):
            yield Item("args", arguments(call["function"]["arguments"]))


def _read_responses(body):
    for item in body["input"]:
        kind, name = item.get("type", "message"), item.get("id", "").partition("_")[2]
        if kind == "reasoning":
            yield Item("reasoning", _text(item.get("summary")), id=name)
        elif kind == "function_call":
            yield Item("args", arguments(item["arguments"]), id=name)
        elif kind == "function_call_output":
            yield Item("result", _text(item["output"]), "user")
        elif kind == "message":
            yield Item("text", _text(item["content"]), item["role"], name)


def _read_gemini(body):
    yield Item("text", _text(body.get("systemInstruction", {}).get("parts")), "system")
    for content in body["contents"]:
        role = "assistant" if content["role"] == "model" else "user"
        for part in content["parts"]:
            if call := part.get("functionCall"):
                yield Item("args", arguments(call["args"]), id=part.get("thoughtSignature", ""))
            elif result := part.get("functionResponse"):
                yield Item("result", json.dumps(result["response"]), "user")
            else:
                yield Item("reasoning" if part.get("thought") else "text", part.get("text", ""), role)


READERS = {Messages: _read_messages, Chat: _read_chat, Responses: _read_responses, Gemini: _read_gemini}
