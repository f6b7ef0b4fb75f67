"""The `Result` class, which `compare`, `compare_table`, `gate` and `load` return."""

import asyncio
import copy
import sys
import threading
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

import click

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.selection import require_name
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results import result
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.api.keyword_types import StyleKeywords
from mtsig_tui.api.keywords import STYLING, as_keyword, keywords_in_errors
from mtsig_tui.data.plan import ONLY_SET
from mtsig_tui.errors import InputError, MtsigWarning
from mtsig_tui.export import console, html_page, latex, markdown, spreadsheet
from mtsig_tui.export.json_writer import to_document
from mtsig_tui.export.registry import export
from mtsig_tui.io.content import SavedResult
from mtsig_tui.messages import worded
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.kinds import MetricName
from mtsig_tui.options.showing import Style
from mtsig_tui.paths import absolute_path
from mtsig_tui.phrases import require_known
from mtsig_tui.records import replace
from mtsig_tui.report import no_verdict
from mtsig_tui.report.styling import require_fit, styled
from mtsig_tui.stats.methods import SignificanceResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result:
    """The scores, tests and warnings of a comparison or a table.

    Print a result, or leave it as the last value of a notebook cell, to see its tables and verdict.

    Examples
    --------
    >>> from mtsig_tui import compare
    >>> result = compare({"base": [0.5, 0.6] * 60, "ours": [0.7, 0.9] * 60})
    >>> result.test("base", "ours").winner
    'B'
    >>> result.to_dict()["n_entries"]
    120
    """

    def __init__(
        self,
        numbers: result.Analysis,
        options: Options,
        experiment: Experiment | None = None,
        saved: SavedResult | None = None,
    ) -> None:
        """Do not call this: get a result from `compare`, `compare_table`, `gate` or `load`."""
        require_fit(numbers, options.style)
        self._plain = numbers
        self._numbers = styled(numbers, options.style)
        self._options = options
        self._experiment = experiment
        self._saved = saved
        self._inputs = list(options.inputs)
        if experiment:
            self._inputs.extend(experiment.plan.inputs)
        if saved:
            self._inputs.append(absolute_path(saved.path))

    @property
    def warnings(self) -> list[MtsigWarning]:
        """The warnings about this result, including minor notes. Each has a `code` attribute."""
        return [
            MtsigWarning(worded(warning.message, as_keyword), warning.code)
            for warning in self._numbers.warnings
        ]

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """The scores, as `{metric: {system: score}}`. For a table, these are the averages."""
        part = self._part(None)
        labels = [run.label for run in part.systems]
        by_metric = {}
        for metric in part.metrics:
            by_metric[metric.name] = {
                label: part.scores[metric.name][position]
                for position, label in enumerate(labels)
                if part.has(metric.name, position)
            }
        return by_metric

    @property
    def ranking(self) -> list[dict[str, Any]]:
        """The systems, best first, as a dict for each.

        A dict has the `system`'s name, its `score` on the primary metric, the best and worst ranks
        that the tests allow (`rank_best` and `rank_worst`), and its `cluster`. Every system is
        significantly better than all those in later clusters.
        """
        part = self._part(None)
        return [
            {
                "system": part.systems[standing.run].label,
                "score": part.scores[part.primary.name][standing.run],
                "rank_best": standing.rank_best,
                "rank_worst": standing.rank_worst,
                "cluster": standing.cluster,
            }
            for standing in rank(part, part.primary)
        ]

    @property
    def test_sets(self) -> dict[str, "Result"]:
        """The result on each of a table's test sets, by name. Empty if this is not a table."""
        found = {}
        for name, part in self._numbers.test_sets.items():
            if name == ONLY_SET:
                break
            found[name] = Result(result.Analysis.of(part), replace(self._options, style=Style()))
            found[name]._inputs = self._inputs
        return found

    @property
    def outcome(self) -> str | None:
        """The gate's decision: "pass", "fail" or "undecided". None for any other result."""
        return self._numbers.outcome.value if self._numbers.is_gated else None

    def test(
        self, a: str, b: str, metric: str | None = None, *, test_set: str | None = None
    ) -> SignificanceResult:
        """Return the significance test between the systems named `a` and `b`.

        Its `delta` is `a`'s score minus `b`'s, and its `winner` calls them "A" and "B". `metric` is
        a full or a short name, such as "bleu", and defaults to the primary metric. For a table, the
        test is of the average, unless `test_set` names one set.

        Raises `InputError` if a name is unknown, or if the two systems were not tested.
        """
        part = self._part(test_set)
        a = str(a)
        b = str(b)
        positions = {run.label: n for n, run in enumerate(part.systems)}
        positions |= {run.run_id: n for n, run in enumerate(part.systems)}
        for name in (a, b):
            require_known(name, list(positions), "system")
        with keywords_in_errors():
            name = require_name(
                MetricName().accept(metric or part.primary.name), list(part.scores), "metric"
            )
        if name in part.p_tests(positions[a], positions[b]):
            test = part.test(name, positions[a], positions[b])
            if test:
                return test.result
        problem = f"{a} was not tested against {b} on {name}"
        if part.why_withheld(name, positions[a], positions[b]) and (info := part.metric(name)):
            reason = no_verdict.reasons(part.between(positions[a], positions[b]), info)[0]
            raise InputError(f"{problem}, because {reason}")
        raise InputError(f"{problem}. Read the result's `warnings` for the reason")

    @STYLING.shown_in
    def styled(self, **keywords: Unpack[StyleKeywords]) -> "Result":
        """Return a copy of this result that is displayed and exported in another style.

        The numbers do not change. Styles from earlier calls are kept, unless you override them.

        Parameters
        ----------
        **keywords
        """
        before = self._options.style
        given = {
            name: value for name, value in STYLING.values(keywords).items() if value is not None
        }
        style = replace(before, **cast("dict[str, Any]", given))
        style = replace(
            style,
            digits={**before.digits, **style.digits},
            rename={**before.rename, **style.rename},
        )
        restyled = Result(
            self._plain, replace(self._options, style=style), self._experiment, self._saved
        )
        restyled._inputs = self._inputs
        return restyled

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """Draw the result with matplotlib, on `ax` or on a new figure, and return the figure.

        `kind` is "gaps" for the gaps with their intervals, "matrix" for which system beats which,
        or "curve" for the scores over training steps.
        """
        from mtsig_tui.export.figures import plot

        with keywords_in_errors():
            return plot(self._numbers, kind or self._numbers.style.figure, ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as the dict that a JSON export holds.

        For a result from `load`, this is the document as it was saved.
        """
        saved = self._saved.document if self._saved else {}
        is_export = "format" in saved or "mtsig" in saved
        return copy.deepcopy(dict(saved)) if is_export else to_document(self._numbers)

    def to_pandas(self) -> Any:
        """Return the rows of the CSV export as a DataFrame. This needs pandas."""
        import pandas

        columns, rows = spreadsheet.records(self._numbers)
        return pandas.DataFrame(rows, columns=columns)

    def to_latex(self) -> str:
        """Return the tables as LaTeX, which needs the booktabs package."""
        return latex.render(self._numbers)

    def to_markdown(self) -> str:
        """Return the tables, the verdict and a sentence on the method as Markdown."""
        return markdown.render(self._numbers)

    def export(self, path: str | PathLike[str]) -> None:
        """Write the result to a file, in the format that its suffix names, as `--export` does.

        The write is atomic, and never replaces one of the result's input files.
        """
        export(self._numbers, Path(path).expanduser(), self._inputs)

    def show(self) -> None:
        """Open this result in the terminal app.

        Raises `InputError` without a terminal, or in a notebook, a second thread or an event loop.
        """
        has_terminal = threading.current_thread() is threading.main_thread() and sys.stdout.isatty()
        with suppress(RuntimeError):
            has_terminal = not asyncio.get_running_loop()
        if not has_terminal:
            raise InputError(
                "show() needs a terminal of its own, outside any notebook, thread or event loop. "
                "Call .export('result.json') here, and run `mtsig result.json` in a terminal"
            )
        from mtsig_tui.tui.app import MtsigApp
        from mtsig_tui.tui.session import Session

        options = replace(self._options, settings=self._numbers.settings)
        opened = None
        if self._experiment and not self._numbers.is_gated:
            opened = self._experiment.plan
        saved = self._saved or SavedResult(Path("result"), self.to_dict())
        MtsigApp(Session((Path(),), options), opened or saved).run()

    def __repr__(self) -> str:
        lines = [console.render(self._numbers, with_signatures=False, wording=as_keyword)]
        warnings = self._numbers.major_warnings
        lines += (console.render_warning(warning, wording=as_keyword) for warning in warnings)
        return click.unstyle("\n".join(lines))

    def _repr_html_(self) -> str:
        return html_page.render_fragment(self._numbers, as_keyword)

    def _part(self, test_set: str | None) -> Comparison:
        """Return the comparison on a test set or a group of sets, or the overall one for None."""
        numbers = self._numbers
        if test_set is not None and ONLY_SET in numbers.test_sets:
            raise InputError("this result has only one test set, so leave out `test_set`")
        if test_set is not None:
            require_known(test_set, [*numbers.test_sets, *numbers.groups], "test set")
        part = numbers.overall if test_set is None else numbers.part(test_set)
        if part:
            return part
        raise InputError("no system has every test set, so there is no average; name a test set")
