"""The state of a dialogue, and its serialisation as a checked ASCII string. It refers to nothing in the bundle."""

import base64
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zlib import crc32

import msgpack

from dashreply import limits
from dashreply.dialogue.prompts import check_prompts
from dashreply.errors import InputError
from dashreply.io.formatting import to_data
from dashreply.results import Phase, Suggestion

DAMAGED_MESSAGE = "state is damaged; pass the state of the last turn unchanged"

_VERSION = "1"  # increment on any change to the fields of State, Offer or Suggestion
_CHECKSUM_LENGTH = 8
_FALLBACK_PROMPTS = ("own_words", "previous_draft", "edit_undone")


class Offer(NamedTuple):
    text: str  # what is read out: the reply, or the question for its first empty slot
    suggestion: Suggestion | None = None  # None for dictation

    @property
    def is_complete(self) -> bool:
        return self.suggestion is None or self.suggestion.text is not None


@dataclass(slots=True)
class State:
    dialogue_id: str | int | None
    introduction: str  # the speech for the incoming messages
    keywords: dict[str, Any]  # for `suggest` and `rerank`
    prompts: dict[str, str]  # the host's replacements
    phase: Phase = "listening"
    turn_count: int = 0
    miss_count: int = 0  # consecutive turns without a usable answer
    is_waiting: bool = False  # the driver said "hold on"
    fallback_prompt: str = ""  # the name of the prompt that introduces `fallback`
    fallback: list[Offer] = field(default_factory=list)  # offered next if the driver rejects `offers`
    offers: list[Offer] = field(default_factory=list)


def encode_state(state: State) -> str:
    packed = msgpack.packb([*to_data(state).values()], default=lambda suggestion: [*to_data(suggestion).values()])
    body = _VERSION + base64.b64encode(packed).decode()
    return body + _compute_checksum(body)


def decode_state(encoded: object) -> State:
    """Return the state that `encode_state` wrote as `encoded`."""
    if encoded is None:
        raise InputError("state is None, so the dialogue is over; call start_dialogue")
    text = limits.check_text(encoded, "state", limits.STATE_LENGTH)
    body, checksum = text[:-_CHECKSUM_LENGTH], text[-_CHECKSUM_LENGTH:]
    if checksum != _compute_checksum(body):
        raise InputError(DAMAGED_MESSAGE)
    if not body.startswith(_VERSION):
        raise InputError("state is from another release of dashreply; start the dialogue again")
    try:
        *values, fallback, offers = msgpack.unpackb(base64.b64decode(body[len(_VERSION) :]), use_list=False)
        state = State(*values)
        state.fallback, state.offers = (
            [Offer(text, None if fields is None else _decode_suggestion(fields)) for text, fields in items]
            for items in (fallback, offers)
        )
        check_prompts(state.prompts)
    except ValueError, TypeError, LookupError, RecursionError, InputError:
        raise InputError(DAMAGED_MESSAGE) from None
    if not _is_valid_state(state):
        raise InputError(DAMAGED_MESSAGE)
    return state


def get_phase(offers: list[Offer]) -> Phase:
    """Return the phase of an unfinished dialogue that has `offers`."""
    if len(offers) == 1:
        return "confirming" if offers[0].is_complete else "filling"
    return "choosing" if offers else "listening"


def _is_valid_state(state: State) -> bool:
    match state:
        case State(str() | int() | None, str(), dict(), dict(), _, int(), int(), bool(), str()):
            return (
                all(map(_is_valid_offer, state.offers + state.fallback))
                and state.phase == get_phase(state.offers)
                and (not state.fallback or state.fallback_prompt in _FALLBACK_PROMPTS)
                and all(count in range(limits.DIALOGUE_TURNS) for count in (state.turn_count, state.miss_count))
            )
    return False


def _is_valid_offer(offer: Offer) -> bool:
    return isinstance(offer.text, str) and (offer.suggestion is None or _is_valid_suggestion(offer.suggestion))


def _is_valid_suggestion(suggestion: Suggestion) -> bool:
    match suggestion:
        case Suggestion(text, str(), tuple(slots), str() | int() | None, str() | None, float() | int(), str(), parts):
            return (
                all(isinstance(value, str | None) for value in (text, *slots))
                and (text is None) == (None in slots)
                and all(map(_is_valid_suggestion, parts))
                and (not parts or (len(parts) == 2 and slots == parts[0].slots + parts[1].slots))
            )
    return False


def _decode_suggestion(values: tuple[Any, ...]) -> Suggestion:
    fields = dict(zip(Suggestion.__slots__, values, strict=True))
    fields["parts"] = tuple(map(_decode_suggestion, fields["parts"]))
    return Suggestion(**fields)


def _compute_checksum(body: str) -> str:
    return f"{crc32(body.encode()):08x}"
