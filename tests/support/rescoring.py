"""The average and the test on repeats, the slow and obvious way: every draw is scored afresh.

A run is a tuple of entries: (output, reference) pairs for `bleu`, or numbers for `fmean`.
"""

import math
from functools import cache
from statistics import fmean, variance

import numpy as np
from sacrebleu import BLEU
from scipy import stats

from support.tables import documents, lines_of

SEED, DRAWS, ALPHA = 7, 49, 0.2
FLAGS = ("--seed", SEED, "--n-bootstrap", DRAWS, "--n-trials", DRAWS, "--alpha", ALPHA)
_BLEU = BLEU()


@cache
def bleu(run):
    outputs, references = zip(*run, strict=True)
    return _BLEU.corpus_score(outputs, [references]).score


def text_run(folder, test_set):
    outputs, references = lines_of(f"out/{folder}/{test_set}.txt"), lines_of(f"refs/{test_set}.txt")
    return tuple(zip(outputs, references, strict=True))


def _units(size, unit):
    names = documents(size) if unit == "doc" else range(size)
    return [[n for n in range(size) if names[n] == name] for name in dict.fromkeys(names)]


def resampled(score, run, unit):
    units = _units(len(run), unit)
    rows = np.random.default_rng(SEED).integers(0, len(units), size=(DRAWS, len(units)))
    return np.array([score(tuple(run[n] for drawn in row for n in units[drawn])) for row in rows])


def randomised(score, a, b, unit):
    """The Δ of each trial."""
    units, deltas = _units(len(a), unit), []
    for swaps in np.random.default_rng(SEED).integers(0, 2, size=(DRAWS, len(units))):
        swapped = {n for members, swap in zip(units, swaps, strict=True) if swap for n in members}
        one = tuple(b[n] if n in swapped else a[n] for n in range(len(a)))
        other = tuple(a[n] if n in swapped else b[n] for n in range(len(a)))
        deltas.append(score(one) - score(other))
    return np.array(deltas)


def averaged(score, runs, unit):
    """The mean over one run's test sets, and that of each resample."""
    draws = [resampled(score, run, unit) for run in runs]
    return fmean(map(score, runs)), np.mean(draws, axis=0)


def p_value(method, delta, deltas):
    """For `ar`, `deltas` are those of the trials."""
    contrary = sum(deltas * delta <= 0)
    return {
        "bootstrap": min(1, 2 * (contrary + 1) / (DRAWS + 1)),
        "koehn": contrary / DRAWS,
        "sacrebleu": (1 + sum(abs(deltas) - abs(deltas).mean() > abs(delta))) / (DRAWS + 1),
        "ar": (1 + sum(abs(deltas) >= abs(delta) - 1e-9)) / (DRAWS + 1),
    }[method]


def percentiles(draws):
    """At α = 0.2 and 49 resamples, k = 5 gives α itself, so k is 4."""
    return np.sort(draws)[[3, -4]].tolist()


def t_test(*systems, n_documents=math.inf):
    """Of one system's mean, or of the first's less the second's. Each repeat is as `averaged`."""
    estimate = draws = training = overlap = shares = 0
    for sign, repeats in zip((1, -1), systems, strict=False):
        scores, resamples = zip(*repeats, strict=True)
        k, mean = len(scores), np.mean(resamples, axis=0)
        estimate, draws = estimate + sign * fmean(scores), draws + sign * mean
        if k > 1:
            training += variance(scores) / k
            overlap += sum(variance(repeat - mean) for repeat in resamples) / (k * (k - 1))
            shares += (variance(scores) / k) ** 2 / (k - 1)
    test_set = max(0, variance(draws) - overlap) / (1 - 1 / n_documents)
    total, shares = training + test_set, shares + test_set**2 / (n_documents - 1)
    student = stats.t(total**2 / shares, scale=math.sqrt(total))
    reach = student.ppf(1 - ALPHA / 2)
    return {
        "delta": estimate,
        "p_value": 2 * student.sf(abs(estimate)),
        "ci_lower": estimate - reach,
        "ci_upper": estimate + reach,
        "degrees_of_freedom": total**2 / shares,
        "training_share": training / total,
        "detectable_delta": reach + student.ppf(0.8),
    }
