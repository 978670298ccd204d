"""All the fitting of one run. It is given the training share alone."""

from dataclasses import dataclass

import pandas as pd

from qoe_cli.config.settings import Settings
from qoe_cli.data.splits import Training
from qoe_cli.fitting.loop import Watch
from qoe_cli.fitting.people import fit_people
from qoe_cli.fitting.search import Fit, fit
from qoe_cli.fitting.trainer import Trainer
from qoe_cli.inference.bootstrap import Resamples, resample
from qoe_cli.inference.dimension import Evidence, find_dimension
from qoe_cli.inference.observers import own_scales


@dataclass(frozen=True)
class Outcome:
    """What was learned from the training share, before any test data is scored."""

    dim: int
    evidence: Evidence | None  # from dim=auto
    optimizer: str | None  # the name of the solver that did the work
    fit: Fit | None  # there is none at dimension 0
    resamples: Resamples | None
    supported: str | None = None  # the richest model of participants that validation data supports
    own_scales: pd.DataFrame | None = None


def train(settings: Settings, training: Training, too_few_judgments: bool, watch: Watch) -> Outcome:
    plan, evidence = settings.plan, None
    if plan.dim != "auto":
        dim = plan.dim
    elif too_few_judgments:
        dim = 0
    else:
        evidence = find_dimension(training.data, settings.method.space, plan.dim_max, plan.seed, watch)
        dim = evidence.dim
    if not dim:
        return Outcome(0, evidence, None, None, None)
    trainer = Trainer(training.data, settings.method, dim, plan.seed, watch, training.data.fixed)
    fitted = fit(trainer, training, plan.restarts)
    supported = None
    if not settings.method.participants.is_pooled and training.n_participants > 1:
        fitted, supported = fit_people(fitted, training, settings.method.participants, plan.seed)
    was_chosen = trainer.solver is not settings.method.optimizer
    optimizer = trainer.solver.name if was_chosen else settings.config["optimizer"]
    resamples = resample(training, fitted, plan.bootstrap, plan.resample == "participants") if plan.bootstrap else None
    return Outcome(dim, evidence, optimizer, fitted, resamples, supported, own_scales(fitted))
