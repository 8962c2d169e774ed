"""Takes the facts out of a failure as DSH's adapters hand it over: its status, its words, and what DSH makes of it."""

import re
from functools import cache

from msgspec import Struct

from dsh_guard.protocol import Failure

MAX_READ = 8000  # characters of a message

_HOST_RETRIES = ("EMPTY_RESPONSE", "RATE_LIMIT", "SERVER", "TIMEOUT", "TRANSPORT")
_COME_AGAIN = (408, 409, 424, 425, 429, 498, 499)  # the 4xx that find no fault with the request
_LEADING_STATUS = re.compile(
    r"\s*(?:HTTP |Error:? |[\w -]{1,60} API error )?[<[(]?([45]\d\d)(?:[])>:,\s]|$)", re.IGNORECASE
)
_QUOTED_STATUS = re.compile(
    r'(?:\b(?:status|error)[ _]code|\bstatus|\breturned|\bHTTP|"code\\?")[:= ]{1,3}([45]\d\d)\b', re.IGNORECASE
)
# The model's words, not the provider's.
_QUOTED_OUTPUT = re.compile(r"""(?:\braw='|"failed_generation":|; data=).*""", re.DOTALL)
_PAGE = re.compile(r"<!doctype html|<html", re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?:[\s_`-]|\\{1,4}n)+|(?<=[a-z])(?=[A-Z])")
_WORD_EDGE = r"(?:(?<![a-z])|(?![a-z]))"  # \b finds no edge beside a Chinese character

_HOST_IDLE = re.compile(r"(?:pi-ai|DeepSeek Messages) stream idle timeout")
# What the adapters, Node and the bridge say of a dead connection. The host's code will not do: on pi it is guessed
# from the words, so a refusal that explains itself with "network" or "timeout" gets the code of a broken connection.
_DEAD_CONNECTION = re.compile(
    r"(?:terminated|fetch failed|other side closed|premature close|socket hang up|connection error|request timed out"
    r"|network connection lost|incomplete JSON segment at the end|(?:read|write) E[A-Z]+"
    r"|provider finish_reason: network_error|DeepSeek Messages transport failed)\.?$"
    r"|(?:[\w-]+ ){0,2}stream (?:ended (?:before|without)|closed before|idle timeout|timed out)\b"
    r"|WebSocket (?:closed|idle timeout)\b",
    re.IGNORECASE,
)


class Reading(Struct, frozen=True):
    message: str  # without any of the model's output that it quotes
    words: str  # what the patterns see
    status: int  # 0: none
    host_retries: bool  # DSH alone would try again
    rejected: bool  # the server found fault with the request, and DSH alone would give up
    host_idle: bool  # DSH's own idle timeout fired
    broken_connection: bool

    def has(self, patterns: tuple[str, ...]) -> bool:
        return bool(patterns and _whole_words(patterns).search(self.words))


@cache
def _whole_words(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"{_WORD_EDGE}(?:{'|'.join(patterns)})s?{_WORD_EDGE}")


def closed_cleanly(failure: Failure) -> bool:
    """The stream ended in good order, but with no finish reason."""
    return failure.code == "STREAM_CLOSED" or "ended without" in failure.message


def is_in_free_words(failure: Failure) -> bool:
    """It is neither a provider's JSON nor the adapter's own remark on a stop reason."""
    return "{" not in failure.message and "stop reason" not in failure.message


def read(failure: Failure) -> Reading:
    message = _QUOTED_OUTPUT.sub("", failure.message[:MAX_READ])
    leading, quoted = _LEADING_STATUS.match(message), _QUOTED_STATUS.search(message)
    own_status = failure.status or (int(leading[1]) if leading else 0)
    # Relays pass on what the provider told them under a 500 of their own, and Gemini's status is only in its body.
    status = int(quoted[1]) if quoted and own_status in (0, 500) else own_status
    outermost = own_status or status
    host_retries = failure.code in _HOST_RETRIES if failure.code else outermost == 429 or outermost >= 500
    return Reading(
        message,
        # A gateway's error page is full of words that are not about the failure.
        words="" if _PAGE.search(message) else _WORD_BREAK.sub(" ", message).lower(),
        status=status,
        host_retries=host_retries,
        rejected=400 <= outermost < 500 and outermost not in _COME_AGAIN and not host_retries,
        host_idle=bool(_HOST_IDLE.match(message)),
        broken_connection=not own_status and bool(_DEAD_CONNECTION.match(message)),
    )
