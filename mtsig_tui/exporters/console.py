"""Plain text for a terminal or a log. Never wrapped or cut, so that it can be searched."""

from collections.abc import Iterator
from dataclasses import replace

import click
from rich.cells import cell_len

from mtsig_tui.comparison.result import Comparison, Notice
from mtsig_tui.present.layout import Block, Cell, Examples, Sentence, Table
from mtsig_tui.present.page import as_shown, page_of
from mtsig_tui.present.safety import visible


def render(comparison: Comparison) -> str:
    """With ANSI styles, which `click.echo` drops where the output is not a terminal."""
    page = page_of(comparison, lambda metric: metric.name)
    lines, blocks = [click.style(visible(page.heading), bold=True)], list(page.blocks)
    if len(comparison.runs) == 2 and isinstance(blocks[0], Table):
        first, second = (visible(run.label) for run in as_shown(comparison).runs)
        role = "" if comparison.baseline is None else " (baseline)"
        lines.append(f"A  {first}    B  {second}{role}")
        blocks[0] = replace(blocks[0], title="")
    previous: Block | None = None
    for block in blocks:
        if not (isinstance(block, Sentence) and isinstance(previous, Sentence)):
            lines.append("")
        lines += render_block(block)
        previous = block
    small_print = [*page.footnotes, *page.signatures]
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
    yield from _examples(block) if isinstance(block, Examples) else _table(block)


def _examples(examples: Examples) -> Iterator[str]:
    for caption, texts in examples.items:
        yield f"  {visible(caption)}"
        yield from (f"    {label:<4}{visible(text)}" for label, text in texts)


def _table(table: Table) -> Iterator[str]:
    headers = _stacked_headings(table) if table.compact else [list(map(Cell, table.headings))]
    body = [row.cells for row in table.rows]
    texts = [[f"{visible(c.text)} {c.marker}".rstrip() for c in row] for row in (*headers, *body)]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]

    def line(row_texts: list[str], bold: list[bool]) -> str:
        parts = []
        for text, is_bold, width, side in zip(
            row_texts, bold, widths, table.alignment, strict=True
        ):
            padding, styled = " " * (width - cell_len(text)), _styled(text, is_bold)
            gap = " " if table.compact else "  "
            parts.append(f"{styled}{padding}{gap}" if side == "l" else f"{padding}{styled}{gap}")
        return "".join(parts).rstrip()

    for header in texts[: len(headers)]:
        yield line(header, [False] * len(widths))
    for row, row_texts in zip(table.rows, texts[len(headers) :], strict=True):
        if row.starts_group:
            yield click.style("─" * (sum(widths) + 2 * len(widths) - 2), dim=True)
        yield line(row_texts, [cell.bold for cell in row.cells])
    if table.note:
        yield click.style(visible(table.note), dim=True)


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
