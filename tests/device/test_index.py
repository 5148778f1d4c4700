import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.model_loader import ModelLoader
from dashreply.phonetics.lexicon import PHONE_CODES, PHONES
from dashreply.phonetics.similarity import PhoneMatcher
from dashreply.retrieval.index import Index, build_index_tables, extract_ngrams
from dashreply.text.tokeniser import tokenise
from dashreply_export.formats.writing import read_models

LEXICON = ModelLoader(read_models()).lexicon
TEXTS = ["Running late.", "Stuck in traffic.", "Call me tonight.", "I can't come.", "See you tomorrow."]


def build_vector(*texts):
    sentences = [tokenise(text) for text in texts]
    return extract_ngrams(
        sentences, [LEXICON.pronounce_sentence(sentence) for sentence in sentences], [1 / len(texts)] * len(texts)
    )


@pytest.mark.parametrize(
    ("hypotheses", "expected"),
    [
        (["running late"], "Running late."),
        (["stock and graphic"], "Stuck in traffic."),
        (["cawl mee tonite"], "Call me tonight."),
        (["the mirror", "sea ewe to morrow"], "See you tomorrow."),
    ],
)
def test_index_retrieves_by_spelling_or_phones(hypotheses, expected):
    index = Index(build_index_tables([build_vector(text) for text in TEXTS]))
    assert TEXTS[index.score_groups(build_vector(*hypotheses))[0].argmax()] == expected


def test_scores_are_the_cosines_of_the_tf_idf_vectors():
    index = Index(build_index_tables([build_vector(text) for text in TEXTS]))
    query = dict(zip(*index.compute_tfidf(build_vector("i can come tomorrow night"))))
    cosines = [
        sum(value * query.get(key, 0) for key, value in zip(*index.compute_tfidf(build_vector(text)))) for text in TEXTS
    ]
    np.testing.assert_allclose(index.score_groups(build_vector("i can come tomorrow night"))[0], cosines, atol=0.01)


def test_posting_lists_respect_max_postings():
    tables = build_index_tables([build_vector(f"see you {text}") for text in TEXTS], max_postings=2)
    assert np.diff(tables["starts"]).max() == 2


def compute_lcs_length(left, right):
    row = [0] * (len(right) + 1)
    for phone in left:
        previous_row, row = row, [0]
        for j, other in enumerate(right):
            row.append(previous_row[j] + 1 if phone == other != 0 else max(previous_row[j + 1], row[j]))
    return row[-1]


PHONE_SEQUENCES = st.lists(
    st.lists(st.sampled_from([0, 1, 2, 3, PHONE_CODES - 1]), max_size=90).map(bytes), min_size=1, max_size=4
)


@given(PHONE_SEQUENCES, PHONE_SEQUENCES)
def test_common_phone_counts_equal_reference_lcs(variants, hypotheses):
    assert PhoneMatcher(variants).compute_lcs_lengths(hypotheses).tolist() == [
        [compute_lcs_length(left, right) for right in variants] for left in hypotheses
    ]


@pytest.mark.parametrize(
    ("word", "phones"),
    [("Sean", "SH AO N"), ("15", "F IH F T IY N"), ("6:00", "S IH K S"), ("blick", "B L IH K"), ("시간", "")],
)
def test_lexicon_pronounces_words_digits_and_unknown_words(word, phones):
    assert LEXICON.pronounce(word) == bytes(PHONES[phone] for phone in phones.split())
