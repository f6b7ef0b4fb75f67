"""Sentences that mention options, which each front end words in its own way."""

from collections.abc import Callable, Iterable
from typing import Self

from mtsig_tui.records import Record


class Option(Record):
    """An option as a message mentions it: by the name of its flag, and perhaps with a value."""

    flag: str
    value: str = ""  # In capitals, it stands for whatever the user will put there.


Wording = Callable[[Option], str]


def as_flag(option: Option) -> str:
    return f"--{option.flag} {option.value}".rstrip()


class Message(str):
    """As a string, it has the command line's wording, which is also that of the exports."""

    parts: tuple[str | Option, ...]

    def __new__(cls, *given: str | Option) -> Self:
        parts: list[str | Option] = []
        for part in given:
            parts += part.parts if isinstance(part, Message) else [part]
        message = super().__new__(cls, _worded(parts, as_flag))
        message.parts = tuple(parts)
        return message

    @property
    def options(self) -> list[Option]:
        return [part for part in self.parts if isinstance(part, Option)]


def worded(text: str, wording: Wording) -> str:
    """Plain text is left as it is, so a user's name for a run is never taken for an option."""
    if isinstance(text, Message):
        return _worded(text.parts, wording)
    return text


def _worded(parts: Iterable[str | Option], wording: Wording) -> str:
    return "".join(wording(part) if isinstance(part, Option) else part for part in parts)


def joined(texts: Iterable[str], separator: str = " ") -> str:
    """Like `str.join`, but the options that the texts mention stay options."""
    everything = list(texts)
    if not any(isinstance(text, Message) for text in everything):
        return separator.join(everything)
    first, *others = everything
    return Message(first, *(part for text in others for part in (separator, text)))


def sentences(*texts: str) -> str:
    """Those that are not empty, one after the other."""
    return joined(text for text in texts if text)


def without_prefix(text: str, prefix: str) -> str:
    first, *others = text.parts if isinstance(text, Message) else [text]
    return Message(first.removeprefix(prefix) if isinstance(first, str) else first, *others)
