"""Parses an N-best list into a few distinct, weighted hypotheses."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from dashreply import limits
from dashreply.errors import InputError
from dashreply.nbest.artefacts import strip_noise_marks
from dashreply.nbest.repairs import Repairer
from dashreply.phonetics.lexicon import Lexicon
from dashreply.semantics.analysis import NEGATIONS, SentenceAnalysis
from dashreply.text.tokeniser import PAUSE, Sentence, build_sentence, split_tokens

Hypotheses = str | Sequence[str | tuple[str, float | None] | Mapping[str, Any] | None]

_MAX_DISTINCT_HYPOTHESES = 4  # and one more, if it is the only one of its polarity
_MAX_EXAMINED_TEXTS = 12  # many texts differ only in case or punctuation
_RANK_DECAY, _SCORE_DECAY = 0.25, 0.5


@dataclass(slots=True)
class Hypothesis:
    text: str  # the recogniser's text without noise marks
    message: str  # `text` as the recipient should get it: no carrier phrase, stutter or self-correction
    sentence: Sentence  # of `message`
    phones: bytes
    is_uncertain: bool  # it was repaired or retracted
    weight: float  # the weights of a list sum to 1
    has_restored_number: bool = False  # `sentence` has a number where `message` has a similar-sounding word
    entry_count: int = 0  # the distinct texts of the list that were merged into it
    _analysis: SentenceAnalysis | None = None

    @property
    def analysis(self) -> SentenceAnalysis:
        """The analysis of `sentence`, computed lazily because most calls need it for two hypotheses only."""
        self._analysis = analysis = self._analysis or SentenceAnalysis(self.sentence)
        return analysis


def parse_hypotheses(hypotheses: object, lexicon: Lexicon, repairer: Repairer) -> list[Hypothesis]:
    """Return the distinct hypotheses in the recogniser's order; the list is empty if `hypotheses` has no speech."""
    distinct: dict[tuple[object, ...], Hypothesis] = {}
    by_words: dict[tuple[str, ...], Hypothesis] = {}
    for rank, (raw_text, weight) in enumerate(_compute_weights(hypotheses)):
        text = strip_noise_marks(limits.check_text(raw_text, "a hypothesis"))
        tokens = split_tokens(text)
        words = tuple([word for word, _ in tokens if word != PAUSE])
        if len(distinct) >= _MAX_DISTINCT_HYPOTHESES and not _adds_polarity(words, distinct.values()):
            continue
        # Texts that differ only in case or punctuation are repaired once.
        if (hypothesis := by_words.get(words)) is None:
            message, tokens, is_uncertain, has_restored_number = repairer.repair(text, tokens)
            sentence = build_sentence(tokens, "?" in message)
            if not sentence.words:
                if words and not distinct:  # the alternatives to a stray or a sign-off are artefacts too
                    return []
                continue
            if (hypothesis := distinct.get(key := (sentence.words, sentence.numbers))) is None:
                is_uncertain |= rank > 0 and not distinct  # the recogniser's top hypothesis was silence
                phones = lexicon.pronounce_sentence(sentence)
                hypothesis = distinct[key] = Hypothesis(
                    text, message, sentence, phones, is_uncertain, 0, has_restored_number
                )
            elif hypothesis.has_restored_number and not has_restored_number:
                hypothesis.message, hypothesis.has_restored_number = message, False
            if not sentence.numbers:  # "5, 10" is not "5 10"
                by_words[words] = hypothesis
        hypothesis.weight += weight
        hypothesis.entry_count += 1
        if len(distinct) > _MAX_DISTINCT_HYPOTHESES:
            break
    total_weight = sum(hypothesis.weight for hypothesis in distinct.values())
    for hypothesis in distinct.values():
        hypothesis.weight /= total_weight
    return list(distinct.values())


def _adds_polarity(words: Sequence[str], kept: Iterable[Hypothesis]) -> bool:
    """Return whether `words` has a negation that all of `kept` lack, or lacks one that all of them have."""
    return all(NEGATIONS.isdisjoint(words) != NEGATIONS.isdisjoint(hypothesis.sentence.words) for hypothesis in kept)


def get_raw_texts(hypotheses: object) -> list[str]:
    """Return the first distinct texts of `hypotheses` as the recogniser wrote them, cut to the limit on length."""
    return [text[: limits.TEXT_LENGTH] for text, _ in _compute_weights(hypotheses)]


def _compute_weights(hypotheses: object) -> list[tuple[str, float]]:
    """Return each distinct text of `hypotheses` with an unnormalised weight from its rank and its score."""
    items = (
        [hypotheses] if isinstance(hypotheses, str) else limits.check_list(hypotheses, "hypotheses", limits.HYPOTHESES)
    )
    score_by_text: dict[str, float] = {}
    for text, score in [_parse_item(item) for item in items if item is not None]:
        if len(score_by_text) < _MAX_EXAMINED_TEXTS:
            score_by_text.setdefault(text, score)
    scores = list(score_by_text.values())
    spread = max(scores) - min(scores) if scores and all(map(math.isfinite, scores)) else 0
    # Rounding makes the weights invariant to shifting or scaling the scores.
    score_gaps = [
        round((max(scores) - score) / spread, 2) if 0 < spread < math.inf else rank / 4
        for rank, score in enumerate(scores)
    ]
    return [
        (text, math.exp(-_RANK_DECAY * rank - _SCORE_DECAY * score_gap))
        for rank, (text, score_gap) in enumerate(zip(score_by_text, score_gaps))
    ]


def _parse_item(item: object) -> tuple[str, float]:
    """Return the text and the score of one N-best `item`; a missing score is NaN."""
    text, score = item, None
    if isinstance(item, dict | Mapping):  # `dict` first, because that check is much faster
        if "text" not in item:
            raise InputError('a hypothesis that is a mapping needs the key "text"')
        text, score = item["text"], item.get("score")
    elif isinstance(item, tuple | list) and len(item) == 2:
        text, score = item
    if not isinstance(text, str):
        type_name = type(text).__name__
        raise InputError(
            f"a hypothesis must be a string, a (text, score) pair or a mapping with a text, not {type_name}"
        )
    if isinstance(score, bool) or not isinstance(score, float | Real | None):
        raise InputError(f"a score must be a number, not {type(score).__name__}")
    try:
        return text, math.nan if score is None else float(score)
    except OverflowError:  # an integer beyond the range of a float
        return text, math.nan
