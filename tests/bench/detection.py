"""The detector's accuracy and cost. Arguments: case files (JSON lines); by default, those in tests/cases."""

import sys
import time
import tracemalloc
from itertools import product
from random import Random

from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.settings.fields import effective
from tests.bench._report import heading, show
from tests.support.cases import CASES, read, score, verdicts

DELTA = 4
FALSE_CUT = {True: 50_000, False: 5000}  # what a false cut costs when choosing settings: ordinary, or a huge grid


def cost(cases, size, preset="balanced"):
    """Microseconds of CPU for each delta that was streamed."""
    settings, streamed, spent = effective({"preset": preset}), 0, 0.0
    for case in cases:
        chunks = [case["text"][start : start + size] for start in range(0, len(case["text"]), size)]
        began = time.process_time()
        feed = Scanner(settings, case["channel"], case.get("prompt") or "").feed
        verdict = next(filter(None, map(feed, chunks)), None)
        spent += time.process_time() - began
        streamed += verdict.cut if verdict else len(case["text"])
    return spent / streamed * DELTA * 1e6


def source(case):
    return case["source"].partition(":")[0]


def leave_one_source_out(cases):
    """Choose the two scales on every source but one, and score on that one."""
    grid = [
        {"dupguard.patience": patience, "dupguard.min_span": span}
        for patience, span in product((70, 100, 140), (200, 300, 450))
    ]
    found = [verdicts(cases, settings) for settings in grid]
    held_out = [None] * len(cases)
    for left in sorted(set(map(source, cases))):
        rest = [at for at, case in enumerate(cases) if source(case) != left]

        def loss(choice, rest=rest):
            s = score([cases[at] for at in rest], [found[choice][at] for at in rest])
            grids = s["false"] - s["false_ordinary"]
            return s["mean_waste"] * s["loops"] + FALSE_CUT[True] * s["false_ordinary"] + FALSE_CUT[False] * grids

        best = min(range(len(grid)), key=loss)
        mine = [at for at, case in enumerate(cases) if source(case) == left]
        for at in mine:
            held_out[at] = found[best][at]
        show(
            f"{left[:44]} {tuple(grid[best].values())}",
            score([cases[at] for at in mine], [held_out[at] for at in mine]),
        )
    show("all, each scored while left out", score(cases, held_out))


def endless(kind):
    random, letters = Random(0), "etaoinshrdlucmfwyp"

    def word():
        return "".join(random.choices(letters, k=random.randint(2, 8)))

    makers = {
        "prose": lambda: " ".join(word() for _ in range(14)) + ". ",
        "Chinese": lambda: "".join(chr(0x4E30 + random.randrange(2500)) for _ in range(18)) + "。",
        "no delimiters": lambda: word().upper(),
        "nearly looping": lambda: (
            (" ".join(word() for _ in range(4)) + ". ") * 9 + " ".join(word() for _ in range(60)) + ".\n"
        ),
    }
    while True:
        yield makers[kind]()


def prose(characters):
    pieces = endless("prose")
    return "".join(next(pieces) for _ in range(characters // 70))[:characters]


def flatness(kind):
    pieces, parts, length = endless(kind), [], 0
    while length < 10_000_000:
        parts.append(next(pieces))
        length += len(parts[-1])
    text, figures = "".join(parts), []
    for size in (100_000, 1_000_000, 10_000_000):
        micros = cost([{"text": text[:size], "channel": "reasoning"}], 64 * DELTA)
        tracemalloc.start()
        scanner = Scanner(effective({}), "reasoning")
        assert not any(scanner.feed(text[start : start + 256]) for start in range(0, size, 256))
        figures.append(f"{micros:.2f} µs, {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()
    show(f"{kind}, at 10^5 / 10^6 / 10^7 characters", " / ".join(figures))


def main(paths):
    heading("Detection")
    for path in paths:
        cases = read(path)
        show(str(path)[-60:], score(cases, verdicts(cases)))
    cases = read(*paths)
    show("µs a delta, 64 deltas at a time", f"{min(cost(cases, 64 * DELTA) for _ in range(3)):.2f}")
    show("µs a delta, one at a time", f"{min(cost(cases, DELTA) for _ in range(3)):.2f}")
    show("µs a delta, 64 at a time, strict preset", f"{cost(cases[::10], 64 * DELTA, 'strict'):.2f}")
    if len(set(map(source, cases))) > 1:
        leave_one_source_out(cases)
    for kind in ("prose", "Chinese", "no delimiters", "nearly looping"):
        flatness(kind)


if __name__ == "__main__":
    main(sys.argv[1:] or sorted(CASES.glob("*.jsonl.gz")))
