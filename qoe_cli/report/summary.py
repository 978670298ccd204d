"""What a study found and what is wrong with it, in sentences for a reader who does not know qoe."""

import numpy as np
import pandas as pd

from qoe_cli.errors import counted, listing
from qoe_cli.report import words
from qoe_cli.results.run import Run
from qoe_cli.results.schema import Row
from qoe_cli.uncertainty import LEVEL

NOTABLE_LAPSE = 0.02
NORMAL_QUANTILE = 1.645  # for an interval at LEVEL
# Somebody who fails this many catch trials, and this share of theirs, is named.
FAILED_CATCH_TRIALS, FAILED_SHARE = 2, 0.3
FLAGS = {
    "chance": ("is no better than chance", "are no better than chance", "which suggests guessing"),
    "reversed": ("answers in reverse", "answer in reverse", "as if the task had been misread"),
}


def headline(row: Row) -> str:
    items, dim = f"{row['n_items']:,} items", counted(row["dim"], "dimension")
    if row["has_structure"] is False or not row["rank"]:
        return f"No structure was found among the {items}."
    if row["space"] == "scale":
        return f"The {items} were placed on one perceptual scale."
    if row["dim_auto"] and row["dim_high"] is None:
        return f"The {items} need at least {counted(row['dim_low'], 'dimension')}."
    if row["dim_auto"] and row["dim_low"] < row["dim_high"]:
        return f"The {items} need {row['dim_low']} to {row['dim_high']} dimensions."
    if row["dim_auto"]:
        return f"The {items} need {dim}."
    if row["finds_rank"] or row["space"] == "sparse":
        return f"The map of the {items} keeps {row['rank']} of {dim}."
    return f"The {items} were mapped in {dim}."


def findings(run: Run) -> list[str]:
    """Paragraphs that go on from the headline."""
    row = run.row
    if row["has_structure"] is False or not row["rank"]:
        found = "The answers could not be shown to follow any map, so there is no dimension to report."
        if needed := row["judgments_needed"]:
            found += f" About {needed:,} judgments would be needed to rule out weak structure."
        return [found]
    lapse = row["lapse"] or 0
    guesses = [f"About {lapse:.0%} of the answers look like guesses."] if lapse >= NOTABLE_LAPSE else []
    paragraphs = [
        _of_the_dimension(run),
        _of_the_error(row),
        [*guesses, *words.how_people_differ(row), *words.groups(run)],
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def concerns(run: Run) -> list[str]:
    """Of the participants. The run's own warnings say what else is wrong."""
    people = run.tables.get("participants")
    if people is None:
        return []
    total, found = people.participant.nunique(), []

    def tell(names: pd.Series, singular: str, plural: str, meaning: str) -> None:
        if count := names.nunique():
            verb = singular if count == 1 else plural
            found.append(f"{count} of {counted(total, 'participant')} {verb}, {meaning}: {listing(names.unique())}.")

    if "verdict" in people:
        for verdict, phrases in FLAGS.items():
            tell(people.participant[people.verdict == verdict], *phrases)
        failed = people.catch_trials * (1 - people.catch_accuracy)
        is_careless = (failed.round() >= FAILED_CATCH_TRIALS) & (1 - people.catch_accuracy >= FAILED_SHARE)
        catch = f"{FAILED_SHARE:.0%} or more of the catch trials"
        tell(people.participant[is_careless], f"failed {catch}", f"failed {catch}", "which have an obvious answer")
    else:
        tell(people.participant[people.stands_out], "stands out", "stand out", "with an error far above the others'")
    if found:
        found[-1] += " Their answers are still in the analysis; dataset.exclude leaves people out."
    return found


def _of_the_dimension(run: Run) -> list[str]:
    row = run.row
    if row["space"] == "scale":
        noise = words.noise_of_scale(row)
        return [*noise, "That is the standard deviation of the error in comparing two intervals."] if noise else []
    if run.config.get("fixed_run"):
        return [f"Only the new items were placed. The others are where run {run.config['fixed_run']} put them."]
    meaning = "A dimension is one independent way in which the items look different."
    if row["finds_rank"] or (row["space"] == "sparse" and not row["dim_auto"]):
        return [meaning, "A penalty removed the others, and its strength bears on how many are left."]
    if not row["dim_auto"]:
        return [meaning, "Their number was set beforehand, so it is no finding. To find it, use qoe analyze."]
    if row["dim_high"] is None:
        needed = row["judgments_needed"]
        more = f"About {needed:,} judgments would be needed to tell" if needed else "The search did not tell"
        return [meaning, f"The map has {row['dim']}. {more} whether there are more."]
    if row["dim_low"] < row["dim_high"]:
        return [meaning, f"The data cannot tell these numbers apart, and the map has {row['dim']}."]
    return [meaning, "Fewer predict the answers worse, and more predict them no better."]


def _of_the_error(row: Row) -> list[str]:
    model = "scale" if row["space"] == "scale" else "map"
    if row["test_error"] is not None:
        trials = f"{row['n_test_trials']:,} {'marked test' if row['split_by'] == 'given' else 'held-out'} trials"
        low, high = _wilson_interval(row["test_error"], row["n_test_trials"])
        sentences = [
            f"On {trials}, which were kept from the fit, the {model} gets {row['test_error']:.1%} of comparisons wrong "
            f"({LEVEL:.0%} interval {low:.1%} to {high:.1%}), where chance is 50%."
        ]
    elif row["validation_error"] is not None:
        sentences = [
            f"The {model} gets {row['validation_error']:.1%} of comparisons wrong, where chance is 50%. Those trials "
            "were kept from the fit but helped to tune it, so the figure is a little too good."
        ]
    else:
        return [f"No trials were kept from the fit, so it is unknown how well the {model} predicts new answers."]
    if not words.has_noise_ceiling(row):
        return [*sentences, "Too few of those questions were repeated to tell how well any map could do."]
    return [
        *sentences,
        f"On repeated questions it gets {row['repeated_error']:.1%} wrong. The noise ceiling, which is the lowest "
        f"error that the answers' own disagreement allows there, lies between {row['noise_error_low']:.1%} and "
        f"{row['noise_error_high']:.1%}.",
    ]


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    """A trial counts once, however many comparisons it implies, which errs on the wide side."""
    extra = NORMAL_QUANTILE**2
    centre = (share * count + extra / 2) / (count + extra)
    half = NORMAL_QUANTILE * np.sqrt(share * (1 - share) * count + extra / 4) / (count + extra)
    return max(centre - half, 0), min(centre + half, 1)
