"""Reading the tables back out of each export.

A row becomes one line of words, with bold text in <angle brackets>. A line between clusters becomes
`RULE`.
"""

import html
import re
from dataclasses import dataclass

RULE = "─"
_NUMBER = re.compile(r"<?[-+]?\d+\.\d+")


@dataclass(frozen=True)
class Bar:
    """One row of an HTML plot, in percent of the plot's width."""

    lower: float
    middle: float
    upper: float
    zero: float | None
    width: float
    solid: bool


def _words(text):
    return " ".join(text.split())


def console_rows(text):
    lines = text.replace("corpus_bleu", "BLEU").splitlines()
    return [RULE if line.startswith(RULE) else _words(line) for line in lines]


def markdown_rows(text):
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        header, _, *body = (line.strip("|").split("|") for line in table.splitlines())
        cluster = 1
        for cells in body:
            if header[-1].strip() == "Cluster":
                previous, cluster = cluster, int(cells.pop())
                rows += [RULE] * (cluster - previous)
            line = re.sub(r"(?<!\\)\*\*(.+?)\*\*", r"<\1>", " ".join(cells))
            rows.append(_words(html.unescape(line.replace("\\", ""))))
    return rows


def _html_words(markup):
    marked = markup.replace("<strong>", "&lt;").replace("</strong>", "&gt;")
    return _words(html.unescape(re.sub(r"<.*?>", " ", marked)))


def html_rows(text):
    rows = []
    for attributes, row in re.findall(r"<tr(.*?)>(.*?)</tr>", text, re.DOTALL):
        rows += [RULE] * ("group" in attributes) + [_html_words(row)]
    return rows


def html_bars(text):
    """By the row's words."""
    bars = {}
    for row in re.findall(r"<tr.*?</tr>", text, re.DOTALL):
        if whisker := re.search(r'<g class="(solid|hollow)"><line x1="(.*?)%" x2="(.*?)%"', row):
            zero = re.search(r'class="zero"><line x1="(.*?)%"', row)
            bars[_html_words(row)] = Bar(
                lower=float(whisker[2]),
                middle=float(re.search(r'cx="(.*?)%"', row)[1]),
                upper=float(whisker[3]),
                zero=zero and float(zero[1]),
                width=100,
                solid=whisker[1] == "solid",
            )
    return bars


def latex_rows(text):
    lines = (line for line in text.splitlines() if " & " in line)
    marked = (re.sub(r"\\(?:text|math)bf\{(.*?)\}", r"<\1>", line) for line in lines)
    return decimals_only(line.replace("$", "") for line in marked)


def decimals_only(rows):
    """Each row's decimal numbers, for the rows that have any; `<` opens a bold one."""
    return [" ".join(found) for row in rows if (found := _NUMBER.findall(row))]
