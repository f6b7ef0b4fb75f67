"""What the computation reports while it runs."""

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
    preview: Callable[[], Analysis] | None = None  # Provisional numbers, at the caller's expense.
    is_slow: bool = False  # Worth showing even as a part of some larger work.
    news: str = ""  # To be told to the user, even where progress is not shown.

    def around(self, name: str, inner: "Progress") -> "Progress":
        """This step, while the part of it that has this name is at `inner`."""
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
    """A part of some larger work, whose own progress would only confuse."""
    yield step
    return (yield from relabelled(steps, lambda _: step))


def relabelled(steps: Generator[_T, None, _R], label: Callable[[_T], Progress]) -> Steps[_R]:
    """The same work, with each of its steps reported as `label` says."""
    try:
        while True:
            yield label(next(steps))
    except StopIteration as stop:
        result: _R = stop.value
        return result
    finally:
        steps.close()
