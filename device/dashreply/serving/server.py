"""The daemon's event loop. It serves clients round-robin, one request each, and defers slow requests to the worker."""

import logging
import selectors
import socket
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from dashreply.errors import DashreplyError, InputError
from dashreply.serving.connection import Connection
from dashreply.serving.protocol import Request, encode_error
from dashreply.serving.service import Service, Session
from dashreply.serving.worker import Worker

log = logging.getLogger("dashreply.serving")

MAX_CONNECTIONS = 64  # established ones; as many again may have sent no request yet
MAX_BUFFERED_BYTES = 8 << 20  # for all connections together; a partial request occupies twice its size
STALL_TIMEOUT_SECONDS = 10.0  # to finish sending a request, or to read a response
SHUTDOWN_TIMEOUT_SECONDS = 8.0  # less than the systemd unit's TimeoutStopSec
_MAX_INLINE_BYTES = 4096  # a larger request goes to the worker
_TICK_SECONDS = 0.5
_LOG_INTERVAL_SECONDS = 1.0  # between warnings about clients, so that they cannot fill the disk


class Server:
    def __init__(self, listener: socket.socket, service: Service, worker: Worker) -> None:
        self._listener, self._service, self._worker = listener, service, worker
        self._connections: set[Connection] = set()
        self._buffered: set[Connection] = set()  # may have a complete request in their buffer already
        self._next_warning_time = 0.0
        self._accept_resume_time: float | None = None  # set while accepting is paused
        self._active_time, self._last_tick = 0.0, time.monotonic()
        self._selector = selectors.DefaultSelector()
        self._selector.register(listener, selectors.EVENT_READ)
        self._selector.register(worker.wakeup.reader, selectors.EVENT_READ)

    def run_once(self, timeout: float | None = None) -> bool:
        """Wait up to `timeout` seconds, then serve each ready client once. Return whether there was any event."""
        ready, self._buffered = self._buffered, set()
        if self._accept_resume_time or any(connection.is_waiting_for_client for connection in self._connections):
            timeout = min(timeout or _TICK_SECONDS, _TICK_SECONDS)
        keys = [key for key, _ in self._selector.select(0 if ready else timeout)]
        self._advance_clock()
        if any(key.fileobj is self._worker.wakeup.reader for key in keys):
            self._worker.collect_result()
        for connection in ready.union(key.data for key in keys):
            if connection in self._connections and not connection.deferred_request:
                self._serve_connection(connection)
        # Accepting comes last, so that a new connection's request is read before it can be evicted.
        if any(key.fileobj is self._listener for key in keys):
            self._accept_connection()
        self._process_timeouts()
        return bool(keys or ready)

    def schedule_reload(self) -> None:
        self._worker.submit(self._service, self._service.reload_bundle, lambda _: None)

    def shut_down(self) -> None:
        """Respond to the requests that have begun to arrive, then close every connection."""
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            has_events = self.run_once(_TICK_SECONDS if any(c.buffered_bytes for c in self._connections) else 0.001)
            if not has_events and not any(connection.deferred_request for connection in self._connections):
                break
            for connection in self._connections - self._buffered:
                if connection.is_established and not connection.buffered_bytes:
                    with suppress(OSError):
                        connection.socket.shutdown(socket.SHUT_RD)  # what it has sent stays readable
        for connection in [*self._connections]:
            if request := connection.deferred_request:
                connection.queue_response(encode_error(request.id, DashreplyError("the daemon is shutting down")))
                with suppress(OSError):
                    connection.flush()
            self._close_connection(connection)
        self._selector.close()

    def _advance_clock(self) -> None:
        """Count at most two ticks per iteration, so that clients do not time out while the daemon is suspended."""
        now = time.monotonic()
        self._active_time += min(now - self._last_tick, 2 * _TICK_SECONDS)
        self._last_tick = now

    def _accept_connection(self) -> None:
        try:
            client_socket, _ = self._listener.accept()
        except BlockingIOError, ConnectionError:
            return
        except OSError as error:  # out of descriptors or memory; the listener stays readable, so retrying would spin
            if candidates := [connection for connection in self._connections if not connection.deferred_request]:
                self._evict_one(candidates, f"accept failed: {error.strerror}")
            else:
                self._log_warning(f"could not accept a client: {error.strerror}")
                self._selector.unregister(self._listener)
                self._accept_resume_time = self._active_time + _TICK_SECONDS
            return
        connection = Connection(client_socket, Session(self._service), lambda: self._active_time)
        self._connections.add(connection)
        self._selector.register(client_socket, selectors.EVENT_READ, connection)
        self._enforce_connection_limit(is_established=False)

    def _serve_connection(self, connection: Connection) -> None:
        was_established = connection.is_established
        try:
            if connection.send_buffer:
                connection.flush()
            elif request := connection.read_request():
                self._dispatch_request(connection, request)
            else:
                self._enforce_buffer_limit()
                return
        except InputError as error:
            self._log_warning(f"rejected a client: {error}")
        except EOFError, OSError:
            self._close_connection(connection)
            return
        self._update_registration(connection)
        if connection.is_established and not was_established:
            self._enforce_connection_limit(is_established=True)

    def _dispatch_request(self, connection: Connection, request: Request) -> None:
        handle_request = partial(connection.session.handle_request, request)
        if len(request.message) <= _MAX_INLINE_BYTES and (response := handle_request(in_worker=False)) is not None:
            connection.queue_response(response)
            connection.flush()
        else:
            connection.deferred_request = request
            self._worker.submit(connection, handle_request, partial(self._deliver_response, connection))

    def _deliver_response(self, connection: Connection, response: bytes) -> None:
        if connection in self._connections:
            connection.queue_response(response)
            self._selector.register(connection.socket, selectors.EVENT_WRITE, connection)
            self._update_registration(connection)

    def _update_registration(self, connection: Connection) -> None:
        if connection.deferred_request:
            self._selector.unregister(connection.socket)
        elif connection.send_buffer:
            self._selector.modify(connection.socket, selectors.EVENT_WRITE, connection)
        else:
            self._selector.modify(connection.socket, selectors.EVENT_READ, connection)
            if connection.buffered_bytes:
                self._buffered.add(connection)

    def _enforce_connection_limit(self, is_established: bool) -> None:
        """Evict rather than refuse, or idle clients could lock everyone out. Each class displaces only its own."""
        peers = [connection for connection in self._connections if connection.is_established == is_established]
        if len(peers) > MAX_CONNECTIONS:
            self._evict_one(peers, f"there are more than {MAX_CONNECTIONS} connections")

    def _enforce_buffer_limit(self) -> None:
        while sum(connection.buffered_bytes for connection in self._connections) > MAX_BUFFERED_BYTES:
            candidates = (c for c in self._connections if c.buffered_bytes > _MAX_INLINE_BYTES)
            self._evict_one(candidates, f"buffered requests exceed {MAX_BUFFERED_BYTES >> 20} MiB")

    def _process_timeouts(self) -> None:
        cutoff = self._active_time - STALL_TIMEOUT_SECONDS
        for connection in self._connections - self._buffered:
            if connection.last_activity <= cutoff and connection.is_waiting_for_client:
                self._evict_one([connection], f"it stalled for {STALL_TIMEOUT_SECONDS:.0f} seconds")
        if self._accept_resume_time and self._active_time >= self._accept_resume_time:
            self._accept_resume_time = None
            self._selector.register(self._listener, selectors.EVENT_READ)

    def _evict_one(self, candidates: Iterable[Connection], reason: str) -> None:
        """Close the least recently active of `candidates`, preferring stalled ones, then those with no request yet."""
        self._log_warning(f"dropped a client: {reason}")
        victim = min(candidates, key=lambda c: (not c.is_waiting_for_client, c.is_established, c.last_activity))
        self._close_connection(victim)

    def _close_connection(self, connection: Connection) -> None:
        self._connections.remove(connection)
        with suppress(KeyError):  # it is unregistered while its request is deferred
            self._selector.unregister(connection.socket)
        self._worker.cancel(connection)
        connection.close()

    def _log_warning(self, message: str) -> None:
        if time.monotonic() >= self._next_warning_time:
            self._next_warning_time = time.monotonic() + _LOG_INTERVAL_SECONDS
            log.warning(message)
