import numpy as np
import pytest

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.model_loader import ModelLoader
from dashreply.paraphrase.ngrams import FIRST_PAIR, NGramIds, NGramVocabulary, pack_bigram_key
from dashreply.paraphrase.regression import PairRegression
from dashreply.paraphrase.tagger import TAGS, Tagger
from dashreply.paraphrase.thesaurus import Thesaurus
from dashreply.paraphrase.translation import BigramModel
from dashreply_export.formats.writing import read_models
from dashreply_export.models.graphs import convert_logistic_model
from dashreply_training import replies
from dashreply_training.cli import main
from dashreply_training.models.logistic import fit_logistic
from dashreply_training.models.paraphrase import pairs as pairs_module
from dashreply_training.models.paraphrase.alignment import align_by_edit_distance, realign_by_likelihood
from dashreply_training.models.paraphrase.detector import drop_duplicate_negatives, extract_detector_features
from dashreply_training.models.paraphrase.fitting import fit_on_splits
from dashreply_training.models.paraphrase.pairs import Pair, PairSplits, build_neighbour_pairs, get_labels
from dashreply_training.models.paraphrase.regression import (
    build_design_matrix,
    extract_regression_features,
    fit_regression,
)
from dashreply_training.models.paraphrase.tagger import (
    build_crf_items,
    compute_word_accuracy,
    extract_crf_tables,
    load_tagged_messages,
    parse_tagged_message,
    train_crf,
)
from dashreply_training.models.paraphrase.thesaurus import fit_thesaurus
from dashreply_training.models.paraphrase.translation import fit_bigram_model, fit_bigram_models, fit_ngrams
from dashreply_training.models.paraphrase.user_data import read_catalogue_pairs


@pytest.fixture(scope="module")
def splits():
    """Return the splits of a small subset of the corpus."""
    train, development, test = (
        build_neighbour_pairs(
            {text: group.group for group in replies.meanings(part)[:group_count] for text in group.written}
        )
        for part, group_count in (("train", 40), ("development", 20), ("test", 10))
    )
    return PairSplits(train, train, development, test)


@pytest.fixture(scope="module")
def aligned_pairs(splits):
    return align_by_edit_distance(splits.train)


def test_tags_align_with_tokenised_words():
    assert parse_tagged_message("P:Yes, S:I'll V:be there T:in twenty five minutes.").tags == "PSSVVTTT"


def test_viterbi_equals_crfsuite(tmp_path):
    crf = train_crf(load_tagged_messages("development"), tmp_path / "crf")
    sentences = [message.sentence for message in load_tagged_messages("test", "train")[:500]]
    predicted = Tagger(extract_crf_tables(crf)).tag_sentences(sentences)
    assert [[TAGS[tag] for tag in tags] for tags in predicted] == [
        crf.tag(build_crf_items(sentence)) for sentence in sentences
    ]


def test_built_in_tagger_reaches_published_accuracy():
    assert compute_word_accuracy(Tagger(read_models().tables("tagger"))) >= 87.6


def test_bigram_probabilities_sum_to_one(aligned_pairs):
    tables = fit_ngrams(aligned_pairs)
    ngrams = NGramVocabulary(tables)
    encoded_pairs, class_sizes = (
        [ngrams.encode(pair.alignment) for pair in aligned_pairs if pair.is_paraphrase],
        np.ones(ngrams.unigram_count),
    )
    model = BigramModel(fit_bigram_model("model", encoded_pairs, tables, class_sizes), "model")
    ngram_ids = {key: ngrams.unigram_count + index for index, key in enumerate(tables["bigrams"].tolist())}
    for before in range(FIRST_PAIR + 20):
        bigrams = [
            NGramIds([before, after], [ngram_ids.get(pack_bigram_key(before, after))])
            for after in range(len(class_sizes))
        ]
        assert np.exp([*map(model.compute_log_probability, bigrams)]).sum() == pytest.approx(1, abs=2e-3)


def test_realignment_increases_likelihood(aligned_pairs):
    tables = fit_bigram_models(aligned_pairs)
    ngrams, model = NGramVocabulary(tables), BigramModel(tables, "model")
    before, after = (
        np.array([model.compute_log_probability(ngrams.encode(pair.alignment)) for pair in aligned])
        for aligned in (aligned_pairs, realign_by_likelihood(aligned_pairs, ngrams, model))
    )
    assert (after >= before).all() and after.sum() > before.sum()


def test_sparse_graph_equals_scikit_learn_and_ignores_identical_pairs(aligned_pairs):
    ngrams = NGramVocabulary(fit_ngrams(aligned_pairs))
    regression, features = fit_regression(aligned_pairs, ngrams), extract_regression_features(aligned_pairs, ngrams)
    expected = regression.model.decision_function(build_design_matrix(features, regression.ngram_ids, ngrams.count))
    assert PairRegression(OnnxModel(regression.convert_graph())).predict_logits(features) == pytest.approx(
        expected, abs=1e-4
    )
    assert ngrams.get_unigram_id(("i", "i")) not in regression.ngram_ids
    assert ngrams.get_unigram_id(("i", "")) in regression.ngram_ids


