"""What to call an axis in a finding."""

import numpy as np

from qoe_cli.report.projection import axes_of
from qoe_cli.results.features import single_features
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import SIGNIFICANT

# A feature names an axis if it has this share of the variance along it.
EXPLAINED = 0.7


def axis_names(run: StoredRun) -> list[str]:
    """For each axis, "size (axis 1)" if a feature explains it better than any would by chance, and else "axis 1"."""
    from scipy.special import betainc

    run = run.placed
    points = axes_of(run)
    names = [f"axis {axis + 1}" for axis in range(max(points.shape[1], run.z.shape[1]))]
    # A map that was fitted with the features would follow them whatever the answers were.
    if "features" not in run.tables or run.row["feature_share"]:
        return names
    features = single_features(run.tables["features"])
    features = features.loc[:, (features.count() > 2) & (features.nunique() > 1)]
    if features.empty:
        return names
    shares = np.array(
        [features.corrwith(features.index.to_series().map(dict(enumerate(axis)))) ** 2 for axis in points.T]
    )
    p = betainc((features.count().to_numpy() - 2) / 2, 0.5, 1 - shares.clip(0, 1)) * shares.size
    for axis, feature in enumerate(np.nan_to_num(shares).argmax(axis=1)):
        is_own = np.nanargmax(shares[:, feature]) == axis
        if is_own and shares[axis, feature] >= EXPLAINED and p[axis, feature] < SIGNIFICANT:
            names[axis] = f"{features.columns[feature]} ({names[axis]})"
    return names
