"""The two wire formats that DSH's adapters most often speak, as server-sent events."""

import json
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

Json = dict[str, Any]


class Block(NamedTuple):
    kind: Literal["reasoning", "text", "args"]
    deltas: list[str]
    tool: str
    id: str  # names the block to its provider: a signature, or the end of a call's or an item's id


def data(payload: Json) -> str:
    return f"data: {json.dumps(payload)}\n\n"


def event(kind: str, **payload: object) -> str:
    return f"event: {kind}\n" + data({"type": kind, **payload})


class Wire(ABC):
    """Spells one reply."""

    path: ClassVar[str]  # a part of the URL that no other wire has
    endings: ClassVar[dict[str, str]]  # its own words for stop, tool, length and refusal

    def __init__(self, input_tokens: int) -> None:
        self.input_tokens = input_tokens

    def begin(self) -> str:
        return ""

    @abstractmethod
    def open(self, index: int, block: Block) -> str: ...

    @abstractmethod
    def delta(self, index: int, block: Block, text: str) -> str: ...

    def close(self, index: int, block: Block) -> str:
        return ""

    def error(self, error: Json) -> str:
        return data({"error": error})

    @abstractmethod
    def finish(self, reason: str, tokens: int, explanation: str) -> str: ...


class Messages(Wire):
    """Anthropic Messages, which the built-in DeepSeek adapter speaks too."""

    path = "/messages"
    endings: ClassVar = {"stop": "end_turn", "tool": "tool_use", "length": "max_tokens"}

    def begin(self) -> str:
        usage = {"input_tokens": self.input_tokens, "output_tokens": 0}
        return event("message_start", message={"id": "mock", "role": "assistant", "content": [], "usage": usage})

    def open(self, index: int, block: Block) -> str:
        starts: dict[str, Json] = {
            "text": {"type": "text", "text": ""},
            "reasoning": {"type": "thinking", "thinking": ""},
            "args": {"type": "tool_use", "id": f"call_{block.id}", "name": block.tool, "input": {}},
        }
        return event("content_block_start", index=index, content_block=starts[block.kind])

    def delta(self, index: int, block: Block, text: str) -> str:
        name, field = {
            "text": ("text_delta", "text"),
            "reasoning": ("thinking_delta", "thinking"),
            "args": ("input_json_delta", "partial_json"),
        }[block.kind]
        return event("content_block_delta", index=index, delta={"type": name, field: text})

    def close(self, index: int, block: Block) -> str:
        stop = event("content_block_stop", index=index)
        if block.kind != "reasoning":
            return stop
        return (
            event("content_block_delta", index=index, delta={"type": "signature_delta", "signature": block.id}) + stop
        )

    def error(self, error: Json) -> str:
        return event("error", error=error)

    def finish(self, reason: str, tokens: int, explanation: str) -> str:
        stop: Json = {"stop_reason": reason}
        if explanation:
            stop["stop_details"] = {"type": reason, "explanation": explanation}
        return event("message_delta", delta=stop, usage={"output_tokens": tokens}) + event("message_stop")


class Chat(Wire):
    """OpenAI chat completions."""

    path = "/completions"
    endings: ClassVar = {"tool": "tool_calls", "refusal": "content_filter"}

    def _chunk(self, delta: Json, finish: str | None = None, **extra: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return data({"id": "mock", "object": "chat.completion.chunk", "choices": [choice], **extra})

    def begin(self) -> str:
        return self._chunk({"role": "assistant"})

    def open(self, index: int, block: Block) -> str:
        if block.kind != "args":
            return ""
        call = {"id": f"call_{block.id}", "type": "function", "function": {"name": block.tool, "arguments": ""}}
        return self._chunk({"tool_calls": [{"index": index, **call}]})

    def delta(self, index: int, block: Block, text: str) -> str:
        if block.kind == "args":
            return self._chunk({"tool_calls": [{"index": index, "function": {"arguments": text}}]})
        return self._chunk({"content" if block.kind == "text" else "reasoning_content": text})

    def finish(self, reason: str, tokens: int, explanation: str) -> str:
        read = self.input_tokens
        usage = {"prompt_tokens": read, "completion_tokens": tokens, "total_tokens": read + tokens}
        return self._chunk({}, reason, usage=usage) + "data: [DONE]\n\n"
