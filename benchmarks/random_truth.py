"""What qoe reports of studies that were drawn at random, overall and by each factor."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from benchmarks import random_studies
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import SIGNIFICANT

MEASURES = ["covered", "width", "wrong_dim", "no_structure", "false_structure", "false_groups", "false_flags"]
MEASURES += ["false_geometry", "true_geometry"]


def measured(study: random_studies.Drawn, run: StoredRun) -> dict[str, Any]:
    """Each measure is left out where the study cannot show it."""
    row, levels = run.row, study.levels
    found: dict[str, Any] = {"false_structure": bool(row["has_structure"])}
    if levels.get("structure", True):
        found = {"no_structure": not row["has_structure"] or bool(row["obstacle"])}
    if levels.get("structure", True) and "replicates" in run.tables:
        pairs = run.intervals()
        truth = squareform(study.truth.distances)[pairs.item.astype(int), pairs.other.astype(int)]
        found |= {
            "covered": ((pairs.low <= truth) & (truth <= pairs.high)).mean(),
            "width": (pairs.high - pairs.low).mean(),
        }
        if (geometry := levels.get("geometry", "euclidean")) == "euclidean":
            found |= {"wrong_dim": is_flatly_wrong(row, study.points), "false_geometry": row["space"] != geometry}
        else:
            found["true_geometry"] = row["space"] == geometry.removeprefix("uneven_")
    if levels.get("groups") == "alike":
        found["false_groups"] = row["group_p"] is not None and row["group_p"] < SIGNIFICANT
    if levels.get("structure", True) and (people := run.tables.get("participants")) is not None:
        is_flagged = people.stands_out | (people.verdict == "unusual")
        found["false_flags"] = (is_flagged & ~people.participant.isin(study.dishonest)).any()
    return found


def is_flatly_wrong(row: dict[str, Any], points: np.ndarray) -> bool:
    """Whether the finding rules out the true dimension. It does not if it says that so weak an axis could be missed."""
    spreads, low, high = np.linalg.svd(points - points.mean(axis=0), compute_uv=False), row["dim_low"], row["dim_high"]
    if low is None or (low <= len(spreads) and (high is None or len(spreads) <= high)):
        return False
    if low > len(spreads) or row["weakest_axis"] is None:
        return True
    return bool(spreads[high] / np.sqrt(np.mean(spreads[: row["dim"]] ** 2)) >= row["weakest_axis"])


def by_factor(studies: pd.DataFrame) -> pd.DataFrame:
    """`studies` has a row for each, with its levels and its measures."""
    measures = studies.reindex(columns=MEASURES).astype(float)
    rows = [{"factor": "all", "level": "", "studies": len(studies), **measures.mean()}]
    for factor in random_studies.FACTORS:
        for level, own in measures.groupby(studies[factor].dropna().map(str).str.removesuffix(".0")):
            rows.append({"factor": factor, "level": level, "studies": len(own), **own.mean()})
    return pd.DataFrame(rows)
