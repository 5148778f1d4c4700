"""The N-best list that every adapter returns, and the functions that build one."""

import math
from collections.abc import Iterable, Sequence

from dashreply import limits
from dashreply.text.tokeniser import strip_noise

type ScoredText = tuple[str, float | None]


class NBestList(list[ScoredText]):
    """Distinct (text, score) pairs, best first. The scores are on a log scale, or all None."""

    no_speech_probability: float | None = None  # the recogniser's own, if it reports one


def build_nbest_list(scored_texts: Iterable[ScoredText]) -> NBestList:
    """Return `scored_texts` without noise marks and duplicates, and without any score if one is missing."""
    score_by_text: dict[str, float | None] = {}
    for text, score in scored_texts:
        if len(score_by_text) < limits.HYPOTHESES:
            limits.check_text(text, "the transcript", limits.MESSAGE_LENGTH)
            score_by_text.setdefault(strip_noise(text), score)
    if not any(score_by_text):  # beside other texts an empty one is kept, since it makes the engine less confident
        return NBestList()
    if None in score_by_text.values():
        return NBestList((text, None) for text in score_by_text)
    return NBestList(score_by_text.items())


def join_segments(segments: Iterable[Sequence[ScoredText]]) -> NBestList:
    """Return one list for consecutive `segments`, each with its alternatives. A hypothesis varies in one segment."""
    spoken = [alternatives for alternatives in segments if any(text.strip() for text, _ in alternatives)]
    if len(spoken) == 1:
        return build_nbest_list(spoken[0])
    best = [alternatives[0][0] for alternatives in spoken]
    limits.check_text(" ".join(best), "the transcript")
    substitutions = sorted((rank, index) for index, options in enumerate(spoken) for rank in range(1, len(options)))
    variants = (
        [*best[:index], spoken[index][rank][0], *best[index + 1 :]]
        for rank, index in substitutions[: limits.HYPOTHESES]
    )
    return build_nbest_list((" ".join(texts), None) for texts in [best, *variants])


def to_log_score(probability: float | None) -> float | None:
    """Return the logarithm of `probability`, or None for 0 and -1, which recognisers use for an unknown score."""
    return math.log(probability) if probability is not None and probability > 0 else None
