"""Where a long analysis has got to. The work announces its stages, and a command may show them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass(eq=False)
class Stage:
    name: str
    unit: str  # what is counted
    total: int
    is_upper_bound: bool  # whether the stage may end before its total
    done: int = 0
    steps: int = 0
    started: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        at_most = "at most " * self.is_upper_bound
        text = f"{self.name}: {self.unit} {min(self.done + 1, self.total):,} of {at_most}{self.total:,}"
        if not self.done:
            return f"{text}, step {self.steps:,}" if self.steps else text
        left = round((time.monotonic() - self.started) * max(self.total - self.done, 0) / self.done)
        return f"{text}, {at_most}{left // 60}:{left % 60:02} left"


_under_way: ContextVar[list[Stage] | None] = ContextVar("under_way", default=None)
_own_stage: ContextVar[Stage | None] = ContextVar("own_stage", default=None)
_counting = threading.Lock()


@contextmanager
def watching() -> Iterator[list[Stage]]:
    """The stages that are under way in this block, oldest first."""
    stages: list[Stage] = []
    token = _under_way.set(stages)
    try:
        yield stages
    finally:
        _under_way.reset(token)


@contextmanager
def stage(name: str, unit: str, total: int, is_upper_bound: bool = False) -> Iterator[Callable[[int], None]]:
    """It gives a function that adds to the count of what is done."""
    this, stages = Stage(name, unit, total, is_upper_bound), _under_way.get()
    stages = [] if stages is None else stages

    def advance(count: int) -> None:
        with _counting:
            this.done += count

    stages.append(this)
    token = _own_stage.set(this)
    try:
        yield advance
    finally:
        _own_stage.reset(token)
        stages.remove(this)


def count_steps(count: int) -> None:
    """For a stage whose first fit is so long that nothing else would show it moving."""
    if own := _own_stage.get():
        with _counting:
            own.steps += count
