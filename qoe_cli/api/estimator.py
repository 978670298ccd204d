"""qoe as a scikit-learn estimator, on arrays of item numbers."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, check_random_state

from qoe_cli.api import functions
from qoe_cli.data.files.roles.triplets import triplet_rows
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError

SEEDS = 2**31


class OrdinalEmbedding(BaseEstimator):
    """Coordinates for items, from rows of (anchor, near, far) indices that count from 0.

    `n_components` is `qoe run`'s `dim`, and may be "auto". `space`, `loss`, `regularizer` and `restarts` are its keys
    of those names, where None is the default for your own data. `keys` are any others, with __ for a dot.
    `random_state` is a seed, a RandomState, or None for NumPy's global one.
    Nothing is held out for testing: use `cross_val_score` for that.

    A DataFrame's columns are found by their names. Where `y` is given, it says of each row whether the second item
    is indeed the nearer (true or 1) or not (false, 0 or -1), and `predict` answers in the same coding.

    After `fit`, `embedding_` has one row for each index up to the highest, and `run_` is the whole `Run`.
    An item that was in no triplet is placed by its features, or without any at the mean of the others.
    """

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        space: str | None = None,
        loss: str | None = None,
        regularizer: str | None = None,
        restarts: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        **keys: Any,
    ) -> None:
        self.n_components = n_components
        self.space = space
        self.loss = loss
        self.regularizer = regularizer
        self.restarts = restarts
        self.random_state = random_state
        self._keys = keys

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._keys

    def set_params(self, **params: Any) -> Self:
        # scikit-learn's own method would take loss__tail for a parameter of a nested estimator.
        named = super().get_params(deep=False)
        self._keys = self._keys | {key: value for key, value in params.items() if key not in named}
        return super().set_params(**{key: value for key, value in params.items() if key in named})

    def fit(self, X: npt.ArrayLike, y: npt.ArrayLike | None = None, features: npt.ArrayLike | None = None) -> Self:
        """`features` has a row for each item index. With them, `transform` can place further items."""
        if "dim" in self._keys:
            raise InputError("OrdinalEmbedding takes the dimension as n_components, not as dim.")
        named = {key: value for key, value in super().get_params(deep=False).items() if value is not None}
        state = named.pop("random_state", None)
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(SEEDS)
        keys = {"dim": named.pop("n_components", None), "split__ratio": 0, "seed": seed % SEEDS} | named | self._keys
        if features is not None:
            keys = {"embedding": "linear", "dataset__features": features} | keys
        keys = ({"dataset__first_id": 0} if "dataset__features" in keys else {}) | keys
        frame = pd.DataFrame(_triplets(X, y, says_which=y is None), columns=["anchor", "near", "far"])
        self.run_, self.n_features_in_ = functions.fit(frame, **keys), 3
        answers = np.asarray([True] if y is None else y)
        self.classes_ = np.array([-1 if (answers == -1).any() else 0, 1]).astype(answers.dtype)
        self._seen, self._z = np.array(self.run_.items, int), self.run_.z
        coordinates = self.run_.coordinates().pipe(lambda table: table.fillna(table.mean())).to_numpy()
        if keys.get("embedding") == "linear" and "dataset__features" in keys:
            placed = self.run_.transform(keys["dataset__features"]).filter(regex=r"^x\d+$")
            placed = placed[placed.index.str.isdecimal()].rename(index=int)
            z = pd.DataFrame(self._z, self._seen, placed.columns).combine_first(placed)[placed.columns].sort_index()
            self._seen, self._z = z.index.to_numpy(), z.to_numpy()
            coordinates = np.column_stack(list(self.run_.space.points(self._z).values()))
        self.embedding_ = np.tile(coordinates.mean(axis=0), (self._seen.max() + 1, 1))
        self.embedding_[self._seen] = coordinates
        return self

    def fit_transform(
        self, X: npt.ArrayLike, y: npt.ArrayLike | None = None, features: npt.ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, y, features).embedding_

    @available_if(
        lambda self: (
            "placement" in self.run_.tables if hasattr(self, "run_") else self._keys.get("embedding") == "linear"
        )
    )
    def transform(self, features: npt.ArrayLike) -> np.ndarray:
        """Rows like those of `embedding_` for unseen items, from their features. `run_.transform` adds intervals."""
        check_is_fitted(self)
        z = self.run_.transform(features).filter(regex=r"^x\d+$").to_numpy()
        return z if self.run_.space.needs_levels else np.column_stack(list(self.run_.space.points(z).values()))

    def predict(self, X: npt.ArrayLike) -> np.ndarray:
        """For each row, whether its second item is nearer to the first than its third is."""
        check_is_fitted(self)
        is_nearer = self._margins(_triplets(X, None, says_which=False)) > 0
        return self.classes_[is_nearer.astype(int)]

    def score(self, X: npt.ArrayLike, y: npt.ArrayLike | None = None) -> float:
        """The share of triplets that the embedding gets right. A tie counts half."""
        check_is_fitted(self)
        return float(np.mean((1 + np.sign(self._margins(_triplets(X, y, says_which=y is None)))) / 2))

    def _margins(self, triplets: np.ndarray) -> np.ndarray:
        z, is_unseen = self._z, ~np.isin(triplets, self._seen)
        if is_unseen.any():
            z = np.vstack([z, z.mean(axis=0)])
        anchor, near, far = np.where(is_unseen, len(z) - 1, np.searchsorted(self._seen, triplets)).T
        return self.run_.space.between(z, anchor, far) - self.run_.space.between(z, anchor, near)


def _triplets(X: npt.ArrayLike, y: npt.ArrayLike | None, says_which: bool) -> np.ndarray:
    rows = X if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] == 3 else triplet_rows(X, {}, says_which)
    numbers = rows if rows.dtype.kind in "iuf" else pd.to_numeric(rows.ravel(), errors="coerce").reshape(rows.shape)
    if not len(rows) or not ((numbers >= 0) & (numbers % 1 == 0)).all():
        raise InputError("X must hold rows of three item indices, which count from 0. For names, use qoe_cli.fit.")
    limits.enforce(numbers.max() + 1, limits.ITEMS, "items")
    triplets = numbers.astype(int)
    if y is None:
        return triplets
    answers = np.asarray(y)
    if answers.shape != (len(rows),) or not any(np.isin(answers, (no, 1)).all() for no in (0, -1)):
        raise InputError("y must have one answer for each row: true or 1, and either false, 0 or -1.")
    return np.where((answers == 1)[:, None], triplets, triplets[:, [0, 2, 1]])
