"""Runs an engine on labelled data, and collects the metrics and the outcome of each row."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from dashreply import Engine
from dashreply.io.files import locate_errors
from dashreply_training.datasets.queries import NONE
from dashreply_training.evaluation.labelled_data import ENGINE_OPTIONS, resolve_groups
from dashreply_training.evaluation.metrics import (
    Row,
    compute_percentage,
    get_suggestion_groups,
    has_expected_slots,
    score_pairs,
    score_refine,
    score_replies,
    split_words,
)
from dashreply_training.evaluation.offer_metrics import get_expected_groups, matches_label, score_offers

THRESHOLDS = tuple(step / 20 for step in range(20))  # the values of min_confidence on the curve
_THRESHOLDED_METRICS = ("sure", "sure_right", "sure_neighbour", "none_refused", "known_refused", "out_of")
_FAMILY_METRICS = ("neighbour_first", "sure_neighbour")


class Outcome(NamedTuple):
    row: int
    input_text: str
    expected: str
    actual: str
    is_correct: bool
    is_severe: bool  # an error that the driver cannot detect: a `sure` reply, a merge, or a change to a clean message


@dataclass(frozen=True)
class Run:
    metrics: Row
    outcomes: list[Outcome]
    min_confidence: float | None = None
    curve: list[Row] = field(default_factory=list)  # for N-best lists: the rates at each of THRESHOLDS


class _QueryResults(NamedTuple):
    unfiltered: Row  # at min_confidence=0
    thresholded: Row
    passed_threshold_count: int  # how many of THRESHOLDS leave a suggestion


def run_query(engine: Engine, query: Row, min_confidence: float | None = None) -> Row:
    """Return the result of `rerank` if `query` has candidates, else of `suggest`, in the shape of `--json`."""
    options: dict[str, Any] = {key: query[key] for key in ENGINE_OPTIONS if key in query} | {
        "min_confidence": min_confidence
    }
    if "candidates" in query:
        return asdict(engine.rerank(query["hypotheses"], query["candidates"], 3, **options))
    return asdict(engine.suggest(query["hypotheses"], 3, **options))


def compute_reply_metrics(
    templates: list[Row], queries: list[Row], unfiltered: Sequence[Row], thresholded: Sequence[Row]
) -> Row:
    """Return the ranking metrics of the `queries` that have a single `group`.

    `unfiltered` holds their results at `min_confidence=0`, and `thresholded` those at the deployed threshold.
    """
    family_by_group = {template["group"]: template["family"] for template in templates if template.get("family")}
    templates = [{**row, "family": family_by_group.get(row["group"], row["group"])} for row in templates]
    indices = [index for index, query in enumerate(queries) if "group" in query]
    metrics, thresholded_metrics = (
        score_replies(templates, [queries[index] for index in indices], [results[index] for index in indices])
        for results in (unfiltered, thresholded)
    )
    metrics |= {name: thresholded_metrics[name] for name in _THRESHOLDED_METRICS}
    return metrics if family_by_group else metrics | dict.fromkeys(_FAMILY_METRICS)


def run_nbest_lists(
    engine: Engine, path: Path, queries: list[Row], templates: list[Row], min_confidence: float | None
) -> Run:
    """Run `queries`, which were read from `path`, and score them against the groups of `templates`."""
    group_by_template = {template["text"]: template["group"] for template in templates}
    queries = resolve_groups(queries, templates)
    unfiltered, thresholded, passed_counts = zip(
        *map_rows(path, queries, partial(_sweep_query, engine, min_confidence))
    )
    curve_rows = [
        (bool(get_expected_groups(query)), matches_label(query, _get_first_groups(result, group_by_template)), count)
        for query, result, count in zip(queries, unfiltered, passed_counts)
    ]
    return Run(
        score_offers(templates, queries, [*thresholded])
        | compute_reply_metrics(templates, queries, unfiltered, thresholded),
        [_build_reply_outcome(query, result, group_by_template) for query, result in zip(queries, thresholded)],
        engine.info()["min_confidence"] if min_confidence is None else min_confidence,
        [_compute_curve_point(index, curve_rows) for index in range(len(THRESHOLDS))],
    )


def _get_first_groups(result: Row, group_by_template: Mapping[str, str]) -> list[str]:
    return get_suggestion_groups(result["suggestions"][0], group_by_template) if result["suggestions"] else []


def _build_reply_outcome(query: Row, result: Row, group_by_template: Mapping[str, str]) -> Outcome:
    expected_groups, groups = get_expected_groups(query), _get_first_groups(result, group_by_template)
    expected = (" + " if "groups" in query else " or ").join(expected_groups) or NONE
    actual = " + ".join(groups) or NONE
    is_correct = matches_label(query, groups) if expected_groups else not groups
    if is_correct and groups and query["slots"] and not has_expected_slots(query, result["suggestions"][0]):
        is_correct, actual = False, f"{actual}, with a wrong or empty slot"
    is_severe = not is_correct and result["status"] == "sure"
    return Outcome(query["row"], result["heard"], expected, actual, is_correct, is_severe)


def _sweep_query(engine: Engine, min_confidence: float | None, query: Row) -> _QueryResults:
    """Query the engine at each threshold above the top confidence.

    The confidence alone is not enough: an uncertain slot lowers it without making `no_match` more likely.
    """
    unfiltered = run_query(engine, query, 0)
    suggestions = unfiltered["suggestions"]
    passed_count = bisect_left(THRESHOLDS, suggestions[0]["confidence"] - 1e-4) if suggestions else 0
    while passed_count < len(THRESHOLDS) and run_query(engine, query, THRESHOLDS[passed_count])["suggestions"]:
        passed_count += 1
    return _QueryResults(unfiltered, run_query(engine, query, min_confidence), passed_count)


def _compute_curve_point(threshold_index: int, rows: list[tuple[bool, bool, int]]) -> Row:
    """Each of `rows` is (is in scope, has the expected group first, passed threshold count)."""
    in_scope = [(is_correct, count > threshold_index) for is_in_scope, is_correct, count in rows if is_in_scope]
    return {
        "min_confidence": THRESHOLDS[threshold_index],
        "right_first": compute_percentage(is_offered and is_correct for is_correct, is_offered in in_scope),
        "wrong_first": compute_percentage(is_offered and not is_correct for is_correct, is_offered in in_scope),
        "known_refused": compute_percentage(not is_offered for _, is_offered in in_scope),
        "none_refused": compute_percentage(
            count <= threshold_index for is_in_scope, _, count in rows if not is_in_scope
        ),
    }


def run_pairs(engine: Engine, path: Path, pairs: list[Row]) -> Run:
    """Run `compare` on `pairs`, which were read from `path`."""
    comparisons = map_rows(path, pairs, lambda pair: engine.compare(pair["a"], pair["b"]))
    outcomes = []
    for pair, comparison in zip(pairs, comparisons):
        is_paraphrase, is_merged = pair["label"] == "1", comparison.paraphrase
        expected, actual = "merged" if is_paraphrase else "kept apart", "merged" if is_merged else comparison.reason
        is_correct, is_false_merge = is_paraphrase == is_merged, is_merged and not is_paraphrase
        outcomes.append(
            Outcome(pair["row"], f"{pair['a']} / {pair['b']}", expected, actual, is_correct, is_false_merge)
        )
    return Run(score_pairs(pairs, [*map(asdict, comparisons)]), outcomes)


def run_messages(engine: Engine, path: Path, messages: list[Row]) -> Run:
    """Run `refine` on `messages`, which were read from `path`."""
    outputs = map_rows(path, messages, lambda message: engine.refine(message["raw"]))
    return Run(score_refine(messages, outputs), [*map(_build_message_outcome, messages, outputs)])


def _build_message_outcome(message: Row, output: str) -> Outcome:
    """An incorrect output is reduced to its first differing words, so that equal errors are counted together."""
    expected, actual = split_words(message["clean"]), split_words(output)
    if expected == actual:
        return Outcome(message["row"], message["raw"], message["clean"], output, True, False)
    _, i, j, k, m = next(edit for edit in SequenceMatcher(None, expected, actual).get_opcodes() if edit[0] != "equal")
    was_clean = split_words(message["raw"]) == expected
    return Outcome(message["row"], message["raw"], " ".join(expected[i:j]), " ".join(actual[k:m]), False, was_clean)


def map_rows[Output](path: Path, rows: list[Row], function: Callable[[Row], Output]) -> list[Output]:
    """Apply `function` to `rows` with a progress bar. An InputError is prefixed with `path` and the row number."""
    outputs = []
    for row in tqdm(rows, path.name, disable=None, leave=False, delay=1):
        with locate_errors(path, row["row"]):
            outputs.append(function(row))
    return outputs
