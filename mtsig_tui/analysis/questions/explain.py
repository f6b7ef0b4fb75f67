"""Working out why one of two runs wins: faults, length, words and phrases."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from mtsig_tui.analysis.engine.progress import Progress, Steps, as_one_step
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.why import Bucket, MissedTerm, Phrase, Sides, Why
from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.terms import Term
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.bleu import length_ratio, log_brevity_penalty
from mtsig_tui.metrics.cache import MemoryCache
from mtsig_tui.metrics.faults import Faults
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import replace
from mtsig_tui.stats.resampling import SegmentStats

_T = TypeVar("_T")
Ngram = tuple[str, ...]
# Keyed by each bucket's lowest word frequency.
BUCKETS = {1: "1", 2: "2–4", 5: "5–19", 20: "20–99", 100: "100+"}
_ORDERS = 4
_TIMES_AS_OFTEN, _LEAST_Z_SCORE = 3, 2.5
_PHRASES_A_SIDE = 5
_ENTRIES_AT_A_TIME = 100
_NOT_BETWEEN_LATIN = re.compile(r"(?<![A-Za-z0-9]) | (?![A-Za-z0-9])")


class Tally:
    """Counts of the words and n-grams that outputs share with their first references.

    Matches are clipped as BLEU clips them.
    """

    def __init__(
        self,
        pairing: Pairing,
        split: Callable[[str], list[str]],
        tokenizer: str,
        shown: Sequence[int],
    ) -> None:
        """Prepare to count words for every run, and phrases for the two runs in `shown`."""
        self._split = split
        self._tokenizer = tokenizer
        self.shown = shown
        self._outputs = [run.scored_outputs() for run in pairing.runs]
        self._references = [texts[0] if texts else "" for texts in pairing.references or ()]
        # By bucket, run and entry: the output's words, the matches, and the reference's words.
        self._words = np.zeros((len(BUCKETS), len(self._outputs), len(pairing), 3))
        self._matched: list[Counter[Ngram]] = [Counter(), Counter()]
        self._disputed: list[set[Ngram]] = [set() for _ in self._references]

    def count(self) -> Iterator[int]:
        """Count the words and phrases, yielding how many entries are done."""
        references = []
        frequencies = Counter[str]()
        for entry, text in enumerate(self._references):
            if entry % _ENTRIES_AT_A_TIME == 0:
                yield 0
            references.append(self._split(text))
            frequencies.update(references[-1])
        floors = list(BUCKETS)
        buckets = {word: bisect_right(floors, n) - 1 for word, n in frequencies.items()}
        for entry, reference in enumerate(references):
            if entry % _ENTRIES_AT_A_TIME == 0:
                yield entry
            if reference:
                outputs = [self._split(texts[entry]) for texts in self._outputs]
                self._count_words(entry, reference, outputs, buckets)
                self._count_phrases(entry, reference, [outputs[run] for run in self.shown])

    @property
    def buckets(self) -> dict[str, SegmentStats]:
        """The statistics of word F1 for each frequency bucket that has any words."""
        by_metric = (SegmentStats(statistics, _f1) for statistics in self._words)
        named = zip(BUCKETS.values(), by_metric, strict=True)
        return {name: metric_stats for name, metric_stats in named if metric_stats.is_scored}

    @cached_property
    def phrases(self) -> dict[Phrase, list[int]]:
        """The phrases that most favour each run, each with the entries where the runs differ."""
        in_a, in_b = self._matched
        phrases = {}
        for side, ngrams in (("A", _lopsided(in_a, in_b)), ("B", _lopsided(in_b, in_a))):
            for ngram in ngrams:
                phrase = Phrase(_spelled(ngram, self._tokenizer), side, in_a[ngram], in_b[ngram])
                phrases[phrase] = [
                    entry for entry, disputed in enumerate(self._disputed) if ngram in disputed
                ]
        return phrases

    def _count_words(
        self, entry: int, reference: list[str], outputs: list[list[str]], buckets: dict[str, int]
    ) -> None:
        wanted = Counter(reference)
        for run, output in enumerate(outputs):
            matched = _clipped(Counter(output), wanted).elements()
            for column, words in enumerate((output, matched, reference)):
                found = list(map(buckets.get, words))
                self._words[:, run, entry, column] = list(map(found.count, range(len(BUCKETS))))

    def _count_phrases(
        self, entry: int, reference: list[str], outputs: Sequence[list[str]]
    ) -> None:
        wanted = _ngrams(reference)
        in_a, in_b = (_clipped(_ngrams(output), wanted) for output in outputs)
        self._matched[0].update(in_a.elements())
        self._matched[1].update(in_b.elements())
        self._disputed[entry] = {ngram for ngram, _ in in_a.items() ^ in_b.items()}


def _f1(sums: Floats) -> Floats:
    scores = 200 * ratio(sums[..., 1], sums[..., 0] + sums[..., 2])
    return np.where(sums[..., 2] > 0, scores, np.nan)


def _clipped(found: Counter[_T], wanted: Counter[_T]) -> Counter[_T]:
    """Return `found & wanted`, but faster, since `&` looks at every item in Python."""
    return Counter({item: min(found[item], wanted[item]) for item in found.keys() & wanted.keys()})


def _ngrams(words: list[str]) -> Counter[Ngram]:
    shifted = [words[start:] for start in range(_ORDERS)]
    return Counter(chain(*(zip(*shifted[: n + 1], strict=False) for n in range(_ORDERS))))


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def _lopsided(matches: Counter[Ngram], other: Counter[Ngram]) -> list[Ngram]:
    """Return the n-grams that are far more frequent in `matches` than in `other`."""
    z_scores = {
        ngram: (n - other[ngram]) / math.sqrt(n + other[ngram])
        for ngram, n in matches.items()
        if n >= _LEAST_Z_SCORE**2
        and n >= _TIMES_AS_OFTEN * other[ngram]
        and _is_word(ngram[0])
        and _is_word(ngram[-1])
    }
    chosen: list[Ngram] = []
    for ngram in sorted(z_scores, key=lambda ngram: (-z_scores[ngram], -len(ngram), ngram)):
        # Phrases that share a word mostly show the same difference.
        if z_scores[ngram] >= _LEAST_Z_SCORE and set(ngram).isdisjoint(chain(*chosen)):
            chosen.append(ngram)
    return chosen[:_PHRASES_A_SIDE]


def _spelled(ngram: Ngram, tokenizer: str) -> str:
    text = "".join(ngram) if tokenizer == "char" else " ".join(ngram)
    if tokenizer in ("zh", "ja-mecab"):
        return _NOT_BETWEEN_LATIN.sub("", text)
    return text


# For each kind of fault, bucket and phrase: the positions of the entries that it is about.
Findings = dict[object, Sequence[int]]
_MOST_ERROR_KINDS = 12
_TERMS_A_SIDE = 5
_PHASE = "Explaining"


def why_skip_reason(pairing: Pairing, is_to_be_judged: bool = False) -> str:
    has_texts = pairing.has_text or Faults(pairing).can_be_found
    has_terms = all(run.entries.outputs for run in pairing.runs) and any(
        run.entries.terms for run in pairing.runs
    )
    if not (has_texts or has_terms or is_to_be_judged or _has_marked_errors(pairing)):
        return Message(
            "needs both runs' outputs and their references (", Option("ref"), "), not scores alone"
        )
    return ""


def _has_marked_errors(pairing: Pairing) -> bool:
    return any(column.spans for column in pairing.runs[0].entries.scores.values())


def explain_faults(
    why: Why,
    pairing: Pairing,
    stats: TestSetStats,
    shown: Sequence[int],
    faults: Faults,
    memory: MemoryCache | None,
) -> Steps[tuple[Why, Findings]]:
    """Add to `why` the faults of the two `shown` runs, and a test on the unbroken entries."""
    yield from (Progress("Checking", done, len(pairing)) for done in faults.search())
    primary = stats.primary
    sound = np.flatnonzero(~faults.marks().any(axis=0)).tolist()
    rest = stats.with_statistics({primary: stats.by_metric[primary.name]}).of_entries(sound)
    retest = None
    if rest.metrics and primary.name not in stats.withheld:
        retest = (yield from _tested(rest, memory)).test(primary.name)
    marks = {kind: faults.marks([kind])[list(shown)] for kind in faults.checked}
    ids = np.array(pairing.ids, dtype=object)
    is_rated = retest and primary.is_human
    why = replace(
        why,
        faults={kind: Sides(tuple(ids[a]), tuple(ids[b])) for kind, (a, b) in marks.items()},
        not_checked=faults.unchecked,
        without_faults=retest.result if retest else None,
        n_without_faults=rest.by_metric[primary.name].n_scored if is_rated else len(sound),
    )
    return why, {kind: np.flatnonzero(each.any(axis=0)).tolist() for kind, each in marks.items()}


def explain_words(
    pairing: Pairing,
    stats: TestSetStats,
    bleu: SegmentStats,
    tally: Tally,
    memory: MemoryCache | None,
) -> Steps[tuple[Why, Findings]]:
    """Explain a gap by the outputs' length, by word frequency and by phrases.

    The phrases come from the tally's two runs. The lengths and words count every repeat.
    """
    totals = bleu.totals
    # The words that a flawed text misses do not reflect the system's quality.
    is_flawed = any(system.flaw for system in stats.systems)
    by_word, phrases = ({}, {}) if is_flawed else (tally.buckets, tally.phrases)
    buckets = yield from _buckets(stats, by_word, memory)
    penalties = np.exp(log_brevity_penalty(totals)) * (totals[:, 0] > 0)
    why = Why(
        length_ratio=_by_system(pairing, length_ratio(totals)),
        brevity_penalty=_by_system(pairing, penalties),
        words=tuple(buckets),
        phrases=tuple(phrases),
    )
    findings: Findings = {
        **{bucket: by_word[bucket.bucket].differing(*tally.shown).tolist() for bucket in buckets},
        **dict(phrases.items()),
    }
    return why, findings


def missed_terms(
    missing: Sequence[Sequence[Sequence[Term]]], required: Sequence[Sequence[Term]]
) -> dict[MissedTerm, list[int]]:
    """Return the terms that each of two runs misses most, with the entries where either does."""
    totals = Counter(chain.from_iterable(required))
    in_a, in_b = (Counter(chain.from_iterable(by_entry)) for by_entry in missing)
    worst = {term for counts in (in_a, in_b) for term, _ in counts.most_common(_TERMS_A_SIDE)}
    found = {}
    for term in sorted(worst, key=lambda term: (-max(in_a[term], in_b[term]), term)):
        row = MissedTerm(
            term.source, " / ".join(term.targets), totals[term], in_a[term], in_b[term]
        )
        found[row] = [n for n, (a, b) in enumerate(zip(*missing, strict=True)) if term in (*a, *b)]
    return found


class _MarkedError(NamedTuple):
    run: int
    entry: int
    kind: str  # The severity and the category.
    penalty: float | None


def error_parts(
    pairing: Pairing, stats: TestSetStats, shown: Sequence[int], memory: MemoryCache | None
) -> Steps[tuple[dict[str, tuple[Bucket, ...]], Findings]]:
    """Return the errors by kind for each metric that marks errors, and the entries behind them.

    Errors are measured by their penalties, or by their number if they have none.
    """
    parts = {}
    findings = Findings()
    for metric in stats.metrics:
        scores = (run.entries.scores.get(metric.name) for run in pairing.runs)
        columns = [(column and column.spans) or () for column in scores]
        is_scored = stats.by_metric[metric.name].statistics[..., -1]
        errors = []
        for run, column in enumerate(columns):
            for entry, spans in enumerate(column):
                for span in spans:
                    if is_scored[run, entry]:
                        kind = " ".join(filter(None, [span.severity, span.category]))
                        errors.append(_MarkedError(run, entry, kind, span.penalty))
        if not (errors and all(columns)) or metric.name in stats.withheld:
            continue
        counts = Counter(error.kind for error in errors)
        common = [kind for kind, _ in counts.most_common(_MOST_ERROR_KINDS)]
        amounts = {kind: np.zeros(is_scored.shape) for kind in (*common, "all others")}
        for run, entry, kind, penalty in errors:
            # A count is scaled so that its mean over the entries is the total.
            amount = is_scored[run].sum() if penalty is None else penalty
            amounts[kind if kind in common else "all others"][run, entry] += amount
        counts["all others"] = len(errors) - sum(counts[kind] for kind in common)
        score = stats.by_metric[metric.name].score
        by_metric = {
            kind: SegmentStats(np.stack([of_kind, is_scored], axis=-1), score)
            for kind, of_kind in amounts.items()
            if of_kind.any()
        }
        buckets = yield from _buckets(stats, by_metric, memory)
        found = [replace(bucket, n=counts[bucket.bucket]) for bucket in buckets]
        parts[metric.name] = tuple(sorted(found, key=lambda part: -abs(part.delta)))
        for bucket in found:
            has_error = amounts[bucket.bucket][list(shown)].any(axis=0)
            findings[bucket] = np.flatnonzero(has_error).tolist()
    return parts, findings


def _tested(stats: TestSetStats, memory: MemoryCache | None) -> Steps[Comparison]:
    return as_one_step(run_tests(stats, memory), Progress(_PHASE, 1, 1))


def _buckets(
    stats: TestSetStats, by_metric: Mapping[str, SegmentStats], memory: MemoryCache | None
) -> Steps[list[Bucket]]:
    parts = stats.with_statistics(
        {MetricInfo(name, "", "higher"): s for name, s in by_metric.items()}
    )
    comparison = yield from _tested(parts.for_intervals(), memory)
    buckets = []
    for name, metric_stats in by_metric.items():
        if test := comparison.test(name):
            result = test.result
            n_words = int(metric_stats.totals[0, -1])
            scores = result.system_a_score, result.system_b_score
            buckets.append(
                Bucket(name, n_words, *scores, result.delta, result.ci_lower, result.ci_upper)
            )
    return buckets


def _by_system(pairing: Pairing, values: Floats) -> Sides[float]:
    return Sides(*(float(values[list(runs)].mean()) for runs in pairing.systems))
