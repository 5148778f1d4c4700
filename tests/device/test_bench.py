"""`dashreply bench`."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from dashreply.bundle.reader import BUILT_IN_PATH, read_bundle
from dashreply.cli import main
from dashreply.diagnostics.bench import Budget, find_missed_budgets
from dashreply.diagnostics.child import ChildDaemon
from dashreply.diagnostics.measures import summarise_latencies
from dashreply.serving.client import Client, SocketError
from dashreply.serving.methods import METHODS

SUGGEST_LINE = '{"hypotheses": ["on my weigh", "on my way"]}\n'
RERANK_LINE = '{"hypotheses": "call me", "candidates": ["Call me.", "Feed the cat."]}\n'


@pytest.fixture
def write_input(tmp_path):
    def write(lines):
        (tmp_path / "calls.jsonl").write_text(lines)
        return f"--input={tmp_path / 'calls.jsonl'}"

    return write


def test_every_method_is_measured_in_process_and_over_socket(capsys):
    assert main(["bench", "--calls", "3", "--json", "--max-worst-ms", "1e9"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["missed"], report["budgets"]) == ([], [{"call": None, "figure": "worst_ms", "budget": 1e9}])
    assert report["sha256"] == read_bundle().sha256
    assert report["release"] and report["processor"] and report["libraries"]["onnxruntime"]
    for run in (report["in_process"], report["socket"]):
        assert set(run["calls"]) == set(METHODS) - {"info"}
        assert run["cold_start_ms"] > 0
        assert run["peak_memory_mib"] > 20  # Python and numpy alone take more
        for metrics in run["calls"].values():
            assert metrics["count"] == 3 and metrics["first_ms"] > 0
            assert 0 < metrics["median_ms"] <= metrics["p99_ms"] <= metrics["worst_ms"]


def test_input_calls_are_timed_as_their_methods_and_missed_budgets_are_listed(write_input, capsys):
    options = [write_input(RERANK_LINE * 2 + SUGGEST_LINE), "--max-memory-mib", "1", "--max-p99-ms", "rerank=0"]
    assert main(["bench", "--no-socket", *options]) == 1
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [row[:2] for row in rows[2:5]] == [["rerank", "2"], ["suggest", "1"], []]
    assert [row[3] for row in rows[5:]] == ["peak_memory_mib", "rerank"]


def test_running_daemon_is_measured_and_left_running(tmp_path, write_input, capsys):
    with ChildDaemon(tmp_path, BUILT_IN_PATH) as daemon:
        for workload in ("--calls=1", write_input(RERANK_LINE)):
            assert main(["bench", "--socket", str(daemon.socket), "--json", workload]) == 0
            report = json.loads(capsys.readouterr().out)
            assert "in_process" not in report and report["socket"]["calls"]["rerank"]["count"] == 1
            assert report["socket"]["peak_memory_mib"] == pytest.approx(daemon.get_resident_mib(peak=True), abs=1)
        assert main(["bench", "--socket", str(daemon.socket), "--max-cold-start-ms", "100"]) == 2
        assert daemon.process.poll() is None


def test_sigterm_stops_child_daemon(tmp_path, write_input):
    command = [sys.executable, "-m", "dashreply", "bench", write_input(SUGGEST_LINE * 1_000)]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as bench:
        daemon_pid = None
        while daemon_pid is None:
            assert bench.poll() is None
            time.sleep(0.01)
            for socket_path in tmp_path.glob("dashreply-*/socket"):
                with suppress(SocketError), Client(socket_path) as client:
                    daemon_pid = client.get_server_pid()
        bench.terminate()
    assert (bench.returncode, [*tmp_path.glob("dashreply-*")]) == (143, [])
    assert not Path(f"/proc/{daemon_pid}").exists()


@pytest.mark.parametrize(
    ("latencies", "expected"),
    [([4], (4, 4, 4)), ([3, 1, 2], (2, 3, 3)), (range(100, 0, -1), (50, 99, 100)), (range(1, 201), (100, 198, 200))],
)
def test_percentiles(latencies, expected):
    assert tuple(summarise_latencies(latencies).values()) == (len(latencies), *expected)


@pytest.mark.parametrize(
    ("budgets", "expected"),
    [
        ([], []),
        ([("cold_start_ms", None, 300), ("p99_ms", None, 9)], []),
        ([("cold_start_ms", None, 299)], [(None, "cold_start_ms")]),
        ([("p99_ms", None, 5)], [("rerank", "p99_ms")]),
        ([("p99_ms", None, 1), ("p99_ms", "rerank", 10)], [("suggest", "p99_ms")]),
    ],
)
def test_budgets(budgets, expected):
    runs = {"socket": {"cold_start_ms": 300, "calls": {"suggest": {"p99_ms": 2}, "rerank": {"p99_ms": 9}}}}
    missed = find_missed_budgets(runs, [*map(Budget._make, budgets)])
    assert [(miss["call"], miss["figure"]) for miss in missed] == expected


@pytest.mark.parametrize("option", ["--calls=0", "--max-p99-ms=nan", "--max-p99-ms=sugest=5", "--max-memory-mib=-1"])
def test_invalid_option_prints_one_line(capsys, option):
    with pytest.raises(SystemExit, match="2"):
        main(["bench", option])
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "no calls"),
        (SUGGEST_LINE + "[]", "row 2: expected"),
        ('{"hypotheses": 5}', "row 1: hypotheses"),
        ('{"method": "sugest"}', "row 1: method must be one of"),
        (RERANK_LINE, "a budget for suggest, but the input has no such call"),
    ],
)
def test_invalid_input_is_rejected(write_input, capsys, lines, message):
    assert main(["bench", write_input(lines), "--max-p99-ms", "suggest=50"]) == 2
    assert message in capsys.readouterr().err
