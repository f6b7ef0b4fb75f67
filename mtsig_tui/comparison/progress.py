"""What the computation reports while it runs."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.evidence import Evidence
from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.result import Comparison

_T = TypeVar("_T")
_R = TypeVar("_R")


@dataclass(frozen=True)
class Tested:
    """A comparison, with the evidence for each metric."""

    comparison: Comparison
    evidence: Mapping[str, Evidence]
    by_document: Evidence | None = None  # The primary metric's, had documents been resampled.

    @property
    def resampled(self) -> dict[str, Floats]:
        """By metric, (systems, resamples)."""
        return {
            name: np.stack(
                [evidence.of_system(runs).resampled_mean for runs in self.comparison.rows]
            )
            for name, evidence in self.evidence.items()
        }


@dataclass(frozen=True)
class Progress:
    phase: str
    done: int
    total: int
    # Provisional numbers, at the caller's expense.
    preview: Callable[[], Tested | MainTable] | None = None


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
