"""Whether qoe finds the geometry of a simulated study, and how good its trees are."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

from benchmarks.random_studies import Drawn
from qoe_cli.results.run import StoredRun
from qoe_cli.spaces.branches import Branches, neighbour_joining

SURE = 0.95  # the support of a branch
STUDY = {"items": 24, "noise": 0.15, "answers": "many", "dim": 2}
TASKS = {
    "triplets": {"task": "triplets", "questions": "own", "people": 20, "trials": 100},
    "ratings": {"task": "ratings", "questions": "own", "people": 16, "scale use": "varied"},
}
TRUTHS: dict[str, dict[str, Any]] = {
    "city-block plane": {"geometry": "cityblock"},
    "city-block plane, weights": {"geometry": "cityblock", "weights": True},
    "sphere": {"geometry": "sphere"},
    "circle": {"geometry": "sphere", "dim": 1},
    "tree": {"geometry": "tree"},
    "uneven tree": {"geometry": "uneven_tree"},
    "clusters": {"geometry": "clusters"},
    "plane": {},
    "three dimensions": {"dim": 3},
    "plane, noise on ratios": {"noise law": "on ratios"},
    "plane, guessers": {"guessers": True},
    "plane, weights": {"weights": True},
}
KINDS = {f"{truth}; {task}": STUDY | TASKS[task] | TRUTHS[truth] for truth in TRUTHS for task in TASKS}


def of_tree(study: Drawn, run: StoredRun) -> dict[str, float]:
    """The root mean square error of its distances, beside those of two usual methods on the mean ratings."""
    tree, truth = run.tree(), study.truth
    true_splits = Branches(truth.points[np.array(tree.items, int)] > 0, np.zeros(0)).splits
    is_true, is_sure = (
        np.array([split in true_splits for split in tree.branches.splits]),
        tree.support >= SURE,
    )
    found = {"sure_branches": is_sure.sum(), "sure_and_true": (is_sure & is_true).sum()}
    if study.levels["task"] != "ratings":
        return found
    order, means = np.argsort(np.array(tree.items, int)), _mean_dissimilarities(study.answers)
    members, lengths = neighbour_joining(squareform(means))
    estimates = {
        "tree_error": squareform(tree.branches.distances()[order][:, order], checks=False),
        "average_linkage_error": cophenet(linkage(means, "average")),
        "neighbour_joining_error": squareform(Branches(members, lengths).distances(), checks=False),
    }
    # A rating has no zero or unit, so each method gets its best linear function.
    return found | {
        name: np.sqrt(np.polyfit(each, truth.distances, 1, full=True)[1][0] / len(each))
        for name, each in estimates.items()
    }


def _mean_dissimilarities(ratings: pd.DataFrame) -> np.ndarray:
    """Each rater's are standardized first, as a careful user would."""
    ratings = ratings.reset_index(drop=True)
    own = ratings.similarity.groupby(ratings.participant)
    standard = (own.transform("mean") - ratings.similarity) / own.transform("std")
    means = standard.groupby([ratings.item1, ratings.item2]).mean().unstack().reindex(columns=range(STUDY["items"]))  # type: ignore[call-overload]
    values = means.fillna(0).to_numpy()[np.triu_indices(means.shape[1], 1)]
    return values - values.min() + 1
