"""Writes files, bundles and model directories atomically, and reads model directories."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from dashreply.bundle.reader import FEATURE_VERSION, PREFIX, Sections, read_bundle
from dashreply.bundle.tables import pack_header, pad_bytes
from dashreply.errors import BundleError, InputError
from dashreply_export.formats.released_models import SectionData, drop_released_models

SECTION_SUFFIXES = (".msgpack", ".onnx")


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` after it has been written and flushed to the disk."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file, so it is not replaced")
        path = path.resolve()
        with suppress(FileExistsError):  # if the parent is a file, the error below is clearer
            path.parent.mkdir(parents=True)
        temporary_path = path.with_name(f".draft-{secrets.token_hex(8)}{path.suffix}")  # writers may use the suffix
        try:
            temporary_path.touch(0o600 if path.exists() else 0o666, exist_ok=False)  # the old file may be private
            yield temporary_path
            _sync_path(temporary_path)
            if path.exists():
                shutil.copymode(path, temporary_path)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
        with suppress(OSError):  # some file systems cannot flush a directory; the file is complete regardless
            _sync_path(path.parent)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def _sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(data)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each file atomically. No file is replaced until all have been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            stack.enter_context(replace_atomically(path)).write_bytes(content)


def write_models(model_directory: Path, sections: Mapping[str, bytes]) -> None:
    write_files({model_directory / name: data for name, data in sections.items()})


def pack_bundle(sections: Sections) -> bytes:
    names = sorted(sections)
    manifest = {
        "language": sections.tables("refiner")["language"] if "refiner.msgpack" in sections else "en",
        "release": version("dashreply"),
        "features": FEATURE_VERSION,
        "sections": {name: len(sections[name]) for name in names},
    }
    body = pack_header(manifest, PREFIX) + b"".join(pad_bytes(bytes(sections[name])) for name in names)
    return body + hashlib.sha256(body).digest()


def read_models(model_directory: Path | None = None) -> Sections:
    """Return the built-in bundle's sections, overridden by those in `model_directory`."""
    return read_bundle().sections.with_sections(read_model_directory(model_directory) if model_directory else {})


def read_model_directory(model_directory: Path) -> SectionData:
    """Return the sections in `model_directory`, except copies of a release's built-in models."""
    paths = [path for path in sorted(model_directory.glob("[!.]*")) if path.suffix in SECTION_SUFFIXES]
    if not paths:
        raise BundleError(f"{model_directory}: not a model directory; dashreply-train writes one")
    try:
        return drop_released_models({path.name: path.read_bytes() for path in paths})
    except OSError as error:
        raise BundleError(f"{error.filename}: {error.strerror}") from error
