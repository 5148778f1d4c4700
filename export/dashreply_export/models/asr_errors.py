"""Simulates recognition errors on text, from learned confusions, similar-sounding words and phonetic spelling."""

import re
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import StringTable
from dashreply.phonetics.lexicon import GAP, PHONE_CLASSES, PHONE_CODES, PHONES, Lexicon

_WORD = re.compile(r"<\w+>|\w+(?:[':]\w+)*")
_SPELLINGS = {
    PHONES[phone]: spellings
    for phone, *spellings in map(
        str.split, (Path(__file__).parents[1] / "data/spellings.tsv").read_text("utf-8").splitlines()[1:]
    )
}
_SPAN_LENGTHS = (1, 1, 1, 2, 2, 3)  # the lengths of word spans that are corrupted together and then resegmented
_RESAMPLING_PROBABILITY = 0.6  # that a phone of such a span is resampled from the confusion counts
_INSERTION_FRACTION = 0.15  # inserted words, as a fraction of all errors
_MAX_WORD_LENGTH = 8  # phones
_MAX_WORDS_PER_CLASS_SEQUENCE = 12


def split_spoken_words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


class AsrErrorSimulator:
    def __init__(self, models: Sections) -> None:
        tables = models.tables("mishearing")
        self._lexicon = Lexicon(models.tables("lexicon"))
        counts = tables["phone_counts"]
        self._cumulative_confusions = np.cumsum(counts, 1).tolist()
        self._phone_odds = np.exp(models.tables("confusions")["phone_odds"] - 2).tolist()
        self._phrases: dict[str, tuple[list[str], list[int]]] = {}
        for reference, *alternatives in (line.split("|") for line in StringTable(tables, "phrases")[0].split("\n")):
            fields = [alternative.partition(" ") for alternative in alternatives]
            self._phrases[reference] = (
                [hypothesis for _, _, hypothesis in fields],
                list(accumulate(int(count) for count, _, _ in fields)),
            )
        self._words_by_classes: defaultdict[bytes, list[tuple[str, bytes, float]]] = defaultdict(list)
        for rank, word in enumerate(StringTable(tables, "words")[0].split(), 10):
            phones = self._lexicon.pronounce(word)
            if (
                len(similar_words := self._words_by_classes[phones.translate(PHONE_CLASSES)])
                < _MAX_WORDS_PER_CLASS_SEQUENCE
            ):
                similar_words.append((word, phones, rank**-0.7))

    def simulate_hypothesis(self, text: str, error_rate: float, rng: Random) -> str:
        """Return one hypothesis for `text` with a word error rate of about `error_rate`."""
        return self.simulate_nbest(text, error_rate, rng, 1)[0]

    def simulate_nbest(self, text: str, error_rate: float, rng: Random, count: int = 5) -> list[str]:
        """Return up to `count` hypotheses that differ in the same spans, whose alternatives may include the truth."""
        words, spans, index = split_spoken_words(text), [], 0
        while index < len(words):
            if rng.random() < error_rate * _INSERTION_FRACTION:
                spans.append([self._sample_confusion("", rng), ""])
            length = rng.choice(_SPAN_LENGTHS) if (is_error := rng.random() < error_rate * 0.7) else 1
            reference = words[index : index + length]
            index += length
            if any(word[0] == "<" for word in reference) or not (is_error or (count > 1 and rng.random() < 0.15)):
                spans.append([" ".join(reference)])
                continue
            alternatives = [self._corrupt_span(reference, rng) for _ in range(min(count, 2))]
            if not is_error or rng.random() < 0.35:
                alternatives.insert(rng.randint(1, 2) if is_error else 0, " ".join(reference))
            spans.append(alternatives)
        paths = [[alternatives[0] for alternatives in spans]]
        paths += [[rng.choice(span) if rng.random() < 0.6 else span[0] for span in spans] for _ in range(2 * count - 2)]
        return list(dict.fromkeys(" ".join(filter(None, path)) for path in paths))[:count]

    def spell_phonetically(self, text: str, error_rate: float, rng: Random) -> str:
        """Return `text` with about `error_rate` of its words spelt from their phones, as in "tomoro nite"."""
        pieces = []
        for word in split_spoken_words(text):
            if word[0] != "<" and rng.random() < error_rate:
                word = "".join(rng.choice(_SPELLINGS[phone]) for phone in self._corrupt_phones([word], rng))
            pieces += [word, "" if rng.random() < error_rate / 8 else " "]
        return "".join(pieces).strip()

    def _corrupt_span(self, reference: list[str], rng: Random) -> str:
        phrase = " ".join(reference)
        if phrase in self._phrases and rng.random() < len(self._phrases[phrase][0]) / 16:
            return self._sample_confusion(phrase, rng)
        phones, words = self._corrupt_phones(reference, rng), []
        while phones:
            word, length = self._sample_word(phones, rng)
            words += [word] if word else []
            phones = phones[length:]
        return " ".join(words)

    def _sample_confusion(self, phrase: str, rng: Random) -> str:
        alternatives, cumulative_counts = self._phrases[phrase]
        return rng.choices(alternatives, cum_weights=cumulative_counts)[0]

    def _corrupt_phones(self, words: list[str], rng: Random) -> bytes:
        codes = range(PHONE_CODES)
        phones = b"".join(map(self._lexicon.pronounce, words))
        sampled = (
            rng.choices(codes, cum_weights=self._cumulative_confusions[phone])[0]
            if rng.random() < _RESAMPLING_PROBABILITY
            else phone
            for phone in phones
        )
        return bytes(phone for phone in sampled if phone != GAP)

    def _sample_word(self, phones: bytes, rng: Random) -> tuple[str, int]:
        """Sample a common word that matches a prefix of `phones`. Return it and the length of that prefix."""
        classes = phones.translate(PHONE_CLASSES)
        alternatives, weights = [("", 1)], [1e-4]
        for length in range(2, min(len(phones), _MAX_WORD_LENGTH) + 1):
            for word, word_phones, weight in self._words_by_classes.get(classes[:length], ()):
                for source, target in zip(phones, word_phones):
                    weight *= self._phone_odds[source][target]
                alternatives.append((word, length))
                weights.append(weight * (1 if len(phones) - length != 1 else 0.3))
        return rng.choices(alternatives, weights)[0]
