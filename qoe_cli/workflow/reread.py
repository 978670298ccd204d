"""The judgments behind a stored run. They are not stored with it, so they are read again from where they were."""

import json
from dataclasses import replace
from pathlib import Path

from qoe_cli.catalog.keys import INPUT_PATHS, Config, section
from qoe_cli.catalog.registry import stored_component
from qoe_cli.data import source
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.splits import SplitOptions, split
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.predictions import Predictions, predict
from qoe_cli.support.errors import InputError


def with_recorded_paths(run: StoredRun, out: Path) -> Config:
    """The run's config with paths that hold from any working folder, as the typed ones do not."""
    typed = [key for key in INPUT_PATHS if run.config.get(key)]
    recorded = [str(out.resolve() / each) for each in run.row["inputs"] or []]
    are_distinct = len({run.config[key] for key in typed}) == len(typed)
    return run.config | (dict(zip(typed, recorded, strict=False)) if are_distinct else {})


def judgments_of(run: StoredRun, out: Path) -> Judgments:
    """All that the run read, provided that they have not changed since. `out` is the run's results folder."""
    if run.judgments is not None:
        return run.judgments
    config = with_recorded_paths(run, out)
    if config["dataset"] == "file" and not config["dataset.path"]:
        raise InputError(f"Run {run.id} was fitted to a table in memory, so its judgments cannot be read again.")
    fixed = run.as_fixed_map(only_fixed_items=True) if config.get("fixed_run") else None
    source.forget()
    try:
        dataset = stored_component(config, "dataset", run.config_dir)
        read = source.read(
            replace(dataset, sample=None, features=None), config["seed"], config["split.by"] == "given", fixed
        )
    except InputError as error:
        raise InputError(f"The judgments of run {run.id} cannot be read again. {error}") from error
    if config["dataset"] == "file" and read.data.listed and "embeddings" in run.tables:
        # The labels are in the data's hash, but no judgment depends on them.
        labels = [label if isinstance(label, str) else None for label in run.tables["embeddings"].label]
        read = source.Source(read.data, replace(read.data, labels=labels if any(labels) else None).digest)
    read = source.sampled(read, dataset.sample, config["seed"])
    uses_groups = run.row["schema_version"] >= 3 or run.space.needs_levels or config["participants"] != "pooled"
    # No judgment depends on the features either, and earlier releases left them out of the hash.
    stored = [(run.tables.get("features"), run.tables.get("predictors")), (None, None)]
    data = replace(read.data, traits=read.data.traits if "people_traits" in run.tables else None)
    versions = (source.Source(replace(data, features=one, predictors=other), read.digest) for one, other in stored)
    hashes = (each.data_hash(run.space.needs_levels, uses_groups, config["bias"] == "auto") for each in versions)
    if run.row["data_hash"] not in hashes:
        raise InputError(f"The judgments have changed since run {run.id} was fitted. Analyse them again first.")
    return read.data


def held_out_predictions(run: StoredRun, out: Path) -> Predictions:
    """Of the run's test data, by the shared map of the fit that never saw it."""
    if not run.row["n_test"]:
        raise InputError(f"Run {run.id} has no test data.")
    test = split(judgments_of(run, out), SplitOptions(**section(run.config, "split")), run.config["seed"]).test
    if run.config["split.final_fit"] == "training":
        return predict(run.space, run.z, test)
    if "tested_embeddings" not in run.tables:
        raise InputError("The map that was tested on them cannot be read.")
    space = run.stored_space(*json.loads(run.row["tested_space"])) if run.config["space"] == "auto" else run.space
    return predict(space, run.tables["tested_embeddings"].filter(regex=r"^x\d+$").to_numpy(), test)
