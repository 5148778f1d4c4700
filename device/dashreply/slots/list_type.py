"""The type of the custom slots, whose values come from a list in the bundle."""

import re
from math import exp

from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.semantics.antonyms import ANTONYMS
from dashreply.slots.lattice import Arc, Lattice
from dashreply.slots.slot_type import Extraction, Slot, SlotType, Span, Vote
from dashreply.slots.spans import NON_BOUNDARY_WORDS
from dashreply.text.resources import get_word_set
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import tokenise

_MIN_WORD_SIMILARITY, _MIN_UNANCHORED_SIMILARITY = 0.42, 0.75  # the second, if neither adjacent template word matches
_NEGATIVE_PREFIXES = get_word_set("meaning", "negative_prefixes")
_SKIPPED_WORD_WEIGHT = 0.4  # for each unmatched word before the value, which may be a misrecognised part of another
_TRAILING_ARTICLE, _CONSONANT_SOUND = re.compile(r"\b([Aa]) $"), re.compile(r"(?i)eu|ew|onc?e\b")
_RIVAL_MARGIN = 1.0  # in phones; an inexact match that leads another value by less must be confirmed
_SIMILARITY_SHARPNESS = 4.0  # makes a hypothesis that has the value exactly outvote one that only resembles another


class ListType(SlotType):
    is_normalised = True

    def __init__(self, marker: str) -> None:
        self.marker, self._name = marker, marker[1:-1].replace("_", " ")
        self.placeholder, self.sample_value = f"some {self._name}", self._name

    def extract(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        if not (lattice := extraction.lattice):
            return []
        arcs = lattice.align_template(extraction.template.words).arcs
        if not (arc := arcs.get(slot.word_index)):
            return []
        is_anchored = slot.word_index - 1 in arcs or slot.word_index + 1 in arcs
        if not is_anchored and lattice.compute_word_similarity(arc) < _MIN_UNANCHORED_SIMILARITY:
            return []
        previous_end = max((other.end for other in arcs.values() if other.end <= arc.start), default=arc.start)
        return self._build_votes(lattice, arc, _SKIPPED_WORD_WEIGHT ** (arc.start - previous_end))

    def extract_answer(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        lattice = extraction.lattice
        arcs = lattice.value_arcs.get(self.marker) if lattice else None
        return self._build_votes(lattice, arcs[0], 1) if lattice and arcs else []

    def may_extend_value(self, slot: Slot, extraction: Extraction, span: Span, word_index: int) -> bool:
        word = extraction.sentence.words[word_index]
        return word not in NON_BOUNDARY_WORDS and word not in extraction.template.words

    def has_unlisted_value(self, slot: Slot, extraction: Extraction) -> bool:
        """Return whether the hypothesis has a content word at the position of `slot` that no other slot explains."""
        if not (lattice := extraction.lattice):
            return False
        words, template_words = extraction.sentence.words, extraction.template.words
        arcs = lattice.align_template(template_words).arcs.items()
        start = max((arc.end for index, arc in arcs if index < slot.word_index), default=0)
        end = min((arc.start for index, arc in arcs if index > slot.word_index), default=len(words))
        return any(
            word not in FUNCTION_WORDS
            and word not in template_words
            and not Span(index, index + 1).overlaps(extraction.used_spans)
            for index, word in enumerate(words[start:end], start)
        )

    def format(self, value: str, text_before: str, text_after: str) -> tuple[str, str, str]:
        """An indefinite article before the slot agrees with a value that starts with a, e, i or o."""
        if value[0].lower() in "aeio" and not _CONSONANT_SOUND.match(value):
            text_before = _TRAILING_ARTICLE.sub(r"\1n ", text_before)
        return text_before, value, text_after

    def prompt(self, slot: Slot, text_before: str) -> str:
        return f"which {self._name}"

    def _build_votes(self, lattice: Lattice, best: Arc, scale: float) -> list[Vote]:
        """Return votes for the value of `best`, and for the other values that match its span nearly as well."""
        margin = _RIVAL_MARGIN if best.similarity < 1 else 0
        votes: dict[str, Vote] = {}
        for arc in (best, *lattice.value_arcs[self.marker]):
            if arc.gain < best.gain - margin:
                break
            if arc[:2] == best[:2] and (value := lattice.forms.get_value(arc.form)) not in votes:
                similarity = lattice.compute_word_similarity(arc)
                weight = scale * exp(_SIMILARITY_SHARPNESS * (arc.similarity - 1))
                if similarity >= _MIN_WORD_SIMILARITY and not _is_opposite(lattice, arc):
                    span = Span(arc.start, arc.end)
                    votes[value] = Vote(value, span, weight, is_listed=True, is_approximate=similarity < 1)
        return [*votes.values()]


def _is_opposite(lattice: Lattice, arc: Arc) -> bool:
    """Return whether the span of `arc` has an antonym of a word of its form, or differs by a negative prefix."""
    words = lattice.sentence.words
    if arc.start and words[arc.start - 1] in _NEGATIVE_PREFIXES and words[arc.start - 1] not in FUNCTION_WORDS:
        return True  # "non dairy"
    if lattice.compute_word_similarity(arc) >= 1:
        return False
    actual, expected = set(words[arc.start : arc.end]), set(tokenise(lattice.forms.get_form(arc.form)).words)
    return any(_negates(a, b) or _negates(b, a) for a in actual - expected for b in expected - actual) or any(
        word in _NEGATIVE_PREFIXES for word in (actual ^ expected) - FUNCTION_WORDS
    )


def _negates(word: str, other: str) -> bool:
    roots = [word.removeprefix(prefix) for prefix in _NEGATIVE_PREFIXES if word.startswith(prefix)]
    return other in ANTONYMS.get(word, ()) or stem_word(other) in map(stem_word, filter(None, roots))
