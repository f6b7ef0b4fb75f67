"""A result as the app holds it: with its runs, and the way to make it again."""

from collections.abc import Sequence
from pathlib import Path

from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.results.result import Result
from mtsig_tui.data.model import Run
from mtsig_tui.export.command import command_for, flags_of
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.records import Record, replace


class View(Record):
    """A result, and where it comes from."""

    result: Result
    experiment: Experiment | None  # A saved table has none.
    saved_as: Path | None = None
    is_as_saved: bool = False  # Its runs have not been read again.
    ratings: Path | None = None  # Made in the app.
    trail: tuple[str, ...] = ()  # The way here, as in "Table", "en-de".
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
            self, result=Result.of(self.result.only.between(a, b)), experiment=experiment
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
