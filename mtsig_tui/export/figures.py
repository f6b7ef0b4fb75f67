"""Figures for a column of a paper. This is the only module that imports matplotlib."""

import io
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Any, cast

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import EngFormatter, MaxNLocator

from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.errors import InputError
from mtsig_tui.format import format_delta
from mtsig_tui.messages import Option
from mtsig_tui.phrases import quoted
from mtsig_tui.report import no_verdict, verdicts, wording
from mtsig_tui.report.curves import band
from mtsig_tui.report.gap_panels import MOST_ROWS, Panel, gap_panels
from mtsig_tui.report.layout import Axis, Span, without_outliers
from mtsig_tui.report.one_system import named_parts
from mtsig_tui.report.safety import shortened, visible
from mtsig_tui.report.set_tables import AVERAGE

_COLUMN, _PAGE, _ROW = 3.03, 6.3, 0.155  # In inches, as in ACL's style.
_TALLEST = 8.6
_LONGEST_NAME = 20
_LONGEST_LINE = 46
_MOST_METRICS = 12
_ROWS_FOR_MANY = 11  # The height of a panel whose rows are too many to name.
_SUMMARIES = (AVERAGE, "All")
_MOST_IN_A_COLUMN = 12
_FONT = "DejaVu Sans"  # It comes with matplotlib, so every machine draws the same figure.
# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
_FILLS = {verdicts.WIN: "#0072B2", verdicts.LOSS: "#F6C9A0", verdicts.UNSETTLED: "#FFFFFF"}
_STYLE = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "mtsig",
    "savefig.dpi": 300,
}
_NO_DATES = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def render(result: Analysis, suffix: str) -> bytes:
    data = io.BytesIO()
    with mpl.rc_context(_style(result)):
        plot(result, result.style.figure).savefig(data, format=suffix, metadata=_NO_DATES[suffix])
    return data.getvalue()


def plot(result: Analysis, kind: str | None, ax: Axes | None = None) -> Figure:
    part = result.overall
    is_tested = result.example.is_tested
    kinds: dict[str, tuple[object, Callable[[Analysis, Axes | None], Axes]]] = {
        "curve": (part and part.curves(result.primary), _curve),
        "gaps": (is_tested, _gaps),
        "scores": (len(result.systems) == 1 and result.example.intervals, _scores),
        "matrix": (is_tested and part and len(part.systems) > 2, _matrix),
    }
    fitting = [name for name, (fits, _) in kinds.items() if fits]
    if not fitting:
        raise InputError("this result has no tests, so it has no figure. Export a table instead")
    kind = kind or fitting[0]
    if kind not in fitting:
        raise InputError(
            Option("figure", kind),
            f" cannot be drawn for this result. Choose {' or '.join(fitting)} instead",
        )
    withheld = no_verdict.on_result(result, [result.primary])
    if withheld and not _has_a_verdict(result, kind):
        raise InputError(f"there is nothing to draw. {withheld}")
    _, draw = kinds[kind]
    with mpl.rc_context(_style(result)):
        return cast("Figure", draw(result, ax).figure)


def _has_a_verdict(result: Analysis, kind: str) -> bool:
    part = result.overall or result.example
    metric = result.primary
    if kind == "curve":
        return any(curve.best is not None for curve in part.curves(metric))
    if kind == "matrix":
        return bool(part.contenders(metric.name))
    return any(panel.spans for panel in gap_panels(result))


def _style(result: Analysis) -> Any:
    names = [*map(result.label_of, result.systems), *map(result.set_title, result.columns)]
    names += [
        *(m.title for m in result.metrics),
        *(v for values in result.example.slices.values() for v in values),
    ]
    defaults = {
        k: v for k, v in mpl.rcParamsDefault.items() if not k.startswith(("backend", "interactive"))
    }
    return defaults | _STYLE | {"font.family": _fonts_for(visible("".join(names)))}


