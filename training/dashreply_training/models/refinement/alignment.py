"""Aligns a raw message with its clean form, and derives the paper's intermediate, partially revised form."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise, product
from types import MappingProxyType
from typing import NamedTuple
from unicodedata import normalize

from dashreply.refinement.tokens import fold_case, join_tokens, split_tokens

_INDEL_COST = 0.75  # the cost of a word that only one side has
_MAX_BLOCK_SIZE = 400  # raw tokens times clean words; a larger block with no word in common is a rewrite
_MAX_EXPANSION_WORDS = 5
_MIN_INSERTION_COUNT = 5

_MIN_EXPANSION_COUNT = 2
_MIN_EXPANSION_FRACTION = 0.6

KnownLinks = Mapping[str, Collection[str]]  # the clean forms of each raw form


class Link(NamedTuple):
    """Case-folded raw tokens and the clean words aligned to them. `clean` is empty for a deletion."""

    token_index: int
    raw: str
    clean: str
    partial: str  # the raw spelling with the clean spacing, or `raw` if the two are too dissimilar


class Alignment(NamedTuple):
    raw: str
    links: list[Link]
    insertions: dict[int, str]  # clean words with no raw token, keyed by the index of the following token

    @property
    def partial(self) -> str:
        """The case-folded message with clean spacing and raw spelling."""
        separators, tokens = split_tokens(self.raw)
        tokens = [*map(fold_case, tokens)]
        for index, raw, _, partial in self.links:
            space_count = raw.count(" ")
            tokens[index : index + space_count + 1] = [partial, *[""] * space_count]
            separators[index + 1 : index + space_count + 1] = [""] * space_count
        return join_tokens(separators, tokens)


def align_pair(raw: str, clean: str, known_links: KnownLinks = MappingProxyType({})) -> Alignment:
    """Return the word alignment of `raw` and `clean`. Forms in `known_links` align regardless of similarity."""
    tokens, words = ([*map(fold_case, split_tokens(text)[1])] for text in (raw, clean))
    links = []
    insertions: dict[int, str] = {}
    for tag, start, end, clean_start, clean_end in SequenceMatcher(None, tokens, words, autojunk=False).get_opcodes():
        if tag == "equal":
            links += [Link(index, tokens[index], tokens[index], tokens[index]) for index in range(start, end)]
            continue
        for offset, source, target in _align_block(tokens[start:end], words[clean_start:clean_end], known_links):
            if source:
                links.append(Link(start + offset, source, target, _derive_partial_form(source, target)))
            else:
                insertions[start + offset] = f"{insertions.get(start + offset, '')} {target}".lstrip()
    return Alignment(raw, links, insertions)


def align_pairs(pairs: Sequence[tuple[str, str]], known_links: KnownLinks) -> list[Alignment]:
    """Return the alignments of `pairs`, realigned with the expansions that recur in a first alignment."""
    alignments = [align_pair(*pair, known_links) for pair in pairs]
    expansions = _find_recurring_expansions(alignments)
    extended = {**known_links, **{raw: {*known_links.get(raw, ()), clean} for raw, clean in expansions.items()}}
    return [
        align_pair(*pair, extended) if any(link.raw in expansions for link in alignment.links) else alignment
        for pair, alignment in zip(pairs, alignments)
    ]


def _find_recurring_expansions(alignments: list[Alignment]) -> dict[str, str]:
    """Return, for each token, the longest phrase that covers its link and adjacent insertions in most occurrences.

    Similarity alone truncates an expansion whose outer words share no letter with the token.
    """
    token_counts = Counter(link.raw for alignment in alignments for link in alignment.links)
    phrase_counts: Counter[tuple[str, str]] = Counter()
    for alignment in alignments:
        for index, raw, clean, _ in alignment.links:
            if raw == clean or " " in raw:
                continue
            before, after = (alignment.insertions.get(index + offset, "").split() for offset in (0, 1))
            spans = product(range(len(before) + 1), range(len(after) + 1))
            phrases = {" ".join([*before[start:], *clean.split(), *after[:end]]) for start, end in spans}
            phrase_counts.update((raw, phrase) for phrase in phrases if phrase)
    by_length = sorted(phrase_counts.items(), key=lambda item: (len(item[0][1]), item))
    return {
        raw: phrase
        for (raw, phrase), count in by_length
        if count >= _MIN_EXPANSION_COUNT and count > _MIN_EXPANSION_FRACTION * token_counts[raw]
    }


@lru_cache(1 << 16)
def compute_similarity(raw: str, clean: str) -> float:
    """Return a similarity in [0, 1]. Texting omits letters, so unmatched letters cost more in `raw` than in `clean`."""
    raw, clean = (normalize("NFD", text.replace(" ", "")) for text in (raw, clean))
    match_count = sum(block.size for block in SequenceMatcher(None, raw, clean, autojunk=False).get_matching_blocks())
    return 0.6 * match_count / len(raw) + 0.4 * match_count / len(clean)


def _align_block(tokens: list[str], words: list[str], known_links: KnownLinks) -> Iterator[tuple[int, str, str]]:
    """Yield the minimum-cost (token index, raw, clean) links of a block in which `tokens` and `words` differ."""
    if "".join(tokens) == "".join(words):
        yield from _align_respaced_block(tokens, words)
        return
    if len(tokens) * len(words) > _MAX_BLOCK_SIZE:
        return
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0.0, 0, 0)}
    for i in range(len(tokens) + 1):
        for j in range(len(words) + 1):
            max_words = _get_max_words(tokens[i], known_links) if i < len(tokens) else 0
            for token_count, word_count in [(0, 1), (2, 1), (3, 1), *((1, count) for count in range(max_words + 1))]:
                if (cell := (i + token_count, j + word_count))[0] <= len(tokens) and cell[1] <= len(words):
                    cost = _compute_link_cost(tokens[i : cell[0]], words[j : cell[1]], known_links)
                    step = best[i, j][0] + cost, i, j
                    best[cell] = min(best.get(cell, step), step)
    cell, links = (len(tokens), len(words)), []
    while cell != (0, 0):
        _, i, j = best[cell]
        links.append((i, " ".join(tokens[i : cell[0]]), " ".join(words[j : cell[1]])))
        cell = i, j
    yield from reversed(links)


def _get_max_words(token: str, known_links: KnownLinks) -> int:
    """Return the largest number of clean words that `token` may align to."""
    return max(_MAX_EXPANSION_WORDS, len(token), *(clean.count(" ") + 1 for clean in known_links.get(token, ())))


def _align_respaced_block(tokens: list[str], words: list[str]) -> Iterator[tuple[int, str, str]]:
    word_counts = {end: count for count, end in enumerate(accumulate(map(len, words)), 1)}
    token_ends = enumerate(accumulate(map(len, tokens)), 1)
    shared_boundaries = [(count, word_counts[end]) for count, end in token_ends if end in word_counts]
    for (i, j), (next_i, next_j) in pairwise([(0, 0), *shared_boundaries]):
        yield i, " ".join(tokens[i:next_i]), " ".join(words[j:next_j])


def _compute_link_cost(tokens: list[str], words: list[str], known_links: KnownLinks) -> float:
    if not tokens or not words:
        return _INDEL_COST
    raw, clean, extra_count = " ".join(tokens), " ".join(words), len(tokens) + len(words) - 2
    if clean in known_links.get(raw, ()):
        return 0.1 - 0.01 * extra_count
    if len(words) > 1 and raw == "".join(word[0] for word in words):  # an initialism
        return 0.2
    if extra_count and not _is_plausible_multiword_link(tokens, words):
        return 2 * _INDEL_COST * (extra_count + 2)
    return 1.4 * (1 - compute_similarity(raw, clean)) + 0.3 * extra_count


def _is_plausible_multiword_link(tokens: list[str], words: list[str]) -> bool:
    """Return whether the first and last words of the longer side both match letters of the single-word side."""
    if len(tokens) > 1:
        return compute_similarity("".join(tokens), words[0]) > 0.85
    similarity = compute_similarity(tokens[0], "".join(words))
    return all(similarity > compute_similarity(tokens[0], "".join(subset)) for subset in (words[1:], words[:-1]))


def _derive_partial_form(raw: str, clean: str) -> str:
    """Return `raw` split at the word boundaries of `clean`: "lemme" and "let me" give "lem me"."""
    letters, words = raw.replace(" ", ""), clean.split(" ")
    if letters == "".join(words):
        return clean
    if len(words) == 1:
        return letters if clean else raw
    blocks = SequenceMatcher(None, letters, "".join(words), autojunk=False).get_matching_blocks()
    raw_offsets = {block.b + step: block.a + step for block in blocks for step in range(block.size)}
    splits = [raw_offsets.get(start, raw_offsets.get(start - 1, -1) + 1) for start in accumulate(map(len, words[:-1]))]
    segments = [letters[start:end] for start, end in pairwise([0, *splits, len(letters)])]
    is_similar = all(
        segment == word or (len(segment) > 1 and segment.isalpha() and compute_similarity(segment, word) >= 0.6)
        for segment, word in zip(segments, words)
    )
    return " ".join(segments) if is_similar else raw


def merge_frequent_insertions(alignments: list[Alignment]) -> list[Alignment]:
    """Return `alignments` with each frequent insertion merged into the next link, so "you" can map to "are you"."""

    def extend_target(alignment: Alignment, link: Link) -> str:
        insertion = alignment.insertions.get(link.token_index)
        return f"{insertion} {link.clean}" if insertion and link.clean else link.clean

    counts = Counter((link.raw, extend_target(alignment, link)) for alignment in alignments for link in alignment.links)
    return [
        alignment._replace(
            links=[
                link._replace(clean=extend_target(alignment, link))
                if counts[link.raw, extend_target(alignment, link)] >= _MIN_INSERTION_COUNT and link.partial == link.raw
                else link
                for link in alignment.links
            ]
        )
        for alignment in alignments
    ]
