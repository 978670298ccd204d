"""`dim=auto`: cross-validation along a path from the top dimension down to 0."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoe_cli.arrays import Array, namespace, signed_root
from qoe_cli.data.splits import Training
from qoe_cli.fitting import starts
from qoe_cli.fitting.loop import Watch
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.fitting.solvers.lbfgs import Lbfgs
from qoe_cli.fitting.trainer import Method, Trainer
from qoe_cli.losses.base import Loss
from qoe_cli.regularizers.l2 import L2
from qoe_cli.results.metrics import predict
from qoe_cli.results.uncertainty import beats_chance, mean_and_error
from qoe_cli.spaces.base import Space
from qoe_cli.support.randomness import stream

FOLDS = 10
STRENGTH = 0.05
AT_THE_TOP = Stopping(max_steps=100, window=5, tolerance=1e-3)
A_STEP_DOWN = Stopping(max_steps=40, window=5, tolerance=1e-3)


@dataclass(frozen=True)
class Likelihood(Loss):
    """A logistic choice on f - n, apart from a share `lapse` of answers that are guesses.

    Without a lapse, a few flipped answers cost so much that they bend the fit, and gain or hide a dimension.
    """

    lapse: float

    def transform(self, squared: Array) -> Array:
        return signed_root(squared)

    def compare(self, near: Array, far: Array) -> Array:
        xp = namespace(near)
        return -xp.log((1 + (1 - self.lapse) * xp.tanh((far - near) / 2)) / 2)


LIKELIHOOD = Likelihood(lapse=0.05)


@dataclass(frozen=True)
class Evidence:
    """What cross-validation says about the dimension."""

    dim: int
    low: int
    high: int
    at_the_top: bool
    curve: pd.DataFrame


def find_dimension(training: Training, space: Space, dim_max: int, seed: int, watch: Watch) -> Evidence:
    data, step = training.data, space.dim_step
    # N points span N - 1 dimensions at most.
    top = min(dim_max // step, -(-(data.n_items - 1) // space.width(step))) * step
    dims = list(range(0, top + 1, step))
    method = Method(space, LIKELIHOOD, L2(STRENGTH), Automatic() if space.has_constraint else Lbfgs())
    trainer = Trainer(data, method, top, seed, watch)
    fold_of = training.clusters(stream(seed, "clusters")) % FOLDS
    folds = in_parallel(
        lambda fold: _walk_down(trainer, dims, fold_of == fold, fold), range(fold_of.max() + 1), len(data)
    )
    losses, errors, votes = (np.concatenate(part, axis=-1) for part in zip(*folds, strict=True))

    best = int(losses.sum(axis=1).argmin())
    curve = pd.DataFrame({"dim": dims})
    for name, totals in {"loss": losses, "error": errors, "excess": losses - losses[best]}.items():
        curve[[name, f"{name}_se"]] = [mean_and_error(row, votes) for row in totals]
    chosen = int(np.argmax(curve.excess <= curve.excess_se))
    if not beats_chance(errors[chosen], votes):
        return Evidence(0, 0, 0, False, curve)
    is_worse = curve.excess > 2 * curve.excess_se
    alike = curve.dim[~is_worse & (is_worse.cumsum() == is_worse.cumsum()[chosen])]
    # Past the true dimension the curve is flat, so its lowest point may fall at the top by chance alone.
    at_the_top = top + step > dim_max and dims[best] == top and dims[chosen] > top / 2
    return Evidence(dims[chosen], int(alike.min()), int(alike.max()), at_the_top, curve)


def _walk_down(trainer: Trainer, dims: list[int], held_out: np.ndarray, fold: int) -> tuple[np.ndarray, ...]:
    """For each dimension and held-out trial, its total loss and errors; and each trial's votes."""
    space, data = trainer.space, trainer.data
    weighted, held = trainer.weigh(data.votes, held_out), data.take(held_out)
    trial = pd.factorize(held.trial)[0]

    z = starts.start(trainer, weighted, stream(trainer.seed, "fold", fold))["z"]
    losses, errors = [], []
    for dim in reversed(dims):
        # A mask, not a narrower Z, so that every dimension shares one compilation.
        width = space.width(dim)
        mask = (np.arange(trainer.width) < width).astype(np.float32)
        z = z * mask
        if dim:
            stopping = AT_THE_TOP if dim == dims[-1] else A_STEP_DOWN
            z = trainer.descend(weighted, trainer.params_at(z), STRENGTH, stopping, free={"z": mask}).z
        predictions = predict(space, z, held)
        losses.append(np.bincount(trial, predictions.losses(LIKELIHOOD) * held.votes))
        errors.append(np.bincount(trial, predictions.errors * held.votes))
        z[:, :width] = space.strongest_first(z[:, :width])
    return np.array(losses[::-1]), np.array(errors[::-1]), np.bincount(trial, held.votes)
