"""Comparisons of whole reports, exactly as the command line makes them."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from mtsig_tui.api.options import Call, in_keywords, keywords_in_errors
from mtsig_tui.comparison.experiment import Experiment
from mtsig_tui.comparison.progress import finish
from mtsig_tui.comparison.result import Result
from mtsig_tui.errors import InputError, MtsigWarning, naming
from mtsig_tui.exporters.json_writer import to_document
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.formats.harness import read_report
from mtsig_tui.readers.loading import load_runs
from mtsig_tui.readers.reader import Reader
from mtsig_tui.runs.model import ReadOptions, Run
from mtsig_tui.runs.plan import Plan
from mtsig_tui.runs.systems import by_system
from mtsig_tui.stats.methods import SignificanceResult

Report = Mapping[str, Any] | str | PathLike[str]


@keywords_in_errors()
def run_significance_tests(
    report_a: Report,
    report_b: Report,
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
) -> list[SignificanceResult]:
    """Test every default metric on the entries that two reports share.

    Each report is a harness dict or a path. The test is the two-sided paired bootstrap, with
    `n_bootstrap` resamples drawn from `seed`, at the level `alpha`.

    Examples
    --------
    >>> entry = {"expected": "a b c d", "predicted": "a b c d"}
    >>> a = {"entries": [{"id": number, **entry} for number in range(200)]}
    >>> [test.p_value for test in run_significance_tests(a, a)]
    [1.0, 1.0, 1.0]
    """
    call = Call.of(locals())
    runs = _runs([report_a, report_b])
    if len(by_system(runs)) > 2:
        raise InputError(f"expected two runs, found {len(runs)}; use compare_reports for more")
    return [test.result for test in _compare(runs, call).lead.p_tests(0, 1).values()]


@keywords_in_errors()
def compare_reports(
    reports: Iterable[Report],
    n_bootstrap: int = 1000,
    alpha: float = 0.05,
    seed: int = 12345,
    *,
    method: str = "bootstrap",
    n_trials: int = 10_000,
    resample_by: str = "entry",
    metrics: Iterable[Any] = (),
    tokenize: str | None = None,
    lowercase: bool = False,
    lower_is_better: Iterable[str] = (),
    higher_is_better: Iterable[str] = (),
    by: Iterable[str] = (),
    baseline: str | None = None,
    detect: float | None = None,
    top: int = 0,
    target_lang: str | None = None,
    significance: bool = True,
    why: bool = False,
) -> dict[str, Any]:
    """Compare two or more reports, and return the document that `--export` writes as JSON.

    Each report is a harness dict or a path. The keywords and the method are those of `compare`.

    Examples
    --------
    >>> entry = {"expected": "a b c d", "predicted": "a b c d"}
    >>> a = {"entries": [{"id": number, **entry} for number in range(200)]}
    >>> compare_reports([a, a], metrics=["bleu"])["significance"][0]["delta"]
    0.0
    """
    call = Call.of(locals())
    if isinstance(reports, Mapping) or not isinstance(reports, Iterable | PathLike):
        raise InputError(f"expected a list of reports or paths, not {quoted(reports)}")
    runs = _runs([reports] if isinstance(reports, str | PathLike) else reports)
    return to_document(_compare(runs, call))


def _runs(reports: Iterable[Report]) -> list[Run]:
    runs = []
    for number, report in enumerate(reports, start=1):
        if isinstance(report, str | PathLike):
            runs += load_runs([Path(report)], Reader(ReadOptions()))
            continue
        with naming(f"report {number}"):
            if not isinstance(report, Mapping):
                raise InputError(f"must be a dict or a path, not a {type(report).__name__}")
            runs.append(read_report(report, f"run_{number}"))
    if not runs:
        raise InputError("there are no reports")
    return runs


def _compare(runs: list[Run], call: Call) -> Result:
    experiment = Experiment(Plan.of_runs(runs, call.settings.baseline), call.workspace)
    result = finish(experiment.test(call.settings))
    for notice in result.notices:
        warnings.warn(MtsigWarning(in_keywords(notice.message), notice.code), stacklevel=4)
    return result
