import json
import re
from pathlib import Path
from random import Random

import numpy as np
import pytest

from dashreply import Engine
from dashreply_export.bundling.builder import Builder
from dashreply_export.catalogue.catalogue_file import load_catalogue
from dashreply_export.catalogue.entries import Entry
from dashreply_export.cli import main as run_export
from dashreply_export.formats.table_file import write_table
from dashreply_export.formats.writing import read_models
from dashreply_training import replies
from dashreply_training.adaptation.teaching import teach_catalogue
from dashreply_training.adaptation.weights import Weights
from dashreply_training.cli import main
from dashreply_training.models.ranking import build_examples, predict_confidences

GROUPS = [m for m in replies.meanings("test") if not any("<" in text for text in m.variants)][::3][:24]
ENTRIES = [Entry(group.written[0], group.group) for group in GROUPS]
EXACT_QUERIES = [{"hypotheses": [entry.text], "group": entry.group} for entry in ENTRIES]
UNMATCHED_TEXTS = replies.load_unmatched("test")[:60]


def build_queries_with_wrong_top_hypothesis(rng):
    """Simulate a recogniser whose top hypothesis belongs to a random group, and whose second is correct."""
    return [
        {"hypotheses": [rng.choice(rng.choice(GROUPS).spoken), text], "group": group.group}
        for group in GROUPS
        for text in group.spoken
    ]


