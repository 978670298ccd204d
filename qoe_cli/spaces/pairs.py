"""Which pairs of items a distance is taken over. A space writes its formula once, for all kinds."""

from collections.abc import Callable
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
        """The first item's value less the second's. People's weights do not stretch it."""
        return values[:, None] - values[None, :]

    def sum_over_axes(self, f: Callable[[Array], Array], z: Array, degree: int | None = None) -> Array:
        """The sum of f(difference) over the columns of Z, each stretched by the weight of whoever judges the pair.

        If f(w x) is w^degree f(x), as for a power, giving the `degree` makes people's weights far faster.
        """
        return f(self.difference(z)).sum(axis=-1)

    def look_up(self, table: Array) -> Array:
        """From a table of all pairs, which is the same for everybody."""
        return table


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

    def sum_over_axes(self, f: Callable[[Array], Array], z: Array, degree: int | None = None) -> Array:
        if self.weights is None or degree:
            return self._summed(f(self.difference(z)), degree or 1)
        return f(self._stretched(self.difference(z))).sum(axis=-1)

    def look_up(self, table: Array) -> Array:
        return table[self.first, self.second]

    def _summed(self, terms: Array, degree: int = 2) -> Array:
        if self.weights is None:
            return terms.sum(axis=-1)
        return (_by_axis(terms, self.weights.shape[1]) * self.weights**degree).sum(axis=-1)

    def _stretched(self, differences: Array) -> Array:
        weights: Array = self.weights
        return weights.repeat(differences.shape[1] // weights.shape[1], axis=1) * differences


class PairsPerPerson(ListedPairs):
    """The listed pairs under each person's weights, as a people x pairs table from one matrix product."""

    weights: Array  # people x axes

    def look_up(self, table: Array) -> Array:
        return super().look_up(table)[None].repeat(len(self.weights), axis=0)

    def _summed(self, terms: Array, degree: int = 2) -> Array:
        return self.weights**degree @ _by_axis(terms, self.weights.shape[1]).T

    def _stretched(self, differences: Array) -> Array:
        return self.weights.repeat(differences.shape[1] // self.weights.shape[1], axis=1)[:, None] * differences[None]


def _by_axis(terms: Array, n_axes: int) -> Array:
    """An axis may have several columns, as a quaternion has."""
    return terms.reshape(len(terms), n_axes, terms.shape[1] // n_axes).sum(axis=-1)


Pairs = AllPairs | ListedPairs
