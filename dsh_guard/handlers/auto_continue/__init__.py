"""A reply that hit the output cap, shows the user nothing, or stops before the work is done."""

from dsh_guard.handlers.auto_continue.capped import on_continued, on_offered, on_probe
from dsh_guard.handlers.auto_continue.dispatch import on_end, on_failure
from dsh_guard.handlers.auto_continue.stopped import error_in_answer, on_work

__all__ = ["error_in_answer", "on_continued", "on_end", "on_failure", "on_offered", "on_probe", "on_work"]
