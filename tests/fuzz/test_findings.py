"""Replays the fuzzer's seeds and its saved findings, without atheris."""

from .parsers import FINDINGS, PARSERS, build_seeds


def test_parsers_accept_whole_and_truncated_seeds():
    for name, inputs in build_seeds().items():
        for data in inputs:
            PARSERS[name](data)
            PARSERS[name](data[: len(data) // 2])


def test_saved_findings_do_not_regress():
    for finding in sorted(FINDINGS.glob("*")):
        PARSERS[finding.name.partition("-")[0]](finding.read_bytes())
