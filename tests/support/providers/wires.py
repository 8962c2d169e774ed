"""The two wires that only the tests need."""

import json
from typing import ClassVar

from dsh_guard.demo.wires import Wire, data, event

ITEM_PREFIXES = {"reasoning": "rs_", "text": "msg_", "args": "fc_"}


class Responses(Wire):
    """OpenAI Responses."""

    path = "/responses"
    endings: ClassVar = {"stop": "", "tool": "", "length": "max_output_tokens", "refusal": "content_filter"}

    def __init__(self, input_tokens):
        super().__init__(input_tokens)
        self.output = []

    def _item(self, block, text):
        parts = {"reasoning": "summary_text", "text": "output_text"}
        content = [{"type": parts.get(block.kind), "text": text}] if text else []
        shape = {
            "reasoning": {"type": "reasoning", "summary": content, "encrypted_content": "opaque"},
            "text": {"type": "message", "role": "assistant", "content": content},
            "args": {"type": "function_call", "call_id": f"call_{block.id}", "name": block.tool, "arguments": text},
        }[block.kind]
        return {"id": ITEM_PREFIXES[block.kind] + block.id, **shape}

    def begin(self):
        return event("response.created", response={"id": "resp_mock"})

    def open(self, index, block):
        return event("response.output_item.added", output_index=index, item=self._item(block, ""))

    def delta(self, index, block, text):
        name = {"reasoning": "reasoning_summary_text", "text": "output_text", "args": "function_call_arguments"}
        return event(f"response.{name[block.kind]}.delta", output_index=index, delta=text)

    def close(self, index, block):
        self.output.append(self._item(block, "".join(block.deltas)))
        return event("response.output_item.done", output_index=index, item=self.output[-1])

    def error(self, error):
        return event("response.failed", response={"id": "resp_mock", "status": "failed", "error": error})

    def finish(self, reason, tokens, explanation):
        status, read = "incomplete" if reason else "completed", self.input_tokens
        response = {
            "id": "resp_mock",
            "status": status,
            "incomplete_details": {"reason": reason} if reason else None,
            "output": self.output,
            "usage": {"input_tokens": read, "output_tokens": tokens, "total_tokens": read + tokens},
        }
        return event(f"response.{status}", response=response)


class Gemini(Wire):
    """Calls arrive whole or not at all, and only the first is signed."""

    path = ":streamGenerateContent"
    endings: ClassVar = {"stop": "STOP", "tool": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}
    signed = False

    def _chunk(self, parts, tokens=0, **extra):
        read = self.input_tokens
        usage = {"promptTokenCount": read, "candidatesTokenCount": tokens, "totalTokenCount": read + tokens}
        return data({"candidates": [{"content": {"role": "model", "parts": parts}, **extra}], "usageMetadata": usage})

    def open(self, index, block):
        if block.kind != "args":
            return ""
        try:
            call = {"functionCall": {"name": block.tool, "args": json.loads("".join(block.deltas))}}
        except ValueError:
            return ""
        signature = {} if self.signed else {"thoughtSignature": block.id}
        self.signed = True
        return self._chunk([call | signature])

    def delta(self, index, block, text):
        return "" if block.kind == "args" else self._chunk([{"text": text, "thought": block.kind == "reasoning"}])

    def finish(self, reason, tokens, explanation):
        return self._chunk([], tokens, finishReason=reason)
