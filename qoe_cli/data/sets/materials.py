from pathlib import Path

from qoe_cli.data.files.reader import Reading, read
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Published


class Materials(Published):
    size = "100 materials, 25,801 questions, 104,692 votes"
    credit = "Lagunas et al., ACM TOG 2019 (GPL-2.0 repository)"
    files = ("materials/",)

    def parse(self, folder: Path) -> Judgments:
        return read([folder / entry.name for entry in self.entries()], Reading(layout="materials"))
