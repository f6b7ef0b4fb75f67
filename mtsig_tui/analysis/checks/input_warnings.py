"""Warnings about what is in the runs."""

import operator
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.analysis.engine.selection import Selection
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.results.systems import System
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Run, Scoring, is_blank
from mtsig_tui.format import decimals_for, format_score
from mtsig_tui.messages import Message, Option, sentences
from mtsig_tui.metrics.chrf import FEW_WORD_BIGRAMS, lacks_word_bigrams
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import CHRF, CHRF_PLAIN
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.stats.inference import collapsed_repeats
from mtsig_tui.warning import Code, ResultWarning


def stored_score_gaps(selection: Selection, stats: TestSetStats) -> str:
    pairing = selection.setup.pairing
    cases = []
    for index, (label, run) in enumerate(zip(pairing.labels, pairing.runs, strict=True)):
        if pairing.original_sizes[index] != len(pairing):
            continue
        for metric in selection.metrics:
            info = metric.info
            stored = run.stored.scores.get(metric.info.name)
            if stored is None or info.name not in stats.by_metric or info.reads is not None:
                continue
            scores = stats.by_metric[info.name].observed.tolist()
            if not is_rounding_of(stored, scores[index], info):
                # One decimal more than usual: the gap may lie in the stored value's last place.
                decimals = decimals_for(info.is_rate, scores) + 1
                was, now = (format_score(value, decimals) for value in (stored, scores[index]))
                reason = metric.why_differs(selection.setup, run.stored) or _why_differs(run)
                cases.append(f"{label} stores {info.title} {was}, recomputed {now} ({reason})")
    found = listed(cases, 2, "; ")
    return (
        found
        and f"The score stored in a report differs from the score that mtsig computed "
        f"from its text: {found}. Report the score that mtsig computed."
    )


def is_rounding_of(stored: float, score: float, metric: MetricInfo) -> bool:
    """Return whether `stored` is `score` rounded, to four decimals for a rate or else to two."""
    return abs(stored - score) <= (0.5e-4 if metric.is_rate else 0.5e-2) + 1e-9


def _why_differs(run: Run) -> str:
    entries = run.entries
    has_blanks = any(map(is_blank, entries.outputs or ())) or () in (entries.references or ())
    if entries.n_errors or has_blanks:
        return "it treats errored or blank entries differently"
    return "its entries or settings have changed since it was scored"


# The share of entries that a secondary metric may lack without a warning.
_SHARE_WORTH_A_WARNING = 0.1
_FEW_BLANKS = 0.002  # This share of blank outputs moves chrF++ by about a tenth of a point.
_BLANKS_SCORED_AS = {Scoring.OLD_HARNESS: "as the word EMPTY"}


def review(selection: Selection, stats: TestSetStats) -> Iterator[ResultWarning]:
    setup = selection.setup
    pairing = setup.pairing
    messages = {
        Code.ENTRIES_EXCLUDED: sentences(_closing_rows(pairing), _excluded(pairing)),
        Code.SCORES_MISSING: _scores_missing(selection, stats),
        Code.ERRORED_ENTRIES: _errored(pairing),
        Code.BLANK_OUTPUTS: _blank_outputs(pairing),
        Code.BLANK_REFERENCES: _blank_references(pairing),
        Code.IDENTICAL_OUTPUTS: _identical(pairing),
        Code.IDENTICAL_REPEATS: _identical_repeats(pairing, stats),
        Code.COLLAPSED_REPEAT: _collapsed(pairing, stats),
        Code.SOURCE_COPIES: _source_copies(pairing),
        Code.STORED_SCORE_DIFFERS: stored_score_gaps(selection, stats),
        Code.FEW_WORD_BIGRAMS: _word_bigrams(selection, stats),
        Code.NOT_TESTABLE: _not_testable(selection, stats),
    }
    if stats.has_only_human_metrics:
        del messages[Code.BLANK_OUTPUTS], messages[Code.BLANK_REFERENCES]
    most_blanks = max(map(_count_blanks, pairing.runs))
    is_serious = {
        Code.BLANK_OUTPUTS: most_blanks > _FEW_BLANKS * len(pairing),
        Code.FEW_WORD_BIGRAMS: stats.primary.name == CHRF,
    }
    for code, message in messages.items():
        if message:
            yield code.saying(message).graded(is_serious=is_serious.get(code, True))
    yield from _metric_warnings(selection, stats)


