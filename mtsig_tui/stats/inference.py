"""P-values, intervals and power from resampled scores, allowing for variance between seeds."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.records import Record, field, replace
from mtsig_tui.stats.methods import TIE, Method, Pair, SignificanceResult, difference
from mtsig_tui.stats.resampling import SegmentStats, randomised_p_values

_VALUES_AT_A_TIME = 2**16  # This many values fit in the processor's cache.


def percentile_interval(values: Floats, alpha: float) -> tuple[float, float]:
    """Return the k-th smallest and k-th largest of B values, as a confidence interval.

    k is the largest number with 2k / (B + 1) < alpha. The default test has the same threshold, so
    an interval excludes zero when p < alpha.
    """
    k = _tail_size(len(values), alpha)
    ordered = np.sort(values)
    return float(ordered[k - 1]), float(ordered[-k])


def _tail_size(count: int, alpha: float) -> int:
    """Return the largest k with 2k / (count + 1) < alpha, or 1 if there is none."""
    k = int(alpha * (count + 1) / 2) + 1
    while k > 1 and not 2 * k / (count + 1) < alpha:
        k -= 1
    return k


class DeltaSummary(NamedTuple):
    """What a paired test needs to know about the resampled Δs of two runs."""

    ci_lower: float
    ci_upper: float
    spread: float  # The standard deviation.
    n_not_above: int  # The resamples with Δ ≤ 0.
    n_not_below: int  # The resamples with Δ ≥ 0.


def summaries(distribution: "BootstrapDistribution", run: int, alpha: float) -> list[DeltaSummary]:
    """Summarise the resampled Δ between `run` and each later run, in the order of the runs."""
    found: list[DeltaSummary] = []
    n_runs, count = distribution.resampled.shape
    k = _tail_size(count, alpha)
    step = max(_VALUES_AT_A_TIME // count, 1)
    for start in range(run + 1, n_runs, step):
        others = range(start, min(start + step, n_runs))
        deltas = _with_ties(np.stack([distribution.deltas(run, other) for other in others]))
        counts = (deltas <= 0).sum(axis=1), (deltas >= 0).sum(axis=1)
        spreads = deltas.std(axis=1)
        deltas.sort(axis=1)
        columns = (deltas[:, k - 1], deltas[:, -k], spreads, *counts)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        found += map(DeltaSummary._make, rows)
    return found


def scored_deltas(deltas: Floats) -> Floats:
    """Return the Δs that are not NaN, with each Δ within the tolerance for ties set to 0."""
    return _with_ties(deltas[~np.isnan(deltas)])


def _with_ties(deltas: Floats) -> Floats:
    return np.where(np.abs(deltas) <= TIE, 0.0, deltas)


def two_sided_p(contrary: int, count: int) -> float:
    """Return the two-sided p-value when `contrary` of `count` resamples contradict the gap."""
    return min(1.0, 2 * (contrary + 1) / (count + 1))


def bootstrap_p_value(delta: float, deltas: Floats, method: Method) -> float:
    count = len(deltas)
    if delta == 0:
        return 1.0
    if method is Method.SACREBLEU:
        sizes = np.abs(deltas)
        return (1 + int(np.count_nonzero(sizes - sizes.mean() > abs(delta)))) / (count + 1)
    contrary = int(np.count_nonzero(deltas <= 0 if delta > 0 else deltas >= 0))
    if method is Method.KOEHN:
        return contrary / count
    return two_sided_p(contrary, count)


def significance(
    name: str,
    scores: tuple[float, float],
    p_value: float | None,
    interval: tuple[float, float],
    *,
    n_bootstrap: int,
    alpha: float,
    lower_is_better: bool = False,
) -> SignificanceResult:
    """Build the result of a paired test from its scores, p-value and interval.

    If `p_value` is None, the result's p-value is NaN, and the gap is significant if the interval
    excludes 0.
    """
    delta = difference(*scores)
    lower, upper = interval
    leader = "A" if (delta > 0) != lower_is_better else "B"
    excludes_zero = bool(delta and (lower > 0 or upper < 0))
    significant = excludes_zero if p_value is None else p_value < alpha
    return SignificanceResult(
        metric_name=name,
        system_a_score=float(scores[0]),
        system_b_score=float(scores[1]),
        delta=delta,
        p_value=np.nan if p_value is None else p_value,
        n_bootstrap=n_bootstrap,
        confidence_level=1 - alpha,
        significant=significant,
        winner=leader if significant else None,
        ci_lower=lower,
        ci_upper=upper,
    )


POWER = 0.8


def detectable_delta(spread: float, alpha: float) -> float | None:
    """Return the true gap that a test detects with probability `POWER`.

    `spread` is the standard deviation of the resampled Δ. If it is 0, return None.
    """
    if spread <= TIE:
        return None
    normal = NormalDist()
    return (normal.inv_cdf(1 - alpha / 2) + normal.inv_cdf(POWER)) * spread


def entries_needed(
    n_entries: int, detectable: float, wanted: float, training_share: float = 0.0
) -> int | None:
    """Return how many entries it takes to detect the gap `wanted`, or None if no number will do.

    `detectable` is the gap that `n_entries` can detect. More entries shrink only the test set's
    share of the variance, and not `training_share`.
    """
    room = (wanted / detectable) ** 2 - training_share
    if not training_share:
        return math.ceil(n_entries * (detectable / wanted) ** 2)
    if room <= 0:
        return None
    return math.ceil(n_entries * (1 - training_share) / room)


def change_without(stats: SegmentStats, a: int, b: int) -> Floats:
    """Return how the Δ between runs `a` and `b` changes when each unit in turn is left out.

    The change is 0 where nothing would be left to score.
    """
    without = [stats.score(stats.totals[run] - stats.statistics[run]) for run in (a, b)]
    change: Floats = (without[0] - without[1]) - (stats.observed[a] - stats.observed[b])
    return np.nan_to_num(change)


_SHARE_OF_THE_SCORE = 0.05
_SHARE_OF_THE_SPREAD = 1 / 3
_STANDARD_ERRORS = 4


class Uncertainty(Record):
    """The uncertainty of a system's mean score, or of the difference between two systems."""

    variance: float
    degrees_of_freedom: float
    training_share: float  # The share of the variance that comes from training seeds.

    def p_value(self, delta: float) -> float:
        from scipy.special import stdtr

        if delta == 0:
            return 1.0
        return 2 * float(stdtr(self._finite_degrees, -abs(delta) / math.sqrt(self.variance)))

    def reach(self, probability: float) -> float:
        """Return the distance from the estimate to the `probability` quantile of Student's t."""
        from scipy.special import stdtrit

        return float(stdtrit(self._finite_degrees, probability)) * math.sqrt(self.variance)

    @property
    def _finite_degrees(self) -> float:
        return min(self.degrees_of_freedom, 1e12)  # At 1e12, t is practically the normal.


