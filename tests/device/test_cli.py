"""The `dashreply` command."""

import json
import subprocess
import sys
from dataclasses import asdict
from importlib.metadata import version

import pytest

from dashreply import Engine
from dashreply.cli import main
from dashreply.io.files import split_tab_cells

ON_MY_WAY, ETA_TEMPLATE, THANKS = "On my way.", "I'll be there in <d> minutes.", "Thank you."
SUGGEST_LINE = '{"hypotheses": ["on my way"]}\n'


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle([ON_MY_WAY, ETA_TEMPLATE, THANKS])


@pytest.fixture
def run_cli(bundle, tmp_path, capsys, monkeypatch):
    """Return the exit status, the output lines and standard error. `file` is the content for --input."""
    monkeypatch.chdir(tmp_path)

    def run_subcommand(subcommand, *arguments, file=None):
        if file is not None:
            (tmp_path / "in").write_bytes(file if isinstance(file, bytes) else file.encode())
            arguments = (*arguments, "--input", "in")
        try:
            status = main([subcommand, "--bundle", str(bundle), *arguments])
        except SystemExit as system_exit:
            status = system_exit.code
        out, error = capsys.readouterr()
        return status, out.splitlines(), error

    return run_subcommand


@pytest.fixture
def run_json(run_cli):
    def parse_output(*arguments, file=None):
        status, lines, error = run_cli(*arguments, "--json", file=file)
        assert (status, error) == (0, "")
        return [*map(json.loads, lines)]

    return parse_output


def to_plain_data(result):
    return json.loads(json.dumps(asdict(result)))


@pytest.mark.parametrize(
    ("arguments", "expected_fragments"),
    [
        (
            ["suggest", "-n", "1", "be there in ten minutes"],
            [": be there in ten minutes", "1. I'll be there in 10 minutes.", "dictation: Be there in 10", "offer: "],
        ),
        (["suggest", "[BLANK_AUDIO]"], ["no_speech"]),
        (
            ["rerank", "--no-dictation", "-n", "1", "call me", "-c", ON_MY_WAY, "-c", "Call me."],
            [": call me", "1. Call me.", "offer: Call me."],
        ),
        (["collapse", ON_MY_WAY, "Call me.", "on my way!"], ["1. On my way. | on my way!", "2. Call me."]),
        (["collapse", "Call\x1b[2J me."], ["1. Call [2J me."]),
        (["compare", "I can come.", "I can't come."], ["not merged"]),
        (["refine", "lemme", "c"], ["let me see"]),
    ],
)
def test_plain_output(run_cli, arguments, expected_fragments):
    status, lines, _ = run_cli(*arguments)
    assert (status, len(lines)) == (0, len(expected_fragments))
    assert all(fragment in line for fragment, line in zip(expected_fragments, lines)), lines


def test_json_output_equals_engine_result(run_json, bundle):
    engine, transcripts = Engine.load(bundle), ["on my weigh", "on my way"]
    assert run_json("suggest", *transcripts, "-n", "2", "--min-confidence", "0") == [
        to_plain_data(engine.suggest(transcripts, 2, min_confidence=0))
    ]
    assert run_json("rerank", *transcripts, "-c", ON_MY_WAY, "-c", "Hi.") == [
        to_plain_data(engine.rerank(transcripts, [ON_MY_WAY, "Hi."]))
    ]
    assert run_json("compare", ON_MY_WAY, THANKS) == [to_plain_data(engine.compare(ON_MY_WAY, THANKS))]
    assert run_json("collapse", ON_MY_WAY, THANKS) == [{"groups": [[ON_MY_WAY], [THANKS]]}]
    assert run_json("refine", "lemme c") == [{"text": "let me see"}]
    assert run_json("info") == [engine.info()]


def test_info_describes_the_bundle(run_cli, bundle):
    assert {f"path: {bundle}", "templates: 3", "language: en"} <= set(run_cli("info")[1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_input_line_gets_one_result(run_json, encoding, line_end):
    lines = [
        '{"hypotheses": [{"text": "on my way", "score": NaN}, ["on my day", -2]], "id": "é"}',
        "",
        '{"hypotheses": "Thank you.", "no_speech_probability": 0.9}',
        '{"hypotheses": [null]}',
    ]
    results = run_json("suggest", file=line_end.join(lines).encode(encoding))
    assert [result["heard"] for result in results] == ["on my way", "", ""]


def test_other_commands_read_input_files(run_json):
    (ranked,) = run_json("rerank", file='{"hypotheses": "call me", "candidates": ["Hi.", "Call me."]}')
    assert ranked["suggestions"][0]["text"] == "Call me."
    assert run_json("collapse", file='{"texts": []}\n{"texts": ["a"]}') == [{"groups": []}, {"groups": [["a"]]}]
    table = 'Pairs\n\nid\t B\tA\n1\t"Say ""hi"""\tSay hi\n\n2\tI can come\tI can\'t come\n'
    assert [result["paraphrase"] for result in run_json("compare", file=table)] == [True, False]
    assert [result["text"] for result in run_json("refine", file="lemme c\n\nok")] == ["let me see", "", "ok"]


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("\ta\t", ["", "a", ""]),
        ('"a\tb"\t""\tc', ["a\tb", "", "c"]),
        ('"Hi," I said\t5" nails\t"open', ['"Hi," I said', '5" nails', '"open']),
    ],
)
def test_quotation_mark_is_literal_unless_whole_cell_is_quoted(line, cells):
    assert split_tab_cells(line) == cells


