"""The public functions that compare lists, arrays, DataFrames and files, and load saved results."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import Steps, finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.analysis.questions.gate import run_gate
from mtsig_tui.analysis.results import result as numbers
from mtsig_tui.api.gathering import Gatherer, SetData, slicing
from mtsig_tui.api.keyword_types import CompareKeywords, GateKeywords
from mtsig_tui.api.keywords import COMPARING, GATING, keywords_in_errors
from mtsig_tui.api.result import Result
from mtsig_tui.errors import InputError
from mtsig_tui.export.saved import open_saved
from mtsig_tui.io.content import SavedResult
from mtsig_tui.io.patterns import RunPath
from mtsig_tui.io.reader import Reader
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.report.progress import with_progress

File = str | PathLike[str]
ColumnArgument = Iterable[Any] | File
ProgressCallback = bool | Callable[[str, int, int], object]


@COMPARING.shown_in
def compare(
    systems: Mapping[str, Any] | ColumnArgument,
    references: ColumnArgument | None = None,
    *,
    sources: ColumnArgument | None = None,
    documents: ColumnArgument | None = None,
    scores: Mapping[str, Mapping[str, Iterable[Any]]] | None = None,
    by: Iterable[Any] | Mapping[str, Iterable[Any]] = (),
    progress: ProgressCallback = False,
    **keywords: Unpack[CompareKeywords],
) -> Result:
    """Test whether two or more systems differ, on one test set or on several.

    The default method is the two-sided paired bootstrap (Efron and Tibshirani, 1993; Koehn, 2004),
    with percentile intervals. It resamples whole documents if the test set has 6 or more. If the
    systems differ on few entries or documents, it draws random halves of the test set instead
    (Hartigan, 1969). Systems with repeats (runs with different seeds) get a t test that also
    counts the variation between repeats. The numbers are exactly those of `mtsig significance`.

    Parameters
    ----------
    systems
        A dict from each system's name to its outputs, its per-entry scores, a list of either for
        each repeat, or a path or pattern. In place of the dict, you may pass a wide or long
        DataFrame, a folder or a pattern. For several test sets, pass a dict from each set's name
        to a dict with "systems" and any of "references", "sources", "documents" and "scores".
    references
        A reference text for each entry, or a path. For several references, pass a list for each
        reference, as in sacreBLEU, or a list for each entry, as in Hugging Face.
    sources
        The source text of each entry, or a path.
    documents
        The document id of each entry, or a path.
    scores
        More per-entry scores to test, as `{metric: {system: numbers}}`.
    by
        Also test each slice of the test set, such as each domain. Pass the names of the fields
        to slice by, a label for each entry, or `{field: labels}`.
    progress
        True to show a progress line on stderr, or a function to call with the phase, the work
        done and the total work. Downloads are announced on stderr even if this is False.
    **keywords

    Returns
    -------
    Result
        The scores, the tests and the warnings. Print it to see the verdict.

    Raises
    ------
    InputError
        If an input or a setting cannot be used. The message names the input and gives the cause.

    Examples
    --------
    >>> references = [f"The train leaves at {hour} o'clock." for hour in range(1, 13)]
    >>> base = [text.replace("leaves", "goes") for text in references]
    >>> result = compare({"base": base, "ours": references}, references)
    >>> result.test("ours", "base", "bleu").significant
    True
    """
    fields, labels = slicing(by)
    options = COMPARING.options({**keywords, "by": fields})
    data = SetData(systems, references, sources, documents, scores, labels)
    return _run_comparison(data, options, progress, as_table=False)


@COMPARING.shown_in
def compare_table(
    test_sets: Mapping[str, Mapping[str, Any]] | ColumnArgument,
    *,
    references: File | None = None,
    sources: File | None = None,
    documents: File | None = None,
    systems: Iterable[str] = (),
    by: Iterable[str] = (),
    progress: ProgressCallback = False,
    **keywords: Unpack[CompareKeywords],
) -> Result:
    """Compare systems on each test set and on the sets' average, and return a table of them.

    The tests are those of `compare`, but the `Result` is a table of systems by test sets even if
    there is only one set. The average is unweighted, and its resample i is the mean of each set's
    resample i. The numbers are exactly those of `mtsig table`.

    Parameters
    ----------
    test_sets
        A dict from each test set's name to its inputs, as `compare` takes them: `{"systems": ...,
        "references": ..., "sources": ..., "documents": ..., "scores": ...}`. In place of the
        dict, you may pass a folder, a pattern or a long DataFrame.
    references, sources, documents
        The paths or patterns of the test sets' files, if `test_sets` is a folder or a pattern.
    systems
        The names of the systems to keep, in the order to show them. By default, all are kept.
    by
        The names of the fields, such as "domain", whose slices are tested too.
    progress
        True for a progress line on stderr, or a function to call, as in `compare`.
    **keywords

    Examples
    --------
    >>> base, ours = [0.5, 0.6, 0.7] * 10, [0.6, 0.8, 0.8] * 10
    >>> one = {"systems": {"base": base, "ours": ours}}
    >>> table = compare_table({"en-de": one, "en-fr": one}, higher_is_better=["score"])
    >>> round(table.test("ours", "base").delta, 3)
    0.133
    """
    options = COMPARING.options({**keywords, "systems": systems, "by": by})
    data = SetData(test_sets, references, sources, documents)
    return _run_comparison(data, options, progress, as_table=True)


def _run_comparison(
    data: SetData, options: Options, progress: ProgressCallback, *, as_table: bool
) -> Result:
    plan = Gatherer(options).plan(data, as_table=as_table)
    experiment = Experiment(plan, _workspace(options))
    analysis = _finish_with_progress(experiment.test(options.settings), progress)
    return Result(analysis, options, experiment)


@GATING.shown_in
def gate(
    baseline: Mapping[str, ColumnArgument] | ColumnArgument,
    candidate: Mapping[str, ColumnArgument] | ColumnArgument,
    references: Mapping[str, ColumnArgument] | ColumnArgument | None = None,
    *,
    sources: Mapping[str, ColumnArgument] | ColumnArgument | None = None,
    documents: Mapping[str, ColumnArgument] | ColumnArgument | None = None,
    progress: ProgressCallback = False,
    **keywords: Unpack[GateKeywords],
) -> Result:
    """Decide whether a candidate may replace a baseline, exactly as `mtsig gate` does.

    The decision is the `outcome` of the returned `Result`: "pass", "fail" or "undecided". Without
    a `margin`, the candidate fails only if it is significantly worse.

    Parameters
    ----------
    baseline, candidate
        The system's outputs, its per-entry scores, a list of either for each repeat, or a path.
        For several test sets, pass a pattern with `{set}`, or a dict keyed by test set.
    references, sources, documents
        The test set's references, source texts and document ids, as `compare` takes them. For
        several test sets, pass patterns with `{set}`, or dicts keyed by test set.
    progress
        True for a progress line on stderr, or a function to call, as in `compare`.
    **keywords

    Examples
    --------
    >>> gate([0.7, 0.9] * 60, [0.5, 0.6] * 60, higher_is_better=["score"]).outcome
    'fail'
    """
    options = GATING.options(keywords)
    sides = {"baseline": baseline, "candidate": candidate}
    plan = Gatherer(options).gate_plan(SetData(sides, references, sources, documents))
    experiment = Experiment(plan, _workspace(options), allow_one=plan.is_table)
    analysis = _finish_with_progress(
        run_gate(experiment, options.settings, rule=options.rule), progress
    )
    return Result(analysis, options, experiment)


def _workspace(options: Options) -> Workspace:
    return Workspace.create(options.scorers, store=options.models.cache)


def _finish_with_progress(
    steps: Steps[numbers.Analysis], progress: ProgressCallback
) -> numbers.Analysis:
    if callable(progress):
        return finish(steps, lambda step: progress(step.phase, step.done, step.total))
    if progress:
        return with_progress(steps, terminal_only=False)
    return finish(steps)


@keywords_in_errors()
def load(path: File) -> Result:
    """Load a comparison, a table or a report that any release of mtsig saved as JSON.

    Comparisons and tables keep their saved numbers. A report holds one run, which is scored again.

    Examples
    --------
    >>> compare({"a": [1.0, 2.0] * 9, "b": [2.0, 4.0] * 9}).export("saved.json")
    >>> load("saved.json").test("b", "a").delta
    1.5
    """
    found = Reader(ReadOptions(), keep_documents=True).read(RunPath(Path(path).expanduser()))
    if isinstance(found, SavedResult):
        return Result(open_saved(found), Options(), saved=found)
    [run, *others] = found
    if others or "mtsig" not in (run.document or ()):
        raise InputError(
            f"{path}: this file is not a comparison that mtsig saved. To compare runs, pass them "
            "to compare()"
        )
    saved = (run.document or {})["mtsig"]
    settings = Settings(
        saved.get("method", "bootstrap"),
        resample_by=saved.get("resample_by", "entry"),
        tokenize=run.stored.tokenize,
        lowercase=run.stored.lowercase,
    )
    result = finish(Experiment.of_run(run, Workspace()).test(settings))
    return Result(result, Options(), saved=SavedResult(Path(path), run.document or {}))
