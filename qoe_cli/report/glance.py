"""A run's findings in a few aligned lines, for the terminal. The report explains them."""

from qoe_cli.report import effect_words, geometry_words, words
from qoe_cli.report.geometry_words import p_value
from qoe_cli.report.group_words import moved_items, verdict_on_groups
from qoe_cli.report.problems import problems
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import Row
from qoe_cli.scoring.uncertainty import LACKS_FIT, LEVEL, SIGNIFICANT
from qoe_cli.support.errors import counted, listing

GEOMETRIES = {"euclidean": "Euclidean", "cityblock": "city-block", "sparse": "sparse axes"}
PEOPLE = {"lapse": "differ in how often they guess", "weights": "differ in the weight that they give each axis"}


def glance(run: StoredRun, tells_of_the_fit: bool = False) -> str:
    """What the study set out to test comes first. `tells_of_the_fit` adds what a comparison of methods needs."""
    row = run.row
    lines: dict[str, list[str]] = {"Finding": [row["obstacle"]] if row["obstacle"] else []}
    if row["has_structure"] is False or not row["rank"]:
        needed = (
            f" (about {row['judgments_needed']:,} judgments could rule out weak structure)"
            if row["judgments_needed"]
            else ""
        )
        lines["Finding"] = lines["Finding"] or [f"no structure was found, so there is no dimension{needed}"]
    if not lines["Finding"]:
        lines |= {
            "Groups": _groups(run),
            "Separation": effect_words.separations(run),
            "Traits": effect_words.traits(run),
        }
        lines |= {"Scale": _scale(run)} if run.space.needs_levels else {"Geometry": _geometry(run)}
    lines |= _errors(row, tells_of_the_fit)
    if not lines["Finding"]:
        lines |= {"Reliability": _reliability(row), "People": _people(row), "Answers": _answers(run)}
    lines["Check"] = [f"{listing(each.names)}: {each.in_short}" for each in problems(run)]
    lines["Fit"] = [each.removeprefix("Fitted ").rstrip(".") for each in words.fitted(row)] * tells_of_the_fit
    width = max(len(title) for title, texts in lines.items() if texts) + 2
    return "\n".join(
        f"{'' if n else title:<{width}}{text}" for title, own in lines.items() for n, text in enumerate(own)
    )


def _groups(run: StoredRun) -> list[str]:
    row, differ_in = run.row, run.row["groups_differ_in"] or []
    if row["smallest_group_p"] is None or row["smallest_group_p"] >= SIGNIFICANT:
        return verdict_on_groups(row)
    verdict = "differ" if row["group_p"] < SIGNIFICANT else "show no clear difference"
    how = effect_words.differences(run) or ["they weigh the axes differently"] * ("weights" in differ_in)
    how += ["the difference is spread over many items"] * ("many_items" in differ_in)
    how += [f"these items moved: {listing(moved)}"] if (moved := moved_items(run)) else []
    how += [f"they differ in noise ({p_value(row['group_noise_p'])})"] if "noise" in differ_in else []
    return [
        "; ".join(filter(None, [f"{verdict}, {p_value(row['group_p'])}", effect_words.design_of_groups(run)])),
        *how,
    ]


def _scale(run: StoredRun) -> list[str]:
    ends = " ({:.3f} to {:.3f})".format(*run.sigma_interval) if run.sigma_interval else ""
    return ["from 0 to 1" + (f", with decision noise σ = {run.row['sigma']:.3f}{ends}" if run.row["sigma"] else "")]


def _geometry(run: StoredRun) -> list[str]:
    row, remarks = run.row, []
    found = f"{GEOMETRIES.get(row['space'], row['space'])}, {_dimension(run)}"
    if run.is_a_tree:
        found = counted(run.tree().cut().max(), "cluster") if row["space"] == "clusters" else "tree"
    elif row["space"] == "sphere" and row["dim"] == 1:
        found = "circle"
    if "geometries" in run.tables:
        table = run.tables["geometries"]
        [winner], skipped = table[table.chosen].itertuples(), table.dropna(subset="skipped")
        if winner.space != "euclidean":
            remarks.append(f"it beats a Euclidean map by {winner.gain:,.0f} nats (SE {winner.gain_se:,.0f})")
        elif len(skipped) < len(table) - 1:
            remarks.append("no other geometry fits clearly better")
        remarks += [f"it ties with {listing(tied)}"] if (tied := geometry_words.ties(run)) else []
        remarks += [f"skipped {listing(own.space)}, since {reason}" for reason, own in skipped.groupby("skipped")]
    return [found, *["; ".join(remarks)] * bool(remarks)]


