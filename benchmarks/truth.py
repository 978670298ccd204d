"""Simulated studies against what qoe reports of them: 360 that are drawn at random, and kinds that those do not cover.

Each is fitted as qoe analyze fits its final map. No default was chosen on these seeds: work on random studies uses
those below 1,000. Name "random" or some of TABLES to run only those.
"""

import multiprocessing
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

import qoe_cli
from benchmarks import (
    effect_truth,
    geometry_truth,
    kinds,
    planted,
    planted_effects,
    planted_features,
    planted_values,
    random_studies,
    random_truth,
)
from benchmarks.harness import publish
from qoe_cli.cli.plan import STUDIES_OF_POWER
from qoe_cli.data.files.formats.grid import from_frame
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.reader import from_grids
from qoe_cli.fitting.runtime.parallel import usable_cores
from qoe_cli.report.group_words import moved_items
from qoe_cli.results.features import from_table
from qoe_cli.results.models import rank_models
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.metrics import distance_correlation
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.spaces.base import best_rotation

SEEDS = range(2000, 2020)
SEEDS_OF_RANDOM_STUDIES = range(50_000, 50_360)
# Items, triplets and the dimension of studies that state a weakest axis, which is then planted.
WEAK_AXES = [(20, 2000, 2), (50, 5880, 3)]
# Fewer than qoe analyze takes, which makes each width a little less steady.
RESAMPLES = 50
ONLY_THE_MAP = {"bootstrap": 0, "split_halves": 0}


def analysed(answers: pd.DataFrame | None, seed: int, **keys: Any) -> StoredRun:
    usual: dict[str, Any] = {"experiment": "study", "split__ratio": 0, "seed": seed}
    with warnings.catch_warnings(action="ignore"):
        return qoe_cli.fit(answers, **usual | keys)


def scored(estimate: pd.Series, low: pd.Series, high: pd.Series, truth: np.ndarray) -> dict[str, float]:
    covered = (low <= truth) & (truth <= high)
    return {"error": np.sqrt(((estimate - truth) ** 2).mean()), "covered": covered.mean(), "width": (high - low).mean()}


def of_distances(run: StoredRun, points: np.ndarray, from_item: int = 0) -> dict[str, float]:
    """Over the pairs that have an item with a number of at least `from_item`."""
    pairs = run.intervals()
    counts = (pairs.other.astype(int) >= from_item).to_numpy()
    pairs = pairs[counts]
    return scored(pairs.scaled_distance, pairs.low, pairs.high, planted.true_distances(run, points)[counts])


def of_map(name: str, seed: int) -> dict[str, Any]:
    points, answers, _ = kinds.MAPS[name](seed)
    run, dim = analysed(answers, seed, split_halves=0), points.shape[1]
    row = run.row
    found = {"exact": row["dim"] == dim, "at_least": row["dim_high"] is None}
    found["ruled_out"] = not row["dim_low"] <= dim <= (row["dim_high"] or np.inf)
    reported = {"bias": row["response_bias"] is not None, "power": row["power"] != 1}
    return found | of_distances(run, points) | reported


def of_scale(name: str, seed: int) -> dict[str, Any]:
    truth, answers, _ = kinds.SCALES[name](seed)
    run = analysed(answers, seed, experiment="mlds")
    # The two ends are 0 and 1 by definition.
    scale = run.scale()[1:-1]
    return scored(scale.scale, scale.low, scale.high, truth[1:-1]) | {"bias": run.row["response_bias"] is not None}


def of_new_items(name: str, seed: int) -> dict[str, Any]:
    """For odd seeds, the old run has no resamples of its own."""
    points, answers, old_answers = kinds.NEW_ITEMS[name](seed)
    with tempfile.TemporaryDirectory() as out:
        old = analysed(old_answers, seed, dim=2, out=out, bootstrap=0 if seed % 2 else 200)
        run = analysed(answers, seed, fixed_run=old.id, out=out)
    return of_distances(run, points, len(old.items)) | {"off_the_map": not run.row["fits_old_space"]}


def of_values(kind: str, seed: int) -> dict[str, Any]:
    points, answers, values = planted_values.planted(kind, seed)
    run = analysed(answers, seed, values=values, split_halves=0)
    row, dim = run.row, points.shape[1]
    found = {"exact": row["dim"] == dim, "at_least": row["dim_high"] is None}
    found["ruled_out"] = not row["dim_low"] <= dim <= (row["dim_high"] or np.inf)
    return found | of_distances(run, points)


def of_random_values(kind: str, seed: int) -> dict[str, Any]:
    _, answers, values = planted_values.without_structure(kind, seed)
    return {"no_structure": analysed(answers, seed, values=values, **ONLY_THE_MAP).row["has_structure"] is False}


