"""What the functions that compare have in common: their keywords, and showing progress."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from mtsig_tui.comparison.progress import Steps, finish
from mtsig_tui.comparison.settings import Settings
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
    return Settings(**chosen)


def names(given: Iterable[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, () if given is None else given))


def watched(steps: Steps[_T], progress: Watcher) -> _T:
    if callable(progress):
        return finish(steps, lambda step: progress(step.phase, step.done, step.total))
    return with_progress(steps, terminal_only=False) if progress else finish(steps)
