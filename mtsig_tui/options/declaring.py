"""How an option is declared."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cache
from typing import Any

from msgspec.structs import force_setattr

from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.kinds import Kind, UnfitError
from mtsig_tui.records import PartlyCompared, Record, replace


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


class Declaration(Record, eq=False):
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
    """Declare a field of a `Group`. The `details` are those of `Declaration`."""
    return Declaration(default, kind, topic, help, **details)


class Group(PartlyCompared):
    """Options that one part of mtsig needs. An impossible value raises `InputError`."""

    def __post_init__(self) -> None:
        for declared in declared_in(type(self)):
            given = getattr(self, declared.name)
            is_left_out = isinstance(given, Declaration)
            force_setattr(self, declared.name, declared.accept(None if is_left_out else given))


@cache
def declared_in(group: type[Group]) -> tuple[Declaration, ...]:
    found = []
    for name, declared in zip(group.__struct_fields__, group.__struct_defaults__, strict=True):
        if isinstance(declared, Declaration):
            flag = declared.flag or name.replace("_", "-")
            keyword = declared.keyword or name
            found.append(replace(declared, name=name, flag=flag, keyword=keyword))
    return tuple(found)
