"""The engine's result types."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["no_speech", "no_match", "choose", "incomplete", "sure"]
Action = Literal["choice", "yes", "no", "cancel", "repeat", "unclear"]
Phase = Literal["listening", "choosing", "filling", "confirming", "confirmed", "cancelled"]


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str | None  # ready to send; None while a slot is empty
    template: str  # the catalogue's text, character for character
    slots: tuple[str | None, ...]  # a value for each slot, in order; None if it is empty
    id: str | None  # None for a candidate that is not in the bundle
    group: str | None  # the group's id
    confidence: float  # the probability that this is what the driver meant
    prompt: str  # always speakable: the text, or a question for the first empty slot
    parts: tuple[Suggestion, ...] = ()  # the two replies that this one joins, if the driver said two messages


@dataclass(frozen=True, slots=True)
class Result:
    status: Status
    heard: str  # the top hypothesis without noise marks
    suggestions: tuple[Suggestion, ...] = ()
    dictation: str | None = None  # the driver's own words, ready to send; None for no speech, or if not allowed
    offers: tuple[str, ...] = ()  # the texts to read out, in order


@dataclass(frozen=True, slots=True)
class Comparison:
    probability: float  # that the two texts mean the same; computed even if a mismatch rule prevents the merge
    paraphrase: bool  # whether to merge them
    reason: str


@dataclass(frozen=True, slots=True)
class Pick:
    action: Action
    index: int | None = None  # for a choice, the zero-based index into the offered texts


@dataclass(frozen=True, slots=True)
class Turn:
    phase: Phase
    prompt: str  # what the car says now; empty while it waits
    offers: tuple[str, ...]  # the texts on offer
    confirmed_text: str | None  # the text to send; None unless the phase is "confirmed"
    confirmed_suggestion: Suggestion | None  # None for dictation
    state: str | None  # for `advance_dialogue`; None when the dialogue is over
    dialogue_id: str | int | None