def _metric_warnings(selection: Selection, stats: TestSetStats) -> Iterable[ResultWarning]:
    """Return the warnings that the metrics give, merged into one warning for each code."""
    by_code: dict[str, ResultWarning] = {}
    for metric in selection.metrics:
        if metric.info.name not in stats.by_metric:
            continue
        for warning in metric.warnings(selection.setup, stats.by_metric[metric.info.name].totals):
            before = by_code.setdefault(warning.code, warning)
            if warning.message not in before.message:
                message = sentences(before.message, warning.message)
                by_code[warning.code] = replace(before, message=message)
    return by_code.values()


def left_out_metrics(selection: Selection, scored: Collection[str]) -> list[str]:
    empty = []
    for metric in selection.metrics:
        if metric.info.name not in scored:
            reason = "the model gave no usable answer" if metric.has_failed else "nothing to score"
            empty.append(f"{metric.info.title} ({reason})")
    return [*empty, *selection.left_out]


def sparse_runs(systems: Sequence[System]) -> ResultWarning:
    cases = listed((f"{system.label} ({system.n_entries:,})" for system in systems), 8)
    return Code.SET_ASIDE.saying(
        "These systems were left out, because they have under half as many entries as the "
        f"others: {cases}. To test one of them on the entries that it has, compare it with just "
        "one other system.",
    )


def error_marks(pairing: Pairing) -> NDArray[np.bool_]:
    """Return a (runs, entries) array that is True where a run errored."""
    marks = np.zeros((len(pairing.runs), len(pairing)), dtype=bool)
    for row, run in zip(marks, pairing.runs, strict=True):
        if run.entries.errors:
            row[:] = list(map(bool, run.entries.errors))
    return marks


def _per_run(pairing: Pairing, counts: Iterable[int]) -> str:
    pairs = zip(pairing.labels, counts, strict=True)
    return listed(f"{count:,} in {label}" for label, count in pairs if count)


def _excluded(pairing: Pairing) -> str:
    shortest = pairing.original_sizes.index(min(pairing.original_sizes))
    is_to_blame = not pairing.unshared[shortest]
    shortest_run = pairing.labels[shortest] if is_to_blame else "another run"
    causes = [
        f"{len(ids):,} from {label} that {shortest_run} lacks ({listed(ids, 3)})"
        for label, ids in zip(pairing.labels, pairing.unshared, strict=True)
        if ids
    ]
    if causes:
        causes = [listed(causes, 3, "; ")]
    if ids := pairing.mismatched:
        kind = "reference" if pairing.references else "source"
        causes.append(f"{len(ids):,} whose {kind} differs between runs ({listed(ids, 3)})")
    if not causes:
        return ""
    return (
        f"Some entries were left out: {'; '.join(causes)}. The scores cover the "
        f"{counted(len(pairing), 'shared entry')}. Complete the runs if you want every entry to "
        "count."
    )


def _closing_rows(pairing: Pairing) -> str:
    counts = _per_run(pairing, (run.n_closing_rows for run in pairing.runs))
    return counts and f"Rows of sums or means at the end of a table were left out: {counts}."


def _scores_missing(selection: Selection, stats: TestSetStats) -> str:
    pairing = selection.setup.pairing
    # Errored entries and failing metrics get separate warnings.
    errored = error_marks(pairing)
    failing = [metric.info for metric in selection.metrics if metric.has_failures]
    cases = {}
    for metric, absent in stats.gaps.items():
        if metric in failing:
            continue
        rated = ~np.isnan(stats.by_metric[metric.name].observed)  # Unrated runs have NaN.
        # An entry that no run has a value for does not count as missing.
        lacking = absent & rated[:, None] & ~absent[rated].all(axis=0)
        if metric == stats.primary or stats.settings.metrics:
            needs_warning = bool(lacking.any())
        else:
            n_lost = (lacking & ~errored).any(axis=0).sum()
            needs_warning = n_lost > _SHARE_WORTH_A_WARNING * len(pairing)
        if needs_warning:
            cases[metric] = lacking.sum(axis=1).tolist()
    if not cases:
        return ""
    first, *others = cases
    also = ""
    if others:
        also = f" Values are also missing for {listed((metric.title for metric in others), 3)}."
    return (
        f"{first.title} is scored on only {stats.by_metric[first.name].n_scored:,} of "
        f"{counted(len(pairing), 'entry')}, as values are missing: "
        f"{_per_run(pairing, cases[first])}.{also} Every run is scored on the entries that "
        "all have."
    )


def _errored(pairing: Pairing) -> str:
    counts = _per_run(pairing, (run.entries.n_errors for run in pairing.runs))
    ways = set()
    for run in pairing.runs:
        if run.entries.n_errors:
            ways.add("as empty text" if run.scoring is Scoring.HARNESS else "as they stand")
    return counts and (
        f"Some entries ended in an error: {counts}. Their outputs are scored "
        f"{' or '.join(sorted(ways))}, and exact match skips them. Translate them again for a "
        "fair comparison."
    )