def _fonts_for(text: str) -> list[str]:
    """Return the names of installed fonts that together have every character of the text.

    matplotlib's default font lacks some scripts, such as Chinese. Raise InputError if no font has
    one of the characters.
    """
    fonts = list[str]()
    lacking = set(map(ord, text))
    installed = sorted(
        font_manager.fontManager.ttflist,
        key=lambda f: (f.name != _FONT, "Sans" not in f.name, f.name),
    )
    for font in installed:
        is_usable = lacking and font.style == "normal" and "Last Resort" not in font.name
        if not is_usable:
            continue
        found = lacking & font_manager.get_font(font.fname).get_charmap().keys()
        if found:
            fonts.append(font.name)
            lacking = lacking - found
    if lacking:
        raise InputError(
            f"no installed font has {quoted(''.join(map(chr, sorted(lacking))))}; install "
            "one, or use ",
            Option("rename"),
        )
    return list(dict.fromkeys([_FONT, *fonts]))


def _text(text: str, width: int = _LONGEST_LINE) -> str:
    """Return the text wrapped to `width`, with `$` escaped so that it starts no formula."""
    lines = (textwrap.fill(visible(line), width) for line in text.split("\n"))
    return re.sub(r"\$", r"\\$", "\n".join(lines))


def _names(names: Iterable[str]) -> list[str]:
    return list(map(_text, shortened(list(names), _LONGEST_NAME)))


def _new_axes(width: float, heights: Sequence[float], spare: float) -> list[Axes]:
    figure = Figure((width, sum(heights) + spare), layout="constrained")
    return list(figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])


def _gaps(result: Analysis, ax: Axes | None) -> Axes:
    """Draw a forest plot of the gaps, and return its first axes.

    Each metric has a separate axis, and their zeros line up. If `ax` is given, only the first panel
    is drawn.
    """
    most_panels = 1 if ax else _MOST_METRICS
    panels = [panel for panel in gap_panels(result) if panel.spans][:most_panels]
    if not panels:
        raise InputError(
            "there is no gap to draw, because no system has a run on every test set that the "
            "baseline has. Choose fewer test sets"
        )
    is_by_metric = len({panel.metric.name for panel in panels}) > 1
    room = MOST_ROWS // len(panels) - 1
    is_crowded = sum(len(panel.rows) + 1 for panel in panels) > MOST_ROWS and not is_by_metric
    n_rows = [len(panel.rows) for panel in panels]
    if is_crowded:
        n_rows = [min(n, room, _ROWS_FOR_MANY) for n in n_rows]
    heights = [_ROW * (n + 0.6) for n in n_rows]
    spare = 0.25 + 0.42 * len(panels) if is_by_metric else 0.55 + 0.25 * len(panels)
    axes = [ax] if ax else _new_axes(_COLUMN, heights, min(spare, _TALLEST - sum(heights)))
    for panel_ax, panel, height in zip(axes, panels, n_rows, strict=True):
        _draw_rows(panel_ax, panel, height)
        panel_ax.axvline(0, color="0.35", linewidth=0.6, zorder=0)
        a, b = shortened([panel.sides[0] or "system", panel.sides[1]], _LONGEST_NAME)
        side = "right" if panel.metric.sign > 0 else "left"
        word = wording.better(panel.metric)
        if is_by_metric:
            ends = (abs(end) for span in panel.spans.values() for end in (span.lower, span.upper))
            reach = 1.1 * max(ends) or 1
            panel_ax.set_xlim(-reach, reach)
            panel_ax.set_xlabel(_text(f"{side} of 0: {a} {word}", 34))
            axes[0].set_title(_text(f"Δ: {a} − {b}", 34))
            continue
        if len({each.sides for each in panels}) > 1:
            panel_ax.set_title(_text(a), loc="left", pad=2)
            a = "system"
        if panel_ax is not axes[0]:
            panel_ax.sharex(axes[0])
        if panel_ax is axes[-1]:
            way = f"{side} of 0: {word}" if a == "system" else f"{side} of 0: {a} {word}"
            if panel.dots:
                way += f"\ndot: average; ticks: {'groups' if result.groups else 'test sets'}"
            panel_ax.set_xlabel(_text(f"Δ {panel.metric.title}: {a} − {b}\n{way}", 34))
        else:
            panel_ax.tick_params(labelbottom=False)
    axes[0].autoscale(not is_by_metric, axis="x")
    if len(panels) == 1 and not panels[0].sides[0]:  # The panel's rows are systems.
        _leave_outliers_off_the_axis(axes[0], panels[0], n_rows[0])
    return axes[0]


