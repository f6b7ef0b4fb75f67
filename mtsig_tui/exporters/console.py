"""Plain text for a terminal or a log. Never wrapped or cut, so that it can be searched."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import click
from rich.cells import cell_len

from mtsig_tui.comparison.main_table import Result
from mtsig_tui.comparison.result import Comparison, Notice
from mtsig_tui.present.layout import Block, Cell, Examples, Sentence, Table
from mtsig_tui.present.page import as_shown, page_of
from mtsig_tui.present.safety import visible
from mtsig_tui.present.wording import run_name

_SCREEN_WIDTH = 80


def render(result: Result, *, in_full: bool = False, with_signatures: bool = True) -> str:
    """With ANSI styles, which `click.echo` drops where the output is not a terminal."""
    page = page_of(result, for_terminal=True, is_brief=not in_full)
    lines, blocks = [click.style(visible(page.heading), bold=True)], list(page.blocks)
    if isinstance(result, Comparison) and len(result.runs) == 2 and isinstance(blocks[0], Table):
        first, second = (visible(run_name(run)) for run in as_shown(result).runs)
        role = "" if result.baseline is None else " (baseline)"
        lines.append(f"A  {first}    B  {second}{role}")
        blocks[0] = replace(blocks[0], title="")
    previous: Block | None = None
    for block in blocks:
        if not (isinstance(block, Sentence) and isinstance(previous, Sentence)):
            lines.append("")
        lines += render_block(block)
        previous = block
    small_print = [*page.footnotes, *(page.signatures if with_signatures else ())]
    lines += ["", *(click.style(visible(line), dim=True) for line in small_print)]
    return "\n".join(lines).rstrip()


def render_notice(notice: Notice) -> str:
    return click.style(f"warning [{visible(notice.code)}]: ", fg="yellow") + visible(notice.message)


def render_block(block: Block) -> Iterator[str]:
    if isinstance(block, Sentence):
        yield _styled(visible(block.text), block.bold)
        return
    if block.title:
        yield _styled(visible(block.title), bold=True)
    if isinstance(block, Examples):
        yield from _examples(block)
        return
    parts = [block]
    if block.summary_columns is not None:
        widths = [width + 2 for width in _widths(_texts(block))]
        parts = block.split(widths, _SCREEN_WIDTH + 2)
    for number, part in enumerate(parts):
        yield from [""] * bool(number)
        yield from _table(part)
    if block.note:
        yield click.style(visible(block.note), dim=True)


def _examples(examples: Examples) -> Iterator[str]:
    for caption, texts in examples.items:
        yield f"  {visible(caption)}"
        yield from (f"    {label:<4}{visible(text)}" for label, text in texts)


def _texts(table: Table) -> list[list[str]]:
    """The lines of headings, and then the rows. In a column of numbers, markers hang outside."""
    headers = _stacked_headings(table) if table.compact else [list(map(Cell, table.headings))]
    columns = []
    for side, *column in zip(
        table.alignment, *headers, *(r.cells for r in table.rows), strict=True
    ):
        hang = max(len(cell.marker) for cell in column)
        if side == "r":
            columns.append([visible(cell.text) + cell.marker.ljust(hang) for cell in column])
        else:
            columns.append([f"{visible(cell.text)} {cell.marker}".rstrip() for cell in column])
    return [list(line) for line in zip(*columns, strict=True)]


def _widths(texts: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*texts, strict=True)]


def _table(table: Table) -> Iterator[str]:
    texts = _texts(table)
    widths, n_headers = _widths(texts), len(texts) - len(table.rows)

    def line(row_texts: list[str], bold: list[bool]) -> str:
        parts = []
        for text, is_bold, width, side in zip(
            row_texts, bold, widths, table.alignment, strict=True
        ):
            padding, styled = " " * (width - cell_len(text)), _styled(text, is_bold)
            gap = " " if table.compact else "  "
            parts.append(f"{styled}{padding}{gap}" if side == "l" else f"{padding}{styled}{gap}")
        return "".join(parts).rstrip()

    for header in texts[:n_headers]:
        yield line(header, [False] * len(widths))
    for row, row_texts in zip(table.rows, texts[n_headers:], strict=True):
        if row.starts_group:
            yield click.style("─" * (sum(widths) + 2 * len(widths) - 2), dim=True)
        yield line(row_texts, [cell.bold for cell in row.cells])


def _stacked_headings(table: Table) -> list[list[Cell]]:
    """Column numbers written downwards, so that 26 columns fit in 80 characters."""
    columns = list(zip(table.headings, table.alignment, strict=True))
    depth = max(len(text) for text, side in columns if side == "c")
    return [
        [
            Cell(text.rjust(depth)[level] if side == "c" else text if level == depth - 1 else "")
            for text, side in columns
        ]
        for level in range(depth)
    ]


def _styled(text: str, bold: bool) -> str:
    return click.style(text, bold=True) if bold else text
