"""Layouts met in labs' public files, with invented content: each is read as the planted truth, or refused truly."""

import json
import re
import shlex
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, loaded, mostly_slow, named, qoe, read, refusal, run, triplets_as_named

from qoe_cli.support.errors import InputError

FOLDER = SAMPLES / "reported"
MANIFEST = json.loads((FOLDER / "manifest.json").read_bytes())
NAMES = (SAMPLES / "items.txt").read_text().split()
TRUTH = pd.read_csv(SAMPLES / "plain_names.csv").to_numpy()
PLACES = pd.read_csv(SAMPLES / "truth" / "items.csv").set_index("name")[["x", "y"]]
KEYS = {
    "answer_is_far.txt": "columns={anchor:stim2,a:stim1,b:stim3,answer:response,subject:who} chosen=far",
    "answers_and_design": f"design={FOLDER}/answers_and_design/design.csv answer=[Left,Right]",
    "cblearn_counts.npz": "layout=cblearn_counts",
    "count_and_total.mat": "columns=[anchor,a,b,votes_b,TOTAL] item_variable=stim_list",
    "header_word_recurs.csv": "columns={anchor:probe_word,a:opt_l,b:opt_r,answer:key,subject:person} answer=[z,m]",
    "jspsych_consent_row.csv": "where={trial_type:image-button-response}",
    "jspsych_odd_one_out.csv": "columns={shown:choices,odd:response}",
    "mlds_bare.txt": "layout=mlds_triads",
    "mturk_batch_results.csv": "columns={anchor:Input.ref#,a:Input.left#,b:Input.right#,answer:Answer.choice#} "
    "answer=[left,right]",
    "odd_catch_twins.csv": "columns={a:stim1_name,b:stim2_name,c:stim3_name,odd:choice,subject:participation}",
    "odd_list_cell.csv": "columns={shown:stimulus,odd:response} where={trial_type:main}",
    "odd_vote_counts.tsv": "columns=[a,b,c,votes_a,votes_b,votes_c]",
    "practice_rows.csv": "columns={anchor:probe_word,a:word_l,b:word_r,answer:key,subject:person} answer=[z,m] "
    "where={stage:[before,after]}",
    "psychopy_mlds.csv": "columns={anchor:s2,a:s1,b:s3,answer:resp.keys} answer=[left,right]",
    "qualtrics_choice_text.csv": f"design={FOLDER}/qualtrics_design.csv",
    "ranked_by_column.csv": "columns={anchor:ref,shown:stim#,ranked:clicks} answer=column",
    "typed_columns_lose_extras.csv": "columns={anchor:Target,near:Chosen,far:Other}",
    "windows_1251.csv": "encoding=cp1251",
}
# What is said of a file that is given no option.
REFUSALS = {
    "jatos_nested.txt": "holds JSON, not a table",
    "jspsych_no_choices.csv": "save_trial_parameters",
    "pickles.tar.gz": "tar archive.*pickle",
    "psiz_docket.hdf5": "questions without answers",
    "wide_flat.txt": "unnamed columns, as if it had one row per participant",
    "wide_question_in_heading.csv": "one row per participant.*dataset.design",
    "header_word_recurs.csv": r"its columns \(person, probe_word, opt_l",
    "jspsych_consent_row.csv": "dataset.where.*'trial_type' holds html-button-response, image-button-response",
    "jspsych_odd_one_out.csv": "a prompt.*dataset.columns={shown:choices,odd:response}",
    "psychopy_mlds.csv": "dataset.columns={anchor:s2,a:s1,b:s3,answer:COLUMN}",
    "mturk_batch_results.csv": "write # for the number",
}


def words(name):
    return [f"dataset.{word}" for word in shlex.split(KEYS.get(name, ""))]


def with_true_names(name, data):
    if name in ("thousands_in_ids.csv", "windows_1251.csv"):
        # Their own names stand for the true ones, row by row.
        own = pd.read_csv(FOLDER / name, dtype=str, encoding="cp1251").to_numpy()
        true_name = dict(zip(own.ravel(), TRUTH[:200].ravel(), strict=True))
        return [true_name[item] for item in data.items]
    first_id = int(MANIFEST[name].get("ids", "").startswith("1-based"))
    return [NAMES[int(item) - first_id] if item.isdigit() else PurePath(item).stem for item in data.items]


