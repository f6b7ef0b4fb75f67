"""Styled text. Everything on screen passes through here, so none of it is read as markup."""

from collections.abc import Iterable, Sequence
from itertools import starmap

from rich.cells import cell_len
from textual.content import Content

from mtsig_tui.present.safety import visible

SIDES = {"A": "$text-primary", "B": "$text-accent"}
MUTED = "$foreground 65%"
FAINT = "$foreground 35%"
PROVISIONAL = f"italic {MUTED}"
GOOD, WARNING, BAD = "$text-success", "$text-warning", "$text-error"
KEY = "bold $text-primary"
GAP = 2


def styled(text: str, style: str = "") -> Content:
    return Content.styled(visible(text), style) if style else Content(visible(text))


def joined(*parts: Content | str, separator: str = "") -> Content:
    return Content(separator).join(_content(part) for part in parts)


def stacked(lines: Iterable[Content | str]) -> Content:
    return joined(*lines, separator="\n")


def broken_at(line: Content, space: int) -> Content:
    """With a line break in place of the space at that position."""
    return stacked([line[:space], line[space + 1 :]]) if space else line


def side_label(side: str, label: str) -> Content:
    """`A name`, in that run's colour."""
    return joined(
        styled(f" {side} ", f"bold reverse {SIDES[side]}"),
        styled(f" {label}", f"bold {SIDES[side]}"),
    )


def warning(message: str) -> Content:
    return joined(styled("! ", f"bold {WARNING}"), styled(message, WARNING))


def key_hints(*hints: tuple[str, str]) -> Content:
    return joined(
        *(joined(styled(key, KEY), f" {action}") for key, action in hints), separator="  "
    )


def fitted(cell: Content | str, width: int, side: str = "l") -> Content:
    if width < 1:
        return Content()
    content = _content(cell).truncate(width, ellipsis=True)
    spare = width - content.cell_length
    before = {"l": 0, "c": spare // 2, "r": spare}[side]
    return joined(" " * before, content, " " * (spare - before))


def columns(cells: Sequence[Content | str], widths: Sequence[int], alignment: str) -> Content:
    """One line of a table. A column of no width is left out."""
    kept = (column for column in zip(cells, widths, alignment, strict=True) if column[1] > 0)
    return joined(*starmap(fitted, kept), separator=" " * GAP)


def column_widths(rows: Iterable[Sequence[str]]) -> list[int]:
    return [max(cell_len(visible(cell)) for cell in column) for column in zip(*rows, strict=True)]


def width_left(total: int, widths: Iterable[int]) -> int:
    """The room for one more column."""
    return total - sum(width + GAP for width in widths if width > 0)


def _content(part: Content | str) -> Content:
    return styled(part) if isinstance(part, str) else part
