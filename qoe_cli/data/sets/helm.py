from dataclasses import replace
from pathlib import Path

import numpy as np

from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.reader import read
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Published


class Helm(Published):
    """Ten observers with normal colour vision, and four who are red-green deficient."""

    size = "10 colours, 16 matrices"
    credit = "Helm, 1959 (the R package smacof, GPL-3)"
    files = ("helm/helm.rda",)
    keeps_proportions = True

    def parse(self, folder: Path) -> Judgments:
        data = read([folder / self.files[0]], Reading(values="dissimilarity"))
        # N6a and N6b are one observer's two sittings, and so are CD2a and CD2b.
        subjects, observer = np.unique([name.rstrip("ab") for name in data.subjects], return_inverse=True)
        subject = observer.astype(np.int32)[data.subject]
        group = np.where(np.char.startswith(subjects, "CD"), 0, 1).astype(np.int32)[subject]
        return replace(
            data,
            subjects=subjects.tolist(),
            subject=subject,
            groups=["deficient", "normal"],
            group=group,
            reference="normal",
        )
