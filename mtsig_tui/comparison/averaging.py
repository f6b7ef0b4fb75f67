"""The average over test sets: its resample i is the mean of each set's resample i.

Sets of one size thus share their rows, as translations of the same sources must.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from mtsig_tui.comparison import result_notices
from mtsig_tui.comparison.documents import starred_p_values
from mtsig_tui.comparison.evidence import Evidence
from mtsig_tui.comparison.judging import judge, with_scores
from mtsig_tui.comparison.progress import Steps, Tested
from mtsig_tui.comparison.result import Comparison, Repeat, RunInfo
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.stats.resampling import randomised_p_values


class Average:
    """Keeps running sums, so that no test set's evidence need be held."""

    def __init__(self, systems: Sequence[str]) -> None:
        """These systems are on every test set that is added."""
        self._systems = systems
        self._parts: list[Comparison] = []
        self._sums: dict[str, Evidence] = {}
        self._by_document: list[Evidence] = []  # Their sum, if every set so far has had one.

    def add(self, tested: Tested) -> None:
        part = tested.comparison
        rows = [row for system in self._positions(part) for row in part.rows[system]]
        is_first = not self._parts
        self._parts.append(part)
        if not rows:
            return
        found = {name: _of_runs(evidence, rows) for name, evidence in tested.evidence.items()}
        common = found.keys() & self._sums.keys()
        self._sums = found if is_first else {n: _sum(self._sums[n], found[n]) for n in common}
        documents = [_of_runs(tested.by_document, rows)] if tested.by_document else []
        self._by_document = documents if is_first else list(map(_sum, self._by_document, documents))

    def conclude(
        self, settings: Settings, metrics: tuple[MetricInfo, ...], primary_name: str | None
    ) -> Steps[Comparison | None]:
        if not self._systems:
            return None
        frame = self._frame(settings, metrics, primary_name)
        if not settings.significance:
            return frame
        count = len(self._parts)
        evidence = {metric.name: _divided(self._sums[metric.name], count) for metric in metrics}
        average = yield from judge(frame, evidence)
        if average.baseline is None:
            return average
        notices = list(result_notices.borderline(average))
        is_comparable = all(part.primary.name == average.primary.name for part in self._parts)
        for total in self._by_document if is_comparable else ():
            p_values = starred_p_values(average, _divided(total, count))
            notices += result_notices.lost_stars(average, p_values)
        return replace(average, notices=tuple(notices))

    def _positions(self, part: Comparison) -> list[int]:
        ids = [run.run_id for run in part.runs]
        return [ids.index(system) for system in self._systems]

    def _frame(
        self, settings: Settings, metrics: tuple[MetricInfo, ...], primary_name: str | None
    ) -> Comparison:
        parts, names = self._parts, [metric.name for metric in metrics]
        n_entries = sum(part.n_entries for part in parts)
        runs = tuple(
            RunInfo(
                run.run_id, run.label, n_entries, None, tuple(Repeat(r.label) for r in run.repeats)
            )
            for run in map(parts[0].runs.__getitem__, self._positions(parts[0]))
        )
        frame = Comparison(
            replace(
                settings, baseline=settings.baseline if settings.baseline in self._systems else None
            ),
            runs,
            n_entries,
            n_documents=sum(part.n_documents for part in parts),
            metrics=metrics,
            primary_name=primary_name,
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


def _of_runs(evidence: Evidence, runs: Sequence[int]) -> Evidence:
    pairs = {(a, b): (runs[a], runs[b]) for a, b in combinations(range(len(runs)), 2)}
    return Evidence(
        evidence.observed[runs],
        evidence.resampled[runs],
        frozenset(pair for pair, before in pairs.items() if before in evidence.identical),
        trials={pair: evidence.trials[before] for pair, before in pairs.items() if evidence.trials},
    )


def _sum(one: Evidence, other: Evidence) -> Evidence:
    return Evidence(
        one.observed + other.observed,
        one.resampled + other.resampled,
        one.identical & other.identical,
        trials={pair: deltas + other.trials[pair] for pair, deltas in one.trials.items()},
    )


def _divided(total: Evidence, count: int) -> Evidence:
    observed = total.observed / count
    randomised = {
        (a, b): float(randomised_p_values(observed[[a]] - observed[[b]], deltas[None] / count)[0])
        for (a, b), deltas in total.trials.items()
    }
    return Evidence(observed, total.resampled / count, total.identical, randomised)
