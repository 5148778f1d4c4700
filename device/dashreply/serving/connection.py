"""One client's non-blocking socket and buffers."""

import socket
from collections.abc import Callable
from contextlib import suppress

from dashreply.errors import InputError
from dashreply.serving.protocol import READ_BYTES, Framer, Request, encode_error, read_request_id
from dashreply.serving.service import Session


class Connection:
    """Reads nothing while a response is unsent, so a client that never reads fills only its own socket buffer."""

    def __init__(self, client_socket: socket.socket, session: Session, get_time: Callable[[], float]) -> None:
        client_socket.setblocking(False)
        self.socket, self.session, self._get_time = client_socket, session, get_time
        self.send_buffer = b""
        self.deferred_request: Request | None = None  # queued for the worker thread, or running in it
        self.is_established = False  # has sent a complete request
        self.last_activity = get_time()  # the last response, or the first byte of the current request
        self._framer = Framer()
        self._is_rejected = False

    @property
    def buffered_bytes(self) -> int:
        deferred_bytes = len(self.deferred_request.message) if self.deferred_request else 0
        return len(self._framer.buffer) + len(self.send_buffer) + deferred_bytes

    @property
    def is_waiting_for_client(self) -> bool:
        """Whether the client has yet to complete a request, read a response, or disconnect after a rejection."""
        return not self.deferred_request and (self.buffered_bytes > 0 or self._is_rejected)

    def read_request(self) -> Request | None:
        """Return the next complete request, or None. Raise EOFError at the end of the stream."""
        message = None
        try:
            message = self._framer.pop_message() or self._receive_message()
            if message is None:
                return None
            request_id = read_request_id(message)
        except InputError as error:
            self._reject_stream(message or self._framer.buffer, error)
            raise
        self.is_established = True
        return Request(request_id, message)

    def queue_response(self, response: bytes) -> None:
        self.send_buffer, self.deferred_request, self.last_activity = response, None, self._get_time()

    def flush(self) -> None:
        with suppress(BlockingIOError):
            self.send_buffer = self.send_buffer[self.socket.send(self.send_buffer) :]
        if self._is_rejected and not self.send_buffer:
            self.socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.session.close()
        self.socket.close()

    def _receive_message(self) -> bytes | None:
        try:
            data = self.socket.recv(READ_BYTES)
        except BlockingIOError:
            return None
        if not data:
            raise EOFError
        if self._is_rejected:  # discard it: if the socket were closed, a client still writing would miss the error
            return None
        if not self._framer.buffer:
            self.last_activity = self._get_time()
        self._framer.feed(data)
        return self._framer.pop_message()

    def _reject_stream(self, message_prefix: bytes | bytearray, error: InputError) -> None:
        request_id = None
        with suppress(InputError):
            request_id = read_request_id(message_prefix)
        self._framer, self._is_rejected = Framer(), True
        self.queue_response(encode_error(request_id, error))
        self.flush()
