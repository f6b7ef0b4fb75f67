"""What was resampled, and how: sentences for the methods section."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import FAULT_RATE
from mtsig_tui.options.settings import FEWEST_DOCUMENTS
from mtsig_tui.phrases import counted, listed


def units(result: Analysis) -> str:
    """Return a phrase for a table's heading, such as ", documents resampled".

    Return "" if only entries were resampled.
    """
    test_sets = defaultdict(list)
    for name, part in result.test_sets.items():
        if part.resampled != "entry":
            test_sets[part.unit].append(result.set_title(name))
    phrases = []
    for noun, names in test_sets.items():
        where = f" on {listed(names)}" if len(names) < len(result.test_sets) else ""
        phrases.append(f", {noun}s resampled{where}")
    return "".join(phrases)


def about_the_units(result: Analysis) -> Iterator[str]:
    """Yield sentences that explain passages, and that say where the resampled unit differs."""
    wholes = [part for part in result.test_sets.values() if part.intervals]
    slices = [(whole, part) for whole in wholes for part in _slices(whole).values()]
    every_part = wholes + [part for _, part in slices]
    if any(part.resampled == "passage" for part in every_part):
        yield (
            "A passage is a run of neighbouring entries. Passages were resampled in place of "
            "documents (a cluster bootstrap), because neighbouring entries are not independent."
        )
    if any(part.resampled != whole.resampled for whole, part in slices):
        yield (
            f"A slice is resampled by document if it has {FEWEST_DOCUMENTS} or more, by passage if "
            "it is running text of 100 entries or more, and otherwise by entry."
        )
    if any(_has_faults_by_entry(part) for part in wholes):
        yield "Where the candidate broke a batch of outputs, the faults were resampled by entry."


def _has_faults_by_entry(part: Comparison) -> bool:
    faults = part.by_metric.get(FAULT_RATE)
    return bool(
        part.gate and part.resampled != "entry" and faults and faults.n_units == faults.n_entries
    )


def halves(result: Analysis) -> str:
    """Return sentences on where resamples were random halves of the data, or "" if none were."""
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
        f"Where {where} under {few}, each resample is a random half of those units, because the "
        "usual bootstrap is too confident on so few (Hartigan, 1969). This applies to "
        f"{listed(places, 6, '; ')}."
    )


def _slices(whole: Comparison) -> Mapping[str, Comparison]:
    return {value: part for parts in whole.slices.values() for value, part in parts.items()}


def _uses_halves(part: Comparison, metric: MetricInfo) -> bool:
    if metric.name not in part.intervals:
        return False
    if part.n_units(metric.name) < part.settings.halves_below(part.resampled):
        return not all(system.repeats for system in part.systems)
    tests = (part.tests_between(*pair).get(metric.name) for pair in part.shown_pairs)
    return any(test.halves and not test.identical for test in tests if test)
