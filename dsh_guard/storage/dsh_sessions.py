"""DSH's stored sessions, streamed read-only as turns. Memory follows the largest step, not the file.

A session is a folder that holds a log of JSON lines, as a rule in Zstandard frames. When DSH upgrades the format,
it writes a new log and leaves the old one beside it.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec import Struct

from dsh_guard.detect.stuck import Call

Json = dict[str, Any]

_LOG_NAME = re.compile(r"session(?:\.v([1-9]\d*))?\.jsonl(?:\.zstd)?")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_NEWEST_FORMAT = 4
_LONGEST_LINE = 256 << 20
_CLOSES_A_STEP = ("step/end", "turn/end", "turn/start", "assistant/message")
_FOREIGN = "is not a session of DSH"


class SessionError(Exception):
    """The message names the path, and says what is wrong with it."""


class RecordedStep(Struct, frozen=True):
    reasoning: str
    text: str
    calls: tuple[Call, ...]  # those that have a result
    finish: str  # stop, tool-calls, max-tokens, aborted or error


class RecordedTurn(Struct, frozen=True):
    session: str
    number: int
    prompt: str
    tools: tuple[str, ...]  # these two as they were for the turn's first reply
    plan_mode: bool
    steps: Iterator[RecordedStep]  # valid until the next turn is asked for


def session_files(paths: Path | Iterable[Path]) -> list[Path]:
    """The files that are named, and the newest log of each session in the folders or DSH homes that are."""
    found: list[Path] = []
    for path in [paths] if isinstance(paths, Path) else paths:
        try:
            if path.is_dir():
                found += _logs_under(path / "sessions" if (path / "sessions").is_dir() else path)
            else:
                path.stat()
                found.append(path)
        except OSError as error:
            raise SessionError(f"cannot read {path}: {error.strerror}") from None
    return list(dict.fromkeys(found))


def _logs_under(folder: Path) -> list[Path]:
    logs = sorted(
        (path.parent, int(name[1] or 0), path)
        for path in folder.rglob("session*.jsonl*")
        if (name := _LOG_NAME.fullmatch(path.name))
    )
    return list({session: path for session, _, path in logs}.values())


def read_turns(path: Path, on_bytes: Callable[[int], object] = lambda count: None) -> Iterator[RecordedTurn]:
    """Yields each turn that has a reply. `on_bytes` is told how many more bytes of the file have been read.

    Damage ends the steps of its turn, and is then raised as a SessionError from this iterator, never from theirs.
    """
    log = _Log()
    for turn, steps in groupby(log.steps(_events(path, on_bytes)), key=lambda pair: pair[0]):
        own = (step for _, step in steps)
        yield RecordedTurn(log.session, turn.number, turn.prompt, turn.tools, turn.plan_mode, own)
    if log.damage:
        raise SessionError(f"{path} {log.damage}")


class _DamageError(Exception):
    """Its message completes a sentence that begins with the path."""


def _events(path: Path, on_bytes: Callable[[int], object]) -> Iterator[tuple[int, Any]]:
    """Each line's number and value."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    number = told = 0
    try:
        with path.open("rb") as file:
            lines = zstd.ZstdFile(file) if file.peek().startswith(_ZSTD_MAGIC) else file
            while line := lines.readline(_LONGEST_LINE):
                number += 1
                if (position := file.tell()) > told:
                    on_bytes(position - told)
                    told = position
                yield number, _parse(number, line)
    except EOFError:
        raise _DamageError(f"is cut short after line {number}") from None
    except zstd.ZstdError as error:
        raise _DamageError(f"is damaged after line {number}: {error}") from None
    except OSError as error:
        raise _DamageError(f"cannot be read: {error.strerror or error}") from None


def _parse(number: int, line: bytes) -> Any:
    try:
        # The standard parser, because a clipped text may end in half a surrogate pair.
        return json.loads(line)
    except (ValueError, RecursionError):
        if number == 1:
            raise _DamageError(_FOREIGN) from None
        state = "damaged" if line.endswith(b"\n") else "cut short"
        raise _DamageError(f"is {state} in line {number}") from None


class _Turn(Struct, frozen=True):
    number: int
    prompt: str
    tools: tuple[str, ...]
    plan_mode: bool


