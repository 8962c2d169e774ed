"""Replies that stop normally although the work is not done, and their healthy look-alikes."""

from dsh_guard.detect.endings.calls import open_todos, starts_background_job
from dsh_guard.detect.endings.ending import Ending, Kind, Leak, LeakedCall, Unfinished
from dsh_guard.detect.endings.judge import unfinished
from dsh_guard.detect.endings.replies import adds_nothing, reads_as_answer, reads_as_whole

__all__ = [
    "Ending",
    "Kind",
    "Leak",
    "LeakedCall",
    "Unfinished",
    "adds_nothing",
    "open_todos",
    "reads_as_answer",
    "reads_as_whole",
    "starts_background_job",
    "unfinished",
]
