"""The real daemon in its own process, over real sockets."""

import asyncio
import json
import os
import resource
import signal
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import aio_msgpack_rpc
import msgpack
import pytest

from dashreply import BundleError, Engine, InputError
from dashreply.bundle.reader import read_bundle
from dashreply.cli import main
from dashreply.diagnostics.child import ChildDaemon
from dashreply.io.formatting import format_json
from dashreply.serving import soak
from dashreply.serving.client import Client, SocketError
from dashreply.serving.listener import open_listener
from dashreply.serving.methods import METHODS
from dashreply.serving.protocol import MAX_REQUEST_BYTES
from dashreply.serving.server import MAX_CONNECTIONS
from dashreply_export.formats.writing import pack_bundle

REPLIES = ["On my way.", "I'm with <name>.", "I'll be there in <d> minutes.", "Thank you."]
CANARY = "the heron has the spare key"
CALLS = {
    "suggest": {"hypotheses": [["on my weigh", -1.0], {"text": "on my way"}], "n": 2, "min_confidence": 0},
    "rerank": {"hypotheses": "call me", "candidates": ["On my way.", "Call me."], "allow_dictation": False},
    "collapse": {"texts": ["On my way.", "Call me.", "on my way!"]},
    "compare": {"a": "I can come.", "b": "I can't come."},
    "complete": {"template": "I'll be there in <d> minutes.", "slots": [None], "hypotheses": "ten"},
    "pick": {"hypotheses": "the second one", "offered": ["On my way.", "Call me."]},
    "refine": {"text": "lemme c " * 600, "spoken": True},  # long enough for the worker thread
    "start_dialogue": {"incoming_message": "r u coming?", "sender": "Sam"},
    "info": {},
}


@pytest.fixture(scope="module")
def bundle(make_bundle):
    return make_bundle(REPLIES)


@pytest.fixture(scope="module")
def daemon(bundle, tmp_path_factory):
    with ChildDaemon(tmp_path_factory.mktemp("daemon"), bundle) as child:
        yield child
    assert "heron" not in child.read_log()


@pytest.fixture
def client(daemon):
    with Client(daemon.socket) as connected:
        yield connected


@pytest.fixture
def connect_raw(daemon):
    with ExitStack() as stack:

        def connect(data=b"", path=daemon.socket):
            connection = stack.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(str(path))
            connection.settimeout(60)
            with suppress(ConnectionError):
                connection.sendall(data)
            return connection

        yield connect


