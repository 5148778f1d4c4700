"""Runs the real daemon as a child process, for `bench`, the soak test and the tests."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from dashreply.diagnostics.measures import get_resident_mib
from dashreply.errors import DashreplyError

_TIMEOUT_SECONDS, _POLL_SECONDS = 120, 0.01


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into SystemExit, so that context managers stop their child daemon and remove its directory."""
    previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


class ChildDaemon:
    """A context manager that returns once the daemon is ready. Its socket and its log are in `directory`."""

    def __init__(
        self, directory: Path, bundle: Path, environment: Mapping[str, str] | None = None, options: Sequence[str] = ()
    ) -> None:
        self.socket, self._log_path, self._environment = directory / "socket", directory / "log", environment
        self._arguments = ["serve", f"--socket={self.socket}", f"--bundle={bundle}", *options]

    def __enter__(self) -> Self:
        with self._log_path.open("wb") as log:
            command = [sys.executable, "-m", "dashreply", *self._arguments]
            self.process = subprocess.Popen(command, stderr=log, env=self._environment)
        try:
            self._wait_for_log_line("ready", 0)
        except BaseException:
            self.process.kill()
            self.process.wait()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait(_TIMEOUT_SECONDS)

    def read_log(self) -> str:
        return self._log_path.read_text("utf-8")

    def reload_bundle(self) -> str:
        """Send SIGHUP, and return the log line that reports the outcome."""
        offset = len(self.read_log())
        self.process.send_signal(signal.SIGHUP)
        return self._wait_for_log_line("reload", offset)

    def get_resident_mib(self, *, peak: bool = False) -> float:
        return get_resident_mib(self.process.pid, peak=peak)

    def _wait_for_log_line(self, prefix: str, offset: int) -> str:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            for line in self.read_log()[offset:].splitlines():
                if line.startswith(f"dashreply: {prefix}"):
                    return line
            time.sleep(_POLL_SECONDS)
        last_line = self.read_log().strip().rpartition("\n")[2]
        raise DashreplyError(f"the daemon exited or hung; its last log line: {last_line}")
