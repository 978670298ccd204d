"""A run's methods, as paragraphs for a paper. They tell every step that was taken, and no other."""

import re
from typing import Any

from qoe_cli.catalog.keys import TARGET, section
from qoe_cli.catalog.registry import component
from qoe_cli.report import words
from qoe_cli.report.geometry_words import named
from qoe_cli.report.references import cited_in
from qoe_cli.results.run import SPARE_AXIS, StoredRun
from qoe_cli.support.errors import counted, listing

HOU, ANAND, MAATEN = "Hou et al., 2022", "Anand et al., 2026", "van der Maaten and Weinberger, 2012"
SOE = "the soft ordinal embedding loss (Terada and von Luxburg, 2014)"
PHRASES = {
    "space": {
        "euclidean": "a Euclidean space",
        "cityblock": "a city-block space (Attneave, 1950)",
        "sphere": "the surface of a sphere",
        "hyperbolic": "a hyperbolic space (Suzuki et al., 2019)",
        "quatQ": f"a space of quaternions, compared through their 4 x 4 matrices ({HOU})",
        "quatR": f"a space of quaternions, compared through their rotation matrices ({HOU})",
        "matrix": f"a space of free 3 x 3 matrices ({HOU})",
        "sparse": "a space of non-negative axes, with the dot product as similarity (Hebart et al., 2020)",
    },
    "loss": {
        "choice": "the negative log-likelihood of a softmax choice model (Luce, 1959)",
        "probit": "the negative log-likelihood under Gaussian decision noise",
        "tste": f"the t-STE loss ({MAATEN})",
        "ste": f"the STE loss ({MAATEN})",
        "ckl": "the crowd kernel loss (Tamuz et al., 2011)",
        "gnmds1": f"the hinge loss of GNMDS (Agarwal et al., 2007) on unsquared distances ({HOU})",
        "gnmds2": SOE,
        "soe": SOE,
        "logistic": f"the logistic loss ({ANAND})",
    },
    "regularizer": {
        "l1": "an L1 penalty",
        "l2": "an L2 penalty",
        "nuclear": "a nuclear-norm penalty",
        "lore": f"the Schatten penalty of LORE ({ANAND})",
    },
    "optimizer": {
        "lbfgs": "L-BFGS (Liu and Nocedal, 1989)",
        "adam": "Adam (Kingma and Ba, 2015)",
        "projected_adam": "projected Adam (Kingma and Ba, 2015)",
        "proximal": "proximal gradient descent",
    },
}
PEOPLE = {
    "lapse": "Each participant had their own rate of guessing, with a Gaussian prior of SD {:g} on its log odds.",
    "weights": "Each participant had their own rate of guessing and their own weight on each axis (Carroll and Chang, "
    "1970), with a Gaussian prior of SD {:g} on the log weights.",
}
UNITS = {"subject": "participants", "item": "items", "triplet": "distinct triplets", "row": "single comparisons"}
# What follows the citation in a data set's credit.
TERMS_OF_USE = re.compile(r" \(.*|; (it holds|needs|the faces).*")


def paragraphs(run: StoredRun) -> list[str]:
    parts = (
        _data(run) + _split(run),
        _model(run) + _noise(run) + _people(run),
        _dimension(run) + _geometry(run),
        _inference(run),
    )
    return [" ".join(sentences) for sentences in parts if sentences]


def _phrase(run: StoredRun, group: str) -> str:
    name, config = (run.space_keys[group], run.space_keys) if group == "space" else (run.row[group], run.config)
    if f"{group}.{TARGET}" not in config and name in PHRASES[group]:
        return PHRASES[group][name]
    options = [
        f"{key} = {value}" for key, value in section(config, group).items() if key not in (TARGET, "refit", "strength")
    ]
    noun = {"regularizer": "penalty", "optimizer": "solver"}.get(group, group)
    return f"the {name} {noun}" + (f" ({', '.join(options)})" if options else "")


