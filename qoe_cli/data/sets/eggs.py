from pathlib import Path

from qoe_cli.data.files.reader import Reading, read
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Published


class Eggs(Published):
    """Shapes on one scale from spiky to smooth, so the true dimension is 1."""

    size = "300 shapes, 17,611 triplets"
    credit = "Sievert, Nowak and Rogers, JOSS 2023 (BSD-3 repository)"
    files = ("eggs/responses.csv.zip",)

    def parse(self, folder: Path) -> Judgments:
        return read([folder / self.files[0]], Reading(layout="next_legacy"))
