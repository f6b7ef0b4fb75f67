"""The `.html` export, and a result as a notebook shows it, with no scripts and nothing to fetch."""

import html
from collections.abc import Iterator
from importlib.resources import files

from mtsig_tui.analysis.questions.influence import with_top_entries
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.format import format_delta, format_score
from mtsig_tui.messages import Wording
from mtsig_tui.records import replace
from mtsig_tui.report import verdicts
from mtsig_tui.report.layout import Axis, Block, Cell, Examples, Plot, Sentence, Span, Table
from mtsig_tui.report.page import Page
from mtsig_tui.report.safety import visible

_PLOT_WIDTH, _PLOT_MARGIN, _ROW_HEIGHT = 200, 8, 28
_CHARACTERS_A_LINE = 115
_EXAMPLES = 5
_TINTS = {
    verdicts.WIN: " win",
    verdicts.BETTER: " win",
    verdicts.LOSS: " loss",
    verdicts.WORSE: " loss",
}


def render(result: Result) -> str:
    page = Page(_with_examples(result))
    title = _escape(page.title)
    methods = ["<h2>Methods</h2>", f"<p>{_escape(page.methods)}</p>"]
    head = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n{_style('page.css', 'result.css')}\n</head>",
        f'<body class="mtsig">\n<h1>{title}</h1>',
    ]
    return "\n".join([*head, *_body(page), *methods, "</body>\n</html>\n"])


def _with_examples(result: Result) -> Result:
    """Its reader may have no mtsig to look at the entries with."""
    pair = result.example
    is_a_tested_pair = len(pair.systems) == 2 and pair.test(pair.primary.name) and not pair.gate
    if pair.top_entries or not (is_a_tested_pair and pair.close_up):
        return result
    shown = with_top_entries(pair, pair.close_up, _EXAMPLES)
    return replace(result, test_sets=dict.fromkeys(result.test_sets, shown))


def render_fragment(result: Result, wording: Wording) -> str:
    """Its styles reach nothing outside it, and its colours follow the page's."""
    opening = '<div class="mtsig tex2jax_ignore mathjax_ignore">'  # A `$` in a name is no formula.
    body = _body(Page(result, is_brief=True, wording=wording))
    return "\n".join([opening, _style("result.css"), *body, "</div>"])


def _style(*names: str) -> str:
    sheets = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)
    return f"<style>\n{''.join(sheets)}</style>"


def _body(page: Page) -> Iterator[str]:
    yield f'<p class="note">{_escape(page.heading)}</p>'
    for block in page.blocks:
        yield from _block(block)
    yield from (f'<p class="note">{_escape(note)}</p>' for note in page.footnotes)
    if page.warnings:
        yield "<h2>Warnings</h2>"
        yield from (
            f'<p class="warning">{_escape(warning.message)}</p>' for warning in page.warnings
        )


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
        # Split in characters, so that the average and its plot stay in sight.
        widths = [
            max(map(len, column)) + 3
            for column in zip(
                block.headings, *([c.text for c in row.cells] for row in block.rows), strict=True
            )
        ]
        if block.summary_columns:
            first, *others = block.split(widths, _CHARACTERS_A_LINE)
        else:
            first, *others = [block]
        yield from _table(replace(first, note="" if others else first.note))
        for part in others:
            note = part.note if part is others[-1] else ""
            yield from _table(replace(part, plot=None, note=note))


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
    def x(value: float) -> str:
        return f"{_PLOT_MARGIN + axis.share(value) * (_PLOT_WIDTH - 2 * _PLOT_MARGIN):.1f}"

    middle = _ROW_HEIGHT // 2
    shapes = ""
    if plot.against_zero:
        shapes = f'<path class="zero" d="M{x(0)} 0v{_ROW_HEIGHT}"/>'
    if span:
        shapes += (
            f'<g class="{"solid" if span.significant else "hollow"}">'
            f'<path d="M{x(span.lower)} {middle - 4}v8m0 -4H{x(span.upper)}m0 -4v8"/>'
            f'<circle cx="{x(span.middle)}" cy="{middle}" r="4"/></g>'
        )
    return f'<svg width="{_PLOT_WIDTH}" height="{_ROW_HEIGHT}" aria-hidden="true">{shapes}</svg>'
