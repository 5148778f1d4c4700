"""Finds antonyms between two sentences."""

from collections import defaultdict

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.text.resources import DATA_DIRECTORY, ENGLISH, PhraseMatcher

_NEGATIVE_PREFIXES = tuple(ENGLISH["meaning"]["negative_prefixes"].split())
_IDIOMS = PhraseMatcher("meaning", "no_opposites")


def _load_antonyms() -> dict[str, tuple[str, ...]]:
    antonyms: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    for left, right in map(str.split, (DATA_DIRECTORY / "antonyms.tsv").read_text("utf-8").splitlines()[1:]):
        antonyms[left] += (right,)
        antonyms[right] += (left,)
    return dict(antonyms)


ANTONYMS = _load_antonyms()


def find_antonym_pair(left: SentenceAnalysis, right: SentenceAnalysis) -> tuple[str, str] | None:
    """Return a word that only `left` has and an antonym of it that only `right` has, or None."""
    left_only, right_only = left.vocabulary - right.vocabulary, right.vocabulary - left.vocabulary
    pairs = [(word, antonym) for word in left_only for antonym in get_antonyms(word) if antonym in right_only]
    pairs += [(antonym, word) for word in right_only for antonym in get_antonyms(word) if antonym in left_only]
    literal_pairs = [pair for pair in pairs if not any(map(_is_in_idiom, (left, right), pair))]
    return min(literal_pairs, key=sorted, default=None)


def get_antonyms(word: str) -> tuple[str, ...]:
    """Return the listed antonyms of `word`, and `word` without a negative prefix such as "un"."""
    listed = ANTONYMS.get(word, ())
    if len(word) <= 5 or not word.startswith(_NEGATIVE_PREFIXES):
        return listed
    return (*listed, *[word.removeprefix(prefix) for prefix in _NEGATIVE_PREFIXES if word.startswith(prefix)])


def _is_in_idiom(analysis: SentenceAnalysis, word: str) -> bool:
    """Return whether `word` is in a phrase such as "on my way", where it has no antonym."""
    words = analysis.sentence.words
    return any(word in words[start:end] for start, end in _IDIOMS.find_spans(words))
