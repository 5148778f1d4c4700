"""Builds the student's training examples, randomly filling slots and adding recognition errors."""

import re
from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, hash_text
from dashreply.phonetics.lexicon import Lexicon
from dashreply.semantics.encoder import MAX_TOKENS, TAGGED_SLOTS, align_tokens, build_encoder_input, get_embedding_rows
from dashreply.text.tokeniser import tokenise
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training import replies
from dashreply_training.datasets.slot_values import LEAD_INS, fill_template

IGNORED_TAG = -1  # excluded from the tagging loss

_VOCABULARY_SIZE = 9_000
_TAGGED_SLOT = re.compile(f"({'|'.join(TAGGED_SLOTS)})")

Segment = tuple[str, int]  # a substring, and the tag of its words


class Example(NamedTuple):
    word_ids: list[int]  # indices into ExampleBuilder.embedding_rows
    alternative_ids: list[int]  # for each word, the word of another hypothesis that it is interpolated with
    tags: list[int]  # for each word: 0, 1 + its slot's index in TAGGED_SLOTS, or IGNORED_TAG
    error_flags: list[bool]  # for each word, whether it is a recognition error


def build_vocabulary(reply_texts: Iterable[str], other_texts: Iterable[str]) -> tuple[Array, list[str]]:
    """Return the sorted keys of the words that get an embedding row, and a list of rare words."""
    counts = Counter(word for text in other_texts for word in tokenise(text).words)
    for text in reply_texts:
        counts.update(tokenise(text).words * 4)
    ranked_words = ["?", ".", *(word for word, _ in counts.most_common())]
    rare_words = [word for word in ranked_words[_VOCABULARY_SIZE // 2 :] if word.isalpha()]
    return np.unique(np.array([hash_text(word) for word in ranked_words[:_VOCABULARY_SIZE]], np.uint32)), rare_words


class ExampleBuilder:
    def __init__(self, models: Sections, vocabulary: Array, rare_words: list[str], rng: Random) -> None:
        self._lexicon, self._simulator = Lexicon(models.tables("lexicon")), AsrErrorSimulator(models)
        self._vocabulary, self._rare_words, self._rng = vocabulary.data, rare_words, rng
        self._word_ids: dict[tuple[str, str], int] = {}
        places = (replies.CORPUS_DIRECTORY / "places.txt").read_text("utf-8")
        self._place_words = set(tokenise(places).words) - {"the", "my"}
        self.embedding_rows: list[list[int]] = [[]]  # by word id; id 0 is padding

    def sample_reply_example(self, template: str) -> Example:
        """Return `template` as written, with filled slots, with simulated errors, or as a real N-best list."""
        rng, draw = self._rng, self._rng.random()
        if draw < 0.2:
            return self.build_example([(template, IGNORED_TAG)])
        rows = replies.load_nbest_lists().get(template)
        if draw > 0.7 and rows and (row := rng.choice(rows))["hypotheses"]:
            return self._align_hypotheses([item["text"] for item in rng.choices(row["hypotheses"], k=2)], row["said"])
        segments = [self._fill_segment(part) for part in _TAGGED_SLOT.split(template) if part]
        if rng.random() < 0.15:
            segments.insert(0, (rng.choice(LEAD_INS) + " ", 0))
        if draw < 0.36:
            return self.build_example(segments)
        if draw < 0.65 or _TAGGED_SLOT.search(template):
            return self.build_example(self._add_errors(segments, template), segments)
        transcript = "".join(text for text, _ in segments)
        hypotheses = self._simulator.simulate_nbest(transcript, rng.uniform(0.15, 0.6), rng, 2)
        return self._align_hypotheses(hypotheses, transcript, tag=0)

    def sample_general_example(self, text: str) -> Example:
        """Return `text`, which has no slots, as written or with simulated errors."""
        segments = [(text, IGNORED_TAG)]
        if self._rng.random() < 0.8:
            return self.build_example(segments)
        return self.build_example(self._add_errors(segments, text), segments)

    def build_example(self, segments: list[Segment], reference: list[Segment] | None = None) -> Example:
        """Return the example for `segments`. Words that are missing from `reference` are flagged as errors."""
        text, tags = "", list[int]()
        for segment_text, tag in segments:
            text += segment_text
            sentence = tokenise(text)
            tags += [tag] * (len(sentence.words) - len(tags))
        words, written = build_encoder_input(sentence)
        tags = [*tags[: min(len(sentence.words), MAX_TOKENS - 1)], IGNORED_TAG]
        # "The station" is a place even in a template with no slot, so it is not a negative example.
        tags = [IGNORED_TAG if not tag and word in self._place_words else tag for word, tag in zip(words, tags)]
        reference_words = tokenise("".join(part for part, _ in reference)).words if reference else words
        error_flags = [word not in reference_words for word in words[:-1]] + [False]
        word_ids = [self._intern_word(word, form.lower()) for word, form in zip(words, written)]
        return Example(word_ids, word_ids, tags, error_flags)

    def _align_hypotheses(self, hypotheses: list[str], transcript: str, tag: int = IGNORED_TAG) -> Example:
        """Return the longest of `hypotheses` with the shortest aligned to it, as the runtime aligns a list."""
        examples = [self.build_example([(text, tag)], [(transcript, tag)]) for text in dict.fromkeys(hypotheses)]
        examples.sort(key=lambda example: -len(example.word_ids))
        longest, shortest = examples[0], examples[-1]
        indices = align_tokens(longest.word_ids, shortest.word_ids)
        return longest._replace(
            alternative_ids=[
                shortest.word_ids[index] if index >= 0 else word_id for word_id, index in zip(longest.word_ids, indices)
            ]
        )

    def _fill_segment(self, part: str) -> Segment:
        """Return `part`, a tagged slot or the text between two, with its slots filled."""
        if part not in TAGGED_SLOTS:
            return fill_template(part, self._rng)[0] if "<" in part else part, 0
        value = fill_template(part, self._rng)[0]
        if self._rng.random() < 0.4:  # so that the tags generalise beyond the corpus's short lists of values
            value = re.sub(r"\w+(?<!the)", lambda _: self._rng.choice(self._rare_words), value, count=1)
        if part == "<name>" and self._rng.random() < 0.15:  # a surname
            value += " " + self._rng.choice(self._rare_words)
        return value, 1 + TAGGED_SLOTS.index(part)

    def _add_errors(self, segments: list[Segment], source_text: str) -> list[Segment]:
        """Return `segments` with simulated recognition errors, and sometimes the question mark of `source_text`."""
        rng = self._rng
        corrupt = self._simulator.spell_phonetically if rng.random() < 0.15 else self._simulator.simulate_hypothesis
        error_rate = rng.uniform(0.1, 0.55)
        corrupted = [(corrupt(text, error_rate, rng) + " ", tag) for text, tag in segments]
        return [*corrupted, ("?", 0)] if "?" in source_text and rng.random() < 0.4 else corrupted

    def _intern_word(self, word: str, written: str) -> int:
        if (word, written) not in self._word_ids:
            self._word_ids[word, written] = len(self.embedding_rows)
            self.embedding_rows.append(get_embedding_rows(word, self._lexicon.pronounce(written), self._vocabulary))
        return self._word_ids[word, written]
