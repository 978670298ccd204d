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
from qoe_cli.settings import Settings
from qoe_cli.spaces.pairs import Pairs
from qoe_cli.spaces.quaternion import QuatR

CASES = "dataset=music,food,materials,cars,eggs space=euclidean,quatR optimizer.refit=false"


@dataclass(frozen=True)
class WeightedQuatR(QuatR):
    """Z's last row is no item: it holds the logarithm of each quaternion's weight."""

    normalised: bool

    def squared(self, z: Array, pairs: Pairs) -> Array:
        q, weights = self.quaternions(z), namespace(z).exp(z[-1, ::3])
        weights /= weights.mean() if self.normalised else 1
        return sum(weights[k] * self.frobenius(q[:, k : k + 1], pairs) / 2 for k in range(q.shape[1]))


def default(training: Training, method: Method, dim: int, seed: int, trainer: type[Trainer] = Trainer) -> float:
    return fit(trainer(training.data, method, dim, seed, lambda curve: None), training, 1).final.validation_error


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


def arguments_of(chosen: Settings) -> tuple[Training, Method, int, int]:
    return parts(chosen).training, chosen.method, chosen.config["dim"], chosen.plan.seed


def against_defaults(chosen: Settings) -> dict[str, float]:
    arguments = arguments_of(chosen)
    ideas = [wide_then_pruned] + [free_weights, weights_of_mean_one] * (chosen.config["space"] == "quatR")
    base = default(*arguments)
    return {idea.__name__: idea(*arguments) - base for idea in ideas}


def against_plain_start(chosen: Settings) -> dict[str, float]:
    """qoe starts wide below 8 dimensions where no path of strengths untangles the fit."""
    arguments = arguments_of(chosen)
    return {"wide_start_without_l2": default(*arguments) - default(*arguments, trainer=PlainStart)}


def main() -> None:
    trials = {
        against_defaults: "dim=4,16 seed=range(100,105)",
        # Its effect is too small for five seeds to show a sign.
        against_plain_start: "dim=4 seed=range(100,120) regularizer=none loss=tste,soe,ckl",
    }
    rows = []
    for trial, words in trials.items():
        cases = jobs(f"{CASES} {words}")
        for case, found in zip(cases, in_parallel(trial, cases, 1), strict=True):
            rows += [{"idea": idea, "dataset": case.config["dataset"], "change": found[idea]} for idea in found]
    changes = pd.DataFrame(rows)
    means = changes.pivot_table("change", "idea", "dataset")
    spread = changes.groupby("idea").change.agg(["mean", "sem"])
    publish(
        "ideas",
        np.round(means.join(spread), 4).reset_index(),
        "The change in validation error: below 0 is better.",
    )


if __name__ == "__main__":
    main()
