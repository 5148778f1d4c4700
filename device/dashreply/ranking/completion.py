"""Builds the result of answering a slot's prompt."""

from collections.abc import Sequence

from dashreply.ranking.candidates import build_suggestion
from dashreply.ranking.offers import Option, choose_offers
from dashreply.results import Result, Status
from dashreply.slots.assignment import SlotAssignment
from dashreply.slots.template import Template

_DOUBTFUL_CONFIDENCE = 0.75  # shared by the readings of an answer that the driver must confirm


def build_completion(
    transcript: str,
    template: Template,
    assignments: Sequence[SlotAssignment],
    ids: tuple[str | None, str | None],
    min_gain: float,
) -> Result:
    """Return the result for the non-empty `assignments`. It has no dictation, because an answer is not a message."""
    best = assignments[0]
    status: Status = "choose" if not best.agreed else "incomplete" if None in best.values else "sure"
    confidence = 1.0 if best.agreed else _DOUBTFUL_CONFIDENCE
    suggestions = [build_suggestion(template, assignment, ids, confidence) for assignment in assignments]
    offers = [suggestions[0].prompt]
    if status == "choose":
        options = [Option(one.prompt, one.confidence, index < 2) for index, one in enumerate(suggestions)]
        offers = choose_offers(options, None, min_gain)
    return Result(status, transcript, tuple(suggestions), None, tuple(offers))
