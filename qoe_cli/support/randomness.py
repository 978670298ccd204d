"""Random numbers by purpose, so that more restarts never change a split, nor a split the data."""

import numpy as np


def stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, index, *purpose.encode()])