def _leave_outliers_off_the_axis(ax: Axes, panel: Panel, height: int) -> None:
    """Fit the axis to most of the systems, and give each far-off one an arrow with its gap."""
    near = without_outliers(list(panel.spans.values()))
    if len(near) == len(panel.spans):
        return
    axis = Axis.covering([*near, Span(0, 0, 0)])
    margin = 0.06 * (axis.upper - axis.lower)
    ax.set_xlim(axis.lower - margin, axis.upper + margin)
    for name, y in _places_of_rows(panel, height).items():
        if (span := panel.rows[name]) and span not in near:
            is_left = span.middle < axis.lower
            gap = format_delta(span.middle, 1).replace("-", "−")
            label, side = (f"← {gap}", "left") if is_left else (f"{gap} →", "right")
            place = ax.get_yaxis_transform()
            ax.text(
                float(not is_left),
                y,
                label,
                transform=place,
                ha=side,
                va="center",
                color=_COLOURS[0],
            )


def _places_of_rows(panel: Panel, height: int) -> dict[str, float]:
    """Return each row's y position. More rows than `height` are sorted by gap and squeezed."""
    if len(panel.rows) <= height:
        return {name: float(y) for y, name in enumerate(panel.rows)}
    spans = panel.spans
    summaries = [name for name in panel.rows if name in _SUMMARIES]
    others = [name for name in panel.rows if name not in summaries]
    others.sort(key=lambda name: -spans[name].middle if name in spans else math.inf)
    last = height - 1 - len(summaries)
    places = {name: last * n / (len(others) - 1) for n, name in enumerate(others)}
    return places | dict.fromkeys(summaries, height - 1)


def _draw_rows(ax: Axes, panel: Panel, height: int) -> None:
    """Draw each row's interval. Of more rows than `height`, only the first and last are named."""
    places = _places_of_rows(panel, height)
    named = list(places)
    if len(places) > height:
        summaries = [name for name in places if name in _SUMMARIES]
        others = [name for name in places if name not in summaries]
        named = [others[0], others[-1], *summaries]
        ax.set_ylabel(f"{len(others):,}, by gap", labelpad=-18)
    for name, y in places.items():
        span = panel.rows[name]
        if span is None:
            place = ax.get_yaxis_transform()
            ax.text(0.5, y, "no verdict", transform=place, ha="center", va="center", color="0.35")
            continue
        size = 1.0 if name in named else 0.45
        if dots := panel.dots.get(name):
            ax.scatter(dots, [y] * len(dots), s=9, c="0.7", marker="|", linewidths=0.4)
        ax.plot([span.lower, span.upper], [y, y], color=_COLOURS[0], linewidth=1.2 * size**2)
        ax.plot(
            span.middle,
            y,
            "D" if name in _SUMMARIES else "o",
            color=_COLOURS[0],
            markerfacecolor=_COLOURS[0] if span.significant else "white",
            markersize=3.6 * size,
            markeredgewidth=0.8 * size**2,
        )
    ax.set_yticks([places[name] for name in named], _names(named))
    ax.set_ylim(height - 0.3, -0.7)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color="0.92", linewidth=0.5)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _scores(result: Analysis, ax: Axes | None) -> Axes:
    """Draw one system's score and interval on each test set, and return the axes."""
    metric = result.primary
    spans = {name: band(part, metric, 0) for name, part in named_parts(result).items()}
    height = min(len(spans), MOST_ROWS)
    ax = ax or _new_axes(_COLUMN, [_ROW * (height + 0.6)], 0.55)[0]
    _draw_rows(ax, Panel(metric, ("", ""), dict(spans)), height)
    ax.set_xlabel(_text(f"{metric.title} of {result.label_of(result.systems[0])}", 34))
    return ax


