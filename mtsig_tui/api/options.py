"""What the functions that compare have in common: their keywords, and showing progress."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from mtsig_tui.comparison.progress import Steps, finish
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import require_known
from mtsig_tui.present.progress_bar import with_progress

_T = TypeVar("_T")
Watcher = bool | Callable[[str, int, int], object]


def settings_of(arguments: Mapping[str, Any]) -> Settings:
    """From a function's `locals()`, in which `unknown` holds any keywords that it lacks."""
    for keyword in arguments.get("unknown", ()):
        require_known(keyword, [name for name in arguments if name != "unknown"], "keyword")
    chosen: dict[str, Any] = {}
    for field in fields(Settings):
        value = arguments.get(field.name, field.default)
        chosen[field.name] = names(value) if field.default == () else value
        if isinstance(field.default, bool) and isinstance(value, str):
            raise InputError(f"{field.name} must be True or False, not {value!r}")
    baseline = chosen.pop("baseline")  # Systems are often named by a step number.
    return Settings(**chosen, baseline=None if baseline is None else str(baseline))


def names(given: Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return () if given is None else (str(given),)


def watched(steps: Steps[_T], progress: Watcher) -> _T:
    if callable(progress):
        return finish(steps, lambda step: progress(step.phase, step.done, step.total))
    return with_progress(steps, terminal_only=False) if progress else finish(steps)
