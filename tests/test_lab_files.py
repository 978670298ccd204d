"""Values as labs save them: each file is read rightly at once, or by the advice that its refusal gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, loaded, qoe, read, refusal
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform
from test_advice import readings
from test_value_files import CONDENSED, MATRIX, NAMES, as_matrix

from qoe_cli.data import checks
from qoe_cli.data.files.formats.memory import as_grid
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.reader import from_grids
from qoe_cli.data.files.roles.features import read_features
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError

FOLDER = SAMPLES / "values"
RATINGS, SORTINGS = "12 items, 396 ratings on 7 points, 6 participants", "12 items, 8 sortings, 8 participants"
AT_ONCE = {
    "arrangement_code_999.csv": "12 items, 8 arrangements, 8 participants",
    "cell_of_rdms.mat": "12 items, 330 dissimilarities, 5 participants",
    "distances_code_minus_1.csv": "12 items, 61 dissimilarities",
    "float32_rounding.npy": "12 items, 66 dissimilarities",
    "jspsych_free_sort.csv": "12 items, 6 arrangements, 6 participants",
    "jspsych_pair_in_one_cell.csv": "12 items, 396 similarities, 6 participants",
    "matrix_item_without_values.csv": "11 items, 55 dissimilarities",
    "missing_code_9.csv": "12 items, 360 ratings on 5 points, 6 participants",
    "napping_columns_per_person.csv": "12 items, 5 arrangements, 5 participants",
    "numeric_names_zero_corner.csv": "12 items, 66 dissimilarities",
    "r_list_matrix_and_labels.rda": "12 items, 66 similarities",
    "ratings_codes_98_99.csv": "12 items, 354 ratings on 7 points, 6 participants",
    "rsa_struct_array.mat": "12 items, 330 dissimilarities, 5 participants",
    "rsatoolbox_four_people.hdf5": "16 items, 480 dissimilarities, 4 participants",
    "top_names_capitals_other_order.csv": "12 items, 66 dissimilarities",
    "triplets_chosen.csv": "20 items, 600 triplet trials, 24 participants; 600 votes",
}
BY_ADVICE = {
    "condensed_row_per_person.csv": "12 items, 396 dissimilarities, 6 participants",
    "confusions_stimulus_response.csv": "12 items, 285 confusions in 480 trials, 4 participants",
    "correlations_zero_diagonal.csv": "8 items, 28 similarities",
    "distances_code_999_on_diagonal.csv": "12 items, 61 dissimilarities",
    "jspsych_likert.csv": RATINGS,
    "pairs_by_15_people.mat": "16 items, 1,800 dissimilarities, 15 participants",
    "ratings_under_empty_headings.csv": "12 items, 428 ratings on 5 points",
    "row_per_person_pair_headings.csv": RATINGS,
    "sheet_per_person.xlsx": "12 items, 264 dissimilarities, 4 participants",
    "slider_beside_model_similarity.csv": "12 items, 396 similarities, 6 participants",
    "sorting_column_per_person.csv": SORTINGS,
    "sorting_column_per_person_named.csv": SORTINGS,
    "sorting_group_beside_category.csv": SORTINGS,
    "two_unjoined_sets.csv": "6 items, 90 ratings on 7 points, 6 participants",
    "unrated_as_zero": "12 items, 182 dissimilarities, 4 participants",
}
LONG = pd.read_csv(FOLDER / "rater_always_4.csv").query("participant != 'p6'")
PILES = pd.read_csv(FOLDER / "sorting_column_per_person.csv", index_col=0)


def saved(frame, **keys):
    frame.to_csv("a.csv", index=False)
    return read("a.csv", **keys)


@pytest.mark.parametrize("name", AT_ONCE)
def test_it_needs_no_option(name):
    assert checks.overview(read(FOLDER / name)) == AT_ONCE[name]


@pytest.mark.parametrize("name", BY_ADVICE)
def test_it_is_refused_with_advice_that_leads_to_the_right_reading(name):
    assert refusal("check --no-fit", FOLDER / name)
    assert BY_ADVICE[name] in map(checks.overview, readings(FOLDER / name, []))


@pytest.mark.parametrize(
    ("name", "words", "cause"),
    [
        ("confusions_prefixed.csv", "dataset.values=confusion", "No response is ever a stimulus"),
        ("rows_and_columns_differ.csv", "dataset.values=dissimilarity", "have different names"),
        ("matlab_string_names.mat", "", "cellstr"),
        ("matlab_string_names_v73.mat", "dataset.layout=anchor_near_far", "cellstr"),
        ("matlab_table.mat", "", "writetable"),
        ("one_pair.csv", "", "only 2 items"),
        ("two_unjoined_sets.csv", "dataset.component=3", "only 2 sets"),
    ],
)
def test_it_is_refused_with_its_cause(name, words, cause):
    assert cause in refusal(f"analyze {FOLDER / name} {words}")


def test_names_and_what_was_set_aside_are_told():
    assert "cedar" in read(FOLDER / "matrix_item_without_values.csv").warnings[0]
    assert "28 items in no pile" in read(FOLDER / "sorting_unsorted_pile.csv").notes[0]
    assert "48 items in no pile" in read(FOLDER / "sorting_pile_minus_1.csv").notes[0]
    assert "with -999" in read(FOLDER / "arrangement_code_999.csv").notes[0]
    assert "from 1 to 5." in qoe("check --no-fit", FOLDER / "missing_code_9.csv").out
    assert read(FOLDER / "rsa_struct_array.mat").subjects[0] == "person1"
    assert read(FOLDER / "rsatoolbox_four_people.hdf5").items[:2] == ["wa", "wb"]
    assert read(FOLDER / "matlab_string_names.mat", variable="rdm").n_items == 16


def test_the_answer_is_the_column_in_which_people_differ():
    expected, model = saved(LONG).digest, LONG.groupby(["item1", "item2"]).similarity.transform("mean")
    own = LONG.rename(columns={"similarity": "response"})
    assert saved(own.assign(similarity=model), values="similarity").digest == expected
    assert saved(LONG.assign(score=10 * LONG.similarity, response="f")).digest == expected
    Path("people").mkdir()
    for name, rows in own.assign(similarity=model).groupby("participant"):
        rows.drop(columns="participant").to_csv(f"people/{name}.csv", index=False)
    assert read("people", values="similarity").digest == expected
    for table, cause in [
        (own.assign(rating=own.response.to_numpy()[::-1]), "could each hold the answers"),
        (LONG.assign(similarity=model, judged=LONG.similarity), "the same for every person"),
    ]:
        table.to_csv("a.csv", index=False)
        assert cause in refusal("check a.csv") and expected in [each.digest for each in readings("a.csv", [])]


def test_a_code_is_set_aside_where_that_is_plain_and_asked_about_where_not():
    is_gap = np.arange(len(LONG)) % 7 == 0
    expected = saved(LONG[~is_gap]).digest
    for code in (-1, -9, 77, 99, 999, -999):
        assert saved(LONG.assign(similarity=LONG.similarity.mask(is_gap, code))).digest == expected
    for code in (9, 0):
        with pytest.raises(InputError, match=rf"missing=\[{code}\]"):
            saved(LONG.assign(similarity=LONG.similarity.mask(is_gap, code)))
        assert loaded("a.csv", f"dataset.missing={code}").digest == expected
        assert len(loaded("a.csv", "dataset.missing=[]")) == len(LONG)
    words = LONG.assign(similarity=LONG.similarity.astype(str).mask(is_gap, "no idea"))
    assert saved(words, missing=["No idea"]).digest == expected
    for scale in (LONG.similarity - 1, LONG.similarity - 4, 2 * LONG.similarity - 5, LONG.similarity + 92):
        assert len(saved(LONG.assign(similarity=scale))) == len(LONG)


def test_a_code_among_features_is_a_gap():
    table = pd.DataFrame({"size": [-999, *range(8)], "side": [-1, 1, 0] * 3, "age": [99, *range(20, 28)]}, NAMES)
    assert read_features(table, NAMES, Reading()).table.isna().sum().tolist() == [1, 0, 0]


@pytest.mark.parametrize("unit", [1e-50, 1e200])
def test_the_unit_of_the_values_makes_no_difference(unit):
    (MATRIX * unit).to_csv("a.csv")
    values = as_matrix(read("a.csv"))
    np.testing.assert_allclose(values / values[0], CONDENSED / CONDENSED[0], 1e-6)
    placed = pd.read_csv(FOLDER / "arrangement_code_999.csv")
    placed.assign(x=placed.x * unit, y=placed.y * unit).to_csv("a.csv", index=False)
    assert unit < 1 or "is on no screen" in refusal("check a.csv")


@pytest.mark.parametrize("names", [range(1, 10), [5, 3, 9, 40, 7, 1, 2, 8, 66], np.arange(9) / 2 + 0.5])
@pytest.mark.parametrize("corner", [0, 1, 999])
def test_numeric_names_are_no_item(names, corner):
    pd.DataFrame(MATRIX.to_numpy(), list(names), list(names)).to_csv("a.csv", index_label=str(corner))
    assert read("a.csv").n_items == 9
    np.savetxt("line.csv", squareform(pdist(np.arange(14.0)[:, None])), "%d", ",")
    assert read("line.csv").n_items == 14


def test_the_top_names_of_a_data_frame_count_too():
    shuffled = MATRIX.iloc[:, ::-1].rename(columns=str.upper)
    data = from_grids({"given": as_grid(shuffled, True, True)}, Reading(values="dissimilarity"))
    np.testing.assert_allclose(as_matrix(data), CONDENSED, 1e-6)


@pytest.mark.parametrize("n_people", [3, 6, 10, 15, 21])
def test_pairs_by_people_are_never_transposed_in_silence(n_people):
    for array in (by_row := CONDENSED * np.arange(1, n_people + 1)[:, None], by_row.T):
        savemat("a.mat", {"rdm": array})
        np.savetxt("a.csv", array, delimiter=",")
        savemat("named.mat", {"rdm": array, "names": np.array(NAMES)})
        for name in ("a.mat", "a.csv", "named.mat")[:: 1 + (n_people == 3)]:
            found = {(each.n_items, len(each.subjects)) for each in readings(name, ["dataset.values=dissimilarity"])}
            is_plain = n_people == 3 or name == "named.mat" or (n_people == 6 and array is by_row)
            assert (9, n_people) in found and len(found) == 2 - is_plain


@pytest.mark.parametrize(
    "write",
    [
        lambda: PILES.to_csv("a.csv", sep=";"),
        lambda: PILES.to_csv("a.csv", index_label=False),
        lambda: PILES.to_csv("a.csv", header=False),
        lambda: PILES.set_axis(range(1, 9), axis=1).to_csv("a.csv", index_label="wine"),
        lambda: PILES.map(" ABCDE".__getitem__).set_axis(list("ABCDEFGH"), axis=1).to_csv("a.csv", index_label="wine"),
        lambda: pd.concat([PILES, PILES.sum().to_frame("Total").T]).to_csv("a.csv"),
        lambda: PILES.set_axis(range(101, 113)).to_csv("a.csv"),
    ],
)
def test_a_column_for_each_sorter(write):
    expected = loaded(FOLDER / "sorting_column_per_person.csv", "dataset.columns=[item,pile,...]")
    write()
    assert "dataset.layout=piles_by_person" in refusal("check a.csv")
    data = read("a.csv", layout="piles_by_person")
    assert checks.overview(data) == SORTINGS and np.array_equal(data.values.value, expected.values.value)


def test_a_row_for_each_sorter_and_ids_before_the_names():
    expected = read(FOLDER / "sorting_column_per_person.csv", layout="piles_by_person")
    for table in (PILES.T.rename_axis("participant"), PILES.reset_index(names="wine")):
        table.to_csv("a.csv")
        assert [each.digest for each in readings("a.csv", [])] == [expected.digest]


def test_pairs_in_headings_beside_their_response_times():
    table = pd.read_csv(FOLDER / "row_per_person_pair_headings.csv", index_col=0)
    table = table.rename(columns=lambda name: name.replace("_", " vs "))
    table.join(1000 + table.add_suffix(" RT")).to_csv("a.csv")
    assert checks.overview(read("a.csv", values="similarity")) == RATINGS


def test_two_columns_for_each_arrangement_under_any_headings():
    table = pd.read_csv(FOLDER / "napping_columns_per_person.csv", index_col=0)
    table.set_axis([f"{name}.{axis}" for name in "abcde" for axis in "xy"], axis=1).to_csv("a.csv", index_label="")
    [data] = readings("a.csv", [])
    expected = read(FOLDER / "napping_columns_per_person.csv")
    assert data.subjects == list("abcde") and np.array_equal(data.values.value, expected.values.value)


def test_a_column_that_may_be_the_other_option_is_not_taken_as_the_answer():
    table = pd.read_csv(FOLDER / "triplets_chosen.csv")
    other = table.left.where(table.chosen == table.right, table.right)
    for doubtful in (
        table.assign(rest=other),
        table.rename(columns={"chosen": "rejected"}),
        pd.concat([table.assign(chosen=table.left, key=key) for key in "fj"]),
    ):
        doubtful.to_csv("a.csv", index=False)
        assert "none has a usual name for the answer" in refusal("check a.csv")


def test_a_typed_group_with_too_many_values_is_refused():
    table = pd.read_csv(FOLDER / "triplets_chosen.csv")
    table.assign(age=table.participant.str[1:]).to_csv("a.csv", index=False)
    assert "24 groups in 'age' is past the limit" in refusal("check a.csv dataset.columns.group=age")


def test_a_folder_of_results_is_never_data_and_a_built_in_set_needs_no_file():
    for path in ("synthetic/runs/0123456789abcdef.parquet", "synthetic/a.csv", "people/tables/embedding.csv"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        MATRIX.to_csv(path)
    MATRIX.to_csv("people/ann.csv")
    assert len(read("people")) == 36 and "holds qoe's results" in refusal("check ./synthetic")
    assert "triplet trials" in qoe("check synthetic --no-fit").out


def test_a_matrix_past_the_limit_is_refused_before_its_cells_are_read(monkeypatch):
    monkeypatch.setattr(limits, "ITEMS_IN_MATRIX", 9)
    MATRIX.to_csv("named.csv"), np.savetxt("bare.txt", MATRIX), pd.DataFrame(MATRIX.to_numpy()).to_csv("numbered.csv")
    assert [read(path).n_items for path in sorted(Path().iterdir())] == [9] * 3
    monkeypatch.setattr(limits, "ITEMS_IN_MATRIX", 8)
    monkeypatch.setattr("qoe_cli.data.files.reader.read_grid", None)
    assert all("9 items in a matrix is past" in refusal("check", path) for path in Path().iterdir())
