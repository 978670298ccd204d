from dataclasses import dataclass
from pathlib import Path

from qoe_cli.data.files.reader import Reading, read
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Dataset
from qoe_cli.errors import InputError


@dataclass(frozen=True, kw_only=True)
class File(Reading, Dataset):
    path: str | None

    size = "any"
    credit = "Your own judgments, from dataset.path"

    def load(self) -> Judgments:
        if not self.path:
            raise InputError("dataset=file needs dataset.path=FILE")
        return read([Path(self.path).expanduser()], self)

    def availability(self) -> str:
        return "yours"
