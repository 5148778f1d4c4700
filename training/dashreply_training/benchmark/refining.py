"""The built-in refiner: its error reduction on noisy text, and its false edits on clean text."""

from collections.abc import Iterator

from tqdm import tqdm

from dashreply import Engine
from dashreply.bundle.reader import read_bundle
from dashreply_training.benchmark import peers
from dashreply_training.benchmark.context import Context
from dashreply_training.benchmark.data import TYPED
from dashreply_training.benchmark.scoring import format_best_peer
from dashreply_training.benchmark.tables import Measurement, Table, at_least, at_most, build_target_table
from dashreply_training.evaluation.metrics import Row, score_refine, split_words

_INFORMAL_CONTRACTIONS = {"gonna", "wanna", "gotta", "dunno", "lemme", "gimme", "kinda"}  # in SymSpell's dictionary


def run_benchmark(context: Context) -> Iterator[Table]:
    byte_count = sum(len(section) for name, section in read_bundle().sections.items() if name.startswith("refiner"))
    size = Measurement(
        "built-in", "the refiner's part of the bundle, MB", round(byte_count / 1e6, 2) or None, at_most(3)
    )
    yield build_target_table("Refining, %", [*_measure_refiner(context), size])


def _measure_refiner(context: Context) -> Iterator[Measurement]:
    data, engine = context.data, Engine.load()
    segmenters = {"wordsegment": peers.build_wordsegment_refiner(), "SymSpell": peers.build_symspell_refiner()}
    tweets = data.load_optional_table("multilexnorm/en.train")
    normalisers = {"word replacements from tweets": peers.fit_replacement_refiner(tweets)}
    templates = [{"raw": row["text"], "clean": row["text"]} for row in data.templates]
    transcripts = [{"raw": query["said"], "clean": query["said"]} for query in data.queries[TYPED]]
    standard_transcripts = [row for row in transcripts if _has_standard_spelling(row["raw"])]
    clean, some_spaces, no_spaces = map(data.load_spacing_pairs, ("clean", "some_spaces", "no_spaces"))
    datasets = [
        ("NUS SMS", data.load_optional_table("nus_sms_norm/dev"), normalisers, {"errors_removed": at_least(33)}),
        ("clean sentences", clean, {}, {"clean_altered": at_most(0.3)}),
        ("clean sentences", clean, segmenters, {"clean_damaged": None}),
        ("templates", templates, {}, {"clean_altered": at_most(0.5)}),
        ("typed queries in standard spelling", standard_transcripts, {}, {"clean_altered": at_most(0.5)}),
        ("typed queries, however spelt", transcripts, {}, {"clean_altered": None}),
        ("a fifth of the spaces lost", some_spaces, segmenters, {"word_accuracy": at_least(99.4)}),
        ("no spaces", no_spaces, segmenters, {"word_accuracy": at_least(98.5)}),
    ]
    for name, rows, peer_refiners, targets in tqdm(datasets, "refining", disable=None, leave=False):
        metrics = _score_refiner(engine.refine, rows)
        peer_metrics = {peer: _score_refiner(refiner, rows) for peer, refiner in peer_refiners.items()}
        for metric, target in targets.items():
            yield Measurement(name, metric, metrics[metric], target, format_best_peer(peer_metrics, metric))


def _has_standard_spelling(text: str) -> bool:
    """Use a peer's dictionary, so that the selection is independent of the refiner under test."""
    dictionary = peers.load_symspell().words
    return all(
        word.isdigit() or (word in dictionary and word not in _INFORMAL_CONTRACTIONS) for word in split_words(text)
    )


def _score_refiner(refiner: peers.Refiner, rows: list[Row]) -> Row:
    return score_refine(rows, [refiner(row["raw"]) for row in rows])