def _dimension(run: StoredRun) -> str:
    row = run.row
    dim, low, high = counted(row["dim"], "dimension"), row["dim_low"], row["dim_high"]
    if run.config.get("fixed_run"):
        return f"the {dim} of the old map" + (", which the new items do not fit" * (row["fits_old_space"] is False))
    if row["is_from_matrix"]:
        return "with no finding on the dimension, since the answers were computed from a matrix"
    if not row["dim_auto"] and (row["finds_rank"] or row["space"] == "sparse"):
        return f"rank {'at least ' * words.is_rank_full(row)}{row['rank']} of {dim}"
    if not row["dim_auto"]:
        return f"{dim} as set (dim=auto finds their number)"
    if low is None:
        return f"{dim} by default, since there are too few distinct questions to choose"
    if high is None:
        needed = f"; about {row['judgments_needed']:,} judgments could rule out more" if row["judgments_needed"] else ""
        return f"at least {counted(low, 'dimension')}" + (f" (the map has {row['dim']})" * (low != row["dim"])) + needed
    return dim + f" ({low} to {high} fit about as well)" * (low < high)


def _errors(row: Row, with_auc: bool) -> dict[str, list[str]]:
    if row["test_error"] is None:
        is_validated = row["validation_error"] is not None
        own, part = (row["validation_error"], "validation") if is_validated else (row["train_error"], "training")
        return {"Error": [f"{own:.1%} on the {part} data (chance 50%), with no test data"]}
    error = f"{row['test_error']:.1%} (chance 50%)"
    if words.has_whole_answers(row):
        whole = f"{row['choice_error']:.1%} of whole answers (chance {row['choice_chance_error']:.0%})"
        error = f"{whole}, and {row['test_error']:.1%} of comparisons" if with_auc else whole
    # For values, the AUC is 1 less the error.
    found = [error + f", AUC {row['auc']:.3f}" * (with_auc and not words.has_values(row))]
    if words.has_noise_ceiling(row, words.WIDEST_CEILING / 2):
        ceiling = f"{row['ceiling_low']:.1%} to {row['ceiling_high']:.1%}"
        found.append(f"{row['repeated_choice_error']:.1%} on repeated questions, whose noise ceiling is {ceiling}")
    lines = {"Test error": found}
    if row["unseen_error"] is not None:
        ends = f"{LEVEL:.0%} interval {row['unseen_low']:.1%} to {row['unseen_high']:.1%}"
        lines = {"Unseen items": [f"{row['unseen_error']:.1%} error ({ends}, chance 50%)"]}
    lines["Label AUC"] = [f"{row['mean_label_auc']:.3f}"] if with_auc and row["mean_label_auc"] is not None else []
    lines["Features"] = [each[0].lower() + each[1:-1] for each in words.features(row)]
    return lines | {"Stress-1": [] if row["stress"] is None else [f"{row['stress']:.3f}"]}


def _reliability(row: Row) -> list[str]:
    count = row["replicated_axes"]
    axes = f" ({count} of {row['rank']} axes replicate)" if count is not None and count < row["rank"] > 1 else ""
    return [] if row["reliability"] is None else [f"{row['reliability']:.2f}{axes * (row['tree_loss'] is None)}"]


def _people(row: Row) -> list[str]:
    if (row["n_kinds"] or 1) > 1:
        return [f"fall into {row['n_kinds']} kinds with maps of their own; the figures above are the largest kind's"]
    return [PEOPLE[name] for name in PEOPLE if name == row["participants_supported"]]


def _answers(run: StoredRun) -> list[str]:
    """Only what departs from the plain model."""
    row, found = run.row, []
    if words.has_noise_law(row):
        found.append(f"errors {'grow' if row['power'] < 1 else 'shrink'} with distance (power {row['power']:.2f})")
    if row["response_bias"]:
        found.append(f"there is a response bias of {max(row['response_bias']):.0%}")
    if row["item_effects"] is not None:
        found.append(f"items have effects of their own ({row['item_effects']:.0%} of a distance)")
    if geometry_words.is_asymmetric(row):
        found.append(f"the two orders of a pair differ ({p_value(row['asymmetry_p'])})")
    if row["misfit_p"] is not None and row["misfit_p"] < LACKS_FIT:
        widened = f", so the intervals are {row['widening']:.1f} times as wide" if row["n_resampled"] else ""
        found.append(f"the model misses something that they share ({p_value(row['misfit_p'])}){widened}")
    return found
