"""Threads and batches are two ways to the same fits. Here the batches, which a GPU uses, run on the CPU."""

import re
from dataclasses import replace

import jax
import numpy as np
import pytest
from helpers import SAMPLES, SMALL, mostly_slow, qoe, rows, settings_of

from qoe_cli.fitting import batch, solve
from qoe_cli.fitting.lookup import look_up, with_lists
from qoe_cli.fitting.loop import STEPS_AT_ONCE
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.runtime import programs
from qoe_cli.fitting.runtime.devices import find_device
from qoe_cli.fitting.runtime.parallel import working_on
from qoe_cli.fitting.solve import Fit
from qoe_cli.fitting.solvers.base import Stopping

FILE = "dataset=file loss=choice dataset.path="
PEOPLE = f"{FILE}{SAMPLES.parents[1]}/docs/example/answers.csv participants=weights participants.spread=0.3"


def problem_of(words):
    chosen = settings_of(words)
    data, people = chosen.read().data, chosen.method.participants
    model = replace(chosen.method.first_model(data, 4), held={}).with_participants(people)
    return Observations(data), model.at_strength(0.005)


def varied_fits(problem, count):
    """They differ in start, weights, mask and length, and in whether they measure the curvature first."""
    (observations, model), fits = problem, []
    for number in range(count):
        rng, trial = np.random.default_rng(number), observations.data.trial
        start = model.params_at(observations.data, rng.normal(size=(observations.data.n_items, model.width)))
        weights = observations.weigh(rng.poisson(1, trial.max() + 1)[trial], trial % 10 == number)
        free = {"z": np.arange(model.width) >= number % 2}
        fits.append(Fit(start, weights, Stopping(3 + 5 * number % 8), free, is_warm=number % 3 == 0))
    return fits


def solutions(problem, fits, in_batches):
    with working_on(find_device("cpu"), in_batches):
        return solve.solve(*problem, fits)


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert (one.status, one.kept_step, one.rank) == (other.status, other.kept_step, other.rank)
        np.testing.assert_allclose(one.curve[:, :2], other.curve[:, :2], rtol=2e-3)
        for name, value in other.params.items():
            np.testing.assert_allclose(one.params[name], value, atol=5e-3)


@pytest.mark.parametrize(
    "words",
    mostly_slow(
        [
            SMALL,
            PEOPLE,
            f"{SMALL} space=quatR",
            f"{FILE}{SAMPLES}/mlds_quads.csv loss.power=auto bias=auto",
            f"{SMALL} regularizer=nuclear",
            f"{SMALL} space=sparse regularizer=l1",
            f"{SMALL} optimizer=adam",
            "dataset.n_items=300 dataset.n_trials=1500",
            f"{FILE}{SAMPLES}/things_trials.csv participants=lapse participants.spread=1",
            f"{FILE}{SAMPLES}/grid_8_choose_2.csv",
        ]
    ),
)
def test_a_batch_that_refills_its_slots_gives_the_fits_of_threads(words, monkeypatch):
    monkeypatch.setattr(batch, "MOST_SLOTS", 3)
    problem = problem_of(words)
    fits = varied_fits(problem, 7)
    assert_same(solutions(problem, fits, True), solutions(problem, fits, False))


def test_a_fit_does_not_depend_on_the_rest_of_its_batch_even_if_that_diverges(monkeypatch):
    monkeypatch.setattr(batch, "MOST_SLOTS", 3)
    problem = problem_of(SMALL)
    fits = varied_fits(problem, 9)
    broken = fits[0]._replace(start={"z": np.full_like(fits[0].start["z"], np.nan)})
    failed, *others = solutions(problem, [broken, *fits[:3:-1]], True)
    assert failed.status == solutions(problem, [broken], False)[0].status == "diverged"
    assert_same(others[::-1], solutions(problem, fits, True)[4:])


@pytest.mark.exhaustive
def test_the_repeats_of_a_sweep_share_batches_and_keep_their_results(monkeypatch):
    sweep, sizes, minimise = f"run {SMALL} dataset.seed=0 regularizer.strength=0.1,1 repeats=2", [], batch.minimise
    qoe(f"{sweep} out=threads")
    monkeypatch.setattr(batch, "minimise", lambda *given: sizes.append(len(given[1])) or minimise(*given))
    with working_on(find_device("cpu"), in_batches=True):
        qoe(sweep)
    assert sizes == [4, 4]
    np.testing.assert_allclose(rows().test_error, rows("threads").test_error, atol=0.005)


@pytest.mark.parametrize("in_batches", [True, False])
@pytest.mark.exhaustive
def test_only_threads_scatter_the_gradient_of_each_comparison(in_batches, monkeypatch):
    traced, load = [], programs.load_or_compile
    monkeypatch.setattr(programs, "load_or_compile", lambda *given: traced.append(given[2]()) or load(*given))
    # A size that no other test compiles.
    problem = problem_of(f"{SMALL} dataset.n_items=21")
    solutions(problem, varied_fits(problem, 2), in_batches)
    text = "".join(each.as_text() for each in traced)
    shapes = re.findall(r'stablehlo.scatter".*?}\) : (\(.*?\))', text, re.DOTALL)
    assert shapes and (max(map(int, re.findall(r"\d+", " ".join(shapes)))) > STEPS_AT_ONCE) != in_batches


@pytest.mark.parametrize("seed", range(3))
def test_lists_give_the_gradient_of_a_look_up(seed):
    rng = np.random.default_rng(seed)
    index, factors = (rng.zipf(1.3, 3000) % 50).astype(np.int32), rng.normal(size=3000)
    gradient = jax.grad(lambda values: look_up(values, with_lists(index, 60)) @ factors)(np.zeros(60, np.float32))
    np.testing.assert_allclose(gradient, np.bincount(index, factors, 60), atol=1e-4)


def test_a_table_per_person_gives_the_fit_of_gathered_rows(monkeypatch):
    problem = problem_of(PEOPLE)
    assert solve._layout(*problem, stops_early=False).table
    by_table = solutions(problem, varied_fits(problem, 2), False)
    monkeypatch.setattr(solve, "wants_table", lambda *_: False)
    problem = problem_of(PEOPLE)
    assert_same(solutions(problem, varied_fits(problem, 2), False), by_table)
