"""The `.md` export, in GitHub's dialect."""

import re
from collections.abc import Iterator

from mtsig_tui.analysis.results.result import Result
from mtsig_tui.format import NO_VALUE
from mtsig_tui.report.layout import Block, Cell, Examples, Sentence, Table
from mtsig_tui.report.page import Page
from mtsig_tui.report.paper import PaperTables
from mtsig_tui.report.safety import visible

# Brackets are harmless unless `(` follows, which keeps intervals readable in the source.
_SPECIAL = re.compile(r"[\\`*_|~$#]|(?<=\])\(|:(?=//)|^[-+](?= )|(?<=^\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_MOST_COLUMNS = 14
_RULES = {"l": ":--", "r": "--:", "c": ":-:"}


def render(result: Result) -> str:
    if result.style.layout == "one":
        tables = list(PaperTables(result).layouts())
        table = next((each for each in tables if len(each.headings) <= _MOST_COLUMNS), tables[-1])
        rows = "\n".join(f"| {' | '.join(line)} |" for line in _lines(table))
        return f"{rows}\n\n{_escape(table.title)}\n"
    page = Page(result)
    parts = [f"# {_escape(page.heading)}"]
    for block in page.blocks:
        parts += _block(block)
    parts += map(_escape, page.footnotes)
    if page.warnings:
        warnings = (f"- {_escape(warning.message)}" for warning in page.warnings)
        parts += ["## Warnings", "\n".join(warnings)]
    parts += ["## Methods", _escape(page.methods)]
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", visible(text).strip()).translate(_ENTITIES)


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Sentence):
        yield _cell(Cell(block.text, block.bold))
        return
    yield f"## {_escape(block.title)}"
    if isinstance(block, Examples):
        for caption, texts in block.items:
            items = (f"- {label}: {_escape(text)}" for label, text in texts)
            yield "\n".join([_escape(caption), *items])
    elif isinstance(block, Table):
        yield "\n".join(f"| {' | '.join(line)} |" for line in _lines(block))
        if block.note:
            yield _escape(block.note)


def _lines(table: Table) -> Iterator[list[str]]:
    # Markdown cannot draw a line between clusters, so it numbers them.
    above = [name for name, span in table.groups for _ in range(span)] or [""] * len(table.headings)
    headings = [_escape(f"{group} {own}") for group, own in zip(above, table.headings, strict=True)]
    rules = [_RULES[side] for side in table.alignment]
    rows = [list(map(_cell, row.cells)) for row in table.rows]
    if table.is_clustered:
        headings.append("Cluster")
        rules.append(_RULES["r"])
        cluster = 1
        for row, line in zip(table.rows, rows, strict=True):
            cluster += row.starts_group
            has_a_place = row.cells[0].text != NO_VALUE
            line.append(str(cluster) if has_a_place else NO_VALUE)
    yield from (headings, rules, *rows)


def _cell(cell: Cell) -> str:
    text = f"**{_escape(cell.text)}**" if cell.bold else _escape(cell.text)
    return f"{text} {_escape(cell.marker)}".rstrip()
