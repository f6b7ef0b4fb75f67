"""The `.html` export, and a result as a notebook shows it, with no scripts and nothing to fetch."""

import html
from collections.abc import Iterator
from importlib.resources import files

from mtsig_tui.analysis.questions.influence import with_top_entries
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import format_delta, format_score
from mtsig_tui.messages import Wording
from mtsig_tui.records import replace
from mtsig_tui.report import verdicts
from mtsig_tui.report.layout import Axis, Block, Cell, Examples, Plot, Sentence, Span, Table
from mtsig_tui.report.opening import ReportParts
from mtsig_tui.report.page import Page
from mtsig_tui.report.safety import visible

_PLOT_WIDTH, _PLOT_MARGIN, _ROW_HEIGHT = 200, 4, 28  # The margin is a percentage.
_CHARACTERS_A_LINE = 115
_EXAMPLES = 5
_TINTS = {
    verdicts.WIN: " win",
    verdicts.BETTER: " win",
    verdicts.LOSS: " loss",
    verdicts.WORSE: " loss",
}


def render(result: Analysis) -> str:
    report = ReportParts(_with_examples(result))
    page = report.page
    title = _escape(page.title)
    verdict, *plain = map(_escape, report.answer)
    body = [f'<p class="verdict">{verdict}</p>', *(f"<p>{sentence}</p>" for sentence in plain)]
    if report.pictured:
        body += _picture(report)
    body += _warnings(page)
    body += (line for block in report.blocks for line in _block(block))
    body += ["<h2>Methods</h2>", f"<p>{_escape(page.methods)}</p>"]
    body += map(_note, [*report.footnotes, page.heading])
    head = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n{_style('page.css', 'result.css')}\n</head>",
        f'<body class="mtsig">\n<h1>{title}</h1>',
    ]
    return "\n".join([*head, *body, "</body>\n</html>\n"])


def _with_examples(result: Analysis) -> Analysis:
    """Return a tested pair's result with the entries that move its gap most, if it lacks them.

    The page's reader may not have mtsig to look at the entries with.
    """
    pair = result.example
    is_a_tested_pair = len(pair.systems) == 2 and pair.test(pair.primary.name) and not pair.gate
    if pair.top_entries or not (is_a_tested_pair and pair.close_up):
        return result
    shown = with_top_entries(pair, pair.close_up, _EXAMPLES)
    return replace(result, test_sets=dict.fromkeys(result.test_sets, shown))


def render_fragment(result: Analysis, wording: Wording) -> str:
    """Return the result as an HTML fragment for a notebook.

    Its styles affect nothing outside the fragment, and it inherits the notebook's colours.
    """
    opening = '<div class="mtsig tex2jax_ignore mathjax_ignore">'  # MathJax must not read a `$`.
    page = Page(result, is_brief=True, wording=wording)
    body = [_note(page.heading), *(line for block in page.blocks for line in _block(block))]
    body += [*map(_note, page.footnotes), *_warnings(page)]
    return "\n".join([opening, _style("result.css"), *body, "</div>"])


def _style(*names: str) -> str:
    sheets = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)
    return f"<style>\n{''.join(sheets)}</style>"


def _note(text: str) -> str:
    return f'<p class="note">{_escape(text)}</p>'


def _warnings(page: Page) -> list[str]:
    return [f'<p class="warning">{_escape(warning.message)}</p>' for warning in page.warnings]


def _picture(report: ReportParts) -> Iterator[str]:
    """Yield the HTML of a forest plot that is as wide as the screen, even on a phone."""
    assert report.pictured
    plot = report.pictured.plot
    assert plot
    yield '<figure><div class="forest">'
    for name, value, span, axis in report.picture_rows():
        yield f"<span>{_escape(name)}</span>{_bar(span, axis, plot)}<span>{value}</span>"
    caption = f"{report.pictured.full_title or report.pictured.title}. {report.about_the_picture}"
    yield f'</div><figcaption class="note">{_escape(caption)}</figcaption></figure>'


