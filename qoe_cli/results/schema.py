"""The columns of a stored row. docs/results.md explains them.

pandas takes a folder's schema from its first file, so every file has every column, with an explicit type.
Columns may be added in a later version, and none may be removed, renamed or retyped.
"""

from typing import Any

import pyarrow as pa

# One run's figures, by column.
Row = dict[str, Any]

SCHEMA_VERSION = 4

_TEXT, _WHOLE, _REAL = pa.string(), pa.int64(), pa.float64()
_VERSION_1 = [
    (_TEXT, "run_id status message"),
    (pa.list_(_TEXT), "warnings"),
    (pa.timestamp("us", "UTC"), "finished_at"),
    (_TEXT, "experiment dataset space space_distance loss regularizer"),
    (_REAL, "strength"),
    (_TEXT, "optimizer"),
    (_WHOLE, "dim"),
    (_REAL, "split_ratio"),
    (_TEXT, "split_by"),
    (_WHOLE, "seed"),
    (pa.bool_(), "dim_auto"),
    (_WHOLE, "dim_low dim_high"),
    (_REAL, "test_error validation_error train_error test_loss validation_loss majority_error"),
    (_REAL, "choice_error choice_chance_error noise_error_low noise_error_high repeated_error auc label_auc"),
    (pa.bool_(), "has_structure"),
    (_WHOLE, "rank"),
    (pa.list_(_REAL), "spectrum"),
    (_REAL, "restart_agreement"),
    (_WHOLE, "n_items n_params n_train n_test n_train_trials n_test_trials steps"),
    (_TEXT, "stop_reason"),
    (_REAL, "fit_seconds compile_seconds"),
    (pa.list_(_TEXT), "data_check"),
    (_TEXT, "config command data_hash device qoe_version versions"),
    (_WHOLE, "schema_version"),
]
_ADDED_IN_2 = [
    (pa.list_(_TEXT), "notices"),
    (pa.bool_(), "finds_rank"),
    (_TEXT, "fitted_loss"),
    (_REAL, "lapse sigma sigma_low sigma_high"),
    (_TEXT, "resampled"),
    (_WHOLE, "n_resampled n_repeated n_judgments judgments_needed"),
    (_TEXT, "participants participants_supported"),
    (_REAL, "participants_spread group_p truth_correlation mean_label_auc"),
    (pa.list_(_TEXT), "excluded"),
    (_TEXT, "checksums"),
    (pa.list_(_TEXT), "inputs"),
]
_ADDED_IN_3 = [
    (_REAL, "power weakest_axis"),
    (pa.list_(_REAL), "response_bias"),
    (pa.bool_(), "is_clustered fits_old_space"),
    (_REAL, "ceiling_low ceiling_high repeated_choice_error"),
    (_WHOLE, "n_repeated_answers"),
    (_TEXT, "obstacle"),
    (_REAL, "reliability group_noise_p smallest_group_p"),
    (_TEXT, "halved"),
    (_WHOLE, "replicated_axes n_kinds"),
    (pa.list_(_TEXT), "groups_differ_in"),
    (pa.bool_(), "is_screened"),
]
# A file of version 3 may lack these.
_OPTIONAL = [
    (pa.list_(_TEXT), "observations"),
    (_REAL, "stress feature_share unseen_error unseen_low unseen_high"),
    (_TEXT, "embedding code_hash truth_hash fitted_space"),
]
_ADDED_IN_4 = [
    (_REAL, "misfit misfit_p widening item_effects"),
    (pa.bool_(), "is_from_matrix is_unfinished"),
]
# And one of version 4 these.
_OPTIONAL_IN_4 = [
    (_TEXT, "space_keys tested_space tree_loss reference"),
    (pa.bool_(), "groups_within"),
    (_REAL, "asymmetry asymmetry_p"),
]
_ADDED = [_VERSION_1, _ADDED_IN_2, _ADDED_IN_3 + _OPTIONAL, _ADDED_IN_4 + _OPTIONAL_IN_4]
_COLUMNS = [
    (version, name, kind)
    for version, added in enumerate(_ADDED, start=1)
    for kind, names in added
    for name in names.split()
]
SCHEMA = pa.schema([(name, kind) for _, name, kind in _COLUMNS])
COLUMNS_OF_VERSION = {
    version: [name for since, name, _ in _COLUMNS if since <= version] for version in range(1, SCHEMA_VERSION + 1)
}
OPTIONAL_COLUMNS = {name for _, names in _OPTIONAL + _OPTIONAL_IN_4 for name in names.split()}
