"""The simulator, with real voices and real recognisers."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from dashreply import InputError
from dashreply_training.simulation import simulate_recognition
from dashreply_training.simulation.audio import SAMPLE_RATE
from dashreply_training.simulation.noise import PADDING_SAMPLES, add_road_noise
from dashreply_training.simulation.recognisers import select_nbest

ROWS: list[dict[str, Any]] = [
    {"said": "I will be there in ten minutes", "slots": ["10"]},
    {"said": "Call me when you get home"},
]


def read_rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(("recogniser", "package"), [("pocketsphinx", "pocketsphinx"), ("whisper", "ctranslate2")])
def test_rows_gain_hypotheses(tmp_path: Path, recogniser: str, package: str) -> None:
    pytest.importorskip("piper")
    pytest.importorskip(package)
    output_path = tmp_path / "new" / "heard.jsonl"
    assert simulate_recognition(ROWS[:1], output_path, recogniser) == 1
    (row,) = read_rows(output_path)
    assert list(row) == ["said", "slots", "hypotheses", "recogniser", "voice", "snr_db"]
    assert (row["slots"], row["recogniser"]) == (["10"], recogniser)
    assert any("minutes" in hypothesis["text"] for hypothesis in row["hypotheses"])


def test_resumed_run_equals_uninterrupted_run(tmp_path: Path) -> None:
    pytest.importorskip("piper")
    pytest.importorskip("pocketsphinx")
    output_path = tmp_path / "heard.jsonl"
    simulate_recognition(ROWS, output_path)
    uninterrupted = output_path.read_bytes()
    output_path.write_bytes(uninterrupted[:-20])
    assert simulate_recognition(ROWS, output_path) == 1
    assert simulate_recognition(reversed(ROWS), output_path) == 0
    assert output_path.read_bytes() == uninterrupted


@pytest.mark.parametrize("content", ["my notes", "my notes\nand more", '{"said": "hello"}\n'])
def test_unrelated_file_is_not_modified(tmp_path: Path, content: str) -> None:
    output_path = tmp_path / "notes.txt"
    output_path.write_text(content)
    with pytest.raises(InputError, match="row 1: not the simulator's output"):
        simulate_recognition(ROWS, output_path)
    assert output_path.read_text() == content


def test_invalid_input_is_rejected_before_writing(tmp_path: Path) -> None:
    output_path = tmp_path / "heard.jsonl"
    with pytest.raises(InputError, match="row 3: 'said'"):
        simulate_recognition([*ROWS, {"said": " "}], output_path)
    with pytest.raises(InputError, match="pocketsphinx, whisper"):
        simulate_recognition(ROWS, output_path, "vosk")
    assert not output_path.exists()


@pytest.mark.parametrize("snr_db", [0, 10, 20])
def test_noise_has_requested_snr(snr_db: int) -> None:
    tone = np.sin(np.arange(4 * SAMPLE_RATE) * 0.4).astype(np.float32)
    mixed = add_road_noise(tone, snr_db, np.random.default_rng(0))[PADDING_SAMPLES:-PADDING_SAMPLES]
    speech = tone * (mixed @ tone) / (tone @ tone)
    assert 20 * np.log10(speech.std() / (mixed - speech).std()) == pytest.approx(snr_db, abs=0.5)


def test_nbest_is_sorted_distinct_and_non_blank() -> None:
    hypotheses = select_nbest([("tin", -3.0), (" ten", -1.23456), ("ten", -2.0), (" ", 0.0)])
    assert hypotheses == [{"text": "ten", "score": -1.235}, {"text": "tin", "score": -3.0}]


def test_import_disables_telemetry() -> None:
    # An import hook reports the setting at the moment of import, so the real library never runs without it.
    script = (
        "import os, sys\n"
        "class Finder:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'onnxruntime':\n"
        "            sys.exit(os.environ.get('ORT_DISABLE_TELEMETRY') != '1')\n"
        "sys.meta_path.insert(0, Finder())\n"
        "import dashreply_training.simulation\n"
        "sys.exit('onnxruntime was never imported')\n"
    )
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
