"""Files that invite a wrong reading. Their layouts are from labs' files, and their content is invented."""

import json
import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import rdata
from helpers import SAMPLES, loaded, named, qoe, read, refusal, run, triplets_as_named
from scipy.io import savemat

from benchmarks import planted
from qoe_cli.data.files import reader

FOLDER = SAMPLES / "misread"
QUALTRICS = f"design={FOLDER}/qualtrics_design.csv answer=position1"
# The keys, the counts of trials and participants, and the first judgment.
READINGS = {
    "jspsych_sized_images.csv": ("", 150, 0, "img/s09.png img/s02.png img/s06.png"),
    "trial_is_position.csv": (
        "columns={anchor:mid,a:low,b:high,answer:pick} answer=position0 chosen=far",
        600,
        0,
        "10 0 40",
    ),
    "graded_signed_two_steps.csv": ("answer=high_first", 240, 4, "yam date lime"),
    "graded_letters.csv": ("answer=[[A+,A-],[B+,B-]]", 240, 4, "kiwi beet lime"),
    "tie_answer.csv": ("", 178, 4, "kale leek yam"),
    "side_column.csv": (
        "columns={anchor:centre,a:one,b:two,answer:key,side:side} answer=[blue,pink] swapped=2",
        300,
        1,
        "corn date fig",
    ),
    "gorilla_events.csv": ("columns={anchor:top,a:opt1,b:opt2,answer:Response}", 168, 14, "lime leek kiwi"),
    "wide_blocks_no_id.csv": (
        "columns={anchor:s#,a:a#,b:b#,answer:c#} answer=[t1,t2] chosen=far",
        200,
        10,
        "lime kale okra",
    ),
    "qualtrics_preview.csv": (QUALTRICS, 480, 8, "s09 s02 s06"),
    "qualtrics_two_headers.xlsx": (QUALTRICS, 480, 8, "s09 s02 s06"),
    "jatos_array_per_line.txt": ("", 600, 6, "img/s09.png img/s02.png img/s06.png"),
    "next_without_ids.csv": ("", 600, 1, "s09 s02 s06"),
    "answer_words_umlaut.csv": ("answer=[Höher,Tiefer]", 600, 0, "s09 s02 s06"),
    "workspace_with_function.RData": ("", 300, 0, "plum figs rice"),
    "matlab_struct.mat": ("layout=a_b_c_d_answer answer=true_second", 150, 0, "6 3 4 8"),
    "single_quoted_names.csv": ("", 100, 0, "kale leek yam"),
}
REFUSALS = {
    "stray_quotes.csv": "line 22 opens a quote",
    "header_one_short_numbered.csv": "header has 4 names, and its rows have 5 cells",
    "header_one_short.csv": "header has 6 names, and its rows have 7 cells",
}
FOODS = ["fig", "kale", "plum", "beet", "leek", "lime", "pear", "corn", "yam", "date", "okra", "kiwi"]
ROWS = np.array([np.random.default_rng(seed).choice(FOODS, 3, replace=False) for seed in range(120)], object)
FRAME = pd.DataFrame(ROWS, columns=["anchor", "near", "far"])


def keys(text):
    return [f"dataset.{word}" for word in shlex.split(text)]


def first_judgment(data):
    names = [data.items[item] for item in data.pairs[0]]
    return " ".join(names if data.task == "quadruplet" else names[:2] + names[3:])


def with_answers(first, second, others=(), **columns):
    """The rows on a screen, with words for either side. `others` replace some answers, and those rows are dropped."""
    is_turned = np.arange(len(ROWS)) % 3 == 0
    shown = np.where(is_turned[:, None], ROWS[:, [0, 2, 1]], ROWS)
    answers = np.where(is_turned, np.resize(np.array(second, object), 120), np.resize(np.array(first, object), 120))
    answers[: len(others)] = others
    pd.DataFrame(shown, columns=["anchor", "left", "right"]).assign(answer=answers, **columns).to_csv(
        "a.csv", index=False
    )
    return triplets_as_named(ROWS[len(others) :])


@pytest.mark.parametrize("name", READINGS)
def test_each_file_gets_its_reading(name):
    text, *expected = READINGS[name]
    data = loaded(FOLDER / name, *keys(text))
    assert [data.n_trials, len(data.subjects), first_judgment(data)] == expected and data.n_items <= 12
    assert not data.warnings