def of_unseen_items(name: str, seed: int) -> dict[str, Any]:
    """The truth is turned and scaled onto the map of the judged items."""
    points, features, answers = planted_features.UNSEEN_ITEMS[name](seed)
    run = analysed(answers, seed, dim=2, embedding="linear", features=features, dataset__first_id=0, **ONLY_THE_MAP)
    judged, unseen = np.array(run.items, int), slice(-planted_features.N_UNSEEN, None)
    points, z = points - points[judged].mean(axis=0), run.z - run.z.mean(axis=0)
    truth = points @ best_rotation(points[judged], z) * np.linalg.norm(z) / np.linalg.norm(points[judged])
    found = run.transform(features[unseen], warn=lambda note: None)
    estimate, low, high = (
        found[[f"x0{end}", f"x1{end}"]].to_numpy().ravel() / z.std() for end in ("", "_low", "_high")
    )
    return scored(estimate, low, high, (truth[unseen] + run.z.mean(axis=0)).ravel() / z.std()) | {
        "outside": found.is_outside.mean()
    }


def of_two_models(name: str, seed: int) -> dict[str, Any]:
    answers, models = planted_features.TWO_MODELS[name](seed)
    run = analysed(answers, seed, experiment="none", dim=4, regularizer__strength=0.05)
    data, order = from_grids({"answers": from_frame(answers)}, Reading()), np.array(run.items, int)
    references = {
        str(number): from_table(pd.DataFrame(each[order]).add_prefix("x")) for number, each in enumerate(models)
    }
    return {"called_different": (rank_models(references, run.z, run.is_judged, data).differences.p < SIGNIFICANT).any()}


def of_weak_axis(case: tuple[int, int, int], seed: int) -> dict[str, Any]:
    n_items, count, dim = case
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n_items, dim + 1))
    stated = analysed(kinds.of_points(points[:, :dim], rng, count).answers, seed, bootstrap=0).row["weakest_axis"]
    if stated is None:
        return {}
    points[:, dim] *= stated * np.sqrt(points[:, :dim].var(axis=0).mean()) / points[:, dim].std()
    found = analysed(kinds.of_points(points, rng, count).answers, seed, bootstrap=0).row["dim"]
    return {"stated": stated, "found_when_planted": found > dim}


def of_same_map(name: str, seed: int) -> dict[str, Any]:
    """The test has a fit of its own, so these many studies are spared the searches for the run's model."""
    row = analysed(
        kinds.SAME_MAP[name](seed).answers,
        seed,
        dim=2,
        participants="pooled",
        regularizer__strength=0.05,
        **ONLY_THE_MAP,
    ).row
    return {"maps_differ": row["group_p"] < SIGNIFICANT, "noise_differs": "noise" in row["groups_differ_in"]}


def of_other_map(name: str, seed: int) -> dict[str, Any]:
    run = analysed(kinds.OTHER_MAP[name](seed).answers, seed, **ONLY_THE_MAP)
    named = set(moved_items(run))
    how = {each: each in run.row["groups_differ_in"] for each in ("weights", "items", "many_items")}
    found = {"names_both": named >= {"0", "1"}, "names_another": bool(named - {"0", "1"})}
    return {"maps_differ": run.row["group_p"] < SIGNIFICANT, **how, **found}


def of_kinds_of_people(name: str, seed: int) -> dict[str, Any]:
    run = analysed(kinds.KINDS_OF_PEOPLE[name](seed).answers, seed, **ONLY_THE_MAP)
    people = run.tables["participants"]
    flagged = people.stands_out.groupby(people.participant.str[0]).agg(["any", "mean"])
    guessers = [flagged.index[-1]] if "guess" in name else []
    is_right = "kind" in people and ((people.kind == 2) == people.participant.str.startswith("b")).all()
    found = {"split": "kind" in people, "into_the_true_kinds": is_right, "plane": run.row["dim"] == 2}
    return found | {
        "attentive_flagged": flagged["any"].drop(guessers).any(),
        "guessers_flagged": flagged["mean"][guessers].mean(),
    }


def of_reliability(name: str, seed: int) -> dict[str, Any]:
    crowd, dim = kinds.TWICE[name]
    answers = kinds.crowds(seed, crowd, crowd, dim=dim).answers
    first, second = (
        analysed(own.drop(columns="group"), seed, dim=dim, bootstrap=0) for _, own in answers.groupby("group")
    )
    agreement = distance_correlation(first.space, first.z, second.z)
    return {"reliability": first.row["reliability"], "agreement": agreement}


def of_random_study(seed: int) -> dict[str, Any]:
    study = random_studies.drawn(seed)
    run = analysed(study.answers, seed, values=study.values, split_halves=0, bootstrap=RESAMPLES)
    return {"seed": seed} | study.levels | random_truth.measured(study, run)


