"""`dataset.features`: which features a run is fitted with, and which its report sets against the map."""

from dataclasses import replace
from typing import Any, NamedTuple

from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.features import read_features
from qoe_cli.data.files.shape.feature_rows import is_embedding
from qoe_cli.data.held import Held
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.data.sets.base import Dataset
from qoe_cli.support.errors import InputError
from qoe_cli.support.paths import user_path


class Features(NamedTuple):
    source: Any  # a path, a table or an array; None for the item file's other columns
    are_fitted: bool
    reading: Reading

    @classmethod
    def of(cls, dataset: Dataset, are_fitted: bool) -> "Features":
        reading = Reading(first_id=getattr(dataset, "first_id", None), encoding=getattr(dataset, "encoding", None))
        given = dataset.features
        return cls(given.content if isinstance(given, Held) else given and user_path(given), are_fitted, reading)


def with_features(data: Judgments, features: Features) -> Judgments:
    if features.source is None:
        if features.are_fitted and data.features is None:
            raise InputError("embedding=linear needs the items' features. Name their file: dataset.features=FILE")
        return replace(data, predictors=data.features) if features.are_fitted else data
    table, is_matrix, notes = read_features(features.source, data.items, features.reading, listed=data.listed)
    if is_matrix:
        raise InputError("dataset.features holds a matrix of distances, and not a row of features for each item.")
    if not features.are_fitted:
        notes.append("The map was fitted without the features. To fit it with them, add embedding=linear.")
    shown = data.features
    if not is_embedding(table.columns):
        shown = table if shown is None else shown.drop(columns=table.columns, errors="ignore").join(table)
    predictors = table if features.are_fitted else None
    return replace(data, features=shown, predictors=predictors, notes=(*data.notes, *map(Notice, notes)))
