"""Every geometry, the quaternions included, on each built-in set that is small enough for space=auto."""

import sys

import pandas as pd

from benchmarks.harness import publish
from benchmarks.truth import ONLY_THE_MAP, analysed

SETS = ["ekman", "helm", "kinship", "morse", "animals", "cars", "faces", "materials", "food"]
AMONG = ["cityblock", "sphere", "hyperbolic", "tree", "clusters", "quatQ", "quatR"]


def compared(name: str) -> dict[str, str]:
    table, cells = analysed(None, 0, dataset=name, space__among=AMONG, **ONLY_THE_MAP).tables["geometries"], {}
    for each in table.itertuples():
        size = "" if pd.isna(each.dim) else f"{each.dim:.0f}-D"
        gain = "" if each.space == "euclidean" else f"{each.gain:+,.0f} ({each.gain_se:,.0f})"
        verdict = "chosen" if each.chosen else "tie" if each.ties else ""
        cells[each.space] = ", ".join(filter(None, [size, gain, verdict])) if pd.isna(each.skipped) else "skipped"
    print(name, cells, file=sys.stderr)
    return {"data": name} | cells


def main() -> None:
    publish(
        "geometries",
        list(map(compared, SETS)),
        "The held-out gain over the best Euclidean map, in nats, with its standard error.",
    )


if __name__ == "__main__":
    main()