@pytest.fixture
def ranker(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_table("replies.tsv", ["text", "group"], [entry[:2] for entry in ENTRIES])

    def run_ranker(queries, *arguments):
        (tmp_path / "logs.jsonl").write_text("\n".join(map(json.dumps, queries)))
        status = main(["ranker", "--nbest=logs.jsonl", "--templates=replies.tsv", "--out=models", *arguments])
        return status, *capsys.readouterr()

    return run_ranker


def test_adaptation_generalises_and_keeps_no_match(ranker, make_engine):
    queries = build_queries_with_wrong_top_hypothesis(Random(0))
    status, stdout, stderr = ranker(queries[::2])
    assert (status, stderr) == (0, "")
    assert "the adapted reranker" in stdout
    run_export(["--templates=replies.tsv", "--models=models", "--out=adapted.bundle"])

    def compute_loss(engine):
        results = [
            (q["group"], engine.suggest(q["hypotheses"], 8, min_confidence=0).suggestions) for q in queries[1::2]
        ]
        return -np.mean(
            [np.log(sum(s.confidence for s in suggestions if s.group == g) + 0.01) for g, suggestions in results]
        )

    adapted = Engine.load("adapted.bundle")
    assert compute_loss(adapted) < compute_loss(make_engine(ENTRIES))
    assert sum(adapted.suggest(text).status == "no_match" for text in UNMATCHED_TEXTS) > len(UNMATCHED_TEXTS) / 2


def test_built_in_weights_are_kept_without_gain(ranker, tmp_path, monkeypatch):
    monkeypatch.setattr("dashreply_training.adaptation.weights._PRIOR_PRECISION", 1e6)  # so that no model can gain
    status, stdout, _ = ranker(EXACT_QUERIES * 3)
    assert (status, "no clear gain" in stdout) == (0, True)
    assert all(path.read_bytes() == read_models()[path.name] for path in (tmp_path / "models").iterdir())
    assert (tmp_path / "models/ranker.onnx").exists()


def test_reported_accuracy_equals_that_of_evaluate(ranker, capsys):
    queries = build_queries_with_wrong_top_hypothesis(Random(0))[::2] + [
        {**query, "hypotheses": []} for query in EXACT_QUERIES[:5]
    ]
    reported = float(re.search(r"first ([\d.]+)% ->", ranker(queries)[1])[1])
    run_export(["--templates=replies.tsv", "--out=replies.bundle"])
    capsys.readouterr()
    main(["evaluate", "--bundle=replies.bundle", "--nbest=logs.jsonl", "--json"])
    assert 0 < reported == json.loads(capsys.readouterr().out)["figures"]["first"] < 100


@pytest.mark.parametrize("name", ["models/ranker.onnx", "taught.csv"])
def test_existing_output_is_replaced_only_with_overwrite(ranker, tmp_path, name):
    (tmp_path / "models").mkdir()
    (tmp_path / name).write_bytes(b"earlier work")
    status, _, stderr = ranker(EXACT_QUERIES * 3, "--teach=taught.csv")
    assert (status, f"{name}: exists" in stderr, (tmp_path / name).read_bytes()) == (2, True, b"earlier work")
    assert {path.name for path in tmp_path.rglob("*.*")} == {"replies.tsv", "logs.jsonl", (tmp_path / name).name}
    assert ranker(EXACT_QUERIES * 3, "--teach=taught.csv", "--overwrite")[0] == 0
    assert (tmp_path / name).read_bytes() != b"earlier work"


def test_taught_catalogue_keeps_rejected_rows(ranker):
    rows = [(*entry[:2], "yes") for entry in ENTRIES] + [("Feed the heron.", "", "no"), ("Good night.", "", "yes")]
    write_table("replies.tsv", ["text", "group", "approved"], rows, overwrite=True)
    assert ranker(EXACT_QUERIES * 3, "--teach=taught.csv")[0] == 0
    assert [row["text"] for row in load_catalogue(Path("taught.csv")).unapproved_rows] == ["Feed the heron."]


def test_output_is_deterministic(ranker, tmp_path):
    def run_and_read_outputs():
        ranker(build_queries_with_wrong_top_hypothesis(Random(0))[::2], "--teach=taught.csv")
        return [path.read_bytes() for path in [*sorted((tmp_path / "models").iterdir()), tmp_path / "taught.csv"]]

    assert run_and_read_outputs() == run_and_read_outputs()
    assert sum(entry.frequency for entry in load_catalogue(tmp_path / "taught.csv").entries) >= 50


@pytest.mark.parametrize(
    ("queries", "arguments", "expected_message"),
    [
        (EXACT_QUERIES, [], "too little data"),
        ([{"hypotheses": "hello", "group": "none"}] * 60, [], "too little data"),
        ([*EXACT_QUERIES * 3, {"hypotheses": [3], "group": "none"}], [], "row 73"),
        (EXACT_QUERIES * 3, ["--teach=replies.tsv"], "would overwrite"),
        (EXACT_QUERIES * 3, ["--teach=taught.pdf"], "must end in"),
    ],
)
def test_invalid_input_writes_nothing(ranker, tmp_path, queries, arguments, expected_message):
    status, _, stderr = ranker(queries, *arguments)
    assert (status, stderr.count("\n"), (tmp_path / "models").exists()) == (2, 1, False)
    assert expected_message in stderr


@pytest.fixture(scope="module")
def examples():
    queries, group_by_template = (
        build_queries_with_wrong_top_hypothesis(Random(1)),
        {entry.text: entry.group for entry in ENTRIES},
    )
    return [*build_examples(Builder(read_models()).build(ENTRIES), queries, group_by_template, Random(0))]


def test_weights_round_trip_through_onnx(examples):
    weights = Weights.from_sections(read_models()).adapt_to_examples(examples)
    restored = Weights.from_sections(read_models().with_sections(weights.to_sections()))
    assert np.allclose(np.concatenate(weights), np.concatenate(restored), atol=1e-4)


def test_fewer_examples_shift_weights_less(examples):
    current = Weights.from_sections(read_models())

    def compute_shift(subset):
        adapted = current.adapt_to_examples(subset)
        pairs = (
            [predict_confidences(example.shortlist, *weights) for weights in (adapted, current)] for example in examples
        )
        return sum(np.abs(after - before).sum() for after, before in pairs)

    assert 0 == compute_shift([]) < compute_shift(examples[:3]) < compute_shift(examples)


TAUGHT_ENTRIES = [
    Entry("I can come.", "come", frequency=5),
    Entry("I can't come.", "cannot"),
    Entry("Call me.", "call"),
    Entry("There in <d> minutes.", "eta"),
]


def get_taught_variants(rows):
    """Each of `rows` is (group, transcript, top hypothesis), with an optional sender."""
    entries = teach_catalogue(TAUGHT_ENTRIES, [dict(zip(("group", "said", "heard", "sender"), row)) for row in rows])
    assert sum(entry.frequency for entry in entries) == 5 + sum(group != "none" for group, *_ in rows)
    return {entry.text: tuple(sorted(entry.heard_as)) for entry in entries if entry.heard_as}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("come", "count me in", "count mean")], {"I can come.": ("Count me in.", "Count mean.")}),
        ([("come", "", "count me in")] * 2, {"I can come.": ("Count me in.",)}),
        ([("come", "", "i can come")], {}),  # the template's own words
        ([("come", "", "call me")], {}),  # another template's words
        ([("cannot", "", "i can be there")], {}),  # the recogniser lost the "not"
        ([("come", "", "right then"), ("call", "", "right then")], {}),  # ambiguous label
        ([("come", "", "right then"), ("none", "", "right then")], {}),
        ([("eta", "", "ten minutes out")], {}),  # a slot value
        ([("call", "", "ring | me")], {}),  # the column's separator
    ],
)
def test_teach_catalogue(rows, expected):
    assert get_taught_variants(rows * 5) == expected


@pytest.mark.parametrize(
    ("transcript", "hypothesis"),
    [
        ("", "call me on five five five oh one four two"),
        ("", "call me on 07700 900123"),
        ("", "ring priya at twelve baker street"),
        ("", "call me, it's sarah"),
        ("", "call me the password is sunshine"),
        ("call me, the password is sunshine", "call me the past word is sunshine"),
    ],
)
def test_private_text_is_not_taught_however_frequent(transcript, hypothesis):
    assert get_taught_variants([("call", transcript, hypothesis, f"driver {index}") for index in range(20)]) == {}


@pytest.mark.parametrize(
    ("senders", "is_taught"),
    [([""] * 4, False), ([""] * 5, True), (["Jo", "jo", "Al", "Di", "Ed", ""] * 3, False), ([*"abcde"], True)],
)
def test_taught_variant_needs_five_senders(senders, is_taught):
    assert (
        bool(get_taught_variants([("call", "give me a ring", "give me a ring", sender) for sender in senders]))
        is is_taught
    )
