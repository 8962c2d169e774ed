"""Dispatches each line: decisions at once, page calls to a thread that can afford to block."""

from collections.abc import Callable
from functools import cache
from typing import get_type_hints

import msgspec

from dsh_guard import __version__, protocol
from dsh_guard.policy.guard import OutOfOrderError
from dsh_guard.policy.scope import Now
from dsh_guard.protocol import Command
from dsh_guard.settings.fields import SettingsError
from dsh_guard.sidecar import rpc
from dsh_guard.sidecar.rpc import RpcError
from dsh_guard.sidecar.runtime import Method, Runtime


@cache
def _decoder(function: Callable[..., object]) -> Callable[[msgspec.Raw], object]:
    """A method's params are whatever its one argument is declared to be."""
    return msgspec.json.Decoder(next(iter(get_type_hints(function).values()))).decode


def _notification(command: Command) -> bytes:
    return rpc.notification(protocol.COMMANDS[type(command)], command)


class Dispatcher:
    def __init__(
        self, write: Callable[[bytes], None], clock: Callable[[], Now], defer: Callable[[Callable[[], None]], None]
    ) -> None:
        """`defer` runs a job on another thread."""
        self._write, self._clock, self._defer = write, clock, defer
        self.runtime: Runtime | None = None

    def handle(self, line: bytes | None) -> None:
        if line is not None and not line.strip():
            return
        try:
            request = rpc.decode(line)
        except RpcError as error:
            self._write(rpc.failure(None, error))
            return
        if self.runtime and request.method in self.runtime.page_calls:
            self._defer(lambda: self._write(self._reply(request)))
        else:
            reply = self._reply(request)
            commands = self.runtime.drain() if self.runtime else []
            self._write(b"".join(map(_notification, commands)) + reply)  # as one, since each write wakes the host

    def _initialize(self, hello: protocol.Initialize) -> dict[str, object]:
        if hello.protocol != protocol.VERSION:
            raise RpcError(rpc.REFUSED, f"this sidecar speaks protocol {protocol.VERSION}, not {hello.protocol}")
        if self.runtime:
            raise RpcError(rpc.OUT_OF_ORDER, "already initialized")
        self.runtime = Runtime(hello, self._send, self._clock)
        self._defer(self.runtime.start)
        return {"version": __version__, "protocol": protocol.VERSION}

    def _send(self, message: Command) -> None:
        self._write(_notification(message))

    def _method(self, name: str) -> Method:
        if name == "initialize":
            return self._initialize
        if not self.runtime:
            raise RpcError(rpc.OUT_OF_ORDER, "`initialize` must come first")
        if method := self.runtime.decisions.get(name) or self.runtime.page_calls.get(name):
            return method
        raise RpcError(rpc.METHOD_NOT_FOUND, f"unknown method {name[:80]!r}")

    def _reply(self, request: rpc.Request) -> bytes:
        try:
            method = self._method(request.method)
            value = method(_decoder(method)(request.params))
            return b"" if request.id is msgspec.UNSET else rpc.result(request.id, value)
        except Exception as raised:  # one bad message must not end the process
            error = _as_rpc_error(raised)
        if self.runtime and error.code != rpc.REFUSED:
            self.runtime.remark("sidecar", f"{request.method[:80]} failed: {error}")
        return b"" if request.id is msgspec.UNSET else rpc.failure(request.id, error)


def _as_rpc_error(error: Exception) -> RpcError:
    if isinstance(error, RpcError):
        return error
    if isinstance(error, SettingsError):
        return RpcError(rpc.REFUSED, str(error), error.text)
    if isinstance(error, OutOfOrderError):
        return RpcError(rpc.OUT_OF_ORDER, str(error))
    if isinstance(error, msgspec.DecodeError | UnicodeError | RecursionError):
        return RpcError(rpc.INVALID_PARAMS, str(error))
    return RpcError(rpc.INTERNAL_ERROR, f"{type(error).__name__}: {error}")
