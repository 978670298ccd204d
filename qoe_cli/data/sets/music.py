from dataclasses import replace
from pathlib import Path

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.data.sets.base import Published

GENRES = ("rock", "metal", "pop", "dance", "hip-hop", "jazz", "country", "reggae", "other")
# The genre, from 1, that the t-STE release gives each of the 58 tags.
GENRE_OF_TAG = "5111111153333211444147741221566681344131221771111145236225"


class Music(Published):
    size = "400 artists, 9,107 triplets"
    credit = "Ellis et al., ISMIR 2002; van der Maaten and Weinberger, MLSP 2012 (no terms stated)"
    files = ("music/",)

    def parse(self, folder: Path) -> Judgments:
        import h5py
        from scipy.io import loadmat

        ids = loadmat(folder / "music/music_triplets.mat")["triplets"]
        artists, rows = np.unique(ids, return_inverse=True)
        with h5py.File(folder / "music/music_labels.mat") as file:
            has_tag = file["label_matrix"][()].T[artists - 1] > 0
        genre = np.where(has_tag, [int(digit) for digit in GENRE_OF_TAG], len(GENRES)).min(axis=1)

        repeats_anchor = (rows[:, :1] == rows[:, 1:]).any(axis=1)
        note = f"Set aside {repeats_anchor.sum()} of {len(rows):,} rows, which compare an artist with itself."
        return replace(
            tasks.judgments([f"artist {artist}" for artist in artists], tasks.triplets(rows[~repeats_anchor])),
            labels=[GENRES[number - 1] for number in genre],
            notes=(Notice(note),),
        )
