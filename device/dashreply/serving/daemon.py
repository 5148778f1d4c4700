"""The `dashreply serve` process: logging, signals and the main loop."""

import logging
import signal
import sys
from pathlib import Path

from dashreply.serving import memory
from dashreply.serving.listener import open_listener
from dashreply.serving.server import Server
from dashreply.serving.service import Service
from dashreply.serving.systemd import Notifier
from dashreply.serving.worker import WakeupSocket, Worker

log = logging.getLogger("dashreply.serving")

_STOP_SIGNALS = frozenset([signal.SIGTERM, signal.SIGINT])
_SWITCH_INTERVAL_SECONDS = 0.0002  # while the worker is busy, the loop waits this long for the GIL after a numpy call


def serve(socket_path: Path, bundle_path: str | None = None, fallback_path: str | None = None) -> None:
    """Serve until SIGTERM or SIGINT. `socket_path` is created only after the bundle has passed its smoke test."""
    logging.basicConfig(format="dashreply: %(message)s", level=logging.INFO)
    memory.configure_allocator()
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    wakeup, notifier = WakeupSocket(), Notifier()
    pending_signals = _install_signal_handlers(wakeup)
    worker, service = Worker(wakeup), Service(bundle_path, fallback_path)
    with open_listener(socket_path) as listener:
        server = Server(listener, service, worker)
        log.info("ready on %s, serving %s", socket_path, service.describe_bundle())
        notifier.send_state("READY=1")
        while pending_signals.isdisjoint(_STOP_SIGNALS):
            server.run_once(notifier.ping_interval)
            notifier.ping_watchdog(worker.running_seconds)
            if signal.SIGHUP in pending_signals:
                pending_signals.remove(signal.SIGHUP)
                server.schedule_reload()
        notifier.send_state("STOPPING=1")
        server.shut_down()
    log.info("stopped")


def _install_signal_handlers(wakeup: WakeupSocket) -> set[int]:
    """Return the set to which each signal's number is added on delivery."""
    pending_signals: set[int] = set()

    def record_signal(signal_number: int, _frame: object) -> None:
        pending_signals.add(signal_number)
        wakeup.notify()

    # If the kernel delivers a signal to another thread, only this wakes the loop to run the handler.
    signal.set_wakeup_fd(wakeup.writer.fileno(), warn_on_full_buffer=False)
    for signal_number in (signal.SIGHUP, *_STOP_SIGNALS):
        signal.signal(signal_number, record_signal)
    return pending_signals
