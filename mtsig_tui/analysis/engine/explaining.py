"""Adding explanations to a comparison: the details of its entries, `--why` and `--top`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mtsig_tui.analysis.engine.measuring import TestSet
from mtsig_tui.analysis.engine.progress import Progress, Steps, as_one_step
from mtsig_tui.analysis.engine.set_stats import TestSetStats
from mtsig_tui.analysis.engine.significance import run_tests
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.questions.explain import (
    Findings,
    Tally,
    error_parts,
    explain_faults,
    explain_words,
    missed_terms,
)
from mtsig_tui.analysis.questions.influence import with_top_entries
from mtsig_tui.analysis.questions.typography import MUCH_OF_A_GAP, in_one_style
from mtsig_tui.analysis.results.comparison import CloseUp, Comparison, median_repeat
from mtsig_tui.analysis.results.why import Why
from mtsig_tui.metrics.bleu import Bleu
from mtsig_tui.metrics.registry import BLEU, TER, TERMS
from mtsig_tui.records import replace
from mtsig_tui.stats.methods import SignificanceResult

if TYPE_CHECKING:
    from mtsig_tui.metrics.terms import TermRate


def explained(
    comparison: Comparison, test_set: TestSet, stats: TestSetStats, workspace: Workspace
) -> Steps[Comparison]:
    """Return the comparison with its `close_up`, and with `--why` and `--top` if they are set."""
    settings = comparison.settings
    shown = [runs[median_repeat(comparison, n)] for n, runs in enumerate(test_set.pairing.systems)]
    scored = test_set.pairing.with_columns(stats.computed)
    close_up = CloseUp(scored, stats.by_metric, test_set.faults)
    if comparison.has_repeats:
        pairing = scored.of_runs([[row] for row in shown], range(len(shown)))
        by_metric = {name: each.of_runs(shown) for name, each in close_up.by_metric.items()}
        close_up = CloseUp(pairing, by_metric, test_set.faults.of(pairing))
    if workspace.memory:  # Only the app shows single entries, and only the app has a memory cache.
        terms = yield from _term_rate(test_set, stats, workspace)
        if terms:
            close_up = replace(close_up, missed_terms=[terms.missing[run] for run in shown])
    if settings.why:
        why, findings = yield from _why(comparison, test_set, stats, shown, workspace)
        comparison = replace(comparison, why=why, findings=findings)
    if settings.top:
        comparison = with_top_entries(comparison, close_up, settings.top)
    return replace(comparison, close_up=close_up)


def _why(
    comparison: Comparison,
    test_set: TestSet,
    stats: TestSetStats,
    shown: Sequence[int],
    workspace: Workspace,
) -> Steps[tuple[Why, Findings]]:
    """Return every explanation that the runs' texts and error marks allow, and their entries."""
    pairing, memory = test_set.pairing.with_columns(stats.computed), workspace.memory
    why, findings = Why(), Findings()
    if pairing.has_text:
        why, findings = yield from _words(test_set, stats, shown, workspace)
        plain = yield from _without_typography(comparison, test_set, stats, workspace)
        why = replace(why, without_typography=plain)
    if pairing.has_text or test_set.faults.can_be_found:
        why, broken = yield from explain_faults(why, pairing, stats, shown, test_set.faults, memory)
        findings |= broken
    rate = yield from _term_rate(test_set, stats, workspace)
    if rate:
        terms = missed_terms([rate.missing[run] for run in shown], rate.required)
        why = replace(why, terms=tuple(terms))
        findings |= dict(terms.items())
    errors, marked = yield from error_parts(pairing, stats, shown, memory)
    return replace(why, errors=errors), findings | marked


def _term_rate(
    test_set: TestSet, stats: TestSetStats, workspace: Workspace
) -> Steps["TermRate | None"]:
    """Return the `terms` metric, which lists each output's missed terms, or None if unused."""
    has_terms = any(run.glossary or run.entries.terms for run in test_set.pairing.runs)
    if not (has_terms and TERMS in stats.by_metric):
        return None
    from mtsig_tui.metrics.terms import TermRate

    metric, _ = yield from test_set.built_in(TERMS, stats.settings, workspace)
    return metric if isinstance(metric, TermRate) else None


def _words(
    test_set: TestSet, stats: TestSetStats, shown: Sequence[int], workspace: Workspace
) -> Steps[tuple[Why, Findings]]:
    pairing = test_set.pairing
    bleu, bleu_stats = yield from test_set.built_in(BLEU, stats.settings, workspace)
    assert isinstance(bleu, Bleu)
    if (tally := test_set.tallies.get((bleu.info, *shown))) is None:
        tally = Tally(pairing, bleu.words, bleu.tokenizer, shown)
        yield from (Progress("Explaining", done, len(pairing)) for done in tally.count())
        test_set.tallies[bleu.info, *shown] = tally
    return (yield from explain_words(pairing, stats, bleu_stats, tally, workspace.memory))


def _without_typography(
    comparison: Comparison, test_set: TestSet, stats: TestSetStats, workspace: Workspace
) -> Steps[tuple[SignificanceResult, ...]]:
    """Test each significant gap again in one style, and keep those that shrink by much."""
    pairing = in_one_style(test_set.pairing)
    outputs_before = [run.entries.outputs for run in test_set.pairing.runs]
    outputs_after = [run.entries.outputs for run in pairing.runs]
    if outputs_after == outputs_before:
        return ()
    plain = TestSet(pairing.runs, pairing)
    shrunk = []
    for metric in comparison.metrics:
        test = comparison.test(metric.name)
        compares_spellings = metric.weighs_length or metric.name == TER
        if not (compares_spellings and test and test.result.significant):
            continue
        _, counts = yield from plain.built_in(metric.name, stats.settings, workspace)
        steps = run_tests(stats.with_statistics({metric: counts}), workspace.memory)
        again = (yield from as_one_step(steps, Progress("Explaining", 1, 1))).test(metric.name)
        if again and 1 - again.result.delta / test.result.delta >= MUCH_OF_A_GAP:
            shrunk.append(again.result)
    return tuple(shrunk)
