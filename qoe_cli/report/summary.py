"""What a study found and what is wrong with it, in sentences for a reader who does not know qoe."""

import re
from itertools import takewhile

import pandas as pd

from qoe_cli.report import effect_words, geometry_words, group_words, words
from qoe_cli.report.problems import problems
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import Row
from qoe_cli.scoring.uncertainty import wilson_interval
from qoe_cli.support.errors import counted

TO_TYPE = re.compile(r"[a-z]=[^\s=]|\b(dataset|split|loss|space)\.[a-z]|\bqoe [a-z]+|fixed_run|--[a-z]")
NOTABLE_LAPSE = 0.02
OWN_MODEL = {"weights": ", with each person's own weights,", "mixture": " of each person's kind"}


def headline(run: StoredRun) -> str:
    row = run.row
    noun = {"cityblock": "city-block dimension", "hyperbolic": "hyperbolic dimension"}.get(row["space"], "dimension")
    items, dim = f"{row['n_items']:,} items", counted(row["dim"], noun)
    if row["obstacle"]:
        return row["obstacle"].partition(". ")[0] + "."
    if row["has_structure"] is False or not row["rank"]:
        return f"No structure was found among the {items}."
    if row["space"] == "scale":
        return f"The {items} were placed on one perceptual scale."
    if found := geometry_words.headline(run):
        return found
    if row["fits_old_space"] is False:
        return f"The new items do not fit the {dim} of the old map."
    if row["is_from_matrix"]:
        return f"The {items} were mapped, but answers that were computed from a matrix cannot show a dimension."
    if row["dim_auto"] and row["dim_low"] is None:
        return f"The {items} were mapped, but there are too few distinct questions to choose a dimension."
    if row["dim_auto"] and group_words.blends_maps(row):
        return f"The groups have different maps of the {items}, which together need {dim}."
    best = f", and a map of {row['dim']} is shown"
    best = "" if row["dim"] == row["dim_low"] and row["dim_high"] is None else best
    if row["dim_auto"] and row["dim_high"] is None:
        return f"The {items} need at least {counted(row['dim_low'], noun)}{best}."
    if row["dim_auto"] and row["dim_low"] < row["dim_high"]:
        return f"The {items} need {row['dim_low']} to {row['dim_high']} {noun}s{best}."
    if row["dim_auto"]:
        return f"The {items} need {dim}."
    if (row["finds_rank"] or row["space"] == "sparse") and words.is_rank_full(row):
        return f"The map of the {items} keeps all its {dim}, and may need more."
    if row["finds_rank"] or row["space"] == "sparse":
        return f"The map of the {items} keeps {row['rank']} of {dim}."
    return f"The {items} were mapped in {dim}."


def findings(run: StoredRun) -> list[str]:
    return [" ".join(sentences) for sentences in paragraphs(run)]


def paragraphs(run: StoredRun) -> list[list[str]]:
    """They go on from the headline. What the study set out to test comes first."""
    row = run.row
    if row["obstacle"]:
        return [[row["obstacle"].partition(". ")[2]]]
    if row["has_structure"] is False or not row["rank"]:
        found = "The answers could not be shown to follow any map, so there is no dimension to report."
        if needed := row["judgments_needed"]:
            found += f" About {needed:,} judgments would be needed to rule out weak structure."
        return [[found]]
    lapse = row["lapse"] or 0
    guesses = [f"About {lapse:.0%} of the answers look like guesses."] if lapse >= NOTABLE_LAPSE else []
    # An outlier among mean values or on a screen is no guess.
    guesses = guesses if set(row["observations"] or []) <= {"choices", "ratings"} else []
    kinds = group_words.who_is_of_which_kind(run.tables.get("participants", pd.DataFrame()))
    found_in_order = [
        effect_words.how_groups_differ(run),
        effect_words.how_traits_matter(run),
        geometry_words.verdict(run)
        + (geometry_words.of_tree(run) if run.is_a_tree else _of_the_dimension(run) + words.quaternions(row)),
        (
            _of_the_blocks(run)
            if "blocks" in run.tables and row["n_test"]
            else _of_the_error(row, run.level) + words.stress(row)
        )
        + words.reliability(row),
        words.features(row),
        words.response(row) + words.misfit(row) + geometry_words.asymmetry(run) * geometry_words.is_asymmetric(row),
        [*guesses, *group_words.how_people_differ(row), *kinds],
    ]
    return list(filter(None, found_in_order))


def concerns(run: StoredRun) -> list[str]:
    """Of the participants, and then the run's own warnings."""
    return [*run.interruption, *(each.sentence for each in problems(run)), *run.row["warnings"]]