@pytest.mark.parametrize("name", [name for name in MANIFEST if MANIFEST[name]["expect"] == "read"])
def test_each_file_reads_as_the_truth(name):
    about, data = MANIFEST[name], loaded(FOLDER / name, *words(name))
    assert data.n_trials == about["trials"] and not data.warnings
    counts = {"task": data.task, "participants": len(data.subjects), "votes": data.n_votes, "answers": data.n_answers}
    assert {key: counts[key] for key in about.keys() & counts} == {key: about[key] for key in about.keys() & counts}
    if about["relation"] == "none":
        assert any("Ignored PsiZ's weights" in note for note in data.notes)
        return

    data.items[:] = with_true_names(name, data)
    assert sorted(data.items) == sorted(NAMES)
    if about["relation"].endswith("by majority"):
        votes = pd.Series(data.votes)
        data = data.take((votes == votes.groupby(data.trial).transform("max")).to_numpy())
    i, j, k, m = PLACES.loc[data.items].to_numpy()[data.pairs.T]
    assert (np.linalg.norm(i - j, axis=1) < np.linalg.norm(k - m, axis=1)).all()
    if about["relation"].startswith("same"):
        assert set(named(data)) == set(triplets_as_named(TRUTH))
    if about["relation"] == "first 200 rows":
        assert set(named(data)) <= set(triplets_as_named(TRUTH[:200]))


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_names_its_cause(name):
    assert {name for name in MANIFEST if MANIFEST[name]["expect"] == "refuse"} <= REFUSALS.keys()
    message = refusal("check", FOLDER / name)
    assert re.search(REFUSALS[name], message, re.DOTALL) and "damaged" not in message


def test_check_shows_what_would_be_fitted_unseen():
    done = qoe("check --no-fit", FOLDER / "practice_rows.csv", *words("practice_rows.csv")[:2])
    assert "'stage' holds warmup, before, after" in done.out and "'stage' is 'warmup' are fitted too" in done.err
    assert "left out 60 rows" in qoe("check --no-fit", FOLDER / "practice_rows.csv", *words("practice_rows.csv")).out
    assert "cp1252 was assumed" in qoe("check --no-fit", FOLDER / "windows_1251.csv").out
    assert read(FOLDER / "salmon_and_next_header.csv").is_test.any()


def test_where_takes_lists_and_awkward_names_and_survives_in_the_command():
    frame = pd.DataFrame(TRUTH, columns=["anchor", "near", "far"])
    frame.assign(**{"Obs: n°": [1.0, 2.0, 3.0] * 200, "done": True}).to_csv("a.csv", index=False)
    found = run("dataset=file dataset.path=a.csv", "dataset.where={'Obs: n°':[1,3],done:true}")
    assert found.row["n_judgments"] == 400
    assert run(found.row["command"].removeprefix("qoe run")).id == found.id
    assert "no row has done = 'no'. It has: True" in refusal("check a.csv dataset.where.done=no")
    assert "needs the column stage" in refusal("check a.csv dataset.where={stage:main}")


def test_a_design_joins_by_the_columns_that_both_files_have():
    Path("design.csv").write_text("list,item,anchor,left,right\nA,1,x,y,z\nB,1,y,x,z\n")
    Path("a.csv").write_text("participant,item,list,answer\np,1,A,z\nq,1,B,x\n")
    assert named(read("a.csv", design="design.csv")) == triplets_as_named(["xzy", "yxz"])
    Path("a.csv").write_text("item,list,answer\n1,A,z\n2,B,x\n")
    assert "line 3: the design has no question 'B, 2'" in refusal("check a.csv dataset.design=design.csv")


@pytest.mark.parametrize(("marks", "kept"), [("catch no_catch main", 2), ("check real real", 2), ("yes no no", 2)])
def test_a_catch_column_of_words_is_understood(marks, kept):
    Path("a.csv").write_text("T,N,F,type\n" + "".join(f"x,y,z,{mark}\n" for mark in marks.split()))
    assert len(read("a.csv", columns={"anchor": "T", "near": "N", "far": "F", "catch": "type"})) == kept


