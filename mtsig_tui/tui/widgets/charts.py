"""The two pictures of the highlighted metric."""

from itertools import chain

import numpy as np
from textual.content import Content
from textual.widget import Widget

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.figures import format_delta, format_score
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.present.layout import Axis, Span
from mtsig_tui.present.ranking_tables import own_span
from mtsig_tui.stats.inference import resampled_deltas
from mtsig_tui.tui import plots, text

_SMALLEST_WIDTH = 12


class Chart(Widget):
    ALLOW_SELECT = False
    _subject: tuple[Comparison, MetricInfo] | None = None

    def show(self, comparison: Comparison, metric: MetricInfo | None) -> None:
        self._subject = (comparison, metric) if metric else None
        self.border_title = text.joined(self.caption(comparison, metric) if metric else "")
        self.refresh()

    def caption(self, comparison: Comparison, metric: MetricInfo) -> str:
        raise NotImplementedError

    def draw(
        self, comparison: Comparison, metric: MetricInfo, width: int, height: int
    ) -> list[Content]:
        raise NotImplementedError

    def render(self) -> Content:
        if self._subject is None or self.size.width < _SMALLEST_WIDTH:
            return Content()
        return text.stacked(self.draw(*self._subject, *self.size))


class Histogram(Chart):
    """Δ on each resample, over its interval."""

    def caption(self, comparison: Comparison, metric: MetricInfo) -> str:
        found = comparison.evidence.get(metric.name)
        count = f"{found.resampled.shape[1]:,}" if found else "the"
        whose = " of the test set" * comparison.has_repeats
        return f"Δ {metric.title} over {count} resamples{whose}"

    def draw(
        self, comparison: Comparison, metric: MetricInfo, width: int, height: int
    ) -> list[Content]:
        shown = wording.figures_of(comparison, metric)
        if (span := shown.span) is None:
            return [text.styled("This difference has no test.", text.MUTED)]
        deltas = np.empty(0)
        if found := comparison.evidence.get(metric.name):
            deltas = resampled_deltas(
                *(found.of_system(runs).resampled_mean for runs in comparison.rows)
            )
        marks = (span.lower, span.middle, span.upper)
        axis = Axis(deltas.min(initial=min(0, *marks)), deltas.max(initial=max(0, *marks)))
        colour = text.SIDES.get(shown.winner, "$secondary")
        colour = text.MUTED if comparison.provisional else colour

        bars = [text.styled("Saved files keep no resamples.", text.MUTED), Content()]
        if len(deltas):
            shares = np.broadcast_to(axis.share(deltas), deltas.shape)  # type: ignore[arg-type]
            counts = np.bincount(np.rint(shares * (width - 1)).astype(int), minlength=width)
            lower, zero, upper = (
                plots.position(axis, x, width) for x in (span.lower, 0, span.upper)
            )
            styles = [colour if lower <= x <= upper else text.FAINT for x in range(width)]
            bars = plots.histogram(counts.tolist(), styles, zero, max(height - 2, 1))
        decimals = comparison.decimals(metric)
        ticks = [(x, format_delta(x, decimals)) for x in (span.lower, span.upper, span.middle)]
        return [
            *bars,
            plots.interval_bar(span, axis, width, colour, against_zero=True),
            plots.tick_labels([(0, "0"), *ticks], axis, width),
        ]


class OwnIntervals(Chart):
    """Both runs' intervals on one axis."""

    def caption(self, comparison: Comparison, metric: MetricInfo) -> str:
        return f"Each run, {wording.confidence(comparison)}"

    def draw(
        self, comparison: Comparison, metric: MetricInfo, width: int, height: int
    ) -> list[Content]:
        spans = [span for run in (0, 1) if (span := own_span(comparison, metric, run))]
        if not spans:
            return [text.styled("This comparison has none.", text.MUTED)]
        repeats = [
            comparison.repeat_scores[metric.name][index] if run.repeats else ()
            for index, run in enumerate(comparison.runs)
        ]
        axis, lines = Axis.covering([*spans, *(Span(x, x, x) for x in chain(*repeats))]), []
        for run, (side, span) in enumerate(zip("AB", spans, strict=True)):
            colour = text.MUTED if comparison.provisional else text.SIDES[side]
            interval = wording.own_interval(comparison, metric, run)
            caption = text.joined(
                text.styled(
                    f"{side} {wording.own_score(comparison, metric, run)} ", f"bold {colour}"
                ),
                text.styled(interval, text.PROVISIONAL if comparison.provisional else ""),
            )
            lines += [caption, plots.interval_bar(span, axis, width, colour)]
            if repeats[run] and height >= 7:
                lines.append(plots.dots(repeats[run], axis, width, colour))
            elif repeats[run]:
                lines[-1] = plots.interval_bar(span, axis, width, colour, dots=repeats[run])
            elif height >= 7:
                lines.append(Content())
        ticks = [
            (x, format_score(x, comparison.decimals(metric))) for x in (axis.lower, axis.upper)
        ]
        return [*lines, plots.tick_labels(ticks, axis, width)]
