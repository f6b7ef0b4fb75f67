"""Styled text for the screens. A user's text is never read as markup."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap

from rich.cells import cell_len
from textual.content import Content

from mtsig_tui.messages import Option, worded
from mtsig_tui.options.chosen import DECLARED
from mtsig_tui.report.layout import Row, Table
from mtsig_tui.report.safety import shortened, visible

SIDES = {"A": "$text-primary", "B": "$text-accent"}
MUTED = "$foreground 65%"
FAINT = "$foreground 35%"
PROVISIONAL = f"italic {MUTED}"
GOOD = "$text-success"
WARNING = "$text-warning"
BAD = "$text-error"
KEY = "bold $text-primary"
GAP = 2
# How the app sets each option that has no field in the settings.
_WAYS_TO_OPTIONS = {
    "resegment": "“Cut into segments” (press i on the file)",
    "missing": "“Score that means none” (press i on the file)",
    "ref": "the role “reference” (press i on the file)",
    "source": "the role “source” (press i on the file)",
    "docs": "the role “documents” (press i on the file)",
    "scores": "the role “scores” (press i on the file)",
    "glossary": "the role “glossary” (press i on the file)",
    "post-edits": "the role “post-edits” (press i on the file)",
    "column": "a role for a column (press i on the file)",
    "rows": "the columns' roles (press i on the file)",
    "baseline": "the baseline (press b)",
    "system": "the choice of systems (press v)",
    "set": "the choice of test sets (press v)",
    "export": "an export (press e)",
    "higher-is-better": "“higher is better” (press ctrl+p)",
    "lower-is-better": "“lower is better” (press ctrl+p)",
    "why": "the Why tab",
    "top": "the Entries tab",
    "by": "the Slices tab",
}


def styled(text: str, style: str = "") -> Content:
    """The text in one style. Any option that it mentions is worded as the app offers it."""
    text = visible(worded(text, as_key))
    return Content.styled(text, style) if style else Content(text)


def joined(*parts: Content | str, separator: str = "") -> Content:
    return Content(separator).join(_content(part) for part in parts)


def stacked(lines: Iterable[Content | str]) -> Content:
    return joined(*lines, separator="\n")


def side_label(side: str, label: str) -> Content:
    """The letter A or B followed by the run's name, both in that side's colour."""
    return joined(
        styled(f" {side} ", f"bold reverse {SIDES[side]}"),
        styled(f" {label}", f"bold {SIDES[side]}"),
    )


def sides(labels: Sequence[str], width: int) -> Content:
    """The title of a pair, as in `A ours  vs  B base`. Each name is cut to `width`."""
    return joined(*map(side_label, "AB", shortened(labels, max(width, 8))), separator="  vs  ")


def as_field(option: Option) -> str:
    """An option as the settings dialog calls it; or, if it is not there, the way to set it."""
    label = DECLARED[option.flag].label if option.flag in DECLARED else ""
    value = "" if option.value.isupper() else option.value
    if label:
        return f"{label}: {value}" if value else label
    if option.flag == "column" and "=" in value:
        role, _, column = value.partition("=")
        named = "" if column.isupper() else f" for {column}"
        return f"the role “{role}”{named} (press i on the file)"
    line = f"{option.flag} = {value}" if value else option.flag
    return _WAYS_TO_OPTIONS.get(option.flag, f"“{line}” in mtsig.toml")


def as_key(option: Option) -> str:
    """An option as a message in the app mentions it, with the key that leads to it."""
    if option.flag in DECLARED and DECLARED[option.flag].label:
        return f"“{as_field(option)}” (press s)"
    return as_field(option)


def without_flags(warning: str) -> str:
    """A warning in the app's words, even if it was saved by the command line with its flags."""

    def reworded(flag: re.Match[str]) -> str:
        return as_key(Option(flag[1])) if flag[1] in DECLARED else flag[0]

    return re.sub(r"(?<!\S)--([a-z-]+)", reworded, worded(warning, as_key))


def has_all_words(text: str, words: Iterable[str]) -> bool:
    return all(word in text for word in words)


def times(count: int) -> str:
    """A count as it follows a name, such as ` ×3`; or "" for a count of one."""
    return f" ×{count}" if count > 1 else ""


def warning(message: str) -> Content:
    return joined(styled("! ", f"bold {WARNING}"), styled(without_flags(message), WARNING))


def verdict(sentence: str) -> Content:
    """A verdict in bold, except for the evidence in its brackets."""
    return styled(sentence, "bold").highlight_regex(r"\([^()]*\d[^()]*\)", style="not bold")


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
    return [max(map(cell_len, map(visible, column))) for column in zip(*rows, strict=True)]


def cell_texts(row: Row) -> list[str]:
    """The text of each cell in the row, followed by the cell's significance marker."""
    return [f"{cell.text} {cell.marker}".rstrip() for cell in row.cells]


def table_lines(table: Table) -> list[Content]:
    rows = list(map(cell_texts, table.rows))
    widths = column_widths([table.headings, *rows])
    lines = (columns(row, widths, table.alignment) for row in (table.headings, *rows))
    heading, *body = (line.rstrip() for line in lines)
    return [heading.stylize(MUTED), *body]


def progress_bar(done: int, total: int, width: int) -> Content:
    filled = width * done // max(total, 1)
    return joined(styled("━" * filled, KEY), styled("─" * (width - filled), FAINT))


def width_left(total: int, widths: Iterable[int]) -> int:
    """The width that is left for one more column, after these columns and their gaps."""
    return total - sum(width + GAP for width in widths if width > 0)


def _content(part: Content | str) -> Content:
    return styled(part) if isinstance(part, str) else part
