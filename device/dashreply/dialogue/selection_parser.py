"""Parses the driver's answer to the offered texts. An ambiguous answer is `unclear`: a false yes sends a message."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from dashreply.dialogue.act_classifier import MAX_WORDS, ActClassifier, Words, split_hypotheses
from dashreply.dialogue.offer_matcher import OfferMatcher
from dashreply.nbest.hypotheses import Hypothesis, get_raw_texts, parse_hypotheses
from dashreply.nbest.no_speech import NO_SPEECH_THRESHOLD, POSSIBLE_SILENCE_THRESHOLD, get_no_speech_probability
from dashreply.nbest.repairs import Repairer
from dashreply.phonetics.lexicon import Lexicon
from dashreply.results import Action, Pick
from dashreply.semantics.analysis import NEGATIONS, NO, YES
from dashreply.semantics.dialogue_acts import ACT_PHRASES, LIST_POSITIONS, parse_dialogue_acts
from dashreply.text.tokeniser import PAUSE, strip_noise, tokenise

type Act = Action | Literal["wait", "reply", "silence"]

# Each act, the classifier's acts whose probabilities it sums, and the threshold for that sum.
_ACT_THRESHOLDS: tuple[tuple[Act, tuple[str, ...], float], ...] = (
    ("no", ("no",), 0.6),
    ("cancel", ("cancel", "decline"), 0.7),
    ("repeat", ("repeat", "pardon"), 0.6),
    ("wait", ("wait", "delay"), 0.6),
    ("no", ("no", "cancel", "decline"), 0.8),  # certainly a rejection, so take the kind that loses less
    ("reply", ("reply",), 0.5),
)
_POSITIONS = {"first": 1, "second": 2, "third": 3, "middle": 0, "last": -1}
_POSITION_THRESHOLD = 0.7
# Probabilities of a yes: of a clear top hypothesis, of its list, and of a one-word top hypothesis.
_CLEAR_YES_THRESHOLD, _MIN_LIST_SUPPORT, _MIN_WORD_SUPPORT = 0.98, 0.75, 0.5
# Each command, and the listed acts of which it needs one if it is longer than _MAX_UNLISTED_LENGTH words.
_COMMANDS: dict[Act, set[str]] = {"cancel": {"cancel", "refusal"}, "repeat": {"repeat"}, "wait": {"doubt"}}
_COMMAND_THRESHOLD, _MAX_UNLISTED_LENGTH = 0.85, 2
_NEUTRAL_ACTS = frozenset(["padding", "filler", "pointer"])
_REJECTIONS = frozenset(["no", "refusal", "cancel"])


class Response(NamedTuple):
    act: Act
    offer_index: int | None = None


_UNCLEAR = Response("unclear")


class SelectionParser:
    """The classifier decides the act; rules match the offered texts, and veto a yes beside a rejection."""

    def __init__(self, classifier: ActClassifier, lexicon: Lexicon, repairer: Repairer) -> None:
        self._classifier, self._lexicon, self._repairer = classifier, lexicon, repairer

    def parse_selection(self, hypotheses: object, offered: Sequence[str]) -> Pick:
        """Return the result of `parse_response` in the public API's terms."""
        act, index = self.parse_response(hypotheses, offered)
        return Pick("unclear" if act == "wait" or act == "reply" or act == "silence" else act, index)

    def parse_command(self, hypotheses: object, no_speech_probability: object = None) -> Act:
        """Return `cancel`, `repeat` or `wait` if `hypotheses` say so in words that are not a reply, or else `reply`."""
        word_lists = split_hypotheses(get_texts(hypotheses))
        if not any(word_lists) or get_no_speech_probability(hypotheses, no_speech_probability) >= NO_SPEECH_THRESHOLD:
            return "silence"
        listed_acts = parse_dialogue_acts(" ".join(word_lists[0])).acts
        is_short = len(word_lists[0]) <= _MAX_UNLISTED_LENGTH
        commands = [act for act, required in _COMMANDS.items() if is_short or required & listed_acts]
        if not commands or _is_negated_cancel(word_lists[0]):
            return "reply"
        probabilities = self._classifier.predict_acts(word_lists)
        return next((act for act in commands if probabilities[act] >= _COMMAND_THRESHOLD), "reply")

    def parse_response(
        self, hypotheses: object, offered: Sequence[str], no_speech_probability: object = None
    ) -> Response:
        """Return the act of `hypotheses`, which answer the `offered` texts."""
        leading, texts = parse_hypotheses(hypotheses, self._lexicon, self._repairer)[:2], get_texts(hypotheses)
        silence_probability = get_no_speech_probability(hypotheses, no_speech_probability)
        if not any(word_lists := split_hypotheses(texts)) or silence_probability >= NO_SPEECH_THRESHOLD:
            return Response("silence")
        is_doubtful = "?" in texts[0] or silence_probability >= POSSIBLE_SILENCE_THRESHOLD
        response = self._classify(word_lists, is_doubtful, len(offered))
        if not leading:
            return response
        return _match_offers(response, leading, OfferMatcher(offered, self._lexicon))

    def _classify(self, word_lists: Sequence[Words], is_doubtful: bool, offer_count: int) -> Response:
        named_indices = [_parse_index(words, offer_count) for words in word_lists[:2]]
        if (index := named_indices[0]) is not None:
            is_valid = 0 <= index < offer_count and named_indices[-1] in (index, None)
            return Response("choice", index) if is_valid else _UNCLEAR
        probabilities = self._classifier.predict_acts(word_lists)
        if self._is_yes(word_lists, probabilities["yes"]):
            return _UNCLEAR if is_doubtful or _has_objection(word_lists) else Response("yes")
        for act, position in _POSITIONS.items():
            if probabilities[act] >= _POSITION_THRESHOLD:
                index = _resolve_position(position, offer_count)
                return Response("choice", index) if 0 <= index < offer_count else _UNCLEAR
        for act, members, threshold in _ACT_THRESHOLDS:
            if sum(map(probabilities.__getitem__, members)) >= threshold:
                return _UNCLEAR if act == "cancel" and _is_negated_cancel(word_lists[0]) else Response(act)
        return _UNCLEAR

    def _is_yes(self, word_lists: Sequence[Words], list_probability: float) -> bool:
        """Also weigh the top hypothesis alone, because a decoder fills its list with noise even for clear speech."""
        is_yes = list_probability >= self._classifier.yes_threshold
        if len(word_lists) == 1 or list_probability < _MIN_LIST_SUPPORT:
            return is_yes
        top_probability = self._classifier.predict_acts(word_lists[:1])["yes"]
        if len(word_lists[0]) == 1 and top_probability < _MIN_WORD_SUPPORT:  # one of many guesses may be a yes
            return False
        return is_yes or top_probability >= _CLEAR_YES_THRESHOLD


