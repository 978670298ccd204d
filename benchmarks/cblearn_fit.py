"""Fit one of cblearn's estimators. This script runs in cblearn's own environment, which has no qoe.

usage: python cblearn_fit.py METHOD DIM SEED TRIPLETS.npy RESULT.npz
"""

import sys
import time

import numpy as np
from cblearn import embedding

FOLDS = 5


def main(method: str, dim: int, seed: int, triplets_path: str, result_path: str) -> None:
    triplets = np.load(triplets_path)
    if method in ("LORE", "FORTE", "OENN"):
        import torch  # Here, so that its import is not timed as part of the fit.

        torch.manual_seed(seed)
    options = {"n_init": 1} if method in ("SOE", "Dim-CV") else {}
    if method == "OENN":
        # Its own rule for the width gives a float, on which it crashes from 55 items up.
        options = {"layer_width": int(max(120, 2 * dim * np.log(triplets.max() + 1)))}
    estimator = getattr(embedding, "SOE" if method == "Dim-CV" else method)(dim, random_state=seed, **options)

    started = time.perf_counter()
    if method == "Dim-CV":
        dims = list(range(1, dim + 1))
        found = embedding.estimate_dimensionality_cv(
            estimator,
            triplets,
            test_dimensions=dims,
            n_splits=FOLDS,
            refit=False,
            n_jobs=1,
            random_state=seed,
        )
        estimator.set_params(n_components=found.estimated_dimension)
    z = estimator.fit_transform(triplets)
    np.savez(result_path, z=z, seconds=time.perf_counter() - started)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], sys.argv[5])
