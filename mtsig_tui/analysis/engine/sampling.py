"""Running the resampling for a comparison, and reusing the results that are in memory."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain

import numpy as np

from mtsig_tui import limits
from mtsig_tui.analysis.engine.progress import Progress, Steps
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.arrays import Floats
from mtsig_tui.metrics.cache import MemoryCache, digest
from mtsig_tui.options.settings import Settings
from mtsig_tui.stats.inference import BootstrapDistribution
from mtsig_tui.stats.methods import Pair
from mtsig_tui.stats.resampling import Randomisation, SegmentStats, bootstrap, halves, randomise

Trial = tuple[str, Pair]  # A metric's name, and two runs.
Preview = Callable[[Mapping[str, BootstrapDistribution]], Analysis]
_BOOTSTRAP, _HALVES, _TRIALS = "bootstrap", "halves", "trials"  # The kinds of draw.


class Sampler:
    """Draws resamples and randomisation trials, and caches their results.

    The cache is keyed by each run's statistics, so swapping runs or taking a subset costs nothing.
    """

    def __init__(
        self, all_stats: Mapping[str, SegmentStats], settings: Settings, memory: MemoryCache | None
    ) -> None:
        self._stats = all_stats
        self._settings = settings
        self._memory = memory

    def resample(
        self, few: int, single_runs: Sequence[int], preview: Preview | None = None
    ) -> Steps[dict[str, BootstrapDistribution]]:
        """Return each metric's distribution of scores over the resamples.

        Halves replace the bootstrap where under `few` units are scored or differ, but only for
        `single_runs`, the runs of systems without repeats. `preview` turns the resamples so far
        into provisional numbers.
        """
        all_runs = {name: range(len(stats.observed)) for name, stats in self._stats.items()}
        scores = yield from self._draw(_BOOTSTRAP, all_runs, preview)
        found = {name: self._distribution(name, resampled) for name, resampled in scores.items()}
        if few:
            for name in found:
                found[name] = yield from self._with_halves(name, found[name], few, single_runs)
        return found

    def _with_halves(
        self, name: str, found: BootstrapDistribution, few: int, single_runs: Sequence[int]
    ) -> Steps[BootstrapDistribution]:
        stats = self._stats[name]
        scored = [run for run in single_runs if not np.isnan(stats.observed[run])]
        pairs = stats.close_pairs(scored, few)
        limits.require_memory(
            16 * len(pairs) * self._settings.n_bootstrap,
            "resampling these pairs by halves",
            "use fewer runs or resamples",
        )
        halved_runs = scored if stats.n_scored < few else []
        runs = sorted({*halved_runs, *chain.from_iterable(set(pairs) - found.identical)})
        scores = (yield from self._draw(_HALVES, {name: runs}))[name]
        return found.with_halves(dict(zip(runs, scores, strict=True)), halved_runs, pairs)

    def _draw(
        self, kind: str, runs: Mapping[str, Sequence[int]], preview: Preview | None = None
    ) -> Steps[dict[str, Floats]]:
        """Return, for each metric in `runs`, the scores of its runs on each resample."""
        count = self._settings.n_bootstrap
        scores = {name: np.empty((len(runs[name]), count)) for name in runs}
        missing = [n for n in runs if not self._recall_resamples(kind, n, runs[n], scores[n])]
        draw = halves if kind == _HALVES else bootstrap
        for names in self._by_size(missing):
            all_stats = [self._stats[name].of_runs(runs[name]) for name in names]
            for done in draw(all_stats, [scores[name] for name in names], self._settings.seed):
                so_far = None
                if preview and names == missing:
                    so_far = partial(self._preview, preview, scores, done)
                yield Progress("Resampling", done, count, so_far)
        for name in missing:
            for run, resampled in zip(runs[name], scores[name], strict=True):
                self._remember(kind, name, (run,), count, resampled)
        return scores

    def randomise(self, trials: Sequence[Trial]) -> Steps[dict[Trial, float]]:
        """Return the p-value of approximate randomisation for each metric and pair."""
        found = {}
        count = self._settings.n_trials
        for name, pair in trials:
            if (remembered := self._recall(_TRIALS, name, pair, count)) is not None:
                found[name, pair] = float(remembered[0])
        missing = [trial for trial in trials if trial not in found]
        for name, pairs, test in (yield from self.run_trials(missing)):
            for pair, p_value in zip(pairs, test.p_values.tolist(), strict=True):
                found[name, pair] = p_value
                self._remember(_TRIALS, name, pair, count, np.array([p_value]))
        return found

    def run_trials(
        self, trials: Sequence[Trial], keep: bool = False
    ) -> Steps[list[tuple[str, list[Pair], Randomisation]]]:
        """Run the trials, and return each metric's name, pairs and finished `Randomisation`."""
        pairs = defaultdict(list)
        count = self._settings.n_trials
        for name, pair in trials:
            pairs[name].append(pair)
        tests = {name: Randomisation(self._stats[name], pairs[name], keep) for name in pairs}
        for names in self._by_size(pairs):
            n_units = self._stats[names[0]].n_units
            alike = [tests[name] for name in names]
            for done in randomise(alike, n_units, count, self._settings.seed):
                yield Progress("Randomising", done, count)
        return [(name, pairs[name], test) for name, test in tests.items()]

    def _by_size(self, names: Iterable[str]) -> Iterable[list[str]]:
        """Group the metrics that have equally many units, as those can share their draws."""
        groups = defaultdict(list)
        for name in names:
            groups[self._stats[name].n_units].append(name)
        return groups.values()

    def _preview(self, preview: Preview, scores: Mapping[str, Floats], done: int) -> Analysis:
        return preview({name: self._distribution(name, scores[name][:, :done]) for name in scores})

    def _distribution(self, name: str, resampled: Floats) -> BootstrapDistribution:
        stats = self._stats[name]
        tied = np.argwhere(np.triu(stats.observed[:, None] == stats.observed, k=1)).tolist()
        identical = frozenset((a, b) for a, b in tied if not len(stats.differing(a, b)))
        return BootstrapDistribution(stats.observed, resampled, identical)

    def _recall_resamples(self, kind: str, name: str, runs: Sequence[int], scores: Floats) -> bool:
        """Fill `scores` from the cache, and return whether every run was there."""
        for run, row in zip(runs, scores, strict=True):
            remembered = self._recall(kind, name, (run,), len(row))
            if remembered is None:
                return False
            row[:] = remembered
        return True

    def _recall(self, kind: str, name: str, runs: Sequence[int], count: int) -> Floats | None:
        if not self._memory:
            return None
        return self._memory.get(self._key(kind, name, runs, count))

    def _remember(
        self, kind: str, name: str, runs: Sequence[int], count: int, result: Floats
    ) -> None:
        if self._memory:
            self._memory.put(self._key(kind, name, runs, count), result)

    def _key(self, kind: str, name: str, runs: Sequence[int], count: int) -> str:
        contents = sorted(self._fingerprints[name][run] for run in runs)
        return digest(kind, name, contents, self._settings.seed, count)

    @cached_property
    def _fingerprints(self) -> dict[str, list[str]]:
        fingerprints = {}
        for name, stats in self._stats.items():
            fingerprints[name] = [hashlib.sha256(run).hexdigest() for run in stats.statistics]
        return fingerprints
