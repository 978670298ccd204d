"""Independent work side by side. Compiled code releases the interpreter's lock, so threads are enough.

On a CPU each thread runs its own fits. On a GPU there are many more threads, and they only decide what to fit: each
waits with its request until all are waiting, and the requests are then served together.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar

import jax

from qoe_cli.fitting.runtime.compiled import add_compile_seconds, compile_seconds
from qoe_cli.fitting.runtime.devices import current_device

T = TypeVar("T")
R = TypeVar("R")

# The most threads, and the most comparisons that they may hold together, since each has a copy of its fit's data.
# Large fits thus go one at a time, and XLA spreads each over the cores.
ON_CORES, IN_BATCHES = (8, 4_000_000), (128, 32_000_000)


@dataclass(eq=False)
class _Team:
    """The threads of one command or call. Nested work shares them, so that their number stays bounded."""

    runs_batches: bool
    size: int
    most_comparisons: int
    working: int = 1  # those that wait neither for a batch nor for their helpers
    requests: list[tuple[Any, Future]] = field(default_factory=list)
    is_interrupted: bool = False
    changed: threading.Condition = field(default_factory=threading.Condition)

    def recruit(self, n_comparisons: int) -> bool:
        with self.changed:
            has_room = self.working + len(self.requests) < min(self.size, self.most_comparisons // n_comparisons)
            self.working += has_room
            return has_room


_team: ContextVar[_Team | None] = ContextVar("team", default=None)


def usable_cores() -> int:
    """Those that Slurm or taskset granted, which may be far fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def working_on(device: Any, in_batches: bool | None = None) -> Iterator[None]:
    """Fits in this block run on `device`: in batches unless it is a CPU, or as `in_batches` says."""
    team = _team.get()
    if team and in_batches is None and device == current_device():
        yield
        return
    in_batches = device.platform != "cpu" if in_batches is None else in_batches
    size, most_comparisons = IN_BATCHES if in_batches else ON_CORES
    # More threads than cores, since some are always waiting for the interpreter or for a compilation.
    size = size if in_batches else min(size, 2 * usable_cores() - 1)
    token = _team.set(team := _Team(in_batches, size, most_comparisons))
    try:
        with jax.default_device(device):
            yield
    except KeyboardInterrupt:
        with team.changed:
            team.is_interrupted = True
            team.changed.notify_all()
        raise
    finally:
        _team.reset(token)


def runs_batches() -> bool:
    team = _team.get()
    return bool(team and team.runs_batches)


def stop_if_interrupted() -> None:
    """Ctrl-C reaches only the main thread. In a notebook, the others would go on to the end of their work."""
    if (team := _team.get()) and team.is_interrupted:
        raise KeyboardInterrupt


def side_by_side(work: Callable[[T], R], inputs: Sequence[T], n_comparisons: int = 1) -> list[R]:
    """`work` for each input, with the results in order. The caller works too, and takes helpers as they come free."""
    if len(inputs) < 2:
        return [work(value) for value in inputs]
    if (team := _team.get()) is None:
        with working_on(current_device()):
            return side_by_side(work, inputs, n_comparisons)
    return _SharedWork(team, work, inputs, n_comparisons).results()


def together(serve: Callable[[list[T]], list[R]], request: T) -> R:
    """Wait until no thread of the team can go on. One of them then serves all their requests in one call."""
    team: Any = _team.get()
    answer: Future[R] = Future()
    with team.changed:
        team.requests.append((request, answer))
        team.working -= 1
        team.changed.notify_all()
        team.changed.wait_for(lambda: answer.done() or not team.working or team.is_interrupted)
        stop_if_interrupted()
        if answer.done():
            return answer.result()
        taken, team.requests, team.working = team.requests, [], len(team.requests)
    try:
        for (_, waiting), result in zip(taken, serve([each for each, _ in taken]), strict=True):
            waiting.set_result(result)
    except BaseException as error:
        for _, waiting in taken:
            waiting.set_exception(error)
    with team.changed:
        team.changed.notify_all()
    return answer.result()


class _SharedWork:
    """One call of `side_by_side`."""

    def __init__(self, team: _Team, work: Callable[[Any], Any], inputs: Sequence[Any], n_comparisons: int) -> None:
        self.team, self.work, self.inputs, self.n_comparisons = team, work, inputs, n_comparisons
        self.context, self.device = copy_context(), current_device()
        self.found: list[Any] = [None] * len(inputs)
        self.errors: list[BaseException] = []
        self.n_taken, self.n_workers, self.helpers_compiled = 0, 1, 0.0

    def results(self) -> list[Any]:
        before = compile_seconds()
        self._work_through()
        with self.team.changed:
            self.team.changed.wait_for(lambda: not self.n_workers)
        # The threads mostly wait for the same programs at the same time.
        add_compile_seconds(max(0, self.helpers_compiled - (compile_seconds() - before)))
        if self.errors:
            raise self.errors[0]
        return self.found

    def _help(self) -> None:
        with jax.default_device(self.device):
            self._work_through(is_helper=True)

    def _work_through(self, is_helper: bool = False) -> None:
        try:
            while (number := self._next()) is not None:
                self.found[number] = self.work(self.inputs[number])
        except BaseException as error:
            self.errors.append(error)
            if not is_helper and not isinstance(error, Exception):
                raise
        finally:
            with self.team.changed:
                self.helpers_compiled = max(self.helpers_compiled, is_helper * compile_seconds())
                self.n_workers -= 1
                # The last to finish hands its place to the caller.
                self.team.working -= self.n_workers > 0
                self.team.changed.notify_all()

    def _next(self) -> int | None:
        with self.team.changed:
            if self.n_taken == len(self.inputs) or self.errors:
                return None
            self.n_taken += 1
            if self.n_taken < len(self.inputs) and self.team.recruit(self.n_comparisons):
                self.n_workers += 1
                threading.Thread(target=self.context.copy().run, args=[self._help]).start()
            return self.n_taken - 1
