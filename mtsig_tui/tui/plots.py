"""Intervals, dots and histograms, drawn in characters."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from textual.content import Content

from mtsig_tui.report.layout import Axis, Span
from mtsig_tui.tui.text import FAINT, MUTED, fitted, joined, styled

_EIGHTHS = " ▁▂▃▄▅▆▇█"


_ZERO, _DOT = "┊", "•"


def interval_bar(
    span: Span | None,
    axis: Axis,
    width: int,
    style: str,
    *,
    against_zero: bool = False,
    dots: Iterable[float] = (),
) -> Content:
    """`├──●──┤`. The dot is hollow unless significant; an arrow points off the axis."""
    if width < 1:
        return Content()
    cells = [(" ", "")] * width
    zero = axis.column(0, width)
    if against_zero:
        cells[zero] = (_ZERO, FAINT)
    if span:
        lower, middle, upper = (
            _position_off_zero(axis, value, width) if against_zero else axis.column(value, width)
            for value in (span.lower, span.middle, span.upper)
        )
        cells[lower : upper + 1] = [("─", style)] * (upper + 1 - lower)
        if against_zero and lower < zero < upper:
            cells[zero] = ("┼", style)
        cells[lower] = ("├", style)
        cells[upper] = ("┤", style)
        for value in dots:
            cells[axis.column(value, width)] = (_DOT, style)
        cells[middle] = ("●" if span.significant else "○", style)
        if span.lower < axis.lower:
            cells[0] = ("◂", style)
        if span.upper > axis.upper:
            cells[-1] = ("▸", style)
    return _line(cells)


def sides_heading(left: str, right: str, word: str, width: int) -> Content:
    """`B better ┊ A better`, for a plot with zero in the middle."""
    before = Axis(-1, 1).column(0, width)
    after = width - 1 - before
    suffix = f" {word}" if min(before, after) >= len(f"{left} {word} ") else ""
    return joined(
        fitted(f"{left}{suffix} ", before, "r"), _ZERO, fitted(f" {right}{suffix}", after)
    )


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
            cells[zero] = (_ZERO, MUTED)
        lines.append(_line(cells))
    return lines


def _position_off_zero(axis: Axis, value: float, width: int) -> int:
    """Rounding must not make an interval seem to touch zero, or to stop at it."""
    zero = axis.column(0, width)
    place = axis.column(value, width)
    if value and place == zero:
        place += 1 if value > 0 else -1
    return min(max(place, 0), width - 1)


def _line(cells: Sequence[tuple[str, str]]) -> Content:
    runs = groupby(cells, key=lambda cell: cell[1])
    return joined(*(styled("".join(char for char, _ in run), style) for style, run in runs))
