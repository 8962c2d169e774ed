"""dsh-guard replay"""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from dsh_guard.cli import UsageError
from dsh_guard.cli.inputs import json_lines, load_store
from dsh_guard.detect.stuck import Call
from dsh_guard.policy.replay import Action, Replay
from dsh_guard.settings.schema import Settings
from dsh_guard.storage.dsh_sessions import RecordedStep, SessionError, read_turns, session_files
from dsh_guard.storage.log import one_line
from dsh_guard.storage.paths import Home

_PROMPT_SHOWN = 60
_PROGRESS_SECONDS = 0.2
_PROGRESS_SECONDS_IN_A_LOG = 5


class CaseCall(Struct):
    name: str
    arguments: Any = ""
    result: Any = ""
    error: bool | None = None
    seconds: float | None = None


class CaseStep(Struct):
    reasoning: str | None = None
    text: str | None = None
    calls: list[CaseCall] = []


class Case(Struct):
    steps: list[CaseStep]
    id: Any = None
    prompt: str | None = None
    tools: list[str] | None = None
    calls_before: int | None = None


class _Meter:
    """Progress on standard error: one line that is redrawn on a terminal, and a new one now and then elsewhere."""

    def __init__(self, total: int) -> None:
        self._total, self._done, self._shown_at = max(total, 1), 0, time.monotonic()
        self._is_terminal = sys.stderr.isatty()

    def add(self, size: int) -> None:
        self._done += size
        pause = _PROGRESS_SECONDS if self._is_terminal else _PROGRESS_SECONDS_IN_A_LOG
        if time.monotonic() - self._shown_at >= pause:
            self._shown_at = time.monotonic()
            line = f"Read {self._done / 1e6:.1f} of {self._total / 1e6:.1f} MB ({self._done / self._total:.0%})"
            print(line, end="\r" if self._is_terminal else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_terminal:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _step(step: CaseStep) -> RecordedStep:
    calls = tuple(
        Call(call.name, _as_text(call.arguments), _as_text(call.result or ""), bool(call.error), call.seconds or 0)
        for call in step.calls
    )
    return RecordedStep(step.reasoning or "", step.text or "", calls, "tool-calls" if calls else "stop")


def _summary(name: Any, actions: list[Action]) -> str:
    def first(*kinds: str) -> int | None:
        return next((action.step for action in actions if action.kind in kinds and not action.on_ending), None)

    unfinished = any(action.on_ending for action in actions)
    return json.dumps(
        {"id": name, "noted": first("nudged", "cut"), "ended": first("gave-up"), "unfinished": unfinished}
    )


def _replay_cases(settings: Settings, name: str) -> None:
    for case in json_lines(name, Case):
        replay = Replay(settings, case.prompt or "", case.tools or ())
        if case.calls_before:
            replay.skip_calls()
        print(_summary(case.id, list(replay.play(map(_step, case.steps)))))


def _replay_sessions(settings: Settings, paths: Iterable[Path], *, as_json: bool) -> int:
    files = session_files(paths)
    meter = _Meter(sum(path.stat().st_size for path in files))
    turns = acted = unreadable = 0
    for path in files:
        try:
            for turn in read_turns(path, meter.add):
                actions = list(Replay(settings, turn.prompt, turn.tools, plan_mode=turn.plan_mode).play(turn.steps))
                turns += 1
                acted += 1 if actions else 0
                meter.clear()
                if as_json:
                    print(_summary(f"{turn.session}#{turn.number}", actions))
                elif actions:
                    print(one_line(f"{turn.session}, turn {turn.number}: {turn.prompt[:_PROMPT_SHOWN]}"))
                    for action in actions:
                        rule = f" ({action.rule})" if action.rule else ""
                        print(one_line(f"  step {action.step + 1}: {action.kind}{rule}. {action.why.en}"))
        except SessionError as error:
            unreadable += 1
            print(one_line(f"dsh-guard: {error}"), file=sys.stderr)
    meter.clear()
    print(f"The guard would have acted in {acted:,} of {turns:,} turns, in {len(files):,} sessions.", file=sys.stderr)
    return 2 if unreadable else 0


def _is_stored_by_dsh(path: Path) -> bool:
    return path.is_dir() or path.name.startswith("session.")


def run(arguments: Namespace) -> int:
    settings = load_store().settings
    paths = [Path(name) for name in arguments.paths]
    if arguments.json and paths and not any(map(_is_stored_by_dsh, paths)):
        for name in arguments.paths:
            _replay_cases(settings, name)
        return 0
    if not (paths := paths or list(filter(None, [Home.find().dsh]))):
        raise UsageError("there is no DSH home here. Set DSH_HOME, or name a folder or file of sessions.")
    try:
        return _replay_sessions(settings, paths, as_json=arguments.json)
    except SessionError as error:
        raise UsageError(str(error)) from None
