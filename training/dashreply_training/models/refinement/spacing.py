"""Sets the costs with which phase one departs from the input spacing."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from dashreply.refinement.spacing import SpacingSettings, get_script
from dashreply_training.models.refinement.alignment import Alignment

_MIN_SCRIPT_FRACTION = 0.05
_MAX_WORD_LENGTH = 24
_PSEUDO_COUNT = 20  # for each outcome, so that a small training set has little effect


_KOREAN = SpacingSettings(
    gated=False, hmm_share=0.75, whole=2.5, insertion=2.0, removal=9.0, unknown_piece=2.5, gap_weight=1.5
)
_ALPHABETIC = SpacingSettings(gated=True, hmm_share=0.2, whole=2.0, insertion=0.5, removal=3.0, unknown_piece=4.0)
_UNKNOWN_WORD_COST = 10.5
_WITHOUT_LEXICON = [8.0, 0.7, 24]  # any long token may then be valid, such as a Dutch or German compound


def fit_spacing_settings(
    phrases: Sequence[list[str]], has_lexicon: bool, alignments: Sequence[Alignment]
) -> SpacingSettings:
    letter_counts = Counter(filter(str.isalpha, "".join(map("".join, phrases))))
    scripts: Counter[str] = Counter()
    for letter, count in letter_counts.items():
        scripts[get_script(letter)] += count
    native = sorted(script for script, count in scripts.items() if count > _MIN_SCRIPT_FRACTION * scripts.total())
    lengths = sorted(map(len, {word for phrase in phrases for word in phrase}))
    max_length = min(lengths[len(lengths) * 999 // 1000] + 1, _MAX_WORD_LENGTH)
    if "HANGUL" in native:
        return replace(_KOREAN, scripts=native, longest_word=max_length)
    new_word = (
        [round(_UNKNOWN_WORD_COST + _estimate_run_on_log_odds(alignments), 2), 2.0, 14]
        if has_lexicon
        else _WITHOUT_LEXICON
    )
    return replace(_ALPHABETIC, scripts=native, longest_word=max_length, new_word=new_word)


def _estimate_run_on_log_odds(alignments: Sequence[Alignment]) -> float:
    """Return the scaled log odds, at most 0, that a singleton token in `alignments` is several run-on words."""
    links = [link for alignment in alignments for link in alignment.links]
    counts = Counter(link.raw for link in links)
    singletons = [link for link in links if counts[link.raw] == 1 and link.raw.isalpha()]
    run_on_count = sum(" " in link.partial for link in singletons)
    return min(4 * math.log((run_on_count + _PSEUDO_COUNT) / (len(singletons) - run_on_count + _PSEUDO_COUNT)), 0.0)
