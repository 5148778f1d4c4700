"""Bundles, model directories and catalogues written by release 0.1.0 still open, directly or through migration."""

import shlex
import tarfile
from pathlib import Path

import pytest

from dashreply import BundleError, Engine
from dashreply.bundle import reader
from dashreply.bundle.reader import FEATURE_VERSION, Sections, read_bundle
from dashreply.bundle.tables import pack_tables
from dashreply_export.bundling.builder import CATALOGUE_SECTIONS
from dashreply_export.bundling.recording import RECORDING_SECTION
from dashreply_export.catalogue.entries import Entry
from dashreply_export.catalogue.migration import extract_catalogue
from dashreply_export.cli import main
from dashreply_export.formats import writing
from dashreply_export.formats.released_models import drop_released_models
from dashreply_export.formats.writing import read_models, write_models

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "releases/0.1.0"
OAK_GROUP, ELM_GROUP = "g-6ce49475a7d5", "g-208b6a658f9c"
EXPECTED_ENTRIES = [
    Entry("I'm on my way.", "leaving", "007", 40, ("wheels are rolling", "setting off")),
    Entry("On my way!", "leaving", "df4e0c42f769", 2),
    Entry("I'll be there in <d> minutes.", "eta", "E1", 1200),
    Entry("I can make it.", "can", "6effc2d86d80"),
    Entry("I can't make it.", "cannot", "5f5f82856c6d"),
    Entry("Meet me at <place> at <time>.", "meeting", "ffa681e725ab"),
    Entry("Call <name> for me.", "calling", "1bab8f836177"),
    Entry("I’m at the café.", "café", "693f8d9bcd4a"),
    Entry("=) see you soon", "soon", "c1780ef6355a"),
    Entry("I'm parked by the oak tree.", OAK_GROUP, "6ce49475a7d5"),
    Entry("I'm parked by the elm tree.", ELM_GROUP, "208b6a658f9c"),
]
CUSTOM_SECTIONS = {
    "calibrator.onnx",
    "ranker.onnx",
    *(f"refiner{suffix}.msgpack" for suffix in ("", "_context", "_rules", "_spacing", "_words")),
}


@pytest.fixture(scope="module")
def artifacts(tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    with tarfile.open(FIXTURE_DIRECTORY / "artifacts.tar.xz") as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture(scope="module")
def old_sections(artifacts):
    return read_bundle(artifacts / "replies.bundle", allow_older=True).sections


@pytest.fixture(autouse=True)
def use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export_bundle(*arguments):
    assert main([*map(str, arguments), "--out", "new.bundle"]) == 0
    return read_bundle("new.bundle")


def assert_catalogue_is_complete(bundle):
    catalogue = extract_catalogue(bundle.sections)
    assert catalogue.entries == EXPECTED_ENTRIES
    near_duplicates = {group: others for group, others in catalogue.near_duplicate_groups.items() if others}
    assert near_duplicates == {OAK_GROUP: [ELM_GROUP], ELM_GROUP: [OAK_GROUP]}
    suggestion = Engine(bundle).suggest("be there in ten minutes", min_confidence=0).suggestions[0]
    assert (suggestion.text, suggestion.id) == ("I'll be there in 10 minutes.", "E1")


def assert_custom_models_are_used(bundle, old_sections):
    built_in_sections = read_models()
    for name in built_in_sections.keys() - {*CATALOGUE_SECTIONS, RECORDING_SECTION}:
        assert bundle.sections[name] == (old_sections if name in CUSTOM_SECTIONS else built_in_sections)[name], name
    engine = Engine(bundle)
    assert (bundle.manifest["language"], engine.refine("vllt drehn wir")) == ("de", "vielleicht drehen wir")
    assert old_sections["ranker.onnx"] != built_in_sections["ranker.onnx"]


def test_migration_keeps_the_catalogue_and_the_custom_models(artifacts, old_sections, capsys):
    bundle = export_bundle("--templates", artifacts / "replies.bundle")
    assert_catalogue_is_complete(bundle)
    assert_custom_models_are_used(bundle, old_sections)
    assert "kept the custom models" in capsys.readouterr().out


def test_a_later_release_names_a_migration_command_that_works(artifacts, monkeypatch):
    for module in (reader, writing):
        monkeypatch.setattr(module, "FEATURE_VERSION", FEATURE_VERSION + 1)
    built_in_path = Path("built_in.bundle")
    later_sections = {"added_later.msgpack": pack_tables({"size": 1})}
    built_in_path.write_bytes(writing.pack_bundle(read_bundle(allow_older=True).sections.with_sections(later_sections)))
    monkeypatch.setattr(reader, "BUILT_IN_PATH", built_in_path)

    with pytest.raises(BundleError, match="migrate it with: dashreply-export ") as raised:
        Engine.load(artifacts / "replies.bundle")
    assert main(shlex.split(str(raised.value).partition("dashreply-export ")[2])) == 0
    bundle = read_bundle("new.bundle")
    assert_catalogue_is_complete(bundle)
    assert bundle.sections.tables("added_later") == {"size": 1}


def test_models_option_overrides_the_migrated_models(artifacts, old_sections):
    bundle = export_bundle("--templates", artifacts / "replies.bundle", "--models", artifacts / "english_models")
    assert Engine(bundle).refine("c u at the dpt") == "see you at the depot"
    assert bundle.sections["ranker.onnx"] == old_sections["ranker.onnx"]


@pytest.mark.parametrize("name", ["grouped.xlsx", "grouped.csv"])
def test_grouped_catalogue_and_model_directory_open(artifacts, old_sections, name):
    bundle = export_bundle("--templates", FIXTURE_DIRECTORY / name, "--models", artifacts / "german_models")
    assert_catalogue_is_complete(bundle)
    assert_custom_models_are_used(bundle, old_sections)


def test_model_directory_with_catalogue_sections_opens(old_sections):
    write_models(Path("models"), {name: data for name, data in old_sections.items() if name != RECORDING_SECTION})
    bundle = export_bundle("--models", "models")
    assert_catalogue_is_complete(bundle)
    assert_custom_models_are_used(bundle, old_sections)


def test_only_unchanged_models_are_dropped(old_sections):
    expected = {*CUSTOM_SECTIONS, *CATALOGUE_SECTIONS, RECORDING_SECTION}
    assert drop_released_models(old_sections).keys() == expected
    retrained = old_sections.with_sections({"encoder.onnx": b"retrained"})
    assert drop_released_models(retrained).keys() == expected | {"encoder.onnx", "encoder.msgpack"}


def test_the_reader_needs_no_runtime_table(old_sections):
    tables = old_sections.tables("catalogue")
    required = ("texts", "ids", "group_ids", "starts", "sent_as", "counts", "twins")
    minimal = pack_tables({name: table for name, table in tables.items() if name.startswith(required)})
    assert extract_catalogue(Sections().with_sections({"catalogue.msgpack": minimal})).entries == EXPECTED_ENTRIES
