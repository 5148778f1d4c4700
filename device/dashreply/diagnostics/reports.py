"""Formats the reports of `verify` and `bench` as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from dashreply.diagnostics.measures import PERCENTILES

_TRANSPORT_LABELS = {"in_process": "in process", "socket": "over the socket"}
_LATENCY_METRICS = (*PERCENTILES, "first_ms")


def format_replay_report(report: Mapping[str, Any], from_file: bool) -> str:
    source, position = ("expected", "row") if from_file else ("recorded", "call")
    lines = [
        f"{report['path']}: intact, SHA-256 {report['sha256']}",
        f"{report['agreed']} of {report['calls']} {source} answers agree"
        f" (rounding moved a probability by {report['largest_rounding']:.4f} at most)",
    ]
    for call in report["disagreements"]:
        lines.append(f"{position} {call['call']}, {call['method']}: differs in {', '.join(call['fields'])}")
    if report["disagreements"] and not from_file:
        lines.append(f"Release {report['bundle_release']} recorded them; under any other, export the bundle again.")
    return "\n".join(lines)


def format_bench_report(runs: Mapping[str, Mapping[str, Any]], missed: Sequence[Mapping[str, Any]]) -> str:
    lines = []
    for transport, run in runs.items():
        cold_start = "not measured" if run["cold_start_ms"] is None else f"{run['cold_start_ms']:.0f} ms"
        memory = "not measured" if run["peak_memory_mib"] is None else f"{run['peak_memory_mib']:.1f} MiB"
        lines.append(f"{_TRANSPORT_LABELS[transport]}: cold start {cold_start}, peak memory {memory}")
        lines.append(_format_row("call", "count", *(metric.replace("_", " ") for metric in _LATENCY_METRICS)))
        for name, metrics in run["calls"].items():
            lines.append(_format_row(name, metrics["count"], *(f"{metrics[key]:.2f}" for key in _LATENCY_METRICS)))
        lines.append("")
    for miss in missed:
        transport, subject = _TRANSPORT_LABELS[miss["way"]], " ".join(filter(None, [miss["call"], miss["figure"]]))
        lines.append(f"missed {transport}: {subject} is {miss['measured']:g}, over {miss['budget']:g}")
    return "\n".join(lines).rstrip()


def _format_row(name: str, *cells: object) -> str:
    return f"  {name:<12}" + "".join(f"{cell:>12}" for cell in cells)
