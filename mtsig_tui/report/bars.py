"""A confidence interval drawn in characters, for the app and for Markdown."""

from collections.abc import Iterable
from functools import partial

from mtsig_tui.report.layout import Axis, Span

ZERO = "┊"


def interval_cells(
    span: Span | None, axis: Axis, width: int, *, against_zero: bool, dots: Iterable[float] = ()
) -> list[str]:
    """Return `width` characters that draw an interval on the axis, as in `├──●──┤`.

    The middle dot is hollow unless the gap is significant. Each of `dots` is drawn as `•`.
    """
    cells = [" "] * width
    zero = axis.column(0, width)
    if against_zero:
        cells[zero] = ZERO
    if not span:
        return cells
    place = partial(_column_off_zero, axis) if against_zero else axis.column
    lower, middle, upper = (place(value, width) for value in (span.lower, span.middle, span.upper))
    cells[lower : upper + 1] = "─" * (upper + 1 - lower)
    if against_zero and lower < zero < upper:
        cells[zero] = "┼"
    cells[lower] = "├"
    cells[upper] = "┤"
    for value in dots:
        cells[axis.column(value, width)] = "•"
    cells[middle] = "●" if span.significant else "○"
    if span.lower < axis.lower:
        cells[0] = "◂"
    if span.upper > axis.upper:
        cells[-1] = "▸"
    return cells


def _column_off_zero(axis: Axis, value: float, width: int) -> int:
    """Return a value's column, moved if rounding would make an interval seem to touch zero."""
    column = axis.column(value, width)
    if value and column == axis.column(0, width):
        column += 1 if value > 0 else -1
    return min(max(column, 0), width - 1)
