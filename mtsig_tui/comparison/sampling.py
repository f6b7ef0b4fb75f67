"""Running the resampling for a comparison, unless it has been run before."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.progress import Progress, Steps, Tested
from mtsig_tui.comparison.result import Pair
from mtsig_tui.metrics.cache import MemoryCache, digest
from mtsig_tui.stats.resampling import Randomisation, Sample, bootstrap, randomise

Trial = tuple[str, Pair]  # A metric's name, and two runs.


class Sampler:
    """Remembers results by the statistics behind them, so that a swap or a subset costs nothing."""

    def __init__(self, samples: Mapping[str, Sample], seed: int, memory: MemoryCache | None):
        self._samples = samples
        self._seed = seed
        self._memory = memory or MemoryCache(0)
        self._contents = {
            name: [hashlib.sha256(run).hexdigest() if memory else "" for run in sample.statistics]
            for name, sample in samples.items()
        }

    def bootstrap(
        self, count: int, preview: Callable[[Mapping[str, Floats]], Tested]
    ) -> Steps[dict[str, Floats]]:
        keys = {
            name: [digest(name, content, self._seed, count) for content in contents]
            for name, contents in self._contents.items()
        }
        scores = {name: np.empty((len(own), count)) for name, own in keys.items()}
        missing = [name for name in keys if not self._recall(keys[name], scores[name])]
        if missing:
            samples = [self._samples[name] for name in missing]
            for done in bootstrap(samples, [scores[name] for name in missing], self._seed):
                so_far = {name: own[:, :done] for name, own in scores.items()}
                yield Progress("Resampling", done, count, partial(preview, so_far))
        for name in missing:
            for key, own in zip(keys[name], scores[name], strict=True):
                self._memory.put(key, own)
        return scores

    def randomise(
        self, trials: Sequence[Trial], count: int, phase: str, *, differing_only: bool = False
    ) -> Steps[dict[Trial, float]]:
        """The p-values of approximate randomisation.

        Swapping a unit on which two runs agree changes nothing, so `differing_only` is the same
        test, far quicker, but with other random draws.
        """
        found: dict[Trial, float] = {}
        missing: dict[str, list[Pair]] = {}
        for name, pair in trials:
            remembered = self._memory.get(self._trial_key(name, pair, count))
            if remembered is None or differing_only:
                missing.setdefault(name, []).append(pair)
            else:
                found[name, pair] = float(remembered[0])
        if not missing:
            return found
        only = None
        if differing_only:
            only = np.unique(np.concatenate([self._samples[m].differing(*p) for m, p in trials]))
        tests = {name: Randomisation(self._samples[name], pairs) for name, pairs in missing.items()}
        n_units = next(iter(self._samples.values())).n_units
        for done in randomise(list(tests.values()), n_units, count, self._seed, only):
            yield Progress(phase, done, count)
        for name, test in tests.items():
            for pair, p_value in zip(missing[name], test.p_values.tolist(), strict=True):
                found[name, pair] = p_value
                if not differing_only:
                    self._memory.put(self._trial_key(name, pair, count), np.array([p_value]))
        return found

    def _trial_key(self, name: str, pair: Pair, count: int) -> str:
        return digest(name, sorted(self._contents[name][run] for run in pair), self._seed, count)

    def _recall(self, keys: Sequence[str], scores: Floats) -> bool:
        for key, own in zip(keys, scores, strict=True):
            remembered = self._memory.get(key)
            if remembered is None:
                return False
            own[:] = remembered
        return True
