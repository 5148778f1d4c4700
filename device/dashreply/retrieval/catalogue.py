"""The catalogue of replies, packed into tables with their precomputed matching data."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from dashreply.bundle.tables import Array, StringTable, Tables, find_key, hash_text
from dashreply.phonetics.lexicon import Lexicon
from dashreply.retrieval.index import Index, SparseVector, build_index_tables, extract_ngrams
from dashreply.retrieval.semantic_features import extract_semantic_features
from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.contradiction_keys import build_contradiction_keys
from dashreply.slots.registry import BUILT_IN_TYPES, is_opaque
from dashreply.slots.slot_type import SlotType
from dashreply.slots.template import Template
from dashreply.slots.value_lists import ValueLists
from dashreply.text.tokeniser import NUMBER, SLOT, Sentence

VECTOR_SCALE = 127
_COUNTED_PLURAL = re.compile(rf"({NUMBER} (?:more )?\w\w+)s\b")
_TEMPLATE_CACHE_SIZE = 96
_MAX_LIST_TEMPLATE_LENGTH = 32  # words that the first pass of list matching reads


class Variant(NamedTuple):
    text: str
    sentence: Sentence
    vector: Array
    id: str = ""  # empty if the text is not in the bundle
    frequency: float = 0
    template_index: int | None = None  # for an alias: the index of its template within the group


class Group(NamedTuple):
    id: str
    variants: Sequence[Variant]


def hash_variant(words: Sequence[str]) -> int:
    """Return a hash of `words` that ignores a plural after a number, so that "one hour" matches "<d> hours"."""
    text = " ".join(words)
    return hash_text(_COUNTED_PLURAL.sub(r"\1", text) if NUMBER in text else text)


def extract_group_ngrams(group: Group, lexicon: Lexicon) -> SparseVector:
    """Return the mean n-gram vector of the variants of `group`."""
    sentences = [variant.sentence for variant in group.variants]
    return extract_ngrams(
        sentences, [*map(lexicon.pronounce_sentence, sentences)], [1 / len(sentences)] * len(sentences)
    )


def quantise_vectors(vectors: Array) -> Array:
    """Return unit `vectors` as int8, scaled by VECTOR_SCALE."""
    quantised: Array = np.rint(vectors * VECTOR_SCALE).astype(np.int8)
    return quantised


def build_catalogue_tables(groups: Sequence[Group], lexicon: Lexicon) -> Tables:
    """Return the tables of a `Catalogue` of `groups`. Export and `rerank` both use it."""
    variants = [variant for group in groups for variant in group.variants]
    sizes = np.array([len(group.variants) for group in groups])
    starts = [0, *accumulate(sizes.tolist())]
    template_indices = [
        start + (index if variant.template_index is None else variant.template_index)
        for start, group in zip(starts, groups)
        for index, variant in enumerate(group.variants)
    ]
    vectors = np.array([variant.vector for variant in variants])
    centroids = np.add.reduceat(vectors, starts[:-1])
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True)
    analyses = [SentenceAnalysis(variant.sentence) for variant in variants]
    semantic_features = np.add.reduceat(np.array([*map(extract_semantic_features, analyses)], np.float32), starts[:-1])
    counts = np.add.reduceat(np.array([variant.frequency for variant in variants], np.float64), starts[:-1])
    priors = np.log1p(counts) if counts.any() else np.log(sizes)  # common replies tend to have more variants
    keys = np.array([hash_variant(variant.sentence.words) for variant in variants], np.uint32)
    return {
        **StringTable.pack("texts", (variant.text for variant in variants)),
        **StringTable.pack("ids", (variant.id for variant in variants)),
        **StringTable.pack("group_ids", (group.id for group in groups)),
        **StringTable.pack("sounds", (lexicon.pronounce_sentence(variant.sentence) for variant in variants)),
        "counts": np.array([variant.frequency for variant in variants], np.float32),
        "sent_as": np.array(template_indices, np.int32),
        "starts": np.array(starts, np.int32),
        "vectors": quantise_vectors(vectors),
        "centres": quantise_vectors(centroids).T,
        "traits": (semantic_features / sizes[:, None]).astype(np.float16),
        "priors": (priors - priors.mean()).astype(np.float16),
        "crowding": _compute_mean_centroid_cosine(centroids),
        **StringTable.pack("stakes", map(build_contradiction_keys, analyses)),
        "keys": np.sort(keys),
        "keyed": keys.argsort(kind="stable").astype(np.int32),
        "twins": np.zeros((len(groups), 0), np.int32),
        **_build_list_template_tables(variants),
    }


def _build_list_template_tables(variants: Sequence[Variant]) -> Tables:
    """Return the words of the `variants` that have custom slots, as a padded matrix of indices into sorted hashes."""
    rows = {
        index: [*map(hash_text, variant.sentence.words[:_MAX_LIST_TEMPLATE_LENGTH])]
        for index, variant in enumerate(variants)
        if any(word[0] == "<" and word not in BUILT_IN_TYPES for word in variant.sentence.words)
    }
    if not rows:
        return {}
    keys = np.unique(np.concatenate([*rows.values()])).astype(np.uint32)
    symbols = np.full((len(rows), max(map(len, rows.values()))), len(keys), np.int32)
    for padded_row, row in zip(symbols, rows.values()):
        padded_row[: len(row)] = keys.searchsorted(row)
    return {"list_variants": np.array([*rows], np.int32), "list_symbol_keys": keys, "list_symbols": symbols}


def _compute_mean_centroid_cosine(centroids: Array) -> float:
    """Return the smoothed mean cosine between `centroids`: near 0 for varied replies, high for a narrow domain."""
    total = centroids.sum(0)
    return round(max(0.0, float(total @ total) - len(centroids)) / (len(centroids) * (len(centroids) + 8)), 3)


class Catalogue:
    """Variants are indexed consecutively, group by group."""

    def __init__(self, tables: Tables, index: Index, value_lists: ValueLists | None = None) -> None:
        self.index = index
        self.value_lists = value_lists if "list_variants" in tables else None
        if self.value_lists:
            self.list_variants: Array = tables["list_variants"]
            self.list_symbol_keys: Array = tables["list_symbol_keys"]
            self.list_symbols: Array = tables["list_symbols"]  # [list variant, word]
        self.texts, self.ids, self.phones = (
            StringTable(tables, "texts"),
            StringTable(tables, "ids"),
            StringTable(tables, "sounds"),
        )
        self.group_ids = StringTable(tables, "group_ids")
        self.starts: memoryview = tables["starts"].data  # each group's first variant, and a final end offset
        self.template_indices: memoryview = tables["sent_as"].data
        self.counts: Array = tables["counts"]
        self.vectors: Array = tables["vectors"]
        self.centroids: Array = np.ascontiguousarray(tables["centres"])  # [width, group]
        self.semantic_features: Array = tables["traits"]
        self.priors: Array = tables["priors"]
        self.context_features = not index.has_classifier, tables["crowding"] * index.has_classifier
        self.near_duplicate_groups: Array = tables["twins"]  # [group, near-duplicate], padded with -1
        self._keys, self._variants_by_key = tables["keys"].data, tables["keyed"].data
        self.contradiction_keys = StringTable(tables, "stakes")
        texts = self.texts
        self.get_template = lru_cache(_TEMPLATE_CACHE_SIZE)(lambda variant: Template(texts[variant]))

    @cached_property
    def slot_types(self) -> list[SlotType]:
        """The built-in slot types that any variant has."""
        data = self.texts.data.data
        return [slot_type for marker, slot_type in BUILT_IN_TYPES.items() if re.search(marker.encode(), data)]

    @cached_property
    def has_opaque_slot(self) -> Array:
        """For each group, whether a variant has a slot whose marker no model was trained on."""
        matches = re.finditer(SLOT.pattern.encode(), self.texts.data.data)
        offsets = [match.start() for match in matches if is_opaque(match[0].decode())]
        variants = self.texts.starts.searchsorted(offsets, "right") - 1
        return np.isin(np.arange(len(self.group_ids)), np.searchsorted(self.starts, variants, "right") - 1)

    def get_group(self, variant: int) -> int:
        """Return the index of the group of `variant`."""
        return bisect_right(self.starts, variant) - 1

    def get_variants(self, group: int) -> range:
        """Return the indices of the variants of `group`."""
        return range(self.starts[group], self.starts[group + 1])

    def get_ids(self, variant: int) -> tuple[str | None, str | None]:
        """Return the template id and group id of `variant`, or two Nones if the bundle does not have it."""
        template_id = self.ids[variant]
        return (template_id, self.group_ids[self.get_group(variant)]) if template_id else (None, None)

    def find_variants(self, words: Sequence[str]) -> list[int]:
        """Return the variants whose hash equals that of `words`."""
        key, variants = hash_variant(words), []
        index = find_key(self._keys, key)
        while index is not None and index < len(self._keys) and self._keys[index] == key:
            variants.append(self._variants_by_key[index])
            index += 1
        return variants

    def find_template(self, text: str, sentence: Sentence) -> int | None:
        """Return the index of the template that equals `text`, or None. `sentence` is `text` tokenised."""
        return next(
            (
                variant
                for variant in self.find_variants(sentence.words)
                if self.template_indices[variant] == variant and self.texts[variant] == text
            ),
            None,
        )


def build_request_catalogue(
    groups: Sequence[Group], lexicon: Lexicon, value_lists: ValueLists | None = None
) -> Catalogue:
    """Return a catalogue of `groups` for a single request. It has no classifier."""
    return Catalogue(
        build_catalogue_tables(groups, lexicon),
        Index(build_index_tables([extract_group_ngrams(group, lexicon) for group in groups])),
        value_lists,
    )
