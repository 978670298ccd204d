"""Where a long analysis has got to. The work announces its stages, and a command may show them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import inf


@dataclass(eq=False)
class Stage:
    name: str
    unit: str  # what is counted
    total: int | None  # None for a search, which cannot know it
    done: int = 0
    steps: int = 0
    started: float = field(default_factory=time.monotonic)

    def __str__(self) -> str:
        text = f"{self.name}: {self.unit} {min(self.done + 1, self.total or inf):,}"
        text += f" of {self.total:,}" if self.total else ""
        if not (self.done and self.total):
            return f"{text}, step {self.steps:,}" if self.steps and not self.done else text
        left = round((time.monotonic() - self.started) * max(self.total - self.done, 0) / self.done)
        return f"{text}, {left // 60}:{left % 60:02} left"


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
def stage(name: str, unit: str, total: int | None = None) -> Iterator[None]:
    """Each fit in this block counts towards it."""
    this, stages = Stage(name, unit, total), _under_way.get()
    stages = [] if stages is None else stages
    stages.append(this)
    token = _own_stage.set(this)
    try:
        yield
    finally:
        _own_stage.reset(token)
        stages.remove(this)


def counter() -> Callable[[int], None]:
    """A function that adds to what this thread's stage has done. Any thread may call it."""
    own = _own_stage.get()

    def advance(count: int) -> None:
        if own:
            with _counting:
                own.done += count

    return advance


def count_steps(count: int) -> None:
    """For a stage whose first fit is so long that nothing else would show it moving."""
    if own := _own_stage.get():
        with _counting:
            own.steps += count
