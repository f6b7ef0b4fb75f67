"""What every screen with a result shows and offers: the verdict, the warnings and the export."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from msgspec import to_builtins
from textual.content import Content
from textual.reactive import var
from textual.widgets import Static

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis, Shape
from mtsig_tui.data.model import Run, columns_named, input_paths
from mtsig_tui.data.plan import Plan, RunSpec
from mtsig_tui.data.planning import plan_of
from mtsig_tui.data.scores import PREFERENCE
from mtsig_tui.data.systems import by_system
from mtsig_tui.io.changes import changed_files
from mtsig_tui.messages import sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import RESERVED
from mtsig_tui.options.reading import Choice
from mtsig_tui.paths import absolute_path, exists
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.page import Page
from mtsig_tui.report.tables import agreement_table
from mtsig_tui.tui import text
from mtsig_tui.tui.recent import Recent, remember, sources_of, today
from mtsig_tui.tui.screens.adding import Adding
from mtsig_tui.tui.screens.computing import ComputingScreen
from mtsig_tui.tui.screens.dialogs import ChooseDialog, Findable, ReadingDialog
from mtsig_tui.tui.screens.export import ExportDialog
from mtsig_tui.tui.screens.settings import SettingsDialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.view import View, table_view
from mtsig_tui.tui.widgets.basics import Item


class ResultScreen(ComputingScreen):
    TRAIL = ""  # What a screen that is opened from this one calls it in its title.
    WAYS_OUT = "Press s to change the settings, or esc to go back."  # Shown after an error.
    metric_name = var("")
    _SCREENS: ClassVar[dict[Shape, type["ResultScreen"]]] = {}

    def __init_subclass__(cls, shape: Shape | None = None) -> None:
        super().__init_subclass__()
        if shape:
            cls._SCREENS[shape] = cls

    @classmethod
    def showing(cls, session: Session, view: View, metric_name: str = "") -> "ResultScreen":
        """The screen that suits the result's shape. `opening.py` imports all of those screens."""
        return cls._SCREENS[view.result.shape](session, view, metric_name)

    def __init__(self, session: Session, view: View, metric_name: str = "") -> None:
        super().__init__(session, view)
        self.set_reactive(ResultScreen.metric_name, metric_name)
        self.verdict = Static(id="verdict")
        self.newcomers: dict[str, Run] = {}  # Runs that could join the result, by `Run.where`.
        self._changed: dict[str, None] = {}  # The names of its files that have changed since.

    @property
    def comparison(self) -> Comparison:
        return self.result.only

    @property
    def asked(self) -> Analysis:
        """The result without anything that was computed only because the user looked at it."""
        return self.result

    @property
    def metric(self) -> MetricInfo | None:
        """The metric in view; None until there are numbers."""
        if not self.result.metrics:
            return None
        return self.result.metric(self.metric_name) or self.result.primary

    @property
    def page(self) -> Page:
        """The result's verdict, notes and warnings in words. It needs a computed result."""
        return Page(self.asked, self.metric, wording=text.as_key)

    @property
    def legend(self) -> str:
        return wording.MARKER_LEGEND

    def draw(self) -> None:
        """Bring the screen's own parts up to date with `result` and `metric`."""
        raise NotImplementedError

    def state_verdict(self, page: Page) -> Content:
        return text.stacked([text.verdict(page.verdict), *page.details])

    def show_title(self, title: str, *facts: str) -> None:
        """Fill the title bar. The settings stand at its right end, if there is room for them."""
        left = text.joined(text.styled(title, text.KEY), "  ", self.view.facts(*facts))
        settings = wording.brief_settings(self.result.example) if self.result.test_sets else ""
        fits = left.cell_length + len(settings) + 4 <= self.size.width
        right = [Item(text.styled(settings, text.MUTED), self.do_settings)] if fits else []
        self.title_bar.show([Item(left)], right)

    def on_mount(self) -> None:
        for name in ("view", "metric_name", "problem"):
            self.watch(self, name, self.redraw, init=False)
        self.call_next(self.redraw)

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        result = self.result
        if self.problem and not self.settled:
            verdict = text.stacked([text.styled(self.problem, text.BAD), self.WAYS_OUT])
        elif result.pending:
            verdict = text.styled(
                "The average comes once every test set is done…", text.PROVISIONAL
            )
        elif self.metric is None:
            verdict = text.styled("Scoring the runs…", text.PROVISIONAL)
        elif result.example.provisional:
            verdict = text.styled("These numbers are provisional…", text.PROVISIONAL)
        else:
            verdict = self.state_verdict(self.page)
        changed, arrived = listed(self._changed), listed(r.name for r in self.newcomers.values())
        if news := sentences(
            changed and f"Changed since: {changed}.", arrived and f"New: {arrived}."
        ):
            hint = text.key_hints(("ctrl+r", "brings the result up to date"))
            verdict = text.stacked([text.joined(text.warning(news), "  ", hint), verdict])
        self.verdict.update(verdict)
        if not self.job.is_running:
            self._draw_status()
        self.draw()
        self.key_bar.refresh()

    def _draw_status(self) -> None:
        """Fill the status line with the first warning, or else with the legend of the markers."""
        warnings = self.page.warnings if self.metric else []
        notes = self.page.notes if self.metric else []
        is_provisional = any(part.provisional for part in self.result.parts)
        n_tests = 0 if is_provisional else self.asked.n_tests
        tests = f"{counted(n_tests, 'test')}, uncorrected" if n_tests else ""
        left = text.styled(tests and f"{self.legend} · {tests}", text.MUTED)
        right = []
        if warnings:
            left = text.warning(warnings[0].message)
            right.append(self.status.key_item("w", "w", counted(len(warnings), "warning")))
        elif notes:
            right.append(self.status.key_item("w", "w", counted(len(notes), "note")))
        self.status.show([Item(left)], right)

    def computed(self) -> None:
        for run in self.view.runs:
            self.newcomers.pop(run.where, None)
        self._changed = {}
        self.redraw()
        view = self.view
        if not (view.trail or view.saved_as or view.ratings or view.result.shape is Shape.ONE_RUN):
            remember(self._as_recent())

    def _as_recent(self) -> Recent:
        runs = self.view.runs
        has_ratings = any(column.log for column in columns_named(PREFERENCE, runs))
        sheets = self.session.read.ratings if has_ratings else ()
        return Recent(
            folder=str(self.session.folder),
            date=today(),
            title=self.page.title,
            verdict=text.styled(self.page.verdict).plain,
            runs=tuple(dict.fromkeys(run.where for run in runs)),
            is_table=self.result.shape is Shape.TABLE,
            average_by=self.result.average_by,
            sheets=tuple(str(absolute_path(path)) for path in sheets),
            sources=sources_of(runs),
            settings=to_builtins(replace(self.settings, by=self.asked.settings.by)),
        )

    def files_changed(self, paths: Collection[Path]) -> None:
        suspects = [
            run for run in self.view.runs if set(input_paths([run.provenance])) & set(paths)
        ]
        if not self.view.is_as_saved and (changed := changed_files(suspects)):
            self._changed |= dict.fromkeys(file.path.name for file in changed)
            self.redraw()

    def do_refresh(self) -> None:
        self.compute(self.settings)

    def findable(self) -> Iterator[Findable]:
        for metric in self.result.metrics:
            yield Findable(f"Metric: {metric.title}", partial(self.choose_metric, metric.name))

    def choose_metric(self, name: str) -> None:
        """Make this the primary metric, so that an export leads with it too."""
        if name != self.result.primary.name:
            self.rearrange(replace(self.view, result=self.result.led_by(name)))

    @property
    def can_metric(self) -> bool:
        return len(self.result.metrics) > 1

    def do_metric(self) -> None:
        assert self.metric
        options = {each.name: (each.title, wording.direction(each)) for each in self.result.metrics}
        dialog = ChooseDialog("Metric", options, self.choose_metric, current=self.metric.name)
        self.app.push_screen(dialog)

    @property
    def can_direction(self) -> bool:
        return self.metric is not None and self.metric.name not in RESERVED

    def do_direction(self) -> None:
        assert self.metric
        name, settings = self.metric.name, self.settings

        def chosen(direction: str) -> None:
            higher = [each for each in settings.higher_is_better if each != name]
            lower = [each for each in settings.lower_is_better if each != name]
            (higher if direction == "higher" else lower).append(name)
            self.compute(
                replace(settings, higher_is_better=tuple(higher), lower_is_better=tuple(lower))
            )

        options = {"higher": ("Higher is better", ""), "lower": ("Lower is better", "")}
        self.app.push_screen(ChooseDialog(self.metric.title, options, chosen))

    def do_export(self) -> None:
        self.export(self.asked)

    def export(self, result: Analysis) -> None:
        if self.job.is_running and self.settled:
            self.tell("mtsig is still working. Wait, or press Esc to go back to the last result.")
        elif self.job.is_running or not self.settled:
            self.tell("There is no finished result to export yet.")
        else:
            view = replace(self.view, result=result)
            self.app.push_screen(ExportDialog(self.session, view, self.tell, listed(self._changed)))

    def do_copy(self) -> None:
        if self.metric and self.settled:
            self.copy("verdict", self.page.verdict)

    def do_add(self) -> None:
        Adding(self, self.settings, self.use_settings).start()

    def do_settings(self) -> None:
        runs = [run for run in self.view.runs if run.entries]
        dialog = SettingsDialog(self.settings, self.session, self.use_settings, self.result, runs)
        self.app.push_screen(dialog)

    def do_warnings(self) -> None:
        if self.metric is None:
            return
        page = self.page
        n_tests = self.asked.n_tests
        notes = [*page.notes, f"{self.legend}. {wording.test_count(n_tests)}" if n_tests else ""]
        sections = {
            "Warnings": [("!", text.without_flags(warning.message)) for warning in page.warnings],
            "Notes": [("·", text.without_flags(note)) for note in notes if note],
            "Signatures": [("·", line) for line in page.signatures],
        }
        self.app.push_screen(ReadingDialog("Before you report this", sections))

    @property
    def can_average(self) -> bool:
        return self.result.shape in (Shape.PAIR, Shape.RANKING)

    def do_average(self) -> None:
        def average_by(field: str) -> None:
            with self.telling_failures():
                plan = plan_of(map(RunSpec, runs), Choice(average_by=field))
                view = replace(table_view(self.session, plan), arguments=None)
                self.app.push_screen(self.showing(self.session, view))

        runs = self.view.runs
        fields = runs[0].entries.fields if runs else {}
        options = {
            name: (name, counted(len(set(values)), "value")) for name, values in fields.items()
        }
        if options:
            self.app.push_screen(ChooseDialog("Average by", options, average_by))
        else:
            self.tell("These runs have no field, such as a domain, to average by.")

    @property
    def can_agreement(self) -> bool:
        return self.result.agreement is not None and len(self.result.systems) > 2

    def do_agreement(self) -> None:
        result, agreement = self.result, self.result.agreement
        assert agreement
        cases: list[tuple[str, str, str]] = []
        options = {}
        for name, counts in agreement.metrics.items():
            for test_set, a, b in counts.against:
                claim = (
                    f"{result.title_of(name)} puts {result.label_of(a)} above {result.label_of(b)}"
                )
                options[str(len(cases))] = (claim, test_set)
                cases.append((test_set, a, b))

        def open_case(number: str) -> None:
            if number:
                self.open_pair(*cases[int(number)])

        table = agreement_table(result, agreement)
        details = [*text.table_lines(table), text.styled(table.note, text.MUTED)]
        options = options or {"": ("No significant gap on a metric points against people.", "")}
        self.app.push_screen(ChooseDialog(table.title, options, open_case, details=details))

    def open_pair(self, test_set: str, a: str, b: str) -> None:
        """Open the comparison of the two systems that have these ids."""
        if self.comparison.provisional:
            self.tell("The numbers are still being computed.")
        else:
            self.open_part(self.view.between(*map(self.result.systems.index, (a, b))))

    def open_part(self, pair: View) -> None:
        if not pair.is_as_saved:  # The pair's own warnings have yet to be computed.
            pair = replace(pair, result=Analysis.of(replace(pair.result.only, warnings=())))
        pair = replace(pair, trail=(self.TRAIL, *pair.trail))
        self.app.push_screen(self.showing(self.session, pair, self.result.primary.name))


