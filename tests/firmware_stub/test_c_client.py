"""The C client and the voice loop, built with warnings as errors and sanitisers, against the real daemon."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import msgpack
import pytest

from dashreply import Result, Suggestion
from dashreply.diagnostics.child import ChildDaemon
from dashreply.serving.listener import open_listener

TEST_DIRECTORY = Path(__file__).parent
STUB_DIRECTORY = TEST_DIRECTORY.parents[1] / "firmware_stub"
SANITISERS = "-g -fsanitize=address,undefined -fno-sanitize-recover=all"
EMPTY_RESULT = {"status": "no_match", "heard": "", "suggestions": [], "dictation": None, "offers": []}
REPLIES = ["On my way.", "I'm with <name>.", "I'll be there in <d> minutes.", "I can make it.", "I can't make it."]


@pytest.fixture(scope="module")
def build_directory(tmp_path_factory, c_toolchain):
    directory = tmp_path_factory.mktemp("c")
    for program in ("voice_loop.c", TEST_DIRECTORY / "client_probe.c"):
        settings = [f"BUILD={directory}", f"CFLAGS={SANITISERS}", f"PROGRAM={program}"]
        subprocess.run(["make", "--silent", "-C", STUB_DIRECTORY / "c", *settings], check=True)
    return directory


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(REPLIES)


@pytest.fixture(scope="module")
def daemon(build_directory, bundle, tmp_path_factory):
    with ChildDaemon(tmp_path_factory.mktemp("daemon"), bundle) as child:
        yield child


@contextmanager
def start_probe(build_directory, path, timeout_ms=60_000):
    """Yield a function from a line to its error, output and message. `during_call` runs while the call blocks."""
    command, pipe = [build_directory / "client_probe", path, str(timeout_ms)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as probe:

        def call(line, during_call=lambda: None):
            print(line, file=probe.stdin, flush=True)
            during_call()
            return probe.stdout.readline().rstrip("\n").split("|")

        yield call
    assert probe.returncode == 0


@pytest.mark.parametrize(
    ("turns", "sent"),
    [
        (["on my way", "yes"], "On my way."),
        (["", "on my way", "say that again", "yes"], "On my way."),
        (["i can make it|i can't make it", "i can't make it", "yes"], "I can't make it."),
        (["i'll be there in minutes", "", "twenty", "yes"], "I'll be there in 20 minutes."),
        (["i'm with shawn", "yes"], "I'm with Sean."),
        (["the vet says the dog swallowed a sock", "yes"], "The vet says the dog swallowed a sock."),
        (["i'll be there in ten minutes", "no make it five", "hold on", "", "yes"], "I'll be there in 5 minutes."),
        (["cancel"], None),
        (["on my way", "no"], None),
        (["on my way"], None),
        (["on my way", "maybe", "", "maybe"], None),
        (["on my way", "yes" + " " * 5_000 + "no"], None),
        (["i can make it|i can't make it", "cancel"], None),
        (["i'll be there in minutes", "cancel"], None),
    ],
)
def test_voice_loop_sends_only_confirmed_text(build_directory, daemon, turns, sent):
    script = "".join(f"{line}\n" for line in ["lemme c", *turns])
    lines = subprocess.check_output(
        [build_directory / "voice_loop", daemon.socket, "Sean"], input=script, text=True
    ).splitlines()
    assert lines[0] == 'car: A new message says: "let me see" What is your reply?'
    assert [line for line in lines if line.startswith("sent")] == ([f"sent: {sent}"] if sent else []), lines
    assert sent or lines[-1].endswith("Nothing was sent.")


def test_dialogue_takes_every_input_and_survives_errors_and_a_restart(build_directory, bundle, tmp_path):
    introduction = 'Sam says: "hello" A new message says: "see you" What is your reply?'
    cases = [
        ("turn:start c u", "ok", f"2 d7 - 0 {introduction}"),
        ("turn:speech purple socks and elephants", "ok", "2 d7 - 0 I have no reply like that. What is your reply?"),
        ("turn:search feed the cat", "ok", "5 d7 - 1 Feed the cat. OK?"),
        ("turn:speech on my way", "ok", "5 d7 - 1 On my way. OK?"),
        ("turn:speech " + "x" * 1_001, "refused", "5 d7 - 1 On my way. OK?"),
        ("turn:button 1", "ok", '5 d7 - 1 To send "On my way." say yes, or say cancel.'),
        ("turn:interrupted yes", "ok", "5 d7 - 1 On my way. OK?"),
        ("turn:speech add i can make it", "ok", "5 d7 - 1 On my way. I can make it. OK?"),
    ]
    with start_probe(build_directory, tmp_path / "socket") as call:
        with ChildDaemon(tmp_path, bundle):
            assert [tuple(call(line)[:2]) for line, *_ in cases] == [case[1:] for case in cases]
        with ChildDaemon(tmp_path, bundle):
            assert call("turn:button 2")[:2] == ["ok", "1 d7 g3 0 On my way. I can make it."]


def test_calls_and_errors(build_directory, daemon):
    cases = [
        ("rerank feed the cat", "ok", "Feed the cat.", ""),
        ("offers on my way", "ok", "On my way.;whole;On my way.", ""),
        ("approved on my way", "ok", "On my way.;whole;", ""),
        ("offers the dog swallowed a sock", "ok", "The dog swallowed a sock.;none;The dog swallowed a sock.", ""),
        ("approved the dog swallowed a sock", "ok", ";none;", ""),
        ("complete_approved maria", "ok", "empty", ""),
        ("pick the second one", "ok", "1 1", ""),
        ("silence on my way", "ok", "", ""),
        ('whisper {"text": "On my way."}', "ok", "On my way.", ""),
        ('whisper [{"text": "On my way.", "no_speech_prob": 0.9}]', "ok", "", ""),
        ("whisper {}", "refused", "", "expected whisper output"),
        ("suggest " + "x" * 1_001, "refused", "", "the limit is 1,000"),
        ("refine hello there", "ok", "hello there", ""),
        ("refine hello there!", "too long", "", "does not fit"),
        ("many 10000", "ok", "", ""),  # more than the buffer holds
        ("many 10001", "refused", "", "the limit is 10,000"),
        ("suggest i'm with shawn", "ok", "I'm with Shaun.", ""),
    ]
    with start_probe(build_directory, daemon.socket) as call:
        for line, error, output, expected_message in cases:
            *outcome, message = call(line)
            assert outcome == [error, output] and expected_message in message, (line, message)


def test_reconnection_resends_names(build_directory, bundle, tmp_path):
    with start_probe(build_directory, tmp_path / "socket") as call:
        with ChildDaemon(tmp_path, bundle) as first:
            assert call("names")[0] == "ok"
            first.process.kill()
        with ChildDaemon(tmp_path, bundle) as second:
            assert call("suggest i'm with shawn") == ["ok", "I'm with Sean.", ""]
        assert second.process.returncode == 0


def test_missing_or_unresponsive_daemon_times_out(build_directory, tmp_path):
    with start_probe(build_directory, tmp_path / "socket", timeout_ms=50) as call:
        assert call("suggest hello") == ["unavailable", "", f"{tmp_path / 'socket'}: No such file or directory"]
        with open_listener(tmp_path / "socket"):
            assert [call(line)[0] for line in ("suggest hello", "many 10000")] == ["timeout", "timeout"]


@pytest.mark.parametrize(
    ("line", "response", "expected"),
    [
        ("pick yes", [1, 99, None, {"action": "yes"}], ["bad reply", "0 0"]),
        ("pick yes", [1, 1, None, {"action": "choice", "index": 2}], ["bad reply", "0 0"]),
        ("pick yes", "yes", ["bad reply", "0 0"]),
        ("suggest hi", [1, 1, None, EMPTY_RESULT | {"status": "sure"}], ["bad reply", ""]),
        ("suggest hi", [1, 1, None, EMPTY_RESULT | {"suggestions": [7]}], ["bad reply", ""]),
        (
            "suggest hi",
            [1, 1, None, EMPTY_RESULT | {"offers": ["Neither a prompt nor the dictation."]}],
            ["bad reply", ""],
        ),
        (
            "suggest hi",
            [1, 1, None, EMPTY_RESULT | {"heard": "x" * 20_000}],
            ["too long", ""],
        ),
        ("refine hi", [1, 1, None, {"text": "x" * 262_144}], ["too long", ""]),
        (
            "turn:start hi",
            [1, 1, None, {"phase": "confirming", "prompt": "", "offers": [], "state": "s", "confirmed_text": "Hi."}],
            ["bad reply", "0 - - 0 "],
        ),
        ("refine hi", [1, 1, 7, None], ["refused", ""]),
    ],
)
def test_invalid_response_is_rejected(build_directory, tmp_path, line, response, expected):
    with open_listener(tmp_path / "socket") as listener, start_probe(build_directory, tmp_path / "socket") as call:

        def send_response():
            listener.settimeout(60)
            with listener.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(msgpack.packb(response)[:262_144])

        assert call(line, send_response)[:2] == expected


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze (apt-get install systemd)")
def test_systemd_unit_is_valid():
    completed = subprocess.run(
        ["systemd-analyze", "verify", STUB_DIRECTORY / "dashreply.service"], capture_output=True, text=True
    )
    assert (completed.returncode, "dashreply.service" in completed.stderr) == (0, False), completed.stderr


def test_names_rejected_on_reconnection_do_not_fail_calls(build_directory, bundle, tmp_path):
    with start_probe(build_directory, tmp_path / "socket", timeout_ms=2_000) as call:
        assert call("latin1")[0] == "unavailable"
        with ChildDaemon(tmp_path, bundle):
            assert [call("suggest on my way") for _ in range(2)] == [["ok", "On my way.", ""]] * 2
            assert call("names_error")[0] == "refused"


def respond(connection, result):
    """Read one request from `connection`, send `result`, and return the request's method."""
    _, request_id, method, _ = msgpack.unpackb(connection.recv(4096))
    connection.sendall(msgpack.packb([1, request_id, None, result]))
    return method


