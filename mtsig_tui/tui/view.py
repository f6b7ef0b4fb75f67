"""A result as the app holds it: with its runs, and the way to make it again."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.analysis.results.systems import find_run, named_systems
from mtsig_tui.data.model import Run
from mtsig_tui.data.plan import Plan
from mtsig_tui.data.systems import by_system
from mtsig_tui.errors import InputError
from mtsig_tui.export.command import argument_for, command_for, flags_of, read_flags, short
from mtsig_tui.io.patterns import is_pattern
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.records import Record, replace
from mtsig_tui.tui.session import Session


class View(Record):
    """A result that a screen shows, with the runs and the files that it comes from."""

    result: Analysis
    experiment: Experiment | None  # None for a saved table, whose runs are not read.
    saved_as: Path | None = None
    is_as_saved: bool = False  # Its runs have not been read again.
    ratings: Path | None = None  # The sheet of blind ratings that were made in the app.
    trail: tuple[str, ...] = ()  # The screens that led here, as in "Table", "en-de".
    arguments: Sequence[str] | None = None  # What names a table's runs on a command line.
    unticked: frozenset[str] | None = None  # The systems that the user left out of a table.

    @property
    def runs(self) -> list[Run]:
        return [spec.run for spec in self.experiment.plan.specs] if self.experiment else []

    @property
    def choices(self) -> list[str]:
        """The flags that would choose a table's systems and test sets."""
        if self.experiment is None:
            return []
        plan = self.experiment.plan
        places = (spec.place for spec in plan.offered if spec.place.test_set in plan.test_sets)
        every_system = tuple(dict.fromkeys(place.system for place in places))
        every_set = tuple(dict.fromkeys(spec.place.test_set for spec in plan.offered))
        systems = () if plan.systems == every_system else plan.systems
        test_sets = () if tuple(plan.test_sets) == every_set else tuple(plan.test_sets)
        return flags_of(Choice(systems, test_sets))

    def facts(self, *facts: str) -> str:
        """The facts as one text for a title bar, which also says if the result is a saved one."""
        return " · ".join([*facts, "saved"] if self.is_as_saved else facts)

    def between(self, a: int, b: int) -> "View":
        experiment = self.experiment and self.experiment.between(a, b)
        return replace(
            self, result=Analysis.of(self.result.only.between(a, b)), experiment=experiment
        )

    def command(self, options: Options) -> list[str] | None:
        """The command that gives the same result without the app; None if there is none."""
        arguments = self.arguments and [*self.arguments, *self.choices]
        command = command_for(self.result, options, arguments)
        if command and self.ratings:
            command += flags_of(ReadOptions(ratings=(self.ratings,)))
        return command

    @property
    def inputs(self) -> list[Path]:
        read = self.experiment.plan.inputs if self.experiment else ()
        return [*filter(None, [self.saved_as, self.ratings]), *read]


def table_view(session: Session, plan: Plan, baseline: str | None = None) -> View:
    experiment = Experiment(plan, session.workspace)
    settings = replace(session.settings, baseline=baseline or session.settings.baseline)
    if len(plan.systems) != 2:
        settings = replace(settings, top=0, why=False)
    if len(plan.systems) == 1:
        settings = replace(settings, detect=None)
    if settings.baseline not in plan.systems:
        settings = replace(settings, baseline=None)
    table = Analysis(settings, plan.systems, {}, pending=tuple(plan.test_sets))
    arguments = _table_arguments(session, [spec.run for spec in plan.offered])
    if arguments:
        arguments += read_flags(session.read)
        arguments += flags_of(Choice(average_by=plan.average_by))
    return View(table, experiment, arguments=arguments)


def _table_arguments(session: Session, runs: Sequence[Run]) -> list[str] | None:
    """The words that name the runs on a command line; None if no words can."""
    if not all(run.provenance for run in runs):
        return None
    if not (session.pools or session.curves):
        return list(map(short, session.paths))
    if any(run.given.test_set for run in runs) or any(map(is_pattern, session.read.set_files)):
        return None
    return [argument_for(run.provenance) for run in runs if run.provenance]


def comparison_view(session: Session, runs: list[Run]) -> View:
    """A comparison that has yet to be computed, without the settings that cannot apply to it."""
    settings = session.settings
    systems = by_system(runs)
    if not _takes_the_baseline(runs, settings.baseline):
        settings = replace(settings, baseline=None)
    if len(systems) == 1:
        settings = replace(settings, detect=None, by=(), sample=0)
    if len(systems) != 2:
        settings = replace(settings, top=0, why=False)
    settings = replace(settings, groups=())
    plan = Plan.of_runs([replace(run, is_named=True) for run in runs])
    so_far = Comparison(
        settings, named_systems(runs), min(len(run.entries) for run in runs), provisional=True
    )
    return View(Analysis.of(so_far), Experiment(plan, session.workspace, allow_one=True))


def _takes_the_baseline(runs: Sequence[Run], baseline: str | None) -> bool:
    """Whether the baseline is among the runs. Of two it must be B, so that A stays as picked."""
    systems = named_systems(runs)
    with suppress(InputError):
        return baseline is not None and (find_run(systems, baseline) > 0 or len(systems) > 2)
    return False
