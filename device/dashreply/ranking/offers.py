"""Chooses the texts to read out."""

from collections.abc import Sequence
from typing import NamedTuple

_MAX_OFFERS = 3


class Option(NamedTuple):
    text: str
    probability: float  # that sending `text` tells the recipient what the driver said
    is_required: bool = False  # it is one reading of a doubtful "not" or value


def choose_offers(replies: Sequence[Option], dictation: Option | None, min_gain: float) -> list[str]:
    """Return the texts by descending probability, less those whose chance of being needed is below `min_gain`.

    An offer is needed if it is right and none before it was. Replies exclude one another; the dictation is independent.
    """
    offers: list[str] = []
    reply_miss = dictation_miss = 1.0  # the probabilities that no earlier reply, and no earlier dictation, is right
    for option in sorted([*replies, *filter(None, [dictation])], key=lambda option: -option.probability):
        is_dictation = option is dictation
        gain = option.probability * reply_miss if is_dictation else min(option.probability, reply_miss) * dictation_miss
        if option.text not in offers and (not offers or option.is_required or gain >= min_gain):
            offers.append(option.text)
            if is_dictation:
                dictation_miss -= option.probability
            else:
                reply_miss = max(reply_miss - option.probability, 0)
    return offers[:_MAX_OFFERS]
