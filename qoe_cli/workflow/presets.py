"""The design of a user's study chooses the model, where the typed keys leave that open."""

from qoe_cli.config.overrides import Sweep


def leaves_the_space_open(typed: Sweep) -> bool:
    names_a_model = any(key.partition(".")[0] in ("space", "regularizer", "experiment", "fixed_run") for key in typed)
    return typed.get("dataset") == ["file"] and not names_a_model and set(typed.get("dim", [])) <= {1, "auto"}


def as_scale(typed: Sweep) -> Sweep:
    """The keys of one run on a difference-scaling design, whose answers a folded map could fit as well as the truth."""
    defaults: Sweep = {"experiment": ["mlds"], "bootstrap": [0], "split_halves": [0]}
    if any(key.startswith("loss.") for key in typed):
        defaults["loss"] = ["choice"]
    return defaults | {key: values for key, values in typed.items() if key != "dim"}
