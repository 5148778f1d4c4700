"""Model tables: a msgpack header, then packed arrays that are read as zero-copy views."""

import operator
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import accumulate
from math import prod
from typing import Any
from zlib import crc32

import msgpack
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tables = dict[str, Any]

ALIGNMENT = 64  # numpy searches an unaligned array up to 180 times slower


def align_size(size: int) -> int:
    return size + -size % ALIGNMENT


def pad_bytes(data: bytes) -> bytes:
    return data.ljust(align_size(len(data)), b"\0")


def pack_header(header: Mapping[str, Any], prefix: bytes = b"") -> bytes:
    """Return `prefix`, the header's length and `header` in msgpack, padded to a multiple of ALIGNMENT."""
    packed = msgpack.packb(header)
    return pad_bytes(prefix + len(packed).to_bytes(4, "little") + packed)


def unpack_header(data: memoryview, start: int = 0) -> tuple[Tables, int]:
    """Return the header that `pack_header` wrote after a prefix of `start` bytes, and the offset of the body."""
    end = start + 4 + int.from_bytes(data[start : start + 4], "little")
    return msgpack.unpackb(data[start + 4 : end]), align_size(end)


def pack_tables(tables: Mapping[str, Any]) -> bytes:
    """Serialise `tables`, whose values are numpy arrays or small values that msgpack can encode."""
    arrays = {name: value for name, value in tables.items() if isinstance(value, np.ndarray)}
    header = {
        "values": {name: value for name, value in tables.items() if name not in arrays},
        "arrays": {name: [array.dtype.str, array.shape] for name, array in arrays.items()},
    }
    return pack_header(header) + b"".join(pad_bytes(array.tobytes()) for array in arrays.values())


def unpack_tables(data: memoryview) -> Tables:
    header, offset = unpack_header(data)
    tables: Tables = header["values"]
    for name, (dtype, shape) in header["arrays"].items():
        tables[name] = np.frombuffer(data, dtype, prod(map(operator.index, shape)), offset).reshape(shape)
        offset += align_size(tables[name].nbytes)
    return tables


def hash_text(text: str) -> int:
    """Return the CRC-32 of `text`. Unlike `hash`, it is the same in every process."""
    return crc32(text.encode())


def find_key(keys: memoryview, key: int) -> int | None:
    """Return the first index of `key` in the sorted `keys`, or None. For one key, bisect is faster than numpy."""
    index = bisect_left(keys, key)
    return index if index < len(keys) and keys[index] == key else None


class StringTable:
    """A list of byte strings, stored as one concatenated buffer and an array of offsets."""

    def __init__(self, tables: Tables, name: str) -> None:
        self.data: Array = tables[name]
        self.starts: Array = tables[f"{name}_starts"]
        self._data, self._starts = self.data.data, self.starts.data

    @staticmethod
    def pack(name: str, items: Iterable[bytes | str]) -> Tables:
        encoded = [item.encode() if isinstance(item, str) else item for item in items]
        starts = np.array([0, *accumulate(map(len, encoded))], np.int32)
        return {name: np.frombuffer(b"".join(encoded), np.uint8), f"{name}_starts": starts}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def raw(self, index: int) -> bytes:
        return bytes(self._data[self._starts[index] : self._starts[index + 1]])

    def __getitem__(self, index: int) -> str:
        return self.raw(index).decode()
