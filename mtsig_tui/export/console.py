"""Plain text for the console.

With a `width`, the text is fitted to a terminal. Without one, as in a log, sentences and names are
left whole so that they can be searched.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

import click
from rich.cells import cell_len

from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.messages import Wording, as_flag, worded
from mtsig_tui.records import replace
from mtsig_tui.report.blocks import as_shown
from mtsig_tui.report.layout import Block, Cell, Drawing, Examples, Sentence, Table
from mtsig_tui.report.page import Page
from mtsig_tui.report.safety import elided, visible
from mtsig_tui.report.wording import run_name
from mtsig_tui.warning import ResultWarning

_SCREEN_WIDTH = 80
_SHORTEST_NAME = 24


def render(
    result: Analysis,
    *,
    in_full: bool = False,
    with_signatures: bool = True,
    width: int | None = None,
    wording: Wording = as_flag,
) -> str:
    """Return the result as text with ANSI styles, which `click.echo` drops outside a terminal."""
    page = Page(result, for_terminal=True, is_brief=not in_full, wording=wording)
    lines = [_prose(page.heading, width, bold=True)]
    blocks = list(page.blocks)
    if result.shape is Shape.PAIR and isinstance(blocks[0], Table):
        first, second = (visible(run_name(run)) for run in as_shown(result.only).systems)
        role = "" if result.settings.baseline is None else " (baseline)"
        lines.append(f"A  {first}    B  {second}{role}")
        blocks[0] = replace(blocks[0], title="")
    lines += ["", *render_blocks(blocks, width)]
    small_print = list(page.footnotes)
    if with_signatures:
        small_print += page.signatures
    lines += ["", *(_prose(line, width, dim=True) for line in small_print)]
    return "\n".join(lines).rstrip()


def render_warning(
    warning: ResultWarning, width: int | None = None, wording: Wording = as_flag
) -> str:
    label = f"warning [{visible(warning.code)}]:"
    text = _prose(f"{label} {worded(warning.message, wording)}", width)
    return click.style(label, fg="yellow") + text.removeprefix(label)


def render_blocks(blocks: Iterable[Block], width: int | None = None) -> Iterator[str]:
    """Yield the blocks' lines, with a blank line between two blocks unless both are sentences."""
    previous: Block | None = None
    for block in blocks:
        if previous and not (isinstance(block, Sentence) and isinstance(previous, Sentence)):
            yield ""
        yield from render_block(block, width)
        previous = block


def render_block(block: Block, width: int | None = None) -> Iterator[str]:
    if isinstance(block, Sentence):
        yield _prose(block.text, width, bold=block.bold)
        return
    if block.title:
        yield _prose(block.title, width, bold=True)
    if isinstance(block, Drawing):
        yield from block.lines
        return
    if isinstance(block, Examples):
        yield from _examples(block)
        return
    for number, part in enumerate(_fitted(block, width)):
        if number:
            yield ""
        yield from _table(part, gap=1 if part.compact or _excess(part, 2, width) else 2)
    if block.note:
        yield _prose(block.note, width, dim=True)


def _prose(text: str, width: int | None, *, bold: bool = False, dim: bool = False) -> str:
    text = visible(text)
    if width:
        text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    if bold or dim:
        return click.style(text, bold=bold or None, dim=dim or None)
    return text


def _fitted(table: Table, width: int | None) -> list[Table]:
    """Return the table as one or more tables that fit `width`, so that no row wraps.

    First the gaps between columns shrink, then the longest names, and then the table is split.
    """
    if table.summary_columns is not None:
        return _split(table, 2, width or _SCREEN_WIDTH)
    if not width:
        return [table]
    excess = _excess(table, 1, width)
    if not excess:
        return [table]
    column = table.key_columns - 1
    names = [row.cells[column].text for row in table.rows]
    room = max(_widths(_texts(table))[column] - excess, _SHORTEST_NAME)
    if len({elided(name, room) for name in names}) == len(set(names)):
        table = table.renamed([elided(name, room) for name in names])
    return _split(table, 1, width)


def _split(table: Table, gap: int, width: int) -> list[Table]:
    return table.split([column_width + gap for column_width in _widths(_texts(table))], width + gap)


def _excess(table: Table, gap: int, width: int | None) -> int:
    """Return by how many characters the table is wider than `width`, or 0."""
    widths = _widths(_texts(table))
    return max(sum(widths) + gap * (len(widths) - 1) - width, 0) if width else 0


def _examples(examples: Examples) -> Iterator[str]:
    for caption, texts in examples.items:
        yield f"  {visible(caption)}"
        yield from (f"    {label:<4}{visible(text)}" for label, text in texts)


def _texts(table: Table) -> list[list[str]]:
    """Return the text of each cell, line by line: first the headings, and then the rows.

    In a column of numbers, markers hang to the right so that the digits line up.
    """
    headers = _stacked_headings(table) if table.compact else [list(map(Cell, table.headings))]
    columns = []
    for side, *column in zip(
        table.alignment, *headers, *(r.cells for r in table.rows), strict=True
    ):
        marker_width = max(len(cell.marker) for cell in column)
        if side == "r":
            columns.append(
                [visible(cell.text) + cell.marker.ljust(marker_width) for cell in column]
            )
        else:
            columns.append([f"{visible(cell.text)} {cell.marker}".rstrip() for cell in column])
    return [list(line) for line in zip(*columns, strict=True)]


def _widths(texts: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*texts, strict=True)]


def _table(table: Table, gap: int) -> Iterator[str]:
    texts = _texts(table)
    widths = _widths(texts)
    n_headers = len(texts) - len(table.rows)

    def line(row_texts: list[str], bold: list[bool]) -> str:
        parts = []
        for text, is_bold, width, side in zip(
            row_texts, bold, widths, table.alignment, strict=True
        ):
            padding = " " * (width - cell_len(text))
            styled = _styled(text, is_bold)
            parts.append(styled + padding if side == "l" else padding + styled)
        return (" " * gap).join(parts).rstrip()

    for header in texts[:n_headers]:
        yield line(header, [False] * len(widths))
    for row, row_texts in zip(table.rows, texts[n_headers:], strict=True):
        if row.starts_group:
            yield click.style("─" * (sum(widths) + gap * (len(widths) - 1)), dim=True)
        yield line(row_texts, [cell.bold for cell in row.cells])


def _stacked_headings(table: Table) -> list[list[Cell]]:
    """Return heading lines with column numbers written downwards, to fit 26 in 80 characters."""
    columns = list(zip(table.headings, table.alignment, strict=True))
    depth = max(len(text) for text, side in columns if side == "c")
    stacks = []
    for text, side in columns:
        stack = list(text.rjust(depth)) if side == "c" else [*[""] * (depth - 1), text]
        stacks.append(list(map(Cell, stack)))
    return [list(line) for line in zip(*stacks, strict=True)]


def _styled(text: str, bold: bool) -> str:
    return click.style(text, bold=True) if bold else text
