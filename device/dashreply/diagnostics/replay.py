"""Replays calls and compares the results with the expected ones: those recorded at export, or a user's."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from dashreply.bundle.reader import Bundle
from dashreply.diagnostics.call_file import read_calls
from dashreply.engine import Engine
from dashreply.errors import BundleError, InputError
from dashreply.io import files
from dashreply.io.formatting import format_json
from dashreply.serving.methods import METHODS, LocalClient

SECTION = "recording"
# Processors round sums differently, which occasionally moves an 8-bit vector by a whole quantisation step.
TOLERANCE = 0.005


class ReplayedCall(NamedTuple):
    number: int  # its position in the recording, or its row in the file
    method_name: str
    differences: dict[str, float]


def compute_answer(engine: Engine, method_name: str, params: dict[str, Any]) -> Any:
    """Return `engine`'s result as plain data, in the form in which a bundle records it."""
    return json.loads(format_json(METHODS[method_name].function(engine, **params)))


def iter_differences(expected: Any, actual: Any, field: str = "answer") -> Iterator[tuple[str, float]]:
    """Yield each field of `expected` that differs in `actual`, with the difference: 1, except for a probability."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for name in expected:
            yield from iter_differences(expected[name], actual.get(name, ...), f"{field}.{name}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual)):
            yield from iter_differences(*pair, field=f"{field}[{index}]")
    elif expected != actual:
        is_number = isinstance(actual, float) and type(expected) in (int, float)
        yield field, abs(expected - actual) if is_number and 0 <= expected <= 1 and 0 <= actual <= 1 else 1


def replay_recording(bundle: Bundle) -> list[ReplayedCall]:
    try:
        recording = bundle.sections.tables(SECTION)
        if not recording["calls"]:
            raise BundleError("the bundle has no recorded answers; export it again")
        engine = Engine(bundle).with_names(**recording["names"])
        return [
            ReplayedCall(number, method, dict(iter_differences(expected, compute_answer(engine, method, params))))
            for number, (method, params, expected) in enumerate(recording["calls"], 1)
        ]
    except BundleError as error:
        raise BundleError(f"{bundle.path}: {error}") from error
    except Exception as error:  # the checksum is valid, so the tables were inconsistent when they were written
        raise BundleError(f"{bundle.path}: its models fail ({type(error).__name__}); export it again") from error


def replay_file(bundle: Bundle, path: str) -> list[ReplayedCall]:
    """Replay the calls in `path`. A `with_names` line sets the names for the lines after it."""
    client, replayed = LocalClient(Engine(bundle)), []
    for row, method_name, arguments, expected in read_calls(path):
        with files.locate_errors(path, row):
            actual = json.loads(format_json(client.call(method_name, **arguments)))
            if method_name == "with_names":
                continue
            if not isinstance(expected, dict) or not expected:
                raise InputError('"expected" must be an object with at least one field of the result')
        if isinstance(leading := expected.get("suggestions"), list) and leading and "suggestions" in actual:
            del actual["suggestions"][len(leading) :]
        replayed.append(ReplayedCall(row, method_name, dict(iter_differences(expected, actual))))
    if not replayed:
        raise InputError(f"{files.describe_path(path)}: no calls to verify")
    return replayed


def summarise_replay(bundle: Bundle, replayed: list[ReplayedCall]) -> dict[str, Any]:
    """Return the report of `dashreply verify`. It names fields, and contains no message text."""
    disagreements = [
        {"call": number, "method": method_name, "fields": fields}
        for number, method_name, differences in replayed
        if (fields := [field for field, difference in differences.items() if difference > TOLERANCE])
    ]
    rounding_errors = [value for call in replayed for value in call.differences.values() if value <= TOLERANCE]
    return {
        "path": str(bundle.path),
        "sha256": bundle.sha256,
        "bundle_release": bundle.manifest["release"],
        "budgets": {"probability_tolerance": TOLERANCE},
        "calls": len(replayed),
        "agreed": len(replayed) - len(disagreements),
        "largest_rounding": round(max(rounding_errors, default=0), 6),
        "disagreements": disagreements,
    }
