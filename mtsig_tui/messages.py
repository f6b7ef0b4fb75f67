"""Messages that mention options, which each front end words in its own way."""

from collections.abc import Callable, Iterable
from typing import Self

from mtsig_tui.records import Record


class Option(Record):
    """A mention of an option in a message: its flag without dashes, and perhaps a value."""

    flag: str
    value: str = ""  # A value in capitals, such as FILE, is a placeholder.


Wording = Callable[[Option], str]


def as_flag(option: Option) -> str:
    return f"--{option.flag} {option.value}".rstrip()


class Message(str):
    """A string that remembers the options it mentions, so that `worded` can reword them.

    The string itself shows options as flags, as the command line and the exports do.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *given: str | Option) -> Self:
        parts: list[str | Option] = []
        for part in given:
            if isinstance(part, Message):
                parts.extend(part.parts)
            else:
                parts.append(part)
        message = super().__new__(cls, _worded(parts, as_flag))
        message.parts = tuple(parts)
        return message

    @property
    def options(self) -> list[Option]:
        return [part for part in self.parts if isinstance(part, Option)]


def worded(text: str, wording: Wording) -> str:
    """Return the text with each option that it mentions written by `wording`.

    A plain `str` is returned unchanged, so a user's name for a run is never taken for an option.
    """
    if isinstance(text, Message):
        return _worded(text.parts, wording)
    return text


def _worded(parts: Iterable[str | Option], wording: Wording) -> str:
    return "".join(wording(part) if isinstance(part, Option) else part for part in parts)


def joined(texts: Iterable[str], separator: str = " ") -> str:
    """Join texts like `str.join`, but return a `Message` if any of them is one."""
    everything = list(texts)
    if not any(isinstance(text, Message) for text in everything):
        return separator.join(everything)
    first, *others = everything
    parts = [first]
    for text in others:
        parts += [separator, text]
    return Message(*parts)


def sentences(*texts: str) -> str:
    """Join the non-empty texts with spaces, keeping the options that they mention."""
    return joined(text for text in texts if text)


def without_prefix(text: str, prefix: str) -> str:
    first, *others = text.parts if isinstance(text, Message) else [text]
    if isinstance(first, str):
        first = first.removeprefix(prefix)
    return Message(first, *others)
