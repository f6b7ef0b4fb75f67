"""Scores, tests and intervals on lists of entries."""

from collections.abc import Callable, Sequence

import numpy as np

from mtsig_tui.api.scorers import Entry, MetricFunction, Rescored, Summed
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.metrics.base import TextMetric
from mtsig_tui.metrics.bleu import Bleu
from mtsig_tui.metrics.chrf import ChrF
from mtsig_tui.metrics.exact import ExactMatch
from mtsig_tui.phrases import listed
from mtsig_tui.runs.model import Entries
from mtsig_tui.runs.pairing import id_order
from mtsig_tui.runs.values import as_id, convert_column
from mtsig_tui.stats import inference
from mtsig_tui.stats.methods import ConfidenceInterval, Method, SignificanceResult

_ANY_REFERENCES = frozenset({1})  # It affects only signatures, which these functions do not give.


def exact_match_rate(entries: Sequence[Entry]) -> float:
    """The share of matches, from 0 to 1, among the entries that have no `error`."""
    return _score(ExactMatch(), entries)


def corpus_chrf(entries: Sequence[Entry]) -> float:
    """chrF++, as sacreBLEU's `CHRF(word_order=2)` gives it."""
    return _score(_BUILT_IN[corpus_chrf](), entries)


def corpus_bleu(entries: Sequence[Entry]) -> float:
    """BLEU, as sacreBLEU's `BLEU()` gives it: always with the 13a tokenizer."""
    return _score(_BUILT_IN[corpus_bleu](), entries)


_BUILT_IN: dict[object, Callable[[], TextMetric]] = {
    exact_match_rate: ExactMatch,
    corpus_chrf: lambda: ChrF(2, lowercase=False, reference_counts=_ANY_REFERENCES),
    corpus_bleu: lambda: Bleu("13a", lowercase=False, reference_counts=_ANY_REFERENCES),
}


def paired_bootstrap(
    entries_a: Sequence[Entry],
    entries_b: Sequence[Entry],
    metric_fn: MetricFunction,
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
    metric_name: str = "metric",
    *,
    method: str = "bootstrap",
) -> SignificanceResult:
    """Test whether two runs differ on a metric, for which higher is taken to be better.

    Raises `ValueError` if the runs differ in length or ids, or if the settings are impossible.
    """
    settings = Settings(
        method=Method.named(method), n_bootstrap=n_bootstrap, alpha=alpha, seed=seed
    )
    if len(entries_a) != len(entries_b):
        raise InputError(
            f"the runs differ in length: {len(entries_a)} and {len(entries_b)} entries"
        )
    (ids_a, ordered_a), (ids_b, ordered_b) = _in_order(entries_a), _in_order(entries_b)
    if ids_a != ids_b:
        unshared = sorted(set(ids_a) ^ set(ids_b), key=id_order)
        raise InputError(f"the runs' ids differ: only one of them has {listed(unshared)}")
    scorer = _scorer([ordered_a, ordered_b], metric_fn)
    if np.isnan(scorer.observed).all():
        return SignificanceResult(
            metric_name, 0.0, 0.0, 0.0, 1.0, n_bootstrap, 1 - alpha, False, None, 0.0, 0.0
        )
    deltas = inference.resampled_deltas(*scorer.resample(settings))
    if np.isnan(scorer.observed).any() or not len(deltas):
        raise InputError(f"{metric_name} has nothing to score in one of the runs")
    return inference.significance(
        metric_name,
        (scorer.observed[0], scorer.observed[1]),
        deltas,
        method=settings.method,
        alpha=settings.alpha,
        randomised_p=scorer.randomised_p(settings) if settings.method is Method.AR else None,
    )


def bootstrap_ci(
    entries: Sequence[Entry],
    metric_fn: MetricFunction,
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
    metric_name: str = "metric",
) -> ConfidenceInterval:
    """A percentile bootstrap interval on one run's score."""
    settings = Settings(n_bootstrap=n_bootstrap, alpha=alpha, seed=seed)
    scorer = _scorer([_in_order(entries)[1]], metric_fn)
    if np.isnan(scorer.observed[0]):
        return ConfidenceInterval(
            metric_name, 0.0, 0.0, 0.0, 0.0, n_bootstrap, 1 - alpha, len(entries), seed
        )
    return inference.confidence_interval(
        metric_name,
        scorer.observed[0],
        scorer.resample(settings)[0],
        alpha=settings.alpha,
        n_entries=len(entries),
        seed=settings.seed,
    )


def _in_order(entries: Sequence[Entry]) -> tuple[list[str], list[Entry]]:
    """The ids and the entries, in the order in which every front end resamples them."""
    if all(entry.get("id") is None for entry in entries):
        return [], list(entries)
    ids = convert_column("id", (entry.get("id") for entry in entries), as_id)
    Entries(ids).validate()
    order = sorted(range(len(ids)), key=lambda position: id_order(ids[position]))
    return [ids[position] for position in order], [entries[position] for position in order]


def _score(metric: TextMetric, entries: Sequence[Entry]) -> float:
    return float(np.nan_to_num(Summed([entries], metric).observed[0])) if entries else 0.0


def _scorer(runs: Sequence[list[Entry]], metric_fn: MetricFunction) -> Summed | Rescored:
    for function, make_metric in _BUILT_IN.items():
        if metric_fn is function and runs[0]:
            return Summed(runs, make_metric())
    return Rescored(runs, metric_fn)
