"""The public functions that score and test lists of entry dicts, as in a harness's reports."""

import dataclasses
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mtsig_tui.analysis.engine.paired import Design, tested
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.results.metric_result import MetricResult, grouped_by_system
from mtsig_tui.api.keywords import keywords_in_errors
from mtsig_tui.api.resampling import (
    Entry,
    MetricFunction,
    Units,
    rescored_distribution,
    stats_of,
    summed_distribution,
)
from mtsig_tui.data.align import consecutive, id_order, same_text
from mtsig_tui.data.model import Entries, Texts, present
from mtsig_tui.data.values import as_id, convert_column
from mtsig_tui.errors import InputError, MtsigWarning
from mtsig_tui.io.tables.roles import ROLES
from mtsig_tui.metrics.chrf import FEW_WORD_BIGRAMS, lacks_word_bigrams
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.languages import default_tokenizer, special_script
from mtsig_tui.metrics.registry import BLEU, CHRF, EXACT_MATCH
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.records import replace
from mtsig_tui.stats.methods import ConfidenceInterval, Method, SignificanceResult
from mtsig_tui.warning import Code

_NAME = "metric"
_SHAPE = 'dicts like {"expected": reference, "predicted": output}'


def exact_match_rate(entries: Sequence[Entry]) -> float:
    """Return the share of entries, from 0 to 1, whose output matches the reference.

    Each entry is a dict with the reference as "expected" and the output as "predicted". Case and
    extra white space are ignored. An entry's "exact_match" flag, if it has one, is used instead of
    its texts. Entries that have an "error" are left out.

    >>> exact_match_rate([{"expected": "Ja", "predicted": word} for word in ("ja", "nein")])
    0.5
    """
    return _score(EXACT_MATCH, _checked(entries, exact_match_rate))


def corpus_chrf(entries: Sequence[Entry]) -> float:
    """Return the entries' corpus chrF++, from 0 to 100, as sacreBLEU's `CHRF(word_order=2)` does.

    Each entry is a dict with the reference as "expected" and the output as "predicted".

    >>> corpus_chrf([{"expected": "It is late now.", "predicted": "It is late now."}])
    100.0
    """
    return _score(CHRF, _checked(entries, corpus_chrf))


def corpus_bleu(entries: Sequence[Entry]) -> float:
    """Return the entries' corpus BLEU, from 0 to 100, as sacreBLEU's `BLEU()` does.

    Each entry is a dict with the reference as "expected" and the output as "predicted". The
    tokenizer is always 13a, with a warning if the references' script needs another.

    >>> round(corpus_bleu([{"expected": "It is late now.", "predicted": "It is late now"}]))
    78
    """
    return _score(BLEU, _checked(entries, corpus_bleu))


_BUILT_IN = {exact_match_rate: EXACT_MATCH, corpus_chrf: CHRF, corpus_bleu: BLEU}