class Repeats(Record, eq=False):
    """The scores of one system's k repeats, on the test set and on the shared resamples."""

    observed: Floats  # (k,)
    resampled: Floats  # (k, resamples)
    # The number of documents or passages, if it is small enough to matter.
    n_clusters: float = math.inf

    def __len__(self) -> int:
        return len(self.observed)

    @cached_property
    def resampled_mean(self) -> Floats:
        mean: Floats = self.resampled[0] if len(self) == 1 else self.resampled.mean(axis=0)
        return mean

    @cached_property
    def training_variance(self) -> float:
        """The variance of the mean score, estimated from the spread of the repeats' scores."""
        return _variance(self.observed) / len(self)

    @cached_property
    def overlap(self) -> float:
        """The part of the resamples' variance that `training_variance` already counts."""
        k = len(self)
        deviations = self.resampled - self.resampled_mean
        return sum(map(_variance, deviations)) / (k * (k - 1)) if k > 1 else 0.0


def uncertainty(a: Repeats, b: Repeats | None = None) -> Uncertainty | None:
    """Return the uncertainty of `a`'s mean score, or of `a` − `b`, from seeds and the test set.

    Return None where the ordinary bootstrap applies: there are no repeats, or nothing varies.
    """
    systems = [a] if b is None else [a, b]
    if all(len(system) == 1 for system in systems):
        return None
    resampled = a.resampled_mean if b is None else a.resampled_mean - b.resampled_mean
    training = sum(system.training_variance for system in systems)
    test_set = max(0.0, _variance(resampled) - sum(system.overlap for system in systems))
    degrees = max(a.n_clusters - 1, 1)
    test_set *= 1 + 1 / degrees  # The bootstrap underestimates the variance by this factor.
    variance = training + test_set
    if variance == 0:
        return None
    # Satterthwaite's approximation.
    shares = sum(
        (s.training_variance / variance) ** 2 / (len(s) - 1) for s in systems if len(s) > 1
    )
    shares += (test_set / variance) ** 2 / degrees
    return Uncertainty(variance, 1 / shares if shares else math.inf, training / variance)


