"""Seeded round trips: random judgments, written in each layout and container and as people save files."""

import gzip
import io
import json
import os
import re
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import named, qoe, read, refusal, start, triplets_as_named
from scipy.io import savemat

from qoe_cli.config import compose, overrides
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError

NAMES = ["NA", "crème brûlée", "a,b", 'say "hi"', "x;y", "007", "=1+1", "None", "ice cream", "<b>", "7", "fig"]
HEADER = ["anchor", "near", "far"]


def draw(seed, names=NAMES, width=3):
    rng = np.random.default_rng(seed)
    return np.array([rng.choice(names, width, replace=False) for _ in range(60)], object), rng


def on_screen(seed):
    rows, rng = draw(seed)
    turned = rng.random(len(rows)) < 0.5
    anchor, left, right = np.where(turned[:, None], rows[:, [0, 2, 1]], rows).T
    return rows, anchor, left, right, turned.astype(int)


TRIPLET_LAYOUTS = {
    "plain": lambda rows, *_: dict(zip(HEADER, rows.T, strict=True)),
    "choice": lambda rows, x, a, b, t: {"anchor": x, "left": a, "right": b, "response": np.where(t, "right", "left")},
    "salmon": lambda rows, x, a, b, t: {"head": x, "left": a, "right": b, "winner": rows[:, 1], "loser": rows[:, 2]},
    "next": lambda rows, x, a, b, t: {"center_id": x, "left_id": a, "right_id": b, "winner_id": rows[:, 1]},
    "next_legacy": lambda rows, x, a, b, t: {"Center": x, "Left": a, "Right": b, "Answer": rows[:, 1]},
    "mlds": lambda rows, x, a, b, t: {"resp": 1 - t, "S1": a, "S2": x, "S3": b},
    "votes": lambda rows, x, a, b, t: {"anchor": x, "a": a, "b": b, "votes_a": 1 - t, "votes_b": t},
    "jspsych": lambda rows, x, a, b, t: {
        "stimulus": x,
        "choices": [json.dumps(pair) for pair in zip(a, b, strict=True)],
        "response": t,
    },
    "lists": lambda rows, x, a, b, t: {"probe": x, "shown": a + "|" + b, "selected": rows[:, 1]},
    "grid": lambda rows, x, a, b, t: {"probe": x, "shown_1": a, "shown_2": b, "selected_1": rows[:, 1]},
}
CONTAINERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "a.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "a.csv.zip": lambda frame, path: frame.to_csv(path, index=False),
    "a.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.json": lambda frame, path: frame.to_json(path, orient="records"),
    "columns.json": lambda frame, path: frame.to_json(path),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
}
AS_SAVED = {
    "semicolons": lambda frame: frame.to_csv(index=False, sep=";").encode(),
    "bom and crlf": lambda frame: frame.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "old mac": lambda frame: frame.to_csv(index=False, lineterminator="\r").encode(),
    "windows": lambda frame: frame.to_csv(index=False).encode("cp1252"),
    "utf-16": lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    "blanks": lambda frame: frame.map(lambda cell: f" {cell}\xa0").to_csv(index=False).encode(),
    "header case": lambda frame: frame.rename(columns=lambda name: f" {name.upper()}").to_csv(index=False).encode(),
    "empty rows": lambda frame: (frame.to_csv(index=False).replace("\n", "\n\n,,\n")).encode(),
    "title": lambda frame: ("Study 2, exported today\n\n" + frame.to_csv(index=False)).encode(),
    "excel's sep": lambda frame: ("sep=;\n" + frame.to_csv(index=False, sep=";")).encode(),
    "write.csv": lambda frame: frame.set_axis(frame.index + 1).to_csv(quoting=1).encode(),
    "write.table": lambda frame: frame.set_axis(frame.index + 1).to_csv(sep=" ", quoting=1, index_label=False).encode(),
    "other columns": lambda frame: frame[HEADER[::-1]].assign(note="two\nlines").to_csv(index=False).encode(),
    "joined files": lambda frame: (frame[:20].to_csv(index=False) + frame[20:].to_csv(index=False)).encode(),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(("seed", "layout"), list(enumerate(TRIPLET_LAYOUTS)))
def test_triplets_round_trip(seed, layout, container):
    rows, *screen = on_screen(seed)
    frame = pd.DataFrame(TRIPLET_LAYOUTS[layout](rows, *screen))
    # A workbook would hold =1+1 as a formula with no value.
    as_text = (
        (lambda cell: cell.replace("=1", "1") if isinstance(cell, str) else cell)
        if "xlsx" in container
        else (lambda cell: cell)
    )
    CONTAINERS[container](frame.map(as_text), container)
    assert named(read(container)) == triplets_as_named(pd.DataFrame(rows).map(as_text).to_numpy())


@pytest.mark.parametrize("seed", range(3))
def test_other_tasks_round_trip(seed):
    rows, rng = draw(seed, width=4)
    x, a, b, c = rows.T
    place = rng.integers(3, size=len(rows))
    shown = np.array([np.roll(row[:3], shift) for row, shift in zip(rows, place, strict=True)]).T

    def expect(columns, *patterns):
        pd.DataFrame(columns).to_csv("a.csv", index=False)
        comparisons = [
            (tuple(sorted(row[:2])), tuple(sorted(row[2:]))) for each in patterns for row in zip(*each, strict=True)
        ]
        assert named(read("a.csv")) == sorted(comparisons)

    expect(
        {"image1": shown[0], "image2": shown[1], "image3": shown[2], "choice": place + 1}, (a, b, a, x), (a, b, b, x)
    )
    expect({"a": a, "b": b, "odd": x}, (a, b, a, x), (a, b, b, x))
    expect({"a": shown[0], "b": shown[1], "c": shown[2], "central": x}, (a, x, a, b), (b, x, a, b))
    expect({"near_a": x, "near_b": a, "far_a": b, "far_b": c}, (x, a, b, c))
    expect({"resp": 0, "S1": x, "S2": a, "S3": b, "S4": c}, (b, c, x, a))
    grid = {"anchor": x, "shown1": c, "shown2": a, "shown3": b}
    expect(grid | {"selected1": a, "selected2": b}, (x, a, x, c), (x, b, x, c))
    expect(grid | {"ranked1": a, "ranked2": b}, (x, a, x, c), (x, b, x, c), (x, a, x, b))


@pytest.mark.parametrize("names", [NAMES, ["1", "2", "5", "10", "300"]], ids=["names", "ids"])
@pytest.mark.parametrize("way", AS_SAVED)
def test_a_file_as_people_save_it_is_the_clean_one(way, names):
    frame = pd.DataFrame(draw(0, names)[0], columns=HEADER)
    frame.to_csv("clean.csv", index=False)
    Path("saved.csv").write_bytes(AS_SAVED[way](frame))
    assert read("saved.csv").digest == read("clean.csv").digest


def matlab_73(path, array):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["triplets"] = array.T
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npy", np.save),
        ("sideways.npy", lambda path, array: np.save(path, array.T)),
        ("a.npz", lambda path, array: np.savez_compressed(path, triplets=array)),
        ("a.txt", np.savetxt),
        ("short.txt", lambda path, array: np.savetxt(path, array, fmt="%.0E")),
        ("a.csv", lambda path, array: pd.DataFrame(array).to_csv(path, index=False, header=False)),
        ("index.csv", lambda path, array: pd.DataFrame(array).to_csv(path)),
        ("numbered.csv", lambda path, array: pd.DataFrame(array, columns=["V1", "V2", "V3"]).to_csv(path, index=False)),
        ("a.json", lambda path, array: Path(path).write_text(json.dumps(array.tolist()))),
        ("a.mat", lambda path, array: savemat(path, {"triplets": array}, do_compression=True)),
        ("v73.mat", matlab_73),
    ],
)
def test_unnamed_ids_saved_as_decimals(name, write):
    rows = draw(0, ["1", "2", "5", "10", "300"])[0]
    write(name, rows.astype(float))
    assert named(read(name, layout="anchor_near_far")) == triplets_as_named(rows)