def paired_bootstrap(
    entries_a: Sequence[Entry],
    entries_b: Sequence[Entry],
    metric_fn: MetricFunction,
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
    metric_name: str = "metric",
    *,
    method: str = "auto",
    resample_by: str = "auto",
) -> SignificanceResult:
    """Test whether two runs differ on a metric, taking a higher score to be better.

    Each run is a list of entry dicts. `metric_fn`, such as `corpus_chrf`, maps a list of entries
    to a number. It is computed for both runs on `n_bootstrap` resamples of the entries, drawn with
    the random `seed` (Koehn, 2004), and the gap is tested at the significance level `alpha`.
    `metric_name` labels the result. `method` and `resample_by` take the same values as in
    `compare`. An entry's document is its "doc_id". By default, whole documents are resampled if
    every entry has one and there are 10 or more.

    Raises `ValueError` if the runs differ in length or ids, or if the settings are impossible.

    >>> a, b = ([{"expected": "ja", "predicted": word}] * 50 for word in ("ja", "nein"))
    >>> paired_bootstrap(a, b, exact_match_rate).winner
    'A'
    """
    with keywords_in_errors():
        settings = _settings(method, n_bootstrap, alpha, seed, resample_by)
    entries_a = _checked(entries_a, metric_fn)
    entries_b = _checked(entries_b, metric_fn)
    if len(entries_a) != len(entries_b):
        raise InputError(
            f"the two runs have different lengths: {len(entries_a)} and {len(entries_b)} entries. "
            "Pass the same entries of both, in the same order"
        )
    (ids_a, ordered_a) = _in_order(entries_a)
    (ids_b, ordered_b) = _in_order(entries_b)
    if ids_a != ids_b:
        unshared = sorted(set(ids_a) ^ set(ids_b), key=id_order)
        raise InputError(
            f"the two runs have different ids: only one of them has {listed(unshared)}. Keep only "
            "the entries that both have"
        )
    _require_same_references(ordered_a, ordered_b)
    if metric_fn is corpus_chrf and lacks_word_bigrams(_references(ordered_a)):
        message = f"{FEW_WORD_BIGRAMS} compare_reports tests plain chrF on such text."
        warnings.warn(MtsigWarning(message, Code.FEW_WORD_BIGRAMS.value), stacklevel=2)
    found = _compare([ordered_a, ordered_b], metric_fn, metric_name, settings)
    if found is None:
        return SignificanceResult(
            metric_name, 0.0, 0.0, 0.0, 1.0, n_bootstrap, 1 - alpha, False, None, 0.0, 0.0
        )
    if (test := found.test(0, 1)) is None:
        raise InputError(
            f"{metric_name} has nothing to score in one of the runs. Check that its entries have "
            "outputs and references"
        )
    return dataclasses.replace(test.result, metric_name=metric_name)


def bootstrap_ci(
    entries: Sequence[Entry],
    metric_fn: MetricFunction,
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
    metric_name: str = "metric",
    *,
    method: str = "auto",
    resample_by: str = "auto",
) -> ConfidenceInterval:
    """Return one run's score with its percentile bootstrap confidence interval.

    `metric_fn`, such as `corpus_chrf`, maps a list of entry dicts to a number. The confidence
    level is 1 - `alpha`. The other parameters are the same as in `paired_bootstrap`.

    >>> entries = [{"expected": "yes", "predicted": word} for word in ("yes", "no") * 50]
    >>> interval = bootstrap_ci(entries, exact_match_rate)
    >>> interval.ci_lower < interval.score == 0.5 < interval.ci_upper
    True
    """
    with keywords_in_errors():
        settings = _settings(method, n_bootstrap, alpha, seed, resample_by)
    if settings.method is not Method.AUTO:  # All other methods use plain bootstrap intervals.
        settings = replace(settings, method=Method.BOOTSTRAP)
    entries = _checked(entries, metric_fn)
    found = _compare([_in_order(entries)[1]], metric_fn, metric_name, settings)
    if found is None or not found.intervals:
        return ConfidenceInterval(
            metric_name, 0.0, 0.0, 0.0, 0.0, n_bootstrap, 1 - alpha, len(entries), seed
        )
    return dataclasses.replace(found.intervals[0], metric_name=metric_name)


def _settings(method: Any, n_bootstrap: int, alpha: float, seed: int, resample_by: str) -> Settings:
    return Settings(method, n_bootstrap, alpha, seed, resample_by=resample_by)


def _compare(
    runs: Sequence[list[Entry]], metric_fn: MetricFunction, metric_name: str, settings: Settings
) -> MetricResult | None:
    """Score, resample and test one or two runs. Return None if there is nothing to score."""
    if not runs[0]:
        return None
    units = Units(runs, settings)
    built_in = next((name for function, name in _BUILT_IN.items() if function is metric_fn), None)
    if built_in:
        distribution = summed_distribution(stats_of(built_in, runs), units, settings)
    else:
        distribution = rescored_distribution(runs, metric_fn, units, settings)
    if np.isnan(distribution.observed).all():
        return None
    if np.isnan(distribution.observed).any():
        raise InputError(
            f"{metric_name} has nothing to score in one of the runs. Check that its entries have "
            "outputs and references"
        )
    rows = consecutive([1] * len(runs))
    scores = grouped_by_system(distribution.observed.tolist(), rows)
    scored = MetricResult(MetricInfo(_NAME, direction="higher"), scores)
    [result] = finish(tested(Design(settings, rows, len(runs[0])), [scored], {_NAME: distribution}))
    return result


