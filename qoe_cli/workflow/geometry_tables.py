"""The tables of a run's geometry: the candidates, the tree, and what no geometry can hold."""

import numpy as np
import pandas as pd

from qoe_cli.fitting.model import Fitted
from qoe_cli.inference.asymmetry import Asymmetry
from qoe_cli.inference.trees import branch_support
from qoe_cli.selection.moves.geometry import Geometries
from qoe_cli.spaces.branches import Branches
from qoe_cli.spaces.tree import Tree
from qoe_cli.support.randomness import stream
from qoe_cli.workflow.analysis import Analysis
from qoe_cli.workflow.tables import MOST_POINTS

# Where the answers leave the twigs' common length free, the shortest twig is taken to be this share of the mean inner
# branch, and the resamples spread it from 0 to 1. It is under a half since 0 is a likely truth, and must be covered.
USUAL_TWIG = 0.25


def of_map(analysis: Analysis) -> dict[str, pd.DataFrame]:
    found = of_tree(analysis) | (_of_asymmetry(analysis.asymmetry, analysis.data.items) if analysis.asymmetry else {})
    geometries = analysis.final.outcome.geometries
    return found | ({"geometries": _candidates(geometries)} if geometries else {})


def of_tree(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """A branch lists the numbers of the items on one side of it."""
    if not (tree := analysis.tree):
        return {}

    def branches(fitted: Fitted, share: float) -> Branches:
        space = fitted.space
        assert isinstance(space, Tree)
        return space.branches(fitted.z).with_shortest_twig(share) if tree.has_free_twigs else space.branches(fitted.z)

    own, solutions = branches(tree.fitted, USUAL_TWIG), tree.replicates or []
    copies = [branches(each.fitted, (number + 0.5) / len(solutions)) for number, each in enumerate(solutions)]
    support = branch_support(own, copies, tree.misfit.widening if tree.misfit else 1.0) if copies else np.nan
    found = {"branches": _table(own).assign(support=support)}
    if copies and analysis.final.outcome.is_a_tree:
        found["branch_replicates"] = pd.concat(_table(each).assign(replicate=n) for n, each in enumerate(copies))
    return {name: each[each["members"].map(len) > 0].reset_index(drop=True) for name, each in found.items()}


def _table(branches: Branches) -> pd.DataFrame:
    return pd.DataFrame({"members": list(map(np.flatnonzero, branches.members.T)), "length": branches.lengths})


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