def test_trials_participants_votes_and_split_are_kept_and_other_columns_are_not():
    frame = pd.DataFrame(draw(0)[0], columns=HEADER)
    frame = frame.iloc[frame.index // 2].reset_index(drop=True)
    extra = {
        "participant": ["p1", "p1", "p2", "p2"] * 15,
        "trial": frame.index // 4,
        "votes": 2,
        "email": "secret@example.org",
    }
    frame.assign(**extra, split=["train"] * 40 + ["test"] * 20).to_csv("a.csv", index=False)
    data = read("a.csv")
    assert (data.subjects, data.n_trials, data.n_votes, data.is_test.sum()) == (["p1", "p2"], 30, 120, 20)
    qoe("run dataset=file dataset.path=a.csv split.by=given dim=3")
    stored = "".join(pd.read_parquet(path).to_csv() for path in Path("results").rglob("*.parquet"))
    assert "p2" in stored and "secret" not in stored


def test_catch_and_unanswered_trials_are_counted():
    Path("a.csv").write_text("anchor,a,b,answer,catch\nx,y,z,y,0\nx,y,z,,0\nx,x,z,x,0\ny,x,z,z,true\n")
    data = read("a.csv")
    assert len(data) == 1 and len(data.notes) == 3 and all(note.startswith("Set aside 1 ") for note in data.notes)


def test_names_that_were_probably_meant_as_one_are_warned_of():
    Path("a.csv").write_text("anchor,near,far\nfig,kale,plum\nfig.,kale,plum\n")
    assert "fig / fig." in read("a.csv").warnings[0]


def test_answers_in_ones_own_words_and_time_out_codes():
    Path("keys.csv").write_text("anchor,a,b,answer\nx,y,z,F\nx,y,z,j\n")
    assert named(read("keys.csv", answer=["f", "j"])) == triplets_as_named(["xyz", "xzy"])
    Path("late.csv").write_text("anchor,a,b,answer\n" + "x,y,z,0\nx,y,z,1\n" * 10 + "x,y,z,-1\n")
    data = read("late.csv", answer="true_second")
    assert len(data) == 20 and data.notes == ("Set aside 1 tie or time-out, where 'answer' is '-1'.",)


def test_a_third_option_is_not_dropped():
    Path("a.csv").write_text("anchor,a,b,c,answer\nw,x,y,z,x\n")
    assert named(read("a.csv")) == triplets_as_named(["wxy", "wxz"])


def test_side_columns_are_understood_or_doubted():
    Path("a.csv").write_text("anchor,near,far,catch,participant\nx,y,z,N,p\nx,z,y,Y,p\ny,x,z,N,\n")
    assert len(read("a.csv")) == 2 and "1 row without a participant" in read("a.csv").warnings[0]
    Path("a.csv").write_text("anchor,near,far,catch\nx,y,z,WAHR\n")
    assert "'WAHR', not true or false" in refusal("check a.csv")


def test_a_folder_of_participants_with_a_split():
    Path("all").mkdir()
    for seed, name in enumerate(["p1_train", "p1_test", "p2_train", "p2_test"]):
        pd.DataFrame(draw(min(seed, 2))[0], columns=HEADER).to_csv(f"all/{name}.csv", index=False)
    data = read("all")
    assert (data.subjects, data.is_test.sum()) == (["p1", "p2"], 120) and "hold the same rows" in data.warnings[0]


def test_items_in_a_workbook_or_under_ids_of_another_name():
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"id": [3, 1, 2], "name": list("cab")}).to_excel(book, sheet_name="Items", index=False)
        pd.DataFrame([[1, 2, 3]], columns=HEADER).to_excel(book, sheet_name="answers", index=False)
    assert named(read("a.xlsx", item_file="a.xlsx")) == triplets_as_named(["abc"])
    Path("items.csv").write_text("number,name\n3,c\n1,a\n2,b\n")
    assert "'number' looks like ids" in refusal("check a.xlsx dataset.item_file=items.csv")