def _data(run: StoredRun) -> list[str]:
    row, people = run.row, run.tables.get("participants")
    who = "" if people is None else f" from {counted(people.participant.nunique(), 'participant')}"
    kinds = " and ".join(row["observations"] or ["choices"]).replace("choices", "similarity judgments")
    count = f"{row['n_judgments']:,} " if row["n_judgments"] and not words.has_values(row) else "the "
    sentences = [f"We analysed {count}{kinds} of {row['n_items']:,} items{who} with qoe {row['qoe_version']}."]
    if row["dataset"] != "file" and f"dataset.{TARGET}" not in run.config:
        source = TERMS_OF_USE.sub("", component("dataset", row["dataset"]).credit)
        sentences.append(
            "The judgments were simulated." if source.startswith("Generated") else f"The data are from {source}."
        )
    if people is not None and "catch_trials" in people and (n_catch := int(people.catch_trials.sum())):
        right = (people.catch_accuracy * people.catch_trials).sum() / n_catch
        sentences.append(
            f"We set aside {counted(n_catch, 'catch trial')}, of which {right:.0%} were answered correctly."
        )
    set_aside = [
        note
        for note in row["notices"] or []
        if note.startswith("Set aside") and not ("catch" in note and len(sentences) > 1 and "catch" in sentences[-1])
    ]
    sentences += [f"We s{note[1:].partition('. ')[0].rstrip('.')}." for note in set_aside]
    if row["excluded"]:
        sentences.append(f"These participants were excluded: {'; '.join(row['excluded'])}.")
    if people is not None and "is_left_out" in people:
        names = listing(people.participant[people.is_left_out].unique(), 50)
        sentences.append(f"These participants answered in reverse, and the map was fitted without them: {names}.")
    elif row["is_screened"] and not row["excluded"]:
        sentences.append("Participants were screened for guessing and for reversed answers, and nobody was excluded.")
    return sentences


def _units(run: StoredRun, column: str, of_choices: str) -> str:
    if "blocks" not in run.tables:
        return of_choices
    own = run.tables["blocks"][column].fillna(of_choices)
    return " and ".join(own.unique())


def _split(run: StoredRun) -> list[str]:
    row = run.row
    if not row["n_test"]:
        return []
    unit = UNITS.get(row["split_by"]) or _units(run, "held_out", "trials")
    sentences = [
        f"We measured the prediction error on a random {row['split_ratio']:.0%} of the {unit}, which the fit "
        "had not seen."
    ]
    if row["split_by"] == "given":
        sentences = [
            "We measured the prediction error on the trials that were marked as test data, which the fit had not seen."
        ]
    if row["unseen_error"] is not None:
        sentences.append("That error is over the trials with two or more of those items.")
    if words.has_noise_ceiling(row):
        sentences.append(
            "The noise ceiling was bounded by the agreement of each answer with the commonest answer to its "
            "question, with and without itself."
        )
    if run.config["split.final_fit"] == "all":
        sentences.append("We then repeated the whole analysis on all the data.")
    return sentences


def _model(run: StoredRun) -> list[str]:
    row, config = run.row, run.config
    if not row["dim"]:
        return []
    where = "on one scale of known order (Maloney and Yang, 2003)"
    if row["space"] != "scale":
        where = f"in {counted(row['dim'], 'dimension')} of {_phrase(run, 'space')}"
    loss = _phrase(run, "loss") if "choices" in (row["observations"] or ["choices"]) else "the negative log-likelihood"
    sentences = [f"We placed the items {where}, by minimising {loss} with {_phrase(run, 'optimizer')}."]
    sentences += [f"The distance had the {row['space_distance']} form."] * bool(row["space_distance"])
    sentences += [f"The fitted {name} of the space was {value:.3g}." for name, value in words.fitted_space(row).items()]
    sentences += (
        [f"{model}." for model in run.tables["blocks"].model.dropna().unique()] if "blocks" in run.tables else []
    )
    if row["strength"] is not None:
        sentences.append(f"The coordinates had {_phrase(run, 'regularizer')} of strength {row['strength']:g}.")
    if config.get("regularizer.strength") == "auto":
        refit = ", and the model was then refitted to all of them" if config.get("optimizer.refit", True) else ""
        sentences.append(f"That strength was chosen on held-out parts of the training data{refit}.")
    if row["feature_share"]:
        features = counted(run.tables["predictors"].shape[1], "standardized feature")
        sentences.append(
            f"Each position was a linear function of {features} plus a residual, with a ridge on each. "
            f"The prior gave the features {row['feature_share']:.1%} of the variance."
        )
    if config.get("fixed_run"):
        sentences.append("The items of an earlier map were held in place, and only the new ones were fitted.")
    if "restarts" in run.tables:
        sentences.append(f"We kept the best of {config['restarts']} random starts, without regard to the test data.")
    return sentences