def test_calls_work_while_names_are_being_indexed(build_directory, tmp_path):
    path, connections = tmp_path / "socket", []
    with open_listener(path) as listener, start_probe(build_directory, path, timeout_ms=1_000) as call:
        listener.settimeout(60)

        def accept_and_respond():
            connections.extend(listener.accept()[0] for _ in range(2))
            respond(connections[1], {"text": "without"})

        assert call("names")[0] == "timeout"
        assert call("refine hi", accept_and_respond)[:2] == ["ok", "without"]
        assert respond(connections[0], None) == "with_names"
        assert call("refine hi", lambda: respond(connections[0], {"text": "with"}))[:2] == ["ok", "with"]
        assert call("names_error")[0] == "ok"
    for connection in connections:
        connection.close()


def test_lost_connections_are_retried_until_timeout(build_directory, tmp_path):
    with open_listener(tmp_path / "socket") as listener, start_probe(build_directory, tmp_path / "socket") as call:
        listener.settimeout(60)

        def respond_on_fifth_connection():
            for _ in range(4):
                listener.accept()[0].close()
            with listener.accept()[0] as connection:
                respond(connection, {"text": "hi"})

        assert call("refine hi", respond_on_fifth_connection)[:2] == ["ok", "hi"]


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="needs pkg-config (apt-get install pkg-config)")
def test_msgpack_headers_come_from_pkg_config(c_toolchain, tmp_path):
    (tmp_path / "msgpack.h").write_text('#error "the header in the prefix"\n')
    (tmp_path / "msgpack-c.pc").write_text(f"Name: msgpack-c\nDescription: -\nVersion: 6\nCflags: -I{tmp_path}\n")
    command = ["make", "-C", STUB_DIRECTORY / "c", f"BUILD={tmp_path}"]
    completed = subprocess.run(command, env={**os.environ, "PKG_CONFIG_PATH": str(tmp_path)}, capture_output=True)
    assert b"the header in the prefix" in completed.stderr


def test_two_part_suggestion_is_read_with_its_parts(build_directory, tmp_path):
    def build_suggestion(text, parts=()):
        return Suggestion(text, text, (), "id", "group", 0.9, text, parts)

    joined = build_suggestion("Yes. Call me.", (build_suggestion("Yes."), build_suggestion("Call me.")))
    result = Result("sure", "yes call me", (joined,), "Yes, call me.", (joined.prompt,))
    with open_listener(tmp_path / "socket") as listener, start_probe(build_directory, tmp_path / "socket") as call:
        listener.settimeout(60)

        def send_result():
            with listener.accept()[0] as connection:
                respond(connection, asdict(result))

        assert call("offers yes call me", send_result)[:2] == ["ok", "Yes. Call me.;Call me.;Yes, call me."]