def get_texts(hypotheses: object) -> list[str]:
    """Return the texts of `hypotheses` without noise marks. No repair is applied: a command is not a message."""
    return [*map(strip_noise, get_raw_texts(hypotheses))]


def _match_offers(response: Response, leading: Sequence[Hypothesis], matcher: OfferMatcher) -> Response:
    """Return a choice if the `leading` hypotheses quote one offer, `unclear` if they may, and otherwise `response`."""
    top, offers = leading[0], matcher.offers
    index = matcher.find_exact(top)
    if index is not None and len(offers) == 1 and top.analysis.vocabulary <= YES | NO | {PAUSE}:
        return response if response.act == "yes" else _UNCLEAR  # "no" may reject the offer "No." or repeat it
    if index is None and response.act == "yes":
        return _UNCLEAR if len(offers) > 1 and any(offer.answer > 0 for offer in offers) else response
    if index is None and response.offer_index is not None:
        return _UNCLEAR if matcher.has_number_elsewhere(top, response.offer_index) else response
    parsed = parse_dialogue_acts(top.text)
    if index is None and not parsed.unmatched_words and response.act not in ("reply", "unclear"):
        return response
    may_refer = len(offers) > 1 and response.act not in _COMMANDS and not parsed.acts & {"cancel", "repeat", "refusal"}
    indices = {_find_offer(hypothesis, matcher, may_refer) for hypothesis in leading} - {None}
    if len(indices) > 1:
        return _UNCLEAR
    return Response("choice", indices.pop()) if indices else response


def _find_offer(hypothesis: Hypothesis, matcher: OfferMatcher, may_refer: bool) -> int | None:
    if (index := matcher.find_exact(hypothesis)) is None:
        index = matcher.find_similar(hypothesis)
    return matcher.find_referenced(hypothesis) if index is None and may_refer else index


def _has_objection(word_lists: Sequence[Words]) -> bool:
    """Return whether the top hypothesis is silent, long or qualified, or one of the top two has a rejection."""
    parses = [parse_dialogue_acts(" ".join(words)) for words in word_lists[:2]]
    if not 0 < len(word_lists[0]) < MAX_WORDS or "doubt" in parses[0].acts:
        return True
    return any(parsed.acts & _REJECTIONS or NEGATIONS.intersection(parsed.unmatched_words) for parsed in parses)


def _is_negated_cancel(words: Words) -> bool:
    """Return whether a negation directly precedes a phrase that cancels: "no, don't cancel"."""
    tokens = tokenise(" ".join(words)).words
    return any(start and tokens[start - 1] == "not" for start, _ in ACT_PHRASES["cancel"].find_spans(tokens))


def _parse_index(words: Words, offer_count: int) -> int | None:
    """Return the offer index that `words` name in listed phrases only: maybe out of range, -1 if ambiguous, or None.

    Unlike the classifier, this follows a self-correction, and counts past three.
    """
    parsed = parse_dialogue_acts(" ".join(words))
    position_words, acts = parsed.position_words, parsed.acts - _NEUTRAL_ACTS
    if len(position_words) > 1 and position_words[-1] == "one":  # the pronoun in "the second one"
        position_words = position_words[:-1]
    if not position_words or parsed.unmatched_words or not (acts <= {"no"} or acts == {"correction"}):
        return None
    indices = {_resolve_position(LIST_POSITIONS[word], offer_count) for word in position_words}
    return indices.pop() if len(indices) == 1 else -1


def _resolve_position(position: int, offer_count: int) -> int:
    """Return the index for a value of LIST_POSITIONS; -1 for the middle of other than three."""
    if position == 0:
        return 1 if offer_count == 3 else -1
    return position - 1 if position > 0 else offer_count + position
