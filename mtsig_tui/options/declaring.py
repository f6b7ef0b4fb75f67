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
    """A section of the help. A command takes the options of whole topics."""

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
    """The definition of one option, from which its flag, keyword and help are made."""

    default: Any
    kind: Kind
    topic: Topic | None  # None if each command declares its own flag for the option.
    help: str
    flag: str = ""  # Without dashes. The flag and the keyword default to the field's name.
    keyword: str = ""
    short: str = ""  # A second flag, of one letter.
    label: str = ""  # The option's label in the app's settings.
    usually: str = ""  # Describes the default in the help, where the value alone would not.
    is_everyday: bool = False  # Whether the option is listed at the top of the help.
    is_for_python: bool = True
    # Whether an untrusted `mtsig.toml` may set the option, because it runs no code, uses no
    # network and writes no file. If this is a function, it decides for each value.
    is_harmless: bool | Callable[[str], bool] = False
    name: str = ""  # The name of the option's field in its `Group`.

    def accept(self, value: object) -> object:
        """Return the checked value, or the default for None. Raise `InputError` if it is bad."""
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
    """A record of the options that one part of mtsig needs. A bad value raises `InputError`."""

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
