"""Aligns the numbers of a hypothesis with the numeric slots of a template, by the words around each."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from dashreply.semantics.dialogue_acts import parse_dialogue_acts
from dashreply.slots.slot_type import GUESS_WEIGHT, Extraction, Slot, SlotType, Span, Vote
from dashreply.text.codes import parse_letter
from dashreply.text.numerals import HEDGES, ORDINALS, VALUES, Number, parse_homophone
from dashreply.text.resources import ENGLISH, get_word_set
from dashreply.text.tokeniser import NUMBER, Sentence

MAX_FILLED_SLOTS = 12  # by one utterance, because alignment takes quadratic time

_PREPOSITION_SENSES = {word: set(senses.split()) for word, senses in ENGLISH["meaning"]["before_number"].items()}
_PREPOSITIONS = get_word_set("numbers", "before_clock") | {"in"}
_VALUE_MODIFIERS = get_word_set("numbers", "value_modifiers").union(VALUES, ORDINALS)


class NumberMention(NamedTuple):
    """A number in a sentence, with the adjacent words."""

    number: Number
    span: Span  # includes an adjacent unit
    previous_word: str
    next_word: str


class NumericType(SlotType):
    """The base class of the types whose values come from the number grammar."""

    is_numeric, priority = True, 2

    @abstractmethod
    def convert_number(self, slot: Slot, template: Sentence, mention: NumberMention) -> list[Vote]:
        """Return the readings of `mention` as a value for `slot` of `template`, best first."""

    @abstractmethod
    def accepts_context(self, slot: Slot, mention: NumberMention) -> bool:
        """Return whether the words around an ambiguous `mention` allow this type's reading of it."""

    def extract(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        template, sentence = extraction.template, extraction.sentence
        if extraction.number_votes is None:
            extraction.number_votes = align_numbers(template, extraction.slots, sentence, extraction.reserved_spans)
        if votes := extraction.number_votes.get(slot):
            return votes
        mention = _find_homophone(slot, sentence)
        votes = _convert_mention(self, slot, template, mention) if mention else []
        return [vote._replace(weight=GUESS_WEIGHT) for vote in votes]

    def extract_answer(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        words, mentions = extraction.sentence.words, _find_mentions(extraction.sentence)
        number = parse_homophone(words[0]) if len(words) == 1 else None
        if number and not parse_dialogue_acts(extraction.hypothesis.text).acts:
            mentions = [NumberMention(number, Span(0, 1), "", "")]
        readings = (_convert_mention(self, slot, extraction.template, mention) for mention in mentions)
        return next(filter(None, readings), [])

    def may_extend_value(self, slot: Slot, extraction: Extraction, span: Span, word_index: int) -> bool:
        sentence = extraction.sentence
        word, written = sentence.words[word_index], sentence.written[word_index]
        if word in ("a", "i"):  # "gate twelve a"
            return word_index == span.end == len(sentence.words) - 1 or (written == "A" and word_index > 0)
        if word == "oh":  # before a quantity, it is an interjection
            return not slot.unit
        is_abbreviation = len(written) <= 3 and written.isupper() and word != "okay" and "'" not in written
        is_abbreviation = is_abbreviation and not "".join(sentence.written).isupper()
        return word in _VALUE_MODIFIERS or is_abbreviation or bool(parse_letter((word, written)))


def align_numbers(
    template: Sentence, slots: Sequence[Slot], sentence: Sentence, reserved_spans: Sequence[Span] = ()
) -> dict[Slot, list[Vote]]:
    """Return the votes of `sentence` for the numeric `slots` of `template`, assigning the best-scoring pair first."""
    slots = slots[:MAX_FILLED_SLOTS]
    numeric_slots = [(slot, slot.type) for slot in slots if isinstance(slot.type, NumericType)]
    if not numeric_slots or not sentence.numbers:
        return {}
    mentions = [m for m in _find_mentions(sentence, len(numeric_slots)) if not m.span.overlaps(reserved_spans)]
    for fixed in _find_mentions(template) if len(template.numbers) > len(numeric_slots) else ():
        matching = [m for m in mentions if _have_same_value(m, fixed) or _have_same_position(fixed, m, slots)]
        if matching and not fixed.number.is_slot:  # in "table for 2 at <time>", the 2 fills no slot
            mentions.remove(max(matching, key=lambda mention: mention.previous_word == fixed.previous_word))
    pairs = [
        (-_score_pair(slot, mention), slot_index, mention_index, votes)
        for slot_index, (slot, slot_type) in enumerate(numeric_slots)
        for mention_index, mention in enumerate(mentions)
        if (_is_unambiguous(slot, mention) or slot_type.accepts_context(slot, mention))
        and (votes := _convert_mention(slot_type, slot, template, mention))
    ]
    votes_by_slot: dict[Slot, list[Vote]] = {}
    used_mentions = set()
    for _, slot_index, mention_index, votes in sorted(pairs):
        if (slot := numeric_slots[slot_index][0]) not in votes_by_slot and mention_index not in used_mentions:
            votes_by_slot[slot] = votes
            used_mentions.add(mention_index)
    return votes_by_slot


def has_fixed_number_conflict(template: Sentence, slots: Sequence[Slot], sentence: Sentence) -> bool:
    """Return whether `sentence` has another number at the position of a fixed one: "6 at 2" for "2 at <time>"."""
    mentions = _find_mentions(sentence)
    for fixed in _find_mentions(template):
        aligned = [] if fixed.number.is_slot else [m for m in mentions if _have_same_position(fixed, m, slots)]
        if aligned and not any(_have_same_value(fixed, mention) for mention in aligned):
            return True
    return False


def has_preposition_conflict(slot: Slot, sentence: Sentence) -> bool:
    """Return whether every number of `sentence` follows a preposition of another sense: "after six", "at <time>"."""
    senses = _PREPOSITION_SENSES.get(slot.previous_word)
    if not senses or not sentence.numbers or not slot.type.is_numeric:
        return False
    return all(senses.isdisjoint(_PREPOSITION_SENSES.get(m.previous_word, senses)) for m in _find_mentions(sentence))


def _convert_mention(slot_type: NumericType, slot: Slot, template: Sentence, mention: NumberMention) -> list[Vote]:
    votes = [] if mention.number.is_slot else slot_type.convert_number(slot, template, mention)
    return [vote._replace(is_doubtful=True) for vote in votes] if mention.number.doubtful else votes


def _find_mentions(sentence: Sentence, slot_count: int = 0) -> list[NumberMention]:
    """Return the numbers of `sentence`. A range is split in two if `slot_count` exceeds the number count."""
    words, mentions, index = ("", *sentence.words, ""), [], 0
    for number in sentence.numbers[: 2 * MAX_FILLED_SLOTS]:
        index = words.index(NUMBER, index + 1)
        is_hedged = words[index - 1] in HEDGES and words[index - 2] in _PREPOSITIONS  # "at about five"
        previous_word, next_word = words[index - 1 - is_hedged], words[index + 1]
        span = Span(index - 1, index + (next_word == number.unit != ""))
        if slot_count > len(sentence.numbers) and number.amount and " to " in number.amount:
            low, high = (_parse_range_bound(bound, number) for bound in number.amount.split(" to "))
            mentions += [NumberMention(low, span, previous_word, "to"), NumberMention(high, span, "to", next_word)]
        else:
            mentions.append(NumberMention(number, span, previous_word, next_word))
    return mentions


def _parse_range_bound(digits: str, number: Number) -> Number:
    clock = f"{digits}:00" if not number.unit and 1 <= int(digits) <= 23 else None
    return Number(digits, clock, number.unit, number.doubtful)


def _have_same_value(left: NumberMention, right: NumberMention) -> bool:
    return left.number[:2] == right.number[:2]


def _have_same_position(fixed: NumberMention, mention: NumberMention, slots: Sequence[Slot]) -> bool:
    if fixed.previous_word != mention.previous_word:
        return False
    is_unique = all(slot.previous_word != fixed.previous_word for slot in slots[:MAX_FILLED_SLOTS])
    return fixed.next_word == mention.next_word or (is_unique and not mention.next_word)


def _is_unambiguous(slot: Slot, mention: NumberMention) -> bool:
    number = mention.number
    return mention.previous_word == slot.previous_word or bool(number.unit) or not (number.amount and number.clock)


def _score_pair(slot: Slot, mention: NumberMention) -> int:
    number = mention.number
    has_one_reading = number.amount is None or number.clock is None
    context_score = 2 * (slot.previous_word == mention.previous_word) + (slot.next_word == mention.next_word)
    return 3 * bool(slot.unit and number.unit) + context_score + has_one_reading


def _find_homophone(slot: Slot, sentence: Sentence) -> NumberMention | None:
    """Return the number that the word at the position of `slot` sounds like: "get for tickets", "see you at ate"."""
    words = ("", *sentence.words, "")
    for index, (previous_word, word, next_word) in enumerate(zip(words, words[1:], words[2:])):
        is_aligned = previous_word == slot.previous_word and slot.next_word in (next_word, next_word + "s")
        if is_aligned and (number := parse_homophone(word)):
            return NumberMention(number, Span(index, index + 1), previous_word, next_word)
    return None
