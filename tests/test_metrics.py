from dataclasses import replace

import numpy as np
import pytest
from helpers import SPACES
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist
from sklearn.metrics import roc_auc_score

from qoe_cli.catalog.registry import component
from qoe_cli.data import graph, tasks
from qoe_cli.scoring.metrics import label_auc, mean_label_auc
from qoe_cli.scoring.predictions import predict

EUCLIDEAN = SPACES["euclidean"]
LINE = np.array([[0.0], [1], [3], [7]])


def test_auc_matches_scikit_learn_with_votes_and_ties():
    rng = np.random.default_rng(0)
    data = component("dataset", "synthetic", n_items=12, n_trials=400).load()
    data, z = replace(data, votes=rng.integers(1, 5, 400)), rng.integers(3, size=(12, 2)).astype(float)
    i, j, k, m = data.pairs.T
    margin = np.linalg.norm(z[k] - z[m], axis=1) - np.linalg.norm(z[i] - z[j], axis=1)
    expected = roc_auc_score([1] * 400 + [0] * 400, [*margin, *-margin], sample_weight=np.tile(data.votes, 2))
    assert predict(EUCLIDEAN, z, data).auc() == pytest.approx(expected)


def test_label_auc_leaves_out_items_without_a_class():
    z, labels = np.random.default_rng(0).normal(size=(11, 2)), [*"aaabbbbcc", None, "other"]
    same = pdist(np.array([[ord(label)] for label in labels[:9]])) == 0
    assert label_auc(EUCLIDEAN, z, labels) == pytest.approx(roc_auc_score(same, -pdist(z[:9])))
    assert label_auc(EUCLIDEAN, z, None) is None


def test_the_mean_over_classes_counts_a_small_class_as_much_as_a_large_one():
    z, labels = np.random.default_rng(0).normal(size=(23, 2)), np.array([*"a" * 20, *"bbb"])
    z[20:] *= 0.01
    first, second = labels[np.array(np.triu_indices(23, 1))]
    own = [(first == label) | (second == label) for label in "ab"]
    expected = np.mean([roc_auc_score((first == second)[pairs], -pdist(z)[pairs]) for pairs in own])
    assert mean_label_auc(EUCLIDEAN, z, list(labels)) == pytest.approx(expected)
    assert expected > label_auc(EUCLIDEAN, z, list(labels)) + 0.2


def test_a_collapsed_model_scores_chance():
    found = predict(EUCLIDEAN, 0 * LINE, tasks.judgments(list("abcd"), tasks.odd_one_out(np.array([[3, 0, 1]]))))
    assert (found.error(), found.auc()) == (0.5, 0.5)
    assert found.choice_errors() == pytest.approx({"choice_error": 2 / 3, "choice_chance_error": 2 / 3})


def test_one_contradicted_comparison_misses_the_whole_answer():
    data = tasks.judgments(list("abcd"), tasks.odd_one_out(np.array([[3, 0, 1], [0, 1, 2]])))
    found = predict(EUCLIDEAN, LINE, data)
    assert (found.error(), found.choice_errors()["choice_error"]) == (0.25, 0.5)


def test_peoples_disagreement_by_hand():
    # Votes of 3 to 1 with the model, 1 to 1, 2 to 0 against the model, and one single vote with it.
    rows = np.array([[0, 1, 2], [0, 2, 1], [1, 0, 3], [1, 3, 0], [2, 3, 1], [3, 2, 0]])
    data = tasks.judgments(list("abcd"), tasks.triplets(rows), votes=np.array([3, 1, 1, 1, 2, 1]))
    expected = {"majority_error": 1 / 3, "noise_error_low": 2 / 8, "noise_error_high": 3 / 8, "repeated_error": 4 / 8}
    assert predict(EUCLIDEAN, LINE, data).agreement() == pytest.approx(expected)


@pytest.mark.parametrize("n_items", [30, 300])
def test_components_and_paths_match_scipy(n_items):
    rng = np.random.default_rng(0)
    ends = rng.integers(n_items, size=(2, n_items * 2 // 3))
    first, second, lengths = graph.distinct_edges(*ends, rng.random(ends.shape[1]), n_items)
    expected = shortest_path(csr_array((lengths, (first, second)), (n_items,) * 2), directed=False)
    np.testing.assert_allclose(graph.path_lengths(first, second, lengths, n_items, np.arange(n_items)), expected)
    np.testing.assert_array_equal(graph.components(*ends, n_items), np.isfinite(expected).argmax(axis=1))
    hops = shortest_path(csr_array((lengths, (first, second)), (n_items,) * 2), directed=False, unweighted=True)[:8]
    assert graph.mean_hops(*ends, n_items, np.arange(8)) == pytest.approx(hops[hops <= graph.MOST_HOPS].mean())
