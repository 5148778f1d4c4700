"""Packs a mapping into the arrays of the device's Trie."""

from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

import msgpack
import numpy as np

from dashreply.bundle.tables import StringTable, Tables


def pack_trie(name: str, values: Mapping[str, object]) -> Tables:
    prefixes = {"", *(key[:length] for key in values for length in range(1, len(key) + 1))}
    nodes = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))
    children = Counter(node[:-1] for node in nodes[1:])
    return {
        f"{name}_labels": np.array([0, *(ord(node[-1]) for node in nodes[1:])], np.int32),
        f"{name}_children": np.array([*accumulate((children[node] for node in nodes), initial=1)], np.int32),
        **StringTable.pack(
            f"{name}_values", (msgpack.packb(values[node]) if node in values else b"" for node in nodes)
        ),
    }