WHISPER = {"text": " Thank you.", "segments": [{"text": " Thank you.", "no_speech_prob": 0.45}]}
GOOGLE_STREAM = """{"speechEventType": "SPEECH_ACTIVITY_BEGIN"}
{"results": [{"alternatives": [{"transcript": "I can"}], "stability": 0.9}]}
{"results": [{"alternatives": [{"transcript": "I can't come"}], "isFinal": true}]}"""
DEEPGRAM_STREAM = """{"type": "SpeechStarted", "channel": [0, 1]}
{"channel": {"alternatives": [{"transcript": "i"}]}, "is_final": false, "speech_final": false}
{"channel": {"alternatives": [{"transcript": "i can"}]}, "is_final": true, "speech_final": false}
{"channel": {"alternatives": [{"transcript": "not come"}]}, "is_final": true, "speech_final": true}
{"channel": {"alternatives": [{"transcript": "thank you"}]}, "is_final": true, "speech_final": false}
{"type": "UtteranceEnd", "channel": [0, 1]}
{"type": "Metadata"}"""


@pytest.mark.parametrize(
    ("recogniser", "file", "transcripts"),
    [
        ("whisper", json.dumps(WHISPER, indent=2), [THANKS]),
        ("whisper", f"{json.dumps(WHISPER)}\n" * 2, [THANKS, THANKS]),
        ("vosk", '{\n "partial" : "on"\n}\n{\n "text" : "on \\"{ my way"\n}\n{"text": ""}', ['on "{ my way', ""]),
        ("pocketsphinx", '{"t": "on my way"}\nnull\n[{"hypstr": "hi", "score": 0.1}]', ["on my way", "", "hi"]),
        ("kaldi", "b-10 no\na-1 thank you\nb-1 on my way\n", ["on my way", "thank you"]),
        (
            "kaldi",
            "1089-134686-0001 no\n1089-134686-0002 yes\nutt1 hi\ns-17 ok\ns-18 bye",
            ["no", "yes", "hi", "ok", "bye"],
        ),
        ("sherpa-onnx", "ON MY WAY\nTHANK YOU\n", ["on my way", "thank you"]),
        ("google", GOOGLE_STREAM, ["I can't come"]),
        ("google", '{"speechEventType": "SPEECH_ACTIVITY_TIMEOUT"}', []),
        ("deepgram", DEEPGRAM_STREAM, ["i can not come", "thank you"]),
        ("google", "", []),
    ],
)
def test_from_reads_native_recogniser_output(run_json, recogniser, file, transcripts):
    assert [result["heard"] for result in run_json("suggest", "--from", recogniser, file=file)] == transcripts


def test_from_forwards_no_speech_probability(run_json):
    assert run_json("suggest", THANKS)[0]["status"] == "sure"
    for command in (["suggest"], ["rerank", "-c", THANKS]):
        assert run_json(*command, "--from", "whisper", json.dumps(WHISPER))[0]["status"] == "choose"