def _checked(entries: Iterable[Entry], metric_fn: MetricFunction) -> list[Entry]:
    """Return the entries as a list, or raise `InputError` if `metric_fn` cannot score them."""
    if not callable(metric_fn):
        raise InputError(f"metric_fn must be a function, such as corpus_chrf, not {metric_fn!r}")
    if isinstance(entries, str | Mapping) or not isinstance(entries, Iterable):
        raise InputError(f"expected a list of {_SHAPE}, not {quoted(entries)}")
    rows = list(entries)
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, Mapping):
            raise InputError(f"entry {number} is {quoted(row)}; expected one of the {_SHAPE}")
    if rows and any(metric_fn is function for function in _BUILT_IN):
        _require_keys(rows, metric_fn)
    if metric_fn is corpus_bleu:
        _warn_of_script(rows)
    return rows


def _require_keys(rows: Sequence[Entry], metric_fn: MetricFunction) -> None:
    keys = set[str]().union(*rows)
    is_flagged = metric_fn is exact_match_rate and "exact_match" in keys
    has_texts = {"expected", "predicted"} <= keys
    for number, row in enumerate(rows, start=1):
        # An entry may lack its reference, but not keep it under another name.
        is_misnamed = "expected" not in row and not row.keys().isdisjoint(ROLES["reference"])
        is_complete = has_texts and "predicted" in row and not is_misnamed
        if not (is_complete or is_flagged or row.get("error")):
            found = listed(map(quoted, row), most=6) or "none"
            raise InputError(f"entry {number} has the keys {found}; expected {_SHAPE}")


def _require_same_references(entries_a: Sequence[Entry], entries_b: Sequence[Entry]) -> None:
    differing = []
    for entry_a, entry_b in zip(entries_a, entries_b, strict=True):
        text_a = entry_a.get("expected")
        text_b = entry_b.get("expected")
        if isinstance(text_a, str) and isinstance(text_b, str) and not same_text(text_a, text_b):
            differing.append((text_a, text_b))
    if differing:
        raise InputError(
            f"the runs' references differ on {len(differing):,} of {len(entries_a):,} entries, as "
            f"in {' and '.join(map(quoted, differing[0]))}; expected two runs on one test set"
        )


def _references(rows: Sequence[Entry]) -> list[Texts]:
    return [present([str(row.get("expected") or "")]) for row in rows]


def _warn_of_script(rows: Sequence[Entry]) -> None:
    script = special_script(_references(rows))
    if (tokenizer := default_tokenizer(script)) != "13a":
        message = (
            f"corpus_bleu tokenises with 13a, which does not split {script} into words, so its "
            f"score means little. compare_reports and the command line use {tokenizer}."
        )
        warnings.warn(MtsigWarning(message, Code.TOKENIZER.value), stacklevel=4)


def _in_order(entries: Sequence[Entry]) -> tuple[list[str], list[Entry]]:
    """Return the ids and the entries sorted by id, the order in which all front ends resample.

    If the entries have no ids, they keep their order and the list of ids is empty.
    """
    if all(entry.get("id") is None for entry in entries):
        return [], list(entries)
    ids = convert_column("id", (entry.get("id") for entry in entries), as_id)
    Entries(ids).validate()
    order = sorted(range(len(ids)), key=lambda position: id_order(ids[position]))
    return [ids[position] for position in order], [entries[position] for position in order]


def _score(name: str, entries: Sequence[Entry]) -> float:
    if entries:
        return float(np.nan_to_num(stats_of(name, [entries]).observed[0]))
    return 0.0
