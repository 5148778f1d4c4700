"""A child process with a line-based protocol, whose CPU time and memory are read from Linux."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dashreply.diagnostics.measures import get_resident_mib
from dashreply.errors import DashreplyError
from dashreply_training.benchmark.context import SINGLE_THREAD_ENVIRONMENT


class ChildProcess:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self._pid, self._stdin, self._stdout = process.pid, process.stdin, process.stdout

    def write_line(self, line: str) -> None:
        with suppress(BrokenPipeError):  # `send_request` reports the exit
            print(line, file=self._stdin, flush=True)

    def send_request(self, line: str) -> str:
        """Write `line`, and return the response line."""
        self.write_line(line)
        if not (response := self._stdout.readline()):
            raise DashreplyError(f"the measured process {self._pid} exited without a response")
        return str(response)

    def get_cpu_seconds(self) -> float:
        return get_cpu_seconds(self._pid)

    def get_peak_mib(self) -> float:
        return get_resident_mib(self._pid, peak=True)


def get_cpu_seconds(pid: int) -> float:
    """Return the total CPU time of `pid`. The clock id is that of clock_getcpuclockid(3), which Python lacks."""
    return time.clock_gettime(~pid << 3 | 2)


@contextmanager
def spawn_python(*arguments: str | Path) -> Iterator[ChildProcess]:
    """Run the interpreter with `arguments`, and kill it when the context exits."""
    if sys.platform != "linux":
        raise DashreplyError(f"measuring a child process needs Linux, not {sys.platform}")
    command, pipe = [sys.executable, *arguments], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8", env=SINGLE_THREAD_ENVIRONMENT) as process:
        try:
            yield ChildProcess(process)
        finally:
            process.kill()


def build_command_arguments(subcommand: str, bundle_path: Path) -> list[str]:
    """Return the interpreter arguments that run `dashreply subcommand` on standard input."""
    return ["-m", "dashreply", subcommand, "--json", "--input=-", f"--bundle={bundle_path}"]
