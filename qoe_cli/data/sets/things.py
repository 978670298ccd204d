from pathlib import Path

import numpy as np
import pandas as pd

from qoe_cli.data import tasks
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Published


class Things(Published):
    """A third party's sample of the 2023 release, and 20,000 answers to 1,000 repeated questions."""

    size = "1,854 objects, 127,304 odd-one-out judgments"
    credit = "Hebart et al., Nature Human Behaviour 2020 and eLife 2023 (2020 release CC-BY-4.0)"
    files = ("things/",)
    test_rows_apart = True

    def parse(self, folder: Path) -> Judgments:
        names = pd.read_csv(folder / "things/items1854names.tsv", sep="\t", keep_default_na=False)["uniqueID"]
        sample = np.loadtxt(folder / "things/test_10_ID.txt", dtype=int)
        repeated = np.loadtxt(folder / "things/test_triplets.csv", dtype=int)
        rows = np.concatenate([sample[:, [2, 0, 1]], tasks.chosen_first(repeated[:, :3], repeated[:, 3] - 1) - 1])
        # The second file's participants are not documented, so they are not matched with the first's.
        subject = np.concatenate([sample[:, 3].astype(str), np.full(len(repeated), "repeated questions")])
        is_test = np.arange(len(rows)) >= len(sample)
        return tasks.judgments(list(names), tasks.odd_one_out(rows), subject=subject, is_test=is_test)