def _noise(run: StoredRun) -> list[str]:
    row, config, sentences = run.row, run.config, []
    if row["lapse"] is not None:
        sentences.append(f"The model took {row['lapse']:.1%} of the answers to be guesses.")
    test = "Cross-validation" if row["schema_version"] > 3 else "A likelihood-ratio test"
    if config.get("loss.power") == "auto" and row["power"] is not None and row["lapse"] is not None:
        law = f"{test} gave no evidence that the noise depends on the distance, so it was taken to be constant."
        if row["power"] != 1:
            law = (
                f"{test} showed that the noise depends on the distance, so distances entered the "
                f"model at the fitted power {row['power']:.2f}, where 1 is constant noise and 0 is Weber's law."
            )
        sentences.append(law)
    elif row["power"] not in (None, 1):
        sentences.append(f"Distances entered the model at the power {row['power']:g}.")
    if row["response_bias"]:
        sentences.append(f"{test} showed a bias towards one response, which the model allowed for.")
    elif config["bias"] == "auto" and row["dim"] and _has_sides(run):
        sentences.append(f"{test} gave no evidence of a bias towards one response.")
    if row["item_effects"] is not None:
        sentences.append("Each item also added an effect of its own to all its distances, which the map leaves out.")
    return sentences


def _has_sides(run: StoredRun) -> bool:
    people: Any = run.tables.get("participants", {})
    is_hidden = any("order on the screen is unknown" in notice for notice in run.row["notices"])
    return "side_bias" in people and bool(people["side_bias"].notna().any()) and not is_hidden


def _people(run: StoredRun) -> list[str]:
    row, sentences = run.row, []
    if run.config["participants"] == "auto" and row["participants_supported"]:
        sentences.append(
            "We tested on held-out trials whether participants differed in their guessing or in their axis weights."
        )
        sentences += ["They did not differ clearly, so all shared one model."] * (row["participants"] == "pooled")
    if row["participants_spread"] and (
        model := PEOPLE.get("lapse" if row["participants"] == "mixture" else row["participants"])
    ):
        sentences.append(model.format(row["participants_spread"]))
    if row["n_kinds"]:
        sentences.append(
            f"Participants were divided into {counted(row['n_kinds'], 'kind')}. A division was kept if it predicted "
            "participants who were left out of the fits, and left a clear gap between the kinds."
        )
    return sentences


def _dimension(run: StoredRun) -> list[str]:
    row = run.row
    if "dimensions" not in run.tables:
        return []
    is_first_release = row["schema_version"] == 1
    folds = _resampled(run) if is_first_release else _units(run, "folds", "questions")
    rule = "one that no lower dimension beat in held-out loss, and no higher one by a standard error,"
    if row["schema_version"] < 4:
        rule = "the smallest whose held-out loss was within one standard error of the best"
    charge = "" if is_first_release else " after a charge for each axis"
    sentences = [f"We chose the dimension by cross-validation over whole {folds}, as {rule}{charge}."]
    if not row["dim"]:
        sentences.append("A map that did not predict better than chance counted as having no dimension.")
    if row["weakest_axis"] is not None:
        sentences.append("We also estimated how weak a further axis could have been and still have been found.")
    return sentences


