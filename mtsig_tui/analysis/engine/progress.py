"""Reporting the progress of long work, and running that work to its end."""

from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.records import Record, replace

_T = TypeVar("_T")
_R = TypeVar("_R")


class Progress(Record):
    phase: str
    done: int
    total: int
    preview: Callable[[], Analysis] | None = None  # Computes provisional numbers when called.
    is_slow: bool = False  # Whether to show this step even within some larger work.
    news: str = ""  # A message to show the user even where progress is hidden.

    def around(self, name: str, inner: "Progress") -> "Progress":
        """Return the progress to show while this step's part called `name` reports `inner`.

        Slow inner work is shown with its place in this step. Other inner work is hidden.
        """
        if not inner.is_slow:
            return self
        phase = f"{inner.phase}, {name} ({self.done + 1}/{self.total})"
        return replace(inner, phase=phase, preview=self.preview)


# Work that can be watched, and cancelled by closing it.
Steps: TypeAlias = Generator[Progress, None, _T]


def finish(
    steps: Generator[object, None, _T], watch: Callable[[Progress], object] | None = None
) -> _T:
    """Run work to its end. An exception from `watch` cancels it."""
    try:
        while True:
            step = next(steps)
            if watch and isinstance(step, Progress):
                watch(step)
    except StopIteration as stop:
        result: _T = stop.value
        return result
    finally:
        steps.close()


def as_one_step(steps: Steps[_R], step: Progress) -> Steps[_R]:
    """Run `steps`, but report `step` in place of each of them, as a part of larger work."""
    yield step
    return (yield from relabelled(steps, lambda _: step))


def relabelled(steps: Generator[_T, None, _R], label: Callable[[_T], Progress]) -> Steps[_R]:
    """Run `steps`, reporting `label(step)` in place of each step."""
    try:
        while True:
            yield label(next(steps))
    except StopIteration as stop:
        result: _R = stop.value
        return result
    finally:
        steps.close()
