"""Turns a request's matches into a result: its suggestions, status and offers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dashreply.bundle.reader import Sections
from dashreply.dictation.dictator import Dictation
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.ranking.candidates import build_suggestion, join_suggestions
from dashreply.ranking.matcher import Match, ReplyMatcher, Search
from dashreply.ranking.offers import Option, choose_offers
from dashreply.ranking.status import are_hypotheses_consistent
from dashreply.ranking.two_part import TwoPartMatcher
from dashreply.results import Result, Status, Suggestion
from dashreply.semantics.analysis import index_content_stems
from dashreply.slots.assignment import capitalise_places
from dashreply.text.tokeniser import tokenise

_MIN_REQUIRED_WEIGHT = 0.2  # of the votes, for a slot's other value to be read out whatever its gain


class Request(NamedTuple):
    hypotheses: list[Hypothesis]
    min_confidence: float
    may_be_silence: bool
    dictation: Dictation | None  # None if the host does not allow it

    def build_result(
        self, status: Status, suggestions: Sequence[Suggestion] = (), offers: Sequence[str] = ()
    ) -> Result:
        """Return the result for this request. Without `offers`, the dictation is offered."""
        dictation = self.dictation.text if self.dictation else None
        offers = offers or [*filter(None, [dictation])]
        return Result(status, self.hypotheses[0].text, tuple(suggestions), dictation, tuple(offers))


class Thresholds(NamedTuple):
    no_match: float  # the default `min_confidence`
    incomplete: float
    sure: float
    offer: float  # the least chance of being needed, for an offer after the first


class Suggester:
    def __init__(self, sections: Sections, matcher: ReplyMatcher, two_part_matcher: TwoPartMatcher) -> None:
        self._matcher, self._two_part_matcher = matcher, two_part_matcher
        tables = sections.tables("confidence")
        self.thresholds = Thresholds(*[tables[name] for name in Thresholds._fields])

    def suggest_replies(self, request: Request, search: Search) -> Result:
        matches = self._matcher.find_matches(request.hypotheses, search)
        pair = self._two_part_matcher.find_two_parts(request.hypotheses, search, next(iter(matches), None))
        if pair:  # if there are two messages, a single reply drops one
            matches = [match._replace(confidence=match.confidence * (1 - pair.confidence)) for match in matches]
        best, confidence = matches[:1], matches[0].confidence if matches else 0.0
        ranked = _rank_suggestions(matches, search, request.min_confidence)
        if pair and pair.confidence >= max(confidence, request.min_confidence):
            best, confidence = [pair.first, pair.second], pair.confidence
            joined = join_suggestions(*[_build_suggestion(part, 0, search) for part in best])
            ranked.insert(0, (replace(joined, confidence=round(confidence, 4)), False))
        if not ranked:
            return request.build_result("no_match")
        del ranked[search.max_count :]
        status, offers = self._decide_status(request, best, confidence), [ranked[0][0].prompt]
        if status == "choose":
            options = [Option(one.prompt, one.confidence, is_required) for one, is_required in ranked]
            dictation = Option(request.dictation.text, request.dictation.probability) if request.dictation else None
            if dictation and _is_repeat(dictation.text, options[0].text, best):  # offer only the likelier of the two
                likelier = max(options[0], dictation, key=lambda option: option.probability)
                options[0], dictation = likelier._replace(is_required=options[0].is_required), None
            offers = choose_offers(options, dictation, self.thresholds.offer)
        return request.build_result(status, [suggestion for suggestion, _ in ranked], offers)

    def _decide_status(self, request: Request, parts: Sequence[Match], confidence: float) -> Status:
        assignments = [part.candidate.assignments[0] for part in parts]
        has_empty_slot = any(None in assignment.values for assignment in assignments)
        if (
            confidence < (self.thresholds.incomplete if has_empty_slot else self.thresholds.sure)
            or request.may_be_silence
            or any(part.has_mismatch for part in parts)
            or not all(assignment.agreed for assignment in assignments)
            or not are_hypotheses_consistent(request.hypotheses)
        ):
            return "choose"
        return "incomplete" if has_empty_slot else "sure"


def _is_repeat(dictation: str, reply: str, parts: Sequence[Match]) -> bool:
    """Return whether the verified `reply` has every content word of `dictation`, so that both say one thing."""
    if any(part.has_mismatch for part in parts):
        return False
    return index_content_stems(tokenise(dictation)).keys() <= index_content_stems(tokenise(reply)).keys()


def _rank_suggestions(matches: Sequence[Match], search: Search, min_confidence: float) -> list[tuple[Suggestion, bool]]:
    """Return each suggestion, with whether it is one reading of a doubtful "not" or value.

    The best match's other slot values compete with the other matches, but leave room for one of them.
    """
    if not matches or matches[0].confidence < min_confidence:
        return []
    best, *others = matches
    has_opposite = any(match.is_opposite for match in matches)
    rest = [
        (_build_suggestion(best, index, search), assignment.weight >= _MIN_REQUIRED_WEIGHT)
        for index, assignment in enumerate(best.candidate.assignments[1 : max(2, search.max_count - 1)], 1)
    ]
    rest += [
        (_build_suggestion(match, 0, search), match.is_opposite)
        for match in others
        if match.is_opposite or match.confidence >= min_confidence
    ]
    rest.sort(key=lambda pair: (not pair[1], -pair[0].confidence))
    return [(_build_suggestion(best, 0, search), has_opposite or any(required for _, required in rest)), *rest]


def _build_suggestion(match: Match, assignment_index: int, search: Search) -> Suggestion:
    candidate = match.candidate
    ids = search.catalogue.get_ids(candidate.variant)
    assignment = capitalise_places(candidate.template, candidate.assignments[assignment_index], search.capitalise)
    return build_suggestion(candidate.template, assignment, ids, match.confidence)
