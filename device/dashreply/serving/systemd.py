"""systemd's notification protocol (sd_notify): readiness, shutdown and the watchdog."""

import logging
import os
import socket
import time

log = logging.getLogger("dashreply.serving")

_PINGS_PER_TIMEOUT = 3
_TIMEOUTS_PER_JOB = 4  # indexing the largest name lists takes a slow processor longer than one timeout


class Notifier:
    """Does nothing unless the service manager has set NOTIFY_SOCKET."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address  # @ marks an abstract name
        # Opened once, so that a ping needs no free descriptor.
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) if address else None
        own_pid, microseconds = str(os.getpid()), os.environ.get("WATCHDOG_USEC", "")
        is_monitored = microseconds.isdecimal() and os.environ.get("WATCHDOG_PID", own_pid) == own_pid
        self._watchdog_timeout = int(microseconds) / 1e6 if is_monitored else 0
        self.ping_interval = self._watchdog_timeout / _PINGS_PER_TIMEOUT or None
        self._next_ping_time = 0.0

    def send_state(self, state: str) -> None:
        if self._socket:
            try:
                self._socket.sendto(state.encode(), socket.MSG_DONTWAIT, self._address)
            except OSError as error:
                log.warning("could not notify the service manager: %s", error.strerror or error)

    def ping_watchdog(self, job_seconds: float) -> None:
        """Send a ping if one is due, unless `job_seconds`, the age of the worker's job, shows that it is hung."""
        is_hung = job_seconds > _TIMEOUTS_PER_JOB * self._watchdog_timeout
        if self.ping_interval and time.monotonic() >= self._next_ping_time and not is_hung:
            self._next_ping_time = time.monotonic() + self.ping_interval
            self.send_state("WATCHDOG=1")
