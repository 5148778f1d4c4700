"""The daemon's components in this process, where limits can be lowered and faults injected."""

import socket
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply import Engine, InputError
from dashreply.serving import server, service
from dashreply.serving.listener import open_listener
from dashreply.serving.methods import METHODS, Method
from dashreply.serving.protocol import Framer, Request, decode_request, read_request_id
from dashreply.serving.systemd import Notifier
from dashreply.serving.worker import WakeupSocket, Worker

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 2**40) | st.floats(allow_nan=False) | st.text() | st.binary(),
    lambda inner: st.lists(inner, max_size=20) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
REQUEST, RESPONSE = msgpack.packb([0, 7, "refine", [{"text": "ok"}]]), [1, 7, None, {"text": "ok"}]


@pytest.fixture(scope="module")
def shared_service():
    return service.Service(None)


@pytest.fixture
def event_loop(shared_service, tmp_path):
    with open_listener(tmp_path / "socket") as listener:
        yield server.Server(listener, shared_service, Worker(WakeupSocket()))


@pytest.fixture
def client_socket(event_loop, tmp_path):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(tmp_path / "socket"))
        yield connection


def call_session(session, method, **params):
    """Return the response's error and result."""
    return msgpack.unpackb(session.handle_request(Request(1, msgpack.packb([0, 1, method, [params]]))))[2:]


def run_until_idle(event_loop, timeout=0.01):
    while event_loop.run_once(timeout):
        pass


@given(st.lists(VALUES, max_size=3), st.integers(1, 40))
def test_framing_is_independent_of_chunk_size(values, chunk_size):
    stream = b"".join(msgpack.packb([0, index, "m", [{"v": value}]]) for index, value in enumerate(values))
    framer, calls = Framer(), []
    for start in range(0, len(stream), chunk_size):
        framer.feed(stream[start : start + chunk_size])
        calls += [(read_request_id(message), *decode_request(message)) for message in iter(framer.pop_message, None)]
    assert calls == [(index, "m", {"v": value}) for index, value in enumerate(values)]


@given(st.sampled_from([b"", b"\x94", b"\x94\x00\x01\xa1m\x91\x81\xa1v"]), st.binary(max_size=40))
def test_random_bytes_decode_or_raise_input_error(prefix, random_bytes):
    framer = Framer()
    framer.feed(prefix + random_bytes)
    with suppress(InputError):
        for message in iter(framer.pop_message, None):
            assert read_request_id(message) in (None, msgpack.unpackb(message, raw=True, strict_map_key=False)[1])
            assert isinstance(decode_request(message)[1], dict)


def test_stalled_client_is_dropped_and_idle_client_is_kept(event_loop, client_socket, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "STALL_TIMEOUT_SECONDS", 0.05)
    with socket.socket(socket.AF_UNIX) as stalled:
        stalled.connect(str(tmp_path / "socket"))
        stalled.sendall(REQUEST[:2])
        run_until_idle(event_loop, timeout=0.1)
        assert stalled.recv(1, socket.MSG_DONTWAIT) == b""
    client_socket.sendall(REQUEST)
    event_loop.shut_down()
    assert msgpack.unpackb(client_socket.recv(100)) == RESPONSE


def test_suspension_does_not_count_towards_stall_timeout(event_loop, client_socket, monkeypatch):
    client_socket.sendall(REQUEST[:2])
    run_until_idle(event_loop)
    monkeypatch.setattr(server, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 11))
    run_until_idle(event_loop)
    client_socket.sendall(REQUEST[2:])
    run_until_idle(event_loop)
    assert msgpack.unpackb(client_socket.recv(100)) == RESPONSE


def test_request_unfinished_at_shutdown_timeout_gets_error(event_loop, client_socket, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(server, "SHUTDOWN_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setitem(METHODS, "refine", Method(lambda _, text: release.wait(60), ("text",)))
    client_socket.sendall(msgpack.packb([0, 7, "refine", [{"text": "x" * 5_000}]]))
    run_until_idle(event_loop)
    event_loop.shut_down()
    release.set()
    assert "shutting down" in msgpack.unpackb(client_socket.recv(200))[2]["message"]


def test_hung_worker_stops_watchdog_pings(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    monkeypatch.setenv("WATCHDOG_USEC", "30000000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as manager:
        manager.bind(str(tmp_path / "notify"))
        notifier = Notifier()
        notifier.ping_watchdog(job_seconds=121)
        with pytest.raises(BlockingIOError):
            manager.recv(64)
        notifier.ping_watchdog(job_seconds=1)
        assert manager.recv(64) == b"WATCHDOG=1"


def test_name_limit_covers_all_connections(shared_service, monkeypatch):
    monkeypatch.setattr(service, "MAX_NAME_BYTES", 6_000)
    first, second, names = service.Session(shared_service), service.Session(shared_service), ["Sam"] * 10
    assert call_session(first, "with_names", contacts=names) == [None, None]
    assert call_session(first, "with_names", places=names) == [None, None]
    assert "names of all connections" in call_session(second, "with_names", contacts=names)[0]["message"]
    first.close()
    assert call_session(second, "with_names", contacts=names) == [None, None]
    second.close()


def test_internal_error_is_reported_without_message_text(shared_service, monkeypatch, caplog):
    monkeypatch.setitem(METHODS, "refine", Method(lambda _, text: {}[text], ("text",)))
    error, _ = call_session(service.Session(shared_service), "refine", text="the heron")
    assert "KeyError" in error["message"] and "KeyError" in caplog.text
    assert "heron" not in error["message"] + caplog.text


def test_call_waits_for_worker_while_large_lists_are_reindexed(shared_service, monkeypatch):
    monkeypatch.setattr(service, "MAX_NAME_BYTES", 500)
    session, inline_responses = service.Session(shared_service), []
    assert call_session(session, "with_names", contacts=["Sean"]) == [None, None]
    original_with_names = Engine.with_names

    def index_during_request(engine, **name_lists):
        inline_responses.append(session.handle_request(Request(7, REQUEST), in_worker=False))
        return original_with_names(engine, **name_lists)

    monkeypatch.setattr(Engine, "with_names", index_during_request)
    session.rebuild_engine()
    assert inline_responses == [None]
    assert msgpack.unpackb(session.handle_request(Request(7, REQUEST), in_worker=False)) == RESPONSE
    session.close()
