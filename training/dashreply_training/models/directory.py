"""Writes fitted models to a model directory without silently replacing earlier ones."""

from collections.abc import Mapping
from pathlib import Path

from dashreply_export.formats.outputs import check_replaceable
from dashreply_export.formats.writing import read_models, write_models


def check_models_replaceable(directory: Path, sections: Mapping[str, bytes], *, overwrite: bool) -> None:
    """Raise InputError if `sections` would replace a file in `directory` that is neither identical nor built in."""
    built_in = read_models()
    for name, content in sections.items():
        check_replaceable(directory / name, content, bytes(built_in.get(name, b"")), overwrite=overwrite)


def save_models(directory: Path, sections: Mapping[str, bytes], *, overwrite: bool) -> None:
    """Write all of `sections` to `directory`, or none if `check_models_replaceable` raises."""
    check_models_replaceable(directory, sections, overwrite=overwrite)
    write_models(directory, sections)
