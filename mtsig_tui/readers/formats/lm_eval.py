"""lm-evaluation-harness with `--log_samples`: `MODEL/samples_TASK_DATE.jsonl`."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mtsig_tui.errors import NotARunError, naming
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, in_order, keyed, numbered_rows, run_of
from mtsig_tui.readers.tables.columns import ROLES
from mtsig_tui.readers.tables.entries import STANDARD_NAMES
from mtsig_tui.readers.tables.nested import listed_texts
from mtsig_tui.runs.model import JsonObject, Texts
from mtsig_tui.runs.values import as_id, as_label, as_object, as_references, as_score, member

_FILE_NAME = re.compile(r"samples_(.+?)(?:_(\d{4}-\d\d-\d\dT[\d.:-]+))?")
_NO_TEXT = "its task generates no text, so there is no translation to score"


def accepts(content: Content) -> bool:
    return {"doc_id", "filtered_resps"} <= content.first_row.keys()


def read(content: Content) -> RunsByKey:
    by_filter = defaultdict(list)
    for name, segment in numbered_rows(content, _segment):
        by_filter[name].append(segment)
    outputs = (segment.output or "" for segments in by_filter.values() for segment in segments)
    if all(re.fullmatch(r"-\d+\.\d+(?:e-?\d+)?", output) for output in outputs):
        raise NotARunError(_NO_TEXT)  # Log-likelihoods are logged as strings too.
    task = _FILE_NAME.fullmatch(content.stem)
    # The folder is the model's name or path, with __ for each slash.
    owner, _, system = content.folder.rpartition("__") if task else ("", "", content.stem)
    runs = {
        name: run_of(
            f"{system} {name}" if len(by_filter) > 1 else system,
            in_order(segments),
            task[1] if task else "",
        )
        for name, segments in by_filter.items()
    }
    traits = {"owner": owner.replace("__", "/")}
    return keyed({name: replace(run, traits=traits) for name, run in runs.items()})


def is_superseded(path: Path) -> bool:
    """The harness never replaces a file, so of those for one task the newest counts."""
    ours = _FILE_NAME.fullmatch(path.stem)
    if not (ours and ours[2]):
        return False
    others = (_FILE_NAME.fullmatch(other.stem) for other in path.parent.glob(f"*{path.suffix}"))
    return any(other and other[1] == ours[1] and (other[2] or "") > ours[2] for other in others)


def _segment(row: JsonObject) -> tuple[str, Segment]:
    responses = row.get("filtered_resps")
    output = responses[0] if isinstance(responses, list) and responses else None
    if not isinstance(output, str):
        raise NotARunError(_NO_TEXT)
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
    target = listed_texts(target) or target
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
