"""Joins a continuation to the text before it."""

from dsh_guard.seam.anchor import tail_of
from dsh_guard.seam.call import HalfCall
from dsh_guard.seam.endings import is_retold, looks_finished
from dsh_guard.seam.file import file_rest
from dsh_guard.seam.seam import Seam, Way
from dsh_guard.seam.unaligned import Diverged

__all__ = ["Diverged", "HalfCall", "Seam", "Way", "file_rest", "is_retold", "looks_finished", "tail_of"]
