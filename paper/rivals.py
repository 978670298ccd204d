"""FORTE, OENN and Dim-CV from cblearn 0.4.0, on the splits of an experiment's LORE runs."""

import json
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness import cblearn
from qoe_cli.config import settings
from qoe_cli.report.records import Row
from qoe_cli.results import store
from qoe_cli.results.run import StoredRun
from qoe_cli.results.schema import SCHEMA
from qoe_cli.scoring.metrics import spectrum

METHODS = ("FORTE", "OENN", "Dim-CV")
LIMIT_SECONDS = 120
# They take up to a thousand times as long as qoe's own methods, so they get fewer seeds.
SEEDS = {"lore_real": 3} | dict.fromkeys(["lore_share", "lore_rank", "lore_items", "lore_noise", "lore_semantic"], 1)
SHARED = "experiment dataset split_ratio split_by seed n_items n_train n_test data_hash qoe_version schema_version"


def rows_beside(name: str, rows: list[Row], work: Path, limit: float) -> list[Row]:
    found, too_slow = [], set()
    lore = [row for row in rows if row["regularizer"] == "lore" and row["seed"] < SEEDS.get(name, 0)]
    for row in sorted(lore, key=lambda row: row["seed"]):
        for method in METHODS:
            if (method, row["data_hash"]) in too_slow:
                continue
            run_id = f"{row['run_id']}-{method}"
            rival = store.stored_row(work, run_id) or _fit(method, row, limit) | {"run_id": run_id}
            store.save(StoredRun(rival, {}), work)
            found.append(rival)
            too_slow |= {(method, row["data_hash"])} if rival["status"] != "ok" else set()
    return found


def _fit(method: str, lore: Row, limit: float) -> Row:
    config = json.loads(lore["config"])
    print(f"cblearn's {method} on {lore['dataset']}, seed {lore['seed']}", flush=True)
    about_data = {key: value for key, value in config.items() if key.startswith(("dataset", "split", "seed"))}
    row = dict.fromkeys(SCHEMA.names) | {key: lore[key] for key in SHARED.split()}
    row |= {"loss": f"cblearn {method}", "config": json.dumps(about_data | {"loss": f"cblearn {method}"})}
    try:
        rival = cblearn(method, config["dim"], settings.from_config(config), limit)
    except subprocess.TimeoutExpired:
        row |= {"status": "failed", "message": f"over {limit:g} s"}
    else:
        row |= {
            "status": "ok",
            "dim": rival.z.shape[1],
            "test_error": rival.test.error(),
            **rival.test.agreement(),
        }
        row |= {"rank": len(spectrum(rival.z - rival.z.mean(axis=0), None)), "fit_seconds": rival.fit_seconds}
    return row | {"finished_at": datetime.now(UTC)}
