"""The msgpack-rpc wire format: message framing, bounded decoding of requests, and encoding of responses."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgpack

from dashreply.errors import InputError
from dashreply.io.formatting import to_data

REQUEST, RESPONSE, NOTIFICATION = 0, 1, 2
MAX_REQUEST_BYTES = 4 << 20
MAX_ELEMENTS = 50_000  # over twice the maximum number of contacts and places
MAX_DEPTH = 16
MAX_REQUEST_ID = 2**32 - 1
READ_BYTES = 1 << 16

_ARRAY_TYPE_BYTES = frozenset([*range(0x90, 0xA0), 0xDC, 0xDD])
_MAP_TYPE_BYTES = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
_HEADER_BYTES = 32
_NOT_A_REQUEST = "expected a msgpack-rpc request: [0, id, method, [{arguments}]]"


class Request(NamedTuple):
    id: int | None  # None for a notification, which gets no response
    message: bytes


class Framer:
    """Splits a stream into messages without decoding them, so that a queued request costs only its bytes."""

    def __init__(self) -> None:
        self.buffer = bytearray()
        self._reset_scanner()

    def feed(self, data: bytes) -> None:
        self.buffer += data
        self._scanner.feed(data)

    def pop_message(self) -> bytes | None:
        """Return the next complete message, or None. After an InputError, the stream cannot be resynchronised."""
        try:
            self._scanner.skip()
        except msgpack.OutOfData:
            _check_request_size(len(self.buffer))
            return None
        except ValueError:
            raise InputError("the request is not valid msgpack, or is nested too deeply") from None
        size = self._scanner.tell() - self._consumed_bytes
        _check_request_size(size)
        self._consumed_bytes += size
        message = bytes(memoryview(self.buffer)[:size])
        del self.buffer[:size]
        if size > READ_BYTES:
            self._reset_scanner()  # an Unpacker's buffer never shrinks
        return message

    def _reset_scanner(self) -> None:
        self._scanner = msgpack.Unpacker(read_size=1024, max_buffer_size=MAX_REQUEST_BYTES + READ_BYTES)
        self._scanner.feed(self.buffer)
        self._consumed_bytes = 0


def _check_request_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise InputError(
            f"the request exceeds the limit of {MAX_REQUEST_BYTES >> 20} MiB ({MAX_REQUEST_BYTES:,} bytes)"
        )


def read_request_id(message: bytes | bytearray) -> int | None:
    """Return the id of `message`, or None for a notification. It reads only the header, so `message` may be partial."""
    unpacker = msgpack.Unpacker(max_buffer_size=_HEADER_BYTES)
    unpacker.feed(message[:_HEADER_BYTES])
    try:
        length, message_type = unpacker.read_array_header(), unpacker.unpack()
        if (length, message_type) == (3, NOTIFICATION):
            return None
        request_id = unpacker.unpack()
    except ValueError, msgpack.OutOfData:
        raise InputError(_NOT_A_REQUEST) from None
    if message_type != REQUEST or type(request_id) is not int or not 0 <= request_id <= MAX_REQUEST_ID:
        raise InputError(_NOT_A_REQUEST)
    return request_id


def decode_request(message: bytes) -> tuple[str, dict[str, Any]]:
    """Return the method name and the keyword arguments of the complete `message`."""
    try:
        envelope = _BoundedDecoder(message).read_value(MAX_DEPTH)
    except ValueError:
        raise InputError("the request contains a string that is not UTF-8, or a corrupt value") from None
    match envelope:
        case [0, _, str(method_name), params] | [2, str(method_name), params]:
            match params:
                case [dict(arguments)] | dict(arguments):
                    return method_name, arguments
                case [] | None:
                    return method_name, {}
            raise InputError("params must contain one map of the method's keyword arguments")
    raise InputError(_NOT_A_REQUEST)


class _BoundedDecoder:
    """Limits the total element count. msgpack's limits are per container, so 4 MiB of empty lists decode to 250 MiB."""

    def __init__(self, message: bytes) -> None:
        self._message, self._remaining_elements = message, MAX_ELEMENTS
        self._unpacker = msgpack.Unpacker(max_buffer_size=len(message))
        self._unpacker.feed(message)

    def read_value(self, max_depth: int) -> Any:
        type_byte = self._message[self._unpacker.tell()]
        if type_byte in _ARRAY_TYPE_BYTES:
            return [*self._read_elements(self._unpacker.read_array_header(), max_depth)]
        if type_byte in _MAP_TYPE_BYTES:
            elements = [*self._read_elements(2 * self._unpacker.read_map_header(), max_depth)]
            if not all(isinstance(key, str) for key in elements[::2]):
                raise InputError("the keys of a map must be strings")
            return dict(zip(elements[::2], elements[1::2]))
        return self._unpacker.unpack()

    def _read_elements(self, count: int, max_depth: int) -> Iterator[Any]:
        self._remaining_elements -= count
        if self._remaining_elements < 0:
            raise InputError(f"the request exceeds the limit of {MAX_ELEMENTS:,} elements")
        if not max_depth:
            raise InputError(f"the request exceeds the limit of {MAX_DEPTH} levels of nesting")
        return (self.read_value(max_depth - 1) for _ in range(count))


def encode_result(request_id: int | None, result: object) -> bytes:
    return _encode_response(request_id, None, result)


def encode_error(request_id: int | None, error: Exception) -> bytes:
    return _encode_response(request_id, {"type": type(error).__name__, "message": str(error)}, None)


def _encode_response(request_id: int | None, error: object, result: object) -> bytes:
    if request_id is None:
        return b""
    # A bundle's path need not be valid Unicode.
    packer = msgpack.Packer(default=to_data, unicode_errors="replace", buf_size=1024)
    response: bytes = packer.pack([RESPONSE, request_id, error, result])
    return response
