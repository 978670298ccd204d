"""All the choosing and fitting on one split. It is given the training share alone."""

from dataclasses import dataclass

import pandas as pd

from qoe_cli.config.settings import Settings
from qoe_cli.data.splits import Training
from qoe_cli.fitting.observations import Observations, PackedStudy
from qoe_cli.fitting.problem import Problem
from qoe_cli.inference.intervals import FittedModel
from qoe_cli.inference.observers import own_scales
from qoe_cli.selection.dimension import Evidence, find_dimension
from qoe_cli.selection.participants import select_participants
from qoe_cli.selection.search import Selection, select


@dataclass(frozen=True)
class Outcome:
    """What was learned from the training share, before any test data is scored."""

    dim: int
    evidence: Evidence | None  # from dim=auto
    selection: Selection | None = None  # there is none at dimension 0
    supported: str | None = None  # the richest model of participants that validation data supports
    own_scales: pd.DataFrame | None = None


def train(settings: Settings, training: Training, study: PackedStudy, too_few_judgments: bool) -> Outcome:
    plan, method, observations, evidence = settings.plan, settings.method, Observations(training.data, study), None
    if plan.dim != "auto":
        dim = plan.dim
    elif too_few_judgments:
        dim = 0
    else:
        evidence = find_dimension(observations, method.space, plan.dim_max, plan.seed)
        dim = evidence.dim
    if not dim:
        return Outcome(0, evidence)
    problem, supported = pooled_problem(settings, observations, dim), None
    selection = select(problem, method.loss.candidates(dim, method.space), training.is_validation, plan.restarts)
    if not method.participants.is_pooled and training.n_participants > 1:
        selection, supported = select_participants(selection, training, method.participants)
    return Outcome(dim, evidence, selection, supported, own_scales(fitted_model(selection)))


def pooled_problem(settings: Settings, observations: Observations, dim: int) -> Problem:
    fixed = observations.data.fixed
    return Problem.pooled(
        observations, settings.method, dim, settings.plan.seed, None if fixed is None else {"z": fixed}
    )


def fitted_model(selection: Selection) -> FittedModel:
    return FittedModel(selection.problem, selection.final.solution.params, selection.final.strength)
