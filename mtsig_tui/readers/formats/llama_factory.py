"""LLaMA-Factory's `generated_predictions.jsonl`, whose folder names the system."""

from dataclasses import replace

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, numbered_rows, run_of
from mtsig_tui.runs.values import as_references, as_text, member


def accepts(content: Content) -> bool:
    keys = content.first_row.keys()
    return keys == {"predict", "label"} or keys >= {"predict", "label", "prompt"}


def read(content: Content) -> RunsByKey:
    rows = numbered_rows(
        content, lambda row: (member(row, "predict", as_text), member(row, "label", as_references))
    )
    segments = [Segment(str(number), *texts) for number, texts in enumerate(rows, start=1)]
    name = content.folder if content.stem == "generated_predictions" else content.stem
    return {None: replace(run_of(name, segments), numbered_by_position=True)}
