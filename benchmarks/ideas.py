"""Learned quaternion weights and wide starts, tried against the defaults on validation data. No test data is scored."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.harness import jobs, parts, publish
from qoe_cli.arrays import Array, namespace
from qoe_cli.data.splits import Training
from qoe_cli.fitting.parallel import in_parallel
from qoe_cli.fitting.search import fit
from qoe_cli.fitting.trainer import Method, Trainer, Weighted
from qoe_cli.regularizers.l2 import L2
from qoe_cli.settings import Settings
from qoe_cli.spaces.pairs import Pairs
from qoe_cli.spaces.quaternion import QuatR

CASES = "dataset=music,food,materials,cars,eggs seed=range(100,105) optimizer.refit=false"


@dataclass(frozen=True)
class WeightedQuatR(QuatR):
    """Z's last row is no item: it holds the logarithm of each quaternion's weight."""

    normalised: bool

    def squared(self, z: Array, pairs: Pairs) -> Array:
        q, weights = self.quaternions(z), namespace(z).exp(z[-1, ::3])
        weights /= weights.mean() if self.normalised else 1
        return sum(weights[k] * self.frobenius(q[:, k : k + 1], pairs) / 2 for k in range(q.shape[1]))


def default(training: Training, method: Method, dim: int, seed: int) -> float:
    return fit(Trainer(training.data, method, dim, seed, lambda curve: None), training, 1).final.validation_error


def free_weights(training: Training, method: Method, dim: int, seed: int, normalised: bool = False) -> float:
    data = replace(training.data, items=[*training.data.items, "weights"])
    return default(replace(training, data=data), replace(method, space=WeightedQuatR("chordal", normalised)), dim, seed)


def weights_of_mean_one(training: Training, method: Method, dim: int, seed: int) -> float:
    """Free weights can grow while Z shrinks, which slips past the L2 penalty. These cannot."""
    return free_weights(training, method, dim, seed, normalised=True)


def wide_then_pruned(training: Training, method: Method, dim: int, seed: int) -> float:
    wide = fit(Trainer(training.data, method, 2 * dim, seed, lambda curve: None), training, 1).final
    trainer = Trainer(training.data, method, dim, seed, lambda curve: None)
    z = method.space.strongest_first(wide.descent.z)[:, : trainer.width]
    weighted = trainer.weigh(training.data.votes, training.is_validation)
    return float(
        trainer.descend(
            weighted, z, wide.strength, trainer.optimizer.stopping(to_convergence=True)
        ).kept.validation_error
    )


class PlainStart(Trainer):
    def start(self, weighted: Weighted, rng: np.random.Generator, near: np.ndarray | None = None) -> np.ndarray:
        return self.space.start(rng, self.data.n_items, self.dim)


def wide_start_without_l2(training: Training, method: Method, dim: int, seed: int) -> float:
    """The one that qoe keeps, below 8 dimensions, so here it is measured against a plain start."""
    method = replace(method, regularizer=L2(0.0))
    plain = fit(PlainStart(training.data, method, dim, seed, lambda curve: None), training, 1)
    return default(training, method, dim, seed) - plain.final.validation_error


def trial(chosen: Settings) -> list[dict[str, object]]:
    dataset, space, dim = (chosen.config[key] for key in ("dataset", "space", "dim"))
    arguments = parts(chosen).training, chosen.method, dim, chosen.plan.seed
    changes = {"wide_start_without_l2": wide_start_without_l2(*arguments)} if dim < 8 else {}
    base, ideas = (
        default(*arguments),
        [wide_then_pruned] + [free_weights, weights_of_mean_one] * (space == "quatR"),
    )
    changes |= {idea.__name__: idea(*arguments) - base for idea in ideas}
    return [{"idea": idea, "dataset": dataset, "change": change} for idea, change in changes.items()]


def main() -> None:
    cases = jobs(f"{CASES} space=euclidean,quatR dim=4,16")
    changes = pd.DataFrame([row for rows in in_parallel(trial, cases, 1) for row in rows])
    means = changes.pivot_table("change", "idea", "dataset")
    spread = changes.groupby("idea").change.agg(["mean", "sem"])
    publish(
        "ideas",
        np.round(means.join(spread), 4).reset_index(),
        "The change in validation error: below 0 is better.",
    )


if __name__ == "__main__":
    main()
