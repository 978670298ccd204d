"""One set of judgments in many tools' layouts, and files to warn of or refuse."""

import json
import re
from pathlib import PurePath

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, named, qoe, read, refusal, run, triplets_as_named

MANIFEST = json.loads((SAMPLES / "manifest.json").read_bytes())
RELEASED = json.loads((SAMPLES.parent / "stored" / "release-0.1.0.json").read_bytes())
NAMES = (SAMPLES / "items.txt").read_text().split()
TRUTH = triplets_as_named(pd.read_csv(SAMPLES / "plain_names.csv").to_numpy())
PLACES = pd.read_csv(SAMPLES / "truth" / "items.csv").set_index("name")[["x", "y"]]
LAYOUTS = {
    "food_all-triplets.csv": "anchor_near_far",
    "cblearn_boolean.npz": "cblearn_boolean",
    "spose_txt": "odd_last",
    "vice_npy": "odd_last",
    "nature_triplets.txt": "odd_last",
    "cblearn_odd_first.npy": "odd_first",
    "cars_survey_data.csv": "cars",
    "matlab_v5.mat": "anchor_near_far",
    "loe_cm.csv": "near_pair_far_pair",
}
REFUSALS = {
    "empty.csv": "is empty",
    "header_only.csv": "header and no judgments",
    "single_triplet.csv": "1 judgment: too few",
    "bare_three_columns.txt": "3 unnamed columns.*anchor_near_far.*odd_last.*odd_first.*central_first",
    "bare_four_columns.csv": "4 unnamed columns.*quadruplets.*triplets and an answer",
    "no_answer_column.csv": "no column holds the answer",
    "response_0_1.csv": "holds 0, 1.*dataset.answer=position0.*dataset.answer=true_first",
    "choice_id_or_position.csv": "dataset.answer=item.*dataset.answer=position1",
    "same_option_twice.csv": "line 12: near and far are both 'kale'",
    "missing_cell.csv": "line 12: 'near' is empty.*skip_bad_rows=true",
    "ragged.csv": "line 12: it has 4 cells, not 3",
    "negative_id.csv": "line 12: id -1",
    "id_beyond_items.csv": r"0\.\.15 .*neither",
    "base_unknown.csv": r"1\.\.13 .*both bases",
    "disconnected.csv": "2 groups.*8 items: beet.*7 items: apricot",
    "mlds_resp_1_2.csv": "'resp' holds 1, 2, but should be",
    "salmon_winner_equals_loser.csv": "line 12: the loser",
    "lfs_pointer.csv": "Git LFS pointer",
    "materials_length_mismatch.json": "10 answers but 9 agreement rows",
    "truncated.json": "ends early",
    "two_candidates.mat": "variables A .* and B .*dataset.variable",
    "three_by_three.npy": "3 x 3",
    "object_array.npy": "needs pickle",
}
NOTICES = {
    "awkward_names.csv": "^15 items",
    "sparse_ids.csv": "^15 items",
    "repeats_and_conflicts.csv": "730 votes.*600 distinct questions: 100 asked again, 30 with conflicting",
    "item_never_asked.csv": "in no judgment, so given no coordinates: cocoa",
    "item_asked_once.csv": "not determined: cocoa is in 1 judgment",
    "too_few.csv": "30 judgments are too few",
    "near_far_swapped.csv": "reversed reading fits far better",
    "coin_flips.csv": "does not beat chance",
    "case_variants.csv": "3 names differ from others only by case.*line 7",
    "materials_split_votes.json": "1,800 votes.*600 with conflicting",
}


def sample(name):
    return SAMPLES / name if (SAMPLES / name).exists() else SAMPLES / f"{name}.gz"


def words_for(folder, name):
    expected = json.loads((SAMPLES / folder / "expected.json").read_bytes())[name]
    return [SAMPLES / folder / name, *[f"dataset.item_file={SAMPLES / 'items.txt'}"] * ("items.txt" in expected)]


@pytest.mark.parametrize("name", MANIFEST)
def test_each_layout_reads_back_as_the_truth(name):
    about, data = MANIFEST[name], read(sample(name), layout=LAYOUTS.get(name))
    assert data.digest == RELEASED["digests"][name]
    first_id = int(about["ids"].startswith("1-based"))
    data.items[:] = [NAMES[int(item) - first_id] if item.isdigit() else PurePath(item).stem for item in data.items]
    assert data.n_trials == about["judgments"] and sorted(data.items) == sorted(NAMES)
    assert data.task == about["task"] and not data.warnings

    i, j, k, m = PLACES.loc[data.items].to_numpy()[data.pairs.T]
    assert (np.linalg.norm(i - j, axis=1) < np.linalg.norm(k - m, axis=1)).all()
    if about["relation"] == "same":
        assert set(named(data)) == set(TRUTH)
    if about["relation"] == "implied":
        assert len(data) == {"rank": 636, "choose_k": 540, "quadruplet": 600}[data.task]


@pytest.mark.parametrize("name", [name for name in LAYOUTS if LAYOUTS[name] != "cars"])
def test_unnamed_columns_are_never_guessed(name):
    assert f"dataset.layout={LAYOUTS[name]}" in refusal("check", sample(name))


@pytest.mark.parametrize("name", json.loads((SAMPLES / "bad" / "expected.json").read_bytes()))
def test_bad_files_are_refused_with_their_cause(name):
    path, *options = words_for("bad", name)
    assert re.search(REFUSALS[name], refusal("check", path, *options), re.DOTALL)
    assert re.search(REFUSALS[name], refusal("run dataset=file", f"dataset.path={path}", *options), re.DOTALL)


@pytest.mark.parametrize("name", json.loads((SAMPLES / "warn" / "expected.json").read_bytes()))
def test_doubtful_files_get_their_notice(name):
    done = qoe("check", *words_for("warn", name))
    assert re.search(NOTICES[name], done.out + done.err, re.DOTALL)


def test_a_clean_file_is_read_back_in_words_with_no_warning():
    done = qoe("check", SAMPLES / "plain_names.csv")
    assert "'plum' is more like 'apricot' than like 'mango'" in done.out and done.err == ""


def test_run_prints_the_checks_warnings_and_counts_skipped_rows():
    done = qoe("run dataset=file dim=3 dataset.skip_bad_rows=true", f"dataset.path={SAMPLES}/bad/ragged.csv")
    assert "Skipped 1 broken row" in done.err


def test_split_votes_are_scored_by_vote_and_by_majority():
    # The items lie in a plane. t-STE bends it, and that error would hide the one that is tested here.
    row = run("dataset=file dim=2 loss=logistic", f"dataset.path={SAMPLES}/warn/materials_split_votes.json").row
    assert row["test_error"] == pytest.approx((1 + row["majority_error"]) / 3) and row["majority_error"] < 0.15
    assert (row["noise_error_low"], row["noise_error_high"]) == pytest.approx((1 / 3, 2 / 3))
