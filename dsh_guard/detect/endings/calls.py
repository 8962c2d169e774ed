"""What a turn's calls say about its ending: work still listed, and work that goes on without it."""

import msgspec
from msgspec import Struct

# These return at once, and wake the agent later. A profile names its subagent tools, by custom `subagent_…`.
_DELEGATES = ("subagent", "spawn_teammate", "send_message", "schedule_create")


class _Todo(Struct):
    status: str


class _TodoList(Struct):
    todos: list[_Todo]


class _Launch(Struct):
    run_in_background: bool = False


def open_todos(name: str, arguments: str) -> int | None:
    """How many items the call leaves open, or None if it writes no list. Each write replaces the whole list."""
    if name != "todo_write":
        return None
    try:
        todos = msgspec.json.decode(arguments, type=_TodoList).todos
    except (ValueError, RecursionError):
        return None
    return sum(todo.status in ("pending", "in_progress") for todo in todos)


def starts_background_job(name: str, arguments: str, result: str = "") -> bool:
    """DSH also moves a command there when it outlasts its timeout."""
    if name.startswith(_DELEGATES) or "moved to background job" in result:
        return True
    try:
        return "run_in_background" in arguments and msgspec.json.decode(arguments, type=_Launch).run_in_background
    except (ValueError, RecursionError):
        return False
