"""Formulas that run on NumPy and on JAX alike, so that reading results never needs JAX."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
# Everything that a fit learns, by name: the coordinates "z", and whatever the other components add.
Params: TypeAlias = dict[str, Array]

# Below about this square, signed_root turns from a root into a straight line.
ROOT_SMOOTHING = 1e-6
# With more rows than this, transposing a Gram matrix costs more than a second product.
SMALL_GRAM_MATRIX = 256


def namespace(x: Array) -> Any:
    """The library that `x` belongs to: numpy or jax.numpy."""
    return x.__array_namespace__()


def root(square: Array) -> Array:
    """The distance that is reported: exact, and negative where the square is."""
    xp = namespace(square)
    return xp.copysign(xp.sqrt(xp.abs(square)), square)


def signed_root(square: Array) -> Array:
    """A square root that keeps rising through negative squares, and has a finite slope at 0."""
    xp = namespace(square)
    return square / xp.sqrt(xp.abs(square) + ROOT_SMOOTHING)


def signed_log1p(x: Array) -> Array:
    """log(1 + x), mirrored for negative x so that it keeps rising."""
    xp = namespace(x)
    sign = xp.where(x < 0, -1.0, 1.0)
    return sign * xp.log1p(sign * x)


def softplus(x: Array) -> Array:
    """log(1 + exp(x)). Its gradient reuses the one exponential, which jax.nn.softplus does not."""
    xp = namespace(x)
    positive = x > 0
    return xp.where(positive, x, 0.0) + xp.log1p(xp.exp(xp.where(positive, -x, x)))


def resized(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Cut short along each axis, or filled up with zeros."""
    if np.shape(values) == shape:
        return values
    common, result = tuple(map(slice, map(min, values.shape, shape))), np.zeros(shape, values.dtype)
    result[common] = values[common]
    return result


def sum_by(group: Array, values: Array, n_groups: int) -> Array:
    """The total of `values` in each group."""
    if isinstance(values, np.ndarray):
        return np.bincount(group, values, n_groups)
    totals = namespace(values).zeros(n_groups, values.dtype)
    return totals.at[group].add(values, mode="promise_in_bounds", wrap_negative_indices=False)


def gram_matrix(x: Array) -> Array:
    """x xᵀ."""
    if isinstance(x, np.ndarray) or len(x) > SMALL_GRAM_MATRIX:
        return x @ x.T
    return _gram_matrix_in_jax()(x)


@cache
def _gram_matrix_in_jax() -> Callable[[Array], Array]:
    """Its gradient is one product. JAX's own takes two, and XLA needs 50 ms to set up the transposed one."""
    import jax

    gram = jax.custom_jvp(lambda x: x @ x.T)

    @gram.defjvp
    def change(at: tuple[Array], by: tuple[Array]) -> tuple[Array, Array]:
        half = by[0] @ at[0].T
        return gram(*at), half + half.T

    return gram


def log_normal_cdf(x: Array) -> Array:
    if isinstance(x, np.ndarray | np.generic):
        from scipy.special import log_ndtr
    else:
        from jax.scipy.special import log_ndtr
    return log_ndtr(x)