def test_a_catch_column_that_is_not_understood_is_refused_with_a_way_out():
    Path("a.csv").write_text("anchor,near,far,catch\nx,y,z,gold\nx,z,y,real\n")
    assert "dataset.where={catch:VALUE}' dataset.columns.catch=_" in refusal("check a.csv")
    assert len(loaded("a.csv", "dataset.where={catch:real}", "dataset.columns.catch=_")) == 1


def test_a_comma_in_votes_is_read_only_where_it_is_clear():
    Path("a.csv").write_text('anchor,near,far,votes\nx,y,z,"1,000"\nx,z,y,"2,000"\n')
    assert "may mark thousands or decimals" in refusal("check a.csv")
    Path("a.csv").write_text("anchor;near;far;votes\nx;y;z;1.200\nx;z;y;2\n")
    assert read("a.csv").n_votes == 1202


def test_the_most_different_of_several_options():
    Path("a.csv").write_text("anchor,a,b,c,answer\nw,x,y,z,y\n")
    assert named(read("a.csv", chosen="far")) == triplets_as_named(["wxy", "wzy"])


def test_an_rds_file():
    import rdata

    rdata.write_rds(
        "a.rds", pd.DataFrame(TRUTH.astype(str).astype(object), columns=["anchor", "near", "far"], dtype=object)
    )
    assert named(read("a.rds")) == triplets_as_named(TRUTH)


CELLS = ["", "x", "y", "z", "w", "0", "1", "2", "3", "-1", "NA", "1,000", "2.5", "true", "x|y", '["x","y","z"]', "[]"]
CELLS += ["[[1],{}]", "[" * 3000 + "]" * 3000, "<img src=x>", "<>", '"', "left", "é", "9" * 30, "1e400", "²"]
HEADERS = ["anchor near far", "anchor a b answer", "a b c odd", "a b central", "anchor shown selected", "S1 S2 S3 resp"]
HEADERS += ["anchor shown ranked", "anchor a b votes_a votes_b", "stimulus choices response", "S1 S2 S3 S4 resp"]
HEADERS += [
    "a b c votes_a votes_b votes_c",
    "head left right winner loser",
    "p q r",
    "ref1 left1 right1 ref2 left2 right2",
]
OPTIONS = [{}, {}, {"skip_bad_rows": True}, {"layout": "cblearn_counts"}, {"chosen": "far", "skip_bad_rows": True}]
OPTIONS += [{"where": {"trial": ["x", 1]}}, {"design": "a.csv"}, {"design": "b.csv"}, {"answer": ["x", "y"]}]
OPTIONS += [
    {"columns": {"anchor": "ref#", "near": "left#", "far": "right#"}},
    {"answer": "column", "skip_bad_rows": True},
]
OPTIONS += [{"columns": {"shown": "choices", "odd": "response"}, "skip_bad_rows": True}, {"item_file": "a.csv"}]
OPTIONS += [{"answer": "high_first"}, {"answer": [["x", 1], "y"]}, {"columns": {"side": "trial"}, "swapped": ["x"]}]


@pytest.mark.parametrize("seed", mostly_slow(range(4)))
def test_any_table_is_read_or_refused(seed):
    rng, outcomes = np.random.default_rng(seed), set()
    Path("b.csv").write_text("trial,anchor,left,right\nx,x,y,z\n1,y,x,z\n")
    for _ in range(150):
        header = [
            *rng.choice(HEADERS).split(),
            *rng.choice(["trial", "catch", "participant", "votes", "split"], rng.integers(3)),
        ]
        words = np.array([*CELLS[1:5], *rng.choice(np.array(CELLS, object), rng.integers(8))], object)
        cells = rng.choice(words, (rng.integers(12), len(header)))
        pd.DataFrame(cells, columns=header).to_csv("a.csv", index=False, header=bool(rng.random() < 0.9))
        try:
            data = read("a.csv", **OPTIONS[rng.integers(len(OPTIONS))])
        except InputError as error:
            assert "damaged" not in str(error) and "The fault is qoe's" not in str(error)
            outcomes.add("refused")
        else:
            assert 0 <= data.pairs.min() <= data.pairs.max() < data.n_items and data.votes.min() > 0
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
