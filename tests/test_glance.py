"""The summary in the terminal, what the report says of people, and the options of figures and predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, qoe, refusal

import qoe_cli
from benchmarks import planted_effects, planted_features
from qoe_cli.api.advice import in_python
from qoe_cli.report import glance, projection, summary
from qoe_cli.report.group_words import proportions
from qoe_cli.report.problems import how_to_exclude
from qoe_cli.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two groups, of whom sim00 guesses, sim01 answers in reverse, and sim02 was excluded."""
    answers, rng = planted_effects.two_groups(1, "triplets", 10, 100, 1.8, guesses=0), np.random.default_rng(0)
    is_turned = ((answers.participant == "sim00") & (rng.random(len(answers)) < 0.5)) | (answers.participant == "sim01")
    answers.loc[is_turned, ["near", "far"]] = answers.loc[is_turned, ["far", "near"]].to_numpy()
    points = np.random.default_rng(1).normal(size=(16, 2))
    features = pd.DataFrame({"item": range(16), "size": points[:, 0], "slant": points @ [1, 1]})
    keys = {"dim": 2, "regularizer__strength": 0.05, "bootstrap": 20, "split_halves": 0}
    out = tmp_path_factory.mktemp("results")
    return qoe_cli.fit(answers, experiment="study", features=features, dataset__exclude=["sim02"], out=out, **keys), out


def test_the_summary_is_a_few_aligned_lines_with_the_finding_first(study):
    lines = glance.glance(study[0]).splitlines()
    assert lines[0].startswith("Groups") and "as much weight to size (axis" in lines[1] and len(lines) <= 10
    assert len({len(line) - len(line[12:].lstrip()) for line in lines}) == 1
    assert not any(word in line for line in lines for word in ("AUC", "0.5)"))


def test_everybody_whom_a_warning_names_can_be_excluded_at_once_and_is_marked(study):
    found, out = study
    assert "[sim02,sim00]" in how_to_exclude(found)[0]
    qoe("report --out", out)
    assert all(remark in Path("report.html").read_text() for remark in ("no better than chance", "in reverse"))


def test_a_weight_beside_the_other_axes_leaves_its_own_out_of_the_mean():
    table = pd.DataFrame({"participant": ["a"], "train_votes": 1, "w0": 1.44, "w1": 1.0, "w2": 1.0})
    assert np.exp(proportions(table).loc["a", 1]) == pytest.approx(1.44)


def test_a_higher_level_widens_the_exported_intervals(study):
    qoe("export --to usual --out", study[1]), qoe("export --to wide --level 95 --out", study[1])
    usual, wide = (pd.read_csv(f"{name}/intervals.csv").eval("high - scaled_distance") for name in ("usual", "wide"))
    assert (wide / usual).to_numpy() == pytest.approx(1.21, abs=0.02)
    assert not Path("usual/curve.csv").exists()


def test_a_map_is_turned_so_that_a_feature_runs_across(study):
    found, out = study
    slant = found.tables["features"].slant.to_numpy()
    assert np.corrcoef(projection.turned_plane(found, "slant", slant).points[:, 0], slant)[0, 1] > 0.97
    qoe("plot map --turn slant --level 95 --to a.svg --out", out), qoe("plot map --no-regions --to b.svg --out", out)
    assert "95% bootstrap" in Path("a.svg").read_text() and "bootstrap" not in Path("b.svg").read_text()


def test_the_odd_one_out_is_most_probably_the_item_that_lies_apart(study):
    found, rng = study[0], np.random.default_rng(0)
    rows = rng.random((200, 16)).argsort(axis=1)[:, :3]
    shares = found.probabilities(np.array(found.items)[rows], task="odd_one_out")
    others = found.distances().to_numpy()[rows[:, [1, 0, 0]], rows[:, [2, 2, 1]]]
    assert shares.sum(axis=1) == pytest.approx(1) and (shares.argmax(axis=1) == others.argmin(axis=1)).all()


@pytest.mark.exhaustive
def test_probabilities_take_the_features_of_unseen_items():
    points, features, answers = next(iter(planted_features.UNSEEN_ITEMS.values()))(0)
    found = qoe_cli.fit(answers, dim=2, loss="choice", embedding="linear", features=features, dataset__first_id=0)
    rng, count = np.random.default_rng(0), planted_features.N_UNSEEN
    unseen = pd.DataFrame(features[-count:], [f"new{number}" for number in range(count)])
    anchor, options = rng.integers(count, size=300), rng.choice(np.array(found.items, int), (300, 2))
    rows = np.column_stack([unseen.index[anchor], options.astype(str)])
    to_first, to_second = np.linalg.norm(points[options] - points[-count:][anchor, None], axis=2).T
    shares = found.probabilities(rows, features=unseen.set_axis(found.tables["predictors"].columns, axis=1))
    assert ((shares > 0.5) == (to_first < to_second)).mean() > 0.85
    with pytest.raises(InputError, match="give their features"):
        found.probabilities(rows)


def test_a_key_that_is_repeated_in_where_is_refused():
    qoe(f"run {SMALL} seed=0,1")
    assert "give them as one: seed=0,1" in refusal("table --where seed=0 --where seed=1")


@pytest.mark.parametrize(
    ("shell", "python"),
    [
        ("Add dataset.values=similarity.", "Add values='similarity'."),
        ("Use split.ratio=0.2, or dim=auto.", "Use split__ratio=0.2, or dim='auto'."),
        ("Add 'dataset.exclude=[p1,p2]'", "Add dataset__exclude=['p1', 'p2']"),
        ("Cannot read dataset.csv.", "Cannot read dataset.csv."),
    ],
)
def test_python_is_advised_its_own_arguments(shell, python):
    assert in_python(shell) == python


def test_a_concern_keeps_its_cause_when_its_command_is_taken_out():
    kept = summary.without_commands("A penalty (regularizer=lore) kept every axis. Use dim=20. It is slower.")
    assert kept == "A penalty (regularizer=lore) kept every axis."
