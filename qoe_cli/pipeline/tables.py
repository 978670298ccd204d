"""The tables stored beside a row: the embedding, its curves, and errors by name."""

import numpy as np
import pandas as pd

from qoe_cli.data.design import levels_of
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.loop import Descent
from qoe_cli.fitting.objective import Score
from qoe_cli.fitting.search import Fit
from qoe_cli.participants.base import People
from qoe_cli.results.metrics import Predictions, distance_correlation, spectrum
from qoe_cli.results.people import conduct_table, is_far_above_median, verdicts
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs


def embedding(data: Judgments, space: Space, z: np.ndarray) -> pd.DataFrame:
    names = pd.DataFrame({"item": data.items, "label": data.labels}, dtype="str")
    if space.needs_levels:
        names["level"] = levels_of(data)
    if data.fixed is not None:
        names["fixed"] = data.is_fixed
    return names.join(pd.DataFrame(z).add_prefix("x"))


def squared_distances(space: Space, z: np.ndarray) -> pd.DataFrame:
    """The flattened table of all pairs, with which a run can be read without its space's code."""
    return pd.DataFrame({"squared": space.squared(z, AllPairs()).ravel()})


def curves(fit: Fit) -> pd.DataFrame:
    frames = []
    for stage in fit.stages:
        frame = pd.DataFrame(stage.descent.curve, columns=Score._fields)
        if stage.phase == "refit" or not fit.validated:
            frame[["validation_loss", "validation_error"]] = np.float32("nan")
        frames.append(frame.assign(phase=stage.phase, strength=stage.strength))
    return pd.concat(frames, ignore_index=True).rename(index=lambda row: row + 1).reset_index(names="step")


def by_item(train: Predictions, test: Predictions) -> pd.DataFrame:
    """A comparison counts once for each item in it."""

    def totals(side: Predictions, weights: np.ndarray) -> np.ndarray:
        pairs, total = side.data.pairs, np.zeros(side.data.n_items)
        for place in range(4):
            is_new = (pairs[:, :place] != pairs[:, place, None]).all(axis=1)
            total += np.bincount(pairs[:, place], weights * is_new, len(total))
        return total

    sums = [[totals(side, side.data.votes * each) for each in (1, side.errors)] for side in (train, test)]
    table = pd.DataFrame({"item": train.data.items}).join(_errors(np.array(sums)))
    return table.assign(stands_out=is_far_above_median(table.error.to_numpy(), table.votes.to_numpy()))


def by_participant(data: Judgments, own: list[Predictions], shared: list[Predictions], people: People) -> pd.DataFrame:
    """`own` has the training and the test predictions under each person's weights, and `shared` those without."""
    by_member = people.lapse is not None or people.weights is not None
    table = conduct_table(data, by_member)
    size = table.index.max() + 1
    sums = [
        [
            np.bincount(side.data.member if by_member else side.data.subject, side.data.votes * each, size)
            for each in (1, side.errors)
        ]
        for side in own
    ]
    errors = _errors(np.array(sums)[..., table.index]).set_axis(table.index)
    verdict = verdicts(own, shared, by_member, table.index)
    errors = errors.assign(stands_out=verdict.isin(["chance", "reversed"]), verdict=verdict)
    table = table[["participant"]].join([errors, table.drop(columns="participant")])
    table["held_out_accuracy"] = 1 - table.test_error
    table["lapse"] = np.nan if people.lapse is None else people.lapse[table.index]
    if people.weights is not None:
        table = table.join(pd.DataFrame(people.weights).add_prefix("w"))
    return table.reset_index(drop=True)


def restarts(space: Space, fit: Fit) -> pd.DataFrame:
    chosen = min(fit.starts, key=lambda each: each.standing)
    best = chosen.best.descent
    rows = [
        {
            "start": number,
            "chosen": search is chosen,
            "strength": search.best.strength,
            "objective": float(search.best.descent.kept.objective),
            "validation_error": search.best.validation_error if fit.validated else np.nan,
            "soft_error": search.best.verdict.soft_error if fit.validated else np.nan,
            "agreement": distance_correlation(space, search.best.descent.z, best.z),
        }
        for number, search in enumerate(fit.starts)
    ]
    return pd.DataFrame(rows).astype({"agreement": float})


def replicates(
    space: Space, data: Judgments, z: np.ndarray, descents: list[Descent], columns: np.ndarray | None
) -> pd.DataFrame:
    ranks = [len(spectrum(space.canonical(each.z), each.rank)) for each in descents]
    names = {"replicate": np.arange(len(descents)).repeat(len(z)), "rank": np.repeat(ranks, len(z))}
    copies = [each.z if columns is None else each.z[:, columns] for each in descents]
    # Fixed items hold every replicate in place already.
    aligned = np.concatenate(copies if data.fixed is not None else [space.align(copy, z) for copy in copies])
    return pd.DataFrame(names | {"item": data.items * len(descents)}).join(pd.DataFrame(aligned).add_prefix("x"))


def _errors(sums: np.ndarray) -> pd.DataFrame:
    """From sums indexed by side (training, test), then votes or errors, then item or person."""
    frame = pd.DataFrame()
    for prefix, (votes, errors) in {"": sums.sum(axis=0), "train_": sums[0], "test_": sums[1]}.items():
        frame[f"{prefix}votes"] = votes.astype(int)
        frame[f"{prefix}error"] = errors / np.where(votes, votes, np.nan)
    return frame
