"""Which pairs of items a distance is taken over. A space writes its formula once, for all kinds."""

from typing import NamedTuple

from qoe_cli.arrays import Array, gram_matrix, namespace


class AllPairs:
    """Every pair, as an N x N table from one matrix product."""

    def dot(self, a: Array, b: Array) -> Array:
        return a @ b.T

    def gap(self, x: Array) -> Array:
        """The squared Euclidean distance."""
        gram = gram_matrix(x)
        # Lengths from the same product round the same way, so that gap(x, x) is exactly 0.
        lengths = namespace(x).diagonal(gram)
        return lengths[:, None] + lengths[None, :] - 2 * gram

    def difference(self, values: Array) -> Array:
        """The first item's value less the second's."""
        return values[:, None] - values[None, :]


class ListedPairs(NamedTuple):
    """The pairs (first[m], second[m]), from gathered rows."""

    first: Array
    second: Array
    weights: Array | None = None  # pairs x axes: how much whoever judges each pair stretches each axis

    def dot(self, a: Array, b: Array) -> Array:
        return self._summed(a[self.first] * b[self.second])

    def gap(self, x: Array) -> Array:
        return self._summed((x[self.first] - x[self.second]) ** 2)

    def difference(self, values: Array) -> Array:
        return values[self.first] - values[self.second]

    def _summed(self, terms: Array) -> Array:
        if self.weights is None:
            return terms.sum(axis=-1)
        return (_by_axis(terms, self.weights.shape[1]) * self.weights**2).sum(axis=-1)


class PairsPerPerson(ListedPairs):
    """The listed pairs under each person's weights, as a people x pairs table from one matrix product."""

    weights: Array  # people x axes

    def _summed(self, terms: Array) -> Array:
        return self.weights**2 @ _by_axis(terms, self.weights.shape[1]).T


def _by_axis(terms: Array, n_axes: int) -> Array:
    """An axis may have several columns, as a quaternion has."""
    return terms.reshape(len(terms), n_axes, terms.shape[1] // n_axes).sum(axis=-1)


Pairs = AllPairs | ListedPairs
