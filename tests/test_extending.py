"""A user's own YAML and classes, from outside the package: the examples of docs/extending.md."""

import json
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, SMALL, qoe, refusal, rows, run, settings_of, start
from scipy.spatial.distance import cdist

import qoe_cli
from benchmarks import geometry_truth, random_studies
from qoe_cli.arrays import namespace
from qoe_cli.catalog.registry import choices, component
from qoe_cli.losses.ste import Ste
from qoe_cli.results import store
from qoe_cli.support.randomness import stream

PAGE = (ROOT / "docs" / "extending.md").read_text(encoding="utf-8")
OWN = f"--config-dir lab {SMALL} dataset.seed=0 dataset.noise=0.5 split.ratio=0 split.validation=0"
DATA = settings_of(f"{SMALL} dataset.seed=0 dataset.noise=0.5").dataset.load()


@pytest.fixture(autouse=True)
def lab(in_empty_folder):
    for name, text in re.findall(r"`(lab/[\w/.]+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        write(name, text)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def mean_loss(z, transform):
    squares = transform(cdist(z, z, "sqeuclidean"))
    i, j, k, m = DATA.pairs.T
    return np.logaddexp(0, squares[i, j] - squares[k, m]).mean()


def gradients(z, transform=lambda squares: squares):
    nudges = 1e-6 * np.eye(z.size).reshape(-1, *z.shape)
    rises = [mean_loss(z + nudge, transform) - mean_loss(z - nudge, transform) for nudge in nudges]
    return np.reshape(rises, z.shape) / 2e-6


@pytest.mark.exhaustive
def test_the_pages_commands_run():
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines():
        qoe(line.removeprefix("qoe "))
    stored = rows()
    assert len(stored) == 4 and stored.test_error.max() < 0.15 and set(stored.experiment) == {"pilot"}
    assert set(stored.optimizer) == {"lbfgs", "descent", "proximal"}
    assert "box" in qoe("table").out
    again = qoe_cli.load().row
    qoe(again["command"].removeprefix("qoe "), "out=again")
    assert list(rows("again").run_id) == [again["run_id"]]


def test_a_loss_ends_where_its_formula_is_flat():
    z = run(f"{OWN} loss=cauchy loss.width=2 regularizer.strength=3").z
    penalty = 2 * 3 * z / len(DATA)
    by_width = {width: gradients(z, lambda squares, w=width: np.log1p(squares / w**2)) + penalty for width in (1, 2)}
    assert np.linalg.norm(by_width[2]) < 0.02 * np.linalg.norm(penalty) < 0.2 * np.linalg.norm(by_width[1])


def test_a_spaces_constraint_holds_and_binds():
    z = run(f"{OWN} space=box space.side=0.5 loss=ste regularizer=none").z
    at_wall = np.abs(z) == 0.25
    assert np.abs(z).max() == 0.25 and at_wall.mean() > 0.3 and (gradients(z) * z)[at_wall].max() < 1e-5
    assert "has a constraint" in refusal(f"run {OWN} space=box optimizer=lbfgs")


def test_a_regularizer_meets_the_conditions_of_its_minimum():
    found = run(f"{OWN} loss=ste regularizer=lasso regularizer.strength=0.003")
    z, gradient = found.z, gradients(found.z)
    assert 0.2 < (z == 0).mean() < 0.95 and found.row["regularizer"] == "lasso"
    np.testing.assert_allclose(gradient[z != 0], -0.003 * np.sign(z[z != 0]), atol=6e-4)
    assert np.abs(gradient[z == 0]).max() < 0.0036


def test_a_solver_takes_exactly_its_steps():
    found = run(f"{OWN} loss=ste regularizer=none optimizer=descent optimizer.steps=3")
    z = component("space", "euclidean").start(stream(0, "start", 0), 20, 8)
    for _ in range(3):
        z = z - 5 * gradients(z)
    np.testing.assert_allclose(cdist(found.z, found.z), cdist(z, z), atol=1e-4)
    assert (found.row["steps"], found.row["optimizer"]) == (3, "descent")


@dataclass(frozen=True)
class Guessing(Ste):
    """A softmax over the whole answer, and a share of guesses that is fitted."""

    share: float = 0.5

    def parameters(self):
        return {"logit": np.zeros(())}

    def fitted(self, params):
        return replace(self, share=1 / (1 + namespace(params["logit"]).exp(-params["logit"])))

    def of_answers(self, near, far, answers):
        xp = namespace(near)
        chosen = 1 / (1 + answers.by_answer(answers.by_choice(xp.exp(xp.minimum(near - far, 30)))))
        return -xp.log((1 - self.share) * chosen + self.share * xp.exp(answers.log_chance))


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
@pytest.mark.exhaustive
def test_a_loss_can_score_whole_answers_and_have_parameters(solver):
    write("lab/loss/guessing.yaml", f"_target_: {__name__}.Guessing")
    rng = np.random.default_rng(0)
    shown, points = np.array([rng.choice(12, 3, replace=False) for _ in range(3000)]), rng.normal(size=(12, 2))
    apart = cdist(points, points)[shown[:, [1, 2, 0]], shown[:, [2, 0, 1]]]
    odd = np.where(rng.random(3000) < 0.3, rng.integers(3, size=3000), apart.argmin(axis=1))
    table = np.column_stack([shown, shown[np.arange(3000), odd]])
    keys = {"loss": "guessing", "optimizer": solver, "regularizer__strength": 0.01, "dataset__answer": "item"}
    found = qoe_cli.fit(table, layout="a_b_c_odd", config_dir="lab", **keys)
    # With 30% of guesses, no model does better than this per answer, and an answer is two comparisons.
    entropy = -(0.8 * np.log(0.8) + 0.2 * np.log(0.1))
    assert 2 * found.row["test_loss"] == pytest.approx(entropy, abs=0.09) and found.row["n_params"] == 12 * 8 + 1


def test_loading_imports_nothing_that_a_stored_file_names():
    found = run(f"{OWN} space=box regularizer=none bootstrap=2")
    write("trap.py", "open('sprung', 'w')")
    config = json.dumps(found.config | {"space._target_": "trap.Box"})
    store.save(qoe_cli.Run(found.row | {"config": config}, found.tables), Path("tampered"))
    for words in ("", "--config-dir lab"):
        process = start(f"neighbors 3 --out tampered {words}")
        assert process.communicate()[0].count("\n") == 5
    assert not Path("sprung").exists() and "trap" not in sys.modules

    np.testing.assert_allclose(found.distances(), cdist(found.z, found.z), atol=1e-6)
    assert "--config-dir" in refusal("export --to tables")
    qoe("export --to tables --config-dir lab")
    assert len(qoe_cli.load(config_dir="lab").intervals()) == 190


def test_a_users_file_takes_the_place_of_a_built_in_one():
    write("lab/loss/tste.yaml", "defaults: [cauchy, _self_]\nwidth: 1e-1")
    write("lab/config.yaml", "of: another program")
    assert "loss=tste\nloss._target_=cauchy.Cauchy\nloss.width=0.1" in qoe("run --config-dir lab --cfg job").out


def test_a_glob_sweeps_a_group():
    jobs = qoe("run --config-dir lab --cfg job", "loss=glob(*,exclude=soe)").out
    assert set(re.findall("^loss=(.*)", jobs, re.MULTILINE)) == {*choices("loss"), "cauchy"} - {"soe"}


@pytest.mark.exhaustive
def test_own_classes_reach_a_launchers_workers():
    process = start(f"run {OWN} loss=cauchy regularizer=none seed=0,1 hydra/launcher=submitit_local")
    assert process.communicate() and process.returncode == 0
    assert list(rows().loss) == ["cauchy"] * 2 and not Path("multirun").exists()


@pytest.mark.parametrize(
    ("group", "text", "message"),
    [
        ("experiment", "dim: 2", "# @package _global_"),
        ("experiment", "# @package _global_\ndimm: 2", "unknown key dimm. Did you mean dim?"),
        ("experiment", "# @package _global_\nloss: ste", "override /loss"),
        ("experiment", "# @package _global_\nloss: {alfa: 1}", "Did you mean alpha?"),
        ("experiment", "# @package _global_\nsweep: {dim: [2, 4]}", "as they are typed"),
        ("experiment", "# @package _global_\nhydra: {run: {dir: x}}", "does not honour hydra.run.dir"),
        ("experiment", "# @package _global_\nhydra: {sweeper: {params: {dim: '2,4'}}}", "hydra.sweeper.params"),
        ("loss", "width: [", "Cannot compose"),
        ("loss", "width: 1", "must name its class"),
        ("loss", "_target_: nowhere.Loss", "No module named 'nowhere'"),
        ("loss", "_target_: box.Box", "derives from qoe_cli.losses.base.Loss"),
        ("loss", "_target_: cauchy.Cauchy", "loss.width has no value"),
    ],
)
def test_a_faulty_file_gets_a_message(group, text, message):
    write(f"lab/{group}/faulty.yaml", text)
    assert message in refusal(f"run --config-dir lab {group}=faulty")


@pytest.mark.exhaustive
def test_a_users_geometry_finds_peoples_weights_and_has_intervals():
    study = random_studies.drawn(3, **geometry_truth.KINDS["city-block plane, weights; ratings"])
    study.answers.to_csv("ratings.csv", index=False)
    qoe("analyze ratings.csv --config-dir lab space=minkowski dim=2 bootstrap=20 split_halves=0 split.ratio=0")
    found = qoe_cli.load(config_dir="lab")
    assert found.row["participants_supported"] == "weights" and found.space.exponent < 1.25
    assert found.intervals().eval("high - low").min() > 0.01


def test_a_space_whose_axes_ignore_peoples_weights_is_refused():
    source = Path("lab/minkowski.py").read_text()
    formula = re.search(r"return pairs\.sum_over_axes.*", source)[0]
    write("lab/deaf.py", source.replace(formula, "return abs(pairs.difference(z)).sum(axis=-1) ** 2"))
    write("lab/space/deaf.yaml", "name: deaf\n_target_: deaf.Minkowski\n")
    assert "sum_over_axes" in refusal(f"run {OWN} space=deaf participants=weights")
