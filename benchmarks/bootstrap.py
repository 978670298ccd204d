"""What 200 resamples cost, as a multiple of one fit."""

import numpy as np

from benchmarks.harness import fitted, publish


def seconds(words: str) -> float:
    return float(np.median([fitted(words).row["fit_seconds"] for _ in range(5)]))


def main() -> None:
    costs = []
    for words in ("dataset=cars", "dataset=cars dim=2", "dataset=cars experiment=lore"):
        one, many = seconds(words), seconds(f"{words} bootstrap=200")
        costs.append({"keys": words, "one_fit_s": one, "with_200_resamples_s": many, "ratio": many / one})
    publish("bootstrap", costs)


if __name__ == "__main__":
    main()