@pytest.mark.parametrize("name", REFUSALS)
@pytest.mark.parametrize("skips", ["false", "true"])
def test_each_broken_file_is_refused_with_its_cause(name, skips):
    assert REFUSALS[name] in refusal("check", FOLDER / name, f"dataset.skip_bad_rows={skips}")


def test_the_item_files():
    FRAME.to_csv("a.csv", index=False)
    assert set(read("a.csv", item_file=str(FOLDER / "items_label_case.csv")).labels) == {"fruit", "green", "root"}
    assert read("a.csv", item_file=str(FOLDER / "items_number_first.csv")).features.price["plum"] == 1200
    assert "lists no items" in refusal("check a.csv", f"dataset.item_file={FOLDER}/items_header_only.csv")
    FRAME.map(FOODS.index).to_csv("a.csv", index=False)
    assert named(read("a.csv", item_file=str(FOLDER / "items_number_first.csv"))) == triplets_as_named(ROWS)


def test_a_gap_in_a_matrix_is_named_and_left_out():
    matrix = pd.read_csv(FOLDER / "matrix_one_gap.csv", index_col=0).fillna(1)
    rows = np.array([np.random.default_rng(seed).choice(FOODS, 3, replace=False) for seed in range(900)])
    ordered = [(x, *sorted((a, b), key=matrix[x].get)) for x, a, b in rows]
    pd.DataFrame(ordered, columns=FRAME.columns).to_csv("a.csv", index=False)
    run("dataset=file dataset.path=a.csv dim=2 loss=logistic")
    done = qoe("compare", FOLDER / "matrix_one_gap.csv")
    assert "Left out 1 pair without a number: kale and leek" in done.err
    assert re.search(r"is 0\.9\d\d \(90% interval 0\.[89]", done.out) and "alone get 0.0% wrong" in done.out


