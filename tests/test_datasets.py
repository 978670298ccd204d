import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from helpers import qoe, read, run

from qoe_cli.catalog.registry import choices, component
from qoe_cli.data import download
from qoe_cli.data.download import Entry, fetch
from qoe_cli.data.splits import SplitOptions, split
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import data_folder

BODY = b"anchor,near,far\n" * 5000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        statuses = self.server.statuses
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/whole")
            return self.end_headers()
        if statuses[:1] == ["cut"]:
            self.path, statuses[0] = "/cut", 200
        self.send_response(statuses.pop(0) if statuses else 404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"/cut": BODY[:100], "/corrupt": BODY[::-1]}.get(self.path, BODY))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("QOE_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.statuses = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def entry(server, path, name="set/file.csv"):
    return Entry(name, hashlib.sha256(BODY).hexdigest(), f"http://127.0.0.1:{server.server_port}/{path}")


def test_a_file_is_fetched_once(server, capsys):
    fetch([entry(server, "whole")])
    assert "set/file.csv" in capsys.readouterr().err
    fetch([entry(server, "gone")])
    assert (data_folder() / "set/file.csv").read_bytes() == BODY


@pytest.mark.parametrize("fault", ["cut", "corrupt", "gone"])
def test_a_bad_download_leaves_nothing_and_says_what_to_put_where(server, fault, tmp_path):
    with pytest.raises(InputError) as caught:
        fetch([entry(server, fault)])
    assert f"Save {entry(server, fault).url} as {tmp_path / 'data/set/file.csv'}" in str(caught.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_busy_server_is_asked_again_and_the_file_is_as_readable_as_any(server, monkeypatch):
    server.statuses += [429, 503]
    fetch([entry(server, "whole")])
    Path("plain").touch()
    assert (data_folder() / "set/file.csv").stat().st_mode == Path("plain").stat().st_mode
    monkeypatch.setattr(download, "RETRIES", 1)
    server.statuses += [502, 502]
    with pytest.raises(InputError, match="HTTP 502"):
        fetch([entry(server, "whole", "other")])


@pytest.mark.parametrize(("path", "faults"), [("whole", ["cut", "cut"]), ("moved", [503])])
def test_a_download_is_tried_again_if_it_is_cut_short_or_busy_after_a_redirect(server, path, faults):
    server.statuses += faults
    fetch([entry(server, path)])
    assert (data_folder() / "set/file.csv").read_bytes() == BODY and not server.statuses


def test_a_failed_download_counts_the_files_still_missing(server):
    with pytest.raises(InputError, match=r"Could not download b .* lacks 2 more files: see .*registry\.txt"):
        fetch([entry(server, "whole", "a"), *(entry(server, "gone", name) for name in "bcd")])


def test_a_changed_file_is_refused_and_kept(server):
    fetch([entry(server, "whole")])
    path = data_folder() / "set/file.csv"
    path.write_text("my own notes")
    with pytest.raises(InputError, match="SHA-256 differs"):
        fetch([entry(server, "whole")])
    assert path.read_text() == "my own notes"


def test_datasets_lists_each_with_its_presence(monkeypatch, tmp_path):
    monkeypatch.setenv("QOE_DATA", str(tmp_path))
    lines = {line.split()[0]: line for line in qoe("datasets").out.splitlines() if line[:1].islower()}
    assert list(lines) == choices("dataset")
    assert "not downloaded" in lines["food"] and "generated" in lines["bird"]


def test_generated_sets():
    default, bird = (component("dataset", name).load() for name in ("synthetic", "bird"))
    assert (default.n_items, len(default), bird.n_items, len(bird)) == (100, 20_000, 80, 5000)
    anchor, near, _, far = np.array(bird.labels)[bird.pairs].T
    assert (anchor == near).all() and (anchor != far).all() and (bird.pairs[:, 0] != bird.pairs[:, 1]).all()
    assert "no human judgments" in bird.notes[0]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "counts"),
    {
        "food": (100, 243, 15_320, 250_320, 0),
        "music": (400, 0, 9107 - 17, 9107 - 17, 0),
        "materials": (100, 0, 25_801, 104_692, 11_800),
        "cars": (60, 146, 7097, 2 * 7097, 0),
        "things": (1854, 264 + 1, 147_304, 2 * 147_304, 40_000),
        "eggs": (300, 231, 17_611, 17_611, 2557),
        "scatterplots": (11, 0, 990, 990, 0),
        "faces": (36, 39, 37_234, 37_234, 7577),
    }.items(),
)
def test_published_counts_parsed_and_cached(name, counts, monkeypatch, tmp_path):
    monkeypatch.setenv("QOE_CACHE", str(tmp_path))
    data, cached = (component("dataset", name).load() for _ in range(2))
    assert (data.n_items, len(data.subjects), data.n_trials, data.n_votes, data.votes[data.is_test].sum()) == counts
    assert cached.digest == data.digest and len(set(data.items)) == data.n_items


@pytest.mark.real_data
def test_published_names_and_labels():
    food, music, cars = (component("dataset", name).load() for name in ("food", "music", "cars"))
    assert len(split(food, SplitOptions(0, 0, "triplet"), 0).training.data) == 190_376
    assert sum(not name.startswith("Unnamed") for name in food.items) == 93
    genres = ("rock", "metal", "pop", "dance", "hip-hop", "jazz", "country", "reggae", "other")
    assert [music.labels.count(genre) for genre in genres] == [237, 16, 68, 19, 29, 3, 10, 4, 14]
    assert len(set(cars.labels)) == 4


@pytest.mark.real_data
def test_salmons_own_export_needs_no_option():
    data = read(data_folder() / "eggs" / "salmon_export.csv.zip")
    assert data.n_trials == 998 and "Set aside 2 trials" in data.notes[0]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("words", "metric", "worst", "ranks"),
    [
        ("dataset=food space=quatR loss=tste", "test_error", 0.16, [6]),
        ("dataset=music dim=16", "test_error", 0.18, [16]),
        ("dataset=things dim=49 split.ratio=0.1", "choice_error", 0.435, range(50)),
        ("dataset=food experiment=lore split.by=triplet", "test_error", 0.18, [3, 4]),
        ("dataset=materials experiment=lore split.by=given", "majority_error", 0.159, [2, 3]),
        ("dataset=cars experiment=lore", "test_error", 0.23, range(1, 6)),
        ("dataset=eggs dim=auto", "test_error", 0.17, [1]),
    ],
)
def test_results_on_real_data(words, metric, worst, ranks):
    row = run(words).row
    assert row[metric] <= worst and row["rank"] in ranks
