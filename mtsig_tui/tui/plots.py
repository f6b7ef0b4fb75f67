"""Intervals, dots and histograms, drawn in characters."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from textual.content import Content

from mtsig_tui.report.bars import ZERO, interval_cells
from mtsig_tui.report.layout import Axis, Span
from mtsig_tui.tui.text import FAINT, MUTED, fitted, joined, styled

_EIGHTHS = " ▁▂▃▄▅▆▇█"


def interval_bar(
    span: Span | None,
    axis: Axis,
    width: int,
    style: str,
    *,
    against_zero: bool = False,
    dots: Iterable[float] = (),
) -> Content:
    """Draw a confidence interval on `axis`, as in `├──●──┤`."""
    if width < 1:
        return Content()
    cells = interval_cells(span, axis, width, against_zero=against_zero, dots=dots)
    return _line([(cell, FAINT if cell == ZERO else style) for cell in cells])


def sides_heading(left: str, right: str, word: str, width: int) -> Content:
    """The heading `B better ┊ A better`, for a plot with zero in the middle."""
    before = Axis(-1, 1).column(0, width)
    after = width - 1 - before
    suffix = f" {word}" if min(before, after) >= len(f"{left} {word} ") else ""
    return joined(fitted(f"{left}{suffix} ", before, "r"), ZERO, fitted(f" {right}{suffix}", after))


def tick_labels(ticks: Iterable[tuple[float, str]], axis: Axis, width: int) -> Content:
    return styled(axis.labelled(ticks, width), MUTED)


def histogram(
    counts: Sequence[int], styles: Sequence[str], zero: int, height: int
) -> list[Content]:
    """A bar for each count, top line first, with a rule above the bar at `zero`."""
    tallest = max(*counts, 1)
    eighths = [-(-count * 8 * height // tallest) for count in counts]
    lines = []
    for level in reversed(range(height)):
        blocks = [_EIGHTHS[min(max(bar - 8 * level, 0), 8)] for bar in eighths]
        cells = list(zip(blocks, styles, strict=True))
        if blocks[zero] == " ":
            cells[zero] = (ZERO, MUTED)
        lines.append(_line(cells))
    return lines


def _line(cells: Sequence[tuple[str, str]]) -> Content:
    pieces = []
    for style, alike in groupby(cells, key=lambda cell: cell[1]):
        pieces.append(styled("".join(character for character, _ in alike), style))
    return joined(*pieces)
