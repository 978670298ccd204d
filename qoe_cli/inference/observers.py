"""For space=scale: a scale of its own for each observer and each group."""

import numpy as np
import pandas as pd

from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.spaces.scale import Scale
from qoe_cli.support import progress


def own_scales(observations: Observations, fitted: Fitted) -> pd.DataFrame | None:
    """One row for each item of each scale. A whole group's scale has no participant."""
    space, data = fitted.space, observations.data
    if not isinstance(space, Scale) or (len(data.subjects) < 2 and len(data.groups) < 2):
        return None
    members = data.members() if data.subjects else pd.DataFrame(columns=["participant", "group"])
    parts = [(participant, group, data.member == number) for number, participant, group in members.itertuples()]
    parts += [(None, name, data.group == number) for number, name in enumerate(data.groups)]
    parts = [part for part in parts if part[2].any()]
    # The bias is the screen's, and one observer's answers could hardly tell it from the curvature of their scale.
    model = fitted.model.holding({name: value for name, value in fitted.params.items() if name == "bias"})
    observations = observations.by_member()
    fits = [Fit(fitted.params, observations.weigh(rows), model.until_converged) for *_, rows in parts]
    with progress.stage("Observers", "scale", len(fits)):
        solutions = solved(observations, model, fits)

    def table(participant: str | None, group: str | None, rows: np.ndarray, z: np.ndarray) -> pd.DataFrame:
        was_shown = np.isin(np.arange(data.n_items), data.pairs[rows])
        has_ends = was_shown[space.position.argmin()] and was_shown[space.position.argmax()]
        noise = model.loss.gaussian_noise
        sigma = noise / abs(space.span(z)) if noise and has_ends else np.nan
        names = {"participant": participant, "group": group, "item": data.items}
        values = np.where(was_shown & has_ends, space.points(z)["x0"], np.nan)
        return pd.DataFrame(names, dtype="str").assign(scale=values, sigma=sigma)

    return pd.concat([table(*part, each.z) for part, each in zip(parts, solutions, strict=True)], ignore_index=True)
