"""A map beside what else is known of its items, in figures and in words, for qoe compare and the page."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from qoe_cli.report.formats import Grid
from qoe_cli.report.projection import axes_of, on_axes
from qoe_cli.report.words import has_noise_ceiling
from qoe_cli.results.comparison import Agreement, agreement, directions
from qoe_cli.results.features import Reference, from_table
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.support.errors import listing

MOST_ARROWS = 10
NOTABLE_PART = 0.3  # of a direction of length 1


@dataclass(frozen=True, eq=False)
class Compared:
    """The three answers of a comparison."""

    how: str
    agreement: Agreement | None
    errors: pd.DataFrame  # see `held_out_errors`
    directions: pd.DataFrame
    is_personal: bool = False  # whether the run's own test error is under people's own weights or maps

    def sentences(self) -> list[str]:
        return [self._of_distances(), *self._of_errors(), *self.of_features()]

    def of_features(self) -> list[str]:
        if self.directions.empty:
            return []
        clear = significant(self.directions)
        if clear.empty:
            return ["The map predicts no single feature better than chance, once their number is allowed for."]
        named = listing((f"{each.feature} ({each.r2:.0%})" for each in clear.itertuples()), 5)
        return [f"The map explains these features better than chance, with this share of their variance: {named}."]

    def grid(self) -> Grid:
        """A direction is given only where there is one to be trusted."""
        rows = [["feature", "cross-validated R²", "p", "rises along"]]
        for name, r2, p, *direction in self.directions.itertuples(index=False):
            order = [axis for axis in np.argsort(-np.abs(direction)) if abs(direction[axis]) >= NOTABLE_PART]
            parts = ", ".join(f"axis {axis + 1} ({direction[axis]:+.2f})" for axis in order or [0])
            rows.append([name, f"{r2:.2f}", f"{p:.3f}", parts if p < SIGNIFICANT and r2 > 0 else "-"])
        return rows

    def _of_distances(self) -> str:
        if not self.agreement:
            return "All the distances on one side are equal, so they have no correlation with the other's."
        rho, low, high, p, n_items, level = self.agreement
        verdict = "more than chance" if p < SIGNIFICANT else "no more than chance"
        if high < 0:
            verdict = "the reverse of agreement: what is near in one is far in the other"
        return (
            f"Over {n_items:,} items, the rank correlation of the map's distances with {self.how} is {rho:.3f} "
            f"({level:.0%} interval {low:.3f} to {high:.3f}). That is {verdict} (p = {p:.3f}, by permuting the items)."
        )

    def _of_errors(self) -> list[str]:
        if self.errors.empty:
            return []
        theirs, ours = self.errors.itertuples()
        what = f"{theirs.votes:,} held-out comparisons"
        if "of_values" in self.errors:
            what = f"the order of {theirs.votes:,} held-out values"
        sentences = [
            f"On {what}, those distances alone get {theirs.error:.1%} wrong, and the "
            f"{'shared ' * self.is_personal}map {ours.error:.1%}. Chance is 50%."
        ]
        if self.is_personal:
            sentences.append("The shared map is the same for everybody, unlike the one behind the run's test error.")
        if "n_repeated_answers" not in self.errors:
            return sentences
        if not has_noise_ceiling(ours._asdict()):
            return [*sentences, "Too few of those questions were repeated to give a noise ceiling."]
        return [
            *sentences,
            f"On the repeated questions they miss {theirs.repeated_choice_error:.1%} of whole answers, and the map "
            f"{ours.repeated_choice_error:.1%}. "
            f"The noise ceiling is {ours.ceiling_low:.1%} to {ours.ceiling_high:.1%}.",
        ]


def compare(run: StoredRun, reference: Reference, errors: pd.DataFrame) -> Compared:
    """A map that was fitted with features would agree with them, so it is that of the judgments alone."""
    found = agreement(
        partial(run.geometry.between, run.free_z),
        replace(reference, is_known=reference.is_known & run.is_judged),
        run.level,
    )
    is_personal = run.row["participants"] == "weights" or "kind_maps" in run.tables
    return Compared(reference.how, found, errors, directions_of(run, reference.columns), is_personal)


def directions_of(run: StoredRun, columns: pd.DataFrame) -> pd.DataFrame:
    points = axes_of(run)
    if "free_embeddings" in run.tables:
        # On the axes that the figures show. That changes no R².
        free = on_axes(run, run.free_z)
        points = free @ np.linalg.lstsq(free[run.is_judged], points[run.is_judged])[0]
    return directions(points, columns.apply(lambda column: column.where(run.is_judged)))


def with_item_file(run: StoredRun) -> Compared | None:
    """For the other columns of dataset.item_file, which were stored with the run."""
    if "features" not in run.tables or not run.row["rank"] or run.row["has_structure"] is False or run.row["obstacle"]:
        return None
    return compare(run, from_table(run.tables["features"]), run.tables.get("feature_errors", pd.DataFrame()))


def significant(found: pd.DataFrame) -> pd.DataFrame:
    return found[(found.p < SIGNIFICANT) & (found.r2 > 0)]


def arrows(found: pd.DataFrame) -> dict[str, np.ndarray]:
    """The best-predicted features' directions, each as long as the feature's correlation with its prediction."""
    rows = significant(found).head(MOST_ARROWS).itertuples(index=False)
    return {name: np.sqrt(r2) * np.array(direction) for name, r2, _, *direction in rows}
