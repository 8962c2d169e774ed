"""Labelled outputs, and the detector's score on them."""

import gzip
import json
import statistics
from pathlib import Path

from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.settings.fields import effective
from tests.support import ROOT

CASES = ROOT / "tests" / "cases"
MISSED = 14_000  # characters charged for a loop that is never cut


def read(*paths):
    blobs = (gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in map(Path, paths))
    return [json.loads(line) for blob in blobs for line in blob.splitlines() if line.strip()]


def scan(text, channel="text", prompt="", settings=None, **options):
    return Scanner(effective(settings or {}), channel, prompt, **options).feed(text)


def verdicts(cases, settings=None):
    return [scan(case["text"], case["channel"], case.get("prompt") or "", settings) for case in cases]


def score(cases, found):
    loops = [(case, verdict) for case, verdict in zip(cases, found, strict=True) if case["label"] == "loop"]
    false = [case for case, verdict in zip(cases, found, strict=True) if verdict and case["label"] != "loop"]
    waste = [min(MISSED, max(0, verdict.cut - case["onset"])) if verdict else MISSED for case, verdict in loops]
    return {
        "loops": len(loops),
        "missed": sum(not verdict for _, verdict in loops),
        "healthy": len(cases) - len(loops),
        "false": len(false),
        "false_ordinary": sum(case["kind"] != "repetitive-correct-answer" for case in false),
        "mean_waste": round(statistics.mean(waste or [0])),
    }
