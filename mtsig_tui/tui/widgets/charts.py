"""The two pictures of the highlighted metric."""

from itertools import chain

import numpy as np
from textual.content import Content
from textual.widget import Widget

from mtsig_tui.figures import format_delta, format_score
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.present import wording
from mtsig_tui.present.layout import Axis, Span
from mtsig_tui.present.pair_tables import delta_span
from mtsig_tui.present.ranking_tables import own_span
from mtsig_tui.stats.inference import resampled_deltas
from mtsig_tui.tui import plots, text
from mtsig_tui.tui.study import Study

_SMALLEST_WIDTH = 12


class Chart(Widget):
    ALLOW_SELECT = False
    _subject: tuple[Study, MetricInfo] | None = None

    def show(self, study: Study, metric: MetricInfo | None) -> None:
        self._subject = (study, metric) if metric else None
        self.border_title = text.joined(self.caption(study, metric) if metric else "")
        self.refresh()

    def caption(self, study: Study, metric: MetricInfo) -> str:
        raise NotImplementedError

    def draw(self, study: Study, metric: MetricInfo, width: int, height: int) -> list[Content]:
        raise NotImplementedError

    def render(self) -> Content:
        if self._subject is None or self.size.width < _SMALLEST_WIDTH:
            return Content()
        return text.stacked(self.draw(*self._subject, *self.size))


class Histogram(Chart):
    """Δ on each resample, over its interval."""

    def caption(self, study: Study, metric: MetricInfo) -> str:
        scores = study.resampled.get(metric.name)
        count = "the" if scores is None else f"{scores.shape[1]:,}"
        whose = " of the test set" * study.comparison.has_repeats
        return f"Δ {metric.title} over {count} resamples{whose}"

    def draw(self, study: Study, metric: MetricInfo, width: int, height: int) -> list[Content]:
        comparison = study.comparison
        span, test = delta_span(comparison, metric), comparison.test(metric.name)
        if span is None or test is None:
            return [text.styled("This difference has no test.", text.MUTED)]
        scores = study.resampled.get(metric.name)
        deltas = np.empty(0) if scores is None else resampled_deltas(*scores)
        marks = (span.lower, span.middle, span.upper)
        axis = Axis(deltas.min(initial=min(0, *marks)), deltas.max(initial=max(0, *marks)))
        colour = text.SIDES.get(test.result.winner or "", "$secondary")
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

    def caption(self, study: Study, metric: MetricInfo) -> str:
        return f"Each run, {wording.confidence(study.comparison)}"

    def draw(self, study: Study, metric: MetricInfo, width: int, height: int) -> list[Content]:
        comparison = study.comparison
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
