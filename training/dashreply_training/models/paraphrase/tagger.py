"""Fits the part-of-message CRF."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pycrfsuite

from dashreply.bundle.tables import Tables, hash_text
from dashreply.paraphrase.tagger import TAGS, Tagger, add_boundary_tokens, get_word_attributes
from dashreply.text.tokeniser import Sentence, tokenise
from dashreply_training import replies

_CRF_PARAMETERS = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}


class TaggedMessage(NamedTuple):
    sentence: Sentence
    tags: str  # one letter per word


def load_tagged_messages(*parts: replies.Part) -> list[TaggedMessage]:
    rows = replies.read_rows(replies.CORPUS_DIRECTORY / "tagged.tsv")
    return [parse_tagged_message(row["text"]) for row in rows if replies.get_part(row["text"]) in parts]


def parse_tagged_message(annotated_text: str) -> TaggedMessage:
    """Parse `annotated_text` such as "S:I'm V:on my way", in which a tag applies until the next one."""
    text, tags, tag = "", "", ""
    for chunk in annotated_text.split():
        if chunk[1:2] == ":" and chunk[0] in TAGS:
            tag, chunk = chunk[0], chunk[2:]
        text += f" {chunk}"
        word_count = len(tokenise(text).words)  # a number can span several words, so the whole text is retokenised
        tags = tags[:word_count].ljust(word_count, tag)
    return TaggedMessage(tokenise(text), tags)


def build_crf_items(sentence: Sentence) -> list[list[str]]:
    attributes = [*map(get_word_attributes, add_boundary_tokens(sentence))]
    return [
        previous[0] + current[1] + following[2]
        for previous, current, following in zip(attributes, attributes[1:], attributes[2:])
    ]


def train_crf(messages: Sequence[TaggedMessage], path: Path) -> pycrfsuite.Tagger:
    trainer = pycrfsuite.Trainer(params=_CRF_PARAMETERS, verbose=False)
    for sentence, tags in messages:
        trainer.append(build_crf_items(sentence), list(tags))
    trainer.train(str(path))
    crf = pycrfsuite.Tagger()
    crf.open(str(path))
    return crf


def extract_crf_tables(crf: pycrfsuite.Tagger) -> Tables:
    model = crf.info()
    keys = np.unique(np.array([hash_text(name) for name, _ in model.state_features], np.uint32))
    weights, transitions = np.zeros((len(keys), len(TAGS)), np.float32), np.zeros((len(TAGS), len(TAGS)), np.float32)
    for (name, tag), weight in model.state_features.items():
        weights[keys.searchsorted(np.uint32(hash_text(name))), TAGS.index(tag)] += weight
    for (previous, following), weight in model.transitions.items():
        transitions[TAGS.index(previous), TAGS.index(following)] = weight
    return {"attributes": keys, "weights": weights, "transitions": transitions}


def fit_tagger() -> Tables:
    with TemporaryDirectory() as directory:
        return extract_crf_tables(train_crf(load_tagged_messages("train", "development"), Path(directory) / "crf"))


def compute_word_accuracy(tagger: Tagger) -> float:
    """Return the percentage of words that `tagger` tags correctly in the messages that `fit_tagger` holds out."""
    messages = load_tagged_messages("test")
    predicted = tagger.tag_sentences([message.sentence for message in messages])
    return 100 * float(
        np.mean(
            [TAGS[index] == tag for tags, message in zip(predicted, messages) for index, tag in zip(tags, message.tags)]
        )
    )
