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
from typing import Any

import anyio
from anyio import from_thread, to_thread
from anyio.abc import TaskGroup

from dsh_guard.policy.scope import Now
from dsh_guard.sidecar import rpc
from dsh_guard.sidecar.dispatch import Server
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
    def __init__(self, tasks: TaskGroup) -> None:
        self._tasks, self._clock = tasks, AwakeClock()
        self._server = Server(self._write, self._clock.now, self._defer)
        self._page_threads = anyio.CapacityLimiter(_PAGE_THREADS)
        self._flushing: set[Backlog[Any]] = set()
        self._writing = threading.Lock()
        # Whatever a library prints must not reach the wire.
        self._wire = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    async def serve(self) -> None:
        async with anyio.create_task_group() as timers:
            timers.start_soon(self._tick)
            await to_thread.run_sync(self._read)
            timers.cancel_scope.cancel()
        # The host is gone. Finish writing, but never outlive it for long.
        deadline = threading.Timer(_EXIT_SECONDS, os._exit, (0,))
        deadline.daemon = True
        deadline.start()
        self._start_flushes()

    def _write(self, data: bytes) -> None:
        if data:
            with self._writing, suppress(OSError):  # a closed pipe: the end of stdin follows
                self._wire.write(data)
                self._wire.flush()

    def _read(self) -> None:
        lines = rpc.Lines()
        while chunk := os.read(sys.stdin.fileno(), _READ_BYTES):
            for line in lines.feed(chunk):
                self._server.handle(line)
            if self._due():
                from_thread.run_sync(self._start_flushes)

    def _defer(self, job: Callable[[], None]) -> None:
        from_thread.run_sync(self._tasks.start_soon, self._run, job)

    async def _run(self, job: Callable[[], None]) -> None:
        try:
            await to_thread.run_sync(job, limiter=self._page_threads)
        except Exception as error:  # guarding goes on without whatever this job was for
            if self._server.service:
                self._server.service.remark("sidecar", f"a background job failed: {error!r}")
        self._start_flushes()

    async def _tick(self) -> None:
        while True:
            await anyio.sleep(_TICK_SECONDS)
            self._clock.tick()
            if self._server.service:
                self._server.service.poll()
                self._start_flushes()

    def _due(self) -> list[Backlog[Any]]:
        service = self._server.service
        recorders: tuple[Backlog[Any], ...] = (service.log, service.journal) if service else ()
        return [recorder for recorder in recorders if recorder.queue and recorder not in self._flushing]

    def _start_flushes(self) -> None:
        for recorder in self._due():
            self._flushing.add(recorder)
            self._tasks.start_soon(self._flush, recorder)

    async def _flush(self, recorder: Backlog[Any]) -> None:
        while recorder.queue:
            if not await to_thread.run_sync(recorder.flush):
                await anyio.sleep(_TICK_SECONDS)
        self._flushing.remove(recorder)


async def _serve() -> None:
    async with anyio.create_task_group() as tasks:
        await Sidecar(tasks).serve()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the host decides when we end
    anyio.run(_serve)
