"""From a pooled fit to one in which people differ, if validation data supports that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qoe_cli.data.splits import Training
from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.fitting.search import NUDGE, Fit, Search, Stage, until_converged
from qoe_cli.fitting.trainer import Trainer, Weighted
from qoe_cli.fitting.validation import Validation, Verdict
from qoe_cli.participants.auto import Supported
from qoe_cli.participants.base import Participants
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.weights import Weights
from qoe_cli.results.uncertainty import mean_and_error
from qoe_cli.support.randomness import stream

# A model counts as supported if it lowers the validation loss by this many standard errors: a one-sided 5% test.
STANDARD_ERRORS_OF_SUPPORT = 1.645


class Personal(NamedTuple):
    """The fit that is kept, and the name of the richest model that the validation data supports."""

    fit: Fit
    supported: str | None  # None if nothing was held out


def fit_people(pooled: Fit, training: Training, wanted: Participants, seed: int) -> Personal:
    """Each model starts from the pooled map, and keeps its loss and its strength."""
    trainer, data, best = pooled.chosen.trainer, training.data, pooled.chosen.best
    held_out = pooled.held_out
    if training.by_subject and held_out.any():
        # People who are held out whole can say nothing about how people differ, so trials are held out instead.
        trial = training.clusters(False, stream(seed, "people"))
        held_out = trial < max(1, held_out.mean() * trial.max())
        again = trainer.descend(
            trainer.weigh(data.votes, held_out), best.descent.params, best.strength, until_converged(trainer)
        )
        best = best._replace(descent=again)
    validation = Validation(data.take(held_out), trainer) if held_out.any() else None

    searches = [
        Search(trainer, [], best._replace(verdict=validation.judge(trainer, best.descent) if validation else Verdict()))
    ]
    models = _models(wanted, trainer)
    searches += in_parallel(lambda model: _search(trainer, model, best, held_out, validation), models, len(data))
    supported = searches[0]
    for richer in searches[1:]:
        if validation and _is_better(richer, supported, validation):
            supported = richer
    # Groups are compared through their members' weights, so those are kept even if they predict no better.
    chosen = supported if isinstance(wanted, Supported) and len(data.groups) < 2 else searches[-1]
    name = supported.trainer.participants.name if validation else None
    if chosen is searches[0]:
        return Personal(pooled, name)

    final = chosen.best
    if validation and trainer.solver.refit:
        everything = chosen.trainer.weigh(data.votes)
        descent = chosen.trainer.descend(everything, final.descent.params, final.strength, until_converged(trainer))
        final = Stage("refit", final.strength, descent)
    chosen = chosen._replace(stages=pooled.chosen.stages + chosen.stages)
    return Personal(replace(pooled, chosen=chosen, final=final, held_out=held_out), name)


def _models(wanted: Participants, trainer: Trainer) -> list[Participants]:
    """Those to fit, simplest first. Weights are compared with lapses, or guessers alone would support them."""
    if isinstance(wanted, Supported):
        has_axes = (trainer.space.n_axes(trainer.dim) or 0) > 1 and not trainer.regularizer.finds_rank
        return [Lapse("auto"), Weights("auto")] if has_axes else [Lapse("auto")]
    return [Lapse(Weights("auto").lapse_spread), wanted] if wanted.stretches_axes else [wanted]


def _search(
    pooled: Trainer, model: Participants, start: Stage, held_out: np.ndarray, validation: Validation | None
) -> Search:
    """From the weakest prior to the strongest, since the axes turn into place only while weights can be large."""
    candidates = model.candidates()
    trainer = pooled.with_participants(candidates[0])
    weighted: Weighted = trainer.weigh(trainer.data.votes, held_out)
    nudge = stream(trainer.seed, "people").normal(scale=NUDGE, size=start.descent.z.shape)
    params = trainer.params_at(start.descent.z + nudge)
    found: list[Search] = []
    for candidate in candidates if validation else [candidates[len(candidates) // 2]]:
        trainer = trainer.with_participants(candidate)
        descent = trainer.descend(weighted, params, start.strength, until_converged(trainer))
        stage = Stage(
            "people", start.strength, descent, validation.judge(trainer, descent) if validation else Verdict()
        )
        found.append(Search(trainer, [*(found[-1].stages if found else []), stage], stage))
        params = descent.params
        if len(found) > 1 and stage.verdict.criterion > found[-2].best.verdict.criterion:
            break
    return min(found, key=lambda each: each.best.verdict.criterion)


def _is_better(richer: Search, simpler: Search, validation: Validation) -> bool:
    ours, theirs = (validation.losses(each.trainer, each.best.descent, each.best.verdict) for each in (richer, simpler))
    trial, votes = validation.data.trial, validation.data.votes
    gain, error = mean_and_error(np.bincount(trial, (theirs - ours) * votes), np.bincount(trial, votes))
    return gain > STANDARD_ERRORS_OF_SUPPORT * error