def test_a_trial_column_groups_only_rows_that_can_be_one_question():
    grids = [
        (x, a, b)
        for x, *shown in (np.roll(FOODS, shift)[:5] for shift in range(12))
        for a in shown[:2]
        for b in shown[2:]
    ]
    frame = pd.DataFrame(grids, columns=FRAME.columns)
    for numbers in (frame.index // 4, frame.index // 4 % 3):
        frame.assign(trial=numbers).to_csv("a.csv", index=False)
        assert read("a.csv").n_trials == 12
    frame.assign(trial=frame.index // 4).sample(frac=1, random_state=0).to_csv("a.csv", index=False)
    assert read("a.csv").n_trials == 12
    for numbers in (FRAME.index % 60, FRAME.index // 2, FRAME.index // 40):
        FRAME.assign(trial=numbers).sample(frac=1, random_state=0).to_csv("a.csv", index=False)
        assert read("a.csv").n_trials == 120
    assert read("a.csv", columns={"anchor": "anchor", "near": "near", "far": "far", "trial": "_"}).n_trials == 120


@pytest.mark.parametrize(("opens", "closes"), [('"x', '"y'), ('"', '"'), ('"x', '5"'), ('"x', "y")])
@pytest.mark.parametrize(("column", "gap"), [(0, 1), (3, 1), (3, 50)])
def test_stray_quotes_swallow_no_row(opens, closes, column, gap):
    rows = [[*row[:column], "", *row[column:]] for row in [list(FRAME), *ROWS.tolist()]]
    rows[0][column], rows[9][column], rows[9 + gap][column] = "note", opens, closes
    Path("a.csv").write_text("\n".join(map(",".join, rows)))
    assert "line 10 opens a quote" in refusal("check a.csv dataset.skip_bad_rows=true")


def test_spellings_are_one_item_unless_they_stand_side_by_side():
    numbers = FRAME.map(lambda name: f"{FOODS.index(name):03}").assign(participant="007")
    Path("all").mkdir()
    numbers[:60].to_csv("all/first.csv", index=False)
    numbers[60:].astype(int).to_csv("all/resaved.csv", index=False)
    data = read("all")
    assert named(data) == triplets_as_named(numbers.iloc[:, :3].to_numpy()) and data.subjects == ["007"]
    assert "several sittings" in data.warnings[0]
    pd.DataFrame({"name": [f"{number:03}" for number in range(12)][::-1]}).to_csv("items.csv", index=False)
    assert named(read("all/resaved.csv", item_file="items.csv")) == triplets_as_named(numbers.iloc[60:, :3].to_numpy())

    sizes = FRAME.map(lambda name: f'<img src="{FOODS.index(name) % 4}.png" width="{FOODS.index(name) // 4}00">')
    sizes.to_csv("sizes.csv", index=False)
    assert read("sizes.csv").n_items == 12


@pytest.mark.parametrize(
    ("first", "second", "others", "typed"),
    [
        (["left"], ["right"], ["same", "timeout", "x", "x", "x"], ""),
        (["1"], ["2"], ["0"] * 4, ""),
        (["1"], ["2"], ["3"] * 30, "answer=position1"),
        (["1", "2", "3"], ["5", "6", "7", "6"], ["4", "4"], "answer=low_first"),
        (["+1", "+40", "+3"], ["-1.5"], ["0"] * 9, "answer=high_first"),
        (["1", "2", "3"], ["4", "5", "6", "5"], ["99"] * 3, "answer=low_first"),
        (["1", "2", "3"], ["4", "5", "6", "5"], ["-1"] * 3, "answer=low_first"),
        (["+1"], ["-1"], [], "answer=[+1,-1]"),
    ],
)
def test_ties_and_time_outs_are_set_aside_and_counted(first, second, others, typed):
    expected = with_answers(first[:1] + first, second, others)
    data = loaded("a.csv", *keys(typed))
    counts = [int(match[1]) for note in data.notes if (match := re.match(r"Set aside (\d+) tie", note))]
    assert named(data) == expected and sum(counts) == len(others)


@pytest.mark.parametrize(
    ("first", "second"), [([1, 2], [-1, -2]), ([1, 2], [3, 4]), ([1, 1, 2], [3]), ([0, 1], [2, 3])]
)
def test_skipping_rows_never_reads_a_part_of_a_graded_scale(first, second):
    with_answers(first, second)
    message = refusal("check a.csv dataset.skip_bad_rows=true")
    assert "dataset.answer=low_first" in message and "skip_bad_rows" not in refusal("check a.csv")


def test_an_abbreviated_answer_is_no_tie():
    with_answers(["left"], ["right"], ["L"] * 9)
    assert "'answer' is 'L', which fits no option" in refusal("check a.csv")


def test_a_column_of_sides_is_pointed_out_and_one_of_observers_is_taken():
    with_answers(["left"], ["right"], swapped=[0, 1] * 60, Obs=list("abcd") * 30)
    assert [warning.split()[-1] for warning in read("a.csv").warnings] == ["dataset.columns.side=swapped"]
    assert read("a.csv").subjects == list("abcd")
    with_answers(["left"], ["right"], Obs=range(120))
    assert not read("a.csv").subjects


def test_a_folder_with_links_and_an_empty_file():
    Path("all").mkdir(), Path("elsewhere").mkdir()
    FRAME[:60].to_csv("all/p1.csv", index=False), FRAME[60:].to_csv("elsewhere/p2.csv", index=False)
    Path("all/more").symlink_to("../elsewhere"), Path("all/loop").symlink_to(".")
    assert read("all").subjects == ["p1", "p2"]
    Path("all/p3.csv").touch(), FRAME[:0].to_csv("all/p4.csv", index=False)
    assert "Skip such files with dataset.skip_bad_rows=true" in refusal("check all")
    data = read("all", skip_bad_rows=True)
    assert len(data) == 120 and "Skipped 2 files without rows" in data.warnings[0]
    Path("all/lost").symlink_to("../nowhere")
    assert "all/lost is a link to ../nowhere, which is missing" in refusal("check all dataset.skip_bad_rows=true")


@pytest.mark.parametrize("between", ["\n", "", "\r\n\r\n", '\n{"age": 20}\n'])
def test_jatos_arrays(between):
    Path("results").write_text(between.join(json.dumps(FRAME[start::3].to_dict("records")) for start in range(3)))
    data = read("results")
    assert named(data) == triplets_as_named(ROWS) and len(data.subjects) == 3


def test_qualtrics_with_numeric_values_and_numbered_trials():
    wide = pd.DataFrame(ROWS.reshape(6, -1), columns=[f"{role}{n}" for n in range(20) for role in "xab"])
    wide.assign(StartDate="today", Finished=1, ResponseId=list("uvwxyz"), Status=[1, 0, 0, 8, 0, 0]).to_csv(
        "a.csv", index=False
    )
    assert read("a.csv", columns={"anchor": "x#", "near": "a#", "far": "b#"}).subjects == list("vwyz")


def test_matlab_structs_and_char_matrices():
    numbers, names = FRAME.map(FOODS.index).to_numpy(int) + 1, np.array(FOODS)
    savemat("struct.mat", {"data": {"who": "p1", "trials": numbers, "names": names}})
    savemat("columns.mat", {role: FRAME[role].to_numpy(str) for role in FRAME})
    savemat("array.mat", {"trial": np.array(list(map(tuple, ROWS)), [(role, object) for role in FRAME])})
    savemat("letters.mat", {"trials": numbers[:, [0, 2, 1]], "names": names, "response": "R" * 120})
    with h5py.File("v73.mat", "w") as file:
        file["data/trials"] = numbers.T
        file["data/names"] = np.array([list(map(ord, name.ljust(4))) for name in FOODS], np.uint16).T
        file["data/names"].attrs["MATLAB_class"] = np.bytes_("char")
    for name, typed in {
        "struct.mat": "layout=anchor_near_far",
        "columns.mat": "",
        "array.mat": "",
        "letters.mat": "layout=anchor_a_b_answer answer=[L,R]",
        "v73.mat": "layout=anchor_near_far variable=trials",
    }.items():
        assert named(loaded(name, *keys(typed))) == triplets_as_named(ROWS), name


def write_r(name, value, **attributes):
    """With attributes, which rdata does not write by itself."""
    converter = rdata.conversion.ConverterFromPythonToR()
    content = converter.convert_to_r_data(value, file_type="rds")
    added = converter.convert_to_r_attributes(attributes)
    last = added
    while last.value[1].info.type.name == "LIST":
        last = last.value[1]
    last.value = (last.value[0], content.object.attributes or last.value[1])
    content.object.attributes, content.object.info.attributes = added, True
    rdata.unparser.unparse_file(name, content, file_type="rds")


def test_r_character_matrices_and_physical_levels():
    write_r(
        "a.rds", ROWS.astype(str).ravel("F"), dim=np.array(ROWS.shape, np.int32), dimnames=[None, np.array(list(FRAME))]
    )
    assert named(read("a.rds")) == triplets_as_named(ROWS)
    write_r("a.rds", pd.read_csv(SAMPLES / "mlds_triads.csv").astype(np.int32), stimulus=np.arange(15) ** 2 / 10)
    data = read("a.rds")
    assert data.items[:3] == ["1", "2", "3"] and data.levels[:3] == ["0.0", "0.1", "0.4"]


@pytest.mark.parametrize("n_shown", [3, 4])
def test_the_sides_of_sorted_mlds_rows_come_from_invord(n_shown):
    shown, in_order = (planted.scaling_study(0.1, 0, 1, n_shown, is_sorted=each)[1] for each in (False, True))
    is_inverted = (shown.S1 > shown.S3).to_numpy()
    in_order["resp"] = shown.resp.mask(is_inverted, 1 - shown.resp)
    write_r("sorted.rds", in_order.astype(np.int32), invord=is_inverted)
    write_r("shown.rds", shown.astype(np.int32), invord=is_inverted)
    shown.to_csv("shown.csv", index=False)
    for name in ("sorted.rds", "shown.rds"):
        assert named(read(name)) == named(read("shown.csv"))
        np.testing.assert_array_equal(read(name).sides, read("shown.csv").sides)


def test_a_fault_of_qoes_own_is_not_blamed_on_the_file(monkeypatch):
    FRAME.to_csv("a.csv", index=False)
    monkeypatch.setattr(reader, "arrange", lambda *_: {}["trial"])
    message = refusal("check a.csv")
    assert "The fault is qoe's" in message and "damaged" not in message
