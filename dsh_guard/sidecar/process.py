"""The sidecar process: stdio, the clock and the threads.

One thread reads stdin and makes every decision, with no hop in between; blocking reads are also the
only kind that Windows pipes allow. The event loop runs what may be slow: page calls, the log, the
journal and the poll for changed files.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

import anyio
from anyio import from_thread, to_thread
from anyio.abc import TaskGroup

from dsh_guard.policy.scope import Now
from dsh_guard.sidecar import rpc
from dsh_guard.sidecar.dispatch import Dispatcher
from dsh_guard.storage.backlog import Backlog

_READ_BYTES = 64 << 10
_TICK_SECONDS = 1
_LONGEST_TICK = 10  # a longer gap between two ticks means that the machine slept
_EXIT_SECONDS = 1.5
_PAGE_THREADS = 2


class AwakeClock:
    """Some systems' monotonic clocks run on during sleep, so time is counted in ticks of bounded length."""

    def __init__(self, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._state = (0.0, monotonic())

    def _awake(self) -> float:
        counted, at = self._state
        return counted + min(self._monotonic() - at, _LONGEST_TICK)

    def tick(self) -> None:
        self._state = (self._awake(), self._monotonic())

    def now(self) -> Now:
        return Now(time.time(), self._awake())


class Sidecar:
    def __init__(self, tasks: TaskGroup, read: Callable[[], bytes], wire: BinaryIO) -> None:
        self._tasks, self._clock, self._read_chunk, self._wire = tasks, AwakeClock(), read, wire
        self._dispatcher = Dispatcher(self._write, self._clock.now, self._defer)
        self._page_threads = anyio.CapacityLimiter(_PAGE_THREADS)
        self._flushing: set[Backlog[Any]] = set()
        self._writing = threading.Lock()

    async def serve(self) -> None:
        async with anyio.create_task_group() as timers:
            timers.start_soon(self._tick)
            await to_thread.run_sync(self._read)
            timers.cancel_scope.cancel()
        self._start_flushes()

    def _write(self, data: bytes) -> None:
        if data:
            with self._writing, suppress(OSError):  # a closed pipe: the end of stdin follows
                self._wire.write(data)
                self._wire.flush()

    def _read(self) -> None:
        lines = rpc.Lines()
        while chunk := self._read_chunk():
            for line in lines.feed(chunk):
                self._dispatcher.handle(line)
            if self._due():
                from_thread.run_sync(self._start_flushes)
        if self._dispatcher.runtime:
            self._dispatcher.runtime.shut_down()

    def _defer(self, job: Callable[[], None]) -> None:
        from_thread.run_sync(self._tasks.start_soon, self._run, job)

    async def _run(self, job: Callable[[], None]) -> None:
        try:
            await to_thread.run_sync(job, limiter=self._page_threads)
        except Exception as error:  # guarding goes on without whatever this job was for
            if self._dispatcher.runtime:
                self._dispatcher.runtime.remark("sidecar", f"a background job failed: {error!r}")
        self._poll()

    async def _tick(self) -> None:
        while True:
            await anyio.sleep(_TICK_SECONDS)
            self._clock.tick()
            self._poll()

    def _poll(self) -> None:
        if (runtime := self._dispatcher.runtime) and runtime.changes.poll():
            self._tasks.start_soon(to_thread.run_sync, runtime.changes.keep_last_good)
        self._start_flushes()

    def _due(self) -> list[Backlog[Any]]:
        runtime = self._dispatcher.runtime
        backlogs: tuple[Backlog[Any], ...] = (runtime.log, runtime.journal) if runtime else ()
        return [backlog for backlog in backlogs if backlog.queue and backlog not in self._flushing]

    def _start_flushes(self) -> None:
        for backlog in self._due():
            self._flushing.add(backlog)
            self._tasks.start_soon(self._flush, backlog)

    async def _flush(self, backlog: Backlog[Any]) -> None:
        while backlog.queue:
            if not await to_thread.run_sync(backlog.flush):
                await anyio.sleep(_TICK_SECONDS)
        self._flushing.remove(backlog)
        self._poll()


async def serve(read: Callable[[], bytes], wire: BinaryIO, on_input_end: Callable[[], None]) -> None:
    """Returns once the input has ended and everything is written."""
    async with anyio.create_task_group() as tasks:
        await Sidecar(tasks, read, wire).serve()
        on_input_end()


def _exit_soon() -> None:
    """The host is gone. Finish writing, but never outlive it for long."""
    deadline = threading.Timer(_EXIT_SECONDS, os._exit, (0,))
    deadline.daemon = True
    deadline.start()


def _yield_to_the_host() -> None:
    """Linux would stop the host in mid-stream to run what its write woke. This keeps our full share of the CPU."""
    if sys.platform == "linux":
        with suppress(OSError):  # some sandboxes refuse
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def main() -> None:
    _yield_to_the_host()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the host decides when we end
    # Whatever a library prints must not reach the wire.
    wire = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    anyio.run(serve, lambda: os.read(sys.stdin.fileno(), _READ_BYTES), wire, _exit_soon)