@pytest.mark.parametrize(
    ("arguments", "file", "message"),
    [
        (["suggest"], None, "give either text or --input"),
        (["suggest", "heron"], SUGGEST_LINE, "give either text or --input"),
        (["suggest", "-n", "21"], SUGGEST_LINE, "dashreply: n must be an integer from 1 to 20"),
        (["suggest", "heron", "--min-confidence", "nan"], None, "--min-confidence must be a number from 0 to 1"),
        (["suggest", "--input", "absent"], None, "absent: No such file"),
        (["suggest", "--input", "."], None, ".: Is a directory"),
        (["suggest"], SUGGEST_LINE + '{"hypotheses": ["heron"', "in, row 2: not valid JSON"),
        (["suggest"], "[" * 100_000, "in, row 1: not valid JSON"),
        (["suggest"], '\n["heron"]', "in, row 2: expected a JSON object"),
        (["suggest"], '{"hypotheses": 5}', "in, row 1: hypotheses must be a list"),
        (["suggest"], '{"hypotheses": [["heron", "high"]]}', "in, row 1: a score must be a number"),
        (["suggest"], '{"hypotheses": "heron \\ud800"}', "in, row 1: a hypothesis is not valid Unicode"),
        (["suggest"], json.dumps({"hypotheses": ["heron"] * 1_001}), "in, row 1: there are 1,001 hypotheses"),
        (["suggest", "heron " * 200], None, "the limit is 1,000"),
        (["suggest"], b'{"hypotheses": "h\xe9ron"}', "in: not UTF-8"),
        (["suggest", "heron", "--from", "siri"], None, "invalid choice"),
        (["suggest", "--from", "azure"], SUGGEST_LINE, "in, row 1: expected azure output"),
        (["suggest", "--from", "vosk"], '{"partial": "heron"}', "in, row 1: expected a final vosk result"),
        (["suggest", "--from", "vosk"], '\n{\n"text": "heron"\n', "in, row 2: not valid JSON"),
        (["suggest", "--from", "kaldi"], "a-1 hi\nthe heron", "in, row 2: expected each line to begin"),
        (["suggest", "heron", "--bundle", "absent"], None, "absent: No such file"),
        (["suggest", "--bundle", "in"], SUGGEST_LINE, "in: not a dashreply bundle"),
        (["suggest", "--bundle", "in"], b"DASHREPLY\r\n\x1a" + bytes(99), "truncated or altered"),
        (["rerank", "heron"], None, "--candidate"),
        (["rerank"], SUGGEST_LINE, 'in, row 1: rerank requires the key "candidates"'),
        (["rerank", "heron", "-c", "Back in <weeks>."], None, "slot"),
        (["collapse"], '{"texts": ["heron", 1]}', "in, row 1: one of the texts must be a string"),
        (["compare", "heron"], None, "compare takes two texts, not 1"),
        (["compare"], "x\ty\nheron\tegret", "in: no header row"),
        (["compare"], "a,b\nheron,egret", "in, row 1: the columns are separated by commas"),
        (["compare"], b"PK\x03\x04\x14\x00\xff", "in: a workbook (.xlsx)"),
        (["suggest", "--from", "google"], '{"error": {"code": 11}}', "reports an error"),
        (["suggest", "--from", "deepgram"], "\n".join(DEEPGRAM_STREAM.split("\n")[:2]), "expected a final deepgram"),
        (["compare"], "a\tb\nheron", "in, row 2: too few cells"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_invalid_input_prints_one_line(run_cli, arguments, file, message):
    status, _, error = run_cli(*arguments, file=file)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error and "heron" not in error


@pytest.mark.parametrize(
    "subcommand", ["suggest", "rerank", "collapse", "compare", "refine", "info", "serve", "reload"]
)
def test_help_has_an_example(run_cli, subcommand):
    assert run_cli(subcommand, "--help")[1][-1].startswith(f"  dashreply {subcommand} ")


def test_pipe_is_streamed_and_may_close_early():
    command, pipe = [sys.executable, "-m", "dashreply", "suggest", "--from", "vosk", "--input", "-"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as child:
        child.stdin.write(b'{\n"text": "on my way"\n}\n')
        assert child.stdout.readline().endswith(b": on my way\n")
        child.stdout.close()
        child.stdin.write(b'{"text": "on my way"}\n')
        child.stdin.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_quoted_cell_with_line_break_is_one_row(run_json):
    table = 'a\tb\n"I can come.\nNot today."\tI can come.\nHi.\t"Hi.\nCall me."\n'
    assert [result["paraphrase"] for result in run_json("compare", file=table)] == [False, False]


@pytest.mark.parametrize("separator", ["\n", "\r", "\x85", "\u2028", "\u202e", "\u2067", "\x1b[1E"])
def test_template_cannot_fake_an_output_line(run_cli, separator):
    _, lines, _ = run_cli("rerank", "call me", "--min-confidence=0", "-c", f"Call me.{separator}  2. Pay now.")
    assert all(map(str.isprintable, lines)) and not any(line.lstrip().startswith("2. Pay") for line in lines)
    assert any("Call me." in line and "Pay now." in line for line in lines)


def test_option_overrides_input_key(run_json):
    line = '{"hypotheses": "on my way", "min_confidence": 0, "n": 1}'
    assert [len(run_json("suggest", *option, file=line)[0]["suggestions"]) for option in ([], ["-n2"])] == [1, 2]


def test_version_option(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"dashreply {version('dashreply')}\n"


def test_allow_dictation_is_an_option_and_an_input_key(run_json):
    text = "the dog swallowed a sock"
    (allowed,) = run_json("suggest", text)
    assert allowed["offers"] == [allowed["dictation"]] == ["The dog swallowed a sock."]
    line = json.dumps({"hypotheses": text, "allow_dictation": False})
    for (result,) in (run_json("suggest", "--no-dictation", text), run_json("suggest", file=line)):
        assert (result["dictation"], result["offers"]) == (None, [])


def test_dialogue_runs_on_arguments_and_on_the_last_turn(run_cli, run_json):
    (turn,) = run_json("start-dialogue", "where r u?", "--sender", "Sam")
    assert turn["prompt"].startswith('Sam says: "where are you?"')
    (turn,) = run_json("advance-dialogue", "--state", turn["state"], "on my way")
    assert run_cli("advance-dialogue", "--action", "yes", file=json.dumps(turn))[1] == [
        "confirmed: Sending.",
        ON_MY_WAY,
    ]
    status, _, error = run_cli("advance-dialogue", "--state", turn["state"][:-1], "--action", "yes")
    assert status == 2 and "state is damaged" in error
