"""A small blocking client for the daemon."""

import os
import socket
from typing import Any, Self

import msgpack

from dashreply.errors import BundleError, DashreplyError, InputError
from dashreply.serving.protocol import MAX_REQUEST_ID, READ_BYTES, REQUEST

_ERROR_TYPES = {"InputError": InputError, "BundleError": BundleError}


class SocketError(InputError):
    """The daemon did not respond. The client is closed, so create a new one."""


class Client:
    """One connection, for use by one thread. Names set by `with_names` last for the connection's lifetime."""

    def __init__(self, path: str | os.PathLike[str], timeout: float = 30.0) -> None:
        self._path, self._request_id = os.fspath(path), 0
        self._responses = msgpack.Unpacker(read_size=READ_BYTES)
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(timeout)
        try:
            self._socket.connect(self._path)
        except OSError as error:
            raise self._abort_connection(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def call(self, method: str, **params: Any) -> Any:
        """Return the result of `method` as plain data, in the shape of `--json`. An error response is raised."""
        self._request_id = (self._request_id + 1) & MAX_REQUEST_ID
        try:
            request = msgpack.packb([REQUEST, self._request_id, method, [params]])
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the arguments must be plain data and valid Unicode ({type(error).__name__})") from None
        try:
            self._socket.sendall(request)
            failure, result = self._receive_response()
        except (OSError, ValueError) as error:
            raise self._abort_connection(error) from error
        if failure:
            raise _ERROR_TYPES.get(failure["type"], DashreplyError)(failure["message"])
        return result

    def get_server_pid(self) -> int:
        """Return the daemon's process id, or 0 if it runs in another PID namespace."""
        credentials = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)  # struct ucred
        return memoryview(credentials).cast("i")[0]

    def _receive_response(self) -> tuple[Any, Any]:
        while True:
            for response in self._responses:
                match response:
                    case [1, self._request_id, None | {"type": str(), "message": str()} as failure, result]:
                        return failure, result
                raise ConnectionError("the response does not match the request")
            if not (data := self._socket.recv(READ_BYTES)):
                raise ConnectionError("the connection was closed")
            self._responses.feed(data)

    def _abort_connection(self, error: Exception) -> SocketError:
        self.close()  # a late response must not be read as the next call's
        cause = getattr(error, "strerror", None) or error
        return SocketError(f"{self._path}: no response from dashreply serve: {cause}")
