"""Plots the acceptance and rejection rates against min_confidence."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes

from dashreply_training.evaluation.figures import open_figure
from dashreply_training.evaluation.runs import THRESHOLDS, Run

_SERIES = {
    "right_first": ("right reply first", "#0072b2"),
    "none_refused": ("other speech rejected", "#009e73"),
    "wrong_first": ("wrong reply first", "#d55e00"),
    "known_refused": ("reply rejected", "#e69f00"),
}


def plot_threshold_curves(path: Path, panels: Sequence[tuple[str, Run, Run | None]]) -> None:
    """Write a figure to `path` with one subplot for each (title, run, baseline run) of `panels`."""
    with open_figure(path, (9, 4.2 * len(panels))) as figure:
        for axes, (title, run, baseline) in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels):
            _draw_panel(axes, title, run, baseline)


def _draw_panel(axes: Axes, title: str, run: Run, baseline: Run | None) -> None:
    for name, (label, colour) in _SERIES.items():
        if run.curve[0][name] is not None:
            axes.plot(THRESHOLDS, [point[name] for point in run.curve], ".-", color=colour, label=label, clip_on=False)
            if baseline:
                axes.plot(THRESHOLDS, [point[name] for point in baseline.curve], "--", color=colour, linewidth=1)
    if baseline:
        axes.plot([], [], "--", color="grey", linewidth=1, label="baseline")
    axes.axvline(run.min_confidence or 0, color="black", linestyle=":", label=f"now: {run.min_confidence:g}")
    axes.set(
        title=title, xlabel="min_confidence", ylabel="% of replies, or of other speech", xlim=(0, 1), ylim=(0, 100)
    )
    axes.set_xticks([*THRESHOLDS[::2], 1])
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
