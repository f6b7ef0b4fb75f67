"""Applying the user's choice of names, digits and order to a result."""

from collections.abc import Sequence

from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.errors import InputError
from mtsig_tui.format import NO_VALUE, format_range
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import resolve_name
from mtsig_tui.options.showing import Style
from mtsig_tui.phrases import natural_order, require_known
from mtsig_tui.records import replace
from mtsig_tui.report.set_tables import AVERAGE


def require_fit(result: Analysis, style: Style) -> None:
    """Raise InputError if the style does not fit the result.

    A name that matches nothing is refused as a typing error. So are a renaming that merges two
    names or splits a curve, and transposing a result that is not a table.
    """
    metrics = list({m.name: m for part in result.parts for m in part.metrics}.values())
    labels: list[str] = []
    for part in result.parts:
        for system in part.systems:
            labels += [system.label, system.run_id, system.family]
    titles = [metric.title for metric in metrics]
    renamable = [*labels, *result.test_sets, *result.groups, *result.set_titles.values(), *titles]
    checks = (("rename", style.rename, renamable), ("digits", style.digits, titles))
    for flag, given, known in checks:
        for name in given:
            if name and not any(_is_called(metric, name) for metric in metrics):
                require_known(
                    name,
                    list(filter(None, dict.fromkeys(known))),
                    Message("name in ", Option(flag), ":"),
                )
    if style.transpose and result.shape is not Shape.TABLE:
        raise InputError(
            Option("transpose"), " is for a table of test sets, which `mtsig table` makes"
        )
    before = _names(result)
    after = _names(styled(result, style))
    for noun, names in after.items():
        if len(names) < len(before[noun]):
            raise InputError(
                Option("rename"), f" gives two {noun} the same name. Choose different names"
            )
    has_steps = any(part.has_steps for part in result.parts)
    if has_steps and len(after["curves"]) > len(before["curves"]):
        raise InputError(
            Option("rename"),
            " would separate one checkpoint from its curve. Rename the whole system instead",
        )


def _names(result: Analysis) -> dict[str, set[str]]:
    return {
        "systems": set(map(result.label_of, result.systems)),
        "test sets": {AVERAGE, *map(result.set_title, [*result.test_sets, *result.groups])},
        "metrics": {metric.title for part in result.parts for metric in part.metrics},
        "curves": {system.family for part in result.parts for system in part.systems},
    }


def styled(result: Analysis, style: Style) -> Analysis:
    """Return the result with the style's names, digits and order applied.

    Ids are not changed. In a table, a metric has the same digits on every test set.
    """
    is_a_ranking = len(result.systems) > 2 and not result.is_baseline_named
    if is_a_ranking and result.metrics and result.primary.is_human and style.sort == "given":
        style = replace(style, sort="score")
    metrics = {metric.name: metric for part in result.parts for metric in part.metrics}
    titles = {name: _title_of(metric, style) for name, metric in metrics.items()}
    digits = {name: _digits_of(metric, result, style) for name, metric in metrics.items()}

    def with_style(infos: Sequence[MetricInfo]) -> tuple[MetricInfo, ...]:
        return tuple(replace(m, shown_as=titles[m.name], digits=digits[m.name]) for m in infos)

    def renamed(part: Comparison) -> Comparison:
        systems = tuple(replace(system, label=_label_of(system, style)) for system in part.systems)
        metrics = zip(part.results, with_style(part.metrics), strict=True)
        results = tuple(replace(each, info=info) for each, info in metrics)
        return replace(part, systems=systems, results=results)

    result = replace(
        result.with_parts(renamed),
        metrics=with_style(result.metrics),
        style=style,
        set_titles=_set_titles(result, style),
    )
    if not (result.shape is Shape.TABLE and result.metrics):
        return result
    return replace(
        result,
        systems=tuple(systems_in_order(result)),
        is_transposed=result.is_transposed or style.transpose,
    )


def _title_of(metric: MetricInfo, style: Style) -> str:
    for old, new in style.rename.items():
        if _is_called(metric, old):
            return new
    return metric.shown_as


def _digits_of(metric: MetricInfo, result: Analysis, style: Style) -> int | None:
    for name, digits in style.digits.items():
        if _is_called(metric, name):
            return digits
    if "" in style.digits or result.shape is not Shape.TABLE:
        return style.digits.get("")
    decimals = []
    for part in result.parts:
        info = part.metric(metric.name)
        if info:
            decimals.append(part.decimals(info))
    return max(decimals)


def _label_of(system: System, style: Style) -> str:
    if label := style.rename.get(system.run_id) or style.rename.get(system.label):
        return label
    step = system.label.removeprefix(system.family)
    return style.rename.get(system.family, system.family) + step


def _set_titles(result: Analysis, style: Style) -> dict[str, str]:
    titles = {}
    for name in (*result.test_sets, *result.pending, *result.groups):
        before = result.set_title(name)
        title = style.rename.get(name) or style.rename.get(before, before)
        if title != name:
            titles[name] = title
    return titles


def _is_called(metric: MetricInfo, name: str) -> bool:
    return name == metric.title or bool(resolve_name(name, [metric.name]))


def systems_in_order(result: Analysis) -> list[str]:
    order = list(result.systems)
    if result.style.sort == "name":
        order.sort(key=lambda system: natural_order(result.label_of(system).casefold()))
    elif result.style.sort == "score":
        places = list(rank_ranges(result, result.primary))
        order.sort(key=lambda system: places.index(system) if system in places else len(places))
    return order


def rank_ranges(result: Analysis, metric: MetricInfo) -> dict[str, str]:
    """Return each system's range of ranks as text, keyed by run id, best first.

    A table's systems are ranked on the average.
    """
    part = result.overall
    if not part:
        return {}
    ranges = {}
    for standing in rank(part, metric):
        run_id = part.systems[standing.run].run_id
        if part.is_tested:
            ranges[run_id] = format_range(standing.rank_best, standing.rank_worst)
        else:
            ranges[run_id] = NO_VALUE
    return ranges
