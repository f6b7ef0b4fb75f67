"""lm-evaluation-harness with `--log_samples`: `MODEL/samples_TASK_DATE.jsonl`."""

import ast
import re
import warnings
from collections import defaultdict
from contextlib import suppress

from mtsig_tui.errors import NotARunError, naming
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, in_order, keyed, numbered_rows, run_of
from mtsig_tui.readers.tables.columns import ROLES
from mtsig_tui.readers.tables.entries import STANDARD_NAMES
from mtsig_tui.runs.model import JsonObject, Texts
from mtsig_tui.runs.values import as_id, as_label, as_object, as_references, as_score, member

_FILE_NAME = re.compile(r"samples_(.+?)(?:_\d{4}-\d\d-\d\dT[\d.:-]+)?")


def accepts(content: Content) -> bool:
    return {"doc_id", "filtered_resps"} <= content.first_row.keys()


def read(content: Content) -> RunsByKey:
    by_filter = defaultdict(list)
    for name, segment in numbered_rows(content, _segment):
        by_filter[name].append(segment)
    task = _FILE_NAME.fullmatch(content.stem)
    system = content.folder.rpartition("__")[2] if task else content.stem  # From `org__model`.
    return keyed(
        {
            name: run_of(
                f"{system} {name}" if len(by_filter) > 1 else system,
                in_order(segments),
                task[1] if task else "",
            )
            for name, segments in by_filter.items()
        }
    )


def _segment(row: JsonObject) -> tuple[str, Segment]:
    responses = row.get("filtered_resps")
    output = responses[0] if isinstance(responses, list) and responses else None
    if not isinstance(output, str):
        raise NotARunError("its task generates no text, so there is no translation to score")
    references = _references(row.get("target"))
    metrics = row["metrics"] if isinstance(row.get("metrics"), list) else []
    # For BLEU and its like, a row holds the texts again rather than a score.
    scores = {m: as_score(row[m]) for m in map(str, metrics) if isinstance(row.get(m), int | float)}
    segment = Segment(
        member(row, "doc_id", as_id),
        output.strip(),
        references,
        _source(member(row, "doc", as_object), references),
        scores={STANDARD_NAMES.get(name, name): score for name, score in scores.items()},
    )
    return member(row, "filter", as_label), segment


def _references(target: object) -> Texts:
    """A list of references is logged as its Python repr."""
    if isinstance(target, str) and re.fullmatch(r"""\s*\[['"].*['"]\]\s*""", target, re.DOTALL):
        with (
            suppress(SyntaxError, ValueError, MemoryError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            target = ast.literal_eval(target.strip())
    with naming("'target'"):
        return tuple(reference.strip() for reference in as_references(target))


def _source(document: JsonObject, references: Texts) -> str:
    sides = document.get("translation")
    texts = (
        sides.values()
        if isinstance(sides, dict) and len(sides) == 2
        else map(document.get, ROLES["source"])
    )
    found = [text for text in texts if isinstance(text, str)]
    return next((text for text in found if text.strip() not in references), next(iter(found), ""))
