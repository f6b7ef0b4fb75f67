"""The methods sentence, for pasting into a paper."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from mtsig_tui.comparison.main_table import MainTable
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.figures import format_percent
from mtsig_tui.metrics.registry import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.present import wording
from mtsig_tui.stats.methods import Method


def methods_sentence(comparison: Comparison) -> str:
    signatures = [f"{m.title}: {m.signature}" for m in comparison.metrics if m.signature]
    sentences = (
        _how(comparison, wording.size(comparison), comparison.n_tests),
        _repeats(comparison),
        wording.other_sizes(comparison),
        _signed(signatures),
    )
    return " ".join(filter(None, sentences))


def table_methods_sentence(table: MainTable) -> str:
    example, sets = fullest_part(table), counted(len(table.test_sets), "test set")
    unit = ", resampling documents" if table.settings.resample_by == "doc" else ""
    sentences = (
        _how(example, f"each of {sets} and on their unweighted average{unit}", table.n_tests),
        "A resample of the average is the mean of each set's own, with the same draws for sets of "
        "one size; the result is about these test sets, not about other languages or domains.",
        _repeats(example),
        _signed(table_signatures(table, lambda metric: metric.title)),
    )
    return " ".join(filter(None, sentences))


def fullest_part(table: MainTable) -> Comparison:
    """The test set that best shows how the table was tested."""
    return max(table.test_sets.values(), key=lambda part: (part.has_repeats, len(part.runs)))


def table_signatures(table: MainTable, name: Callable[[MetricInfo], str]) -> list[str]:
    """A metric's usual signature, and any other with the test sets that have it."""
    lines = []
    for metric in table.metrics:
        sets = defaultdict(list)
        for set_name, part in table.test_sets.items():
            sets[(part.metric(metric.name) or metric).signature].append(set_name)
        usual = max(sets, key=lambda signature: len(sets[signature]))
        lines.append(f"{name(metric)}: {usual}")
        lines += [f"{name(metric)} on {listed(sets[s], 8)}: {s}" for s in sets if s != usual]
    return lines


def test_summary(comparison: Comparison) -> str:
    """Short enough for a caption."""
    settings = comparison.settings
    draws = counted(settings.draws, "trial" if settings.method is Method.AR else "resample")
    spread = " Scores with ± are the mean and SD over repeats." * comparison.has_repeats
    return f"Test: {wording.method(comparison)}, {draws}, uncorrected.{spread}"


def _how(comparison: Comparison, data: str, n_tests: int) -> str:
    settings, version = comparison.settings, comparison.versions.get("mtsig")
    tool = f" with mtsig {version}" if version else ""
    if not comparison.tests:
        return f"Scores were computed{tool} on {data}, with no test."
    resamples = counted(settings.n_bootstrap, "resample")
    draws = counted(settings.n_trials, "trial") if settings.method is Method.AR else resamples
    kind = f"percentile bootstrap intervals from {resamples}"
    return (
        f"Significance was tested{tool} on {data} ({wording.method(comparison)}; {draws}, "
        f"seed {settings.seed}, α = {settings.alpha:g}), with no correction for the "
        f"{counted(n_tests, 'test')} made; intervals are {format_percent(1 - settings.alpha)} "
        f"{'t intervals' if comparison.has_repeats else kind}."
    )


def _repeats(comparison: Comparison) -> str:
    counts = sorted({len(run.repeats) for run in comparison.runs} - {0})
    if not counts:
        return ""
    sentence = f"Scores are means ± SD over {' or '.join(map(str, counts))} repeats."
    if comparison.tests:
        sentence += (
            " The variance of a difference adds that between repeats to that of a paired bootstrap "
            "of the test set, less the part they share, with Satterthwaite's degrees of freedom."
        )
        if not all(run.repeats for run in comparison.runs):
            sentence += " Where only single runs are involved, the paired bootstrap alone applies."
    return sentence


def _signed(signatures: Sequence[str]) -> str:
    return f"Metric signatures: {'; '.join(signatures)}." if signatures else ""
