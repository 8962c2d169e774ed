"""Turns that go on calling tools without getting anywhere."""

from dsh_guard.detect.stuck.progress import Finding, Progress
from dsh_guard.detect.stuck.steps import Call, Step

__all__ = ["Call", "Finding", "Progress", "Step"]
