"""Which gaps a figure shows, and how they are grouped into panels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from mtsig_tui.analysis.questions.agreement import heard
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import Record, field, replace
from mtsig_tui.report import wording
from mtsig_tui.report.blocks import as_shown
from mtsig_tui.report.layout import Span
from mtsig_tui.report.set_tables import AVERAGE
from mtsig_tui.report.styling import rank_ranges
from mtsig_tui.report.tables import ranking_lines

MOST_ROWS = 44  # This many rows fill a page, with their axes.
_MOST_PANELS = 4


class Panel(Record):
    metric: MetricInfo
    sides: tuple[str, str]  # The names of A and B, where Δ is A − B.
    rows: dict[str, Span | None]  # None for a gap that gets no verdict.
    dots: Mapping[str, Sequence[float]] = field(default_factory=dict)  # Each row's gap on each set.

    @property
    def spans(self) -> dict[str, Span]:
        return {name: span for name, span in self.rows.items() if span}


def gap_panels(result: Analysis) -> Iterator[Panel]:
    def panel(
        metric: MetricInfo, a: str, b: str, rows: Iterable[tuple[str, Comparison | None, str]]
    ) -> Panel:
        spans: dict[str, Span | None] = {}
        for name, part, system in rows:
            if not part:
                continue
            one, other = part.position(system), part.position(b)
            if one is not None and other is not None and metric.name in part.scores:
                span = wording.figures_of(part, metric, one, other).span
                if span or part.why_withheld(metric.name, one, other):
                    spans[name] = span
        return Panel(metric, (a and result.label_of(a), result.label_of(b)), spans)

    example, primary = result.example, result.primary
    if result.shape is Shape.TABLE:
        best_first = dict.fromkeys([*rank_ranges(result, primary), *result.systems])
        rivals = [system for system in best_first if system != result.baseline]
        rows = [(result.set_title(name), part) for name, part in result.columns.items()]
        panels = {}
        for system in rivals:
            gaps = [(name, part, system) for name, part in [*rows, (AVERAGE, result.average)]]
            panels[system] = panel(primary, system, result.baseline, gaps)
        has_room = result.groups and len(rivals) * (len(rows) + 3) <= MOST_ROWS
        if result.has_average and (len(rivals) <= _MOST_PANELS or has_room):
            yield from panels.values()
        else:
            averages = ((result.label_of(s), result.average, s) for s in rivals)
            dots = {}
            for system, system_panel in panels.items():
                spans = (span for name, span in system_panel.spans.items() if name != AVERAGE)
                dots[result.label_of(system)] = [span.middle for span in spans]
            yield replace(panel(primary, "", result.baseline, averages), dots=dots)
    elif len(example.systems) > 2:
        order = [example.systems[line.run].run_id for line in ranking_lines(example, primary)]
        # With `--layout one`, the figure uses the same baseline as the paper's table.
        has_baseline = result.settings.baseline or result.style.layout == "one"
        baseline = result.baseline if has_baseline else order[0]
        yield panel(
            primary,
            "",
            baseline,
            ((result.label_of(s), example, s) for s in order if s != baseline),
        )
    else:
        a, b = (system.run_id for system in as_shown(example).systems)
        for values in example.slices.values():
            named = {
                f"{value} ({part.n_scored(primary):,})": part
                for value, part in values.items()
                if not part.is_unreliable(primary.name)
            }
            named["All"] = example
            yield panel(primary, a, b, ((name, part, a) for name, part in named.items()))
        if not example.slices:
            for metric in heard(example, example.metrics):
                yield panel(metric, a, b, [(metric.title, example, a)])
