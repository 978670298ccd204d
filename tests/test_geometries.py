"""Other geometries, and the choice among them. `make bench-truth` has the full trials."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, mostly_slow, qoe, refusal, run, start
from scipy.spatial.distance import squareform

import qoe_cli
from benchmarks import geometry_truth, random_studies, random_truth, truth
from qoe_cli.results.tree import ItemTree
from qoe_cli.spaces.branches import Branches, average_linkage, neighbour_joining
from qoe_cli.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SEED = 3
# ((a, b), (c, d), e), with a column for each twig and then for the two inner branches.
MEMBERS = np.column_stack([np.eye(5), [1, 1, 0, 0, 0], [0, 0, 1, 1, 0]]).astype(bool)
FIVE = Branches(MEMBERS, np.array([1, 2, 1, 1, 3, 4, 2.0]))


def analysed(kind, **keys):
    study = random_studies.drawn(SEED, **geometry_truth.KINDS[kind])
    usual = {"experiment": "study", "split__ratio": 0, "bootstrap": 30, "split_halves": 0, "out": "results"}
    return study, qoe_cli.fit(study.answers, **usual | keys)


def five(names):
    members = [np.flatnonzero(each) for each in MEMBERS.T]
    table = pd.DataFrame({"members": members, "length": FIVE.lengths, "support": [np.nan] * 5 + [1.0, 0.6]})
    return ItemTree.of(table, names, np.ones(5, bool))


def test_neighbour_joining_recovers_an_additive_tree():
    assert Branches(*neighbour_joining(FIVE.distances())).distances() == pytest.approx(FIVE.distances())


@pytest.mark.parametrize("n_items", [3, 4, 12])
def test_average_linkage_recovers_a_tree_whose_items_are_equally_far_from_the_root(n_items):
    item = np.arange(n_items)[:, None]
    distances = sum(1.0 * (item // size != item.T // size) for size in (1, 2, 4))
    assert average_linkage(distances).distances() == pytest.approx(distances)


def test_a_tree_is_written_with_every_support_and_cut_at_its_longest_branches():
    tree = five(["a", "b c", "it's", "d_e", "f(1)"])
    assert tree.newick() == "(('d_e':1,'it''s':1)60:2,('b c':2,a:1)100:4,'f(1)':3);\n"
    assert list(tree.cut(2)) == [1, 1, 2, 2, 2] and list(tree.cut(3)) == [1, 1, 2, 2, 3]
    with pytest.raises(InputError, match="Its inner branches give at most 3"):
        tree.cut(4)


ITEM = np.arange(12)


def test_siblings_that_only_their_own_pair_shows_make_a_tree_and_not_clusters():
    distances = 1 + (ITEM[:, None] // 2 != ITEM // 2) + 1.5 * (ITEM[:, None] // 4 != ITEM // 4)
    first, second = (np.tile(each, 12) for each in np.triu_indices(12, 1))
    ratings = 7.5 - 6 * distances[first, second] / 3.5 + 0.6 * np.random.default_rng(1).normal(size=len(first))
    answers = pd.DataFrame({"participant": ITEM.repeat(66), "item1": first, "item2": second})
    found = truth.analysed(answers.assign(similarity=ratings.round().clip(1, 7)), 0, **truth.ONLY_THE_MAP)
    assert found.row["space"] == "tree"


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(3))
def test_a_few_slips_in_sortings_break_no_category_of_the_tree(seed):
    rng, sizes = np.random.default_rng(seed), np.tile([2, 4], 12).repeat(12)
    piles = np.where(rng.random(len(sizes)) < 0.1, rng.integers(12 // sizes), np.tile(ITEM, 24) // sizes)
    answers = pd.DataFrame({"participant": np.arange(24).repeat(12), "item": np.tile(ITEM, 24), "pile": piles})
    tree = truth.analysed(answers, 0, space="tree", **truth.ONLY_THE_MAP).tree()
    categories = Branches(np.array(tree.items, int)[:, None] // 4 == np.arange(3), np.ones(3))
    assert set(categories.splits) <= set(tree.branches.splits)


KINDS = ["clusters; triplets", "tree; ratings", "sphere; ratings", "circle; triplets"]
KINDS += ["city-block plane, weights; triplets", "plane, noise on ratios; ratings", "plane, guessers; triplets"]


@pytest.mark.parametrize("kind", mostly_slow(KINDS, 0))
def test_the_true_geometry_is_chosen_and_its_intervals_cover(kind):
    study, found = analysed(kind)
    table = found.tables["geometries"].set_index("space")
    assert found.row["space"] == study.levels.get("geometry", "euclidean") == table.chosen.idxmax()
    assert len(table) == 6 and table.gain["euclidean"] == 0
    assert random_truth.measured(study, found)["covered"] > 0.7
    qoe("plot geometries --to a.svg"), qoe("report")
    assert "held-out gain" in Path("a.svg").read_text() and "Euclidean map" in Path("report.html").read_text()


def test_a_tree_gives_the_distances_and_reloads_without_jax():
    study, found = analysed("tree; triplets", space="tree", dim=4, participants="pooled", bootstrap=20)
    order, tree = np.argsort(np.array(found.items, int)), found.tree()
    distances = found.distances().to_numpy()
    assert distances == pytest.approx(tree.branches.distances(), abs=1e-5) and found.coordinates().shape == (24, 4)
    assert np.corrcoef(squareform(distances[order][:, order], checks=False), study.truth.distances)[0, 1] > 0.97
    assert np.isfinite(tree.support[tree.branches.is_inner]).all()
    sure = geometry_truth.of_tree(study, found)
    assert sure["sure_and_true"] == sure["sure_branches"] >= 5
    export = start("export --to tables --clusters 3", "import sys; sys.modules['jax'] = None")
    assert export.wait() == 0, export.stderr.read()
    assert Path("tables/tree.nwk").read_text() == tree.newick()
    assert pd.read_csv("tables/clusters.csv").cluster.nunique() == 3
    qoe("plot tree --to tree.svg")
    assert "path length" in Path("tree.svg").read_text()


@pytest.mark.exhaustive
@pytest.mark.parametrize("loss", ["ckl", "soe", "choice"])
def test_any_loss_can_choose_among_any_spaces(loss):
    found = run(f"{SMALL} dim=4 space=auto space.among=[quatR,sphere,tree] loss={loss}")
    assert list(found.tables["geometries"].space) == ["euclidean", "quatR", "sphere", "tree"]
    assert found.row["space"] == "euclidean" and found.row["test_error"] < 0.1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("space=tree participants=weights", "space=tree has none"),
        ("space=sphere participants=weights", "does not have"),
        ("space=cityblock regularizer=lore", "not the dimension of space=cityblock"),
        ("space=auto space.among=[spere]", "sphere"),
    ],
)
def test_a_combination_without_meaning_is_refused(words, cause):
    assert cause in refusal(f"run {SMALL} {words}")


@pytest.mark.exhaustive
def test_response_biases_are_exported_and_their_asymmetry_is_tested():
    rng, names = np.random.default_rng(0), list("abcdefghij")
    points, bias = rng.normal(size=(10, 2)), np.linspace(-0.7, 0.7, 10)
    odds = np.exp(bias - 1.5 * np.linalg.norm(points[:, None] - points, axis=2))
    counts = [rng.multinomial(400, row / row.sum()) for row in odds]
    pd.DataFrame(counts, names, names).to_csv("counts.csv")
    assert "the two orders of a pair differ" in qoe("analyze counts.csv dataset.values=confusion bootstrap=0").out
    qoe("export --to tables"), qoe("plot asymmetry --to a.svg")
    found = pd.read_csv("tables/response_biases.csv").set_index("item").bias[names]
    assert np.corrcoef(found, bias)[0, 1] > 0.95
