"""A table's average over its test sets, and the warnings about it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mtsig_tui.analysis.agreement import DISAGREE, disagreement
from mtsig_tui.analysis.paired import paired_tests, with_scores
from mtsig_tui.analysis.progress import Steps
from mtsig_tui.analysis.result import Comparison, Repeat, Result, ResultWarning, System
from mtsig_tui.analysis.result_warnings import borderline, document_check
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.analysis.test import starred_p_values
from mtsig_tui.data.model import Texts
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import listed
from mtsig_tui.stats.inference import BootstrapDistribution
from mtsig_tui.stats.resampling import randomised_p_values


def review(table: Result, unaligned: Sequence[Sequence[str]]) -> Iterator[ResultWarning]:
    """`unaligned` holds sets of one size that pairing has left with different entries."""
    yield from _missing_cells(table)
    yield from _not_averaged(table)
    if unaligned:
        yield ResultWarning(
            "sets_unaligned",
            f"{listed(unaligned[0])} are of one size, but pairing has left them different entries. "
            "If they translate the same sources, the average's interval is too narrow: complete "
            "the runs.",
        )
    yield from disagreement(*(part for part in table.parts if part.baseline is not None))
    by_code: dict[str, dict[str, str]] = defaultdict(dict)
    major: set[str] = set()
    average = {"the average": table.average} if table.average else {}
    for name, part in {**average, **table.test_sets}.items():
        # Among so many cells, only those of the primary metric are worth this warning.
        warnings = [
            warning for warning in part.warnings if warning.code not in ("borderline", DISAGREE)
        ]
        if part.baseline is not None:
            warnings += borderline(part, only=table.primary.name)
        for warning in warnings:
            by_code[warning.code][name] = warning.message
            major |= set() if warning.minor else {warning.code}
    for code, messages in by_code.items():
        yield ResultWarning(code, _once(messages, list(table.test_sets)), code not in major)


def after_rebasing(table: Result) -> Result:
    """Without the runs, the checks on single pairs cannot be made again for a new baseline."""
    stale = ("borderline", "fragile", "documents_matter", "missing_cells", "not_checked", DISAGREE)
    unchecked = ResultWarning(
        "not_checked",
        "The baseline was changed in a saved table, so its stars were not checked for fragility or "
        "against documents. Make the table again from its runs before you report them.",
    )
    table = table.with_parts(
        lambda part: replace(part, warnings=tuple(n for n in part.warnings if n.code not in stale))
    )
    fresh = [warning for warning in review(table, ()) if warning.code in stale]
    return replace(
        table, warnings=(unchecked, *fresh, *(n for n in table.warnings if n.code not in stale))
    )


def _once(messages: Mapping[str, str], every_set: Sequence[str]) -> str:
    first = next(iter(messages.values()))
    same = [name for name, message in messages.items() if message == first]
    others = listed((name for name in messages if name not in same), most=8)
    where = "every test set" if same == every_set and len(same) > 1 else listed(same, most=8)
    return f"On {where}: {first}" + (
        f" Similar, with other details, on {others}." if others else ""
    )


def _missing_cells(table: Result) -> Iterator[ResultWarning]:
    lacking = {
        system: sets
        for system in table.systems
        if (sets := [n for n, part in table.test_sets.items() if part.position(system) is None])
    }
    if not lacking:
        return
    cases = listed(
        (f"{system} lacks {listed(sets, 2)}" for system, sets in lacking.items()), 3, "; "
    )
    if len(lacking) > 3:
        cases = f"{listed(lacking, most=40)} lack some"
    remedy = "Add the runs, or leave out those test sets."
    if len(lacking) == len(table.systems):
        remedy += " If some of these are one system, name it with {system} in a pattern."
    if table.baseline in lacking:
        remedy += f" No average is tested until {table.baseline}, the --baseline, has them all."
    yield ResultWarning(
        "missing_cells", f"Only a system with every test set has an average: {cases}. {remedy}"
    )


def _not_averaged(table: Result) -> Iterator[ResultWarning]:
    anywhere = {m.name: m.title for part in table.test_sets.values() for m in part.metrics}
    if partial_metrics := listed(anywhere[name] for name in anywhere if not table.metric(name)):
        yield ResultWarning(
            "not_averaged",
            f"Left out of the table: {partial_metrics}. A metric must be on every test set, and "
            "point the same way on each; choose those sets with --set.",
        )


# The average over test sets: its resample i is the mean of each set's resample i.
#
# Sets of one size thus share their rows, as translations of the same sources must.


class Tabulation:
    """Builds a table a test set at a time. It keeps running sums, and no set's own resamples."""

    def __init__(
        self, settings: Settings, systems: Texts, test_sets: Sequence[str], averaged: Sequence[str]
    ) -> None:
        """The `averaged` systems are on every test set."""
        self.so_far = Result(settings, systems, {}, pending=tuple(test_sets))
        self._averaged = averaged
        self._sums: dict[str, BootstrapDistribution] = {}
        self._by_document: list[
            BootstrapDistribution
        ] = []  # Their sum, if every set so far has had one.
        self._sets_by_size: dict[int, dict[int, str]] = defaultdict(dict)

    def add(self, name: str, part: Comparison, ids: Texts) -> None:
        if rows := [row for system in self._positions(part) for row in part.rows[system]]:
            found = {metric: evidence.of_runs(rows) for metric, evidence in part.evidence.items()}
            documents = [part.by_document.of_runs(rows)] if part.by_document else []
            if self.so_far.test_sets:
                found = {m: _sum(self._sums[m], found[m]) for m in found.keys() & self._sums.keys()}
                documents = list(map(_sum, self._by_document, documents))
            self._sums, self._by_document = found, documents
        sizes = [run.n_entries for run in part.systems]
        self._sets_by_size[max(sizes)].setdefault(0 if {*sizes} == {len(ids)} else hash(ids), name)
        self.so_far = _with_set(self.so_far, name, replace(part, evidence={}, by_document=None))

    def conclude(self) -> Steps[Result]:
        if not self.so_far.metrics:
            raise InputError(
                "no metric that can be tested is on every test set and points the same way on "
                "each; are some scores stored negated?"
            )
        primary = self.so_far.primary.name
        average = (yield from self._average(primary)) if self._averaged else None
        sets = {n: replace(p, primary_name=primary) for n, p in self.so_far.test_sets.items()}
        table = replace(self.so_far, test_sets=sets, average=average)
        unaligned = [
            list(found.values()) for found in self._sets_by_size.values() if len(found) > 1
        ]
        return replace(table, warnings=tuple(review(table, unaligned)))

    def _average(self, primary: str) -> Steps[Comparison]:
        average, parts = self._untested_average(primary), self.so_far.test_sets.values()
        if not average.settings.significance:
            return average
        evidence = {m.name: _divided(self._sums[m.name], len(parts)) for m in average.metrics}
        if len(parts) == 1:  # Its average is itself.
            [only] = parts
            average = replace(
                average, intervals=only.intervals, tests=only.tests, evidence=evidence
            )
        else:
            average = yield from paired_tests(average, evidence)
        if average.baseline is None:
            return average
        warnings = list(borderline(average))
        for total in self._by_document if all(p.primary.name == primary for p in parts) else ():
            p_values = starred_p_values(average, _divided(total, len(parts)))
            warnings += document_check(average, p_values)
        return replace(average, warnings=tuple(warnings))

    def _positions(self, part: Comparison) -> list[int]:
        ids = [run.run_id for run in part.systems]
        return [ids.index(system) for system in self._averaged]

    def _untested_average(self, primary: str) -> Comparison:
        table, parts = self.so_far, list(self.so_far.test_sets.values())
        names, n_entries = [m.name for m in table.metrics], sum(part.n_entries for part in parts)
        runs = tuple(
            System(
                run.run_id, run.label, n_entries, None, tuple(Repeat(r.label) for r in run.repeats)
            )
            for run in map(parts[0].systems.__getitem__, self._positions(parts[0]))
        )
        frame = Comparison(
            replace(
                table.settings,
                baseline=table.baseline if table.baseline in self._averaged else None,
            ),
            runs,
            n_entries,
            n_documents=sum(part.n_documents for part in parts),
            metrics=table.metrics,
            primary_name=primary,
            scored_units={name: sum(part.scored_units[name] for part in parts) for name in names},
            scored_entries={
                name: sum(part.scored_entries[name] for part in parts) for name in names
            },
            versions=parts[0].versions,
        )
        means = {
            name: np.mean([self._scores(part, name) for part in parts], axis=0) for name in names
        }
        return with_scores(frame, means)

    def _scores(self, part: Comparison, metric: str) -> list[float]:
        """One for each repeat of each averaged system."""
        by_system = part.repeat_scores.get(metric) or [(score,) for score in part.scores[metric]]
        return [score for system in self._positions(part) for score in by_system[system]]


