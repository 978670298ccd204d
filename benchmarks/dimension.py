"""Whether dim=auto and LORE find a planted dimension, and none in noise."""

import numpy as np

from benchmarks.harness import publish, sweep

RANKS = [1, 2, 3, 5, 8, 10]
# Items, triplets and noise.
CASES = [(50, 5880, 0.1), (50, 5880, 0.5), (50, 2940, 0.25), (100, 24000, 0.25), (30, 2400, 0.25)]
PLANTED = f"dataset.true_rank={','.join(map(str, RANKS))}"
METHODS = {"dim=auto": "dim", "experiment=lore": "rank"}
SEEDS = 3


def main() -> None:
    rows: list[dict[str, object]] = []

    def report(case: str, method: str, found: object) -> None:
        rows.append({"case": case, "method": method, "found": str(found)})

    for method, column in METHODS.items():
        for ratio in (0, 0.3):
            exact = np.zeros(SEEDS, int)
            for items, triplets, noise in CASES:
                data = f"dataset.n_items={items} dataset.n_trials={triplets} dataset.noise={noise}"
                found = sweep(f"{PLANTED} {data} {method} split.ratio={ratio} repeats={SEEDS}")[column]
                exact += (found.to_numpy().reshape(-1, SEEDS).T == RANKS).sum(axis=1)
            report(f"exact in 30 cases, for each seed, split.ratio={ratio}", method, exact.tolist())
        flipped = "dataset.n_items=50 dataset.n_trials=5880 dataset.flip=0.1 dataset.decay=0.9 split.ratio=0"
        report(
            f"ranks {RANKS}, 10% flipped, falling axes", method, sweep(f"{PLANTED} {flipped} {method}")[column].tolist()
        )
        coins = sweep(f"dataset.n_items=30 dataset.n_trials=2400 dataset.flip=0.5 {method} repeats=20")
        report("no structure reported, in 20 sets of coin flips", method, int((~coins.has_structure).sum()))
        report("eggs", method, sweep(f"dataset=eggs {method} repeats={SEEDS}")[column].tolist())
        large = "dataset.n_items=2000 dataset.n_trials=200000 dataset.true_rank=5 dataset.noise=0.1"
        report("rank 5 at 2,000 items", method, sweep(f"{large} {method}")[column].item())
    publish("dimension", rows)


if __name__ == "__main__":
    main()
