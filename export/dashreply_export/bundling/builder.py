"""Builds the sections that depend on a catalogue."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import pack_tables
from dashreply.model_loader import ModelLoader
from dashreply.retrieval.catalogue import (
    VECTOR_SCALE,
    Group,
    Variant,
    build_catalogue_tables,
    extract_group_ngrams,
)
from dashreply.retrieval.index import Index, build_index_tables
from dashreply.slots.template import fill_opaque_slots
from dashreply.text.tokeniser import tokenise
from dashreply_export.catalogue.entries import Entry, get_entry_id
from dashreply_export.catalogue.grouping import MAX_NEAR_DUPLICATES, Grouping, group_templates
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_export.models.classifier import fit_classifiers
from dashreply_export.models.products import build_products_graph

CATALOGUE_SECTIONS = ("catalogue.msgpack", "index.msgpack", "products.onnx")
_MAX_POSTINGS = 44


class Builder:
    def __init__(self, models: Sections) -> None:
        self._models, self._loader = models, ModelLoader(models)

    @cached_property
    def _simulator(self) -> AsrErrorSimulator:
        return AsrErrorSimulator(self._models)

    def build(self, entries: Sequence[Entry]) -> Sections:
        """Return the models together with the sections built from `entries`."""
        with threadpool_limits(1):  # a fixed summation order makes the output reproducible
            grouping = self._group_entries(entries)
            explicit_groups = {entry.group for entry in entries}
            groups = [
                self._build_group([entries[entry_index] for entry_index in members], explicit_groups)
                for members in grouping.groups
            ]
            lexicon = self._loader.lexicon
            tables = build_catalogue_tables(groups, lexicon)
            if any(grouping.near_duplicate_groups):
                tables["twins"] = np.array(
                    [
                        [*others, *[-1] * MAX_NEAR_DUPLICATES][:MAX_NEAR_DUPLICATES]
                        for others in grouping.near_duplicate_groups
                    ],
                    np.int32,
                )
            ngram_vectors = [extract_group_ngrams(group, lexicon) for group in groups]
            centroids = tables["centres"].T.astype(np.float32) / VECTOR_SCALE
            classifiers = fit_classifiers(
                groups, centroids, Index(build_index_tables(ngram_vectors)), lexicon, self._simulator
            )
            index = build_index_tables(ngram_vectors, classifiers, _MAX_POSTINGS)
        section_data = pack_tables(tables), pack_tables(index), build_products_graph()
        return self._models.with_sections(dict(zip(CATALOGUE_SECTIONS, section_data)))

    def _group_entries(self, entries: Sequence[Entry]) -> Grouping:
        if all(entry.group for entry in entries):
            members: dict[str, list[int]] = {}
            for entry_index, entry in enumerate(entries):
                members.setdefault(entry.group, []).append(entry_index)
            return Grouping(list(members.values()), [])
        # Clustering depends on the order of its input, so it gets the templates in a canonical order.
        order = sorted(range(len(entries)), key=lambda index: entries[index].text)
        return _restore_order(self._cluster([entries[index] for index in order]), order)

    def _cluster(self, entries: Sequence[Entry]) -> Grouping:
        detector = self._loader.detector
        texts = detector.extractor.analyse([entry.text for entry in entries])
        return group_templates(texts, [entry.group for entry in entries], detector)

    def _build_group(self, entries: list[Entry], explicit_groups: set[str]) -> Group:
        aliases = [(text, entry_index) for entry_index, entry in enumerate(entries) for text in entry.heard_as]
        texts = [entry.text for entry in entries] + [text for text, _ in aliases]
        sentences = [*map(tokenise, texts)]
        filled = [tokenise(fill_opaque_slots(text, self._loader.value_lists)) for text in texts]
        encoded = list(zip(texts, sentences, self._loader.encoder.embed_sentences(filled)))
        templates = [Variant(*text, get_entry_id(entry), entry.frequency) for text, entry in zip(encoded, entries)]
        others = [
            Variant(*text, template_index=entry_index)
            for text, (_, entry_index) in zip(encoded[len(entries) :], aliases)
        ]
        generated_id = f"g-{min(template.id for template in templates)}"
        while generated_id in explicit_groups:  # the row was moved out of the group that was named after it
            generated_id += "+"
        group_id = next((entry.group for entry in entries if entry.group), generated_id)
        return Group(group_id, templates + others)


def _restore_order(grouping: Grouping, entry_indices: Sequence[int]) -> Grouping:
    """Return `grouping` with each member replaced by its value in `entry_indices`, and ordered by first member."""
    groups = [sorted(entry_indices[member] for member in members) for members in grouping.groups]
    order = sorted(range(len(groups)), key=groups.__getitem__)
    new_indices = {old_index: new_index for new_index, old_index in enumerate(order)}
    return Grouping(
        [groups[index] for index in order],
        [[new_indices[other] for other in grouping.near_duplicate_groups[index]] for index in order],
    )