def test_line_numbers_count_titles_blanks_and_broken_cells():
    Path("a.csv").write_text('Study\n\nanchor,near,far,note\nx,y,z,"two\nlines"\n\ny,x,z,\nx,,z,\n')
    with pytest.raises(InputError, match="line 8: 'near' is empty"):
        read("a.csv")


@pytest.mark.parametrize(
    "words",
    [
        ["dataset.columns={anchor:Ziel Bild,near:Nähe,far:'far, (cm)'}"],
        ["dataset.columns=anchor:Ziel Bild", "dataset.columns=near:Nähe", "dataset.columns=far:'far, (cm)'"],
        ["+dataset.columns.anchor=Ziel Bild", "dataset.columns.near=Nähe", "dataset.columns.far=far, (cm)"],
        ["dataset.columns=[anchor,near,far]"],
    ],
)
def test_own_column_names(words):
    rows = draw(0)[0]
    pd.DataFrame(rows, columns=["Ziel Bild", "Nähe", "far, (cm)"]).to_csv("a.csv", index=False)
    [job] = compose.expand(overrides.parse(["dataset=file", *words]))
    assert named(read("a.csv", columns=job["dataset.columns"])) == triplets_as_named(rows)


def test_item_file_gives_names_and_labels():
    Path("a.csv").write_text("anchor,near,far\n1,2,3\n2,3,1\n")
    Path("names.txt").write_text("salt, sea\npepper\nNA\n")
    Path("items.csv").write_text("id;name;label\n3.0;c;late\n1;a;early\n2;b;\n")
    assert named(read("a.csv", item_file="names.txt"))[0] == (("NA", "pepper"), ("pepper", "salt, sea"))
    data = read("a.csv", item_file="items.csv")
    assert (data.items, data.labels) == (["a", "b", "c"], ["early", None, "late"])


