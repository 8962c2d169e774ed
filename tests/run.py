#!/usr/bin/env python3
"""Sets up everything that the tests need, then runs them. Needs Python 3.11+, Node.js 20+ and git.

python3 tests/run.py [pytest arguments]    the tests
python3 tests/run.py lint                  ruff, mypy, Biome and tsc
python3 tests/run.py bench NAME [...]      a benchmark from tests/bench
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
JS = ROOT / "tests" / "js"
ENV = os.environ | {"PATH": os.pathsep.join((str(BIN), str(JS / "node_modules" / ".bin"), os.environ["PATH"]))}


def run(program, *arguments, cwd=ROOT):
    found = shutil.which(program, path=ENV["PATH"]) or sys.exit(f"{program} is needed, and is not on PATH.")
    if status := subprocess.run([found, *arguments], cwd=cwd, env=ENV, check=False).returncode:
        sys.exit(status)


def install():
    inputs = (ROOT / "pyproject.toml", ROOT / "dsh_guard/bridge/requirements.txt", JS / "package.json")
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = VENV / "test-tools"
    if stamp.exists() and stamp.read_text() == wanted and (JS / "node_modules").exists():
        return
    print("Installing the test tools into .venv and tests/js…", flush=True)
    if Path(sys.prefix).resolve() != VENV:  # a running interpreter cannot be overwritten
        venv.create(VENV, with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "-r", str(inputs[1]))
    run("python", "-m", "pip", "install", "--quiet", "--editable", ".[dev]")
    run("npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error", cwd=JS)
    stamp.write_text(wanted)


def install_programs():
    """A browser, and on Linux bubblewrap, which DSH's bash tool needs."""
    needs_browser = not shutil.which("chromium")
    needs_sandbox = sys.platform == "linux" and not shutil.which("bwrap")
    packages = [*(["chromium", "fonts-noto-cjk"] if needs_browser else []), *(["bubblewrap"] if needs_sandbox else [])]
    # As root in a bare container, which lacks a browser's libraries too.
    if packages and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "-y", *packages)
        return
    if needs_browser:
        run("playwright", "install", "chromium")
    if needs_sandbox:
        print("bubblewrap is not installed. The tests that use DSH's bash tool need it.", file=sys.stderr)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what runs before anything checks
        sys.exit("Python 3.11 or newer is needed.")
    install()
    if arguments[:1] == ["lint"]:
        run("ruff", "check")
        run("ruff", "format", "--check")
        run("mypy")
        run("biome", "ci", "--error-on-warnings")
        run("tsc", "--project", str(JS))
        return
    install_programs()
    if arguments[:1] == ["bench"]:
        names = sorted(path.stem for path in (ROOT / "tests" / "bench").glob("[!_]*.py"))
        if len(arguments) < 2 or arguments[1] not in names:
            sys.exit(f"Name a benchmark: {', '.join(names)}")
        run("python", "-m", f"tests.bench.{arguments[1]}", *arguments[2:])
    else:
        run("pytest", *(arguments or ["-n", "4", "--dist", "loadfile"]))


if __name__ == "__main__":
    main(sys.argv[1:])
