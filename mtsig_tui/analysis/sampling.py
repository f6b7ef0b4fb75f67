"""Running the resampling for a comparison, unless it has been run before."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from mtsig_tui.analysis.progress import Progress, Steps
from mtsig_tui.analysis.result import Result
from mtsig_tui.analysis.settings import Settings
from mtsig_tui.arrays import Floats, Ints
from mtsig_tui.metrics.cache import MemoryCache, digest
from mtsig_tui.stats.inference import BootstrapDistribution
from mtsig_tui.stats.methods import Pair
from mtsig_tui.stats.resampling import Randomisation, SegmentStats, bootstrap, randomise

Trial = tuple[str, Pair]  # A metric's name, and two runs.
Preview = Callable[[Mapping[str, BootstrapDistribution]], Result]


class Sampler:
    """Remembers results by the statistics behind them, so that a swap or a subset costs nothing."""

    def __init__(
        self, samples: Mapping[str, SegmentStats], settings: Settings, memory: MemoryCache | None
    ) -> None:
        self._samples = samples
        self._settings = settings
        self._memory = memory

    def resample(
        self, preview: Preview | None = None, phase: str = "Resampling"
    ) -> Steps[dict[str, BootstrapDistribution]]:
        """`preview` turns the evidence so far into provisional numbers."""
        count = self._settings.n_bootstrap
        scores = {name: np.empty((len(s.observed), count)) for name, s in self._samples.items()}
        missing = [name for name in scores if not self._recall_resamples(name, scores[name])]
        if missing:
            samples = [self._samples[name] for name in missing]
            for done in bootstrap(samples, [scores[name] for name in missing], self._settings.seed):
                so_far = preview and partial(self._preview, preview, scores, done)
                yield Progress(phase, done, count, so_far)
        for name in missing:
            for run, resampled in enumerate(scores[name]):
                self._remember(name, (run,), count, resampled)
        return {name: self._evidence(name, resampled) for name, resampled in scores.items()}

    def randomise(
        self, trials: Sequence[Trial], count: int, phase: str, only: Ints | None = None
    ) -> Steps[dict[Trial, float]]:
        """The p-values of approximate randomisation. Those of `only` some units are not kept."""
        found, is_kept = {}, only is None
        for name, pair in trials if is_kept else ():
            if (remembered := self._recall(name, pair, count)) is not None:
                found[name, pair] = float(remembered[0])
        missing = [trial for trial in trials if trial not in found]
        for name, pairs, test in (yield from self.run_trials(missing, count, phase, only)):
            for pair, p_value in zip(pairs, test.p_values.tolist(), strict=True):
                found[name, pair] = p_value
                if is_kept:
                    self._remember(name, pair, count, np.array([p_value]))
        return found

    def run_trials(
        self,
        trials: Sequence[Trial],
        count: int,
        phase: str,
        only: Ints | None = None,
        keep: bool = False,
    ) -> Steps[list[tuple[str, list[Pair], Randomisation]]]:
        """A finished test for each metric's pairs. `only` names the units that are swapped."""
        pairs = defaultdict(list)
        for name, pair in trials:
            pairs[name].append(pair)
        tests = [Randomisation(self._samples[name], pairs[name], keep) for name in pairs]
        if tests:
            n_units = self._samples[trials[0][0]].n_units
            for done in randomise(tests, n_units, count, self._settings.seed, only):
                yield Progress(phase, done, count)
        return list(zip(pairs, pairs.values(), tests, strict=True))

    def _preview(self, preview: Preview, scores: Mapping[str, Floats], done: int) -> Result:
        return preview({name: self._evidence(name, scores[name][:, :done]) for name in scores})

    def _evidence(self, name: str, resampled: Floats) -> BootstrapDistribution:
        sample = self._samples[name]
        tied = np.argwhere(np.triu(sample.observed[:, None] == sample.observed, k=1)).tolist()
        identical = frozenset((a, b) for a, b in tied if not len(sample.differing(a, b)))
        return BootstrapDistribution(sample.observed, resampled, identical)

    def _recall_resamples(self, name: str, scores: Floats) -> bool:
        for run, row in enumerate(scores):
            remembered = self._recall(name, (run,), len(row))
            if remembered is None:
                return False
            row[:] = remembered
        return True

    def _recall(self, name: str, runs: Sequence[int], count: int) -> Floats | None:
        return self._memory.get(self._key(name, runs, count)) if self._memory else None

    def _remember(self, name: str, runs: Sequence[int], count: int, result: Floats) -> None:
        if self._memory:
            self._memory.put(self._key(name, runs, count), result)

    def _key(self, name: str, runs: Sequence[int], count: int) -> str:
        contents = sorted(self._fingerprints[name][run] for run in runs)
        return digest(name, contents, self._settings.seed, count)

    @cached_property
    def _fingerprints(self) -> dict[str, list[str]]:
        return {
            name: [hashlib.sha256(run).hexdigest() for run in sample.statistics]
            for name, sample in self._samples.items()
        }
