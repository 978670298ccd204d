"""The warnings of a finished run: each says why a result may mislead, and what to do."""

import pandas as pd

from qoe_cli.config.settings import Settings
from qoe_cli.errors import listing
from qoe_cli.pipeline.training import Outcome
from qoe_cli.results.schema import Row

FEWEST_REPLICATES = 20


def about_the_dimension(settings: Settings, row: Row, outcome: Outcome) -> list[str]:
    finds_rank, evidence = settings.method.regularizer.finds_rank, outcome.evidence
    if finds_rank and not row["rank"]:
        return ["The penalty left no structure, so the rank means nothing. If there is any, a lower strength finds it."]
    if row["has_structure"] is False:
        so = "the dimension is 0" if evidence else "the rank means nothing, and nor does the map"
        return [f"Found no structure: held-out judgments are predicted no better than chance, so {so}."]
    if evidence and evidence.at_the_top:
        top = settings.plan.dim_max
        return [f"The best fit is at the top of the range, so the dimension may be higher. Try dim_max={2 * top}."]
    if finds_rank and row["has_structure"] is None:
        return ["Too few judgments were held out to show that the rank is more than a fit to noise."]
    if finds_rank and row["rank"] == settings.method.space.width(row["dim"]):
        return [f"The rank is full, so the dimension may be higher. Try dim={2 * row['dim']} or a higher strength."]
    return []


def about_items(items: pd.DataFrame, outcome: Outcome) -> list[str]:
    untrained = items.item[items.train_votes == 0].tolist()
    if outcome.fit and untrained:
        return [f"These items are in no training judgment, so their positions mean nothing: {listing(untrained)}."]
    return []


def about_intervals(settings: Settings, outcome: Outcome) -> list[str]:
    if not outcome.replicates:
        return []
    doubts = []
    if len(outcome.replicates) < FEWEST_REPLICATES:
        doubts.append(f"bootstrap={len(outcome.replicates)} gives intervals that are too narrow. Use 200 or more.")
    if settings.method.loss.at(outcome.dim).has_heavy_tails():
        doubts.append(
            f"At dim={outcome.dim}, loss={settings.config['loss']} bends distances, and the bootstrap does not show "
            "that bias. For intervals of distances, use loss=logistic."
        )
    return doubts
