"""The public functions that test a harness's whole reports."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.api.keyword_types import ReportKeywords
from mtsig_tui.api.keywords import COMPARING, as_keyword
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.planning import plan_of
from mtsig_tui.errors import InputError, MtsigWarning, naming
from mtsig_tui.export.json_writer import to_document
from mtsig_tui.harness.reports import report_rows
from mtsig_tui.io.choosing import require_heeded, runs_in
from mtsig_tui.io.load import find_specs, with_ratings
from mtsig_tui.io.reader import Reader
from mtsig_tui.messages import worded
from mtsig_tui.options.chosen import Options
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace
from mtsig_tui.report.styling import require_fit, styled
from mtsig_tui.stats.methods import SignificanceResult

Report = Mapping[str, Any] | str | PathLike[str]


@COMPARING.shown_in
def run_significance_tests(
    report_a: Report,
    report_b: Report,
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
    **keywords: Unpack[ReportKeywords],
) -> list[SignificanceResult]:
    """Test two reports on the entries that they share, and return a result for each metric.

    Each report is a harness's report as a dict, or a path. By default, every default metric gets
    the two-sided paired bootstrap, with `n_bootstrap` resamples drawn with the random `seed`, at
    the significance level `alpha`. Any warnings are issued as `MtsigWarning`.

    Parameters
    ----------
    **keywords

    Examples
    --------
    >>> entry = {"expected": "a b c d", "predicted": "a b c d"}
    >>> a = {"entries": [{"id": number, **entry} for number in range(200)]}
    >>> [test.p_value for test in run_significance_tests(a, a)]
    [1.0, 1.0, 1.0]
    """
    options = COMPARING.options(
        {**keywords, "n_bootstrap": n_bootstrap, "alpha": alpha, "seed": seed}
    )
    plan = _plan([report_a, report_b], options)
    if plan.is_table or len(plan.systems) > 2:
        raise InputError(
            f"expected two runs, found {len(plan.specs)}; use compare_reports for more"
        )
    return [test.result for test in _tested(plan, options).only.p_tests(0, 1).values()]


@COMPARING.shown_in
def compare_reports(
    reports: Iterable[Report],
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
    **keywords: Unpack[ReportKeywords],
) -> dict[str, Any]:
    """Compare two or more reports, and return the result as the dict that a JSON export holds.

    Each report is a harness's report as a dict, or a path. The tests are those of `compare`, with
    `n_bootstrap` resamples drawn with the random `seed`, at the significance level `alpha`. Any
    warnings are issued as `MtsigWarning`.

    Parameters
    ----------
    **keywords

    Examples
    --------
    >>> entry = {"expected": "a b c d", "predicted": "a b c d"}
    >>> a = {"entries": [{"id": number, **entry} for number in range(200)]}
    >>> compare_reports([a, a], metrics=["bleu"])["significance"][0]["delta"]
    0.0
    """
    options = COMPARING.options(
        {**keywords, "n_bootstrap": n_bootstrap, "alpha": alpha, "seed": seed}
    )
    if isinstance(reports, str | PathLike):
        reports = [reports]
    if isinstance(reports, Mapping) or not isinstance(reports, Iterable):
        raise InputError(f"expected a list of reports or paths, not {quoted(reports)}")
    result = _tested(_plan(reports, options), options)
    require_fit(result, options.style)
    return to_document(styled(result, options.style))


def _plan(reports: Iterable[Report], options: Options) -> Plan:
    reader = Reader(options.read, options.choice)
    specs: list[RunSpec] = []
    for number, report in enumerate(reports, start=1):
        if isinstance(report, str | PathLike):
            found = find_specs([Path(report)], reader)
            specs += (replace(spec, argument=number) for spec in found)
            continue
        with naming(f"report {number}"):
            if not isinstance(report, Mapping):
                raise InputError(f"must be a dict or a path, not a {type(report).__name__}")
            rows = report_rows(report, f"run_{number}", options.read).about(document=None)
            runs = runs_in([rows], options.read).values()
            specs += (RunSpec(reader.join(run), argument=number) for run in runs)
    if not specs:
        raise InputError("the list of reports is empty. Pass at least two reports or paths")
    require_heeded((spec.load() for spec in specs), options.read)
    return with_ratings(plan_of(specs, options.choice, options.settings.baseline), options.read)


def _tested(plan: Plan, options: Options) -> Analysis:
    workspace = Workspace.create(options.scorers, store=options.models.cache)
    result = finish(Experiment(plan, workspace).test(options.settings))
    for warning in result.warnings:
        message = worded(warning.message, as_keyword)
        warnings.warn(MtsigWarning(message, warning.code), stacklevel=4)
    return result
