"""Eight reweighted fits of one list of comparisons: in turn, on threads, and side by side in one call.

Each way takes the same gradient steps, which is the best case for one call: real fits stop at different
steps, and one call runs them all as long as the slowest.
"""

import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.harness import job, parts, publish
from qoe_cli.arrays import Array
from qoe_cli.fitting import packing
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.spaces.pairs import AllPairs

FITS, STEPS, DIM = 8, 50, 8


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(8):
        started = time.perf_counter()
        jax.block_until_ready(work())
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:]))


def measure(dataset: str) -> dict[str, object]:
    chosen, rng = job(f"dataset={dataset}"), np.random.default_rng(0)
    data, space, loss = parts(chosen).training.data, chosen.method.space, chosen.method.loss.at(DIM)
    comparisons = packing.whole(data, DIM)
    near, far = (cells[0] for cells in comparisons.blocks.engine)
    weights = [comparisons.weights(data.votes * rng.poisson(size=len(data)))[0] for _ in range(FITS)]
    starts = [jnp.asarray(space.start(rng, data.n_items, DIM)) for _ in range(FITS)]

    def table(z: Array) -> Array:
        return loss.transform(space.squared(z, AllPairs())).ravel()

    def descent(tabulate: Callable[[Array], Array]) -> Callable[[Array, Array], Array]:
        def value(z: Array, weight: Array) -> Array:
            distances = tabulate(z)
            return jnp.vdot(weight, loss.compare(distances[near], distances[far]))

        return jax.jit(lambda z, weight: jax.lax.fori_loop(0, STEPS, lambda _, z: z - jax.grad(value)(z, weight), z))

    # With the fits in the last axis, one look-up fetches a distance for all of them.
    one, together = descent(table), descent(jax.vmap(table, out_axes=-1))
    stacked = jnp.stack(starts), jnp.stack(weights, axis=-1)
    in_turn = seconds(lambda: [one(*each) for each in zip(starts, weights, strict=True)])
    threads = seconds(
        lambda: in_parallel(lambda fit: one(starts[fit], weights[fit]).block_until_ready(), range(FITS), 1)
    )
    one_call = seconds(lambda: together(*stacked))
    return {
        "data": dataset,
        "in_turn_s": in_turn,
        "threads_times_faster": in_turn / threads,
        "one_call_times_faster": in_turn / one_call,
    }


def main() -> None:
    publish("many", [measure(dataset) for dataset in ("cars", "materials", "food")])


if __name__ == "__main__":
    main()
