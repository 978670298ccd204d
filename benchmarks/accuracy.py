"""Test error of the defaults on real data."""

import pandas as pd

from benchmarks.harness import publish, sweep


def main() -> None:
    rows = sweep("dataset=music,food space=euclidean,hyperbolic,quatQ,quatR dim=4,8,16 repeats=5")
    means = rows.pivot_table("test_error", ["dataset", "space"], "dim").add_prefix("D=").reset_index()
    others = [
        "dataset=things dim=49 split.ratio=0.1",
        "dataset=food split.by=triplet experiment=lore",
        "dataset=materials split.by=given experiment=lore",
        "dataset=cars experiment=lore",
    ]
    shown = ["test_error", "majority_error", "choice_error", "rank"]
    publish("accuracy", means, "Mean test error of five repeats.")
    publish("accuracy_others", pd.DataFrame({"keys": words, **sweep(words)[shown].iloc[0]} for words in others))


if __name__ == "__main__":
    main()
