"""Splits a recogniser's output file into one payload for each utterance."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from dashreply.asr import cloud_services, kaldi, local_engines
from dashreply.errors import InputError
from dashreply.io.files import describe_path, locate_errors, parse_json_documents, read_lines

_INTERIM_TESTS: dict[str, Callable[[object], bool]] = {
    "azure": cloud_services.is_azure_interim,
    "google": cloud_services.is_google_interim,
    "vosk": local_engines.is_vosk_partial,
}


def read_payloads(recogniser: str, path: str | Path) -> Iterator[tuple[int, Any]]:
    """Yield the first row and the payload of each utterance in `path`. `-` is standard input."""
    lines: Iterator[tuple[int, str]] = ((row, line) for row, line in enumerate(read_lines(path), 1) if line.strip())
    if (first := next(lines, None)) is None:
        return
    lines = chain([first], lines)
    if recogniser == "kaldi":
        yield from _group_kaldi_lines(path, [*lines])
    elif recogniser == "sherpa-onnx" and not local_engines.is_json_object(first[1]):
        yield from lines
    elif recogniser == "deepgram":
        yield from _group_deepgram_messages(path, parse_json_documents(path, lines))
    else:
        yield from _select_final_results(recogniser, path, parse_json_documents(path, lines))


def _select_final_results(
    recogniser: str, path: str | Path, documents: Iterable[tuple[int, Any]]
) -> Iterator[tuple[int, Any]]:
    """Skip a streaming recogniser's events and interim results."""
    interim_row, has_final = 0, False
    for row, payload in documents:
        with locate_errors(path, row):
            is_event = recogniser == "google" and cloud_services.is_google_event(payload)
            is_interim = recogniser in _INTERIM_TESTS and _INTERIM_TESTS[recogniser](payload)
        if is_interim:
            interim_row = row
        elif not is_event:
            has_final = True
            yield row, payload
    if interim_row and not has_final:
        raise _build_missing_final_error(recogniser, path, interim_row)


def _group_deepgram_messages(path: str | Path, documents: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Collect final segments until a message ends the utterance."""
    segments: list[Any] = []
    first_row = interim_row = 0
    for row, message in documents:
        with locate_errors(path, row):
            is_final = cloud_services.is_deepgram_final(message)
            is_interim = not is_final and not cloud_services.is_deepgram_event(message)
            ends_utterance = cloud_services.ends_deepgram_utterance(message)
        if is_final:
            first_row, interim_row = first_row if segments else row, 0
            segments.append(message)
        elif is_interim:
            interim_row = row
        if ends_utterance and segments:
            yield first_row, segments
            segments = []
    if interim_row and (segments or not first_row):  # the stream was cut off inside an utterance
        raise _build_missing_final_error("deepgram", path, interim_row)
    if segments:
        yield first_row, segments


def _group_kaldi_lines(path: str | Path, lines: list[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    keys = []
    for row, line in lines:
        with locate_errors(path, row):
            keys.append(kaldi.parse_entry(line).key)
    for indices in kaldi.group_utterances(keys):
        yield lines[min(indices)][0], [lines[index][1] for index in indices]


def _build_missing_final_error(recogniser: str, path: str | Path, row: int) -> InputError:
    return InputError(f"{describe_path(path)}, row {row}: expected a final {recogniser} result after this interim one")
