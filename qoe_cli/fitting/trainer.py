"""One method on one training share: a single descent, under any weights and strength."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting import engines
from qoe_cli.fitting.adam import Adam
from qoe_cli.fitting.compiled import traceable
from qoe_cli.fitting.lbfgs import Lbfgs
from qoe_cli.fitting.loop import Descent, Stopping, descend
from qoe_cli.fitting.objective import Chunk, Objective
from qoe_cli.fitting.optimizers import AdamOptions, AutoOptions, LbfgsOptions, Optimizer, resolve
from qoe_cli.fitting.proximal import Accelerated, Plain
from qoe_cli.losses.base import Loss
from qoe_cli.randomness import stream
from qoe_cli.regularizers.l2 import L2
from qoe_cli.regularizers.schatten import Schatten
from qoe_cli.spaces.base import Space

Watch = Callable[[np.ndarray], None]

PAPER_START_VARIANCE = 5
TRIES, TRYING, TRYING_STRENGTH = 8, Stopping(max_steps=40, window=5, tolerance=1e-3), 0.1
UNFOLDING = Stopping(max_steps=15)
NARROW, WIDE = 8, 12
UNFOLDING_RIDGE, CURLING_RIDGE = 1e-3, 0.03  # times 1/N


class DivergedError(ArithmeticError):
    """The numbers of a fit stopped being finite."""


@dataclass(frozen=True)
class Method:
    space: Space
    loss: Loss
    regularizer: L2 | Schatten
    optimizer: AutoOptions | Optimizer


class Trainer:
    def __init__(self, data: Judgments, method: Method, dim: int, seed: int, watch: Watch) -> None:
        self.data, self.dim, self.seed, self.watch = data, dim, seed, watch
        self.space, self.loss = traceable(method.space), traceable(method.loss.at(dim))
        self.regularizer = method.regularizer
        self.width = self.space.width(dim)
        self.optimizer = resolve(method.optimizer, self.regularizer, data.n_items, len(data), self.width)
        if isinstance(self.optimizer, AdamOptions):
            self.comparisons = engines.batches(data, self.width, self.optimizer.batch_size, stream(seed, "batches"))
        else:
            self.comparisons = engines.whole(data, self.width)

    @property
    def tangles(self) -> bool:
        """On a line or a plane items cannot get round one another, so most starts end folded."""
        return isinstance(self.optimizer, LbfgsOptions) and self.dim <= 3

    def weigh(self, votes: np.ndarray, held_out: np.ndarray | bool = False) -> "Weighted":
        """Train on `votes`, apart from those held out, which are scored."""
        trained = votes * np.logical_not(held_out)
        weights = map(self.comparisons.weights, (trained, votes - trained))
        chunks = Chunk(self.comparisons.chunks, *weights)
        return Weighted(Objective(self.space, self.loss, chunks, 0.0, np.ones(self.width, np.float32)), trained.sum())

    def start(self, weighted: "Weighted", rng: np.random.Generator, near: np.ndarray | None = None) -> np.ndarray:
        """Random coordinates of full rank, round `near` if it is given."""
        if self.tangles:
            # The least tangled of several, by the training objective.
            tries = (
                self.descend(weighted, self._pruned_start(weighted, rng), TRYING_STRENGTH, TRYING) for _ in range(TRIES)
            )
            return min(tries, key=lambda descent: descent.kept.objective).z
        if isinstance(self.optimizer, LbfgsOptions) and self.regularizer.strength != "auto" and self.dim < NARROW:
            return self._pruned_start(weighted, rng)
        z = self.space.start(rng, self.data.n_items, self.dim)
        if near is not None:
            z = near + z - z.mean(axis=0)
        if not isinstance(self.regularizer, Schatten):
            return z
        if self.regularizer.solver == "plain":
            return rng.normal(scale=PAPER_START_VARIANCE**0.5, size=z.shape)
        # A direction at zero never returns, so each gets the chance to grow before any is cut.
        # Rotations are held tighter, or they curl into directions that the data does not need, and stay there.
        ridge = (CURLING_RIDGE if self.space.wraps_round else UNFOLDING_RIDGE) / self.data.n_items
        return descend(Lbfgs(), weighted.objective._replace(ridge=ridge), z, UNFOLDING, self.watch).z

    def _pruned_start(self, weighted: "Weighted", rng: np.random.Generator) -> np.ndarray:
        """In few dimensions items get stuck behind one another. A path of strengths untangles them too."""
        z = self.space.start(rng, self.data.n_items, WIDE)
        objective = weighted.objective._replace(mask=np.ones(z.shape[1], np.float32))
        z = descend(Lbfgs(), objective, z, Stopping(max_steps=10), self.watch).z
        return self.space.strongest_first(np.nan_to_num(z))[:, : self.width]

    def descend(self, weighted: "Weighted", z: np.ndarray, strength: float, stopping: Stopping) -> Descent:
        objective, regularizer = weighted.objective, self.regularizer
        solver: Lbfgs | Adam | Plain
        if isinstance(regularizer, Schatten):
            regularizer = traceable(replace(regularizer, strength=float(strength)))
            weight = regularizer.weight(strength, len(z))
            plain = regularizer.solver == "plain"
            solver = Plain(regularizer, weight) if plain else Accelerated(regularizer, weight, mu=1 / len(z))
        else:
            objective = objective._replace(ridge=float(strength / weighted.n_votes))
            adam = self.optimizer
            solver = Adam(adam.learning_rate, self.seed % 2**31) if isinstance(adam, AdamOptions) else Lbfgs()

        descent = descend(solver, objective, z, stopping, self.watch)
        if descent.stop_reason == "diverged":
            advice = "a lower optimizer.learning_rate" if isinstance(solver, Adam) else "other loss or penalty options"
            raise DivergedError(f"The fit diverged at step {len(descent.curve)}. Try {advice}.")
        return descent


@dataclass(frozen=True)
class Weighted:
    objective: Objective
    n_votes: float
