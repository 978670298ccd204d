"""The graph whose edges are pairs of items. SciPy's graph module takes longer to import than a small study to fit."""

import numpy as np
import pandas as pd

# Up to this many items, a dense table of all paths costs less than that import.
FEW_ITEMS = 200
# Each hop is a pass over all edges. Chains of random questions are far shorter than this.
MOST_HOPS = 40
AVERAGINGS = 16


def components(first: np.ndarray, second: np.ndarray, n_items: int) -> np.ndarray:
    """For each item, the lowest item that a chain of edges joins it to."""
    root = np.arange(n_items, dtype=np.int32)
    while len(first):
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while (root[root] != root).any():
            root = root[root]
        first, second = root[first], root[second]
        is_apart = first != second
        first, second = first[is_apart], second[is_apart]
    return root


def sparsest_cut(first: np.ndarray, second: np.ndarray, n_items: int) -> np.ndarray:
    """Which items lie on one side of a cut that few edges cross, for the size of the smaller side.

    Random values are averaged over neighbours again and again. They even out within a well-joined set long before
    they do across such a cut, so the best cut in their order is taken.
    """
    ends, other_ends = np.concatenate([first, second]), np.concatenate([second, first])
    degree, values = np.bincount(ends, minlength=n_items), np.random.default_rng(0).normal(size=n_items)
    for _ in range(AVERAGINGS):
        values = (values + 3 * np.bincount(ends, values[other_ends], n_items) / degree.clip(1)) / 4
    place = values.argsort().argsort()
    low, high = np.minimum(place[first], place[second]), np.maximum(place[first], place[second])
    crossing = np.cumsum(np.bincount(low, minlength=n_items) - np.bincount(high, minlength=n_items))
    size = np.cumsum(degree[values.argsort()])
    return place <= np.argmin((crossing + 1) / np.minimum(size, size[-1] - size).clip(1e-9))


def path_lengths(
    first: np.ndarray, second: np.ndarray, lengths: np.ndarray, n_items: int, origins: np.ndarray
) -> np.ndarray:
    """The shortest paths from each origin to every item, along distinct edges. A missing path is infinite."""
    if n_items > FEW_ITEMS:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(csr_array((lengths, (first, second)), (n_items, n_items)), directed=False, indices=origins)
    paths = np.full((n_items, n_items), np.inf)
    paths[first, second] = paths[second, first] = lengths
    np.fill_diagonal(paths, 0)
    for via in range(n_items):
        np.minimum(paths, paths[:, via, None] + paths[via], out=paths)
    return paths[origins]


def mean_hops(first: np.ndarray, second: np.ndarray, n_items: int, origins: np.ndarray) -> float:
    """The mean number of edges on the shortest chain from an origin to an item, over chains of up to MOST_HOPS.

    Up to eight origins are searched from at once: each item has a bit for each origin that has reached it.
    """
    reached = np.zeros(n_items, np.uint8)
    reached[origins] = 2 ** np.arange(len(origins))
    ends, other_ends = np.concatenate([first, second]), np.concatenate([second, first])
    counts, latest = [len(origins)], reached
    while counts[-1] and len(counts) <= MOST_HOPS:
        neighbours = np.zeros_like(reached)
        leaving = np.flatnonzero(latest[ends])
        np.bitwise_or.at(neighbours, other_ends[leaving], latest[ends[leaving]])
        latest = neighbours & ~reached
        reached = reached | latest
        counts.append(int(np.unpackbits(latest).sum()))
    return float(np.average(np.arange(len(counts)), weights=counts))


def distinct_edges(first: np.ndarray, second: np.ndarray, weights: np.ndarray, n_items: int) -> tuple[np.ndarray, ...]:
    """The two ends of each edge that has any weight, whichever way round it was given, and its total weight."""
    edge, keys = pd.factorize(np.minimum(first, second).astype(np.int64) * n_items + np.maximum(first, second))
    totals = np.bincount(edge, weights)
    lower, higher = np.divmod(keys[totals > 0], n_items)
    return lower.astype(np.int32), higher.astype(np.int32), totals[totals > 0]
