"""Reads a bundle: the magic string, the format version, the manifest, aligned sections and a SHA-256 checksum."""

import hashlib
import os
import shlex
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.tables import ALIGNMENT, Tables, align_size, unpack_header, unpack_tables
from dashreply.errors import BundleError, InputError

MAGIC = b"DASHREPLY\r\n\x1a"  # a transfer in text mode corrupts the last three bytes
FORMAT_VERSION = 1
FEATURE_VERSION = 2  # increment on any change to the tokeniser or to the features that stored models depend on
PREFIX = MAGIC + FORMAT_VERSION.to_bytes(4, "little")
DIGEST_SIZE = 32
BUILT_IN_PATH = Path(__file__).parents[1] / "data" / "english.bundle"

_MANIFEST_TYPES = {"language": str, "release": str, "features": int, "sections": dict}
# numpy raises SyntaxError when it parses an invalid dtype.
_DECODE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, SyntaxError)


class _CheckedTables(Tables):
    def __missing__(self, name: str) -> None:
        raise BundleError(f"the bundle has no table {name}; export it again")


class Sections(dict[str, memoryview]):
    """The models and tables of a bundle or of a model directory, by section name."""

    def __missing__(self, name: str) -> memoryview:
        raise BundleError(f"the bundle has no section {name}; export it again")

    def tables(self, name: str) -> Tables:
        """Return the tables of the section `name`.msgpack, as views of its bytes."""
        try:
            return _CheckedTables(unpack_tables(self[f"{name}.msgpack"]))
        except _DECODE_ERRORS as error:
            raise BundleError(f"the section {name}.msgpack is damaged") from error

    def model(self, name: str) -> OnnxModel:
        """Return a new inference session for the section `name`.onnx."""
        return OnnxModel(bytes(self[f"{name}.onnx"]))

    def with_sections(self, overrides: Mapping[str, bytes | memoryview]) -> Sections:
        """Return a copy in which `overrides` are added, replacing sections of the same name."""
        return Sections({**self, **{name: memoryview(data) for name, data in overrides.items()}})


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Tables
    sections: Sections
    sha256: str
    size: int


def read_bundle(path: str | os.PathLike[str] | None = None, *, allow_older: bool = False) -> Bundle:
    """Return the bundle at `path`, or the built-in one. It is copied to memory, so the file may change afterwards.

    `allow_older` accepts an earlier feature version, for migration; an engine cannot run such a bundle.
    """
    if not isinstance(path, str | os.PathLike | None):
        raise InputError(f"a bundle's path must be a string or a path, not {type(path).__name__}")
    path = BUILT_IN_PATH if path is None else Path(path)
    try:
        data = _read_aligned(path)
    except (OSError, ValueError) as error:
        raise BundleError(f"{path}: {getattr(error, 'strerror', error)}") from error
    except MemoryError:
        raise BundleError(f"{path}: too large for this machine's memory") from None
    return parse_bundle(data, path, allow_older=allow_older)


def parse_bundle(data: memoryview, path: Path, *, allow_older: bool = False) -> Bundle:
    """Validate `data` and return a bundle whose sections are views of it. `path` is used in error messages."""
    digest = hashlib.sha256(data[:-DIGEST_SIZE]).digest()
    if digest != data[-DIGEST_SIZE:]:
        raise BundleError(f"{path}: the bundle is truncated or altered (wrong checksum); copy or export it again")
    _check_version(path, "format", int.from_bytes(data[len(MAGIC) : len(PREFIX)], "little"), FORMAT_VERSION)
    try:
        manifest, offset = _parse_manifest(data)
    except _DECODE_ERRORS as error:
        raise BundleError(f"{path}: the bundle's manifest is damaged") from error
    if not (allow_older and manifest["features"] < FEATURE_VERSION):
        _check_version(path, "feature", manifest["features"], FEATURE_VERSION)
    sections = Sections()
    for name, length in manifest["sections"].items():
        sections[name] = data[offset : offset + length]
        offset += align_size(length)
    if offset != len(data) - DIGEST_SIZE:
        raise BundleError(f"{path}: the bundle's sections do not match its manifest")
    return Bundle(path, manifest, sections, digest.hex(), len(data))


def _parse_manifest(data: memoryview) -> tuple[Tables, int]:
    """Return the manifest and the offset of the first section."""
    header, offset = unpack_header(data, len(PREFIX))
    manifest = {field: header[field] for field in _MANIFEST_TYPES}
    if not all(type(manifest[field]) is expected_type for field, expected_type in _MANIFEST_TYPES.items()):
        raise TypeError("a manifest field has the wrong type")
    if not all(type(name) is str and type(size) is int and size >= 0 for name, size in manifest["sections"].items()):
        raise ValueError("a section needs a name and a non-negative length")
    return manifest, offset


def _check_version(path: Path, kind: str, actual: int, expected: int) -> None:
    if actual != expected:
        migration_hint = f"migrate it with: dashreply-export --templates {shlex.quote(str(path))} --out new.bundle"
        hint = "upgrade dashreply" if actual > expected else migration_hint
        raise BundleError(f"{path}: {kind} version {actual}, but this release reads {expected}; {hint}")


def _read_aligned(path: Path) -> memoryview:
    """Return the file's bytes in a read-only buffer whose address is a multiple of ALIGNMENT."""
    if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would block indefinitely
        raise BundleError(f"{path}: not a file, so not a bundle")
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise BundleError(f"{path}: not a dashreply bundle; dashreply-export makes one")
        file.seek(0)
        size = os.fstat(file.fileno()).st_size
        # Allocate a bytearray, because numpy would request huge pages, which increase resident memory.
        buffer = np.frombuffer(bytearray(size + ALIGNMENT), np.uint8)
        start = -buffer.ctypes.data % ALIGNMENT
        view = buffer[start : start + size].data
        return view[: file.readinto(view)].toreadonly()
