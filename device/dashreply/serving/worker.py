"""The daemon's second thread, for jobs that would block the event loop."""

import socket
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from dashreply.errors import DashreplyError


class WakeupSocket:
    """A socket pair that interrupts the event loop's select, from a signal handler or the worker thread."""

    def __init__(self) -> None:
        self.reader, self.writer = socket.socketpair()
        self.reader.setblocking(False)
        self.writer.setblocking(False)

    def notify(self) -> None:
        with suppress(BlockingIOError):  # the buffer is full, so a wakeup is already pending
            self.writer.send(b"\0")

    def drain(self) -> None:
        self.reader.recv(4096)


class _Job(NamedTuple):
    function: Callable[[], Any]  # runs in the worker thread
    callback: Callable[[Any], None]  # runs in the event loop, with the function's result


class Worker:
    """Queues one job per owner itself, because the executor's queue would retain a cancelled job's request."""

    def __init__(self, wakeup: WakeupSocket) -> None:
        self.wakeup, self._executor = wakeup, ThreadPoolExecutor(1)
        self._queue: dict[object, _Job] = {}
        self._running: tuple[Future[Any], _Job] | None = None
        self._start_time = 0.0
        try:
            self._executor.submit(int).result()  # starts the thread, so that a resource limit fails at startup
        except RuntimeError as error:
            raise DashreplyError("cannot start the worker thread; raise the address space or task limit") from error

    @property
    def running_seconds(self) -> float:
        """The time that the current job has taken so far; 0 if there is none."""
        return time.monotonic() - self._start_time if self._running else 0

    def submit(self, owner: object, function: Callable[[], Any], callback: Callable[[Any], None]) -> None:
        self._queue[owner] = _Job(function, callback)
        self._start_next_job()

    def cancel(self, owner: object) -> None:
        self._queue.pop(owner, None)

    def collect_result(self) -> None:
        """Run a finished job's callback and start the next job. The event loop calls this on each wakeup."""
        self.wakeup.drain()
        if self._running and self._running[0].done():
            (future, job), self._running = self._running, None
            job.callback(future.result())
            self._start_next_job()

    def _start_next_job(self) -> None:
        if self._queue and not self._running:
            job = self._queue.pop(next(iter(self._queue)))
            future = self._executor.submit(job.function)
            self._running, self._start_time = (future, job), time.monotonic()
            future.add_done_callback(lambda _: self.wakeup.notify())
