"""Builds the pronouncing dictionary from CMUdict, and learns letter-to-sound rules from it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from dashreply.bundle.tables import StringTable, Tables, hash_text, pack_tables
from dashreply.phonetics.lexicon import LETTER_WINDOWS, PHONES, iter_letter_contexts

_DICTIONARY_SIZE = 20_000
_RULE_TRAINING_SIZE = 30_000
_ALIGNMENT_ITERATIONS = 3

AlignedWords = list[tuple[str, list[bytes]]]  # each word, with zero to two phones per letter


def load_common_words() -> list[tuple[str, bytes]]:
    """Return PocketSphinx's CMUdict entries, in descending order of their probability in its language model."""
    import pocketsphinx

    model = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))
    with open(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"), encoding="utf-8") as lines:  # noqa: PTH123
        entries = [line.split() for line in lines if re.match(r"[a-z][a-z']* ", line)]
    entries.sort(key=lambda entry: -model.prob(entry[:1]))
    return [(word, bytes(PHONES[phone] for phone in phones)) for word, *phones in entries]


def fit_lexicon() -> dict[str, bytes]:
    entries = load_common_words()
    rules = _fit_letter_rules(_align_letters([entry for entry in entries[:_RULE_TRAINING_SIZE] if entry[0].isalpha()]))
    tables = _pack_mapping("words", "phones", dict(entries[:_DICTIONARY_SIZE]))
    tables |= _pack_mapping("contexts", "letter_phones", rules)
    return {"lexicon.msgpack": pack_tables(tables)}


def _pack_mapping(keys_name: str, values_name: str, table: dict[str, bytes]) -> Tables:
    by_key = dict(sorted((hash_text(text), value) for text, value in table.items()))
    return {keys_name: np.array(list(by_key), np.uint32), **StringTable.pack(values_name, by_key.values())}


def _align_letters(entries: list[tuple[str, bytes]]) -> AlignedWords:
    """Align letters to phones by Viterbi training, initialised from the `entries` with one phone per letter."""
    aligned = [(word, [bytes([phone]) for phone in phones]) for word, phones in entries if len(word) == len(phones)]
    for _ in range(_ALIGNMENT_ITERATIONS):
        get_cost = _fit_cost_function(aligned)
        aligned = [(word, path) for word, phones in entries if (path := _find_best_alignment(word, phones, get_cost))]
    return aligned


def _fit_cost_function(aligned: AlignedWords) -> Callable[[str, bytes], float]:
    pair_counts = Counter(pair for word, letter_phones in aligned for pair in zip(word, letter_phones))
    letter_counts = Counter(letter for word, _ in aligned for letter in word)
    costs = {pair: -math.log(count / letter_counts[pair[0]]) for pair, count in pair_counts.items()}
    default_costs = (3.0, 12.0, 9.0)  # by phone count; the first iteration has observed only single phones
    return lambda letter, phones: costs.get((letter, phones), default_costs[len(phones)])


def _find_best_alignment(word: str, phones: bytes, get_cost: Callable[[str, bytes], float]) -> list[bytes] | None:
    paths: dict[int, tuple[float, list[bytes]]] = {0: (0.0, [])}
    for letter in word:
        extended_paths: dict[int, tuple[float, list[bytes]]] = {}
        for start, (path_cost, path) in paths.items():
            for end in range(start, min(start + 2, len(phones)) + 1):
                cost = path_cost + get_cost(letter, phones[start:end])
                if end not in extended_paths or cost < extended_paths[end][0]:
                    extended_paths[end] = cost, [*path, phones[start:end]]
        paths = extended_paths
    return paths[len(phones)][1] if len(phones) in paths else None


def _fit_letter_rules(aligned: AlignedWords) -> dict[str, bytes]:
    """Return the phones of each letter context. A context gets a rule only if it fixes two errors of narrower ones."""
    examples = [
        (list(iter_letter_contexts(word, index)), phones)
        for word, letter_phones in aligned
        for index, phones in enumerate(letter_phones)
    ]
    rules: dict[str, bytes] = {}
    predictions: list[bytes | None] = [None] * len(examples)
    for window in reversed(range(len(LETTER_WINDOWS))):
        counts: defaultdict[str, Counter[bytes]] = defaultdict(Counter)
        correct_counts: Counter[str] = Counter()
        for (contexts, phones), prediction in zip(examples, predictions):
            counts[contexts[window]][phones] += 1
            correct_counts[contexts[window]] += prediction == phones
        for context, phone_counts in counts.items():
            phones, count = phone_counts.most_common(1)[0]
            if count - correct_counts[context] >= 2:
                rules[context] = phones
        predictions = [
            rules.get(contexts[window], prediction) for (contexts, _), prediction in zip(examples, predictions)
        ]
    return rules
