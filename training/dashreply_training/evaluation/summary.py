"""Summarises a run: its metrics, its worst confusions, and its differences from a baseline run.

The summary is the output of `evaluate --json`, so its keys are a public interface.
"""

from collections import defaultdict

from dashreply_training.evaluation.metrics import HIGHER_IS_BETTER, Row
from dashreply_training.evaluation.runs import Outcome, Run

_MAX_CONFUSIONS = 10


def summarise_run(run: Run, baseline: Run | None, tolerance: float | None) -> Row:
    """Return the summary of `run`. A metric more than `tolerance` points worse than in `baseline` is a regression."""
    summary: Row = {"figures": run.metrics, "confusions": _find_confusions(run.outcomes)}
    if run.curve:
        summary |= {"min_confidence": run.min_confidence, "curve": run.curve}
    if baseline:
        gains = _compute_gains(baseline.metrics, run.metrics)
        changes = [(old, new) for old, new in zip(baseline.outcomes, run.outcomes) if old.is_correct != new.is_correct]
        severe_first = sorted(changes, key=lambda change: not change[1].is_severe)
        summary |= {
            "baseline": baseline.metrics,
            "gains": gains,
            "regressions": [name for name, gain in gains.items() if tolerance is not None and gain < -tolerance],
            "better": [_describe_change(old, new) for old, new in changes if new.is_correct],
            "worse": [_describe_change(old, new) for old, new in severe_first if old.is_correct],
        }
    return summary


def _find_confusions(outcomes: list[Outcome]) -> list[Row]:
    """Group the errors by expected and actual value, ordered by severe error count and then by total count."""
    errors_by_pair: defaultdict[tuple[str, str], list[Outcome]] = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda outcome: not outcome.is_severe):
        if not outcome.is_correct:
            errors_by_pair[outcome.expected, outcome.actual].append(outcome)
    confusions: list[Row] = [
        {
            "wanted": expected,
            "got": actual,
            "count": len(errors),
            "grave": sum(error.is_severe for error in errors),
            "example": errors[0].input_text,
            "rows": [error.row for error in errors],
        }
        for (expected, actual), errors in errors_by_pair.items()
    ]
    return sorted(confusions, key=lambda confusion: (-confusion["grave"], -confusion["count"]))[:_MAX_CONFUSIONS]


def _compute_gains(baseline: Row, metrics: Row) -> dict[str, float]:
    """Return the change of each metric in points, signed so that positive is an improvement."""
    return {
        name: round(value - baseline[name] if name in HIGHER_IS_BETTER else baseline[name] - value, 2)
        for name, value in metrics.items()
        if isinstance(value, float) and baseline[name] is not None
    }


def _describe_change(old: Outcome, new: Outcome) -> Row:
    expected = new.expected if old.is_correct else old.expected
    return {"row": new.row, "given": new.input_text, "wanted": expected, "before": old.actual, "now": new.actual}