def _geometry(run: StoredRun) -> list[str]:
    sentences = []
    if "geometries" in run.tables and len(tried := run.tables["geometries"][1:].dropna(subset="gain")):
        sentences.append(
            f"On the same folds and under the same likelihood, we also fitted {listing(map(named, tried.space))}. One "
            "replaced the Euclidean map if it led by two standard errors after those charges."
        )
    if run.is_a_tree and run.row["space"] == "clusters":
        sentences.append(
            "The distances come from clusters, which were found by average linkage and counted by the Bayesian "
            "information criterion. We fitted one distance within all clusters, and a branch for each."
        )
    elif "branches" in run.tables:
        sentences.append(
            f"{'The distances come from' if run.is_a_tree else 'We also show'} an additive tree (Sattath and Tversky, "
            "1977), whose branches were found by neighbour joining (Saitou and Nei, 1987) or average linkage, "
            "whichever fitted better, and whose lengths were fitted to the answers."
        )
    if "branches" in run.tables and "replicates" in run.tables:
        sentences.append("A branch's support is the share of resamples whose own tree has it (Felsenstein, 1985).")
    if run.row["asymmetry_p"] is not None:
        test = "a score test" if "confusions" in run.row["observations"] else "an F test"
        sentences.append(f"We tested by {test} whether one bias for each item makes the two orders of a pair differ.")
    return sentences


def _resampled(run: StoredRun) -> str:
    return str(run.row["resampled"] or ("participants" if run.n_resampled else "trials"))


def _inference(run: StoredRun) -> list[str]:
    row, config, sentences = run.row, run.config, []
    if row["stress"] is not None:
        sentences.append("We report the stress-1 of the map against each pair's mean value (Kruskal, 1964).")
    if "replicates" in run.tables:
        sentences.append(
            f"The {run.level:.0%} intervals come from {len(run.replicates)} bootstrap resamples of whole "
            f"{_resampled(run)} (Efron, 1979)."
        )
        if (row["widening"] or 0) >= 1.005:
            sentences.append(
                f"They were widened by a factor of {row['widening']:.2f} for lack of fit, from the ratio of the pairs' "
                "mean squared residual to the scatter of their answers"
                f"{' and a fixed allowance for sortings' * ('sortings' in row['observations'])}."
            )
        if SPARE_AXIS in run.tables["replicates"]:
            sentences.append("Each had one further axis, and a weak prior round its own random distortion of the map.")
    if row["reliability"] is not None:
        sentences.append(
            f"Reliability is the mean correlation between the maps of {config['split_halves']} random pairs of halves "
            f"of the {row['halved']}, with the Spearman-Brown correction."
        )
    if row["smallest_group_p"] is not None:
        sentences.append(
            "We compared the groups by Welch statistics of each participant's likelihood gradient at the shared map, "
            "with p from randomization tests, and without the participants who stood out. The tests of single items "
            "were corrected for their number."
        )
    elif row["group_p"] is not None:
        sentences.append("We compared the groups by permuting their labels, without the participants who stood out.")
    return sentences + _effects(run)


def _effects(run: StoredRun) -> list[str]:
    sentences = []
    if run.row["groups_within"]:
        sentences.append("Where people were in both of two groups, each person was compared with themselves.")
    if run.row["group_p"] is not None and run.row["reference"]:
        sentences.append(f"The reference group was {run.row['reference']}.")
    if "traits" in run.tables:
        traits = listing(run.tables["traits"].trait, 30)
        sentences.append(
            f"We regressed each participant's likelihood gradient at the shared map on {traits}"
            f"{', together with the groups' * (run.row['group_p'] is not None)}. Each trait's p came from randomizing "
            "the residuals (Freedman and Lane, 1983), with Bonferroni's correction for the number of traits."
        )
    if "own_weights" in run.tables:
        sentences.append(
            "Effects on the axes are from a regression of each participant's log weights, refitted under a wide "
            "prior, with robust standard errors (Bell and McCaffrey, 2002)."
        )
    if "separations" in run.tables:
        sentences.append(
            "A group's separation is the mean distance between labels over that within labels, in that group's own "
            "map. Its bias and its error came from a jackknife over participants."
        )
    return sentences


def references(run: StoredRun) -> list[str]:
    cited, row = cited_in(" ".join(paragraphs(run))), run.row
    if row["dataset"] == "file" or f"dataset.{TARGET}" in run.config:
        return cited
    credit = component("dataset", row["dataset"]).credit
    return cited if credit.startswith("Generated") else [*cited, f"The data set {row['dataset']}: {credit}."]
