import numpy as np
import pytest

from dashreply.bundle.tables import pack_tables, unpack_tables
from dashreply.dictation.dictator import Dictator
from dashreply.dictation.ngram_model import COST_STEP, START, NGramModel
from dashreply.text.tokeniser import tokenise
from dashreply_export.formats.writing import read_models
from dashreply_training import replies
from dashreply_training.models.dictation.fitting import fit_tables
from dashreply_training.models.dictation.ngram_model import fit_ngram_model

TEXTS = [text for group in replies.meanings("development")[:60] for text in group.variants]
SENTENCES = [tokenise(text).words for text in TEXTS]


@pytest.mark.parametrize("max_ngram_count", [1_500, 100_000])
def test_probabilities_sum_to_one_after_any_context(max_ngram_count):
    model = NGramModel(fit_ngram_model(SENTENCES, ["heron"], max_ngram_count))
    vocabulary = {word for sentence in SENTENCES for word in sentence} | {"heron", START}
    for context in [(), ("heron",), ("zzz", "i"), *(sentence[:4] for sentence in SENTENCES[::100])]:
        costs = [model.compute_costs([*context, word])[-2] for word in vocabulary - {START}]
        end_cost = model.compute_costs(context)[-1]
        assert np.exp(-COST_STEP * np.array([*costs, end_cost])).sum() == pytest.approx(1, abs=0.06)


def test_pruning_bounds_the_size_and_keeps_the_vocabulary():
    tables = fit_ngram_model(SENTENCES, ["heron"], 1_500)
    model = NGramModel(tables)
    assert 1_500 <= len(tables["costs"]) < 1_510
    assert model.has_word("heron") and not model.has_word("egret")
    assert model.compute_costs(["heron"])[0] < model.compute_costs(["egret"])[0] == model.unknown_word_cost


def test_fitted_tables_rescore_and_restore_case_deterministically(built_in_engine):
    rows = [row for rows in replies.load_nbest_lists().values() for row in rows][::20]
    texts = [text for group in replies.meanings("train")[:100] for text in group.variants] + ["Feed the heron."] * 5
    public_texts = ["We flew to Oslo with a GPS.", "Back in Oslo, the GPS broke."]
    section = pack_tables(fit_tables(read_models(), texts, public_texts, rows, 0))
    assert section == pack_tables(fit_tables(read_models(), texts, public_texts, rows, 0))
    dictator = Dictator(unpack_tables(memoryview(section)))
    for hypotheses, expected in [
        (["feet the hair on", "feed the heron"], "Feed the heron."),
        ("my gps says oslo", "My GPS says Oslo."),
    ]:
        assert dictator.transcribe(built_in_engine._parse_hypotheses(hypotheses), {}).text == expected
