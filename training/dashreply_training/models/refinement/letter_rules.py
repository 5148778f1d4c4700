"""Extracts correction rules by candidate elimination: the four steps of the paper's Table 1."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from dashreply.bundle.tables import Tables
from dashreply.refinement.rules import Edit, Rule, apply_edits, decompose_word
from dashreply_training.models.refinement.trie import pack_trie

_MAX_CONTEXT_LENGTH = 3  # letters on either side
_MAX_EDIT_LENGTH = 3
_MIN_SUPPORT = 2  # a rule that corrects a single word does not generalise

Misspelling = tuple[str, str]  # a partially revised word, and its correct form


def extract_rules(
    errors: Collection[Misspelling], correct_words: Iterable[str], is_word: Callable[[str], bool], min_precision: float
) -> list[Rule]:
    """Return rules that correct `errors` but not `correct_words`. `is_word` must accept a rule's output."""
    candidate_sets = [candidates for error in errors for candidates in _generate_candidates(*error)]
    support = Counter(rule for candidates in candidate_sets for rule in candidates)
    supported = [rule for rule, count in support.items() if count >= _MIN_SUPPORT]
    precision = _measure_precision(supported, errors, correct_words, is_word)
    precise = {rule for rule, value in precision.items() if value >= min_precision}
    # Step 4: of the rules that correct one error, keep the one with the shortest context.
    selected = {
        min(survivors, key=lambda rule: (len(rule.left_context + rule.right_context), -precision[rule], rule))
        for candidates in candidate_sets
        if (survivors := precise.intersection(candidates))
    }
    return sorted(selected)


def _generate_candidates(raw: str, clean: str) -> Iterator[list[Rule]]:
    """Step 1: for each difference between `raw` and `clean`, yield a rule for every context length."""
    source, target = decompose_word(raw), decompose_word(clean)
    for tag, start, end, target_start, target_end in SequenceMatcher(
        None, source, target, autojunk=False
    ).get_opcodes():
        if (
            tag != "equal"
            and max(end - start, target_end - target_start) <= _MAX_EDIT_LENGTH
            and 0 < start <= end < len(source)
        ):
            yield [
                Rule(source[left:start], source[start:end], source[end:right], target[target_start:target_end])
                for left in range(max(start - _MAX_CONTEXT_LENGTH, 0), start + 1)
                for right in range(end, min(end + _MAX_CONTEXT_LENGTH, len(source)) + 1)
                if source[left:right].strip()
            ]


def _measure_precision(
    rules: list[Rule], errors: Collection[Misspelling], correct_words: Iterable[str], is_word: Callable[[str], bool]
) -> dict[Rule, float]:
    """Step 2: return the precision of each of `rules` on all distinct words, smoothed with half an error."""
    by_pattern = _group_by_pattern(rules)
    prefixes = {pattern[:length] for pattern in by_pattern for length in range(1, len(pattern) + 1)}
    references = defaultdict(set)
    for raw, clean in [*errors, *((word, word) for word in correct_words)]:
        references[raw].add(clean)
    correct_counts: Counter[Rule] = Counter()
    applied_counts: Counter[Rule] = Counter()
    is_word = lru_cache(1 << 12)(is_word)
    for word, corrections in references.items():
        letters = decompose_word(word)
        for start in range(len(letters)):
            end = start + 1
            while end <= len(letters) and letters[start:end] in prefixes:
                for rule in by_pattern.get(letters[start:end], ()):
                    result = apply_edits(
                        letters, [Edit(start + len(rule.left_context), end - len(rule.right_context), rule.replacement)]
                    )
                    if is_word(result):
                        applied_counts[rule] += 1
                        correct_counts[rule] += result in corrections
                end += 1
    return {rule: correct_counts[rule] / (applied_counts[rule] + 0.5) for rule in rules}


def _group_by_pattern(rules: Iterable[Rule]) -> dict[str, list[Rule]]:
    by_pattern = defaultdict(list)
    for rule in rules:
        by_pattern[rule.left_context + rule.source + rule.right_context].append(rule)
    return by_pattern


def pack_letter_rules(rules: Iterable[Rule]) -> Tables:
    values = {
        pattern: [(len(rule.left_context), len(rule.right_context), rule.replacement) for rule in pattern_rules]
        for pattern, pattern_rules in _group_by_pattern(rules).items()
    }
    return pack_trie("letters", values)
