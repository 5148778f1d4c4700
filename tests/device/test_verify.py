"""`dashreply verify`."""

import json

import numpy as np
import pytest

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.reader import Sections, read_bundle
from dashreply.bundle.tables import pack_tables
from dashreply.cli import main
from dashreply.diagnostics.replay import TOLERANCE, iter_differences
from dashreply_export.bundling.recording import add_recorded_calls
from dashreply_export.formats.writing import pack_bundle


@pytest.fixture(scope="module")
def recorded():
    return add_recorded_calls(read_bundle().sections)


@pytest.fixture
def verify(tmp_path, capsys):
    def run_verify(sections, *options):
        (tmp_path / "replies.bundle").write_bytes(pack_bundle(sections))
        return main(["verify", "--bundle", str(tmp_path / "replies.bundle"), *options]), capsys.readouterr()

    return run_verify


def add_model_noise(error, monkeypatch):
    original_run, random = OnnxModel.run, np.random.default_rng(1)

    def run_with_noise(model, **inputs):
        outputs = original_run(model, **inputs)
        return [x * random.normal(1, error, x.shape).astype(x.dtype) if x.dtype.kind == "f" else x for x in outputs]

    monkeypatch.setattr(OnnxModel, "run", run_with_noise)


def test_built_in_recording_matches_current_code(capsys):
    assert main(["verify", "--json"]) == 0, "if results changed deliberately, run: make record"
    report = json.loads(capsys.readouterr().out)
    assert report["agreed"] == report["calls"] > 60
    assert report["release"] and report["processor"] and report["libraries"]["numpy"] and report["sha256"]


def test_recording_is_small_and_covers_every_method(recorded):
    assert len(recorded["recording.msgpack"]) < 64_000
    methods = {method for method, _, _ in recorded.tables("recording")["calls"]}
    assert methods == {"suggest", "rerank", "collapse", "compare", "complete", "pick", "refine"}


@pytest.mark.parametrize(("error", "status"), [(0, 0), (1e-6, 0), (0.02, 1)])
def test_only_rounding_differences_are_tolerated(recorded, verify, monkeypatch, error, status):
    add_model_noise(error, monkeypatch)
    actual_status, output = verify(recorded)
    assert (actual_status, "differs in answer." in output.out) == (status, bool(status))


def test_changed_thresholds_fail_verification(recorded, verify):
    stricter_thresholds = pack_tables(recorded.tables("confidence") | {"sure": 1.1})
    status, output = verify(recorded.with_sections({"confidence.msgpack": stricter_thresholds}), "--json")
    report = json.loads(output.out)
    assert status == 1
    assert report["agreed"] == report["calls"] - len(report["disagreements"])
    assert {field for call in report["disagreements"] for field in call["fields"]} == {"answer.status"}


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        (None, "no section recording"),
        ({"names": {}, "calls": []}, "no recorded answers"),
        ({"names": {}, "calls": [["suggest"]]}, "export it again"),
    ],
)
def test_missing_recording_is_an_error(recorded, verify, recording, message):
    sections = Sections({name: data for name, data in recorded.items() if name != "recording.msgpack"})
    status, output = verify(sections.with_sections({"recording.msgpack": pack_tables(recording)} if recording else {}))
    assert (status, output.out, message in output.err) == (2, "", True)


@pytest.mark.parametrize("replies", [["OK"], ["Dear <<name>>, 3 < 4", "Call <name> at <time>. " + "Really. " * 120]])
def test_any_catalogue_can_be_recorded(make_bundle, verify, replies):
    assert verify(add_recorded_calls(read_bundle(make_bundle(replies)).sections))[0] == 0


@pytest.mark.parametrize(
    ("expected", "actual", "fields"),
    [
        ({"confidence": 0.5}, {"confidence": 0.5001}, []),
        ({"confidence": 0.5}, {"confidence": 0.51}, ["answer.confidence"]),
        ({"confidence": 0.5}, {"confidence": float("nan")}, ["answer.confidence"]),
        ({"slots": ["15"]}, {"slots": ["50"]}, ["answer.slots[0]"]),
        ({"index": 0}, {"index": None}, ["answer.index"]),
        (["a", "b"], ["b", "a"], ["answer[0]", "answer[1]"]),
        (["a", "b"], ["a"], ["answer"]),
    ],
)
def test_differing_fields(expected, actual, fields):
    assert [field for field, difference in iter_differences(expected, actual) if difference > TOLERANCE] == fields


@pytest.fixture
def verify_lines(tmp_path, capsys):
    def run_verify(*lines):
        (tmp_path / "calls.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        return main(["verify", "--input", str(tmp_path / "calls.jsonl")]), "".join(capsys.readouterr())

    return run_verify


RERANK = {"hypotheses": "i'm with shawn", "candidates": ["I'm with <name>.", "Call me."], "min_confidence": 0}


def test_input_calls_match_expected_fields(verify_lines):
    status, output = verify_lines(
        {"method": "with_names", "contacts": ["Sean"]},
        RERANK | {"expected": {"suggestions": [{"text": "I'm with Sean.", "slots": ["Sean"]}]}},
        {"recogniser": "vosk", "payload": {"text": ""}, "expected": {"status": "no_speech", "suggestions": []}},
        {"method": "refine", "text": "lemme c", "expected": {"text": "let me see"}},
    )
    assert (status, "3 of 3 expected answers agree" in output) == (0, True)


@pytest.mark.parametrize(
    ("expected", "status", "message"),
    [
        ({"suggestions": [{"text": "Call me."}]}, 1, "row 1, rerank: differs in answer.suggestions[0].text"),
        ({"suggestions": []}, 1, "differs in answer.suggestions"),
        ({"misspelt": None}, 1, "differs in answer.misspelt"),
        ({}, 2, 'row 1: "expected" must be'),
        (None, 2, 'row 1: "expected" must be'),
    ],
)
def test_input_call_with_wrong_or_missing_expectation_fails(verify_lines, expected, status, message):
    actual_status, output = verify_lines(RERANK | {"expected": expected})
    assert (actual_status, message in output) == (status, True)
