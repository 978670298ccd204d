"""qoe run on a small study as a whole command, compilation included, beside a cblearn script."""

from pathlib import Path

import numpy as np

from benchmarks.harness import cblearn, command, empty_cache, job, publish

WORDS = f"dataset=file dataset.path={Path('docs/example/answers.csv').resolve()} dim=2"
ROUNDS = 9


def one_round() -> list[float]:
    """The seconds of the script, of qoe's first run, and of a later one."""
    with empty_cache():
        return [cblearn("SOE", 2, job(WORDS)).cost.seconds, *(command(WORDS)[1].seconds for _ in range(2))]


def main() -> None:
    script, *ours = np.median([one_round() for _ in range(ROUNDS)], axis=0)
    rows = [
        {"case": case, "qoe_s": seconds, "cblearn_s": script, "ratio": seconds / script}
        for case, seconds in zip(["first run", "later runs"], ours, strict=True)
    ]
    publish("small", rows, f"Medians of {ROUNDS} rounds.")


if __name__ == "__main__":
    main()