def _matrix(result: Analysis, ax: Axes | None) -> Axes:
    part = result.overall or result.example
    metric = result.primary
    order = [standing.run for standing in rank(part, metric)]
    width = _COLUMN if len(order) <= _MOST_IN_A_COLUMN else _PAGE
    ax = ax or _new_axes(width, [min(width - 1.3, 0.26 * len(order))], 0.75)[0]
    for y, system in enumerate(order):
        for x, other in enumerate(order):
            sign = verdicts.matchup(part, metric, system, other)
            ax.add_artist(
                Rectangle(
                    (x - 0.5, y - 0.5),
                    1,
                    1,
                    facecolor=_FILLS.get(sign, "0.9"),
                    edgecolor="0.8",
                    linewidth=0.3,
                    in_layout=False,
                )
            )
            if sign in (verdicts.WIN, verdicts.LOSS):
                colour = "white" if sign == verdicts.WIN else "black"
                ax.text(
                    x, y, sign, ha="center", va="center_baseline", color=colour, in_layout=False
                )
    numbers = [str(place + 1) for place in range(len(order))]
    names = _names(part.systems[system].label for system in order)
    ax.set_xticks(range(len(order)), numbers, fontsize=6)
    ax.set_yticks(range(len(order)), list(map("{}  {}".format, names, numbers)))
    ax.set(xlim=(-0.5, len(order) - 0.5), ylim=(len(order) - 0.5, -0.5))
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    keys = [Patch(facecolor=fill, edgecolor="0.6", linewidth=0.4) for fill in _FILLS.values()]
    ax.legend(
        keys,
        [f"+ {wording.better(metric)}", f"− {wording.worse(metric)}", "not significant"],
        title=_text(f"Row against column, on {metric.title}", 30),
        ncols=3,
        loc="upper right",
        bbox_to_anchor=(1, 0),
        frameon=False,
        handlelength=1,
        columnspacing=0.8,
        handletextpad=0.4,
        borderpad=0,
    )
    return ax


def _curve(result: Analysis, ax: Axes | None) -> Axes:
    part = result.overall or result.example
    metric = result.primary
    curves = part.curves(metric)
    without_steps = [n for n, system in enumerate(part.systems) if system.step is None]
    legend_rows = (len(curves) + len(without_steps) + 1) // 2
    ax = ax or _new_axes(_COLUMN, [1.7], 0.45 + 0.13 * legend_rows)[0]
    looks = zip(cycle(_COLOURS), cycle(("-", "--", "-.", ":")), cycle("os^vD"), strict=False)
    lines = []
    for curve, (colour, dashes, shape) in zip(curves, looks, strict=False):
        steps = list(curve.steps.values())
        spans = [band(part, metric, system) for system in curve.steps]
        ax.fill_between(
            steps,
            [s.lower for s in spans],
            [s.upper for s in spans],
            color=colour,
            alpha=0.16,
            linewidth=0,
        )
        lines += ax.plot(
            steps,
            [s.middle for s in spans],
            linestyle=dashes,
            marker=shape,
            color=colour,
            linewidth=1,
            markersize=2.2,
        )
        if curve.best is None:
            continue
        best = curve.steps[curve.best], part.scores[metric.name][curve.best]
        ax.plot(
            *best, "*", color=colour, markersize=10, markeredgecolor="white", markeredgewidth=0.4
        )
    lines += [
        ax.axhline(part.scores[metric.name][system], color=colour, linestyle=dashes, linewidth=0.8)
        for system, (colour, dashes, _) in zip(without_steps, looks, strict=False)
    ]
    labels = [curve.name for curve in curves]
    labels += [part.systems[system].label for system in without_steps]
    names = _names(labels)
    # A name that starts with `_` would be hidden.
    ax.legend(
        lines,
        [f" {name}" for name in names],
        ncols=2 if max(map(len, names)) < 15 else 1,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        handletextpad=0.2,
        borderpad=0,
    )
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.set_xlabel(f"Step (★ best; band: {wording.confidence(part)})")
    title = f"{AVERAGE} {metric.title}" if len(result.test_sets) > 1 else metric.title
    ax.set_ylabel(_text(f"{title} ({wording.direction(metric)})", 30))
    return ax
