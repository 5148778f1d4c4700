"""The <name> and <place> slot types."""

import re

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.semantics.dialogue_acts import parse_dialogue_acts
from dashreply.semantics.encoder import TAGGED_SLOTS
from dashreply.slots.gazetteer import Gazetteer
from dashreply.slots.slot_type import (
    GUESS_WEIGHT,
    LEADING_HYPOTHESIS_COUNT,
    Extraction,
    Gazetteers,
    Slot,
    SlotType,
    Span,
    Substitution,
    Vote,
)
from dashreply.slots.spans import (
    ADDRESS_WORDS,
    SlotContext,
    find_abbreviations,
    find_answer_span,
    get_span_text,
    may_extend_name,
    starts_with_name,
)
from dashreply.slots.spelling import find_letter_runs, merge_spelt_letters
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import Sentence
from dashreply.text.written_numbers import write_numbers

_RARE_INSIDE_NAMES = get_word_set("slots", "articles", "particles")
_NUMBERED_WORDS = get_word_set("numbers", "labels", "street_types")
_WORD = re.compile(r"[\w']+")
_PERSON_SEPARATOR = re.compile(r"(,? and |, )")
_HOMOPHONE_SIMILARITY = 0.93  # a gazetteer match below this must be confirmed
_RANK_DECAY, _UNLISTED_WEIGHT = 0.7, 0.25
_OTHER_TAG_PENALTY = 3.0  # in logits


