"""A reply template: its slots, and its text once they are filled."""

from collections.abc import Sequence

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.slots.list_type import ListType
from dashreply.slots.registry import get_slot_type, is_opaque
from dashreply.slots.slot_type import Slot
from dashreply.slots.value_lists import ValueLists
from dashreply.text.numerals import SLOT_NUMBERS
from dashreply.text.tokeniser import NUMBER, SLOT, Sentence, tokenise


class Template:
    """A text without slots is tokenised on first use, because most candidates never need it."""

    __slots__ = ("_analysis", "slots", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._analysis: SentenceAnalysis | None = None
        self.slots = _parse_slots(self.sentence) if "<" in text else []

    @property
    def analysis(self) -> SentenceAnalysis:
        self._analysis = analysis = self._analysis or SentenceAnalysis(tokenise(self.text))
        return analysis

    @property
    def sentence(self) -> Sentence:
        return self.analysis.sentence

    @property
    def has_custom_slot(self) -> bool:
        return any(isinstance(slot.type, ListType) for slot in self.slots)

    def render(self, values: Sequence[str | None]) -> str:
        """Return the reply with `values` in its slots or, if one is None, the question that asks for the first such."""
        if not self.slots:
            return self.text
        text, *segments = SLOT.split(self.text)
        missing_index = values.index(None) if None in values else None
        for index, (slot, value, segment) in enumerate(zip(self.slots, values, segments)):
            if value is None:
                value = slot.type.prompt(slot, text) if index == missing_index else slot.type.placeholder
                text = text.rstrip("$£€")
            else:
                text, value, segment = slot.type.format(value, text, segment)
            text += (value if text else value[:1].upper() + value[1:]) + segment
        return text if missing_index is None else text.rstrip(" .!?") + "?"


def get_sample_value(marker: str, value_lists: ValueLists | None) -> str:
    """Return the value that stands for the slot `marker` in the encoder's input."""
    if value_lists and marker in value_lists.markers:
        return value_lists.get_form(value_lists.get_forms(marker)[0])
    return get_slot_type(marker).sample_value


def fill_opaque_slots(text: str, value_lists: ValueLists | None) -> str:
    """Return `text` with a sample value in each slot whose marker the encoder was not trained on."""
    return SLOT.sub(lambda match: get_sample_value(match[0], value_lists) if is_opaque(match[0]) else match[0], text)


def _parse_slots(sentence: Sentence) -> list[Slot]:
    slots, numbers, words = [], iter(sentence.numbers), ("", *sentence.words, "")
    for index, (previous_word, word, next_word) in enumerate(zip(words, words[1:], words[2:])):
        if word == NUMBER and (number := next(numbers)).is_slot:
            marker = sentence.written[index]
            if SLOT_NUMBERS[marker].unit:  # the tokeniser added the unit as a word
                next_word = words[index + 3]
            implies_minutes = marker == "<d>" and previous_word == "in" and not next_word  # "Back in <d>."
            unit = number.unit or ("minutes" if implies_minutes else "")
            slots.append(Slot(get_slot_type(marker), index, previous_word, next_word, unit))
        elif word[0] == "<":
            slots.append(Slot(get_slot_type(word), index, previous_word, next_word))
    return slots
