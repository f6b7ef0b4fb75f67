"""WMT25's automatic scores: a row a document, with each metric's score for each paragraph."""

from collections import defaultdict
from dataclasses import replace

from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.formats.wmt25 import SEPARATOR
from mtsig_tui.readers.segments import Segment, keyed, numbered_rows, run_of
from mtsig_tui.readers.tables.entries import STANDARD_NAMES
from mtsig_tui.runs.model import JsonObject
from mtsig_tui.runs.values import as_id, as_label, as_object, as_score, convert_column, member


def accepts(content: Content) -> bool:
    return {"language_pair", "document_id", "metric_scores"} <= content.first_row.keys()


def read(content: Content) -> RunsByKey:
    by_pair: dict[str, list[Segment]] = defaultdict(list)
    for pair, paragraphs in numbered_rows(content, _paragraphs):
        by_pair[pair] += paragraphs
    runs = {pair: run_of(content.stem, segments, pair) for pair, segments in by_pair.items()}
    return keyed(
        {
            # MetricX is stored negated.
            pair: replace(
                run, directions=dict.fromkeys(run.entries.scores, "higher"), is_score_file=True
            )
            for pair, run in runs.items()
        }
    )


def _paragraphs(row: JsonObject) -> tuple[str, list[Segment]]:
    document, domain = (
        member(row, "document_id", as_id).split(SEPARATOR, 2)[-1],
        member(row, "domain", as_label),
    )
    scores = {
        name.lower(): convert_column(
            name, values if isinstance(values, list) else [values], as_score, "paragraph"
        )
        for name, values in member(row, "metric_scores", as_object).items()
    }
    return member(row, "language_pair", as_id), [
        Segment(
            f"{document}:{number + 1}",
            document=document,
            domain=domain,
            scores={
                STANDARD_NAMES.get(name, name): values[number]
                for name, values in scores.items()
                if number < len(values)
            },
        )
        for number in range(max(map(len, scores.values()), default=0))
    ]
