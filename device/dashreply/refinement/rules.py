"""The correction rules of equation 2, stored in a trie of packed arrays."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

import msgpack

from dashreply.bundle.tables import StringTable, Tables

ROOT, NO_NODE = 0, -1


class Rule(NamedTuple):
    left_context: str
    source: str
    right_context: str
    replacement: str


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def decompose_word(word: str) -> str:
    """Return the form of `word` that letter rules match: NFD (Hangul becomes jamo), padded with spaces."""
    return f" {normalize('NFD', word)} "


def apply_edits(letters: str, edits: list[Edit]) -> str:
    """Return the NFC word that results from applying the sorted, disjoint `edits` to the decomposed `letters`."""
    for start, end, replacement in reversed(edits):
        letters = letters[:start] + replacement + letters[end:]
    return normalize("NFC", letters.strip())


class Trie:
    """Nodes are numbered breadth first, so the children of a node are contiguous and sorted by label."""

    def __init__(self, tables: Tables, name: str) -> None:
        self._labels, self._children = tables[f"{name}_labels"].data, tables[f"{name}_children"].data
        self._values = StringTable(tables, f"{name}_values")

    def find_path(self, text: str, node: int = ROOT) -> list[int]:
        """Return the nodes along the longest prefix of `text` that exists below `node`."""
        labels, children, nodes = self._labels, self._children, []
        for label in map(ord, text):
            end = children[node + 1]
            node = bisect_left(labels, label, children[node], end)
            if node == end or labels[node] != label:
                break
            nodes.append(node)
        return nodes

    def find_node(self, text: str, node: int = ROOT) -> int:
        """Return the node that `text` reaches from `node`, or NO_NODE."""
        nodes = self.find_path(text, node)
        return nodes[-1] if len(nodes) == len(text) else NO_NODE

    def has_children(self, node: int) -> bool:
        return bool(self._children[node] < self._children[node + 1])

    def get_value(self, node: int) -> Any:
        packed = node != NO_NODE and self._values.raw(node)
        return msgpack.unpackb(packed, use_list=False) if packed else None


class LetterRules:
    """Rules that rewrite part of a word, and therefore generalise to words unseen in training."""

    def __init__(self, tables: Tables) -> None:
        self._trie = Trie(tables, "letters")

    def generate_corrections(self, word: str) -> Iterator[list[str]]:
        """Yield the corrections of `word` by descending match length, then all disjoint edits applied together."""
        letters = decompose_word(word)
        edits_by_length: dict[int, list[Edit]] = {}
        for start in range(len(letters) - 1):
            for length, node in enumerate(self._trie.find_path(letters[start:]), 1):
                for left_length, right_length, replacement in self._trie.get_value(node) or ():
                    edit = Edit(start + left_length, start + length - right_length, replacement)
                    edits_by_length.setdefault(length, []).append(edit)
        disjoint_edits: list[Edit] = []
        for length in sorted(edits_by_length, reverse=True):
            yield [apply_edits(letters, [edit]) for edit in edits_by_length[length]]
            for edit in edits_by_length[length]:
                if all(edit.start > other.end or edit.end < other.start for other in disjoint_edits):
                    disjoint_edits.append(edit)
        if len(disjoint_edits) > 1:
            yield [apply_edits(letters, sorted(disjoint_edits))]
