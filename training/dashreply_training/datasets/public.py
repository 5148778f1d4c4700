"""Loads the public data sets that the built-in bundle is trained on, from a directory that the user provides."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dashreply.errors import InputError
from dashreply_training.replies import read_rows

_MAX_CLUSTER_SIZE = 8  # longer chains of links drift in meaning


def _require_file(data_directory: Path, name: str) -> Path:
    if not (data_directory / name).is_file():
        raise InputError(f"{data_directory / name}: not found; docs/training.md lists the public data and its layout")
    return data_directory / name


def load_tatoeba_clusters(data_directory: Path) -> list[list[str]]:
    """Return the connected components of linked sentences, sorted by their first members."""
    rows = [
        row
        for name in ("pivot", "linked")
        for row in read_rows(_require_file(data_directory, f"tatoeba/{name}.train.tsv"))
    ]
    texts, endpoints = np.unique([[row["a"] for row in rows], [row["b"] for row in rows]], return_inverse=True)
    links = coo_array((np.ones(len(rows)), tuple(endpoints.reshape(2, -1))), shape=(len(texts), len(texts)))
    clusters = defaultdict(list)
    for text, cluster in zip(texts.tolist(), connected_components(links)[1]):
        clusters[cluster].append(text)
    return [cluster for cluster in clusters.values() if 1 < len(cluster) <= _MAX_CLUSTER_SIZE]


def load_sentences(data_directory: Path) -> list[str]:
    """Return general sentences, dialogue turns and assistant commands."""
    texts = [
        _require_file(data_directory, f"text/{name}_en.txt").read_text("utf-8") for name in ("tatoeba", "taskmaster4")
    ]
    commands = [row["text"] for row in read_rows(_require_file(data_directory, "clinc150/train.tsv"))]
    return [line for text in texts for line in text.splitlines()] + commands
