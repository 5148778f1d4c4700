"""What the driver hears at default settings, when the utterance may be outside the catalogue."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from math import comb
from typing import NamedTuple

from tqdm import tqdm

from dashreply.bundle.reader import read_bundle
from dashreply_export.catalogue.migration import read_entries
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.data import NEAR, RELAYED, REPLIES, SPHINX, TWO_PART, TYPED, WHISPER
from dashreply_training.benchmark.offer_peers import score_offer_peers
from dashreply_training.benchmark.paraphrases import measure_pairs
from dashreply_training.benchmark.tables import Measurement, Table, Target, at_least, at_most, build_target_table
from dashreply_training.evaluation.metrics import Row, score_replies
from dashreply_training.evaluation.offer_metrics import score_offers
from dashreply_training.evaluation.runs import run_query


class _Dataset(NamedTuple):
    name: str
    source: str  # TYPED or a recogniser
    kinds: tuple[str, ...]  # the query sets that it concatenates
    targets: Mapping[str, Target]


_MIX = (REPLIES, NEAR, TWO_PART)
_DATASETS = (
    _Dataset("the mix", TYPED, _MIX, {"first_offer_accuracy": at_least(98.5), "wrong_offers_per_100": at_most(8)}),
    _Dataset("the mix", WHISPER, _MIX, {"first_offer_accuracy": at_least(73), "wrong_offers_per_100": at_most(40)}),
    _Dataset("near misses", TYPED, (NEAR,), {"false_sure_rate": at_most(0.7), "false_accept_rate": at_most(10)}),
    _Dataset("near misses", WHISPER, (NEAR,), {"false_sure_rate": at_most(0.7), "false_accept_rate": at_most(28)}),
    _Dataset(
        "replies",
        TYPED,
        (REPLIES,),
        {"in_scope_accuracy": at_least(92), "in_scope_sure_rate": at_least(75), "false_multipart_rate": at_most(3)},
    ),
    _Dataset(
        "replies",
        WHISPER,
        (REPLIES,),
        {"in_scope_accuracy": at_least(80), "in_scope_sure_rate": at_least(52), "false_multipart_rate": at_most(3)},
    ),
    _Dataset("two parts", TYPED, (TWO_PART,), {"in_scope_accuracy": at_least(80), "false_sure_rate": at_most(2)}),
    _Dataset("two parts", WHISPER, (TWO_PART,), {"in_scope_accuracy": at_least(60), "false_sure_rate": at_most(2)}),
    _Dataset("relayed", TYPED, (RELAYED,), {"in_scope_accuracy": at_least(94), "in_scope_sure_rate": at_least(68)}),
)
_SINGLE_TEMPLATE_DATASETS = (
    _Dataset("replies, one template a group", TYPED, (REPLIES,), {"in_scope_accuracy": at_least(80)}),
    _Dataset("near misses, one template a group", TYPED, (NEAR,), {"false_sure_rate": at_most(1)}),
)
_EVERYDAY_TARGETS = {
    "first_offer_accuracy": at_least(96),
    "wrong_offers_per_100": at_most(15),
    "in_scope_accuracy": at_least(65),
    "false_sure_rate": at_most(0.5),
}
_PAIR_TARGETS = {"eer": at_most(6.5), "found": at_least(68), "false_merges": at_most(1)}
_FIRST_TARGETS = {TYPED: at_least(97.4), SPHINX: at_least(83.6), WHISPER: at_least(88.7)}  # the values of 0.1.0
_PEER_METRICS = ("first_offer_accuracy", "wrong_offers_per_100")  # the peers' threshold is tuned for these alone


def run_benchmark(context: Context) -> Iterator[Table]:
    templates = context.data.templates
    first_templates: dict[str, Row] = {}
    for template in templates:
        first_templates.setdefault(template["group"], template)
    offer_measurements = [
        *_measure_datasets(context, templates, _DATASETS),
        *_measure_datasets(context, [*first_templates.values()], _SINGLE_TEMPLATE_DATASETS),
        *_measure_everyday(context),
    ]
    yield build_target_table("What the driver hears, %", offer_measurements, "peers")
    other_measurements = [
        *measure_pairs("pairs of replies", context.data.load_pairs(), _PAIR_TARGETS),
        *_measure_grouping(context),
        *_measure_ranking(context),
    ]
    yield build_target_table("`compare`, export's grouping and ranking, %", other_measurements)


def _measure_datasets(context: Context, templates: list[Row], datasets: tuple[_Dataset, ...]) -> Iterator[Measurement]:
    engine = context.load_engine(templates, grouped=True)

    @cache
    def run_query_set(kind: str, source: str) -> list[tuple[Row, Row]]:
        return [(query, run_query(engine, query)) for query in context.data.load_offer_queries(kind, source)]

    for name, source, kinds, targets in tqdm(datasets, "offers", disable=None, leave=False):
        query_sets = [run_query_set(kind, source) for kind in kinds]
        rows = [row for query_set in query_sets for row in query_set] if all(query_sets) else []
        yield from _measure_offers(f"{name}, {source}", templates, rows, targets)


def _measure_everyday(context: Context) -> Iterator[Measurement]:
    queries, rows = context.data.load_optional_queries("everyday/text"), []
    if templates := context.data.load_optional_table("everyday/templates"):
        engine = context.load_engine(templates, grouped=True)
        rows = [(query, run_query(engine, query)) for query in queries]
    return _measure_offers(f"everyday, {TYPED}", templates, rows, _EVERYDAY_TARGETS)


def _measure_offers(
    dataset: str, templates: list[Row], rows: list[tuple[Row, Row]], targets: Mapping[str, Target]
) -> Iterator[Measurement]:
    """Each of `rows` is a query and the engine's result."""
    queries = [query for query, _ in rows]
    metrics = score_offers(templates, queries, [result for _, result in rows])
    peer_metrics = score_offer_peers(templates, queries) if rows and targets.keys() & _PEER_METRICS else {}
    for metric, target in targets.items():
        peer_values = [f"{peer} {values[metric]:g}" for peer, values in peer_metrics.items() if metric in _PEER_METRICS]
        yield Measurement(dataset, metric, metrics[metric], target, "; ".join(peer_values))


