"""Formats the experiments' results next to the paper's, and plots the detection error trade-off curves."""

from pathlib import Path

from matplotlib.axes import Axes
from scipy.stats import norm
from sklearn.metrics import DetCurveDisplay

from dashreply_training.evaluation.figures import open_figure
from dashreply_training.evaluation.metrics import compute_equal_error_rate, compute_percentage
from dashreply_training.models.paraphrase.experiments import EDIT, ITERATIVE, POM, ExperimentResults

# The results of Wu et al. on their own corpus.
_TABLE_4 = {EDIT: (24.5, 19.1), ITERATIVE: (24.1, 18.5), POM: (26.5, 17.8)}
_TABLE_5 = {EDIT: (17_345, 16.7), POM: (13_660, 14.9)}
_TABLE_6 = (30.1, _TABLE_4[POM][1], _TABLE_5[POM][1], None)
_WORD_ACCURACY = 87.6
_TICKS = (0.5, 1, 2, 5, 10, 20, 40, 60, 80)


def _get_compared_scores(results: ExperimentResults) -> dict[str, list[float]]:
    return {
        "edit distance": results.edit_distance,
        f"2-gram TM + anti-model + {POM}": results.with_anti_model[POM],
        f"logistic regression + {POM}": results.regression[POM],
        "the default detector": results.detector,
    }


def format_tables(results: ExperimentResults) -> str:
    def format_error_rate(scores: list[float], paper_rate: float | None) -> str:
        return f"{compute_equal_error_rate(results.labels, scores)}" + (f" ({paper_rate})" if paper_rate else "")

    def format_reduction(scores: list[float], paper_rate: float | None) -> str:
        error_rate, baseline = (
            compute_equal_error_rate(results.labels, values) or 0 for values in (scores, results.edit_distance)
        )
        paper_reduction = f" ({100 - 100 * paper_rate / _TABLE_6[0]:.1f})" if paper_rate else ""
        return f"{100 - 100 * error_rate / baseline:.1f}{paper_reduction}" if baseline else ""

    def compute_merge_rate(label: bool) -> float | None:
        return compute_percentage(
            is_merged for is_merged, is_paraphrase in zip(results.merged, results.labels) if is_paraphrase == label
        )

    rows = [
        ("Table 4: n-gram translation model, EER", "2-gram TM", "+ anti-model"),
        *(
            (
                name,
                format_error_rate(results.translation[name], model_rate),
                format_error_rate(results.with_anti_model[name], combined_rate),
            )
            for name, (model_rate, combined_rate) in _TABLE_4.items()
        ),
        ("", "", ""),
        ("Table 5: logistic regression", "features", "EER"),
        *(
            (
                name,
                f"{results.feature_counts[name]:,} ({count:,})",
                format_error_rate(results.regression[name], paper_rate),
            )
            for name, (count, paper_rate) in _TABLE_5.items()
        ),
        ("", "", ""),
        ("Table 6: comparison", "EER", "relative cut"),
        *(
            (name, format_error_rate(scores, paper_rate), format_reduction(scores, paper_rate))
            for (name, scores), paper_rate in zip(_get_compared_scores(results).items(), _TABLE_6)
        ),
    ]
    return "\n".join(
        [
            f"{len(results.labels):,} test pairs, {sum(results.labels):,} of them paraphrases. Figures are in percent;",
            "those of Wu et al., on their own corpus, are in brackets.\n",
            *(f"{name:<42}{first:>18}{second:>16}".rstrip() for name, first, second in rows),
            f"\nThe default detector merges {compute_merge_rate(True)} of the paraphrases,"
            f" and {compute_merge_rate(False)} of the other pairs.",
            f"Part-of-message word accuracy: {results.tagger_accuracy:.1f} ({_WORD_ACCURACY})",
        ]
    )


def plot_curves(results: ExperimentResults, path: Path) -> None:
    with open_figure(path, (7, 7)) as figure:
        _plot_on_axes(figure.subplots(), results)


def _plot_on_axes(axes: Axes, results: ExperimentResults) -> None:
    ticks = norm.ppf([tick / 100 for tick in _TICKS])
    for name, scores in _get_compared_scores(results).items():
        label = f"{name}: {compute_equal_error_rate(results.labels, scores)}"
        DetCurveDisplay.from_predictions(results.labels, scores, name=label, ax=axes)
    axes.axline((0, 0), slope=1, color="grey", linestyle=":", linewidth=1)
    axes.set_xticks(ticks, map(str, _TICKS))
    axes.set_yticks(ticks, map(str, _TICKS))
    axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], title="Paraphrase detection errors on the test part")
    axes.set(xlabel="false accept rate, %", ylabel="false reject rate, %")
    axes.grid(alpha=0.3)
    axes.legend(title="equal error rate, %", loc="lower left")