class GrowingScreen(ResultScreen):
    """A result of many runs on one test set, which can take in runs that arrive later."""

    def runs_arrived(self, runs: Sequence[Run]) -> None:
        if self.view.runs and not self.view.saved_as:
            beside = {run.where for run in self.session.runs_beside(self.view.runs[0])}
            wanted = beside - {run.where for run in self.view.runs}
            self.newcomers |= {run.where: run for run in runs if run.where in wanted}
            self.redraw()

    def do_refresh(self) -> None:
        """Compute the result again, with the new runs and without those that have gone."""
        gone = [
            run for run in self.view.runs if run.provenance and not exists(run.provenance.file.path)
        ]
        if self.view.saved_as or not (gone or self.newcomers):
            self.compute(self.settings)
            return
        runs = [run for run in (*self.view.runs, *self.newcomers.values()) if run not in gone]
        if len(by_system(runs)) < 3:
            self.tell("Too few of these runs are left. Go back, and pick among the others.")
            return
        settings = self.settings
        if gone:
            self.tell(f"Left out, as their files have gone: {listed(run.name for run in gone)}.")
            if any(run.run_id == settings.baseline for run in gone):
                settings = replace(settings, baseline=None)
        with self.telling_failures():
            plan = Plan.of_runs([replace(run, is_named=True) for run in runs])
            self.compute(
                settings, replace(self.view, experiment=Experiment(plan, self.session.workspace))
            )
