"""How far apart the items' labels lie in each group's own map: the mean distance between labels over that within."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.inference.group_test import NO_GROUP, GroupTest
from qoe_cli.scoring.metrics import pairs_with_classes

# Leaving out one person of n moves a map by a small part of its error, which the jackknife then multiplies by n.
PRECISION = 300


def own_separations(test: GroupTest, shared: Fitted, has_item_effects: bool) -> pd.DataFrame | None:
    """A value for each unit, whose mean over a group is its separation. None unless the labels have one.

    They are the jackknife's pseudovalues (Tukey, 1958). Their mean is free of the bias that a noisy map has towards 1,
    and their scatter gives its error. A person's values in two conditions can be set against each other.
    """
    observations, data, is_judged = test.observations, test.data, test.data.is_judged.copy()
    groups = {name: units for name, units in test.units.groupby("group").indices.items() if name != NO_GROUP}
    for name in groups:
        is_judged &= data.take(test.rows_of(name)).is_judged
    labels = [label if judged else None for label, judged in zip(data.labels or [], is_judged, strict=True)]
    first, second, of_first, of_second = pairs_with_classes(labels)
    is_within = of_first == of_second
    if is_within.all() or not is_within.any() or shared.space.is_similarity:
        return None
    model = replace(test.model, has_item_effects=has_item_effects)
    stopping = model.until_converged._replace(tolerance=model.until_converged.tolerance / PRECISION)

    def separation(fitted: Fitted) -> float:
        distances = abs(fitted.space.between(fitted.z, first, second)) ** 0.5
        return float(distances[~is_within].mean() / distances[is_within].mean())

    values = np.full(len(test.units), np.nan)
    for name, units in groups.items():
        rows, start = test.rows_of(name), model.params_from(data, shared.params)
        [whole] = solved(observations, model, [Fit(start, observations.weigh(rows), stopping, is_warm=True)])
        fits = [
            Fit(whole.params, observations.weigh(rows & (test.unit != each)), stopping, is_warm=True) for each in units
        ]
        without = np.array([separation(each.fitted) for each in solved(observations, model, fits)])
        values[units] = len(units) * separation(whole.fitted) - (len(units) - 1) * without
    return test.units[["participant", "group"]].assign(separation=values).dropna().reset_index(drop=True)
