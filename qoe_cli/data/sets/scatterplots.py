from dataclasses import replace
from pathlib import Path

import numpy as np

from qoe_cli.data.files.reader import Reading, read
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Published

CORRELATIONS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98)


class Scatterplots(Published):
    """One observer's difference scaling of how correlated a scatterplot looks, on three days."""

    size = "11 correlations, 990 quadruplets"
    credit = "Knoblauch and Maloney, Journal of Statistical Software 2008 (the R package MLDS, GPL 2 or later)"
    files = ("scatterplots/",)

    def parse(self, folder: Path) -> Judgments:
        data = read([folder / entry.name for entry in self.entries()], Reading(layout="mlds_quadruplets"))
        # Each file is a day, not a participant.
        return replace(data, levels=list(map(str, CORRELATIONS)), subjects=[], subject=np.zeros_like(data.subject))
