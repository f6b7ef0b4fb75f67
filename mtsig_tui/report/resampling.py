"""What was resampled, and how: sentences for the methods section."""

from collections.abc import Iterator, Mapping

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.options.settings import RELIABLE_UNITS
from mtsig_tui.phrases import counted, listed


def units(result: Result) -> str:
    """Of a table, as the end of its heading; "" if only entries were resampled."""
    by_document = [name for name, part in result.test_sets.items() if part.resampled == "doc"]
    if not by_document:
        return ""
    if len(by_document) == len(result.test_sets):
        return ", documents resampled"
    return f", documents resampled on {listed(map(result.set_title, by_document))}"


def few_documents(result: Result) -> Iterator[str]:
    """Where there were too few to resample, the result cannot speak for other documents."""
    few = {name: part for name, part in result.test_sets.items() if _has_few_documents(part)}
    if any(few):
        yield (
            f"On {listed(map(result.set_title, few), 8)} there are under {RELIABLE_UNITS} "
            "documents, so entries were resampled, and the result is about those documents."
        )
    elif few:
        yield (
            f"The entries come from only {counted(result.only.n_documents, 'document')}, so "
            "entries were resampled, and the result is about those documents."
        )
    if any(
        part.resampled != whole.resampled
        for whole in result.test_sets.values()
        for part in _slices(whole).values()
    ):
        yield (
            f"A slice is resampled by document if it has {RELIABLE_UNITS} or more; otherwise by "
            "entry, and its result is about those documents."
        )


def halves(result: Result) -> str:
    """A sentence on where halves were used; or ""."""
    places = []
    for metric in result.metrics:
        sets = [name for name, part in result.test_sets.items() if _uses_halves(part, metric)]
        slices = [
            value
            for whole in result.test_sets.values()
            for value, part in _slices(whole).items()
            if _uses_halves(part, metric)
        ]
        if len(sets) == len(result.test_sets):
            places.append(metric.title)
        elif sets:
            places.append(f"{metric.title} on {listed(map(result.set_title, sets))}")
        elif slices:
            places.append(f"{metric.title} on {listed(dict.fromkeys(slices))}")
    if not places:
        return ""
    nouns = {part.resampled: part.unit for part in result.test_sets.values()}
    few = " or ".join(
        counted(result.settings.halves_below(unit), noun) for unit, noun in nouns.items()
    )
    where = "a score rests on"
    if len(result.systems) > 1:
        where = "two systems differ on"
    return (
        f"Where {where} under {few}, each resample is a random half of them (Hartigan, 1969): "
        f"on {listed(places, 6, '; ')}."
    )


def _has_few_documents(part: Comparison) -> bool:
    settings = part.settings
    was_left_to_us = settings.resample_by == "auto" and not settings.method.matches_published
    return bool(was_left_to_us and part.intervals and 1 < part.n_documents < RELIABLE_UNITS)


def _slices(whole: Comparison) -> Mapping[str, Comparison]:
    return {value: part for parts in whole.slices.values() for value, part in parts.items()}


def _uses_halves(part: Comparison, metric: MetricInfo) -> bool:
    if metric.name not in part.intervals:
        return False
    if part.n_units(metric.name) < part.settings.halves_below(part.resampled):
        return not all(system.repeats for system in part.systems)
    tests = (part.tests_between(*pair).get(metric.name) for pair in part.shown_pairs)
    return any(test.halves and not test.identical for test in tests if test)