class _Reply:
    """A committed message of the model, while its results come in."""

    def __init__(self, turn: _Turn, data: Json, finish: str) -> None:
        blocks = data.get("message", data)["content"]
        self.turn, self._reasoning, self._text = turn, _text(blocks, "reasoning"), _text(blocks)
        self._finish = "aborted" if data.get("interrupted") else finish
        self._started: dict[str, Json] = {}
        self._calls: list[Call] = []

    def start(self, event: Json) -> None:
        self._started[event["data"]["callId"]] = event

    def settle(self, event: Json) -> None:
        result = event["data"].get("message", event["data"])
        # Before format 4, a result stood inside a block of its own.
        result = next((block for block in result["content"] if block["type"] == "tool-result"), result)
        # A result with no open call is compaction's shorter copy of an old one.
        if start := self._started.pop(result.get("toolCallId") or result["callId"], None):
            name, arguments = _string(start["data"]["name"]), _string(start["data"]["arguments"])
            seconds = max(0, event["time"] - start["time"]) / 1000
            self._calls.append(Call(name, arguments, _result(result["content"]), bool(result.get("isError")), seconds))

    def close(self) -> tuple[_Turn, RecordedStep]:
        finish = self._finish or ("tool-calls" if self._calls else "stop")
        return self.turn, RecordedStep(self._reasoning, self._text, tuple(self._calls), finish)


class _Log:
    """Folds events into steps."""

    def __init__(self) -> None:
        self.session = self.damage = ""
        self._forked_at = 0  # a fork opens with a copy of its parent's turns
        self._plan_mode = False
        self._tools: tuple[str, ...] = ()
        self._number, self._prompt, self._finish = 0, "", ""
        self._turn: _Turn | None = None
        self._reply: _Reply | None = None

    def steps(self, events: Iterator[tuple[int, Any]]) -> Iterator[tuple[_Turn, RecordedStep]]:
        number = 1
        try:
            self._read_header(next(events, (0, None))[1])
            for number, event in events:  # noqa: B007 - the error names it
                if self._reply and event["type"] in _CLOSES_A_STEP:
                    yield self._reply.close()
                    self._reply = None
                self._take(event)
            if self._reply:
                yield self._reply.close()
        except _DamageError as error:
            self.damage = str(error)
        except (LookupError, TypeError, AttributeError):
            self.damage = f"is damaged in line {number}: a part of the event is missing or of the wrong type"

    def _read_header(self, header: Any) -> None:
        match header:
            case {"type": "session", "version": int(version)} if version > _NEWEST_FORMAT:
                raise _DamageError(f"is in format {version}, from a newer DSH. Update dsh-guard.")
            case {"type": "session", "id": str(session), "createdAt": int(created)}:
                self.session = _string(session)
                self._forked_at = created if header.get("isSeeded") or header.get("seedLength") else 0
            case _:
                raise _DamageError(_FOREIGN)

    def _take(self, event: Json) -> None:
        match event["type"], event.get("data", {}):
            case "plan/mode", {"active": bool(active)}:
                self._plan_mode = active
            case "request/header", {"header": header}:
                self._tools = tuple(_string(tool["name"]) for tool in header.get("tools", ()))
            case "turn/start", {"turn": int(number)}:
                self._number, self._turn, self._prompt = number, None, ""
            case "user/message", {"source": {"kind": source}, "content": blocks} if not self._turn:
                if source == "user" or (not self._prompt and source in ("goal", "schedule")):
                    self._prompt = "\n".join(filter(None, (self._prompt, _text(blocks))))
            case "assistant/chunk", _:  # before format 2, the stream stood outside its message
                self._finish = _finish([event["data"]])
            case "assistant/message", message if event["time"] > self._forked_at:
                self._turn = self._turn or _Turn(self._number, self._prompt, self._tools, self._plan_mode)
                self._reply = _Reply(self._turn, message, _finish(message.get("stream", ())) or self._finish)
            case "tool/call", _ if self._reply:
                self._reply.start(event)
            case "tool/result", _ if self._reply:
                self._reply.settle(event)


def _finish(stream: Iterable[Json]) -> str:
    chunks = (record.get("chunk", {}) for record in stream)
    return next((_string(chunk["reason"]["kind"]) for chunk in chunks if chunk.get("type") == "finish"), "")


def _text(blocks: list[Json], kind: str = "text") -> str:
    return "".join(_string(block["text"]) for block in blocks if block["type"] == kind)


def _result(blocks: list[Json]) -> str:
    """An image stands as its reference, so that two screenshots differ."""
    return "\n".join(_string(block["text"]) if block["type"] == "text" else json.dumps(block) for block in blocks)


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value.encode(errors="replace").decode()  # half a surrogate pair could not be printed
