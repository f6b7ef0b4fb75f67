"""MT-Lens's results: for each task, parallel lists of texts and scores."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import TypeVar

from mtsig_tui.errors import InputError, naming
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, keyed, run_of
from mtsig_tui.readers.tables.entries import STANDARD_NAMES
from mtsig_tui.runs.model import Direction, JsonObject, Run
from mtsig_tui.runs.values import as_label, as_references, as_score, as_text, convert_column, member

_T = TypeVar("_T")
_OUTPUTS, _SCORES = "translations,none", "_segments,none"
# Beside our corpus-level metrics, the mean of these is another thing.
_SENTENCE_LEVEL = ("bleu", "chrf", "ter")


def accepts(content: Content) -> bool:
    return bool(_tasks(content))


def read(content: Content) -> RunsByKey:
    model = PureWindowsPath(member(content.json_object, "model_name", as_label)).name
    runs = {}
    for task, results in _tasks(content).items():
        with naming(f"task {quoted(task)}"):
            runs[task] = _run(model or content.folder, task, results)
    return keyed(runs)


def _tasks(content: Content) -> dict[str, JsonObject]:
    results = content.json_object.get("results")
    tasks = results.items() if isinstance(results, dict) else ()
    return {
        name: task
        for name, task in tasks
        if isinstance(task, dict) and isinstance(task.get(_OUTPUTS), list)
    }


def _run(name: str, task: str, results: JsonObject) -> Run:
    count = len(results[_OUTPUTS])

    def column(key: str, convert: Callable[[object], _T]) -> tuple[_T, ...]:
        cells = results.get(key) or [None] * count
        if not isinstance(cells, list) or len(cells) != count:
            raise InputError(f"{quoted(key)} must be a list of {count:,}, like its translations")
        return convert_column(key, cells, convert)

    scores = {_metric_name(key): column(key, as_score) for key in results if key.endswith(_SCORES)}
    texts = zip(
        column(_OUTPUTS, as_text),
        column("targets,none", as_references),
        column("sources,none", as_text),
        strict=True,
    )
    segments = [
        Segment(
            str(row + 1), *found, scores={metric: values[row] for metric, values in scores.items()}
        )
        for row, found in enumerate(texts)
    ]
    # The file's own `higher_is_better` is wrong for these two.
    directions: dict[str, Direction] = {
        metric: "lower" if metric.startswith(("sentence_ter", "metricx")) else "higher"
        for metric in scores
    }
    return replace(run_of(name, segments, task), directions=directions, numbered_by_position=True)


def _metric_name(key: str) -> str:
    name = key.removesuffix(_SCORES)
    return f"sentence_{name}" if name in _SENTENCE_LEVEL else STANDARD_NAMES.get(name, name)