@pytest.fixture
def service_manager(tmp_path):
    """A stand-in for systemd's notification socket."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(60)
        yield manager


def pack_request(method="suggest", request_id=1, **params):
    return msgpack.packb([0, request_id, method, [params]])


def read_all_responses(connection):
    connection.shutdown(socket.SHUT_WR)
    with connection.makefile("rb") as stream:
        return [*msgpack.Unpacker(stream)]


def suggest_text(client, hypotheses):
    return client.call("suggest", hypotheses=hypotheses, min_confidence=0)["suggestions"][0]["text"]


def run_serve(*arguments, **options):
    command = [sys.executable, "-m", "dashreply", "serve", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_third_party_client_gets_engine_result_for_every_method(daemon, bundle):
    engine = Engine.load(bundle)
    calls = CALLS | {"advance_dialogue": {"state": engine.start_dialogue().state, "hypotheses": "on my way"}}

    async def call_all_methods():
        rpc_client = aio_msgpack_rpc.Client(*await asyncio.open_unix_connection(daemon.socket))
        results = await asyncio.gather(*(rpc_client.call(method, params) for method, params in calls.items()))
        rpc_client.close()
        return dict(zip(calls, results))

    expected = {method: json.loads(format_json(getattr(engine, method)(**params))) for method, params in calls.items()}
    expected |= {"collapse": {"groups": expected["collapse"]}, "refine": {"text": expected["refine"]}}
    assert asyncio.run(call_all_methods()) == expected
    assert set(METHODS) == {*calls, "with_names"}


@pytest.mark.parametrize(("probability", "status"), [(0.01, "sure"), (0.45, "choose"), (0.9, "no_speech")])
def test_payload_replaces_hypotheses(client, probability, status):
    payload = {"segments": [{"text": " On my way.", "no_speech_prob": probability}]}
    for form in (payload, json.dumps(payload)):
        assert client.call("suggest", recogniser="whisper", payload=form)["status"] == status


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("load", {"path": "x"}, "unknown method load; the methods are suggest, rerank"),
        (CANARY, {}, "unknown method; the methods are"),
        ("reload", {"path": "x"}, "reload takes no arguments"),
        ("suggest", {}, 'suggest requires the key "hypotheses"'),
        ("suggest", {"hypotheses": CANARY, "m": 1}, "unknown argument m; suggest takes hypotheses, n"),
        ("suggest", {"hypotheses": CANARY, "n": 21}, "from 1 to 20"),
        ("suggest", {"hypotheses": [CANARY] * 1_001}, "the limit is 1,000"),
        ("suggest", {"hypotheses": CANARY.encode()}, "must be a list, not bytes"),
        ("suggest", {"hypotheses": [{1: CANARY}]}, "keys of a map must be strings"),
        ("suggest", {"hypotheses": [[[]] * 1_000] * 1_000}, "limit of 50,000"),
        ("suggest", {"hypotheses": json.loads("[" * 20 + "]" * 20)}, "limit of 16"),
        ("suggest", {"recogniser": "vosk"}, "both recogniser and payload"),
        ("suggest", {"hypotheses": "a", "recogniser": "vosk", "payload": {}}, "either hypotheses"),
        ("suggest", {"recogniser": "siri", "payload": {}}, "unknown recogniser; the recognisers are android"),
        ("suggest", {"recogniser": "vosk", "payload": "[" + "[]," * 1_300_000 + "[]]"}, "limit of 100,000 elements"),
        ("suggest", {"recogniser": "kaldi", "payload": "u-1\n" * 900_000}, "limit of 10,000|limit is 40,000"),
        ("pick", {"recogniser": "vosk", "payload": [CANARY], "offered": ["a"]}, "expected vosk output"),
        ("rerank", {"hypotheses": "hi", "candidates": [f"Call <{CANARY}>."]}, "slot"),
        ("with_names", {"contacts": ["Sam"] * 10_001}, "the limit is 10,000"),
    ],
)
def test_invalid_call_is_rejected_and_connection_stays_open(client, method, params, message):
    with pytest.raises(InputError, match=message) as error:
        client.call(method, **params)
    assert "heron" not in str(error.value)
    assert suggest_text(client, "on my way") == "On my way."


def test_responses_are_ordered_however_stream_is_fragmented(connect_raw):
    notification = msgpack.packb([2, "with_names", [{"contacts": ["Sean"]}]])
    long_request = pack_request("refine", 2, text="ok " * 30_000)
    connection = connect_raw()
    for byte in notification + pack_request(hypotheses="i'm with shawn"):
        connection.send(bytes([byte]))
    connection.sendall(long_request + msgpack.packb([0, 3, "info", []]) + msgpack.packb([0, 4, "info", [1]]))
    responses = read_all_responses(connection)
    error_types = [(request_id, error and error["type"]) for _, request_id, error, _ in responses]
    assert error_types == [(1, None), (2, "InputError"), (3, None), (4, "InputError")]
    assert responses[0][3]["suggestions"][0]["text"] == "I'm with Sean."


def test_names_are_per_connection(daemon, client):
    assert client.call("with_names", contacts=["Sean"]) is None
    with pytest.raises(InputError):
        client.call("with_names", contacts=[7])
    with Client(daemon.socket) as other:
        assert [suggest_text(c, "i'm with shawn") for c in (client, other)] == ["I'm with Sean.", "I'm with Shawn."]


@pytest.mark.parametrize("data", [b"\xc1", CANARY.encode(), b"\x91" * 2_000, msgpack.packb([1, 1, None, None])])
def test_malformed_stream_closes_connection(connect_raw, data):
    assert connect_raw(data).recv(1) == b""


def test_oversized_request_error_names_limit(client):
    with pytest.raises(InputError, match="limit of 4 MiB"):
        client.call("refine", text="x" * 3 * MAX_REQUEST_BYTES)


def test_misbehaving_clients_neither_block_others_nor_grow_memory(daemon, client, connect_raw):
    client.call("with_names", contacts=["Sean"])
    initial_mib = daemon.get_resident_mib()
    truncated_request = pack_request("refine", text="x" * (MAX_REQUEST_BYTES - 100))[:-1]
    for _ in range(20):
        connect_raw(truncated_request)
    non_reader = connect_raw()
    non_reader.setblocking(False)
    non_reader.send(pack_request("info") * 20_000)
    idle_connections = [connect_raw() for _ in range(2 * MAX_CONNECTIONS)]
    assert idle_connections[0].recv(1) == b""
    assert suggest_text(client, "i'm with shawn") == "I'm with Sean."
    assert daemon.get_resident_mib(peak=True) - initial_mib < 45  # the truncated requests alone are 80 MiB


def test_idle_clients_cannot_lock_out_new_client(daemon):
    with ExitStack() as stack:
        clients = []
        for _ in range(MAX_CONNECTIONS + 1):
            clients.append(stack.enter_context(Client(daemon.socket)))
            assert clients[-1].call("refine", text="ok") == {"text": "ok"}
        clients[1].call("info")
        with pytest.raises(SocketError):
            clients[0].call("info")


def test_descriptor_exhaustion_evicts_idle_client(tmp_path, bundle):
    with ChildDaemon(tmp_path, bundle) as child, Client(child.socket) as idle, Client(child.socket) as active:
        for connected in (idle, active):
            connected.call("info")
        descriptor_count = len([*Path(f"/proc/{child.process.pid}/fd").iterdir()])
        resource.prlimit(child.process.pid, resource.RLIMIT_NOFILE, (descriptor_count, descriptor_count))
        with Client(child.socket) as newcomer:
            assert suggest_text(newcomer, "on my way") == suggest_text(active, "on my way") == "On my way."
        with pytest.raises(SocketError):
            idle.call("info")


def test_startup_fails_without_address_space_for_worker_thread(tmp_path):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_STACK, (4 << 30, resource.RLIM_INFINITY))  # a new thread's stack size
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    completed = run_serve("--socket", tmp_path / "socket", preexec_fn=set_limits)
    assert (completed.returncode, completed.stderr.count("\n")) == (2, 1)
    assert "cannot start the worker thread" in completed.stderr


def test_socket_mode_is_owner_only(daemon):
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o600


def test_live_socket_is_not_replaced(daemon, bundle, client):
    completed = run_serve("--socket", daemon.socket, "--bundle", bundle)
    assert (completed.returncode, completed.stderr.count("\n")) == (2, 1)
    assert "already in use" in completed.stderr
    with Client(daemon.socket) as new_client:
        assert new_client.call("info") == client.call("info")


@pytest.mark.parametrize(
    "create_file", [lambda path: path.write_text("notes"), os.mkdir, os.mkfifo, lambda path: path.symlink_to("nowhere")]
)
def test_other_file_types_are_not_replaced(tmp_path, create_file):
    create_file(path := tmp_path / "socket")
    original_stat = path.lstat()
    with pytest.raises(InputError, match="not a socket"), open_listener(path):
        pass
    assert path.lstat() == original_stat


@pytest.mark.parametrize(("name", "message"), [("absent/socket", "No such file"), ("s" * 120, "too long")])
def test_unusable_socket_path_is_reported(tmp_path, name, message):
    with pytest.raises(InputError, match=message), open_listener(tmp_path / name):
        pass


def test_replaces_stale_socket_notifies_and_exits_cleanly(tmp_path, bundle, connect_raw, service_manager):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(tmp_path / "socket"))
    with ChildDaemon(tmp_path, bundle, {**os.environ, "NOTIFY_SOCKET": service_manager.getsockname()}) as child:
        assert service_manager.recv(64) == b"READY=1"
        connection = connect_raw(pack_request(hypotheses="on my way") * 5, child.socket)
    assert service_manager.recv(64) == b"STOPPING=1"
    assert [result["status"] for *_, result in read_all_responses(connection)] == ["sure"] * 5
    assert (child.process.returncode, child.socket.exists()) == (0, False)


def test_idle_daemon_pings_watchdog(tmp_path, bundle, service_manager):
    environment = {**os.environ, "NOTIFY_SOCKET": service_manager.getsockname(), "WATCHDOG_USEC": "150000"}
    with ChildDaemon(tmp_path, bundle, environment):
        assert [service_manager.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


def test_sigterm_answers_queued_and_partly_sent_large_requests(tmp_path, bundle, connect_raw, service_manager):
    request = pack_request("refine", text="lemme c " * 5_000)
    with ChildDaemon(tmp_path, bundle, {**os.environ, "NOTIFY_SOCKET": service_manager.getsockname()}) as child:
        connections = [connect_raw(data, child.socket) for data in (request, request, request, request[:-9])]
        child.process.terminate()
        assert [service_manager.recv(64) for _ in range(2)] == [b"READY=1", b"STOPPING=1"]
        connections[-1].sendall(request[-9:])
        for connection in connections:
            ((*_, result),) = read_all_responses(connection)
            assert result["text"].startswith("let me see")


def test_reload_keeps_requests_and_names_and_survives_corrupt_bundles(tmp_path, bundle, make_bundle):
    served_path, new_bundle = tmp_path / "served.bundle", make_bundle([*REPLIES, "Feed the cat."])
    served_path.write_bytes(bundle.read_bytes())
    sections = read_bundle(new_bundle).sections
    corrupt_bundles = [
        (new_bundle.read_bytes()[:-1], "checksum"),
        (b"", "not a dashreply bundle"),
        (pack_bundle(sections.with_sections({"ranker.onnx": b"junk"})), "cannot load"),
        (pack_bundle(sections.with_sections({"refiner_rules.msgpack": b"junk"})), "refiner_rules.msgpack"),
    ]
    with ChildDaemon(tmp_path, served_path) as child, Client(child.socket) as named, Client(child.socket) as busy:
        named.call("with_names", contacts=["Sean"])
        for data, message in corrupt_bundles:
            served_path.write_bytes(data)
            assert message in child.reload_bundle()
            assert named.call("info")["sha256"] == read_bundle(bundle).sha256
        served_path.write_bytes(new_bundle.read_bytes())
        with ThreadPoolExecutor(1) as executor:
            reload = executor.submit(child.reload_bundle)
            while not reload.done():
                assert suggest_text(busy, "on my way") == "On my way."
        assert read_bundle(new_bundle).sha256 in reload.result()
        assert suggest_text(named, "feed the cat") == "Feed the cat."
        assert suggest_text(named, "i'm with shawn") == "I'm with Sean."
        child.process.send_signal(signal.SIGINT)
        assert child.process.wait(60) == 0


def test_fallback_bundle_serves_until_reload_command_succeeds(tmp_path, bundle, capsys):
    (served_path := tmp_path / "served.bundle").write_bytes(bundle.read_bytes()[:-1])
    with ChildDaemon(tmp_path, served_path, options=[f"--fallback-bundle={bundle}"]) as child:
        assert "fallback" in child.read_log() and "checksum" in child.read_log()
        assert main(["reload", "--socket", str(child.socket)]) == 2
        assert "checksum" in capsys.readouterr().err
        with Client(child.socket) as connected:
            assert connected.call("info")["path"] == str(bundle)
            served_path.write_bytes(bundle.read_bytes())
            assert main(["reload", "--socket", str(child.socket)]) == 0
            assert connected.call("info")["path"] == str(served_path)


def test_startup_fails_on_corrupt_model(tmp_path, bundle):
    corrupt_path = tmp_path / "corrupt.bundle"
    corrupt_path.write_bytes(pack_bundle(read_bundle(bundle).sections.with_sections({"ranker.onnx": b"junk"})))
    completed = run_serve("--socket", tmp_path / "socket", "--bundle", corrupt_path)
    assert (completed.returncode, completed.stderr.count("\n"), str(corrupt_path) in completed.stderr) == (2, 1, True)
    assert not (tmp_path / "socket").exists()


def test_client_reports_missing_daemon(tmp_path):
    with pytest.raises(SocketError, match="socket: no response from dashreply serve: No such file"):
        Client(tmp_path / "socket")


def test_client_raises_daemon_error_type_and_times_out(tmp_path):
    path = tmp_path / "socket"
    with open_listener(path) as listener, Client(path, timeout=0.05) as connected, listener.accept()[0] as peer:
        peer.sendall(msgpack.packb([1, 1, {"type": "BundleError", "message": "no section"}, None]))
        with pytest.raises(BundleError, match="no section"):
            connected.call("info")
        with pytest.raises(SocketError, match="timed out"):
            connected.call("info")


def test_short_soak(capsys):
    status = soak.main(["--requests", "400", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (status, report["requests"], report["failed"], report["reloads"]) == (0, 400, 0, 8), report
