"""One fit in one compiled loop. On a CPU, each thread runs one of these at a time."""

import jax
import jax.numpy as jnp
import numpy as np

from qoe_cli.arrays import Array
from qoe_cli.fitting import loop
from qoe_cli.fitting.engines import Table
from qoe_cli.fitting.loop import STEPS_AT_ONCE, LoopState, Minimisation
from qoe_cli.fitting.objective import Score
from qoe_cli.fitting.runtime.compiled import compiled
from qoe_cli.fitting.runtime.parallel import stop_if_interrupted
from qoe_cli.support import progress

# Comparisons times columns of Z, in about a second.
WORK_AT_ONCE = 500_000_000
COLUMNS_OF_A_LOOK_UP = 3  # that cost as much as a comparison's look-up in a table


def minimise(fit: Minimisation) -> tuple[LoopState, np.ndarray]:
    """The loop's last state, and a Score for each step."""
    chunks, z = fit.objective.chunks, fit.start["z"]
    work = (
        chunks.training.size * (COLUMNS_OF_A_LOOK_UP if isinstance(chunks.block.engine, Table) else z.shape[1]) + z.size
    )
    at_once = int(np.clip(WORK_AT_ONCE // work, 1, STEPS_AT_ONCE))
    # Where any usual fit ends within one call, that needs only one program, which saves a compilation.
    state = None if at_once >= max(fit.stopping.max_steps, STEPS_AT_ONCE // 3) else _init(fit)
    curves, count = [], 0
    while True:
        stop_if_interrupted()
        state, curve = _advance(fit, state, at_once)
        curves.append(np.asarray(curve)[: int(np.asarray(state.step)) - count])
        count += len(curves[-1])
        progress.count_steps(len(curves[-1]))
        if np.asarray(state.status):
            return state, np.concatenate(curves)


_init = compiled(loop.init)


@compiled
def _advance(fit: Minimisation, origin: LoopState | None, at_once: Array) -> tuple[LoopState, Array]:
    first = loop.init(fit) if origin is None else origin

    def running(carry: tuple[LoopState, Array]) -> Array:
        return (carry[0].status == 0) & (carry[0].step < first.step + at_once)

    def one_step(carry: tuple[LoopState, Array]) -> tuple[LoopState, Array]:
        last, curve = carry
        state = loop.step(fit, last)
        return state, jax.lax.dynamic_update_index_in_dim(
            curve, jnp.stack(state.state.score), last.step - first.step, 0
        )

    return jax.lax.while_loop(running, one_step, (first, jnp.zeros((STEPS_AT_ONCE, len(Score._fields)))))
