"""The same fits on the GPU and on the CPU."""

from benchmarks.harness import fitted, publish
from qoe_cli.errors import InputError
from qoe_cli.fitting.runtime.devices import find_device

CASES = (
    "dim=16",
    "experiment=lore",
    "dataset.n_items=2000 dataset.n_trials=1500000 dim=64",
    "dataset.n_items=50000 dataset.n_trials=5000000 dim=16",
)


def main() -> None:
    try:
        card = find_device("gpu").device_kind
    except InputError as error:
        print(f"Skipped. {error}")
        return
    rows = []
    for words in CASES:
        cpu, gpu = (fitted(f"{words} device={device}").row for device in ("cpu", "gpu"))
        both = {f"{row['device']}_{key}": row[key] for key in ("test_error", "fit_seconds") for row in (cpu, gpu)}
        rows.append({"keys": words, **both, "times_faster": cpu["fit_seconds"] / gpu["fit_seconds"]})
    publish("gpu", rows, card)


if __name__ == "__main__":
    main()