class FreeTextType(SlotType):
    """The base class of the types whose values are any words, found by the encoder's tags and the template."""

    is_free_text, priority = True, 1
    is_place: bool

    def extract(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        gazetteer = extraction.gazetteers.get(self.marker)
        if extraction.rank < LEADING_HYPOTHESIS_COUNT:
            return self._extract_votes(slot, extraction, gazetteer)
        votes = self._extract_votes(slot, extraction, gazetteer) if gazetteer else []
        return [vote for vote in votes if vote.is_listed]

    def extract_answer(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        gazetteer = extraction.gazetteers.get(self.marker)
        merged = merge_spelt_letters(extraction.sentence, [], self.is_place)
        sentence, unmatched_words = merged.sentence, parse_dialogue_acts(extraction.hypothesis.text).unmatched_words
        unmatched_words += set(sentence.words).difference(extraction.sentence.words)
        span = find_answer_span(slot, extraction.template.words, sentence, unmatched_words, self.is_place)
        if (span := _prefer_listed_span(span, sentence, gazetteer)) is None:
            return []
        # A command to the car, such as "turn up the radio", has a particle or an article inside it.
        is_unusual = not _RARE_INSIDE_NAMES.isdisjoint(sentence.words[span.start + 1 : span.end])
        votes = self._build_votes(get_span_text(sentence, span, self.is_place), merged.to_original(span), gazetteer)
        return [vote._replace(is_doubtful=vote.is_doubtful or (is_unusual and not vote.is_listed)) for vote in votes]

    def may_extend_value(self, slot: Slot, extraction: Extraction, span: Span, word_index: int) -> bool:
        if extraction.sentence.words[word_index] in extraction.template.words:
            return False
        return may_extend_name(slot, extraction.sentence, self._get_logits(extraction.token_logits), span, word_index)

    def find_substitutions(self, hypothesis: Hypothesis, gazetteers: Gazetteers) -> list[Substitution]:
        """Return the values that the encoder may not tag: "five guys" if it is listed, "k a r i", "the ER"."""
        sentence, gazetteer = hypothesis.sentence, gazetteers.get(self.marker)
        spans = gazetteer.find_spans(sentence) if gazetteer else []
        spans += [(start, end) for start, (end, _) in find_letter_runs(sentence).items()]
        spans += [(index - 1, index + 1) for index in find_abbreviations(sentence)] if self.is_place else []
        return [Substitution(Span(*span), (self.marker,)) for span in spans]

    def find_framed_span(
        self, slot: Slot, template: Sentence, sentence: Sentence, token_logits: list[list[float]]
    ) -> Span | None:
        """Return the framed span for `slot`, if it starts with a name: "I'll take <name>" has none in "care of it"."""
        merged = merge_spelt_letters(sentence, self._get_logits(token_logits), self.is_place)
        context = SlotContext(slot, template.words, merged.sentence, self.is_place)
        span, is_framed = context.find_best_span(merged.logits, [])
        if span and is_framed and starts_with_name(merged.sentence, span, merged.logits):
            return merged.to_original(span)
        return None

    def _get_logits(self, token_logits: list[list[float]]) -> list[float]:
        tag = TAGGED_SLOTS.index(self.marker)
        # The other tag is weaker evidence: "Sam's" is tagged as a name, and can be a place.
        return [max(logits[tag], logits[1 - tag] - _OTHER_TAG_PENALTY) for logits in token_logits]

    def _extract_votes(self, slot: Slot, extraction: Extraction, gazetteer: Gazetteer | None) -> list[Vote]:
        merged = merge_spelt_letters(extraction.sentence, self._get_logits(extraction.token_logits), self.is_place)
        sentence, used_spans = merged.sentence, [*map(merged.from_original, extraction.used_spans)]
        context = SlotContext(slot, extraction.template.words, sentence, self.is_place)
        span, _ = context.find_best_span(merged.logits, used_spans)
        gap_votes = []
        if gazetteer:
            is_only_slot = sum(other.type is self for other in extraction.slots) == 1
            listed_span = _prefer_listed_span(span, sentence, gazetteer)
            if (
                listed_span
                and not listed_span.overlaps(used_spans)
                and (is_only_slot or context.is_anchored(listed_span))
            ):
                span = listed_span
            if gap := context.find_gap():
                text = get_span_text(sentence, gap, self.is_place)
                gap_votes = _build_listed_votes(text, merged.to_original(gap), gazetteer)
                if _has_homophone(gap_votes) and span and gap.start <= span.start < span.end <= gap.end:
                    span = gap  # the gazetteer is better evidence of the name's boundaries than the tags are
        votes = []
        if span:
            text = get_span_text(sentence, span, self.is_place)
            votes = self._build_votes(text, merged.to_original(span), gazetteer)
            if self.is_place and "," in text and not _has_homophone(votes):  # "Costco, John" may address John
                votes = [vote._replace(is_doubtful=True) for vote in votes]
        if any(vote.is_listed for vote in votes):
            return votes
        return votes + [vote._replace(weight=GUESS_WEIGHT * vote.weight, is_doubtful=True) for vote in gap_votes]

    def _build_votes(self, text: str, span: Span, gazetteer: Gazetteer | None) -> list[Vote]:
        """Return votes for the entries that sound like `text`, and for `text` unless one is a homophone."""
        if not gazetteer:
            return [Vote(self._write_value(text), span)]
        votes = _build_listed_votes(text, span, gazetteer)
        if _has_homophone(votes):
            return votes
        if not self.is_place and _PERSON_SEPARATOR.search(text):
            return _build_group_votes(text, span, gazetteer)
        return [*votes, Vote(self._write_value(text), span, _UNLISTED_WEIGHT)]

    def _write_value(self, text: str) -> str:
        """Return `text` with digits if it is an address or has a label: "120 Oak Street", but "five guys"."""
        words = _WORD.findall(text.lower())
        if not self.is_place or _NUMBERED_WORDS.isdisjoint(words):
            return text
        is_address = text.islower() and not ADDRESS_WORDS.isdisjoint(words[1:]) and FUNCTION_WORDS.isdisjoint(words)
        text = write_numbers(text)
        return _WORD.sub(lambda match: match[0][0].upper() + match[0][1:], text) if is_address else text


class NameType(FreeTextType):
    """One or more people."""

    marker, placeholder, sample_value = "<name>", "someone", "Maria"
    is_place = False

    def prompt(self, slot: Slot, text_before: str) -> str:
        return "who"


class PlaceType(FreeTextType):
    """A location or an address."""

    marker, placeholder, sample_value = "<place>", "somewhere", "Springfield"
    is_place = True

    def prompt(self, slot: Slot, text_before: str) -> str:
        return "which place" if slot.previous_word in ("at", "in", "the") else "where"


def _prefer_listed_span(span: Span | None, sentence: Sentence, gazetteer: Gazetteer | None) -> Span | None:
    """Return the longest span of `sentence` that is an entry of `gazetteer`, unless `span` contains it."""
    listed_spans = gazetteer.find_spans(sentence) if gazetteer else []
    if not listed_spans:
        return span
    start, end = max(listed_spans, key=lambda listed: listed[1] - listed[0])
    return span if span and span.start <= start and end <= span.end else Span(start, end)


def _build_listed_votes(text: str, span: Span, gazetteer: Gazetteer) -> list[Vote]:
    matches = enumerate(gazetteer.find_matches(text))
    return [Vote(name, span, similarity * _RANK_DECAY**rank, is_listed=True) for rank, (name, similarity) in matches]


def _build_group_votes(text: str, span: Span, gazetteer: Gazetteer) -> list[Vote]:
    """Return votes for `text`, which names several people, with each name matched on its own."""
    parts = _PERSON_SEPARATOR.split(text)
    is_doubtful, is_listed = False, True
    for index in range(0, len(parts), 2):
        names = [parts[index]]
        if not _has_homophone(_build_listed_votes(names[0], span, gazetteer)):
            words = names[0].split()  # a recogniser may write no commas: "tessa omar and lee"
            if all(gazetteer.find_matches(word) for word in words):
                names = words
        matches = [_build_listed_votes(name, span, gazetteer) for name in names]
        is_doubtful |= any(len(votes) > 1 or (bool(votes) and not _has_homophone(votes)) for votes in matches)
        is_listed &= all(matches)
        parts[index] = ", ".join(votes[0].value if votes else name for name, votes in zip(names, matches))
    vote = Vote("".join(parts), span, 1.0, is_doubtful, is_listed)
    return [vote, Vote(text, span, _UNLISTED_WEIGHT)] if is_doubtful else [vote]


def _has_homophone(votes: list[Vote]) -> bool:
    return bool(votes) and votes[0].is_listed and votes[0].weight >= _HOMOPHONE_SIMILARITY
