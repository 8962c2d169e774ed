"""dsh-guard demo"""

import shutil
import sys
import tempfile
import textwrap
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from dsh_guard.cli import UsageError
from dsh_guard.demo.model import ScriptedModel
from dsh_guard.demo.wires import Json

_ANSWER = (
    "Back up the database, then stop the workers. Run the migration with --dry-run and read its report. "
    "If it is clean, run it for real, start the workers and watch the error rate for ten minutes."
)
_GUIDE = "UPGRADING.md"
_STORIES: dict[str, list[Json]] = {
    "The model loops": [
        {"text": _ANSWER[:45] + "Make sure that everything is safe. " * 200, "rate": 400, "end": "length"},
        {"text": _ANSWER[45:]},
    ],
    "The model hits its output cap": [{"text": _ANSWER[:73], "end": "length"}, {"text": _ANSWER[45:]}],
    "The model announces a step and stops": [
        {"tool": "glob", "args": {"pattern": "*.md"}},
        {"text": "I found the upgrade guide. Let me read it now:"},
        {"tool": "read", "args": {"file_path": _GUIDE}},
        {"text": _ANSWER},
    ],
    "The provider rate-limits": [
        {"status": 429, "message": "Rate limit reached. Try again in 11s.", "headers": {"retry-after": 11}},
        {"text": _ANSWER},
    ],
}
_SHOWN = 260


class Result(NamedTuple):
    answer: str
    ending: str
    requests: int
    tokens: int
    seconds: float

    def lines(self, width: int) -> list[str]:
        more = f"… ({len(self.answer):,} characters)" if len(self.answer) > _SHOWN else ""
        figures = f"[{self.ending}; requests: {self.requests}, output tokens: {self.tokens:,}, {self.seconds:.1f} s]"
        return [*textwrap.wrap(self.answer[:_SHOWN] + more or "(no answer)", width), *textwrap.wrap(figures, width)]


def _play(root: Path, model: ScriptedModel, *, guarded: bool) -> list[Result]:
    from dsh_guard.demo.host import guard_row, sdk_host

    with sdk_host(root, model.url, [guard_row()] if guarded else []) as dsh, ThreadPoolExecutor() as pool:
        (root / "work" / _GUIDE).write_text(_ANSWER, "utf-8")

        def tell(story: str) -> Result:
            script, began = model.script(*_STORIES[story]), time.monotonic()
            done = dsh.run(f"How do I upgrade safely? {script.tag}")
            sys.stderr.write(f"  {story}, {'with' if guarded else 'without'} the guard: {done.finish_reason}\n")
            tokens = sum(request.output_tokens for request in script.requests)
            return Result(
                done.final_response, str(done.finish_reason), len(script.requests), tokens, time.monotonic() - began
            )

        return list(pool.map(tell, _STORIES))


def run(_: Namespace) -> int:
    if not find_spec("deepseek_harness"):
        raise UsageError('the demo needs its own copy of DSH. In a checkout, run: pip install ".[demo]"')
    print("Starting two copies of DSH against a scripted model on this machine (about 20 s)…", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model, ThreadPoolExecutor() as pool:
        alone, guarded = pool.map(lambda on: _play(Path(folder, str(on)), model, guarded=on), (False, True))
    width = max(30, (min(shutil.get_terminal_size().columns, 130) - 3) // 2)
    for story, left, right in zip(_STORIES, alone, guarded, strict=True):
        print(f"\n{story}\n{'DSH alone':{width}} | with dsh-guard\n{'-' * width}-+-{'-' * width}")
        for a, b in zip_longest(left.lines(width), right.lines(width), fillvalue=""):
            print(f"{a:{width}} | {b}")
    # A turn that stops on an announcement is "completed" too, so the answer is what counts.
    return int(not all(result.answer.endswith(_ANSWER[-60:]) for result in guarded))
