"""The `.md` export, in GitHub's dialect."""

import html
import re
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size

from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import NO_VALUE
from mtsig_tui.report.bars import interval_cells
from mtsig_tui.report.layout import Block, Cell, Examples, Sentence, Table
from mtsig_tui.report.opening import ReportParts
from mtsig_tui.report.page import Page
from mtsig_tui.report.paper import PaperTables
from mtsig_tui.report.safety import shortened, visible

# Brackets are harmless unless `(` follows, which keeps intervals readable in the source.
_SPECIAL = re.compile(r"[\\`*_|~$#]|(?<=\])\(|:(?=//)|^[-+](?= )|(?<=^\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_MOST_COLUMNS = 14
_LONGEST_NAME, _PICTURE_WIDTH = 20, 31
_RULES = {"l": ":--", "r": "--:", "c": ":-:"}


def render(result: Analysis) -> str:
    if result.style.layout == "one":
        tables = list(PaperTables(result).layouts())
        table = next((each for each in tables if len(each.headings) <= _MOST_COLUMNS), tables[-1])
        rows = "\n".join(f"| {' | '.join(line)} |" for line in _lines(table))
        methods = html.escape(visible(Page(result).methods), quote=False).replace("--", "- -")
        return f"{rows}\n\n{_escape(table.title)}\n\n<!-- {methods} -->\n"
    report = ReportParts(result)
    page = report.page
    verdict, *plain = report.answer
    parts = [f"# {_escape(page.title)}", _cell(Cell(verdict, bold=True)), *map(_escape, plain)]
    if report.pictured:
        parts += [_picture(report), _escape(report.about_the_picture)]
    parts += (f"> **Warning.** {_escape(warning.message)}" for warning in page.warnings)
    for block in report.blocks:
        parts += _block(block)
    parts += ["## Methods", *map(_escape, [page.methods, *report.footnotes, page.heading])]
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", visible(text).strip()).translate(_ENTITIES)


def _picture(report: ReportParts) -> str:
    """Return a forest plot in characters, indented so that Markdown shows it verbatim."""
    assert report.pictured
    assert report.pictured.plot
    rows = list(report.picture_rows())
    names = shortened([visible(row.name) for row in rows], _LONGEST_NAME)
    name_width = max(map(cell_len, names))
    lines = []
    for name, row in zip(names, rows, strict=True):
        bar = interval_cells(
            row.span, row.axis, _PICTURE_WIDTH, against_zero=report.pictured.plot.against_zero
        )
        lines.append(f"    {set_cell_size(name, name_width)} {''.join(bar)} {row.value}")
    return "\n".join(lines)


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
    group_of_column = [name for name, span in table.groups for _ in range(span)] or [""] * len(
        table.headings
    )
    headings = [
        _escape(f"{group} {heading}")
        for group, heading in zip(group_of_column, table.headings, strict=True)
    ]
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
