"""`dim=auto`: cross-validation along a path from the top dimension down to 0."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qoe_cli.arrays import Array, namespace, signed_root, softplus
from qoe_cli.data.splits import Training
from qoe_cli.fitting.loop import Stopping
from qoe_cli.fitting.optimizers import LbfgsOptions
from qoe_cli.fitting.parallel import in_parallel
from qoe_cli.fitting.trainer import Method, Trainer, Watch, Weighted
from qoe_cli.losses.base import Loss
from qoe_cli.metrics import predict
from qoe_cli.randomness import stream
from qoe_cli.regularizers.l2 import L2
from qoe_cli.spaces.base import Space
from qoe_cli.uncertainty import beats_chance, mean_and_error

FOLDS = 5
L0=0.1
FIT=False
STRENGTH = 0.01
AT_THE_TOP = Stopping(max_steps=100, window=5, tolerance=1e-3)
A_STEP_DOWN = Stopping(max_steps=40, window=5, tolerance=1e-3)
LAPSES = (1e-4, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4)


@dataclass(frozen=True)
class Likelihood(Loss):
    """A logistic choice on f - n, apart from a share `lapse` of answers that are guesses."""

    lapse: float

    def transform(self, squared: Array) -> Array:
        return signed_root(squared)

    def compare(self, near: Array, far: Array) -> Array:
        xp = namespace(near)
        return -xp.log(self.lapse / 2 + (1 - self.lapse) * (1 + xp.tanh((far - near) / 2)) / 2)


@dataclass(frozen=True)
class Evidence:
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
    method = Method(space, Likelihood(LAPSES[0]), L2(STRENGTH), LbfgsOptions(1, 1, refit=False))
    trainer = Trainer(data, method, top, seed, watch)
    fold_of = training.clusters(stream(seed, "clusters"), fewest=FOLDS) % FOLDS
    folds = in_parallel(lambda fold: _walk_down(trainer, dims, fold_of == fold, fold), range(FOLDS), len(data))
    losses, errors, votes = (np.concatenate(part, axis=-1) for part in zip(*folds, strict=True))

    best = int(losses.sum(axis=1).argmin())
    curve = pd.DataFrame({"dim": dims})
    for name, totals in {"loss": losses, "error": errors, "excess": losses - losses[best]}.items():
        curve[[name, f"{name}_se"]] = [mean_and_error(row, votes) for row in totals]
    chosen = int(np.argmax(curve.excess <= curve.excess_se))
    if not beats_chance(errors[chosen], votes):
        return Evidence(0, 0, 0, False, curve)
    alike = curve.dim[curve.excess <= 2 * curve.excess_se]
    return Evidence(dims[chosen], int(alike.min()), int(alike.max()), dims[best] == dim_max // step * step, curve)


def _walk_down(
    trainer: Trainer, dims: list[int], held_out: np.ndarray, fold: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each dimension and held-out unit, its total loss and errors; and each unit's votes."""
    space, data = trainer.space, trainer.data
    weighted, held = trainer.weigh(data.votes, held_out), data.take(held_out)
    unit = pd.factorize(held.trial)[0]
    seen = data.take(np.flatnonzero(~held_out)[:: 1 + len(held_out) // 5000])

    z = trainer.start(weighted, stream(trainer.seed, "fold", fold))
    likelihood = Likelihood(L0)
    losses, errors = [], []
    for dim in reversed(dims):
        mask = (np.arange(trainer.width) < space.width(dim)).astype(np.float32)
        z = z * mask
        if dim:
            masked = Weighted(weighted.objective._replace(mask=mask, loss=likelihood), weighted.n_votes)
            z = trainer.descend(masked, z, STRENGTH, AT_THE_TOP if dim == dims[-1] else A_STEP_DOWN).z
            if FIT:
                own = predict(space, z, seen)
                likelihood = min(map(Likelihood, LAPSES), key=lambda each: own.losses(each) @ seen.votes)
        predictions = predict(space, z, held)
        losses.append(np.bincount(unit, predictions.losses(likelihood) * held.votes))
        errors.append(np.bincount(unit, predictions.errors * held.votes))
        width = space.width(dim)
        z[:, :width] = space.strongest_first(z[:, :width])
    return np.array(losses[::-1]), np.array(errors[::-1]), np.bincount(unit, held.votes)