def collapsed_repeats(stats: SegmentStats, runs: range, sign: int) -> Iterator[tuple[int, int]]:
    """Yield (run, best run) for each of a system's repeats that scores far below its best one.

    The gap must be large compared with the score, with the spread of single entries' scores, and
    with what chance gives on this many entries. Any one of these conditions alone would flag
    healthy seeds on some metric's scale.
    """
    best = max(runs, key=lambda run: sign * stats.observed[run])
    for run in runs:
        gap = sign * (stats.observed[best] - stats.observed[run])
        if gap > max(_SHARE_OF_THE_SCORE * abs(stats.observed[best]), TIE):
            by_entry = stats.score(stats.statistics[[best, run]])
            spread = math.sqrt((_variance(by_entry[0]) + _variance(by_entry[1])) / 2)
            error = math.sqrt(_variance(by_entry[0] - by_entry[1]) / stats.n_scored)
            if gap > max(_SHARE_OF_THE_SPREAD * spread, _STANDARD_ERRORS * error):
                yield run, best


def _variance(values: Floats) -> float:
    """Return the sample variance of the values that are not NaN, or 0 if they are all tied."""
    values = values[~np.isnan(values)]
    if len(values) > 1 and np.ptp(values) > TIE:
        return float(values.var(ddof=1))
    return 0.0


class _DeltasOnDemand(Mapping[Pair, Floats]):
    """Each pair's Δs, computed when they are asked for. A large table has too many to keep."""

    def __init__(self, pairs: Iterable[Pair], compute: Callable[[Pair], Floats]) -> None:
        self._pairs = frozenset(pairs)
        self._compute = compute

    def __getitem__(self, pair: Pair) -> Floats:
        if pair not in self._pairs:
            raise KeyError(pair)
        return self._compute(pair)

    def __contains__(self, pair: object) -> bool:
        return pair in self._pairs

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._pairs)

    def __len__(self) -> int:
        return len(self._pairs)


