"""The lists of the custom slots, and the phonetic search for their values in an N-best list."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from dashreply.bundle.tables import Array, StringTable, Tables
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.phonetics.confusions import Confusions
from dashreply.phonetics.lexicon import PHONE_CODES, Lexicon
from dashreply.phonetics.spotting import PhoneSpotter
from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.slots.lattice import Arc, Lattice
from dashreply.text.tokeniser import NUMBER, Sentence, tokenise

LISTS_SECTION = "slots"  # absent from a bundle without custom slots
MAX_VALUE_PHONES = 64

_MAX_CANDIDATES, _MIN_CANDIDATES_PER_LIST = 48, 12  # spoken forms that the bigram index passes to the alignment
_BIGRAM_SMOOTHING = 0.5  # favours the longer of two forms that match in full
_MIN_SIMILARITY = 0.25
_CHANCE_GAIN, _CHANCE_GAIN_PER_PHONE = 1.0, 0.2  # what a form may score on unrelated words
_OMISSION_SIMILARITY = 0.6  # of a span that lacks only function words of a form: "the porch" for "on the porch"
_MAX_INEXACT_SIMILARITY = 0.99  # 1 means that the form was said word for word
_SYMBOLS = ("&", "%", "@")
_MAX_ARCS_PER_LIST = 8  # in one hypothesis


class ListValue(NamedTuple):
    text: str
    aliases: tuple[str, ...] = ()


SlotLists = Mapping[str, Sequence[ListValue]]  # keyed by slot marker


def pronounce_words(sentence: Sentence, lexicon: Lexicon) -> list[bytes]:
    """Return the phones of each word of `sentence`. A number has the same phones however it was spoken or written."""
    numbers = iter(sentence.numbers)
    forms = [
        (number.amount or number.clock or "") if word == NUMBER and (number := next(numbers)) else written
        for word, written in zip(sentence.words, sentence.written)
    ]
    return [lexicon.pronounce(word if form in _SYMBOLS else form) for word, form in zip(sentence.words, forms)]


def build_list_tables(slot_lists: SlotLists, lexicon: Lexicon) -> Tables:
    """Return the tables of a `ValueLists`. A form is a value or an alias; those of one list are consecutive."""
    forms: list[tuple[int, str]] = []  # each with the index of the form that is its value
    for value in chain.from_iterable(slot_lists.values()):
        forms += [(len(forms), form) for form in (value.text, *value.aliases)]
    phones = [b"".join(pronounce_words(tokenise(form), lexicon))[:MAX_VALUE_PHONES] for _, form in forms]
    bigrams = [_extract_bigrams(form_phones) for form_phones in phones]
    keys, counts = np.concatenate(bigrams), [*map(len, bigrams)]
    order = keys.argsort(kind="stable")
    form_counts = [sum(1 + len(value.aliases) for value in slot_values) for slot_values in slot_lists.values()]
    return {
        "markers": [*slot_lists],
        "form_offsets": [0, *accumulate(form_counts)],
        **StringTable.pack("forms", (form for _, form in forms)),
        **StringTable.pack("phones", phones),
        "value_forms": np.array([index for index, _ in forms], np.int32),
        "bigram_counts": np.array(counts, np.uint8),
        "posting_offsets": keys[order].searchsorted(np.arange(PHONE_CODES**2 + 1)).astype(np.int32),
        "postings": np.arange(len(forms), dtype=np.int32).repeat(counts)[order],
    }


def read_list_tables(tables: Tables) -> dict[str, list[ListValue]]:
    """Return the lists that `build_list_tables` was given."""
    forms, value_forms = StringTable(tables, "forms"), tables["value_forms"].tolist()
    slot_lists = {}
    for marker, (start, end) in zip(tables["markers"], pairwise(tables["form_offsets"])):
        offsets = [*sorted(set(value_forms[start:end])), end]
        slot_lists[marker] = [
            ListValue(forms[first], tuple(forms[index] for index in range(first + 1, last)))
            for first, last in pairwise(offsets)
        ]
    return slot_lists


class ValueLists:
    """An inverted index of phone bigrams selects a few forms, so that the time hardly depends on the lists' sizes."""

    def __init__(self, tables: Tables, lexicon: Lexicon, confusions: Confusions) -> None:
        self.markers: list[str] = tables["markers"]
        self._form_ranges = [*pairwise(tables["form_offsets"])]
        self._forms, self._phones = StringTable(tables, "forms"), StringTable(tables, "phones")
        self._value_forms: memoryview = tables["value_forms"].data  # for each form, the form that is its value
        self._divisors: Array = tables["bigram_counts"] + np.float32(_BIGRAM_SMOOTHING)
        self._posting_offsets, self._postings = tables["posting_offsets"], tables["postings"]
        self._lexicon, self._confusions, self._spotter = lexicon, confusions, PhoneSpotter(confusions)

    def get_forms(self, marker: str) -> range:
        """Return the indices of the values and aliases of the list for `marker`."""
        return range(*self._form_ranges[self.markers.index(marker)])

    def get_form(self, form: int) -> str:
        return self._forms[form]

    def build_lattices(self, hypotheses: Sequence[Hypothesis]) -> list[Lattice]:
        """Return, for each of `hypotheses`, the spans that sound like a listed value."""
        word_phones = [pronounce_words(hypothesis.sentence, self._lexicon) for hypothesis in hypotheses]
        candidates = self._select_forms([b"".join(phones) for phones in word_phones])
        patterns = [self._phones.raw(form) for _, form in candidates]
        arcs: list[dict[str, list[Arc]]] = [{} for _ in hypotheses]
        for pattern_index, rank, start, end, gain in self._spotter.find_matches(patterns, word_phones, _MIN_SIMILARITY):
            marker, form = candidates[pattern_index]
            marker_arcs, similarity = arcs[rank].setdefault(marker, []), gain / len(patterns[pattern_index])
            if len(marker_arcs) < _MAX_ARCS_PER_LIST or similarity >= 1:
                chance_gain = _CHANCE_GAIN + _CHANCE_GAIN_PER_PHONE * len(patterns[pattern_index])
                marker_arcs.append(Arc(start, end, gain - chance_gain, form, similarity))
        return [
            Lattice(hypothesis.sentence, phones, hypothesis_arcs, self)
            for hypothesis, phones, hypothesis_arcs in zip(hypotheses, word_phones, arcs)
        ]

    def get_value(self, form: int) -> str:
        """Return the value, as it is listed, that `form` is a spoken form of."""
        return self._forms[self._value_forms[form]]

    def compare_words(self, form: int, sentence: Sentence, word_phones: list[bytes], start: int, end: int) -> float:
        """Return the similarity of the words that only `form` has and those that only a span of `sentence` has.

        If both have such content words, function words are ignored: they would make any two phrases seem alike.
        """
        form_sentence = tokenise(self._forms[form])
        expected = [*zip(form_sentence.words, pronounce_words(form_sentence, self._lexicon))]
        actual = [*zip(sentence.words[start:end], word_phones[start:end])]
        if _join_phones(expected) == _join_phones(actual) or _join_letters(expected) == _join_letters(actual) != "":
            return 1.0
        shared = {phones for _, phones in expected} & {phones for _, phones in actual}
        differences = [[token for token in tokens if token[1] not in shared] for tokens in (expected, actual)]
        contents = [[token for token in tokens if token[0] not in FUNCTION_WORDS] for tokens in differences]
        if not contents[0] and not differences[1]:
            return _OMISSION_SIMILARITY
        similarity = self._confusions.compute_similarity(*map(_join_phones, contents if all(contents) else differences))
        return min(similarity, _MAX_INEXACT_SIMILARITY)

    def _select_forms(self, hypothesis_phones: Sequence[bytes]) -> list[tuple[str, int]]:
        """Return the marker and index of each list's forms with the largest fraction of bigrams in the hypotheses."""
        keys = _extract_bigrams(b"\0".join(hypothesis_phones))
        starts = self._posting_offsets.take(keys)
        counts = self._posting_offsets.take(keys + 1) - starts
        ends = counts.cumsum()
        postings = self._postings.take((starts + counts - ends).repeat(counts) + np.arange(ends[-1]))
        scores = np.bincount(postings, minlength=len(self._divisors)) / self._divisors
        quota, selected = max(_MAX_CANDIDATES // len(self.markers), _MIN_CANDIDATES_PER_LIST), []
        for marker, (start, end) in zip(self.markers, self._form_ranges):
            count = min(quota, end - start)
            selected += [(marker, start + index) for index in scores[start:end].argpartition(-count)[-count:].tolist()]
        selected.sort(key=lambda candidate: (-scores[candidate[1]], candidate[1]))
        return selected[:_MAX_CANDIDATES]


def _join_phones(tokens: Sequence[tuple[str, bytes]]) -> bytes:
    return b"".join([phones for _, phones in tokens])


def _join_letters(tokens: Sequence[tuple[str, bytes]]) -> str:
    """Return the words of `tokens` without breaks, or "" if one is a number: "south hampton" gives "southampton"."""
    words = [word for word, _ in tokens]
    joined = "".join(word.removeprefix(previous[-1:]) for previous, word in pairwise(["", *words]))
    return "" if NUMBER in words else joined


def _extract_bigrams(phones: bytes) -> Array:
    """Return the sorted, distinct keys of the phone bigrams of `phones`; a single phone is paired with itself."""
    pairs = pairwise(phones) if len(phones) > 1 else [(sum(phones), sum(phones))]
    return np.array(sorted({first * PHONE_CODES + second for first, second in pairs}), np.int32)
