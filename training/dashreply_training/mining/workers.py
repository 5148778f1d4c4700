"""Worker processes that ignore SIGINT, and exit when their parent does."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from joblib import Parallel, delayed


@contextmanager
def start_workers(worker_count: int) -> Iterator[Parallel]:
    with Parallel(worker_count, return_as="generator", batch_size=1, initializer=_initialise_worker) as parallel:
        # Workers inherit SIG_IGN, so a SIGINT during their imports prints no traceback.
        previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            startup_results = parallel([delayed(os.getpid)()])
        finally:
            signal.signal(signal.SIGINT, previous_handler)
        list(startup_results)
        yield parallel


def _initialise_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    """An orphaned worker would keep private text in memory for minutes."""
    while os.getppid() == parent_pid:
        time.sleep(1)
    os._exit(1)
