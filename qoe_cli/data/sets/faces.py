from dataclasses import replace
from pathlib import Path

from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.reader import read
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Published


class Faces(Published):
    """People differ here: most judge by expression, and some by race."""

    size = "36 faces, 37,234 triplets"
    credit = "Rogers, the R package tripletTools (MIT); the faces are from the Chicago Face Database"
    files = ("faces/",)

    def parse(self, folder: Path) -> Judgments:
        data = read([folder / entry.name for entry in self.entries()], Reading(layout="triplet_tools"))
        # In CFD-BF-002-004-HO, BF is the database's code for race and sex.
        return replace(data, labels=[name.split("-")[1] for name in data.items])
