"""WMT25's outputs: a row a document, whose paragraphs are the entries."""

from collections import defaultdict

from mtsig_tui.errors import InputError
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.segments import Segment, keyed, numbered_rows, run_of
from mtsig_tui.runs.model import JsonObject
from mtsig_tui.runs.values import as_text, member

SEPARATOR = "_#_"


def accepts(content: Content) -> bool:
    row = content.first_row
    return "hypothesis" in row and str(row.get("doc_id")).count(SEPARATOR) >= 2


def read(content: Content) -> RunsByKey:
    by_pair: dict[str, list[Segment]] = defaultdict(list)
    for pair, paragraphs in numbered_rows(content, _paragraphs):
        by_pair[pair] += paragraphs
    return keyed({pair: run_of(content.stem, segments, pair) for pair, segments in by_pair.items()})


def _paragraphs(row: JsonObject) -> tuple[str, list[Segment]]:
    parts = member(row, "doc_id", as_text).split(SEPARATOR, 2)
    if len(parts) < 3:
        raise InputError(f"'doc_id' must be PAIR{SEPARATOR}DOMAIN{SEPARATOR}NAME")
    pair, domain, document = parts
    error = "its paragraphs do not match the source's" * (row.get("paragraphs_match") is False)
    return pair, [
        Segment(f"{document}:{number}", text, document=document, domain=domain, error=error)
        for number, text in enumerate(member(row, "hypothesis", as_text).split("\n\n"), start=1)
    ]
