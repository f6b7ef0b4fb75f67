"""The `.tex` export: booktabs tables to `\\input` into a paper."""

import re
from collections.abc import Iterator

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.present.layout import Cell, Sentence, Table
from mtsig_tui.present.page import page_of
from mtsig_tui.present.safety import visible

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
        "–": "--",
        "·": "$\\cdot$",
        "…": "\\dots{}",
        **dict.fromkeys([*map(chr, range(0x2400, 0x2425)), "\ufffd"], "?"),
    }
)
_MINUS = re.compile(r"(?<![\w-])-(?=\d)")


def render(comparison: Comparison) -> str:
    page = page_of(comparison)
    lines = [f"% {visible(page.heading)}", "% Needs \\usepackage{booktabs}."]
    lines += [f"% Warning: {visible(notice.message)}" for notice in comparison.notices]
    # The texts of single entries are left out: they could need any font.
    for block in page.blocks:
        if isinstance(block, Table):
            lines += ["", *_table(block)]
        elif isinstance(block, Sentence):
            lines += ["", _escape(block.text)]
    for paragraph in (*page.footnotes, page.methods):
        lines += ["", _escape(paragraph)]
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    # A NUL, which `visible` has removed, marks where TeX must not join hyphens into a dash.
    text = re.sub(r"-(?=-)", "-\0", _MINUS.sub("−", visible(text)))
    return text.translate(_ESCAPES).replace("\0", "{}")


def _table(table: Table) -> Iterator[str]:
    is_wide = table.compact and len(table.headings) > 14
    yield "\\begin{table}[htbp]"
    yield "\\centering" + ("\\scriptsize" if is_wide else "\\small")
    yield f"\\setlength{{\\tabcolsep}}{{{1 if is_wide else 4}pt}}"
    yield f"\\begin{{tabular}}{{{table.alignment}}}"
    yield "\\toprule"
    yield " & ".join(map(_escape, table.headings)) + " \\\\"
    yield "\\midrule"
    for row in table.rows:
        if row.starts_group:
            yield "\\midrule"
        yield " & ".join(map(_cell, row.cells)) + " \\\\"
    yield "\\bottomrule"
    yield "\\end{tabular}"
    yield f"\\caption{{{_escape(f'{table.title}. {table.note}'.strip())}}}"
    yield "\\end{table}"


def _cell(cell: Cell) -> str:
    text = f"\\textbf{{{_escape(cell.text)}}}" if cell.bold else _escape(cell.text)
    return f"{text}$^{{{cell.marker}}}$" if cell.marker else text
