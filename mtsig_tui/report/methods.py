"""Sentences on how a result was obtained, for a paper's methods section and captions."""

from collections import defaultdict
from collections.abc import Callable

from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import format_percent
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.report import no_verdict, resampling, wording
from mtsig_tui.stats.methods import Method

_AVERAGE = (
    "Each resample of the average is the mean of one resample of every test set, and test sets of "
    "the same size share their random draws. The result holds for these test sets, and not for "
    "other languages or domains."
)


def methods_sentence(result: Analysis) -> str:
    example = result.example
    if result.has_average:
        sets = counted(len(result.test_sets), "test set")
        data = f"each of {sets} and on their unweighted average{resampling.units(result)}"
        sentences = [_how(example, data, result.n_tests), wording.table_sample(result), _AVERAGE]
        sentences += (
            f"{name} is the average of {listed(map(result.set_title, group.test_sets), 12)}."
            for name, group in result.groups.items()
        )
    else:
        sentences = [
            _how(example, wording.size(example), result.n_tests),
            wording.other_sizes(example),
        ]
    sentences += [*resampling.about_the_units(result), resampling.halves(result), _repeats(example)]
    untested = listed(metric.title for metric in result.metrics if not metric.has_p_value)
    if untested and example.is_tested:
        sentences.append(f"Gaps on {untested} have intervals but no p-values.")
    sentences.append(no_verdict.on_result(result, result.metrics))
    if signed := "; ".join(signatures(result, lambda metric: metric.title)):
        sentences.append(f"Metric signatures: {signed}.")
    return " ".join(filter(None, sentences))


def signatures(result: Analysis, name: Callable[[MetricInfo], str]) -> list[str]:
    """Return a line with each metric's commonest signature, and a line for each other one.

    The lines for the other signatures name the test sets that have them.
    """
    lines = []
    for metric in result.metrics:
        sets = defaultdict(list)
        for set_name, part in result.test_sets.items():
            sets[str((part.metric(metric.name) or metric).signature)].append(set_name)
        usual = max(sets, key=lambda signature: len(sets[signature]))
        if usual:
            lines.append(f"{name(metric)}: {usual}")
        for signature, set_names in sets.items():
            if signature != usual:
                lines.append(f"{name(metric)} on {listed(set_names, 8)}: {signature}")
    return lines


def test_summary(result: Analysis) -> str:
    """Return a description of the significance test that is short enough for a caption."""
    example, settings = result.example, result.settings
    draws = counted(settings.draws, "trial" if settings.method is Method.AR else "resample")
    sentences = []
    if result.has_average:
        sentences += ["The average is unweighted.", wording.table_sample(result)]
    sentences.append(f"Test: {wording.method(example)}, {draws}, uncorrected.")
    if example.has_repeats:
        sentences.append("Scores with ± are the mean and SD over repeats.")
    sentences.append(no_verdict.on_result(result, result.metrics))
    return " ".join(filter(None, sentences))


def _how(comparison: Comparison, data: str, n_tests: int) -> str:
    settings = comparison.settings
    version = comparison.versions.get("mtsig")
    tool = f" with mtsig {version}" if version else ""
    if not comparison.is_tested:
        drawn = f"{counted(settings.n_bootstrap, 'resample')}, seed {settings.seed}"
        how = f", with percentile bootstrap intervals ({drawn})" if comparison.intervals else ""
        return f"Scores were computed{tool} on {data}{how}, with no test."
    resamples = counted(settings.n_bootstrap, "resample")
    draws = counted(settings.n_trials, "trial") if settings.method is Method.AR else resamples
    kind = f"percentile bootstrap intervals from {resamples}"
    if comparison.has_repeats:
        kind = "t intervals"
    intervals = f"{format_percent(1 - settings.alpha)} {kind}"
    if not n_tests:
        return (
            f"Gaps were estimated{tool} on {data}, with paired {intervals} (seed {settings.seed})."
        )
    return (
        f"Significance was tested{tool} on {data} ({wording.method(comparison)}; {draws}, "
        f"seed {settings.seed}, α = {settings.alpha:g}), with no correction for the "
        f"{counted(n_tests, 'test')} made; intervals are {intervals}."
    )


def _repeats(comparison: Comparison) -> str:
    counts = sorted({len(run.repeats) for run in comparison.systems} - {0})
    if not counts:
        return ""
    sentence = f"Scores are means ± SD over {' or '.join(map(str, counts))} repeats."
    if comparison.is_tested:
        sentence += (
            " The variance of a difference adds that between repeats to that of a paired bootstrap "
            "of the test set, less the part they share, with Satterthwaite's degrees of freedom."
        )
        if not all(run.repeats for run in comparison.systems):
            sentence += " Where only single runs are involved, the paired bootstrap alone applies."
    return sentence
