"""Combines a catalogue from any source with a set of models, to give the sections of a bundle."""

from dataclasses import replace
from pathlib import Path

from dashreply.bundle.reader import Sections, read_bundle
from dashreply.errors import BundleError
from dashreply_export.bundling.builder import CATALOGUE_SECTIONS, Builder
from dashreply_export.bundling.recording import RECORDING_SECTION
from dashreply_export.catalogue.catalogue_file import load_catalogue
from dashreply_export.catalogue.entries import CatalogueFile, Entry
from dashreply_export.catalogue.migration import extract_catalogue, is_bundle
from dashreply_export.catalogue.near_duplicates import add_near_duplicates
from dashreply_export.catalogue.slot_lists import LISTS_SECTION_NAME, load_slot_lists, replace_slot_lists
from dashreply_export.formats.problems import Problems
from dashreply_export.formats.released_models import SectionData, drop_released_models
from dashreply_export.formats.writing import read_models


def open_catalogue(path: Path, slots_path: Path | None = None) -> CatalogueFile:
    """Return the catalogue at `path`: a table, a text file, or a bundle of this or an earlier release."""
    if not is_bundle(path):
        return load_catalogue(path, slots_path)
    return override_slot_lists(extract_catalogue(read_bundle(path, allow_older=True).sections), slots_path)


def override_slot_lists(catalogue: CatalogueFile, slots_path: Path | None) -> CatalogueFile:
    """Return `catalogue` with the lists of the table at `slots_path`, if given, replacing those of the same names."""
    if slots_path is None:
        return catalogue
    warnings = Problems(slots_path)
    slot_lists = {**catalogue.slot_lists, **load_slot_lists(slots_path, warnings)}
    return replace(catalogue, slot_lists=slot_lists, warnings=[*catalogue.warnings, *warnings])


def read_custom_models(bundle_path: Path) -> SectionData:
    """Return the sections of the models in `bundle_path` that are not a published release's built-in ones."""
    sections = read_bundle(bundle_path, allow_older=True).sections
    derived_names = (*CATALOGUE_SECTIONS, LISTS_SECTION_NAME, RECORDING_SECTION)
    return drop_released_models({name: data for name, data in sections.items() if name not in derived_names})


def fit_catalogue(catalogue: CatalogueFile, models: Sections) -> Sections:
    """Return `models` together with the sections built from `catalogue`."""
    builder = Builder(replace_slot_lists(models, catalogue.slot_lists))
    return add_near_duplicates(builder.build(catalogue.entries), catalogue.near_duplicate_groups)


def needs_refitting(models: Sections) -> bool:
    """Return whether the catalogue in `models`, or any model that it is built from, differs from the built-in one."""
    unchanged = Sections({name: data for name, data in read_models().items() if models[name] == data})
    if not unchanged.keys() >= set(CATALOGUE_SECTIONS):
        return True
    try:
        # A trial build without the changed models detects the builder's dependencies; a fixed list could go stale.
        Builder(unchanged).build([Entry("On my way.", "leaving"), Entry("Call <name> at <time>.", "calling")])
    except BundleError:
        return True
    return False
