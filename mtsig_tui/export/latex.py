r"""The `.tex` export: booktabs tables to `\input` into a paper."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, product

from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.data.systems import numbered
from mtsig_tui.options.showing import Style
from mtsig_tui.records import Record, replace
from mtsig_tui.report import verdicts, wording
from mtsig_tui.report.layout import Cell, Sentence, Table
from mtsig_tui.report.page import Page
from mtsig_tui.report.paper import PaperTables
from mtsig_tui.report.safety import visible

# In points, a little under ACL's style, whose columns are among the narrowest in use.
_COLUMN, _PAGE = 215, 450
NAME_WIDTH = 130  # A longer name is wrapped.
_WIDEST_PADDING = 7
_MOST_ROWS, _MOST_TIGHT_ROWS = 46, 60
_SMALLEST_SCALE = 0.8
_MARGIN = 0.005  # Subtracted from a scale, so that it is never rounded up.

# Widths in 10-point Computer Modern; Times is narrower. Any other character counts as a capital.
_WIDTHS = {
    **dict.fromkeys("abcdeghknopquvxyz0123456789–", 5.3),
    **dict.fromkeys("fijlrst .,:;()[]'-·", 3.4),
    **dict.fromkeys("mwMW%…", 10.3),
}
_OTHER_WIDTH, _BOLD, _STAR_WIDTH = 7.8, 1.16, 4.2


class Fit(Record):
    """A way to typeset a table: its float environment, font size and column padding."""

    environment: str
    size: str
    scale: float  # Smaller sizes have relatively wider letters.
    padding: int  # On either side of a column, in points.

    def widths(self, table: Table) -> list[float]:
        columns = zip(map(Cell, table.headings), *(row.cells for row in table.rows), strict=True)
        widths = [max(map(self._width, column)) + 2 * self.padding for column in columns]
        for (name, span), end in zip(
            table.groups, accumulate(span for _, span in table.groups), strict=True
        ):
            needed = self.scale * _natural_width(Cell(name)) + 2 * self.padding
            widths[end - 1] += max(needed - sum(widths[end - span : end]), 0)
        return widths

    @property
    def room(self) -> int:
        return _PAGE if self.environment.endswith("*") else _COLUMN

    def is_too_long(self, cell: Cell) -> bool:
        return self.scale * _natural_width(cell) > NAME_WIDTH

    def _width(self, cell: Cell) -> float:
        stars = cell.marker.count("*")  # An arrow hangs into the padding.
        return min(self.scale * _natural_width(cell), NAME_WIDTH) + _STAR_WIDTH * stars


_FITS = (
    Fit("table", "small", 0.93, 4),
    Fit("table", "footnotesize", 0.86, 3),
    Fit("table*", "small", 0.93, 4),
    Fit("table*", "footnotesize", 0.86, 3),
    Fit("table*", "scriptsize", 0.80, 2),
)


def fitted(table: Table) -> list[tuple[Table, Fit]]:
    """Return the table with the narrowest float and the largest type that hold it.

    A table that is too wide or too long is split, and each part gets its own fit.
    """
    tightest = _FITS[-1]
    sections = [table]
    if table.summary_columns and sum(_FITS[-2].widths(table)) > _PAGE:
        # The average stays beside the test sets' scores, and its test gets a separate table.
        summary = range(len(table.headings) - table.summary_columns, len(table.headings))
        scores = table.of_columns(range(table.key_columns, summary.start + 1))
        sections = [scores, table.of_columns(summary)]
    n_rows = math.ceil(len(table.rows) / math.ceil(len(table.rows) / _MOST_ROWS))
    parts = []
    for section in sections:
        for part in replace(section, summary_columns=0).split(tightest.widths(section), _PAGE):
            for start in range(0, len(table.rows), n_rows):
                rows = part.rows[start : start + n_rows]
                parts.append(replace(part, rows=rows))
    return [(part, _first_fit(part)) for part in parts]


def _first_fit(table: Table) -> Fit:
    """Return the first fit that is wide enough for the table, or else the tightest."""
    for fit in _FITS:
        if sum(fit.widths(table)) <= fit.room:
            return fit
    return _FITS[-1]


def _natural_width(cell: Cell) -> float:
    # A minus sign is as wide as a capital.
    text = re.sub(r"-(?=\d)", "−", cell.text)
    width = sum(_WIDTHS.get(character, _OTHER_WIDTH) for character in text)
    return width * _BOLD if cell.bold else width


_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After `\\` or a rule, these two would be read as that command's options.
        "[": "{[}",
        "*": "{*}",
        "`": "\\`{}",
        '"': "\\texttt{\\char34}",
        "\\": "\\textbackslash{}",
        "~": "\\textasciitilde{}",
        "^": "\\textasciicircum{}",
        "<": "\\textless{}",
        ">": "\\textgreater{}",
        "|": "\\textbar{}\\allowbreak{}",
        "Δ": "$\\Delta$",
        "α": "$\\alpha$",
        "−": "$-$",
        "→": "$\\rightarrow$",
        "–": "--",
        "·": "$\\cdot$",
        "±": "$\\pm$",
        verdicts.BETTER: "$\\uparrow$",
        verdicts.WORSE: "$\\downarrow$",
        verdicts.NO_VERDICT: "$\\dagger$",
        "…": "\\dots{}",
        **dict.fromkeys([*map(chr, range(0x2400, 0x2425)), "\ufffd"], "?"),
    }
)
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")

# Matches what pdfLaTeX cannot set in T1 fonts, which have most Latin letters and punctuation.
_BEYOND_T1 = re.compile(r"[^\n -~¡-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț—‘’‚“”„€]")
_FLOATS_AT_A_TIME = 16  # LaTeX stops when too many are waiting for a page.


def render(result: Analysis) -> str:
    """Return the result as LaTeX tables, with its sentences as comments to work into the text."""
    page = Page(result)
    if result.style.layout != "each":
        lines = ["", *_one_table(result, page)]
    else:
        lines = _tables(page, result.style)
    return _with_remarks(lines, page)


def _scale(table: Table) -> float:
    """Return the factor, at most 1, that shrinks the table onto a page in the tightest fit."""
    return min(_PAGE / sum(_FITS[-1].widths(table)), _MOST_TIGHT_ROWS / len(table.rows), 1)


def _best_layout(tables: list[Table]) -> tuple[Table, Fit]:
    """Return the first layout that needs no scaling, with its fit, or else the least scaled.

    Every layout is tried in the larger sizes before any is tried in the smallest.
    """
    least_scaled = max(tables, key=_scale)
    for fits, most_rows in ((_FITS[:-1], _MOST_ROWS), (_FITS[-1:], _MOST_TIGHT_ROWS)):
        for table, fit in product(tables, fits):
            if sum(fit.widths(table)) <= fit.room and len(table.rows) <= most_rows:
                return table, fit
    return least_scaled, _FITS[-1]


def _one_table(result: Analysis, page: Page) -> Iterator[str]:
    paper = PaperTables(result)
    table, fit = _best_layout(list(paper.layouts()))
    scale = _scale(table)
    label = result.style.label or f"tab:{_label(replace(table, title='results'), page)}"
    if scale - _MARGIN < _SMALLEST_SCALE:
        yield from _across_pages(paper, result, label)
        return
    spare = int((fit.room - sum(fit.widths(table))) / (2 * len(table.headings)))
    fit = replace(fit, padding=min(fit.padding + max(spare, 0), _WIDEST_PADDING))
    lines = list(_table(table, fit, _escape(table.title), label))
    if scale < 1:  # Wrap the tabular, from its first line to its last, in a \scalebox.
        lines[3] = f"\\scalebox{{{scale - _MARGIN:.2f}}}{{{lines[3]}"
        lines[-4] += "}"
    yield from lines


def _across_pages(paper: PaperTables, result: Analysis, label: str) -> Iterator[str]:
    """Yield the lines of a table that is split into several floats with one table number.

    Unlike a longtable, floats also work in a two-column paper.
    """
    tables = list(paper.layouts())[:1]
    if paper.has_people_beside_metrics:
        tables = _by_whole_test_sets(paper)
    elif result.has_average and len(result.systems) > 1:
        tables = [paper.sets_down_together()]
        if sum(_FITS[-1].widths(tables[0])) > _PAGE:
            tables = paper.sets_down_apart()
    parts = [part for table in tables for part in fitted(table)]
    for number, (part, fit) in enumerate(parts):
        if not number:
            yield from _table(part, fit, _escape(part.title), label)
            continue
        yield "" if number % _FLOATS_AT_A_TIME else "\\clearpage"
        opening, *rest = _table(part, fit, "Continued.", f"{label}-{number + 1}")
        yield from (opening, "\\addtocounter{table}{-1}", *rest)


def _by_whole_test_sets(paper: PaperTables) -> list[Table]:
    """Return tables that each fit the page's width, keeping each test set's metrics together."""
    groups: list[list[str]] = [[]]
    for name in paper.set_names:
        wider = paper.metrics_side_by_side([*groups[-1], name])
        if groups[-1] and sum(_FITS[-1].widths(wider)) > _PAGE:
            groups.append([])
        groups[-1].append(name)
    return list(map(paper.metrics_side_by_side, groups))


def _tables(page: Page, style: Style) -> list[str]:
    lines: list[str] = []
    parts = [
        (part, fit, index > 0)
        for block in page.blocks
        if isinstance(block, Table)
        for index, (part, fit) in enumerate(fitted(_standing_alone(block)))
    ]
    labels = numbered([_label(part, page) for part, _, _ in parts])
    for number, (part, fit, is_continued) in enumerate(parts):
        if number and not number % _FLOATS_AT_A_TIME:
            lines += ["", "\\clearpage"]
        caption = _caption(part, page, is_continued)
        label = f"tab:{labels[number].replace('#', '-')}"
        if not number:
            caption = f"{_escape(style.caption)} {caption}".lstrip()
            label = style.label or label
        table = list(_table(part, fit, caption, label))
        if part.quotes_text and any(map(_BEYOND_T1.search, table)):
            reason = (
                "This table is commented out, because its phrases need a font for another script:"
            )
            table = [f"% {line}" for line in (reason, *table)]
        lines += ["", *table]
    return lines


def _with_remarks(lines: list[str], page: Page) -> str:
    packages = "booktabs,graphicx" if any("scalebox" in line for line in lines) else "booktabs"
    needs = f"Needs \\usepackage{{{packages}}}"
    if not all(line.isascii() for line in lines if not line.startswith("%")):
        needs += " and \\usepackage[T1]{fontenc}"
    remarks = [
        page.heading,
        f"{needs}.",
        *(f"Warning: {warning.message}" for warning in page.warnings),
        *(block.text for block in page.blocks if isinstance(block, Sentence)),
        *page.footnotes,
    ]
    head = [*(f"% {visible(remark)}" for remark in remarks), f"% {_escape(page.methods)}"]
    return "\n".join([*head, *lines]) + "\n"


def _standing_alone(table: Table) -> Table:
    title = (table.full_title or table.title).replace(" · ", ", on ")
    return replace(table, title=title, headings=table.full_headings or table.headings)


def _label(table: Table, page: Page) -> str:
    """Return a LaTeX label that differs between tables, and stays when only the numbers change."""
    words = re.findall(r"[a-z0-9]+", table.title.lower().replace("++", "pp"))
    names = sorted(row.cells[table.key_columns - 1].text for row in table.rows)
    subject = repr((page.title, table.title, table.headings, names))
    return "-".join([*words[:6], hashlib.sha256(subject.encode()).hexdigest()[:4]])


def _caption(table: Table, page: Page, is_continued: bool) -> str:
    all_cells = [cell for row in table.rows for cell in row.cells]
    has_stars = any("*" in cell.marker for cell in all_cells)
    is_tested = table.note or has_stars or "p-value" in table.headings
    sentences = [f"{table.title} (continued)." if is_continued else f"{table.title}."]
    if any(cell.bold for cell in all_cells):
        sentences.append("The best score is in bold.")
    if has_stars:
        sentences.append(f"{wording.MARKER_LEGEND}.")
    if table.note:
        sentences.append(f"{table.note.rstrip('.')}.")
    if is_tested:
        sentences.append(page.test_summary)
    return _escape(" ".join(sentences))


def _escape(text: str) -> str:
    # A NUL marks where TeX must not join hyphens into a dash. `visible` leaves no other NULs.
    text = re.sub(r"-(?=-)", "-\0", _MINUS.sub("−", visible(text)))
    return text.translate(_ESCAPES).replace("\0", "{}")


def _table(table: Table, fit: Fit, caption: str, label: str) -> Iterator[str]:
    def line(row: Iterable[Cell]) -> str:
        cells = (_cell(cell, side, fit) for cell, side in zip(row, table.alignment, strict=True))
        return " & ".join(cells) + " \\\\"

    yield f"\\begin{{{fit.environment}}}[tp]"
    yield f"\\centering\\{fit.size}"
    yield f"\\setlength{{\\tabcolsep}}{{{fit.padding}pt}}"
    yield f"\\begin{{tabular}}{{{table.alignment}}}"
    yield "\\toprule"
    if table.groups:
        group_headings = (
            f"\\multicolumn{{{span}}}{{c}}{{{_escape(name)}}}" for name, span in table.groups
        )
        yield " & ".join(group_headings) + " \\\\"
        ends = accumulate(span for _, span in table.groups)
        yield " ".join(
            f"\\cmidrule(lr){{{end - span + 1}-{end}}}"
            for (name, span), end in zip(table.groups, ends, strict=True)
            if name
        )
    yield line(map(Cell, table.headings))
    yield "\\midrule"
    for number, row in enumerate(table.rows):
        if row.starts_group and number:
            yield "\\midrule"
        yield line(row.cells)
    yield "\\bottomrule"
    yield "\\end{tabular}"
    yield f"\\caption{{\\protect\\sloppy {caption}}}"
    yield f"\\label{{{label}}}"
    yield f"\\end{{{fit.environment}}}"


def _cell(cell: Cell, side: str, fit: Fit) -> str:
    text = _escape(cell.text)
    if fit.is_too_long(cell):
        pieces = "\\allowbreak{}".join(
            map(_escape, re.findall(r".{1,12}?(?:[-_/.]|$)|.{12}", cell.text))
        )
        text = f"\\parbox[t]{{{NAME_WIDTH}pt}}{{\\raggedright {pieces}}}"
    if cell.bold:
        text = f"\\textbf{{{text}}}"
    if cell.marker == verdicts.NO_VERDICT:  # In print, a dagger alone looks much like an arrow.
        text = f"\\textit{{({text})}}"
    if not cell.marker:
        return text
    symbol = cell.marker if "*" in cell.marker else _escape(cell.marker).strip("$")
    marker = f"$^{{{symbol}}}$"
    # In a column of numbers, a marker hangs outside so that the digits line up.
    return f"{text}\\rlap{{{marker}}}" if side == "r" else text + marker