def test_detector_graph_equals_scikit_learn(splits):
    features = extract_detector_features(splits.development, read_models()).features
    model = fit_logistic(features, get_labels(splits.development))
    logits = OnnxModel(convert_logistic_model(model)).run(features=features)[0][:, 1]
    assert logits == pytest.approx(model.decision_function(features), abs=1e-3)


@pytest.mark.parametrize(
    ("x", "y", "is_paraphrase", "expected"),
    [("dock", "berth", True, True), ("dock", "berth", False, False), ("front", "back", True, False)],
)
def test_thesaurus_learns_from_paraphrases_and_excludes_antonyms(x, y, is_paraphrase, expected):
    thesaurus = Thesaurus(fit_thesaurus([Pair(f"Use the {x}.", f"Use the {y}.", is_paraphrase)]))
    assert thesaurus.are_interchangeable(x, y) == expected


def test_fitting_is_deterministic(splits):
    assert fit_on_splits(splits, read_models()) == fit_on_splits(splits, read_models())


def test_command_learns_user_pairs_and_prints_report(splits, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(pairs_module, "build_corpus_splits", lambda seed: splits)
    rows = [
        f"I'm at dock {n}.\tI'm at {word} {n}.\t{label}"
        for n in range(2, 32)
        for word, label in (("berth", 1), ("gate", 0))
    ]
    (tmp_path / "pairs.tsv").write_text("\n".join(["a\tb\tlabel", *rows]))
    assert main(["paraphrase", "--pairs", str(tmp_path / "pairs.tsv"), "--out", str(tmp_path / "models")]) == 0
    output = capsys.readouterr().out
    assert all(part in output for part in ("Table 4", "Table 5", "Table 6", "(14.9)", "(87.6)"))
    assert (tmp_path / "models" / "paraphrase-errors.png").read_bytes().startswith(b"\x89PNG")
    models = ModelLoader(read_models(tmp_path / "models"))
    assert Thesaurus(models.sections.tables("thesaurus")).are_interchangeable("dock", "berth")
    assert 0.5 <= models.detector.threshold <= 1

    # Release 0.1.0 wrote the same sections, except those of the comparison regression.
    built_in_probability = predict_probability(read_models(), "I'm at dock 77.", "I'm at berth 77.")
    for _ in range(2):
        trained = read_models(tmp_path / "models")
        assert predict_probability(trained, "I'm at dock 77.", "I'm at berth 77.") > max(built_in_probability, 0.5)
        for path in (tmp_path / "models").glob("comparison.*"):
            path.unlink()


def predict_probability(models, left, right):
    detector = ModelLoader(models).detector
    return detector.compare([tuple(detector.extractor.analyse([left, right]))])[0].probability


def test_negatives_across_duplicate_groups_are_dropped():
    duplicate = Pair("I'll write back in <d> minutes.", "I'll get back in about <d> minutes.", False)
    siblings, unlisted = Pair("I'll pick you up.", "I can't pick you up.", False), Pair("Dock 2.", "Dock two.", False)
    assert drop_duplicate_negatives([duplicate, siblings, unlisted], read_models()) == [siblings, unlisted]


def test_grouped_catalogue_yields_pairs_of_both_classes(tmp_path):
    groups = {text: group.group for group in replies.meanings("test")[:8] for text in group.written}
    (tmp_path / "replies.tsv").write_text("\n".join(["text\tgroup", *map("\t".join, groups.items()), "No group.\t"]))
    pairs = read_catalogue_pairs(tmp_path / "replies.tsv", 0)
    assert all(is_paraphrase == (groups[a] == groups[b]) for a, b, is_paraphrase in pairs)
    assert {pair.is_paraphrase for pair in pairs} == {True, False}


@pytest.mark.parametrize(
    ("option", "table", "message"),
    [
        ("--pairs", "a\tb\tlabel\nHi.\tHello.\t1\nHi.\tBye.\t0", "too little data"),
        ("--pairs", "a\tb\tlabel\n" + "".join(f"Hi {n}.\tHello {n}.\t1\n" for n in range(50)), "only one class"),
        ("--pairs", "a\tb\tlabel\nHi.\tHello.\tmaybe", "row 2: the label"),
        ("--pairs", "a\tb\tlabel\nHi.\t...\t1", "row 2: a text has no words"),
        ("--pairs", "a\tb\tlabel\nHi.\tHello.\t1\nHello.\tHi.\t0", "row 3: an earlier row"),
        ("--templates", "text\tgroup\nHi.\ta\nBye.\tb", "only one class"),
        ("--templates", "text\tgroup\n", "too little data"),
        ("--templates", "text\nHi.", "no header"),
    ],
)
def test_invalid_data_prints_one_error_line_and_writes_nothing(tmp_path, capsys, option, table, message):
    (tmp_path / "user.tsv").write_text(table)
    assert main(["paraphrase", option, str(tmp_path / "user.tsv"), "--out", str(tmp_path / "models")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and "user.tsv" in line
    assert not (tmp_path / "models").exists()
