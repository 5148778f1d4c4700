"""The single definition of the latency and memory metrics."""

import math
from collections.abc import Sequence
from pathlib import Path

PERCENTILES = {"median_ms": 50, "p99_ms": 99, "worst_ms": 100}


def summarise_latencies(milliseconds: Sequence[float]) -> dict[str, float]:
    """Return the count and the nearest-rank percentiles of `milliseconds`, so each is the latency of a real call."""
    ranked = sorted(milliseconds)
    ranks = {name: math.ceil(len(ranked) * percentile / 100) for name, percentile in PERCENTILES.items()}
    return {"count": len(ranked), **{name: round(ranked[rank - 1], 3) for name, rank in ranks.items()}}


def get_resident_mib(pid: int, *, peak: bool = False) -> float:
    """Return the current or `peak` resident size of `pid`. `getrusage` would include the parent process's peak."""
    status = Path(f"/proc/{pid}/status").read_text("utf-8")
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) / 1024
