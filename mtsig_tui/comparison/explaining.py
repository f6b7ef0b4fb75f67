"""Working out why one of two runs wins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.comparison.inferring import infer
from mtsig_tui.comparison.lexical import Tally
from mtsig_tui.comparison.measurements import Measurements
from mtsig_tui.comparison.progress import Progress, Steps, as_one_step
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.why import Bucket, Sides, Why
from mtsig_tui.metrics.bleu import length_ratio, log_brevity_penalty
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.faults import Faults
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.runs.pairing import Pairing
from mtsig_tui.stats.methods import Method
from mtsig_tui.stats.resampling import Sample

# For each kind of fault, bucket and phrase: the positions of the entries that it is about.
Findings = Mapping[object, Sequence[int]]
_PHASE = "Explaining"


def why_obstacle(pairing: Pairing) -> str:
    if len(pairing.systems) != 2:
        return f"explains the gap between two runs, not {len(pairing.systems)}; name just two"
    if not pairing.has_text:
        return "needs both runs' outputs and their references (--ref), not scores alone"
    return ""


def explain(
    pairing: Pairing,
    measurements: Measurements,
    bleu: Sample,
    tally: Tally,
    faults: Faults,
    memory: MemoryCache | None,
) -> Steps[tuple[Why, Findings]]:
    """Ids and phrases are those of the tally's two runs. All else counts every repeat."""
    totals, shown = bleu.totals, tally.shown
    yield from (Progress("Checking", done, len(pairing)) for done in faults.search())

    primary = measurements.primary
    sound = np.flatnonzero((faults.kinds == "").all(axis=0)).tolist()
    rest = measurements.instead({primary: measurements.samples[primary.name]}).of_entries(sound)
    retest = (yield from _tested(rest, memory)).test(primary.name) if rest.metrics else None

    by_word = tally.buckets
    of_words = replace(
        measurements.instead({MetricInfo(name, "", "higher"): s for name, s in by_word.items()}),
        settings=replace(measurements.settings, method=Method.BOOTSTRAP),
    )
    buckets = list(_buckets((yield from _tested(of_words, memory)), by_word))
    phrases, kinds = tally.phrases, faults.kinds[list(shown)]
    ids = np.array(pairing.ids, dtype=object)
    why = Why(
        faults={k: Sides(*(tuple(ids[row == k]) for row in kinds)) for k in faults.checked},
        not_checked=faults.unchecked,
        without_faults=retest.result if retest else None,
        n_without_faults=len(sound),
        length_ratio=_by_system(pairing, length_ratio(totals)),
        brevity_penalty=_by_system(
            pairing, np.exp(log_brevity_penalty(totals)) * (totals[:, 0] > 0)
        ),
        words=tuple(buckets),
        phrases=tuple(phrases),
    )
    findings: dict[object, Sequence[int]] = {
        **{kind: np.flatnonzero((kinds == kind).any(axis=0)).tolist() for kind in faults.checked},
        **{bucket: by_word[bucket.bucket].differing(*shown).tolist() for bucket in buckets},
        **dict(phrases.items()),
    }
    return why, findings


def _tested(measurements: Measurements, memory: MemoryCache | None) -> Steps[Comparison]:
    return as_one_step(infer(measurements, memory), Progress(_PHASE, 1, 1))


def _buckets(comparison: Comparison, samples: Mapping[str, Sample]) -> Iterator[Bucket]:
    for name, sample in samples.items():
        if test := comparison.test(name):
            result, n_words = test.result, int(sample.totals[0, -1])
            scores = result.system_a_score, result.system_b_score
            yield Bucket(name, n_words, *scores, result.delta, result.ci_lower, result.ci_upper)


def _by_system(pairing: Pairing, values: Floats) -> Sides[float]:
    return Sides(*(float(values[list(runs)].mean()) for runs in pairing.systems))