def of_geometry(name: str, seed: int) -> dict[str, Any]:
    study = random_studies.drawn(seed, **geometry_truth.KINDS[name])
    run = analysed(study.answers, seed, split_halves=0, bootstrap=RESAMPLES)
    measures = random_truth.measured(study, run)
    found = {key: measures[key] for key in ("true_geometry", "false_geometry", "covered", "width") if key in measures}
    is_a_tree = study.levels.get("geometry", "").endswith("tree") and "branches" in run.tables
    return found | {"power": run.row["power"] != 1} | (geometry_truth.of_tree(study, run) if is_a_tree else {})


def of_traits(name: str, seed: int) -> dict[str, Any]:
    study = planted_effects.with_traits(seed, *effect_truth.SIZES[name])
    return effect_truth.of_slope(study, analysed(study.answers, seed, people_file=study.people, **ONLY_THE_MAP))


def of_idle_traits(name: str, seed: int) -> dict[str, Any]:
    """Age is the only trait, so that the correction for several hides nothing. The test has a fit of its own."""
    study = planted_effects.with_traits(seed, trials=100, per_year=0, **effect_truth.WITHOUT_EFFECT[name])
    keys = {"dim": 2, "participants": "pooled", "regularizer__strength": 0.05} | ONLY_THE_MAP
    run = analysed(study.answers, seed, people_file=study.people[["participant", "age"]], **keys)
    return {"found": run.traits().p.min() < SIGNIFICANT}


def of_labels(name: str, seed: int) -> dict[str, Any]:
    """For odd seeds, the two conditions have different people."""
    study = planted_effects.with_labels(seed, *effect_truth.SIZES[name], is_within=seed % 2 == 0)
    with tempfile.TemporaryDirectory() as folder:
        study.items.to_csv(item_file := f"{folder}/items.csv", index=False)
        return effect_truth.of_separation(
            study, analysed(study.answers, seed, dataset__item_file=item_file, **ONLY_THE_MAP)
        )


def of_power(case: tuple[str, int, int, float], seed: int) -> dict[str, Any]:
    """The forecast is made once, as qoe plan makes it."""
    row = analysed(planted_effects.two_groups(seed, *case), seed, **ONLY_THE_MAP).row
    forecast = {"forecast": effect_truth.forecast(*case, range(STUDIES_OF_POWER))} if seed == SEEDS[0] else {}
    return {"found": row["group_p"] < SIGNIFICANT} | forecast


# For each table, how its studies are measured, and their kinds.
TABLES: dict[str, list[tuple[Callable[[Any, int], dict[str, Any]], Iterable[Any]]]] = {
    "maps": [(of_map, kinds.MAPS), (of_new_items, kinds.NEW_ITEMS), (of_scale, kinds.SCALES)],
    "geometries": [(of_geometry, geometry_truth.KINDS)],
    "values": [(of_values, ["matrices", "confusions", "sortings_at_gaps"])],
    "random_values": [(of_random_values, planted_values.KINDS)],
    "unseen_items": [(of_unseen_items, planted_features.UNSEEN_ITEMS)],
    "two_models": [(of_two_models, planted_features.TWO_MODELS)],
    "weak_axes": [(of_weak_axis, WEAK_AXES)],
    "same_map": [(of_same_map, kinds.SAME_MAP)],
    "other_map": [(of_other_map, kinds.OTHER_MAP)],
    "kinds": [(of_kinds_of_people, kinds.KINDS_OF_PEOPLE)],
    "reliability": [(of_reliability, kinds.TWICE)],
    "traits": [(of_traits, effect_truth.SIZES)],
    "idle_traits": [(of_idle_traits, effect_truth.WITHOUT_EFFECT)],
    "separations": [(of_labels, effect_truth.SIZES)],
    "power": [(of_power, effect_truth.PLANS)],
}
# Tables of shares, which need more studies than means do.
MORE_STUDIES = {"same_map": 200, "two_models": 200, "idle_traits": 200, "power": 100, "traits": 80, "separations": 50}


def main() -> None:
    # Processes, since threads would wait for the interpreter in studies this small.
    with multiprocessing.get_context("spawn").Pool(usable_cores()) as pool:
        for table in sys.argv[1:] or ["random", *TABLES]:
            if table == "random":
                studies = pd.DataFrame(pool.map(of_random_study, SEEDS_OF_RANDOM_STUDIES, 1))
                publish("truth_random", random_truth.by_factor(studies))
                continue
            rows, seeds = [], range(SEEDS[0], SEEDS[0] + MORE_STUDIES.get(table, len(SEEDS)))
            for measure, names in TABLES[table]:
                for name in names:
                    studies = pd.DataFrame(pool.starmap(measure, [(name, seed) for seed in seeds], 1)).astype(float)
                    worst = {"worst_covered": studies.covered.min()} if "covered" in studies else {}
                    rows.append({"kind": str(name), **studies.mean(), **worst})
            publish(f"truth_{table}", rows, f"Means of {len(seeds)} studies each.")


if __name__ == "__main__":
    main()
