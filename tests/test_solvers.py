"""Each solver against an independent answer, on one small problem."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from qoe_cli.catalog.registry import component
from qoe_cli.fitting.model import Method
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solve import Fit, solve
from qoe_cli.fitting.solvers.base import Stopping
from qoe_cli.fitting.solvers.proximal import Accelerated, Plain

DATA = component("dataset", "synthetic", n_items=20, n_trials=500, true_rank=2).load()
START = np.random.default_rng(0).normal(size=(20, 6)) * [2, 2, 1, 1, 0.1, 0.01]


def solution(regularizer, solver, steps, strength=0.05, free=None):
    # The paper's form of a penalty has no factor for the number of items.
    options = {} if regularizer == "l2" else {"solver": "plain"}
    penalty = component("regularizer", regularizer, **options)
    method = Method(component("space", "euclidean"), component("loss", "logistic"), penalty, solver)
    observations, model = Observations(DATA), method.first_model(DATA, 6).at_strength(strength)
    return solve(observations, model, [Fit({"z": START}, observations.weigh(), Stopping(steps), free)])[0]


def test_lbfgs_reaches_scipys_optimum():
    def objective(flat):
        distances = cdist(*[flat.reshape(START.shape)] * 2)
        i, j, k, m = DATA.pairs.T
        return np.logaddexp(0, 1 + distances[i, j] - distances[k, m]).mean() + flat @ flat / len(DATA)

    ours = solution("l2", component("optimizer", "lbfgs"), steps=300, strength=1)
    assert objective(ours.z.ravel()) == pytest.approx(minimize(objective, START.ravel(), method="BFGS").fun, rel=1e-4)


@pytest.mark.exhaustive
def test_the_accelerated_solver_reaches_the_optimum_of_many_plain_steps():
    fast, slow = solution("nuclear", Accelerated(), 200, 0.01), solution("nuclear", Plain(curvature=0.5), 20_000, 0.01)
    assert fast.score.objective == pytest.approx(slow.score.objective, rel=1e-4) and fast.rank == slow.rank
    assert slow.curve[200, 0] > 1.05 * fast.score.objective


@pytest.mark.parametrize("solver", [component("optimizer", "lbfgs"), component("optimizer", "adam"), Accelerated()])
def test_fixed_parameters_stay_where_they_are(solver):
    found = solution("l2", solver, steps=20, free={"z": (np.arange(20) >= 5)[:, None]})
    np.testing.assert_array_equal(found.z[:5], START[:5].astype(np.float32))
    assert (np.abs(found.z - START)[5:].max(axis=1) > 0.01).all()


@pytest.mark.parametrize("regularizer", ["lore", "nuclear"])
def test_plain_steps_never_raise_the_objective_at_a_safe_size(regularizer):
    objective = solution(regularizer, Plain(curvature=2.0), steps=200).curve[:, 0]
    assert np.diff(objective).max() < 1e-5 and objective[-1] < 0.8 * objective[0]


def test_nuclear_step_matches_numpy():
    z, gradient = START, np.zeros_like(START)
    for anchor, near, _, far in DATA.pairs:
        to_near, to_far = z[anchor] - z[near], z[anchor] - z[far]
        n, f = np.linalg.norm(to_near), np.linalg.norm(to_far)
        weight = 1 / (1 + np.exp(f - n - 1)) / len(DATA)
        gradient[[anchor, near, far]] += weight * np.array([to_near / n - to_far / f, -to_near / n, to_far / f])
    left, values, right = np.linalg.svd(z - gradient / 0.5, full_matrices=False)
    found = solution("nuclear", Plain(curvature=0.5), steps=1)
    np.testing.assert_allclose(found.z, (left * np.maximum(values - 0.05 / 0.5, 0)) @ right, atol=1e-4)
    assert found.rank == 5