@pytest.mark.parametrize("name", ["my data, v2 [é] (1).csv", "a=b${c}.csv", "it's.csv", "1e3", r"a\\b.csv"])
def test_any_path(name):
    pd.DataFrame(draw(0)[0], columns=HEADER).to_csv(name, index=False)
    qoe("run dataset=file dim=3", f"dataset.path={name}", f"out={name} out")
    assert len(list(Path(f"{name} out", "runs").iterdir())) == 1


def test_input_past_a_limit_is_refused(monkeypatch):
    shown = "|".join(map(str, range(1, 301)))
    Path("wide.csv").write_text(f"anchor,shown,ranked\n0,{shown},{shown}\n")
    assert "comparisons from one trial is past the limit" in refusal("check wide.csv")

    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<i8", "fortran_order": False, "shape": (10**12, 3)})
    Path("huge.npy").write_bytes(header.getvalue())
    assert "past the limit" in refusal("check huge.npy")

    monkeypatch.setattr(limits, "UNZIPPED_BYTES", 100_000)
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "1,2,3\n" * 100_000)
    savemat("bomb.mat", {"a": np.zeros((100_000, 3))}, do_compression=True)
    assert all("bytes unzipped is past the limit" in refusal("check", name) for name in ("bomb.zip", "bomb.mat"))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "json", "npy", "npz", "mat", "h5", "zip", "csv.gz"])
def test_rubbish_gets_a_message_that_names_the_file(ending):
    Path(f"a.{ending}").write_bytes(np.random.default_rng(0).bytes(3000))
    assert refusal(f"check a.{ending}").startswith(f"qoe: a.{ending}")


def test_an_unknown_heading_in_a_list_of_items_shifts_no_name():
    Path("a.csv").write_text("anchor,near,far\n0,1,2\n")
    Path("items.csv").write_text("food\nfig\nplum\nkale\n")
    assert "If 'food' is a heading" in refusal("check a.csv dataset.item_file=items.csv")


