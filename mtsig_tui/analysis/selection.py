"""The metrics of a comparison, where names become objects, and their statistics on a test set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.analysis.result import ResultWarning, System, primary_of
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Direction, Run, Texts
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.base import Metric, Setup, implementation_of
from mtsig_tui.metrics.mean import is_raw_count
from mtsig_tui.metrics.registry import (
    BUILT_IN,
    CHRF_PLAIN,
    EXACT_MATCH,
    MODEL_KINDS,
    MetricInfo,
    kind_of,
    resolve_name,
    score_columns,
)
from mtsig_tui.metrics.scorer import Scorer
from mtsig_tui.metrics.specs import Scorers
from mtsig_tui.phrases import listed, quoted, suggestion
from mtsig_tui.stats.resampling import SegmentStats

# sacreBLEU and the harness mean different metrics by `chrf`.
WHICH_CHRF = " (chrF++ is `chrf++`, and plain chrF `corpus_chrf_plain`)"


@dataclass(frozen=True)
class Selection:
    setup: Setup
    wanted: tuple[str, ...]
    metrics: tuple[Metric, ...]
    scorers: tuple[Scorer, ...]  # Of the wanted scores that the runs do not hold yet.
    left_out: tuple[str, ...]  # Each a metric's title and the reason.
    passed_over: tuple[str, ...]  # Functions and models that stored scores took the place of.


def select_metrics(
    setup: Setup, settings: Settings, scorers: Scorers, defaults: Sequence[str]
) -> Selection:
    pairing, columns = setup.pairing, score_columns(setup.pairing.runs)
    by_name = {scorer.name: scorer for scorer in scorers.values()}
    setup = replace(setup, directions=_directions(settings, [*columns, *by_name]))
    for name in settings.human:
        require_name(name, [*columns, *by_name], "human")
    wanted = [_resolved(name, pairing, columns, scorers) for name in settings.metrics]
    wanted = list(dict.fromkeys(wanted or _usual(pairing, columns, defaults)))
    metrics, pending, left_out, passed_over = [], [], [], []
    for name in wanted:
        implementation, scorer = implementation_of(name), by_name.get(name)
        if scorer and not all(name in run.entries.scores for run in pairing.runs):
            scorer.require_texts(pairing)
            pending.append(scorer)
        elif skip_reason := implementation.skip_reason(name, setup):
            left_out.append(f"{kind_of(name).title} ({skip_reason})")
        else:
            metrics.append(metric := implementation.create(name, setup))
            if scorer and all(name in run.logs for run in pairing.runs):
                metric.info = replace(metric.info, reads=scorer.reads)
            elif scorer and not scorer.spec.replace("-", "").isalnum():  # As `comet` is.
                passed_over.append(name)
    unrated = {name for run in pairing.runs for name in run.unrated} - {*columns}
    left_out += [f"{kind_of(name).title} (nobody rated these systems)" for name in sorted(unrated)]
    if not settings.metrics:
        left_out += _without_values(pairing.runs, columns)
    return Selection(
        setup, tuple(wanted), tuple(metrics), tuple(pending), tuple(left_out), tuple(passed_over)
    )


def choose_primary(
    metrics: Sequence[MetricInfo], samples: Mapping[str, SegmentStats], *, is_named: bool
) -> str:
    """The metric that words the verdict and orders a ranking. Of those named, the first."""
    if is_named:
        return metrics[0].name

    def tells_runs_apart(metric: MetricInfo) -> bool:
        statistics = samples[metric.name].statistics
        return bool((statistics != statistics[0]).any())

    tested = [metric for metric in metrics if metric.has_p_value] or metrics
    # Plain chrF is among the defaults only where chrF++ is unstable.
    first = next((metric for metric in tested if metric.name == CHRF_PLAIN), tested[0])
    # An unknown column that is the same in every run describes the test set, not the runs.
    return (first if first.direction else next(filter(tells_runs_apart, tested), first)).name


def require_name(given: str, available: Sequence[str], flag: str) -> str:
    name = resolve_name(given, available)
    if name is None:
        choices = listed(available, most=30) or "none"
        hint = WHICH_CHRF if given.lower() == "chrf" else ""
        hint = " (write python: before a function)" if ".py:" in given else hint
        aliases = [*(kind_of(name).alias for name in available), *MODEL_KINDS * (flag == "metric")]
        hint = hint or suggestion(given, [*available, *aliases])
        raise InputError(f"--{flag}: unknown {quoted(given)}{hint}; these runs have: {choices}")
    return name


def _resolved(given: str, pairing: Pairing, columns: Sequence[str], scorers: Scorers) -> str:
    """A score that the runs hold wins. But with text, `bleu` is BLEU and not a stray column."""
    if given in scorers:
        return resolve_name(given, columns) or scorers[given].name
    unrated = [name for run in pairing.runs for name in run.unrated if name not in columns]
    if name := resolve_name(given, unrated):
        raise InputError(f"nobody rated these systems on {kind_of(name).title}, so leave them out")
    attached = [name for name in columns if any(name in run.directions for run in pairing.runs)]
    return (
        resolve_name(given, attached)
        or resolve_name(given, BUILT_IN if pairing.has_text else ())
        or require_name(given, [*BUILT_IN, *columns, *(s.name for s in scorers.values())], "metric")
    )


def _usual(pairing: Pairing, columns: Sequence[str], defaults: Sequence[str]) -> list[str]:
    # Nobody expects BLEU of scores, nor of rated outputs that have no references.
    is_rated = (
        columns
        and pairing.references is None
        and all(run.directions or (run.provenance and run.provenance.key) for run in pairing.runs)
    )
    if is_rated or not any(run.entries.outputs for run in pairing.runs):
        has_flags = any(run.entries.exact_flags for run in pairing.runs)
        defaults = [EXACT_MATCH] if has_flags else []
    untested_first = sorted(columns, key=lambda name: not kind_of(name).tested_by)
    declared = {name for run in pairing.runs for name in run.directions}  # As --scores are.
    stored = [name for name in untested_first if name in declared or not is_raw_count(name)]
    return sorted([*defaults, *stored], key=lambda name: name == CHRF_PLAIN)


def _without_values(runs: Sequence[Run], columns: Sequence[str]) -> list[str]:
    """The plugins and stored scores of which the reports have only a total."""
    plugins = {plugin for run in runs for plugin in run.stored.plugins}
    plugins -= {name.rpartition(".")[0] for name in columns}
    totals = {name for run in runs for name in run.stored.scores} - {*BUILT_IN, *columns}
    titles = (kind_of(name).title for name in (*sorted(plugins), *sorted(totals)))
    return [f"{title} (no per-entry values)" for title in titles]


def _directions(settings: Settings, columns: Sequence[str]) -> dict[str, Direction]:
    lower = [require_name(name, columns, "lower-is-better") for name in settings.lower_is_better]
    higher = [require_name(name, columns, "higher-is-better") for name in settings.higher_is_better]
    if both := set(lower) & set(higher):
        raise InputError(f"{listed(sorted(both))} cannot be both lower- and higher-is-better")
    return {**dict.fromkeys(lower, "lower"), **dict.fromkeys(higher, "higher")}


@dataclass(frozen=True, eq=False)
class TestSetStats:
    """Read-only. Mappings are by metric name."""

    settings: Settings  # With the metrics, fields and baseline under their full names.
    systems: tuple[System, ...]  # In `samples`, each of their repeats has a row.
    ids: Texts
    documents: Texts | None
    slices: Mapping[str, Mapping[str, Sequence[int]]]  # By field and value, the entries' positions.
    metrics: tuple[MetricInfo, ...]
    primary_name: str | None
    samples: Mapping[str, SegmentStats]  # Each holds statistics shaped (runs, entries, k).
    warnings: tuple[ResultWarning, ...] = ()  # What the texts gave cause for.
    # (runs, entries): where a run lacks a value.
    gaps: Mapping[MetricInfo, NDArray[np.bool_]] = field(default_factory=dict)

    @property
    def primary(self) -> MetricInfo:
        return primary_of(self.metrics, self.primary_name)

    @property
    def n_documents(self) -> int:
        return len(set(self.documents or ()) - {""})

    def of_entries(self, entries: Sequence[int]) -> "TestSetStats":
        """A slice, less the metrics that have nothing to score in it."""
        samples = {name: sample.of_units(entries) for name, sample in self.samples.items()}
        part = replace(
            self,
            ids=tuple(self.ids[entry] for entry in entries),
            documents=self.documents and tuple(self.documents[entry] for entry in entries),
            slices={},
            samples=samples,
            warnings=(),
        )
        return part.of_metrics([name for name, sample in samples.items() if sample.is_scored])

    def of_metrics(self, names: Collection[str]) -> "TestSetStats":
        return replace(
            self,
            metrics=tuple(metric for metric in self.metrics if metric.name in names),
            samples={name: sample for name, sample in self.samples.items() if name in names},
        )

    def instead(self, samples: Mapping[MetricInfo, SegmentStats]) -> "TestSetStats":
        """Other statistics of the same runs and entries, to be tested in the same way."""
        return replace(
            self,
            slices={},
            metrics=tuple(samples),
            primary_name=None,
            samples={metric.name: sample for metric, sample in samples.items()},
            warnings=(),
        )

    def by_unit(self) -> Mapping[str, SegmentStats]:
        """The statistics of what is resampled: entries, or documents in order of appearance."""
        if self.settings.resample_by == "entry":
            return self.samples
        numbers = {name: number for number, name in enumerate(dict.fromkeys(self.documents or ()))}
        documents = np.array([numbers[name] for name in self.documents or ()])
        return {name: sample.grouped(documents) for name, sample in self.samples.items()}
