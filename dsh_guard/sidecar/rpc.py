"""JSON-RPC 2.0, one message a line: framing, decoding and error codes. No I/O."""

from collections.abc import Iterator
from typing import Literal

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from dsh_guard.language import Text
from dsh_guard.protocol import MAX_LINE_BYTES

Id = int | str | None

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
OUT_OF_ORDER, REFUSED = -32000, -32001


class RpcError(Exception):
    def __init__(self, code: int, message: str, text: Text | None = None) -> None:
        super().__init__(message)
        self.code, self.text = code, text


class Request(Struct):
    jsonrpc: Literal["2.0"]
    method: str
    params: Raw = Raw(b"{}")
    id: Id | UnsetType = UNSET  # unset in a notification


_decode_request = msgspec.json.Decoder(Request).decode
_encode = msgspec.json.Encoder().encode


class Lines:
    """Splits chunks into lines. A line over the limit comes out as None, and is never held in memory."""

    def __init__(self) -> None:
        self._held: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> Iterator[bytes | None]:
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            line = b"".join((*self._held, piece)) if self._size + len(piece) <= MAX_LINE_BYTES else None
            self._held, self._size = [], 0
            yield line
        self._size += len(rest)
        if self._size > MAX_LINE_BYTES:
            self._held = []
        elif rest:
            self._held.append(rest)


def decode(line: bytes | None) -> Request:
    if line is None:
        raise RpcError(INVALID_REQUEST, f"a message may have at most {MAX_LINE_BYTES >> 20} MiB")
    try:
        return _decode_request(line)
    except msgspec.ValidationError as error:
        raise RpcError(INVALID_REQUEST, str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RpcError(PARSE_ERROR, str(error)) from None


def result(request_id: Id, value: object) -> bytes:
    return _encode({"jsonrpc": "2.0", "id": request_id, "result": value}) + b"\n"


def failure(request_id: Id, error: RpcError) -> bytes:
    body = {"code": error.code, "message": str(error)[:2000], **({"data": error.text} if error.text else {})}
    return _encode({"jsonrpc": "2.0", "id": request_id, "error": body}) + b"\n"


def notification(method: str, params: object) -> bytes:
    return _encode({"jsonrpc": "2.0", "method": method, "params": params}) + b"\n"
