import hashlib
import os
import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply import BundleError, Engine
from dashreply.bundle.reader import (
    BUILT_IN_PATH,
    DIGEST_SIZE,
    FEATURE_VERSION,
    FORMAT_VERSION,
    MAGIC,
    PREFIX,
    Sections,
    read_bundle,
)
from dashreply.bundle.tables import ALIGNMENT, pack_header, pack_tables
from dashreply.cli import main
from dashreply_export.formats.writing import pack_bundle, read_models

SMALL_BUNDLE = pack_bundle(Sections().with_sections({"a.msgpack": pack_tables({"size": 1}), "b.onnx": b"graph"}))
MANIFEST = {"language": "en", "release": "1", "features": FEATURE_VERSION, "sections": {}}


def append_checksum(body):
    return body + hashlib.sha256(body).digest()


def flip_bit(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return changed


@pytest.fixture(scope="module")
def write_bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("damaged") / "replies.bundle"

    def write(data):
        path.unlink(missing_ok=True)  # overwriting in place makes some file systems flush
        path.write_bytes(data)
        return path

    return write


def test_every_truncation_and_every_bit_flip_of_a_small_bundle_is_refused(write_bundle):
    assert set(read_bundle(write_bundle(SMALL_BUNDLE)).sections) == {"a.msgpack", "b.onnx"}
    truncations = [SMALL_BUNDLE[:length] for length in range(len(SMALL_BUNDLE))]
    for damaged in [
        *truncations,
        *(flip_bit(SMALL_BUNDLE, bit) for bit in range(8 * len(SMALL_BUNDLE))),
        SMALL_BUNDLE + b"\0",
        SMALL_BUNDLE + SMALL_BUNDLE,
    ]:
        with pytest.raises(BundleError):
            read_bundle(write_bundle(damaged))


def test_truncation_or_bit_flip_in_each_built_in_section_is_refused(write_bundle):
    data, rng, end = BUILT_IN_PATH.read_bytes(), random.Random(0), BUILT_IN_PATH.stat().st_size - DIGEST_SIZE
    for section in reversed(read_bundle().sections.values()):
        end -= len(section) + -len(section) % ALIGNMENT
        offset = end + rng.randrange(len(section))
        for damaged in (data[:offset], flip_bit(data, 8 * offset + rng.randrange(8))):
            with pytest.raises(BundleError, match="truncated or altered"):
                Engine.load(write_bundle(damaged))


@pytest.mark.parametrize(
    ("prefix", "manifest", "message"),
    [
        (MAGIC + (FORMAT_VERSION + 1).to_bytes(4, "little"), {}, f"format version {FORMAT_VERSION + 1}.*upgrade"),
        (PREFIX, MANIFEST | {"features": FEATURE_VERSION + 1}, f"feature version {FEATURE_VERSION + 1}.*upgrade"),
        (PREFIX, MANIFEST | {"features": FEATURE_VERSION - 1}, r"dashreply-export --templates \S+replies.bundle --out"),
        (PREFIX, [], "manifest is damaged"),
        (PREFIX, MANIFEST | {"release": b"bytes"}, "manifest is damaged"),
        (PREFIX, MANIFEST | {"sections": {b"a": 0}}, "manifest is damaged"),
        (PREFIX, MANIFEST | {"sections": {"a": 64, "b": -64}}, "manifest is damaged"),
        (PREFIX, MANIFEST | {"sections": {"a": 2**63}}, "do not match"),
    ],
)
def test_invalid_version_or_manifest_is_refused_despite_a_valid_checksum(write_bundle, prefix, manifest, message):
    with pytest.raises(BundleError, match=message):
        Engine.load(write_bundle(append_checksum(pack_header(manifest, prefix))))


@given(st.integers(8 * len(MAGIC), 8 * (len(SMALL_BUNDLE) - DIGEST_SIZE) - 1))
def test_bit_flip_with_a_valid_checksum_gives_consistent_sizes_or_bundle_error(write_bundle, bit):
    try:
        bundle = read_bundle(write_bundle(append_checksum(flip_bit(SMALL_BUNDLE[:-DIGEST_SIZE], bit))))
        bundle.sections.tables("a")
    except BundleError:
        return
    assert {name: len(section) for name, section in bundle.sections.items()} == bundle.manifest["sections"]


@pytest.mark.parametrize(
    ("section", "data"),
    [
        ("lexicon.msgpack", b""),
        ("lexicon.msgpack", pack_tables({})),
        ("index.msgpack", pack_header({"values": {}, "arrays": {"keys": ["<u4", [2**40]]}})),
        ("index.msgpack", pack_header({"values": {}, "arrays": {"keys": ["(,", [1]]}})),
        ("index.msgpack", pack_header({"values": {}, "arrays": {"keys": ["O", [1]]}})),
        ("ranker.onnx", b"not a graph"),
        ("ranker.onnx", bytes(read_models()["encoder.onnx"])),
    ],
    ids=["empty", "no tables", "too long", "no dtype", "objects", "no graph", "another graph"],
)
def test_malformed_section_gives_a_one_line_error(write_bundle, capfd, section, data):
    path = write_bundle(pack_bundle(read_models().with_sections({section: data})))
    assert main(["suggest", "on my way", "--bundle", str(path)]) == 2
    output = capfd.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)


def test_error_names_the_cause_for_a_path_that_is_not_a_bundle(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, message in [
        (tmp_path / "missing", "No such file"),
        (tmp_path, "not a file"),
        (tmp_path / "pipe", "not a file"),
        (Path(__file__), "not a dashreply bundle"),
    ]:
        with pytest.raises(BundleError, match=message):
            Engine.load(path)


def test_truncating_the_file_does_not_affect_a_loaded_engine(write_bundle, built_in_engine):
    path = write_bundle(BUILT_IN_PATH.read_bytes())
    engine = Engine.load(path)
    os.truncate(path, 0)
    assert engine.suggest("on my way") == built_in_engine.suggest("on my way")


def test_arrays_are_aligned_read_only_views():
    keys = read_bundle().sections.tables("index")["keys"]
    assert (keys.ctypes.data % ALIGNMENT, keys.flags.owndata, keys.flags.writeable) == (0, False, False)


def test_documentation_lists_exactly_the_built_in_sections():
    documentation = (Path(__file__).parents[2] / "docs" / "bundle-format.md").read_text()
    assert set(re.findall(r"^\| `(\w+\.(?:msgpack|onnx))`", documentation, re.MULTILINE)) == {
        *read_bundle().sections,
        "slots.msgpack",
    }
