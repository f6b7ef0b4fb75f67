"""`Options`, which holds all that the user has chosen by flags, by keywords or in the app."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics.registry import RESERVED
from mtsig_tui.metrics.specs import asked_for, need_no_references
from mtsig_tui.options.declaring import Group, declared_in
from mtsig_tui.options.models import ModelOptions
from mtsig_tui.options.reading import Choice, ReadOptions
from mtsig_tui.options.settings import Rule, Settings
from mtsig_tui.options.showing import Output, Style
from mtsig_tui.phrases import listed
from mtsig_tui.records import Record, field

if TYPE_CHECKING:
    from mtsig_tui.metrics.scorer import Scorers
    from mtsig_tui.options.settings_file import Config

_G = TypeVar("_G", bound=Group)
_GROUPS = (ReadOptions, Choice, Settings, ModelOptions, Rule, Style, Output)
DECLARED = {declared.flag: declared for group in _GROUPS for declared in declared_in(group)}


class Options(Record):
    read: ReadOptions = field(default_factory=ReadOptions)
    choice: Choice = field(default_factory=Choice)
    settings: Settings = field(default_factory=Settings)
    models: ModelOptions = field(default_factory=ModelOptions)
    rule: Rule = field(default_factory=Rule)
    style: Style = field(default_factory=Style)
    output: Output = field(default_factory=Output)
    scorers: "Scorers" = field(default_factory=dict)  # The metrics that may have to be computed.
    config: "Config | None" = None  # The `mtsig.toml` that was read, if any.
    # Returns the options as they would be if `config` were trusted. None if nothing was held back.
    trusting: "Callable[[], Options] | None" = None

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Options":
        """Build the options from values keyed by field name, creating the metrics' scorers."""

        def group(kind: type[_G], **derived: object) -> _G:
            names = [declared.name for declared in declared_in(kind)]
            given = {name: values[name] for name in names if name in values}
            return kind(**(given | derived))

        models = group(ModelOptions)
        output = group(Output)
        metrics, scorers = asked_for(_as_list(values.get("metrics")), models)
        settings = group(Settings, metrics=metrics)
        needs_no_references = need_no_references(metrics, scorers) or bool(values.get("ratings"))
        asked_fields = [name.lower() for scorer in scorers.values() for name in scorer.fields]
        read = group(
            ReadOptions,
            human=settings.human,
            without_references=needs_no_references,
            asked_fields=tuple(asked_fields),
        )
        if taken := listed(name for name, _ in read.scores if name in RESERVED):
            raise InputError(
                Option("scores"),
                f": mtsig computes {taken} from the text, so give your scores another name",
            )
        if output.save_scores and not scorers:
            raise InputError(
                Option("save-scores"),
                " saves the scores of a model, an LLM or a function, but none was asked for. Name "
                "one with ",
                Option("metric"),
            )
        return cls(
            read, group(Choice), settings, models, group(Rule), group(Style), output, scorers
        )

    @property
    def inputs(self) -> list[Path]:
        """The input files besides runs: the metrics' files, `mtsig.toml` and rating sheets."""
        named = [path for scorer in self.scorers.values() for path in scorer.inputs]
        if self.models.llm_prompt:
            named.append(self.models.llm_prompt)
        if self.config:
            named.append(self.config.path)
        return [*named, *self.read.ratings]


def _as_list(metrics: Any) -> list[object]:
    if metrics is None:
        return []
    if isinstance(metrics, Mapping):
        raise InputError(
            Option("metric"),
            " must be a list, and not a dict. A function's metric is named after the function",
        )
    is_one = isinstance(metrics, str) or hasattr(metrics, "score")
    if is_one or not isinstance(metrics, Iterable):
        return [metrics]
    return list(metrics)
