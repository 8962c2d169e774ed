"""Runs the bridge's modules under Node, and stands in for the programs that they start."""

import json
import subprocess

from tests.support import ROOT


def node(*arguments, stdin=""):
    command = ["node", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=240, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def evaluate(module, expression, *, before="", then=""):
    """The module is `m`. The statements in `before` run ahead of its import, and those in `then` after it."""
    load = f"const m = await import('{(ROOT / 'dsh_guard/bridge' / module).as_uri()}')"
    return node("--input-type=module", "-e", f"{before};{load};{then};console.log(JSON.stringify({expression}))")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path
