"""For space=scale: a scale of its own for each observer and each group."""

import numpy as np
import pandas as pd

from qoe_cli.fitting.runtime.parallel import in_parallel
from qoe_cli.fitting.search import Fit, until_converged
from qoe_cli.spaces.scale import Scale


def own_scales(fit: Fit) -> pd.DataFrame | None:
    """One row for each item of each scale. A whole group's scale has no participant."""
    trainer, space = fit.chosen.trainer, fit.chosen.trainer.space
    data = trainer.data
    if not isinstance(space, Scale) or (len(data.subjects) < 2 and len(data.groups) < 2):
        return None
    members = data.members() if data.subjects else pd.DataFrame(columns=["participant", "group"])
    parts = [(*names, data.member == number) for number, *names in members.itertuples()]
    parts += [(None, name, data.group == number) for number, name in enumerate(data.groups)]

    def scale_of(part: tuple[str | None, str | None, np.ndarray]) -> pd.DataFrame:
        participant, group, rows = part
        weighted = trainer.weigh(data.votes * rows)
        z = trainer.descend(weighted, fit.final.descent.params, fit.final.strength, until_converged(trainer)).z
        was_shown = np.isin(np.arange(data.n_items), data.pairs[rows])
        has_ends = was_shown[space.position.argmin()] and was_shown[space.position.argmax()]
        noise = trainer.loss.gaussian_noise
        sigma = noise / abs(space.span(z)) if noise and has_ends else np.nan
        names = {"participant": participant, "group": group, "item": data.items}
        values = np.where(was_shown & has_ends, space.points(z)["x0"], np.nan)
        return pd.DataFrame(names, dtype="str").assign(scale=values, sigma=sigma)

    return pd.concat(in_parallel(scale_of, [part for part in parts if part[2].any()], len(data)), ignore_index=True)
