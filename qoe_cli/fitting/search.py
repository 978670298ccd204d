"""A whole fit: validation data chooses the start, the strength and the stop, and then joins the training data."""

from dataclasses import dataclass
from typing import NamedTuple

from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import Training
from qoe_cli.fitting.loop import NEVER, Descent, Stopping
from qoe_cli.fitting.parallel import in_parallel
from qoe_cli.fitting.trainer import Trainer, Weighted
from qoe_cli.metrics import predict
from qoe_cli.randomness import stream
from qoe_cli.regularizers.l2 import L2
from qoe_cli.regularizers.schatten import Schatten

# A path ends after this many strengths in a row that do worse than the best.
PATH_PATIENCE = 3
FINAL_TOLERANCE = 1e-4


class Stage(NamedTuple):
    phase: str
    strength: float
    descent: Descent
    soft_error: float = 0.0  # on validation data, where there was something to choose

    @property
    def validation_error(self) -> float:
        return float(self.descent.kept.validation_error)


class Search(NamedTuple):
    stages: list[Stage]
    best: Stage


@dataclass(frozen=True)
class Fit:
    starts: list[Search]
    chosen: Search
    final: Stage
    validated: bool

    @property
    def stages(self) -> list[Stage]:
        return self.chosen.stages + ([] if self.final is self.chosen.best else [self.final])


def fit(trainer: Trainer, training: Training, restarts: int) -> Fit:
    regularizer, votes = trainer.regularizer, training.data.votes
    # The paper's plain steps are counted, so they are not split between a search and a refit.
    counted_steps = isinstance(regularizer, Schatten) and regularizer.solver == "plain"
    validated = training.n_validation_units > 0 and (regularizer.strength == "auto" or not counted_steps)
    weighted = trainer.weigh(votes, held_out=training.is_validation & validated)

    has_choice = validated and (restarts > 1 or regularizer.strength == "auto")
    held_out = training.data.take(training.is_validation) if has_choice else None

    def search(start: int) -> Search:
        return _search(trainer, weighted, validated, held_out, start)

    starts = in_parallel(search, range(restarts), len(votes))
    chosen = min(starts, key=lambda each: (each.best.soft_error, each.best.descent.kept.objective))
    final = chosen.best
    if validated and trainer.optimizer.refit:
        descent = trainer.descend(
            trainer.weigh(votes), final.descent.z, final.strength, _refit_stopping(trainer, final)
        )
        final = Stage("refit", final.strength, descent)
    return Fit(starts, chosen, final, validated)


def _search(trainer: Trainer, weighted: Weighted, validated: bool, held_out: Judgments | None, start: int) -> Search:
    regularizer, rng = trainer.regularizer, stream(trainer.seed, "start", start)
    on_path = regularizer.strength == "auto"
    stopping = _stopping(trainer)
    if not validated:
        stopping = stopping._replace(patience=NEVER)
    if not (validated and trainer.optimizer.refit):
        stopping = _final(stopping)

    z = first = trainer.start(weighted, rng)
    stages: list[Stage] = []
    for strength in regularizer.path if regularizer.strength == "auto" else [regularizer.strength]:
        # Strong L2 may have folded the last stage, so a fit that tangles tries its good start again.
        origins = [z, first] if trainer.tangles and stages else [z]
        descents = [trainer.descend(weighted, origin, strength, stopping) for origin in origins]
        descent = min(descents, key=lambda each: each.kept.objective)
        soft_error = predict(trainer.space, descent.z, held_out).soft_error() if held_out else 0.0
        stages.append(Stage("search" if on_path else "fit", strength, descent, soft_error))
        errors = [stage.soft_error for stage in stages]
        if len(errors) > PATH_PATIENCE and min(errors[-PATH_PATIENCE:]) > min(errors) and _unfolded(stages):
            break
        # Strong L2 flattens directions to a saddle at 0, which a weaker one leaves only if nudged.
        z = descent.z + (rng.normal(scale=0.01, size=z.shape) if isinstance(regularizer, L2) else 0)
    return Search(stages, min(reversed(stages), key=lambda stage: stage.soft_error))


def _unfolded(stages: list[Stage]) -> bool:
    """Whether the best stage is more than a speck. Among specks, the path has not yet begun."""
    return bool(min(stages, key=lambda stage: stage.soft_error).descent.z.std(axis=0).max() > 0.01)


def _stopping(trainer: Trainer) -> Stopping:
    """Each strength of a path is judged at its own minimum. A fit that tangles starts too near one to stop early."""
    return trainer.optimizer.stopping(to_convergence=trainer.regularizer.strength == "auto" or trainer.tangles)


def _refit_stopping(trainer: Trainer, best: Stage) -> Stopping:
    """To convergence, unless validation chose the stop: then for no more steps than it chose."""
    stopping = _stopping(trainer)
    if stopping.patience != NEVER:
        return stopping._replace(max_steps=best.descent.kept_step, patience=NEVER)
    return until_converged(trainer)


def until_converged(trainer: Trainer) -> Stopping:
    return _final(trainer.optimizer.stopping(to_convergence=True)._replace(patience=NEVER))


def _final(stopping: Stopping) -> Stopping:
    """A fit that only informs a choice can be rougher than the one that is kept."""
    return stopping._replace(tolerance=min(stopping.tolerance, FINAL_TOLERANCE))
