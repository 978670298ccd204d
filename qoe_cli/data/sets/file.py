from dataclasses import dataclass

from qoe_cli.data.files.formats.memory import as_grid
from qoe_cli.data.files.formats.squares import BY_PERSON
from qoe_cli.data.files.reader import Reading, from_grids, read
from qoe_cli.data.held import Held
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Dataset
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path


@dataclass(frozen=True, kw_only=True)
class File(Reading, Dataset):
    """A user's own file, or folder of files."""

    path: str | None

    size = "any"
    has_order = False
    keeps_proportions = True
    credit = "Your own judgments, from dataset.path"

    def load(self) -> Judgments:
        if isinstance(self.path, Held):
            may_be_matrices = self.layout in (None, *BY_PERSON) and not self.columns
            grid = as_grid(self.path.content, may_be_matrices, bool(self.values), self.layout)
            return from_grids({"judgments": grid}, self)
        if not self.path:
            raise InputError("dataset=file needs dataset.path=FILE")
        return read([user_path(self.path)], self)

    def availability(self) -> str:
        return "yours"
