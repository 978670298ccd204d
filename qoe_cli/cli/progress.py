"""What a fitting command shows on standard error while it works."""

import sys
import threading
from typing import Any


class Progress:
    """One bar for a whole sweep. A single run shows it only if it turns out to be long."""

    def __init__(self, total: int) -> None:
        self.total, self.steps = total, 0
        self.said: set[str] = set()
        self.lock = threading.RLock()

    def start(self) -> Any:
        from tqdm import tqdm

        single = {"delay": 3, "bar_format": "Fitting [{elapsed}{postfix}]", "leave": False} if self.total == 1 else {}
        pace = 0.2 if sys.stderr.isatty() else 5
        self.bar = tqdm(total=self.total, unit="run", mininterval=pace, miniters=0, smoothing=0, **single)
        return self.bar

    def watch(self, curve: Any) -> None:
        with self.lock:
            self.steps += len(curve)
            _, validation_loss, validation_error = curve[-1]
            held_out = f", validation error {validation_error:.4f}" if validation_loss > 0 else ""
            self.bar.set_postfix_str(f"step {self.steps:,}{held_out}", refresh=False)
            self.bar.update(0)

    def done(self, row: dict[str, Any]) -> None:
        with self.lock:
            self.bar.update()
            if self.total == 1:
                self.bar.close()
            self.tell(row)

    def tell(self, row: dict[str, Any]) -> None:
        # A single run has them in its summary.
        if self.total > 1:
            for notice in row["notices"]:
                self._say(notice)
        for warning in row["warnings"]:
            self.warn(warning)
        if row["status"] != "ok":
            self._say(f"Run {row['run_id']} failed. {row['message']}")

    def warn(self, warning: str) -> None:
        self._say(f"Warning: {warning}")

    def _say(self, line: str) -> None:
        from tqdm import tqdm

        if line not in self.said:
            self.said.add(line)
            tqdm.write(line, file=sys.stderr)
