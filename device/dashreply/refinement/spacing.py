"""Phase one: inserts and removes spaces, with a strong prior for the input spacing."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from dashreply.refinement.analysis import Message, SplitHint
from dashreply.refinement.boundaries import BoundaryModel
from dashreply.refinement.hmm import SpacingHmm
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.lattice import Arc, find_word_ends
from dashreply.refinement.spacing_filter import SpacingFilter
from dashreply.refinement.tokens import fold_case, mask_digits

_CACHE_SIZE = 128
_MAX_CACHED_LENGTH = 40
_MAX_COST_BY_LENGTH = {1: 6.5, 2: 9.5}  # any string can be segmented into rare words of one or two letters
_MAX_WORD_COST = 25.0  # excludes only blocked words
_LONG_SPAN_LENGTH = 14  # a span of at least this length may contain unknown words
_CAPITAL_BONUS = 4.0  # the evidence for a space before a capital
_FORCED_SPLIT_COST = 10.0  # makes the search return its best alternative, which the filter then evaluates
_UNKNOWN_WORD_PENALTY = 8.0  # against a split if the message has another unknown word, as its writer uses such words
_MISSING_SPACE_BONUS = 6.0  # for a split if another split in the message was accepted
_COMPOUND_DELIMITER = re.compile(r"([-:,])")
_FORBIDDEN_COST = 1e6  # finite, because prefix sums of these costs are subtracted


@dataclass(frozen=True)
class SpacingSettings:
    """Costs are negative log probabilities. The field names are keys of the `refiner` section."""

    gated: bool  # whether SpacingFilter applies; false for open vocabularies (Korean), where every position is searched
    hmm_share: float  # the HMM's weight in the cost of a known word; the language model has the remainder
    whole: float  # the bonus for keeping a token unchanged
    insertion: float  # the cost of inserting a space
    removal: float  # the cost of removing a space
    unknown_piece: float  # the cost of producing an out-of-vocabulary word
    gap_weight: float = 0.0  # the weight of BoundaryModel
    new_word: Sequence[float] = ()  # for the filter: an unknown word's base cost, cost per letter and typical length
    scripts: Sequence[str] = ()
    longest_word: int = 0


def get_script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


class SpacingCorrector:
    def __init__(
        self, hmm: SpacingHmm, boundaries: BoundaryModel, model: LanguageModel, settings: SpacingSettings
    ) -> None:
        self._hmm, self._boundaries, self._model, self._settings = hmm, boundaries, model, settings
        self._filter = SpacingFilter(model, settings.new_word, settings.whole) if settings.gated else None
        self._segment_cached = lru_cache(_CACHE_SIZE)(self._segment_span)

    def correct_message(self, message: Message) -> str | None:
        """Return the text of `message` with corrected spacing, or None if it needs no correction."""
        separators, tokens, analyses = message
        proposals = list(self._generate_proposals(message))
        if not proposals:
            return None
        splittable = {index for index, analysis in enumerate(analyses) if analysis.split_hint is SplitHint.POSSIBLE}
        unsplit = splittable.difference(start for start, _, _ in proposals)
        penalty = _UNKNOWN_WORD_PENALTY * any(analyses[index].word_id == UNKNOWN for index in unsplit)
        accepted = [proposal for proposal in proposals if self._accepts_proposal(message, *proposal, penalty)]
        if len(accepted) < len(proposals) and any(start in splittable for start, _, _ in accepted):
            penalty -= _MISSING_SPACE_BONUS
            accepted = [proposal for proposal in proposals if self._accepts_proposal(message, *proposal, penalty)]
        if not accepted:
            return None
        parts, cursor = [], 0
        for start, end, respaced in accepted:
            parts += [*map(str.__add__, separators[cursor:start], tokens[cursor:start]), separators[start], respaced]
            cursor = end
        return "".join([*parts, *map(str.__add__, separators[cursor:], tokens[cursor:]), separators[-1]])

    def count_searched_characters(self, message: Message) -> int:
        """Return the total length of the tokens that `correct_message` would search in `message`."""
        return sum(len(token) for start, end in self._find_spans(message) for token in message.tokens[start:end])

    def _generate_proposals(self, message: Message) -> Iterator[tuple[int, int, str]]:
        for start, end in self._find_spans(message):
            span, fused = " ".join(message.tokens[start:end]), message.analyses[start].split_hint is SplitHint.FUSED
            respaced = (self._segment_cached if len(span) <= _MAX_CACHED_LENGTH else self._segment_span)(span, fused)
            if respaced != span:
                yield start, end, respaced

    def _accepts_proposal(self, message: Message, start: int, end: int, proposal: str, penalty: float) -> bool:
        fused = message.analyses[start].split_hint is SplitHint.FUSED
        return fused or not self._filter or self._filter.accepts_proposal(message, start, end, proposal, penalty)

    def _find_spans(self, message: Message) -> Iterator[tuple[int, int]]:
        """Yield the token ranges of `message` whose spacing may be wrong."""
        separators, _, analyses = message
        spacing_filter, start, token_count = self._filter, 0, len(analyses)
        for end, analysis in enumerate(analyses, 1):
            joinable = end < token_count and analysis.joinable and analyses[end].joinable and separators[end] == " "
            if joinable and (not spacing_filter or spacing_filter.can_join(analysis, analyses[end])):
                continue
            if end - start > 1 or analysis.split_hint or (analysis.joinable and not spacing_filter):
                yield start, end
            start = end

    def _segment_span(self, span: str, fused: bool) -> str:
        if len(parts := _COMPOUND_DELIMITER.split(span)) > 1:
            return "".join(map(self._segment_compound_part, parts))
        tokens = span.split(" ")
        letters = "".join(tokens)
        folded = mask_digits(fold_case(letters))
        if len(folded) != len(letters):
            return span
        arcs: Iterable[tuple[int, list[Arc]]] = self._generate_arcs(tokens, folded, fused)
        if len(tokens) == 1 and len(letters) <= _MAX_CACHED_LENGTH:  # longer spans are streamed, to bound memory
            arcs = list(arcs)
            if sum(end == len(letters) for _, outgoing in arcs for end, _, _ in outgoing) == 1:
                return span
        ends = find_word_ends(arcs, self._hmm.compute_factors(folded), self._model, self._settings.hmm_share)
        return " ".join(letters[start:end] for start, end in pairwise([0, *ends]))

    def _segment_compound_part(self, part: str) -> str:
        """Return one `part` of a compound such as "atwenty-minute", segmented unless it is a known word."""
        is_known = not part[:1].isalnum() or self._model.get_unigram_cost(fold_case(part)) < math.inf
        return part if is_known else self._segment_span(part, False)

    def _generate_arcs(self, tokens: list[str], folded: str, fused: bool) -> Iterator[tuple[int, list[Arc]]]:
        """Yield each reachable offset in `folded` with the candidate words that start there."""
        settings, model, length = self._settings, self._model, len(folded)
        token_ends = dict(pairwise([0, *accumulate(map(len, tokens))]))
        split_costs, join_costs = self._compute_edit_costs("".join(tokens), folded, set(token_ends.values()))
        allow_unknown = not settings.gated or length >= _LONG_SPAN_LENGTH
        max_costs = _MAX_COST_BY_LENGTH if settings.gated and not fused else {}
        unchanged_cost = _FORCED_SPLIT_COST if fused or (settings.gated and len(tokens) == 1) else -settings.whole
        reachable = {0}
        for start in range(length):
            if start not in reachable:
                continue
            outgoing: list[Arc] = []
            if token_end := token_ends.get(start):
                edit_cost = split_costs[token_end] + join_costs[token_end - 1] - join_costs[start] + unchanged_cost
                outgoing.append((token_end, model.find_word(folded[start:token_end]), edit_cost))
            for end in range(start + 1, min(start + settings.longest_word, length) + 1):
                if end == token_end or split_costs[end] == math.inf:
                    continue
                word_id = model.find_word(folded[start:end])
                is_unknown = word_id == UNKNOWN
                if (
                    allow_unknown
                    if is_unknown
                    else model.get_cost(word_id) < max_costs.get(end - start, _MAX_WORD_COST)
                ):
                    edit_cost = split_costs[end] + join_costs[end - 1] - join_costs[start]
                    outgoing.append((end, word_id, edit_cost + settings.unknown_piece * is_unknown))
            reachable.update(end for end, _, _ in outgoing)
            yield start, outgoing

    def _compute_edit_costs(self, letters: str, folded: str, token_ends: set[int]) -> tuple[list[float], list[float]]:
        """Return the cost of a space at each offset in `letters`, and the prefix sums of the cost of no space."""
        settings = self._settings
        native = {letter for letter in set(letters) if letter.isalpha() and get_script(letter) in settings.scripts}
        split_costs, join_costs, logits = [0.0], [0.0], self._boundaries.predict_logits(folded)
        for offset, (left, right) in enumerate(pairwise(letters), 1):
            editable = (left in native or right in native) and left.isalnum() and right.isalnum()
            if offset in token_ends:
                removable = editable and left in native and right in native and not right.isupper()
                split_cost, join_cost = 0.0, settings.removal if removable else _FORBIDDEN_COST
            elif editable:
                split_cost, join_cost = settings.insertion, _CAPITAL_BONUS * (right.isupper() and not left.isupper())
            else:
                split_cost, join_cost = math.inf, 0.0
            split_costs.append(split_cost - settings.gap_weight * logits[offset - 1])
            join_costs.append(join_costs[-1] + join_cost)
        return [*split_costs, 0.0], join_costs