def _measure_grouping(context: Context) -> Iterator[Measurement]:
    templates = context.data.templates
    entries = read_entries(read_bundle(context.export_bundle(templates).path).sections)
    exported_groups = {entry.text: entry.group for entry in entries}
    error_rate, recall = score_grouping([(row["group"], exported_groups[row["text"]]) for row in templates])
    yield Measurement("exported without groups", "merged pairs that differ in meaning", error_rate, at_most(1.5))
    yield Measurement("exported without groups", "true pairs merged", recall, at_least(30))


def score_grouping(labels: list[tuple[str, str]]) -> tuple[float | None, float | None]:
    """Return the percentages of merged pairs that are wrong, and of true pairs that are merged.

    Each of `labels` is the true group and the predicted group of one template.
    """
    true_count, merged_count, correct_count = (
        sum(comb(size, 2) for size in Counter(keys).values()) for keys in (*zip(*labels), labels)
    )
    return (
        round(100 - 100 * correct_count / merged_count, 1) if merged_count else None,
        round(100 * correct_count / true_count, 1) if true_count else None,
    )


def _measure_ranking(context: Context) -> Iterator[Measurement]:
    templates = context.data.templates
    engine = context.load_engine(templates, grouped=True)
    for source, target in _FIRST_TARGETS.items():
        queries = context.data.queries[source]
        metrics = score_replies(templates, queries, [run_query(engine, query, 0) for query in queries])
        yield Measurement(f"replies, {source}", "first, at min_confidence 0", metrics["first"], target)
