"""The settings form: a field for each option that has a label, checked as the user types."""

from collections.abc import Callable, Sequence
from typing import Any

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Label, Static

from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.data.model import Run
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option, worded
from mtsig_tui.metrics.models import MODELS, lack_of
from mtsig_tui.metrics.registry import BUILT_IN, DEFAULTS, described, resolve_name, score_columns
from mtsig_tui.metrics.specs import asked_for
from mtsig_tui.options.declaring import Declaration, declared_in
from mtsig_tui.options.kinds import Switch
from mtsig_tui.options.settings import Settings
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.stats.methods import Method
from mtsig_tui.tui import text
from mtsig_tui.tui.screens.dialogs import Dialog
from mtsig_tui.tui.session import Session
from mtsig_tui.tui.widgets.fields import FieldChanged, Switcher, Ticks

_LABELLED = [each for each in declared_in(Settings) if each.label and each.default != ()]
_SWITCHES = [each for each in _LABELLED if isinstance(each.kind, Switch)]
_FIELDS = [each for each in _LABELLED if each not in _SWITCHES]


class SettingsDialog(Dialog[Settings]):
    AUTO_FOCUS = "Input"
    ENTER = "apply"
    HINTS = (("↑↓", "move"), ("space ←→", "change"))

    def __init__(
        self,
        settings: Settings,
        session: Session,
        then: Callable[[Settings], None],
        result: Analysis | None = None,
        runs: Sequence[Run] = (),
    ) -> None:
        """Without a result, the settings are for whichever runs are picked next."""
        super().__init__("Settings", then)
        self._settings = settings
        self._options = session.options
        self._lacks_documents = bool(runs) and not any(run.entries.documents for run in runs)
        in_use = [result.primary, *result.metrics] if result and result.metrics else []
        at_hand = [*(scorer.info for scorer in self._options.scorers.values()), *in_use]
        available = [*BUILT_IN, *score_columns(runs), *(metric.name for metric in at_hand)]
        self._models = {
            model.key: kind for kind, model in MODELS.items() if not resolve_name(kind, available)
        }
        available += self._models
        given = [resolve_name(name, available) or name for name in settings.metrics]
        self._metrics = list(dict.fromkeys(given or [m.name for m in in_use] or DEFAULTS))
        self._titles = {name: described(name).title for name in [*self._metrics, *available]}
        self._titles |= {metric.name: metric.title for metric in at_hand}

        self._fields = {each: _field(each, getattr(settings, each.name)) for each in _FIELDS}
        self._primary = Switcher(self._titles, self._metrics[0])
        switched_on = [each.name for each in _SWITCHES if getattr(settings, each.name)]
        self._switches = Ticks({each.name: each.label for each in _SWITCHES}, switched_on)
        self._metric_ticks = Ticks(self._titles, self._metrics)
        self._explanation = Static(id="explanation")

    def parts(self) -> ComposeResult:
        with Horizontal(id="form"):
            with Vertical(id="inputs"):
                for declared, field in self._fields.items():
                    yield Horizontal(Label(declared.label), field)
                yield Horizontal(Label("Main metric"), self._primary)
                yield self._switches
            yield Vertical(Label("Metrics"), self._metric_ticks, id="metrics")
        yield self._explanation

    def answer(self) -> Settings:
        settings = self._read()
        # A model can run only once the user has asked for it here.
        kinds = [self._models[name] for name in settings.metrics if name in self._models]
        _, scorers = asked_for(kinds, self._options.models)
        self._options.scorers.update(scorers)
        return settings

    def complain(self, problem: str) -> None:
        super().complain(worded(problem, text.as_field))
        self._explanation.display = not problem

    @on(Input.Changed)
    @on(FieldChanged)
    @on(events.DescendantFocus)
    @on(Ticks.Highlighted)
    def _check(self) -> None:
        self._explanation.update(text.styled(self._about_the_focused_field(), text.MUTED))
        try:
            self._read()
        except InputError as error:
            self.complain(error.message)
        else:
            self.complain("")

    def _about_the_focused_field(self) -> str:
        if self.focused is self._switches:
            return _SWITCHES[self._switches.cursor].help
        for declared, field in self._fields.items():
            if field is self.focused and declared.name == "method":
                return wording.METHODS[Method(field.value)]
            if field is self.focused:
                return declared.help
        return "The verdict is about the main metric. The other ticked metrics are tested too."

    def _read(self) -> Settings:
        values: dict[str, Any] = {
            each.name: each.name in self._switches.ticked for each in _SWITCHES
        }
        for declared, field in self._fields.items():
            is_unset = isinstance(field, Switcher) and not field.value
            values[declared.name] = None if is_unset else declared.from_text(field.value)
        settings = replace(self._settings, metrics=self._chosen_metrics(), **values)
        if settings.resample_by == "doc" and self._lacks_documents:
            raise InputError(
                "These runs have no document ids; ",
                Option("docs"),
                " or a doc_id column gives them",
            )
        return settings

    def _chosen_metrics(self) -> tuple[str, ...]:
        metrics = self._metric_ticks.ticked
        if not metrics:
            raise InputError("Tick at least one metric")
        # A newly chosen main metric is used even if it is not ticked.
        if (primary := self._primary.value) != self._metrics[0]:
            metrics = list(dict.fromkeys([primary, *metrics]))
        for name in metrics:
            is_a_new_model = name in self._models and name not in self._metrics
            if is_a_new_model and (lack := lack_of(self._models[name], self._options.models)):
                raise InputError(f"{self._titles[name]} is not installed; ", lack)
        if metrics == self._metrics:
            return self._settings.metrics
        return tuple(metrics)


def _field(declared: Declaration, value: object) -> Input | Switcher:
    choices = list(map(str, declared.kind.choices()))
    if not choices:
        return Input(str(value), id=declared.name, compact=True, max_length=40)
    labels = {"": "automatic"} if declared.default is None else {}
    labels |= {choice: choice for choice in choices}
    return Switcher(labels, str(value or ""))
