"""The logs of tools that evaluate language models."""

import re
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from mtsig_tui.data.model import JsonObject, Texts
from mtsig_tui.data.scores import Origin, ScoreColumn
from mtsig_tui.data.values import (
    as_id,
    as_label,
    as_object,
    as_references,
    as_score,
    as_text,
    convert_column,
    member,
)
from mtsig_tui.errors import InputError, NotARunError, naming
from mtsig_tui.io.content import Content
from mtsig_tui.io.rows import EntryRow, Rows, grouped_rows, in_order, keyed
from mtsig_tui.io.tables.entries import STANDARD_NAMES
from mtsig_tui.io.tables.paths import listed_texts
from mtsig_tui.io.tables.roles import ROLES
from mtsig_tui.phrases import quoted

# lm-evaluation-harness with `--log_samples`: `MODEL/samples_TASK_DATE.jsonl`.

_FILE_NAME = re.compile(r"samples_(.+?)(?:_(\d{4}-\d\d-\d\dT[\d.:-]+))?")
_NO_TEXT = (
    "the task in this log generates no text, so there is no translation to score. Use the log of "
    "a translation task"
)


def is_lm_eval(content: Content) -> bool:
    return {"doc_id", "filtered_resps"} <= content.first_row.keys()


def read_lm_eval(content: Content) -> list[Rows]:
    by_filter = grouped_rows(content, _segment)
    outputs = (segment.output or "" for segments in by_filter.values() for segment in segments)
    if all(re.fullmatch(r"-\d+\.\d+(?:e-?\d+)?", output) for output in outputs):
        raise NotARunError(_NO_TEXT)  # Log-likelihoods are logged as strings too.
    owner, system, task = "", content.stem, ""
    if file_name := _FILE_NAME.fullmatch(content.stem):
        task = file_name[1]
        # The folder is the model's name or path, with __ for each slash.
        owner, _, system = content.folder.rpartition("__")
    traits = {"owner": owner.replace("__", "/")}
    runs = {}
    for filter_name, segments in by_filter.items():
        name = f"{system} {filter_name}" if len(by_filter) > 1 else system
        runs[filter_name] = Rows.of_entries(name, in_order(segments), task).about(traits=traits)
    return keyed(runs)


def is_superseded(path: Path) -> bool:
    """Return whether the folder has a newer log of lm-evaluation-harness for the same task.

    The harness never overwrites a log, so only the newest one counts.
    """
    file_name = _FILE_NAME.fullmatch(path.stem)
    if not (file_name and file_name[2]):
        return False
    task, date = file_name.groups()
    others = (_FILE_NAME.fullmatch(other.stem) for other in path.parent.glob(f"*{path.suffix}"))
    return any(other and other[1] == task and (other[2] or "") > date for other in others)


def _segment(row: JsonObject) -> tuple[str, list[EntryRow]]:
    responses = row.get("filtered_resps")
    output = responses[0] if isinstance(responses, list) and responses else None
    if not isinstance(output, str):
        raise NotARunError(_NO_TEXT)
    references = _references(row.get("target"))
    metrics = row["metrics"] if isinstance(row.get("metrics"), list) else []
    # For corpus-level metrics such as BLEU, a row holds the texts again, and not a score.
    scores = {m: as_score(row[m]) for m in map(str, metrics) if isinstance(row.get(m), int | float)}
    segment = EntryRow(
        member(row, "doc_id", as_id),
        output.strip(),
        references,
        _source(member(row, "doc", as_object), references),
        scores={STANDARD_NAMES.get(name, name): score for name, score in scores.items()},
    )
    return member(row, "filter", as_label), [segment]


def _references(target: object) -> Texts:
    """Return the references in a row's `target`, where a list is logged as its Python repr."""
    target = listed_texts(target) or target
    with naming("'target'"):
        return tuple(reference.strip() for reference in as_references(target))


def _source(document: JsonObject, references: Texts) -> str:
    """Return the source text in a task's document, preferring a text that is not a reference."""
    sides = document.get("translation")
    if isinstance(sides, dict) and len(sides) == 2:
        texts = list(sides.values())
    else:
        flores = [text for key, text in document.items() if key.startswith("sentence_")]
        texts = [document.get(name) for name in ROLES["source"]]
        if len(flores) == 2:
            texts += flores
    candidates = [text for text in texts if isinstance(text, str)]
    for text in candidates:
        if text.strip() not in references:
            return text
    return candidates[0] if candidates else ""


# The BigScience fork of lm-evaluation-harness: shuffled rows, with settings beside them.


def is_bigscience(content: Content) -> bool:
    keys = content.first_row.keys()
    return {"pred", "target", "doc_id"} <= keys and not keys.isdisjoint(
        ("ctx", "fewshot_num", "prompt_name")
    )


def read_bigscience(content: Content) -> list[Rows]:
    by_prompt = grouped_rows(content, _bigscience_segment)
    runs = {}
    for prompt, segments in by_prompt.items():
        name = f"{content.stem} {prompt}" if len(by_prompt) > 1 else content.stem
        runs[prompt] = Rows.of_entries(name, in_order(segments))
    return keyed(runs)


def _bigscience_segment(row: JsonObject) -> tuple[str, list[EntryRow]]:
    texts = member(row, "pred", as_text), member(row, "target", as_references)
    return member(row, "prompt_name", as_label), [EntryRow(member(row, "doc_id", as_id), *texts)]


# MT-Lens's results: for each task, parallel lists of texts and scores.

_T = TypeVar("_T")
_OUTPUTS, _SCORES = "translations,none", "_segments,none"
# These get the prefix `sentence_`, because their mean differs from mtsig's corpus-level score.
_SENTENCE_LEVEL = ("bleu", "chrf", "ter")


def is_mt_lens(content: Content) -> bool:
    return bool(_tasks(content))


def read_mt_lens(content: Content) -> list[Rows]:
    model = PureWindowsPath(member(content.json_object, "model_name", as_label)).name
    runs = {}
    for task, results in _tasks(content).items():
        with naming(f"task {quoted(task)}"):
            runs[task] = _run(model or content.folder, task, results)
    return keyed(runs)


def _tasks(content: Content) -> dict[str, JsonObject]:
    results = content.json_object.get("results")
    if not isinstance(results, dict):
        return {}
    return {
        name: task
        for name, task in results.items()
        if isinstance(task, dict) and isinstance(task.get(_OUTPUTS), list)
    }


def _run(name: str, task: str, results: JsonObject) -> Rows:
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
    segments = []
    for row, (output, references, source) in enumerate(texts):
        row_scores = {metric: values[row] for metric, values in scores.items()}
        segments.append(EntryRow(str(row + 1), output, references, source, scores=row_scores))
    rows = Rows.of_entries(name, segments, task).about(numbered_by_position=True)
    return rows.with_scores(_with_its_direction)


def _with_its_direction(metric: str, column: ScoreColumn) -> ScoreColumn:
    """Return the column with a direction that is chosen by the metric's name.

    The file's `higher_is_better` is ignored, because it is wrong for TER and MetricX.
    """
    counts_errors = metric.startswith(("sentence_ter", "metricx"))
    return column._replace(direction="lower" if counts_errors else "higher", origin=Origin.DECLARED)


def _metric_name(key: str) -> str:
    name = key.removesuffix(_SCORES)
    if name in _SENTENCE_LEVEL:
        return f"sentence_{name}"
    return STANDARD_NAMES.get(name, name)
