"""The resumable simulation: synthesise each pending row, add noise, recognise it, and append the result."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from dashreply.errors import InputError
from dashreply_training.simulation import journal
from dashreply_training.simulation.noise import add_road_noise
from dashreply_training.simulation.recognisers import RECOGNISERS
from dashreply_training.simulation.voices import Voice, choose_voice

ADDED_KEYS = ("hypotheses", "recogniser", "voice", "snr_db")

Row = Mapping[str, Any]


def simulate_recognition(
    rows: Iterable[Row], output_path: Path, recogniser: str = "pocketsphinx", *, seed: int = 0
) -> int:
    """Append the N-best list for each row's `said` to `output_path`, and return the number of rows added.

    A row keeps its own keys and gains `ADDED_KEYS`. Rows already in `output_path` are skipped, in any order; a
    duplicate row is synthesised again with another seed. Raises `InputError` for an unknown `recogniser`, a blank
    `said`, or an `output_path` with other content.
    """
    if recogniser not in RECOGNISERS:
        raise InputError(f"unknown recogniser {recogniser!r}; choose from {', '.join(RECOGNISERS)}")
    requested = _index_rows(_validate_rows(rows))
    completed = _index_rows(row for row in journal.recover_rows(output_path) if row.get("recogniser") == recogniser)
    pending = {row_key: row for row_key, row in requested.items() if row_key not in completed}
    if not pending:
        return 0

    decoder = RECOGNISERS[recogniser]()
    load_voice = cache(Voice)
    skipped_count = len(requested) - len(pending)
    for row_key, row in tqdm(pending.items(), recogniser, total=len(requested), initial=skipped_count, disable=None):
        # Seeded by the row itself, so that neither the order nor an interruption changes the output.
        rng = np.random.default_rng(list(sha256(f"{seed} {recogniser} {row_key}".encode()).digest()))
        voice = choose_voice(rng)
        snr_db = round(rng.uniform(*decoder.snr_range), 1)
        hypotheses = decoder.recognise(add_road_noise(load_voice(voice).synthesise_text(row["said"], rng), snr_db, rng))
        journal.append_row(
            output_path, {**row, "hypotheses": hypotheses, "recogniser": recogniser, "voice": voice, "snr_db": snr_db}
        )
    return len(pending)


def _validate_rows(rows: Iterable[Row]) -> Iterable[Row]:
    for row_number, row in enumerate(rows, 1):
        transcript = row.get("said")
        if not isinstance(transcript, str) or not transcript.strip():
            raise InputError(f"row {row_number}: 'said' must be the text to speak")
        yield row


def _index_rows(rows: Iterable[Row]) -> dict[tuple[str, int], Row]:
    """Key each of `rows` by its content and its occurrence number."""
    occurrence_counts: Counter[str] = Counter()
    rows_by_key = {}
    for row in rows:
        content = json.dumps({key: value for key, value in row.items() if key not in ADDED_KEYS}, sort_keys=True)
        occurrence_counts[content] += 1
        rows_by_key[content, occurrence_counts[content]] = row
    return rows_by_key
