"""Validates a command's output paths, and holds the rule that protects existing files."""

import os
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from dashreply.errors import InputError


def add_overwrite_option(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace output files that may hold your edits")


def check_replaceable(path: Path, *unedited_contents: bytes, overwrite: bool) -> None:
    """Raise InputError if replacing `path` could lose a person's work. Every command applies this rule.

    A file may be replaced if it is absent or empty, if it equals one of `unedited_contents` (what the command writes,
    or is known to have written), or if `overwrite` is set.
    """
    with _convert_os_errors(path):
        if not overwrite and path.is_file() and path.read_bytes() not in (b"", *unedited_contents):
            raise InputError(f"{path}: exists and may hold edits; choose another name, or replace it with --overwrite")


def check_outputs(outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]) -> None:
    """Raise InputError unless each output is writable and distinct from every other path. Keys are option names."""
    used_paths = {option: path for option, path in inputs.items() if path}
    for option, path in outputs.items():
        if path is None:
            continue
        with _convert_os_errors(path):
            for other_option, other_path in used_paths.items():
                if _is_same_file(path, other_path):
                    raise InputError(
                        f"{path}: {option} would overwrite the file given as {other_option}; choose another name"
                    )
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: not a regular file; give {option} a file's name")
            _check_writable(path.resolve().parent)
        used_paths[option] = path


def check_output_directory(path: Path) -> None:
    """Raise InputError unless files can be written under `path`. The directory need not exist, and is not created."""
    with _convert_os_errors(path):
        _check_writable(path.resolve())


@contextmanager
def _convert_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def _check_writable(directory: Path) -> None:
    tempfile.TemporaryFile(dir=next(path for path in (directory, *directory.parents) if path.exists())).close()


def _is_same_file(output: Path, other: Path) -> bool:
    if str(other) == "-" and output.exists():  # standard input may be redirected from the output
        return os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno()))
    return output.samefile(other) if output.exists() and other.exists() else output.resolve() == other.resolve()
