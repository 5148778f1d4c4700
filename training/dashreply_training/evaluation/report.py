"""Formats the summary of a run as Markdown."""

from collections.abc import Iterator
from operator import itemgetter
from textwrap import shorten

from dashreply_training.evaluation.markdown import format_table
from dashreply_training.evaluation.metrics import Row

_METRIC_DESCRIPTIONS = {
    "first_offer_accuracy": "the first text read out is correct",
    "offer_recall": "one of the texts read out is correct",
    "wrong_offers_per_100": "wrong texts read out, per 100 utterances",
    "false_accept_rate": "the first suggestion is wrong",
    "false_sure_rate": "the first suggestion is wrong, and sure",
    "in_scope_accuracy": "a reply of the catalogue is suggested first",
    "in_scope_sure_rate": "a reply of the catalogue is suggested first, and sure",
    "false_multipart_rate": "a single reply is suggested in two parts",
    "first": "the expected group ranks first",
    "top3": "the expected group ranks in the first three",
    "repeats": "a list has one group twice",
    "neighbour_first": "a confusable group ranks first",
    "slots": "the expected reply has the expected slot values",
    "sure": "replies with the status sure",
    "sure_right": "sure results that are correct",
    "sure_neighbour": "sure results that are a confusable group",
    "none_refused": "speech that fits no reply is rejected",
    "known_refused": "a reply of the catalogue is rejected",
    "none_eer": "equal error rate between those two classes",
    "eer": "equal error rate of the probability",
    "false_merges": "different meanings are merged",
    "found": "paraphrases are merged",
    "word_accuracy": "correct words",
    "message_accuracy": "completely correct messages",
    "errors_removed": "of the input's word errors",
    "clean_damaged": "clean messages with a word changed",
    "clean_altered": "clean messages with any change",
}
_SEVERE_ERROR_HEADERS = {"lists": "as sure", "pairs": "false merge", "messages": "was clean"}
_MAX_CHANGED_ROWS = 5  # in each direction; --json has all of them
_MAX_CELL_LENGTH = 70


def format_report(summary: Row) -> str:
    return "\n\n".join(_iter_blocks(summary))


def _iter_blocks(summary: Row) -> Iterator[str]:
    yield f"# {summary['file']}: {summary['rows']:,} {summary['kind']}"
    yield _format_metrics(summary)
    if confusions := summary["confusions"]:
        yield "## Worst confusions"
        get_counts = itemgetter("wanted", "got", "count", "grave")
        yield format_table(
            ["expected", "actual", "count", _SEVERE_ERROR_HEADERS[summary["kind"]], "row", "example"],
            [_truncate_cells(*get_counts(row), row["rows"][0], row["example"]) for row in confusions],
        )
    for direction in ("worse", "better"):
        if changes := summary.get(direction):
            yield f"## Rows that got {direction}: {len(changes):,}"
            yield format_table(
                ["row", "input", "expected", "baseline", "now"],
                [_truncate_cells(*change.values()) for change in changes[:_MAX_CHANGED_ROWS]],
            )
    if curve := summary.get("curve"):
        yield f"## Choosing min_confidence (now {summary['min_confidence']:g})"
        yield format_table([*curve[0]], [[*point.values()] for point in curve[::2]])


def _format_metrics(summary: Row) -> str:
    metrics, baseline = summary["figures"], summary.get("baseline", {})
    measured = [
        (name, description)
        for name, description in _METRIC_DESCRIPTIONS.items()
        if metrics.get(name) is not None or baseline.get(name) is not None
    ]
    if not baseline:
        return format_table(["metric", "%", "description"], [(name, metrics[name], text) for name, text in measured])
    return format_table(
        ["metric", "baseline, %", "now, %", "change", "description"],
        [(name, baseline[name], metrics[name], _format_gain(summary, name), text) for name, text in measured],
    )


def _format_gain(summary: Row, name: str) -> str:
    if not (gain := summary["gains"].get(name)):
        return ""
    suffix = ": REGRESSION" if name in summary["regressions"] else ""
    return f"{abs(gain):g} {'better' if gain > 0 else 'worse'}{suffix}"


def _truncate_cells(*values: object) -> list[str]:
    return [shorten(str(value), _MAX_CELL_LENGTH, placeholder="...") for value in values]