def _with_set(table: Result, name: str, part: Comparison) -> Result:
    metrics = [
        replace(
            metric,
            signature=metric.signature if metric.signature == theirs.signature else "",
            is_rate=metric.is_rate and theirs.is_rate,
            tokens=theirs.tokens + metric.tokens * bool(table.test_sets),
            is_withheld=metric.is_withheld or theirs.is_withheld,
        )
        for metric in (table.metrics if table.test_sets else part.metrics)
        if (theirs := part.metric(metric.name)) and theirs.direction == metric.direction
    ]
    return replace(
        table,
        settings=replace(table.settings, metrics=part.settings.metrics, by=part.settings.by),
        test_sets={**table.test_sets, name: part},
        metrics=tuple(metrics),
        primary_name=table.primary_name or part.primary_name,
        pending=table.pending[1:],
    )


def _sum(one: BootstrapDistribution, other: BootstrapDistribution) -> BootstrapDistribution:
    return BootstrapDistribution(
        one.observed + other.observed,
        one.resampled + other.resampled,
        one.identical & other.identical,
        trials={pair: deltas + other.trials[pair] for pair, deltas in one.trials.items()},
    )


def _divided(total: BootstrapDistribution, count: int) -> BootstrapDistribution:
    observed = total.observed / count
    randomised = {
        (a, b): float(randomised_p_values(observed[[a]] - observed[[b]], deltas[None] / count)[0])
        for (a, b), deltas in total.trials.items()
    }
    return BootstrapDistribution(observed, total.resampled / count, total.identical, randomised)
