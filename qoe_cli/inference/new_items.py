"""For `fixed_run`: how uncertain the old map is, and whether the new items lie in its space."""

from dataclasses import replace

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.fixed import FixedMap
from qoe_cli.embeddings.base import Embedding
from qoe_cli.embeddings.fixed import Fixed
from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.inference.intervals import Units, resample
from qoe_cli.selection import folds
from qoe_cli.selection.held_out import HeldOut, compare, held_out
from qoe_cli.selection.likelihood import STRENGTH_IF_LOCAL, likelihood_model
from qoe_cli.selection.search import CHARGE_OF_A_TERM

MOST_SIMULATED_RESAMPLES, MOST_SIMULATED_TRIPLETS = 50, 300_000
# The new answers may be noisier or steadier than the old, which a further axis must not be given credit for.
SHARPNESS = 2 ** np.arange(-0.5, 5.1, 0.5)
# The old map's own errors let a further axis gain up to this share of the loss.
SHARE_OF_LOSS = 0.03


def old_maps(observations: Observations, fitted: Fitted, old: FixedMap) -> np.ndarray:
    """Resamples of the fitted map, in which only the old items' rows count: replicates x items x columns."""
    data = observations.data
    if old.deviations is None:
        return fitted.z + _simulated_deviations(observations, fitted, round(old.n_judgments / data.is_fixed.mean()))
    copies = np.repeat(fitted.z[None], len(old.deviations), axis=0)
    place = {name: number for number, name in enumerate(data.items)}
    copies[:, [place[name] for name in old.items]] += old.deviations
    return copies


def fits_old_space(observations: Observations, fitted: Fitted) -> bool | None:
    """By how well the new answers are predicted with and without a further axis. None where a space has no such."""
    if not fitted.space.ignores_zero_columns:
        return None
    data, by_question, weights = observations.data, folds.by_question(observations), observations.weigh()
    is_new = ~data.is_fixed[:, None]
    off = is_new * observations.stream("off the map").normal(scale=0.5, size=is_new.shape)

    def scored(z: np.ndarray) -> HeldOut:
        plain = likelihood_model(observations, fitted.space, fitted.space.dim_of(z)).freeing("power")
        plain = replace(plain, embedding=Fixed(np.where(is_new, np.nan, z))).at_strength(STRENGTH_IF_LOCAL)
        start = plain.params_at(data, z)
        models = [replace(plain, loss=plain.loss.sharpened(factor)) for factor in SHARPNESS]
        found = [solved(observations, model, [Fit(start, weights, model.until_converged)])[0] for model in models]
        model = min(found, key=lambda each: each.nats).fitted.model
        return held_out(by_question, model, [[start]] * len(by_question), model.until_converged)

    z = fitted.z / fitted.z.std()
    within, beyond = scored(z), scored(np.hstack([z, off]))
    return not compare(within, beyond).is_clear(CHARGE_OF_A_TERM + SHARE_OF_LOSS * beyond.loss)


def _simulated_deviations(observations: Observations, fitted: Fitted, n_judgments: int) -> np.ndarray:
    """The old run stored no resamples. Those of a study of its size, simulated from its map, stand in for them."""
    space, loss, items, rng = fitted.space, fitted.loss, observations.data.items, observations.stream("old study")
    size = min(n_judgments, MOST_SIMULATED_TRIPLETS)
    rows = rng.integers(len(items), size=(size, 3))
    rows = rows[(rows != np.roll(rows, 1, axis=1)).all(axis=1)]
    asked = fitted.predict(tasks.judgments(items, tasks.triplets(rows)))
    is_kept = rng.random(len(rows)) < loss.probability(loss.transform(asked.near), loss.transform(asked.far))
    data = tasks.judgments(items, tasks.triplets(np.where(is_kept[:, None], rows, rows[:, [0, 2, 1]])))

    simulated, model = Observations(data, seed=observations.seed), replace(fitted.model, embedding=Embedding())
    fit = Fit(model.params_from(data, fitted.params), simulated.weigh(), model.until_converged)
    [own] = solved(simulated, model, [fit])
    copies = resample(simulated, own.fitted, Units("trials", data.trial), MOST_SIMULATED_RESAMPLES)
    reference = space.align(own.z, fitted.z)
    return np.array([space.align(each.z, reference) - reference for each in copies]) * np.sqrt(size / n_judgments)
