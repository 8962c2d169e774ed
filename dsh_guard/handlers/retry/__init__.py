"""Failed requests, and turns that ended unfinished all the same."""

from dsh_guard.handlers.retry.failures import is_on, on_failure, on_offered, on_reply, on_stream_start
from dsh_guard.handlers.retry.follow_ups import on_turn_end

__all__ = ["is_on", "on_failure", "on_offered", "on_reply", "on_stream_start", "on_turn_end"]
