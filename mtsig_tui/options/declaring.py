"""How an option is declared."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from functools import cache
from typing import Any

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.kinds import Kind, UnfitError


class Topic(Enum):
    """A section of the help. A command takes whole topics."""

    CHOOSING = "Systems and test sets"
    GATING = "The decision"
    EXPORTING = "Output"
    EXPLORING = "Looking closer"
    STYLING = "For the paper"
    READING = "Reading files"
    TESTING = "The test"
    SCORING = "Scoring"
    MODELS = "Models and LLMs"


@dataclass(frozen=True, eq=False)
class Declaration:
    default: Any
    kind: Kind
    topic: Topic | None  # None if each command has a flag of its own for it.
    help: str
    flag: str = ""  # Without its dashes. This and the keyword follow the field's name by default.
    keyword: str = ""
    short: str = ""  # A second flag, of one letter.
    label: str = ""  # In the app's settings.
    usually: str = ""  # What happens without it, where the default does not say.
    is_everyday: bool = False  # It goes to the top of the help.
    is_for_python: bool = True
    # Whether a stranger's `mtsig.toml` may set it: that is, whether it runs no code, uses no
    # network and writes no file. A function judges each value that is given.
    is_harmless: bool | Callable[[str], bool] = False
    name: str = ""  # The field's.

    def accept(self, value: object) -> object:
        """None stands for the default."""
        if value is None or value is self.default:
            return self.default
        with self._named_in_errors():
            return self.kind.accept(value)

    def from_text(self, typed: object) -> object:
        with self._named_in_errors():
            return self.kind.from_text(typed)

    def needs_trust(self, text: str) -> bool:
        """Whether an `mtsig.toml` must be trusted before it may give this option this value."""
        if callable(self.is_harmless):
            return not self.is_harmless(text)
        return not self.is_harmless

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except UnfitError as error:
            raise InputError(Option(self.flag), f" {error}") from None


def option(default: Any, kind: Kind, topic: Topic | None, help: str, **details: Any) -> Any:
    """A dataclass's field. The `details` are those of `Declaration`."""
    metadata = {Declaration: Declaration(default, kind, topic, help, **details)}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Group:
    """Options that one part of mtsig needs. An impossible value raises `InputError`."""

    def __post_init__(self) -> None:
        for declared in declared_in(type(self)):
            object.__setattr__(self, declared.name, declared.accept(getattr(self, declared.name)))


def declared_in(group: type[Group]) -> tuple[Declaration, ...]:
    return _declarations(group)  # type: ignore[arg-type]  # A class is hashable.


@cache
def _declarations(group: type) -> tuple[Declaration, ...]:
    found = []
    for own in fields(group):
        if declared := own.metadata.get(Declaration):
            flag = declared.flag or own.name.replace("_", "-")
            keyword = declared.keyword or own.name
            found.append(replace(declared, name=own.name, flag=flag, keyword=keyword))
    return tuple(found)
