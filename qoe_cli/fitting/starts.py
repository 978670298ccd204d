"""Where a fit begins."""

import numpy as np

from qoe_cli.arrays import Params
from qoe_cli.fitting.loop import descend
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.fitting.solvers.lbfgs import Lbfgs
from qoe_cli.fitting.trainer import Trainer, Weighted
from qoe_cli.regularizers.l2 import L2

PAPER_START_VARIANCE = 5
FEW_DIMENSIONS = 3
TRIES, TRIAL_DESCENT, TRIAL_STRENGTH = 8, Stopping(max_steps=40, window=5, tolerance=1e-3), 0.1
NARROW, WIDE, WIDE_STEPS = 8, 12, 10
WARM_UP_STEPS = 15
# L2 during the warm-up, times 1/N. Rotations need more, or they spread into axes that the data does not need.
WARM_UP_L2, WARM_UP_L2_OF_ROTATIONS = 1e-3, 0.03


def has_local_minima(trainer: Trainer) -> bool:
    """In few dimensions items cannot pass one another, so most random starts end in a local minimum."""
    return trainer.solver.compares_starts and trainer.dim <= FEW_DIMENSIONS


def start(trainer: Trainer, weighted: Weighted, rng: np.random.Generator, near: np.ndarray | None = None) -> Params:
    """Random coordinates of full rank, round `near` if it is given."""
    space, regularizer, n_items = trainer.space, trainer.regularizer, trainer.data.n_items
    if has_local_minima(trainer):
        tries = (
            trainer.descend(weighted, _pruned(trainer, weighted, rng), TRIAL_STRENGTH, TRIAL_DESCENT)
            for _ in range(TRIES)
        )
        return min(tries, key=lambda descent: descent.kept.objective).params
    if trainer.solver.compares_starts and regularizer.strength != "auto" and trainer.dim < NARROW:
        return _pruned(trainer, weighted, rng)
    z = space.start(rng, n_items, trainer.dim)
    if near is not None:
        z = near + z - z.mean(axis=0)
    if regularizer.takes_plain_steps:
        return trainer.params_at(rng.normal(scale=PAPER_START_VARIANCE**0.5, size=z.shape))
    if regularizer.is_smooth:
        return trainer.params_at(z)
    # An axis that has been removed never returns, so each gets the chance to grow first.
    l2 = WARM_UP_L2_OF_ROTATIONS if space.wraps_round else WARM_UP_L2
    return _warmed_up(trainer, weighted, z, l2 / n_items, WARM_UP_STEPS)


def _pruned(trainer: Trainer, weighted: Weighted, rng: np.random.Generator) -> Params:
    """The strongest axes of a short fit in more dimensions, where items can pass one another."""
    wide = _warmed_up(trainer, weighted, trainer.space.start(rng, trainer.data.n_items, WIDE), 0.0, WIDE_STEPS)
    return trainer.params_at(trainer.space.strongest_first(np.nan_to_num(wide["z"]))[:, : trainer.width])


def _warmed_up(trainer: Trainer, weighted: Weighted, z: np.ndarray, l2: float, steps: int) -> Params:
    params = trainer.params_at(z)
    objective = trainer.objective(weighted, params, 0.0)._replace(regularizer=L2(), strength=l2)
    return descend(Lbfgs(), objective, params, Stopping(steps), trainer.watch).params
