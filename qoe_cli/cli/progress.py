"""What a fitting command shows on standard error while it works."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qoe_cli.support.progress import Stage, watching

SECONDS_BEFORE_SHOWING = 2
SECONDS_BETWEEN_UPDATES, SECONDS_BETWEEN_LINES_OF_A_LOG = 0.2, 5


class Progress:
    """The stage that is under way, and for a sweep a bar of its runs. A short single run shows nothing."""

    def __init__(self, total: int) -> None:
        self.total, self.n_done = total, 0
        self.said: set[str] = set()
        self.lock = threading.RLock()

    @contextmanager
    def shown(self) -> Iterator[None]:
        from tqdm import tqdm

        single = {"delay": SECONDS_BEFORE_SHOWING, "bar_format": "{desc}", "leave": False} if self.total == 1 else {}
        # A bar redraws its line, which would fill a log file with carriage returns.
        self.bar = tqdm(
            total=self.total, unit="run", miniters=0, smoothing=0, disable=not sys.stderr.isatty(), **single
        )
        has_ended = threading.Event()
        with self.bar, watching() as stages:
            ticker = threading.Thread(target=self._tick, args=[stages, has_ended], daemon=True)
            ticker.start()
            try:
                yield
            finally:
                has_ended.set()
                ticker.join()

    def done(self, row: dict[str, Any]) -> None:
        with self.lock:
            self.n_done += 1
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

    def _tick(self, stages: list[Stage], has_ended: threading.Event) -> None:
        while not has_ended.wait(SECONDS_BETWEEN_UPDATES if sys.stderr.isatty() else SECONDS_BETWEEN_LINES_OF_A_LOG):
            for oldest in stages[:1]:
                with self.lock:
                    if not sys.stderr.isatty():
                        self._say(f"{self.n_done:,} of {self.total:,} runs are done. " * (self.total > 1) + str(oldest))
                    show = self.bar.set_description_str if self.total == 1 else self.bar.set_postfix_str
                    show(str(oldest), refresh=False)
                    self.bar.update(0)

    def _say(self, line: str) -> None:
        from tqdm import tqdm

        if line not in self.said:
            self.said.add(line)
            tqdm.write(line, file=sys.stderr)
