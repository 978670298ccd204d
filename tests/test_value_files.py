"""Ratings, matrices, confusions, sortings and arrangements, in the forms that labs save them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, loaded, qoe, read, refusal
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform
from test_misread import keys, write_r

from qoe_cli.data.files.formats.memory import as_grid
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.reader import from_grids
from qoe_cli.support import limits

FOLDER = SAMPLES / "pairs"
# The keys, and what the data check says first.
READINGS = {
    "ratings_long.csv": ("", "600 ratings on 7 points, 10 participants"),
    "ratings_numbered_no_direction.csv": ("values=similarity", "600 ratings on 7 points"),
    "ratings_row_per_pair.csv": ("values=similarity", "638 ratings on 5 points"),
    "mean_ratings_some_pairs.csv": ("", "80 similarities"),
    "matrix_named.csv": ("", "105 dissimilarities"),
    "matrix_lower_semicolons.csv": ("values=dissimilarity", "105 dissimilarities"),
    "matrix_upper_bare.txt": ("", "105 dissimilarities"),
    "confusions.csv": ("values=confusion", "1,594 confusions in 3,000 trials"),
    "card_sort.csv": ("", "20 sortings, 20 participants"),
    "arrangements.csv": ("columns={item:Item,x:X,y:Y,trial:Block}", "24 arrangements, 8 participants"),
    "matrix_random.csv": ("", "105 dissimilarities"),
}
NAMES = [f"s{number}" for number in range(1, 10)]
CONDENSED = pdist(np.random.default_rng(0).normal(size=(9, 2))).round(3)
MATRIX = pd.DataFrame(squareform(CONDENSED), NAMES, NAMES)
BELOW = np.tri(9, k=-1, dtype=bool)


def as_matrix(data):
    """The mean dissimilarity of each pair, in condensed form."""
    first, second = np.sort(data.pairs[:, :2]).T
    return pd.Series(data.values.value).groupby([first, second]).mean().to_numpy()


@pytest.mark.parametrize("name", READINGS)
def test_each_sample_is_read(name):
    text, overview = READINGS[name]
    done = qoe("check --no-fit", FOLDER / name, *keys(text))
    assert done.out.startswith(f"15 items, {overview}.") and not done.err


@pytest.mark.parametrize("name", [name for name, (text, _) in READINGS.items() if text.startswith("values")])
def test_the_direction_is_never_guessed(name):
    assert "dataset.values=similarity" in refusal("check", FOLDER / name)


def test_ratings_are_never_triplets_and_a_counter_is_no_screen():
    numbered = FOLDER / "ratings_numbered_no_direction.csv"
    assert "two items and a value" in refusal("check", numbered, "dataset.layout=anchor_near_far")
    assert "dataset.columns.trial=COLUMN" in refusal("check", FOLDER / "arrangements.csv")
    pd.read_csv(SAMPLES / "plain_names.csv").set_axis(["sample", "item1", "item2"], axis=1).assign(response=1).to_csv(
        "a.csv"
    )
    assert "{anchor:sample,a:item1,b:item2,answer:response}" in refusal("check a.csv")
    Path("graded.csv").write_text("anchor,a,b,rating\n" + "x,y,z,3\n" * 9)
    assert "none has a usual name for the answer" in refusal("check graded.csv")


def triangle(with_diagonal):
    return "\n".join(" ".join(map(str, row[: n + with_diagonal])) for n, row in enumerate(MATRIX.to_numpy()))


SAVED = {
    "named.csv": lambda path: MATRIX.to_csv(path),
    "shuffled.csv": lambda path: MATRIX.sample(frac=1, random_state=0).to_csv(path),
    "r.txt": lambda path: MATRIX.to_csv(path, sep=" ", index_label=False),
    "titled.csv": lambda path: Path(path).write_text("Study 1\n\n" + MATRIX.to_csv(sep=";", decimal=",")),
    "header.csv": lambda path: MATRIX.to_csv(path, index=False),
    "left.csv": lambda path: MATRIX.to_csv(path, header=False),
    "bare.txt": lambda path: np.savetxt(path, MATRIX),
    "short.csv": lambda path: MATRIX.where(BELOW).iloc[1:, :-1].to_csv(path),
    "dashes.csv": lambda path: MATRIX.where(BELOW.T).to_csv(path, na_rep="-"),
    "zeros.csv": lambda path: (MATRIX * BELOW).to_csv(path),
    "triangle.txt": lambda path: Path(path).write_text(triangle(True)),
    "strict.txt": lambda path: Path(path).write_text(triangle(False)),
    "upper.txt": lambda path: Path(path).write_text(
        "\n".join(" ".join(map(str, row[n:])) for n, row in enumerate(MATRIX.to_numpy()))
    ),
    "above.csv": lambda path: MATRIX.where(BELOW.T).iloc[:-1, 1:].to_csv(path, header=False, index=False),
    "below.csv": lambda path: MATRIX.where(BELOW).iloc[:, :-1].to_csv(path, header=False),
    "numbered.csv": lambda path: pd.DataFrame(MATRIX.to_numpy()).to_csv(path, index=False),
    "dots.csv": lambda path: MATRIX.rename(index=lambda name: f"{name} x", columns=lambda name: f"{name}.x").to_csv(
        path
    ),
    "sheet.xlsx": lambda path: MATRIX.to_excel(path, startrow=2, startcol=1),
    "table.parquet": lambda path: MATRIX.to_parquet(path),
    "square.npy": lambda path: np.save(path, MATRIX),
    "condensed.npy": lambda path: np.save(path, CONDENSED),
    "named.npz": lambda path: np.savez(path, rdm=CONDENSED, names=NAMES),
    "square.mat": lambda path: savemat(path, {"D": MATRIX.to_numpy(), "labels": np.array(NAMES)}),
    "dist.rds": lambda path: write_r(path, CONDENSED, Labels=np.array(NAMES), **{"class": np.array(["dist"])}),
    "long.csv": lambda path: MATRIX.stack().rename_axis(["a", "b"]).rename("score").to_csv(path),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_matrix_in_any_form_is_the_same_matrix(name):
    SAVED[name](name)
    data = read(name, values="dissimilarity")
    assert data.n_items == 9 and not data.subjects and not data.warnings
    np.testing.assert_allclose(as_matrix(data), CONDENSED, 1e-6)


def test_one_matrix_for_each_person():
    stack = MATRIX.to_numpy() * np.arange(1, 4)[:, None, None]
    np.save("first.npy", stack), np.save("rows.npy", [squareform(each) for each in stack])
    savemat("last.mat", {"dissimilarities": np.moveaxis(stack, 0, 2)})
    savemat("meadows.mat", {f"rdmutv_p{n}": squareform(each) for n, each in enumerate(stack)})
    Path("folder").mkdir()
    for number, each in enumerate(stack):
        pd.DataFrame(each, NAMES, NAMES).to_csv(f"folder/p{number}.csv")
    found = [read(name) for name in ("first.npy", "last.mat", "meadows.mat", "folder")]
    np.savetxt("under.txt", np.vstack(stack))
    found += [read(name, values="dissimilarity") for name in ("rows.npy", "under.txt")]
    for given in (stack, list(stack), {name: factor * MATRIX for factor, name in enumerate("abc", 1)}):
        found.append(from_grids({"given": as_grid(given, True, False)}, Reading()))
    for data in found:
        assert len(data.subjects) == 3
        np.testing.assert_allclose(as_matrix(data), 2 * CONDENSED, 1e-6)
        # Each person's own units make no difference.
        assert np.ptp(data.values.level.reshape(3, -1), axis=0).max() == 0


def test_the_direction_comes_from_the_diagonal_a_heading_or_catch_trials():
    (5 - MATRIX).to_csv("high.csv")
    assert read("high.csv").blocks[0].high_means_alike
    SAVED["dist.rds"]("dist.rds"), SAVED["zeros.csv"]("zeros.csv")
    MATRIX.to_csv("corner.csv", index_label="similarity"), (MATRIX < 1).mul(MATRIX > 0).astype(int).to_csv("counts.csv")
    unclear = ("dist.rds", "zeros.csv", "corner.csv", "counts.csv")
    assert all("Nothing shows whether" in refusal("check", name) for name in unclear)
    ratings = pd.read_csv(FOLDER / "ratings_long.csv")
    ratings.rename(columns={"similarity": "rating"}).to_csv("catch.csv", index=False)
    data = read("catch.csv")
    assert data.blocks[0].high_means_alike and data.conduct["p1"]["catch_accuracy"] == 1
    ratings.assign(similarity=8 - ratings.similarity).to_csv("turned.csv", index=False)
    assert "say the other" in refusal("check turned.csv")


def test_gaps_asymmetry_and_bad_cells_of_a_matrix():
    uneven = MATRIX + 0.3 * BELOW
    uneven.iloc[0, 1] = uneven.iloc[1, 0] = np.nan
    uneven.to_csv("a.csv")
    data = read("a.csv")
    assert len(data) == 70 and data.n_trials == 35 and "not symmetric" in data.notes[0]
    Path("a.csv").write_text(MATRIX.to_csv().replace(str(CONDENSED[0]), "ca. 1", 1))
    assert "'ca. 1' in row s1 and column s2" in refusal("check a.csv")
    MATRIX.rename(columns={"s4": "s 4"}).to_csv("a.csv")
    assert "along only one side of its matrix: s4, s 4" in refusal("check a.csv")


def test_a_large_matrix_is_sampled_and_a_larger_one_refused(monkeypatch):
    np.save("a.npy", MATRIX)
    monkeypatch.setattr(limits, "PAIRS_OF_A_MATRIX", 30)
    assert "Fitted 30 of a matrix's 36 values" in read("a.npy").notes[0]
    monkeypatch.setattr(limits, "ITEMS_IN_MATRIX", 8)
    assert "9 items in a matrix is past the limit" in refusal("check a.npy")


def test_ratings_in_columns_in_words_and_with_missing_codes():
    ratings = pd.read_csv(FOLDER / "ratings_long.csv").query("item1 != item2")
    expected = as_matrix(read(FOLDER / "ratings_long.csv"))
    wide = ratings.pivot(index=["item1", "item2"], columns="participant", values="similarity")
    wide.to_csv("wide.csv")
    data = loaded("wide.csv", "dataset.columns={item1:item1,item2:item2,value:p#}", "dataset.values=similarity")
    assert len(data.subjects) == 10 and np.allclose(as_matrix(data), expected)
    ratings.assign(similarity=np.array(list(" gfedcba"))[ratings.similarity]).to_csv("words.csv", index=False)
    assert "list them from the lowest" in refusal("check words.csv")
    assert np.allclose(as_matrix(loaded("words.csv", "dataset.answer=[g,f,e,d,c,b,a]")), expected)
    pd.concat([ratings, ratings[:5].assign(similarity=-99)]).to_csv("codes.csv", index=False)
    assert np.allclose(as_matrix(read("codes.csv")), expected)
    ratings.replace({"similarity": {1: "1 - not at all", 7: "very much (7)"}}).to_csv("labels.csv", index=False)
    assert np.allclose(as_matrix(read("labels.csv")), expected)
    MATRIX.replace(CONDENSED[0], 999).to_csv("gap.csv")
    np.testing.assert_allclose(as_matrix(read("gap.csv")), CONDENSED[1:], 1e-6)


def test_kinds_in_one_folder_share_their_items_and_their_held_out_pairs():
    Path("all").mkdir()
    MATRIX.to_csv("all/far.csv"), (9 - MATRIX).to_csv("all/near.csv")
    data = read("all")
    assert len(data.blocks) == 2 and len(set(data.unit)) == len(set(data.values.question)) == 36
    MATRIX.rename(index={"s1": "S1"}, columns={"s1": "S1"}).to_csv("all/far.csv")
    assert "check their spelling: S1, s1" in read("all").warnings[0]
    np.save("all/far.npy", MATRIX), Path("all/far.csv").unlink()
    pd.DataFrame(9 - MATRIX.to_numpy(), range(1, 10), range(1, 10)).to_csv("all/near.csv")
    assert "add dataset.first_id=1" in refusal("check all") and read("all", first_id=1).n_items == 9


def test_confusions_as_one_row_for_each_trial():
    counts = pd.read_csv(FOLDER / "confusions.csv", index_col=0).stack()
    pd.DataFrame(list(counts.index.repeat(counts)), columns=["shown", "said"]).to_csv("a.csv", index=False)
    data = loaded("a.csv", "dataset.columns={item1:shown,item2:said}", "dataset.values=confusion")
    assert data.digest == read(FOLDER / "confusions.csv", values="confusion").digest


def test_the_exports_of_meadows():
    assert read(SAMPLES / "reported" / "dissimilarities.mat").subjects == ["p1", "p2"]
    rows = pd.read_csv(FOLDER / "arrangements.csv").rename(columns={"Item": "id", "X": "x", "Y": "y"})
    stimuli = [{"id": name, "name": name} for name in rows.id.unique()]
    export = {
        str(person): {
            "tasks": [
                {
                    "stimuli": stimuli,
                    "trials": [{"positions": each.to_dict("records")} for _, each in own.groupby("Block")],
                }
            ]
        }
        for person, own in rows.groupby("Subject")
    }
    Path("a.json").write_text(json.dumps(export))
    assert read("a.json").digest == read(FOLDER / "arrangements.csv", columns={"trial": "Block"}).digest


@pytest.mark.parametrize("name", ["s1", "s5", "s9"])
def test_a_name_that_is_mistyped_along_one_side_is_no_further_item(name):
    MATRIX.rename(index={name: "typo"}).to_csv("typo.csv")
    assert f"only one side of its matrix: typo, {name}." in refusal("check typo.csv")
