"""Measurements with their targets, and the tables that print them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dashreply_training.evaluation.markdown import format_table


class Target(NamedTuple):
    bound: float
    is_lower_bound: bool

    def is_met_by(self, value: float) -> bool:
        return value >= self.bound if self.is_lower_bound else value <= self.bound

    def __str__(self) -> str:
        return f"{'≥' if self.is_lower_bound else '≤'} {self.bound:g}"


def at_least(bound: float) -> Target:
    return Target(bound, True)


def at_most(bound: float) -> Target:
    return Target(bound, False)


class Measurement(NamedTuple):
    dataset: str
    metric: str
    value: float | None  # None if the dataset has no rows for the metric
    target: Target | None = None
    note: str = ""  # the best peer, or the values that `value` is derived from

    @property
    def meets_target(self) -> bool | None:
        return None if self.target is None or self.value is None else self.target.is_met_by(self.value)


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    verdicts: Sequence[bool] = ()  # for each measured target, whether it is met

    def format_markdown(self) -> str:
        return f"## {self.title}\n\n{format_table(self.header, self.rows)}"


def build_target_table(title: str, measurements: Iterable[Measurement], note_header: str = "best peer") -> Table:
    """Return a table that shows each of `measurements` with its target, and whether the target is met."""
    rows, verdicts = [], []
    for measurement in measurements:
        value = "no data" if measurement.value is None else f"{measurement.value:.4g}"
        verdict = {True: "met", False: "**missed**", None: ""}[measurement.meets_target]
        rows.append((measurement.dataset, measurement.metric, measurement.target, value, verdict, measurement.note))
        verdicts += [] if measurement.meets_target is None else [measurement.meets_target]
    return Table(title, ("data", "metric", "target", "dashreply", "result", note_header), rows, verdicts)