class BootstrapDistribution(Record, eq=False):
    """Every run's score on one metric, on the test set and on each shared resample."""

    observed: Floats  # (runs,), with each repeat of a system as a run.
    resampled: Floats  # (runs, resamples)
    identical: frozenset[Pair] = frozenset()  # The pairs of runs that agree on every unit.
    # Each pair's p-value from approximate randomisation.
    randomised: Mapping[Pair, float] = field(default_factory=dict)
    # Each pair's Δ in every trial of approximate randomisation, if the trials were kept.
    trials: Mapping[Pair, Floats] = field(default_factory=dict)
    # The scores of the runs, and the Δs of the pairs, that use halves instead of the bootstrap.
    halved_scores: Mapping[int, Floats] = field(default_factory=dict)
    halved_deltas: Mapping[Pair, Floats] = field(default_factory=dict)
    n_clusters: float = math.inf  # As in `Repeats`.

    def with_halves(
        self, scores: Mapping[int, Floats], runs: Iterable[int], pairs: Iterable[Pair]
    ) -> "BootstrapDistribution":
        """Return a copy that uses halves for the intervals of `runs` and the tests of `pairs`.

        `scores` holds each run's score on each half.
        """
        deltas = _DeltasOnDemand(pairs, partial(self._deltas_on_halves, scores))
        return replace(self, halved_scores={run: scores[run] for run in runs}, halved_deltas=deltas)

    def _deltas_on_halves(self, scores: Mapping[int, Floats], pair: Pair) -> Floats:
        if pair in self.identical:
            return np.zeros(self.resampled.shape[1])
        a, b = pair
        deltas: Floats = scores[a] - scores[b]
        deltas[np.isnan(deltas)] = 0  # A half with nothing to score favours neither run.
        return deltas

    def scores(self, run: int) -> Floats:
        """Return a run's score on each resample, with NaN where there is nothing to score."""
        scores: Floats = self.halved_scores.get(run, self.resampled[run])
        return scores

    def deltas(self, a: int, b: int) -> Floats:
        """Return A − B on each resample, with NaN where there is nothing to score."""
        if (a, b) in self.halved_deltas:
            return self.halved_deltas[a, b]
        if (b, a) in self.halved_deltas:
            return -self.halved_deltas[b, a]
        deltas: Floats = self.resampled[a] - self.resampled[b]
        return deltas

    def is_halved(self, a: int, b: int) -> bool:
        return (min(a, b), max(a, b)) in self.halved_deltas

    def system_deltas(self, a: range, b: range) -> Floats:
        """Return A − B on each resample for two systems, each given by the range of its runs."""
        if len(a) == len(b) == 1:
            return self.deltas(a.start, b.start)
        return self.of_system(a).resampled_mean - self.of_system(b).resampled_mean

    def of_system(self, runs: range) -> Repeats:
        rows = slice(runs.start, runs.stop)
        return Repeats(self.observed[rows], self.resampled[rows], self.n_clusters)

    def of_runs(self, runs: Sequence[int]) -> "BootstrapDistribution":
        pairs = {(a, b): (runs[a], runs[b]) for a, b in combinations(range(len(runs)), 2)}
        return BootstrapDistribution(
            self.observed[runs],
            self.resampled[runs],
            frozenset(pair for pair, original in pairs.items() if original in self.identical),
            trials={
                pair: self.trials[original]
                for pair, original in pairs.items()
                if original in self.trials
            },
            halved_scores={
                run: self.scores(original)
                for run, original in enumerate(runs)
                if original in self.halved_scores
            },
            halved_deltas=_DeltasOnDemand(
                (pair for pair, original in pairs.items() if self.is_halved(*original)),
                partial(self._deltas_among, runs),
            ),
            n_clusters=self.n_clusters,
        )

    def _deltas_among(self, runs: Sequence[int], pair: Pair) -> Floats:
        a, b = pair
        return self.deltas(runs[a], runs[b])

    def __add__(self, other: "BootstrapDistribution") -> "BootstrapDistribution":
        """Add the scores of two test sets, resample by resample.

        Where a test set uses halves for a run or a pair, it contributes its halves.
        """
        runs = self.halved_scores.keys() | other.halved_scores.keys()
        pairs = self.halved_deltas.keys() | other.halved_deltas.keys()
        return BootstrapDistribution(
            self.observed + other.observed,
            self.resampled + other.resampled,
            self.identical & other.identical,
            trials={pair: deltas + other.trials[pair] for pair, deltas in self.trials.items()},
            halved_scores={run: self.scores(run) + other.scores(run) for run in runs},
            halved_deltas={pair: self.deltas(*pair) + other.deltas(*pair) for pair in pairs},
            n_clusters=min(self.n_clusters, other.n_clusters),
        )

    def __truediv__(self, count: int) -> "BootstrapDistribution":
        """Turn a sum over `count` test sets into their average."""
        observed = self.observed / count
        randomised = {}
        for (a, b), deltas in self.trials.items():
            [p_value] = randomised_p_values(observed[[a]] - observed[[b]], deltas[None] / count)
            randomised[a, b] = float(p_value)
        return BootstrapDistribution(
            observed,
            self.resampled / count,
            self.identical,
            randomised,
            halved_scores={run: total / count for run, total in self.halved_scores.items()},
            halved_deltas=_DeltasOnDemand(self.halved_deltas, partial(self._mean_deltas, count)),
            n_clusters=self.n_clusters,
        )

    def _mean_deltas(self, count: int, pair: Pair) -> Floats:
        return self.deltas(*pair) / count
