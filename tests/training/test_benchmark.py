"""The parts of the benchmark that need no downloaded peer."""

import itertools
import json

import pytest

from dashreply import InputError
from dashreply.bundle.reader import BUILT_IN_PATH
from dashreply_training import replies
from dashreply_training.benchmark import workloads
from dashreply_training.benchmark.__main__ import main
from dashreply_training.benchmark.child_process import build_command_arguments, spawn_python
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.data import NEAR, RECOGNISERS, RELAYED, TWO_PART, TYPED, CorpusData
from dashreply_training.benchmark.dialogue import build_dialogues
from dashreply_training.benchmark.offers import score_grouping
from dashreply_training.benchmark.peers import fit_replacement_refiner
from dashreply_training.benchmark.scoring import format_best_peer
from dashreply_training.benchmark.tables import Measurement, at_least, at_most, build_target_table
from dashreply_training.benchmark.timing import TimedFunction, compute_time_ratio, time_functions

DATA = CorpusData()


@pytest.mark.parametrize(
    ("value", "target", "cells", "verdicts"),
    [
        (93.0, at_least(93), ("93", "met"), [True]),
        (92.9, at_least(93), ("92.9", "**missed**"), [False]),
        (0.201, at_most(0.2), ("0.201", "**missed**"), [False]),
        (0.0, at_most(0), ("0", "met"), [True]),
        (None, at_most(1), ("no data", ""), []),
        (5.0, None, ("5", ""), []),
    ],
)
def test_verdicts(value, target, cells, verdicts):
    table = build_target_table("", [Measurement("", "", value, target)])
    assert (table.rows[0][3:5], table.verdicts) == (cells, verdicts)


def test_best_peer_respects_metric_direction():
    peers = {"a": {"first": 70.0, "none_eer": 20.0}, "b": {"first": 60.0, "none_eer": 10.0}}
    assert [format_best_peer(peers, name) for name in ("first", "none_eer", "slots")] == ["70, a", "10, b", ""]


def test_timed_functions_are_interleaved_and_get_each_request_once():
    calls = []

    def build_function(name, clock_step):
        return TimedFunction(lambda request: calls.append((name, request)), itertools.count(step=clock_step).__next__)

    timings = time_functions("", {"a": build_function("a", 1), "b": build_function("b", 4)}, range(121))
    assert sorted(calls) == [(name, request) for name in "ab" for request in range(121)]
    assert [len([*block]) for _, block in itertools.groupby(calls, lambda call: call[0])] == [
        1,
        1,
        50,
        50,
        50,
        50,
        20,
        20,
    ]
    assert (len(timings["a"]), compute_time_ratio(timings, "a", "b")[0]) == (120, 0.25)


def test_child_process_responds_per_line_and_reports_peak_memory():
    with spawn_python(*build_command_arguments("suggest", BUILT_IN_PATH)) as child:
        assert json.loads(child.send_request('{"hypotheses": "on my way"}'))["heard"] == "on my way"
    with spawn_python("-uc", "while n := input(): buffer = b'x' * (int(n) << 20); print()") as child:
        peaks = [child.send_request(size) and child.get_peak_mib() for size in ("1", "65")]
    assert peaks[1] - peaks[0] == pytest.approx(64, abs=4)


def test_corpus_data_is_held_out():
    training_groups = {meaning.group for meaning in replies.meanings("train", "development")}
    groups = {row["group"] for row in DATA.templates}
    assert groups.isdisjoint(training_groups)
    assert all({query["group"] for query in queries} - groups == {"none"} for queries in DATA.queries.values())
    assert all(len(DATA.queries[name]) > 100 for name in RECOGNISERS)


def test_corpus_offer_queries_are_labelled_for_its_templates():
    groups = {row["group"] for row in DATA.templates}
    near_misses, two_part, relayed = (DATA.load_offer_queries(kind, TYPED) for kind in (NEAR, TWO_PART, RELAYED))
    assert min(map(len, (near_misses, two_part, relayed))) > 100
    assert {query["group"] for query in near_misses} == {"none"}
    assert {query["said"] for query in near_misses}.isdisjoint(row["text"] for row in DATA.templates)
    assert all(len(groups.intersection(query["groups"])) == 2 for query in two_part)
    assert {query["group"] for query in relayed} <= groups


@pytest.mark.parametrize(
    ("true_groups", "predicted_groups", "expected"),
    [("aabb", "xxyy", (0, 100)), ("aaab", "xxyy", (50, 33.3)), ("aabb", "wxyz", (None, 0))],
)
def test_score_grouping(true_groups, predicted_groups, expected):
    assert score_grouping([*zip(true_groups, predicted_groups)]) == expected


def test_large_catalogue_extends_templates_without_duplicates():
    large = DATA.build_large_catalogue(1500)
    assert (len({row["text"] for row in large}), large[: len(DATA.templates)]) == (1500, DATA.templates)
    with pytest.raises(InputError, match="lower --size"):
        DATA.build_large_catalogue(10**6)


def test_workloads_repeat_no_text(tmp_path):
    context = Context(DATA, 1500, 20, tmp_path)
    compared_texts = [text for pair in workloads.build_compare_requests(context) for text in pair.values()]
    candidates = [text for request in workloads.build_rerank_requests(context) for text in request["candidates"]]
    assert all(len(texts) == len(set(texts)) > 100 for texts in (compared_texts, candidates))


def test_export_is_cached_by_rows(tmp_path):
    context = Context(DATA, 1, 20, tmp_path)
    first = context.export_bundle(DATA.templates[:4], grouped=True)
    modified_time = first.path.stat().st_mtime_ns
    assert (context.export_bundle(DATA.templates[:4], grouped=True), first.path.stat().st_mtime_ns) == (
        first,
        modified_time,
    )
    assert context.export_bundle(DATA.templates[:5], grouped=True).path != first.path


def test_replacement_refiner():
    assert fit_replacement_refiner([{"raw": "c u", "clean": "see you"}])("c u l8r") == "see you l8r"


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [("sped", "no part named sped"), ("--calls=1", "--calls"), ("--data=missing", "not found")],
)
def test_invalid_options(capsys, arguments, expected_message):
    assert main([arguments]) == 2
    assert expected_message in capsys.readouterr().err


def test_dialogue_workload_has_a_valid_call_for_each_kind_of_turn(built_in_engine):
    dialogues = build_dialogues(built_in_engine, [{"hypotheses": ["on my way"]}, {"hypotheses": ["call me"]}])
    results = {
        kind: getattr(built_in_engine, method)(**arguments) for kind, (method, arguments) in dialogues[0].items()
    }
    assert results["reply"].offers == results["suggest"].offers != results["new reply to an offer"].offers
