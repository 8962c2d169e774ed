"""Scripted multi-step tasks with faults mixed in, through the real DSH, on providers that reject an invalid history.

The model is a script that goes on from what it can see and heeds every note. So this measures what the guard makes of
each fault, and not how a real model takes a note.
"""

import argparse
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from tests.bench._faults import FALLBACK, FAULTS, deal
from tests.bench._report import heading, show
from tests.support.providers import strict_host

AT_ONCE = 32  # tasks in each host
PATIENCE = 600  # seconds, after which a task that is still running counts as unfinished
RIGHT, WRONG, UNFINISHED = "finished correctly", "wrong, but reported as finished", "unfinished, and reported so"


class Setup(NamedTuple):
    name: str
    rows: list | None = None  # the plugins; None is the guard
    fallback: tuple = ()


SETUPS = (Setup("DSH alone", rows=[]), Setup("guard"), Setup("with fallback", fallback=(FALLBACK.id,)))


class Result(NamedTuple):
    jobs: list
    outcomes: list
    rejections: list

    def figures(self):
        requests = [request for job in self.jobs for request in job.requests]
        billed = [request for request in requests if request.status == 200]
        read, written = sum(r.input_tokens for r in billed), sum(r.output_tokens for r in billed)
        counts = Counter(self.outcomes)
        return {
            **{outcome: counts[outcome] for outcome in (RIGHT, WRONG, UNFINISHED)},
            "requests": len(requests),
            "requests rejected for their history": len(self.rejections),
            "input tokens": read,
            "output tokens": written,
            "tokens for each correct task": (read + written) // max(1, counts[RIGHT]),
        }

    def right_despite(self, fault):
        """Of the tasks that met this fault (None: no fault), how many were finished correctly."""
        met = [
            outcome for job, outcome in zip(self.jobs, self.outcomes, strict=True) if fault in (job.faults or [None])
        ]
        return f"{met.count(RIGHT)}/{len(met)}"


def attempt(host, job):
    turn = host.play(job.task, session=host.open(job.route.name, files=job.files))
    if turn.ending != "completed":
        return UNFINISHED
    return RIGHT if job.is_right(turn, host.folder(turn.session)) else WRONG


def play(setup, root, count, seed):
    jobs = deal(count, seed)
    routes = [job.route for job in jobs if job.own_route]
    with (
        ThreadPoolExecutor(AT_ONCE) as pool,
        strict_host(root, setup.rows, routes, checked=False, retry={"fallback": setup.fallback}) as host,
    ):
        runs = [pool.submit(attempt, host, job) for job in jobs]
        done = wait(runs, PATIENCE).done
        pool.shutdown(wait=False, cancel_futures=True)
        return Result(jobs, [run.result() if run in done else UNFINISHED for run in runs], host.home.model.rejections)


def row(name, cells):
    show(name, "".join(f"{f'{cell:,}' if isinstance(cell, int) else cell:>15}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="list what the guard got wrong or left unfinished")
    arguments = parser.parse_args()
    if arguments.tasks < 1:
        parser.error("--tasks must be at least 1")
    heading(f"{arguments.tasks} tasks, seed {arguments.seed}")
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        roots = [Path(folder, str(index)) for index in range(len(SETUPS))]
        results = list(pool.map(lambda setup, root: play(setup, root, arguments.tasks, arguments.seed), SETUPS, roots))
    figures = [result.figures() for result in results]
    row("", [setup.name for setup in SETUPS])
    for name in figures[0]:
        row(name, [each[name] for each in figures])
    print("Finished correctly, by fault and its rate (a task may meet several)")
    row("no fault", [result.right_despite(None) for result in results])
    for fault in FAULTS:
        row(f"{fault.name}, {fault.rate:.0%}", [result.right_despite(fault) for result in results])
    if arguments.show:
        for setup, result in zip(SETUPS[1:], results[1:], strict=True):
            for number, (job, outcome) in enumerate(zip(result.jobs, result.outcomes, strict=True)):
                if outcome != RIGHT:
                    faults = {fault.name: step for fault, step in job.faults.items()}
                    print(f"{setup.name}: task {number} on {job.route.name}, {outcome}: {faults}")
            print(*result.rejections[:3], sep="\n")
    print(f"Took {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
