"""How well distances keep the order of values. Each value is set against others of the same person or screen."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.support.randomness import stream

# A row is set against all the others of its context, or against a fixed sample of them.
MOST_PARTNERS, FEWEST_PARTNERS, MOST_COMPARED = 128, 4, 2_000_000


class Contexts(NamedTuple):
    """The rows of values that are about two different items, shuffled within each context."""

    rows: np.ndarray
    context: np.ndarray  # numbered from 0, and rising
    value: np.ndarray
    pair: np.ndarray
    value_rank: np.ndarray  # see `ranks`

    @classmethod
    def of(cls, data: Judgments) -> "Contexts":
        values, (first, second) = data.of_values, data.pairs[:, :2].T
        rows = stream(0, "contexts").permutation(np.flatnonzero(data.is_value & (first != second)))
        keys = values.context[rows].astype(np.int64) * len(data.blocks) + values.block[rows]
        order = np.argsort(keys, kind="stable")
        rows, context = rows[order], np.cumsum(np.diff(keys[order], prepend=keys[order[:1]]) != 0)
        pair = np.minimum(first, second)[rows].astype(np.int64) * data.n_items + np.maximum(first, second)[rows]
        found = cls(rows, context, values.value[rows], pair, rows)
        return found._replace(value_rank=found.ranks(found.value))

    def errors(self, distance: np.ndarray) -> np.ndarray:
        """For each row, the share of the unequal values beside it whose order the map gets wrong, or else NaN."""
        sizes, distance = np.bincount(self.context), distance[self.rows]
        size, start = sizes[self.context], (sizes.cumsum() - sizes)[self.context]
        place = np.arange(len(size)) - start
        most = np.clip(MOST_COMPARED // max(len(size), 1), FEWEST_PARTNERS, MOST_PARTNERS)
        agreement, count = np.zeros((2, len(size)), np.float32)
        for shift in range(1, min(most + 1, sizes.max(initial=0))):
            other = start + (place + shift) % size
            order = np.sign(self.value - self.value[other]) * ((shift < size) & (self.pair != self.pair[other]))
            agreement += order * np.sign(distance - distance[other])
            count += abs(order)
        return (1 - agreement / np.where(count, count, np.nan)) / 2

    def ranks(self, numbers: np.ndarray) -> np.ndarray:
        """Within each context, from -1/2 to 1/2. `numbers` has one for each of `rows`."""
        ranks = pd.Series(numbers).groupby(self.context).rank().to_numpy()
        return (ranks - 0.5) / np.bincount(self.context)[self.context] - 0.5

    def centred(self, numbers: np.ndarray) -> np.ndarray:
        return numbers - (np.bincount(self.context, numbers) / np.bincount(self.context))[self.context]


def shepard(data: Judgments, distance: np.ndarray) -> tuple[pd.DataFrame, float | None]:
    """For one block: each pair's mean value, its distance and its disparity, and Kruskal's stress-1 (1964).

    The disparities are the monotone regression of the distances on the values. Tied values may have different ones.
    """
    from scipy.optimize import isotonic_regression

    first, second = np.sort(data.pairs[:, :2]).T
    table = pd.DataFrame({"item": first, "other": second, "value": data.of_values.value, "distance": distance})
    table = table[first != second].groupby(["item", "other"], sort=False, as_index=False).mean()
    table = table.iloc[np.lexsort([table.distance, table.value])]
    table["disparity"] = isotonic_regression(table.distance.to_numpy()).x
    total = table.distance @ table.distance
    return table, float(np.sqrt(((table.distance - table.disparity) ** 2).sum() / total)) if total else None
