"""Proposes spellings for a rare or unknown token. The vocabulary stores hashes, so most proposals are generated."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby, product, takewhile
from typing import NamedTuple
from unicodedata import combining, normalize

from dashreply.bundle.tables import StringTable, Tables
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.rules import Trie
from dashreply.refinement.tokens import fold_case

MAX_REWRITE_LENGTH = 4
VOWELS = "aeiouy"
_MAX_WORD_COST = 16.0  # also excludes blocked words
_MAX_PER_SOURCE = 3
_MAX_INDEX_ENTRIES = 40  # scanned for one token
_MIN_PRODUCTIVE_COUNT = 8  # a suffix rewrite this frequent may produce a word that is not in the vocabulary
_ELONGATION = re.compile(r"([^\W\d])\1{2,}")


class Proposal(NamedTuple):
    text: str
    spelling: str  # `text` before its abbreviations were expanded
    sources: str  # the names of the methods that proposed it


def _remove_accents(word: str) -> str:
    return "".join(letter for letter in normalize("NFD", word) if not combining(letter))


def compute_skeleton(word: str) -> str:
    """Return `word` without accents, repeated letters, or vowels after its first letter: "tomorrow" gives "tmrw"."""
    letters = _remove_accents(word)
    return "".join(
        letter for letter, _ in groupby([letters[:1], *(each for each in letters[1:] if each not in VOWELS)])
    )


def _count_common_prefix(left: str, right: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, left, right)))


def extract_rewrite(token: str, replacement: str) -> tuple[str, str]:
    """Return the substrings in which `token` and `replacement` differ. ^ and $ anchor them at the ends of the word."""
    source, target = f"^{token}$", f"^{replacement}$"
    start = _count_common_prefix(source, target)
    suffix_length = _count_common_prefix(source[start:][::-1], target[start:][::-1])
    start -= start == 1 or start == len(source) - suffix_length  # an insertion needs a character to attach to
    suffix_length -= suffix_length == 1
    return source[start : len(source) - suffix_length], target[start : len(target) - suffix_length]


class ProposalGenerator:
    def __init__(self, tables: Tables, word_rules: Trie, model: LanguageModel) -> None:
        self._words, self._skeletons = StringTable(tables, "typo_words"), StringTable(tables, "typo_skeletons")
        self._alphabet: str = tables["typo_alphabet"]
        self._rewrites: dict[str, dict[str, int]] = tables["typo_rewrites"]  # counts by source and target
        self._open_vocabulary: bool = tables["typo_open_vocabulary"]
        self._rules, self._model = word_rules, model

    def generate_proposals(self, token: str) -> list[Proposal]:
        """Return the most probable proposals of each method for the case-folded `token`."""
        base = _ELONGATION.sub(r"\1", _remove_accents(token))
        splits = [(base[:offset], base[offset:]) for offset in range(len(base) + 1)]
        near = {base, _ELONGATION.sub(r"\1\1", token), *(left + right[1:] for left, right in splits)}
        rewrites = list(self._apply_rewrites(base))
        spellings = {
            "segment": [f"{left} {right}" for left, right in splits[1:-1]],
            "abbreviation": [*near, *dict(rewrites)],
        }
        texts: dict[str, Iterable[str]] = {}
        if token.isalpha():
            texts["rewrite"] = (text for text, _ in rewrites if " " not in text)
            texts["clitic"] = (text for text, _ in rewrites if " " in text)
            texts["edit"] = {
                *near,
                *(left + right[1::-1] + right[2:] for left, right in splits),
                *(
                    left + letter + tail
                    for left, right in splits
                    for tail in (right, right[1:])
                    for letter in self._alphabet
                ),
            }
            texts |= self._search_index(token)
        methods = {name: {text: text for text in values} for name, values in texts.items()}
        for name, values in spellings.items():
            expansions = (
                (text, spelling) for spelling in sorted(values) for text in self._expand_abbreviations(spelling)
            )
            methods[name] = {text: spelling for text, spelling in expansions if name == "segment" or text != spelling}
        proposals: dict[str, Proposal] = {}
        for name, spelling_by_text in methods.items():
            for text in self._select_probable(spelling_by_text.keys() - {token, ""}):
                previous = proposals.get(text, Proposal(text, spelling_by_text[text], ""))
                proposals[text] = previous._replace(sources=f"{previous.sources} {name}")
        for text, is_productive in rewrites:
            if self._open_vocabulary and is_productive and text.isalpha() and self._model.find_word(text) == UNKNOWN:
                proposals[text] = Proposal(text, text, "unknown")
        return list(proposals.values())

    def get_rewrite_count(self, source: str, target: str) -> int:
        return self._rewrites.get(source, {}).get(target, 0)

    def _apply_rewrites(self, token: str) -> Iterator[tuple[str, bool]]:
        """Yield the result of each rewrite that matches `token`, and whether it is a productive change of suffix."""
        padded = f"^{token}$"
        for start, end in combinations(range(len(padded) + 1), 2):
            for target, count in self._rewrites.get(padded[start:end], {}).items():
                text = (padded[:start] + target + padded[end:])[1:-1].strip()
                yield text, end == len(padded) and count >= _MIN_PRODUCTIVE_COUNT

    def _search_index(self, token: str) -> dict[str, list[str]]:
        """Return the words that share the skeleton of `token`, and those that start with it."""
        skeleton, skeletons = compute_skeleton(token), self._skeletons
        start = bisect_left(range(len(skeletons)), skeleton, key=skeletons.__getitem__)
        words = {self._words[index]: index for index in range(start, min(start + _MAX_INDEX_ENTRIES, len(skeletons)))}
        return {
            "skeleton": [word for word, index in words.items() if skeletons[index] == skeleton],
            "prefix": [word for word in words if word.startswith(token)],
        }

    def _expand_abbreviations(self, spelling: str) -> Iterator[str]:
        """Yield `spelling` with each of its words either unchanged or replaced by its most frequent expansion."""
        alternatives = []
        for word in spelling.split(" "):
            rule = self._rules.get_value(self._rules.find_node(word + " "))
            expansion = fold_case(rule[0][0]) if rule else ""
            alternatives.append([word] if not expansion else [expansion] if rule[2] else [word, expansion])
        return map(" ".join, product(*alternatives))

    def _select_probable(self, texts: Iterable[str]) -> list[str]:
        """Return the most probable of `texts` that consist of known words."""
        model, costs = self._model, []
        for text in texts:
            if " " not in text and model.find_word(text) == UNKNOWN:  # by far the most common case
                continue
            word_ids = [*map(model.find_word, text.split(" "))]
            if UNKNOWN not in word_ids and max(map(model.get_cost, word_ids)) <= _MAX_WORD_COST:
                costs.append((model.compute_phrase_cost(word_ids), text))
        return [text for _, text in sorted(costs)[:_MAX_PER_SOURCE]]