def without_commands(text: str) -> str:
    """For a co-author, who types nothing. What is the matter comes first, and is kept. What to type follows it."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z]|qoe )", text)
    return " ".join([first, *takewhile(lambda sentence: not TO_TYPE.search(sentence), rest)])


def _of_the_dimension(run: StoredRun) -> list[str]:
    row = run.row
    if row["space"] == "scale":
        noise = words.noise_of_scale(run)
        return [*noise, "That is the standard deviation of the error in comparing two intervals."] if noise else []
    if run.config.get("fixed_run"):
        placed = f"Only the new items were placed. The others are where run {run.config['fixed_run']} put them."
        return [placed, words.OFF_THE_MAP] if row["fits_old_space"] is False else [placed]
    meaning = "A dimension is one independent way in which the items look different."
    if row["is_from_matrix"]:
        return []
    if row["finds_rank"] or (row["space"] == "sparse" and not row["dim_auto"]):
        return [meaning, "A penalty removed the others, and its strength bears on how many are left."]
    if not row["dim_auto"]:
        return [meaning, "Their number was set beforehand, so it is no finding. To find it, use qoe analyze."]
    further = words.further_axes(row)
    if row["dim_low"] is None:
        return [meaning, f"Answers to a repeated question agree, so a map is shown. It has {row['dim']} by default."]
    if row["is_clustered"]:
        return [meaning, *further]
    if row["dim_high"] is None:
        needed = row["judgments_needed"]
        more = f"About {needed:,} judgments would be needed to tell" if needed else "These answers cannot tell"
        return [meaning, f"{more} whether there are more.", *further]
    if row["dim_low"] < row["dim_high"]:
        return [meaning, "The differences between these numbers are within the sampling error.", *further]
    return [meaning, "Fewer predict the answers worse, and more predict them no better.", *further]


def _of_the_blocks(run: StoredRun) -> list[str]:
    if run.row["test_error"] == 0.5:
        return ["The held-out error is unknown, since the training share alone gave no map.", *words.stress(run.row)]
    if run.row["unseen_error"] is not None:
        return words.unseen_items(run.row) + words.stress(run.row)
    sentences, is_usual = [], run.row["split_by"] == "trial" and len(run.tables["blocks"]) == 1
    model = "model" if run.is_a_tree else "map"
    for block in run.tables["blocks"].itertuples():
        if block.kind == "choices":
            found = (
                f"On choices that the fit had not seen, the {model} gets {block.test_error:.1%} of comparisons wrong"
            )
        else:
            found = (
                f"On {block.held_out if is_usual else block.kind} that the fit had not seen, the {model} is wrong "
                f"{block.test_error:.1%} of the time about which of two pairs is the more alike"
            )
        sentences += [f"{found}, where chance is 50%."] * pd.notna(block.test_error)
        sentences += [f"Kruskal's stress-1 of the {block.kind} is {block.stress:.3f}."] * pd.notna(block.stress)
    return sentences


def _of_the_error(row: Row, level: float) -> list[str]:
    model = "scale" if row["space"] == "scale" else "map"
    if row["test_error"] is None and row["validation_error"] is None:
        return [f"No trials were kept from the fit, so it is unknown how well the {model} predicts new answers."]
    if row["test_error"] is None:
        return [
            f"The {model} gets {row['validation_error']:.1%} of comparisons wrong, where chance is 50%. Those trials "
            "were kept from the fit but helped to tune it, so the figure is a little too good."
        ]

    if row["unseen_error"] is not None:
        return words.unseen_items(row)
    is_whole = words.has_whole_answers(row)
    error, chance = (row["choice_error"], row["choice_chance_error"]) if is_whole else (row["test_error"], 0.5)
    # A trial counts once, however many answers it has, which errs on the wide side.
    low, high = wilson_interval(error, row["n_test_trials"], level)
    own = OWN_MODEL.get(row["participants"], "") if row["n_kinds"] != 1 else ""
    sentences = [
        f"On {row['n_test_trials']:,} {'marked test ' * (row['split_by'] == 'given')}trials that the fit had not seen, "
        f"the {model}{own} gets {error:.1%} of {'whole answers' if is_whole else 'comparisons'} wrong "
        f"({level:.0%} interval {low:.1%} to {high:.1%}), where chance is {chance:.0%}."
    ]
    if words.has_noise_ceiling(row):
        sentences.append(
            f"On repeated questions it gets {row['repeated_choice_error']:.1%} wrong. The noise ceiling, which is the "
            f"lowest error that the answers' own disagreement allows there, lies between {row['ceiling_low']:.1%} and "
            f"{row['ceiling_high']:.1%}."
        )
    if is_whole:
        sentences.append(f"Per comparison of two distances, the error is {row['test_error']:.1%}, and chance is 50%.")
    return sentences
