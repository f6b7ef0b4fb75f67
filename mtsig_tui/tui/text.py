"""Styled text, which is never markup."""

from collections.abc import Iterable, Sequence
from itertools import starmap

from rich.cells import cell_len
from textual.content import Content

from mtsig_tui.messages import Option, as_flag, worded
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.report.layout import Table
from mtsig_tui.report.safety import visible

SIDES = {"A": "$text-primary", "B": "$text-accent"}
MUTED = "$foreground 65%"
FAINT = "$foreground 35%"
PROVISIONAL = f"italic {MUTED}"
GOOD = "$text-success"
WARNING = "$text-warning"
BAD = "$text-error"
KEY = "bold $text-primary"
GAP = 2
_WAYS_TO_OPTIONS = {  # Those that have a key of their own.
    "resegment": "cutting (keys i, d on the file)",
    "missing": "it as missing (keys i, N on the file)",
    "ref": "the key r on the Runs screen",
    "source": "the key S on the Runs screen",
    "docs": "the key D on the Runs screen",
    "scores": "the key + on the Runs screen",
    "baseline": "baseline (key b)",
    "set": "the key v",
    "column": "the key i on the Runs screen",
    "rows": "the key i on the Runs screen",
}


def styled(text: str, style: str = "") -> Content:
    """Advice that it gives names the app's keys."""
    text = visible(worded(text, as_key))
    return Content.styled(text, style) if style else Content(text)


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


def as_field(option: Option) -> str:
    """Within the settings, an option goes by its label."""
    label = DECLARED[option.flag].label if option.flag in DECLARED else ""
    if option.flag == "column" and "=" in option.value:
        return f"{option.value} (key i)"
    if not label:
        return _WAYS_TO_OPTIONS.get(option.flag) or as_flag(option)
    if option.value and not option.value.isupper():
        return f"{label}: {option.value}"
    return label


def as_key(option: Option) -> str:
    if option.flag in DECLARED and DECLARED[option.flag].label:
        return f"“{as_field(option)}” (key s)"
    return as_field(option)


def times(count: int) -> str:
    """To follow a name: ` ×3`, or nothing if there are not several."""
    return f" ×{count}" if count > 1 else ""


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


def table_lines(table: Table) -> list[Content]:
    rows = [[f"{cell.text} {cell.marker}".rstrip() for cell in row.cells] for row in table.rows]
    widths = column_widths([table.headings, *rows])
    heading, *body = (columns(row, widths, table.alignment) for row in (table.headings, *rows))
    return [heading.stylize(MUTED), *body]


def progress_bar(done: int, total: int, width: int) -> Content:
    filled = width * done // max(total, 1)
    return joined(styled("━" * filled, KEY), styled("─" * (width - filled), FAINT))


def width_left(total: int, widths: Iterable[int]) -> int:
    """The room for one more column."""
    return total - sum(width + GAP for width in widths if width > 0)


def _content(part: Content | str) -> Content:
    return styled(part) if isinstance(part, str) else part
