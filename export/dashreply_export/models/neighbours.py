"""Approximate nearest-neighbour search in near-linear time, within overlapping k-means partitions."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from dashreply.bundle.tables import Array

_SAMPLES_PER_PARTITION = 40  # to fit the centroids
_SEARCH_PARTITION_SIZE = 2_500
_BATCH_SIZE = 512


def partition_vectors(vectors: Array, size: int, overlap: int) -> Iterator[tuple[Array, Array]]:
    """Yield the members and neighbours of each partition of about `size` vectors, as indices.

    A member is nearest to the partition's centroid; a neighbour has that centroid among its `overlap` nearest.
    """
    indices = np.arange(len(vectors))
    if len(vectors) <= size * overlap:
        yield indices, indices
        return
    partition_count = -(-len(vectors) // size)
    sample = vectors[:: max(1, size // _SAMPLES_PER_PARTITION)]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # duplicates leave partitions empty
        centroids = KMeans(partition_count, n_init=1, max_iter=20, random_state=0).fit(sample).cluster_centers_
    chunks = np.array_split(vectors, -(-len(vectors) // 4096))
    similarities = (chunk @ centroids.T - (centroids**2).sum(1) / 2 for chunk in chunks)
    nearest_partitions = np.concatenate([(-similarity).argsort(1)[:, :overlap] for similarity in similarities])
    for partition in range(partition_count):
        members, neighbours = (
            indices[nearest_partitions[:, 0] == partition],
            indices[(nearest_partitions == partition).any(1)],
        )
        # k-means cannot separate near-identical vectors, so split an oversized partition.
        for part in np.array_split(members, -(-len(members) // (3 * size))) if len(members) else ():
            if len(neighbours) > 3 * size * overlap:
                closest = (vectors[neighbours] @ vectors[part].mean(0)).argsort()[-3 * size * overlap :]
                yield part, np.union1d(part, neighbours[closest])
            else:
                yield part, neighbours


def find_near_pairs(vectors: Array, count: int, min_cosine: float) -> list[tuple[int, int]]:
    """Return index pairs of each vector and its `count` nearest with at least `min_cosine`, by descending cosine."""
    cosines: dict[tuple[int, int], float] = {}
    for members, neighbours in partition_vectors(vectors, _SEARCH_PARTITION_SIZE, 3):
        top_count = min(count + 1, len(neighbours))
        for rows in np.array_split(members, -(-len(members) // _BATCH_SIZE)):
            products = vectors[rows] @ vectors[neighbours].T
            top_columns = products.argpartition(-top_count, 1)[:, -top_count:]
            for left, others, values in zip(
                rows.tolist(), neighbours[top_columns].tolist(), np.take_along_axis(products, top_columns, 1).tolist()
            ):
                cosines |= {
                    (min(left, right), max(left, right)): cosine
                    for right, cosine in zip(others, values)
                    if left != right and cosine >= min_cosine
                }
    return sorted(cosines, key=lambda pair: (-round(cosines[pair], 4), pair))
