"""The tables of a run's geometry: the candidates, the tree, and what no geometry can hold."""

import numpy as np
import pandas as pd

from qoe_cli.fitting.model import Fitted
from qoe_cli.inference.asymmetry import Asymmetry
from qoe_cli.inference.trees import has_free_twigs
from qoe_cli.selection.moves.geometry import Geometries
from qoe_cli.spaces.tree import Tree
from qoe_cli.support.randomness import stream
from qoe_cli.workflow.analysis import Analysis
from qoe_cli.workflow.tables import MOST_POINTS


def of_map(analysis: Analysis) -> dict[str, pd.DataFrame]:
    found = of_tree(analysis) | (_of_asymmetry(analysis.asymmetry, analysis.data.items) if analysis.asymmetry else {})
    geometries = analysis.final.outcome.geometries
    return found | ({"geometries": _candidates(geometries)} if geometries else {})


def of_tree(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """A branch lists the numbers of the items on one side of it.

    Where the answers leave the twigs' common length free, the shortest twig may be anything up to a mean inner
    branch. The tree takes the middle of that range, and its resamples spread over all of it.
    """
    if not ((tree := analysis.tree) and (selection := tree.final.outcome.selection)):
        return {}
    is_free = has_free_twigs(tree.final.outcome.observations.data, selection.fitted)

    def table(fitted: Fitted, share: float) -> pd.DataFrame:
        space = fitted.space
        assert isinstance(space, Tree)
        members, lengths = space.branches(fitted.z).with_shortest_twig(share) if is_free else space.branches(fitted.z)
        return pd.DataFrame({"members": list(map(np.flatnonzero, members.T)), "length": lengths})

    found = {"branches": table(selection.fitted, 0.5).assign(support=np.nan if tree.support is None else tree.support)}
    if copies := tree.replicates:
        tables = (table(each.fitted, (n + 0.5) / len(copies)).assign(replicate=n) for n, each in enumerate(copies))
        found["branch_replicates"] = pd.concat(tables)
    return {name: each[each["members"].map(len) > 0].reset_index(drop=True) for name, each in found.items()}


def _candidates(geometries: Geometries) -> pd.DataFrame:
    euclidean, rows = geometries.candidates[0].scored, []
    assert euclidean
    for each in geometries.candidates:
        row = {"space": each.name, "dim": None, "loss": np.nan, "gain": np.nan, "gain_se": np.nan}
        if each.scored and each.gain:
            row["dim"] = each.scored.model.dim if each.scored.model.space.has_coordinates else None
            row |= {"loss": euclidean.loss - each.gain.nats, "gain": each.gain.nats, "gain_se": each.gain.error}
        is_tied = any(each is other for other in geometries.tied)
        rows.append(row | {"chosen": each is geometries.winner, "ties": is_tied, "skipped": each.skipped})
    return pd.DataFrame(rows).astype({"dim": "Int64", "skipped": "str"})


def _of_asymmetry(found: Asymmetry, items: list[str]) -> dict[str, pd.DataFrame]:
    pairs = found.pairs.iloc[np.sort(stream(0, "asymmetry").permutation(len(found.pairs))[:MOST_POINTS])]
    names = {end: np.array(items, object)[pairs[end]] for end in ("item", "other")}
    biases = pd.DataFrame({"item": items, "bias": found.biases})
    return {"response_biases": biases, "asymmetry": pairs.assign(**names).reset_index(drop=True)}
