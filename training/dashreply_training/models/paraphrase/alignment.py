"""The paper's three methods of aligning the words of labelled pairs."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from dashreply.paraphrase.alignment import NULL, Alignment, TaggedWords, align_words, find_cheapest_alignment
from dashreply.paraphrase.ngrams import NGramVocabulary
from dashreply.paraphrase.tagger import TAGS, Tagger, add_boundary_tokens
from dashreply.paraphrase.translation import BigramModel
from dashreply_training.models.paraphrase.pairs import Pair, canonicalise_pairs

_BATCH_SIZE = 64


class AlignedPair(NamedTuple):
    a: TaggedWords
    b: TaggedWords
    alignment: Alignment
    is_paraphrase: bool


def align_by_edit_distance(pairs: list[Pair]) -> list[AlignedPair]:
    """Align `pairs` with every word tagged "O", which reduces the alignment to edit distance."""
    other_tag = TAGS.index("O")
    return _align_tagged_pairs(
        pairs,
        {
            text: [(word, other_tag) for word in add_boundary_tokens(sentence)[1:-1]]
            for text, sentence in canonicalise_pairs(pairs).items()
        },
    )


def align_by_part_of_message(pairs: list[Pair], tagger: Tagger) -> list[AlignedPair]:
    sentences = canonicalise_pairs(pairs)
    remaining, tags = iter(sentences.values()), []
    while batch := [*islice(remaining, _BATCH_SIZE)]:
        tags += tagger.tag_sentences(batch)
    return _align_tagged_pairs(
        pairs, {text: [*zip(sentences[text].words, word_tags)] for text, word_tags in zip(sentences, tags)}
    )


def _align_tagged_pairs(pairs: list[Pair], tagged_by_text: dict[str, list[tuple[str, int]]]) -> list[AlignedPair]:
    sorted_pairs = ((sorted([tagged_by_text[a], tagged_by_text[b]]), is_paraphrase) for a, b, is_paraphrase in pairs)
    return [AlignedPair(a, b, align_words(a, b), is_paraphrase) for (a, b), is_paraphrase in sorted_pairs]


def realign_by_likelihood(
    aligned_pairs: Sequence[AlignedPair], ngrams: NGramVocabulary, model: BigramModel
) -> list[AlignedPair]:
    """Realign each pair by the unigram costs of `model`, keeping the old alignment if `model` scores it higher."""

    def get_cost(x: str, y: str) -> int:
        return int(model.costs[ngrams.get_unigram_id((x, y))])

    def realign_pair(pair: AlignedPair) -> AlignedPair:
        a, b = [word for word, _ in pair.a], [word for word, _ in pair.b]
        substitution_costs = [[get_cost(x, y) for y in b] for x in a]
        proposed = find_cheapest_alignment(
            a, b, substitution_costs, [get_cost(x, NULL) for x in a], [get_cost(NULL, y) for y in b]
        )
        best = max(
            pair.alignment, proposed, key=lambda alignment: model.compute_log_probability(ngrams.encode(alignment))
        )
        return pair._replace(alignment=best)

    return [*map(realign_pair, aligned_pairs)]
