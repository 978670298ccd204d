import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Published


class Cars(Published):
    size = "60 cars, 7,097 most-central judgments"
    credit = "Kleindessner and von Luxburg, JMLR 2017 (citation asked)"
    files = ("cars/",)

    def parse(self, folder: Path) -> Judgments:
        table = np.loadtxt(folder / "cars/survey_data.csv", delimiter=",", skiprows=1).astype(int)
        # The three cars stand in screen order: only the second column holds the answer.
        survey_round, chosen, shown = table[:, 0], table[:, 1], table[:, 2:5]
        rows = tasks.chosen_first(shown, (shown == chosen[:, None]).argmax(axis=1)) - 1

        readme = (folder / "cars/README.txt").read_text(encoding="latin-1")
        classes = re.findall(r"^([A-Z/ -]+): ([\d ]+)$", readme, re.MULTILINE)
        label = {int(car): name.lower() for name, members in classes for car in members.split()}
        cars = sorted(label)
        # A round is one person's sitting, the nearest thing to a participant that was recorded.
        data = tasks.judgments([f"car {car}" for car in cars], tasks.most_central(rows), subject=survey_round)
        return replace(data, labels=[label[car] for car in cars])