def _escape(text: str) -> str:
    return html.escape(visible(text))


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Sentence):
        yield f'<p class="{"verdict" if block.bold else "plain"}">{_escape(block.text)}</p>'
        return
    yield f"<h2>{_escape(block.title)}</h2>"
    if isinstance(block, Examples):
        for caption, texts in block.items:
            items = (
                f'<dt>{label}</dt><dd dir="auto">{_escape(text)}</dd>' for label, text in texts
            )
            yield f"<h3>{_escape(caption)}</h3><dl>{''.join(items)}</dl>"
    elif isinstance(block, Table):
        # A wide table is split, so that the average and its plot stay in sight.
        widths = _column_widths(block)
        parts = block.split(widths, _CHARACTERS_A_LINE) if block.summary_columns else [block]
        first, *others = parts
        yield from _table(replace(first, note="" if others else first.note))
        for part in others:
            note = part.note if part is others[-1] else ""
            yield from _table(replace(part, plot=None, note=note))


def _column_widths(table: Table) -> list[int]:
    """Return each column's width in characters, with its padding."""
    columns = zip(map(Cell, table.headings), *(row.cells for row in table.rows), strict=True)
    widths = []
    for column in columns:
        longest = max(len(cell.text) for cell in column)
        widths.append(longest + 3)
    return widths


def _table(table: Table) -> Iterator[str]:
    plot = table.plot if any(row.span for row in table.rows) else None
    headings = zip(table.headings, table.alignment, strict=True)
    header = "".join(f'<th class="{side}">{_escape(text)}</th>' for text, side in headings)
    if plot:
        header += f'<th class="c">{_escape(plot.heading)}</th>'
    yield f'<div class="scroll"><table class="{"matrix" if table.compact else "figures"}">'
    yield f"<thead><tr>{header}</tr></thead><tbody>"
    for row in table.rows:
        line = "".join(map(_cell, row.cells, table.alignment))
        if plot:
            line += f'<td class="plot">{_bar(row.span, plot.axis(table.rows, row), plot)}</td>'
        if row.starts_group:
            yield f'<tr class="group">{line}</tr>'
        else:
            yield f"<tr>{line}</tr>"
    yield "</tbody>"
    if plot and plot.decimals is not None:
        axis = plot.axis(table.rows, table.rows[0])
        write = format_delta if plot.against_zero else format_score
        ends = "".join(f"<span>{write(x, plot.decimals)}</span>" for x in (axis.lower, axis.upper))
        filler = f'<td colspan="{len(table.headings)}"></td>'
        scale = f'<td class="plot"><div class="axis">{ends}</div></td>'
        yield f"<tfoot><tr>{filler}{scale}</tr></tfoot>"
    yield "</table></div>"
    if table.note:
        yield f'<p class="note">{_escape(table.note)}</p>'


def _cell(cell: Cell, side: str) -> str:
    text = f"<strong>{_escape(cell.text)}</strong>" if cell.bold else _escape(cell.text)
    marker = ""
    if cell.marker:
        marker = f' <span class="marker">{cell.marker}</span>'
    tint = _TINTS.get(cell.text if side == "c" else cell.marker, "")
    return f'<td class="{side}{tint}">{text}{marker}</td>'


def _bar(span: Span | None, axis: Axis, plot: Plot) -> str:
    """Return an SVG of an interval. Positions are percentages, so it stretches to any width."""

    def x(value: float) -> str:
        return f"{_PLOT_MARGIN + min(max(axis.share(value), 0), 1) * (100 - 2 * _PLOT_MARGIN):.1f}%"

    def line(start: float, end: float, top: int, bottom: int) -> str:
        return f'<line x1="{x(start)}" x2="{x(end)}" y1="{top}" y2="{bottom}"/>'

    middle = _ROW_HEIGHT // 2
    shapes = f'<g class="zero">{line(0, 0, 0, _ROW_HEIGHT)}</g>' if plot.against_zero else ""
    if span:
        parts = [line(span.lower, span.upper, middle, middle)]
        parts += (line(end, end, middle - 4, middle + 4) for end in (span.lower, span.upper))
        parts.append(f'<circle cx="{x(span.middle)}" cy="{middle}" r="4"/>')
        if not axis.lower <= span.middle <= axis.upper:  # An outlier is drawn as an arrow.
            arrow = "←" if span.middle < axis.lower else "→"
            parts = [f'<text x="{x(span.middle)}" y="{middle + 5}">{arrow}</text>']
        shapes += f'<g class="{"solid" if span.significant else "hollow"}">{"".join(parts)}</g>'
    return f'<svg width="{_PLOT_WIDTH}" height="{_ROW_HEIGHT}" aria-hidden="true">{shapes}</svg>'
