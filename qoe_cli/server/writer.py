"""One thread does all the work on the log. Requests that arrive together share one wait for the disk."""

import os
import queue
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from qoe_cli.collection.desk import Desk
from qoe_cli.collection.texts import RefusedError
from qoe_cli.collection.withdrawal import STILL_IN_THE_BYTES
from qoe_cli.data.log import schema, writing

Job = tuple[Callable[[Desk], Any], Future]


class Writer:
    def __init__(self, desk: Desk, warn: Callable[[str], None]) -> None:
        self._desk, self._warn, self._is_failing = desk, warn, False
        self._path = desk.design.folder / schema.FILE
        self._opened, self._others_changes = self._path.stat(), self._count_others_changes()
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[Desk], Any]) -> Future:
        """Its result comes only once all that it wrote is on disk."""
        self._jobs.put((work, future := Future[Any]()))
        return future

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()
        self._desk.log.close()

    def _work(self) -> None:
        while True:
            batch = [self._jobs.get(), *(self._jobs.get() for _ in range(self._jobs.qsize()))]
            jobs = [job for job in batch if job and job[1].set_running_or_notify_cancel()]
            for (_, future), outcome in zip(jobs, self._outcomes(jobs), strict=True):
                (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)
            if None in batch:
                return

    def _outcomes(self, jobs: list[Job]) -> list[Any]:
        log = self._desk.log
        try:
            log.execute("BEGIN IMMEDIATE")
            # qoe withdraw may have erased somebody.
            before, self._others_changes = self._others_changes, self._count_others_changes()
            if self._is_failing or before != self._others_changes:
                self._desk.reload()
            self._require_the_file()
            outcomes = [self._outcome(work) for work, _ in jobs]
            log.execute("COMMIT")
            self._require_the_file()
            if self._desk.has_erased:
                if not writing.checkpoint(log):
                    self._warn(STILL_IN_THE_BYTES)
                self._desk.has_erased = False
        except Exception as error:  # Whatever went wrong, the thread must live, and nothing may be acknowledged.
            with suppress(sqlite3.Error):
                log.rollback()
            if not self._is_failing:
                self._warn(f"Answers cannot be stored: {error}. Participants' pages wait and try again.")
            self._is_failing = True
            return [RefusedError(503, "unreachable") for _ in jobs]
        self._is_failing = False
        return outcomes

    def _count_others_changes(self) -> int:
        return int(self._desk.log.execute("PRAGMA data_version").fetchone()[0])

    def _require_the_file(self) -> None:
        """SQLite would go on writing to files that no longer have a name."""
        is_there = self._path.exists() and self._path.with_name(f"{schema.FILE}-wal").exists()
        if not (is_there and os.path.samestat(self._path.stat(), self._opened)):
            raise OSError(f"the files of {self._path} were removed or replaced, so start qoe serve again")

    def _outcome(self, work: Callable[[Desk], Any]) -> Any:
        try:
            return work(self._desk)
        except RefusedError as refusal:
            return refusal