def _count_blanks(run: Run) -> int:
    """Count a run's blank outputs.

    In a resegmented run, only the entries of wholly blank documents count, since the resegmenting
    caused the other blanks.
    """
    outputs = run.entries.outputs or ()
    if not run.uncut:
        return sum(map(is_blank, outputs))
    documents = run.entries.documents or ("",) * len(outputs)
    filled = {doc for doc, text in zip(documents, outputs, strict=True) if not is_blank(text)}
    return sum(doc not in filled for doc in documents)


def _blank_outputs(pairing: Pairing) -> str:
    blanks = list(map(_count_blanks, pairing.runs))
    ways = {
        _BLANKS_SCORED_AS.get(run.scoring, "as empty text")
        for run, count in zip(pairing.runs, blanks, strict=True)
        if count
    }
    counts = _per_run(pairing, blanks)
    return counts and (
        f"Some outputs are blank: {counts}. They are scored {' or '.join(sorted(ways))}. Check "
        "that no translation was lost."
    )


def _blank_references(pairing: Pairing) -> str:
    count = (pairing.references or ()).count(()) if pairing.has_text else 0
    if not count:
        return ""
    return (
        f"There is no reference for {counted(count, 'entry')}. chrF, BLEU and TER skip those "
        "entries, and exact match counts them as misses. Add their references, or remove the "
        "entries."
    )


def _identical(pairing: Pairing) -> str:
    twins: dict[object, list[str]] = {}
    for label, rows in zip(pairing.system_labels, pairing.systems, strict=True):
        outputs = tuple(pairing.runs[row].entries.outputs for row in rows)
        if all(outputs):
            twins.setdefault(outputs, []).append(label)
    groups = listed((" = ".join(labels) for labels in twins.values() if len(labels) > 1), 3, "; ")
    return (
        groups
        and f"Some runs have identical outputs: {groups}. Check that you named the right files."
    )


def _identical_repeats(pairing: Pairing, stats: TestSetStats) -> str:
    metric_stats = stats.by_metric[stats.primary.name]
    twins = listed(
        f"{pairing.labels[one]} = {pairing.runs[other].repeat}"
        for rows in pairing.systems
        for one, other in combinations(rows, 2)
        if pairing.runs[one].entries.outputs == pairing.runs[other].entries.outputs
        and not len(metric_stats.differing(one, other))
    )
    return twins and (
        f"Some repeats of a system are identical: {twins}. Copies hide how much training varies, "
        "so the p-values come out too small. Check that each repeat was trained with a different "
        "seed."
    )


def _collapsed(pairing: Pairing, stats: TestSetStats) -> str:
    cases: dict[int, str] = {}
    for metric in (stats.primary, *stats.metrics):
        metric_stats = stats.by_metric[metric.name]
        decimals = decimals_for(metric.is_rate, metric_stats.observed)
        for rows in pairing.systems:
            for run, best in collapsed_repeats(metric_stats, rows, metric.sign):
                score = format_score(metric_stats.observed[run], decimals)
                best_score = format_score(metric_stats.observed[best], decimals)
                cases.setdefault(
                    run, f"{pairing.labels[run]} ({metric.title} {score}, against {best_score})"
                )
    found = listed(cases.values(), 3, "; ")
    return found and (
        f"A repeat is far worse than the best repeat of its system: {found}. That widens the "
        "confidence interval so much that it could hide any gap. Check whether that training run "
        "failed, and then repeat it or report it."
    )


def _source_copies(pairing: Pairing) -> str:
    sources = [source.strip() or None for source in pairing.sources or ()]
    copies = (
        sum(map(operator.eq, sources, map(str.strip, run.entries.outputs or ())))
        for run in pairing.runs
    )
    counts = _per_run(pairing, (count if 2 * count > len(pairing) else 0 for count in copies))
    return counts and (
        f"Most outputs are copies of the source: {counts}, out of {len(pairing):,}. Check that "
        "the file holds translations."
    )


def _word_bigrams(selection: Selection, stats: TestSetStats) -> str:
    if not (CHRF in stats.by_metric and lacks_word_bigrams(selection.setup.references)):
        return ""
    remedy: str = Message("Prefer ", Option("metric", "corpus_chrf_plain"), ".")
    if stats.primary.name == CHRF_PLAIN:
        remedy = "Plain chrF is the primary metric instead."
    return sentences(FEW_WORD_BIGRAMS, remedy)


def _not_testable(selection: Selection, stats: TestSetStats) -> str:
    found = listed(left_out_metrics(selection, stats.by_metric), 6, "; ")
    return found and Message(
        "These metrics were left out: ",
        found,
        ". To be tested, a metric needs a score for each entry in every run.",
    )
