"""The `SlotType` protocol, and the records that its methods exchange."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.slots.gazetteer import Gazetteer
from dashreply.slots.lattice import Lattice
from dashreply.text.tokeniser import Sentence

Gazetteers = Mapping[str, Gazetteer]  # keyed by slot marker

LEADING_HYPOTHESIS_COUNT = 2  # a value is agreed if this many top hypotheses vote for it alone
GUESS_WEIGHT = 0.5


class Span(NamedTuple):
    """A half-open range of word indices in a hypothesis."""

    start: int
    end: int

    def overlaps(self, others: Sequence[Span]) -> bool:
        return any(self.start < other.end and other.start < self.end for other in others)


class Vote(NamedTuple):
    """One hypothesis's support for one value of one slot."""

    value: str
    span: Span  # the words that express the value
    weight: float = 1.0  # multiplies the hypothesis's weight
    is_doubtful: bool = False  # the driver must confirm the value
    is_listed: bool = False  # the value comes from a list
    is_approximate: bool = False  # the words only resemble the value, so the driver must confirm it


class Slot(NamedTuple):
    """One occurrence of a marker in a template."""

    type: SlotType
    word_index: int
    previous_word: str  # empty at the start of the template
    next_word: str  # empty at its end
    unit: str = ""


class Substitution(NamedTuple):
    """A span of a hypothesis that may be a value, and the words that a template would have in its place."""

    span: Span
    words: tuple[str, ...]


@dataclass(slots=True)
class Extraction:
    """The state of filling one template's slots from one hypothesis."""

    template: Sentence
    slots: Sequence[Slot]
    hypothesis: Hypothesis
    rank: int  # of the hypothesis in its N-best list
    token_logits: list[list[float]]  # empty for the answer to a prompt
    gazetteers: Gazetteers
    lattice: Lattice | None = None  # the custom lists' values in the hypothesis
    used_spans: list[Span] = field(default_factory=list)  # of the slots that are already filled
    reserved_spans: list[Span] = field(default_factory=list)  # those of `used_spans` that no numeric slot may share
    number_votes: dict[Slot, list[Vote]] | None = None  # shared by the numeric slots, which are aligned together

    @property
    def sentence(self) -> Sentence:
        return self.hypothesis.sentence


class SlotType(Protocol):
    """A kind of value. To add one, implement this protocol and list an instance in `registry.BUILT_IN_TYPES`."""

    marker: str  # as a template writes it, such as "<time>"
    placeholder: str  # spoken for an empty slot that is not the one being asked for
    sample_value: str  # for reports and synthetic calls; unusual, so that no catalogue has it in a fixed row
    priority: int = 0  # slots are filled in ascending order of this, so a more specific type claims its words first
    is_numeric: bool = False  # the tokeniser reduces the marker and its values to NUMBER
    is_free_text: bool = False  # any words may be a value, and the encoder tags them
    is_normalised: bool = False  # a value may be written with other tokens than were spoken

    def extract(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        """Return the votes for `slot` of a hypothesis that says the whole reply, best first."""

    def extract_answer(self, slot: Slot, extraction: Extraction) -> list[Vote]:
        """Return the votes for `slot` of a hypothesis that answers the slot's prompt, best first."""

    def may_extend_value(self, slot: Slot, extraction: Extraction, span: Span, word_index: int) -> bool:
        """Return whether the word at `word_index`, which is next to `span`, may be an unparsed part of the value."""

    def find_substitutions(self, hypothesis: Hypothesis, gazetteers: Gazetteers) -> list[Substitution]:
        """Return the values in `hypothesis` whose words differ from the marker's, for exact template lookup."""
        return []

    def format(self, value: str, text_before: str, text_after: str) -> tuple[str, str, str]:
        """Return `text_before`, `value` and `text_after`, adjusted to agree with each other."""
        return text_before, value, text_after

    def prompt(self, slot: Slot, text_before: str) -> str:
        """Return the question words that replace the empty `slot`, which follows `text_before`."""