def test_two_columns_for_one_role_are_refused():
    Path("a.csv").write_text("anchor,a,b,answer,response\nx,y,z,y,z\n")
    assert "2 columns would be 'answer': answer, response" in refusal("check a.csv")
    assert "near is there twice" in refusal("check a.csv dataset.columns=[anchor,near,near,far,_]")


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_pandas_numbered_header_is_no_judgment(name):
    rows = draw(0, list("12345"))[0]
    getattr(pd.DataFrame(rows).rename(columns=str), f"to_{name[2:]}")(name, index=False)
    assert named(read(name, layout="anchor_near_far")) == triplets_as_named(rows)
    assert "unnamed columns" in refusal("check", name)


def test_a_first_line_that_could_be_pandas_header_is_pointed_out():
    Path("a.csv").write_text("0,1,2\n2,0,1\n")
    assert "If it numbers the columns" in read("a.csv", layout="anchor_near_far").notes[0]


def test_a_preset_keeps_the_usual_side_columns():
    Path("a.csv").write_text("stimulus,choices,response,is_catch\nx,y|z,0,false\nx,y|z,1,true\n")
    assert named(read("a.csv")) == triplets_as_named(["xyz"])


def test_positions_under_salmons_header_are_not_taken_for_hasty_clicks():
    Path("a.csv").write_text("head,left,right,winner\n5,6,7,0\n5,6,7,1\n5,6,1,1\n")
    assert "Say how it is coded" in refusal("check a.csv")
    assert len(read("a.csv", answer="position0")) == 3


def test_a_folder_for_each_participant_and_results_among_them():
    for seed, name in enumerate(["p1/train", "p1/test", "p2/train", "p2/test"]):
        Path(name).parent.mkdir(exist_ok=True)
        pd.DataFrame(draw(seed)[0], columns=HEADER).to_csv(f"{name}.csv", index=False)
    qoe("run dataset=file dataset.path=. dim=3")
    qoe("report")
    assert read(".").subjects == ["p1", "p2"] and read(".").digest == read(Path.cwd()).digest


def test_a_sweep_says_what_was_set_aside_and_which_items_it_never_trained_on():
    frame = pd.DataFrame([*draw(0)[0], ["fig", "fig", "NA"], ["kiwi", "fig", "NA"]], columns=HEADER)
    frame.assign(split=["train"] * 50 + ["test"] * 12).to_csv("a.csv", index=False)
    said = qoe("run dataset=file dataset.path=a.csv split.by=given dim=3 repeats=2").err
    assert said.count("Set aside 1 catch trial") == said.count("positions mean nothing: kiwi") == 1


def peak_and_message(line):
    process = start(line, "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))")
    out, error = process.communicate()
    return int(re.search(r"VmHWM:\s*(\d+) kB", out)[1]), error


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
@pytest.mark.exhaustive
def test_small_files_that_expand_past_a_limit_are_refused_in_little_memory():
    Path("rows.csv.gz").write_bytes(gzip.compress(b"anchor,near,far\n") + gzip.compress(b"1,2,3\n" * 10**6) * 60)
    long = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    table = pa.table({**dict.fromkeys(HEADER, np.ones(100_000)), "unused": long})
    pq.write_table(table, "long.parquet", store_schema=False)
    for name, what in [("rows.csv.gz", "rows"), ("long.parquet", "bytes unzipped")]:
        kilobytes, message = peak_and_message(f"check {name}")
        assert f"{what} is past the limit" in message and kilobytes < 600_000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_file_names_that_are_not_utf_8():
    folder = Path(os.fsdecode(b"caf\xe9"))
    folder.mkdir()
    for seed, name in enumerate([b"Ren\xe9.csv", b"Ren\xe8.csv"]):
        pd.DataFrame(draw(seed)[0], columns=HEADER).to_csv(folder / os.fsdecode(name), index=False)
    assert read(folder).subjects == [r"Ren\xe8", r"Ren\xe9"]
    qoe("run dataset=file", f"dataset.path={folder}"), qoe("report")
    assert "participant's file" in refusal("export --to", folder)
