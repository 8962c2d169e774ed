"""The real DSH in a scratch home, talking to nothing but a model on loopback."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from deepseek_harness import DeepSeekHarness

from dsh_guard.demo.wires import Json

BRIDGE = Path(__file__).parent.parent / "bridge" / "index.js"


def guard_row(python: str | None = sys.executable, name: str = "guard") -> Json:
    """A patch row that mounts this very package, with no install."""
    return {"insert": [{"id": name, "name": BRIDGE.as_uri(), "config": {"python": python}}]}


def environment(root: Path, url: str) -> dict[str, str]:
    return {
        "DSH_HOME": str(root / "home"),
        "DSH_GUARD_CONFIG": "",
        "DSH_TELEMETRY_DISABLED": "1",
        "DEEPSEEK_BASE_URL": url,
        "DEEPSEEK_API_KEY": "dummy",
        "NO_PROXY": "127.0.0.1",
    }


def write_patch(path: Path, rows: Sequence[Json]) -> str:
    path.write_text(json.dumps([{"id": "session-log-deepseek", "config": {"enabled": False}}, *rows]))
    return str(path)


def sdk_host(
    root: Path, url: str, rows: Sequence[Json], env: dict[str, str] | None = None, **options: Any
) -> DeepSeekHarness:
    (root / "work").mkdir(parents=True, exist_ok=True)
    return DeepSeekHarness(
        dsh_home=str(root / "home"),
        cwd=str(root / "work"),
        env=environment(root, url) | (env or {}),
        patches=(write_patch(root / "sdk.yml", rows),),
        shutdown_timeout_seconds=5,
        **options,
    )
