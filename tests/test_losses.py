"""Laws that every loss in conf/ obeys, in every space, and the fast path against plain NumPy."""

import jax
import numpy as np
import pytest
from helpers import LOSSES, SAMPLES, SPACES, mostly_slow, read
from scipy.stats import norm

from qoe_cli.catalog.registry import component
from qoe_cli.data import tasks
from qoe_cli.fitting import engines, packing
from qoe_cli.fitting.objective import Chunk, Objective
from qoe_cli.fitting.observations import Observations, PackedStudy, Richest
from qoe_cli.fitting.solve import Fit, solved
from qoe_cli.regularizers.l2 import L2
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.spaces.pairs import AllPairs

every_loss = pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
FORMULAS = {
    "gnmds1": lambda n, f: np.maximum(0, 1 + n - f),
    "gnmds2": lambda n, f: np.maximum(0, 1 + n - f) ** 2,
    "soe": lambda n, f: np.maximum(0, 1 + n - f) ** 2,
    "ckl": lambda n, f: -np.log((0.1 + f**2) / (0.2 + n**2 + f**2)),
    "ste": lambda n, f: np.logaddexp(0, n**2 - f**2),
    "tste": lambda n, f: -np.log((1 + n**2 / 7) ** -4 / ((1 + n**2 / 7) ** -4 + (1 + f**2 / 7) ** -4)),
    "probit": lambda n, f: -norm.logcdf(f - n),
    "choice": lambda n, f: -np.log(0.97 / (1 + np.exp(n - f)) + 0.015),
    "logistic": lambda n, f: np.logaddexp(0, 1 + n - f),
}
TABLE, ROWS = packing.Layout(table=True), packing.Layout(table=False)
# Few items, so that comparisons repeat and the table has some to merge.
DATA = component("dataset", "synthetic", n_items=9, n_trials=300, noise=0.5).load()


def gradient(space, loss, z, comparisons, data=DATA):
    weights, params = comparisons.totals(data.votes / data.n_votes), {"z": z} | loss.parameters()
    chunks, free = Chunk(comparisons.blocks, weights, weights), jax.tree.map(np.ones_like, params)
    score, gradients = jax.jit(Objective(space, loss, L2(), 0.0, chunks, free, 0).gradient)(params)
    return score, gradients["z"]


def rows_in_chunks():
    return packing.arrange(DATA, np.arange(len(DATA)), (3, 128), ROWS)


@every_loss
def test_transform_keeps_rising_through_negative_squares(loss):
    assert (np.diff(loss.transform(np.linspace(-30, 30, 601))) > 0).all()


@every_loss
def test_a_wrong_order_costs_more(loss):
    small, large = loss.transform(np.array([[0.5], [3.0]]))
    assert 0 <= loss.compare(small, large) < loss.compare(small, small) < loss.compare(large, small)


@pytest.mark.parametrize("space", mostly_slow(SPACES.values(), 4), ids=SPACES)
def test_gradients_are_finite_at_coincident_points(space):
    def total(z):
        squares = space.squared(z, AllPairs())
        return sum(
            loss.compare(loss.transform(squares), loss.transform(squares.T)[::-1]).sum() for loss in LOSSES.values()
        )

    gradients = jax.jit(jax.grad(total))
    for place in (0.0, 0.7, 40.0):
        assert np.isfinite(gradients(np.full((4, space.width(space.fixed_dim or 8)), place))).all()


@pytest.mark.parametrize("name", FORMULAS)
def test_fast_path_matches_the_formula_and_its_finite_differences(name):
    z, direction = np.random.default_rng(0).normal(size=(2, DATA.n_items, 8))

    def reference(z):
        i, j, k, m = DATA.pairs.T
        return FORMULAS[name](np.linalg.norm(z[i] - z[j], axis=1), np.linalg.norm(z[k] - z[m], axis=1)).mean()

    comparisons = packing.pack(DATA, TABLE)
    assert isinstance(comparisons.blocks.engine, engines.Table)
    score, gradients = gradient(SPACES["euclidean"], LOSSES[name], z, comparisons)
    assert score.objective == pytest.approx(reference(z), rel=1e-5)
    slope = (reference(z + 1e-6 * direction) - reference(z - 1e-6 * direction)) / 2e-6
    assert np.vdot(gradients, direction) == pytest.approx(slope, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize(("name", "loss"), mostly_slow(zip(SPACES, [*LOSSES] * 3, strict=False), 4))
def test_table_and_rows_give_the_same_loss_and_gradient(name, loss):
    space = SPACES[name]
    z = np.random.default_rng(0).normal(size=(DATA.n_items, space.width(space.fixed_dim or 8)))
    table, rows = (gradient(space, LOSSES[loss], z, each) for each in (packing.pack(DATA, TABLE), rows_in_chunks()))
    np.testing.assert_allclose(table[0], rows[0], rtol=1e-4)
    np.testing.assert_allclose(table[1], rows[1], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", mostly_slow(list(SPACES)[::3], 2))
def test_a_list_of_distinct_pairs_gives_the_loss_and_gradient_of_rows(name):
    rng = np.random.default_rng(0)
    # Each of 300 anchors has five options, and every two of them are compared.
    options = np.array([rng.choice(299, 5, replace=False) for _ in range(300)])
    anchor = np.arange(300)[:, None]
    near, far = ((anchor + 1 + options[:, each]) % 300 for each in np.triu_indices(5, 1))
    rows = np.stack(np.broadcast_arrays(anchor, near, far), axis=-1).reshape(-1, 3)
    data = tasks.judgments(list(map(str, range(300))), tasks.triplets(rows))
    listed, gathered = packing.pack(data, ROWS), packing.arrange(data, np.arange(3000), (2, 1500), ROWS)
    assert isinstance(listed.blocks.engine, engines.Table) and isinstance(gathered.blocks.engine, engines.Rows)
    z = rng.normal(size=(300, SPACES[name].width(SPACES[name].fixed_dim or 8)))
    ours, theirs = (gradient(SPACES[name], LOSSES["tste"], z, each, data) for each in (listed, gathered))
    np.testing.assert_allclose(ours[0], theirs[0], rtol=1e-4)
    np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-3, atol=1e-6)


def test_engine_is_chosen_from_the_sizes():
    assert engines.prefers_table(100**2, 133_000, 16)
    assert not engines.prefers_table(50_000**2, 5_000_000, 16)


def test_a_screen_scores_the_same_from_its_options_as_from_its_comparisons():
    data = read(SAMPLES / "grid_8_choose_2.csv")
    observations, is_held = Observations(data, PackedStudy(data, richest=Richest())), data.trial % 3 == 0
    model = likelihood_model(observations, SPACES["euclidean"], 2)
    start = model.params_at(data, np.random.default_rng(0).normal(size=(data.n_items, 2)))
    [found] = solved(observations, model, [Fit(start, observations.weigh(1.0, is_held), model.roughly)])
    assert [layout.screens for layout, _ in observations.study._packed] == [True]
    side = found.fitted.predict(data.take(is_held))
    assert found.held_out_nats == pytest.approx(side.losses(found.fitted.loss) @ side.data.votes, rel=1e-3)
