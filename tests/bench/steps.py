"""A healthy turn of 200 steps, beside the bare host. Arguments: how many pairs of fresh hosts, and `control`.

Whole turns differ by a tenth from run to run, which hides the few percent at stake. So both turns run at once and take
turns, a few steps each, and whatever the machine does falls on both. `control` leaves the guard out of both.
"""

import gc
import statistics
import sys
import tempfile
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dsh_guard.demo.model import ScriptedModel
from tests.bench._report import heading, show
from tests.bench.detection import prose
from tests.support.hosts import Home
from tests.support.replies import DONE

STEPS, STEPS_A_GO = 200, 10
SIZES = {"1 KB": 1000, "1 MB": 1_000_000}


def write_files(folder, size):
    """No two share a line, so every result is new."""
    folder.mkdir()
    lines = textwrap.wrap(prose(size), 95)
    for n in range(STEPS):
        (folder / f"{n}.txt").write_text("".join(f"{n:3} {line}\n" for line in lines)[:size])
    return folder


def timed_turn(host, folder, mine, theirs):
    """Seconds for which this host had the machine. DSH clips each result, and compacts as it would in real work."""
    steps, spent = iter(range(STEPS)), 0.0

    def reply(_):
        nonlocal spent, began
        n = next(steps, None)
        if n is None:
            return DONE
        if n % STEPS_A_GO == STEPS_A_GO // 2:
            spent += time.perf_counter() - began
            theirs.release()
            assert mine.acquire(timeout=120)
            began = time.perf_counter()
        return {"tool": "read", "args": {"file_path": f"{folder}/{n}.txt"}}

    assert mine.acquire(timeout=120)
    began = time.perf_counter()
    turn = host.turn(reply)
    spent += time.perf_counter() - began
    theirs.release()
    assert turn.ending == "completed"
    assert len(turn.of_type("tool/call")) >= STEPS - 10  # a compaction takes a reply too
    return spent


def in_turns(hosts, folder, first):
    gc.collect()
    goes = [threading.Semaphore(at == first) for at in (0, 1)]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(timed_turn, hosts, [folder] * 2, goes, reversed(goes)))


def main(pairs=8, mode=""):
    heading("Steps")
    gc.disable()  # the model keeps every request, and a collection in mid-turn would fall on one host
    with tempfile.TemporaryDirectory() as scratch:
        root, times = Path(scratch), {name: [] for name in SIZES}
        folders = {name: write_files(root / str(size), size) for name, size in SIZES.items()}
        for pair in range(int(pairs)):
            with (
                ScriptedModel() as model,
                Home(root / f"a{pair}", model).sdk(rows=[]) as bare,
                Home(root / f"b{pair}", model).sdk(rows=[] if mode == "control" else None) as guarded,
            ):
                for host in (bare, guarded):
                    host.turn(DONE)
                for name, folder in folders.items():
                    times[name].append(in_turns((bare, guarded), folder, pair % 2))
    for name, results in times.items():
        ratios = [beside / alone for alone, beside in results]
        alone, error = statistics.mean(a for a, _ in results), statistics.stdev(ratios) / len(ratios) ** 0.5
        show(f"200 steps with {name} results, bare", f"{alone:.2f} s")
        show("guarded, with the standard error", f"{statistics.mean(ratios):.3f} ± {error:.3f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
