"""Learns the rules that replace a whole token or phrase, and which of them are ambiguous."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dashreply.bundle.tables import hash_text
from dashreply.refinement.tokens import (
    Casing,
    classify_casing,
    fold_case,
    is_plain_word,
    is_sentence_initial,
    split_tokens,
)
from dashreply_training.models.refinement.alignment import Alignment, compute_similarity
from dashreply_training.models.refinement.language import Language

_MIN_RELATIVE_FREQUENCY = 0.04  # of a replacement among a token's occurrences
_MAX_REPLACEMENTS = 4
_MIN_TRUSTED_COUNT = 2  # this many occurrences in the user's pairs override the built-in data
_COMMON_WORD_CASINGS = Casing.LOWER | Casing.SENTENCE


class WordRule(NamedTuple):
    """A trie value, in the field order that the device's Analyser unpacks."""

    replacements: tuple[str, ...]
    casings: int
    unambiguous: bool
    fused: bool = False


class TokenUsage:
    """Counts of the clean forms aligned to each raw token, the unchanged token included."""

    def __init__(self, alignments: Iterable[Alignment]) -> None:
        self.targets: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.casings: defaultdict[str, Counter[Casing]] = defaultdict(Counter)  # replaced count minus unchanged count
        self.splits: dict[str, tuple[str, str]] = {}  # raw token -> (partial form, clean words)
        for alignment in alignments:
            separators, tokens = split_tokens(alignment.raw)
            for index, raw, clean, partial in alignment.links:
                casing = classify_casing(tokens[index], is_sentence_initial(separators, index))
                self.casings[raw][casing] += 1 if raw != clean else -1
                if raw != clean or casing & _COMMON_WORD_CASINGS:
                    self.targets[raw][clean] += 1
                if " " in partial and " " not in raw:
                    self.splits[raw] = partial, clean


class CleanVocabulary:
    """The frequency and usual casing of each word in clean text."""

    def __init__(self, text: Iterable[str]) -> None:
        self.counts: Counter[str] = Counter()  # excludes occurrences cased as a name or a code
        forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for line in text:
            separators, tokens = split_tokens(line)
            for index, token in enumerate(tokens):
                word, sentence_initial = fold_case(token), is_sentence_initial(separators, index)
                if token == word or classify_casing(token, sentence_initial) & _COMMON_WORD_CASINGS:
                    self.counts[word] += 1
                if not sentence_initial:
                    forms[word][token] += 1
        self._forms = {word: counts.most_common(1)[0][0] for word, counts in forms.items()}

    def update_casing(self, other: CleanVocabulary) -> None:
        """Adopt the casing of every word in `other`."""
        self._forms |= other._forms

    def restore_casing(self, phrase: str) -> str:
        return " ".join(self._forms.get(word, word) for word in phrase.split(" "))

    def is_name(self, word: str) -> bool:
        return len(word) > 1 and self.restore_casing(word).istitle()


def fit_word_rules(
    user: TokenUsage, built_in: TokenUsage, vocabulary: CleanVocabulary, language: Language
) -> dict[str, WordRule]:
    """Return the rule for each raw token. Only `user`, the usage in the user's pairs, can produce a deletion."""
    expansions: defaultdict[str, list[str]] = defaultdict(list)
    for entry in language.abbreviations:
        expansions[entry.raw].append(fold_case(entry.clean))
    cased_forms = {fold_case(entry.clean): entry.clean for entry in language.abbreviations}
    ambiguous = {entry.raw for entry in language.abbreviations if entry.ambiguous}
    lexicon = language.lexicon.unigrams if language.lexicon else {}
    initialisms = [(raw, user.targets[raw]) for raw, phrases in expansions.items() if _is_initialism(raw, phrases)]
    expansion_votes = sum(1 if counts[raw] < counts.total() else -1 for raw, counts in initialisms if counts)
    keeps_initialisms = expansion_votes < -_MIN_TRUSTED_COUNT
    rules = {}
    for raw in sorted({*user.targets, *built_in.targets, *expansions}):
        counts, listed = user.targets[raw], expansions.get(raw, [])
        if counts.total() >= _MIN_TRUSTED_COUNT or counts[raw] or (keeps_initialisms and _is_initialism(raw, listed)):
            targets = _select_attested(raw, counts, vocabulary, listed)
        else:
            if listed or hash_text(raw) not in lexicon:
                counts = counts + Counter({clean: count for clean, count in built_in.targets[raw].items() if clean})
            always_literal = raw in ambiguous and counts.total() == counts[raw]
            targets = _select_attested(raw, counts, vocabulary, listed) + ([] if always_literal else listed)
        targets = [text for text in dict.fromkeys(targets) if not any(map(language.is_profane, text.split()))]
        targets = sorted(targets, key=lambda text: -counts[text])[:_MAX_REPLACEMENTS]
        if not targets or " " in raw:  # phase one joins tokens
            continue
        listed_as_unambiguous = bool(listed) and raw not in ambiguous
        never_literal = (
            not counts[raw] and raw not in ambiguous and (listed_as_unambiguous or not vocabulary.counts[raw])
        )
        is_name = raw in language.names or (vocabulary.is_name(raw) and not listed_as_unambiguous)
        casings = Casing.LOWER if is_name else _COMMON_WORD_CASINGS
        for casing in user.casings[raw] + built_in.casings[raw]:
            casings |= casing
        replacements = tuple(cased_forms.get(text) or vocabulary.restore_casing(text) for text in targets)
        rules[raw] = WordRule(replacements, int(casings), len(targets) == 1 and never_literal)
    return rules


def _is_initialism(raw: str, expansions: Sequence[str]) -> bool:
    """Return whether `raw` is the initials of one of `expansions`, like "btw". Not all training sets expand these."""
    return any("".join(word[0] for word in phrase.split()) == raw for phrase in expansions if " " in phrase)


def _select_attested(raw: str, counts: Counter[str], vocabulary: CleanVocabulary, listed: Sequence[str]) -> list[str]:
    """Return the reliable replacements of `raw` in `counts`. A singleton may be an alignment or annotation error."""

    def is_reliable(clean: str) -> bool:
        if clean in listed or counts[clean] >= _MIN_TRUSTED_COUNT:
            return True
        if not clean or vocabulary.counts[raw]:
            return False
        return counts.total() == 1 or compute_similarity(raw, clean) >= 0.5

    if not is_plain_word(raw) and not listed:  # a link, a time or a tag
        return []
    min_count = _MIN_RELATIVE_FREQUENCY * counts.total()
    return [clean for clean, count in counts.items() if clean != raw and count >= min_count and is_reliable(clean)]
