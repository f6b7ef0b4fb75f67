"""The errors and warnings that users can act on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mtsig_tui.messages import Message, Option


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and gives the cause."""

    file: Path | None = None  # If it is about how that file is read.
    remedy: tuple[str, ...] = ()  # More flags, with which the command has been found to work.

    def __init__(self, *parts: str | Option) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))


class NotARunError(InputError):
    """A well-formed file holds something other than a run, so a folder scan passes over it."""


class EncodingError(InputError):
    """A file's bytes are not text in the encoding that was expected."""


class TooFewLinesError(InputError):
    """A text file has fewer lines than its references, perhaps because it is unfinished."""

    n_lines = 0
    n_expected = 0


class ApprovalNeededError(InputError):
    """Very many requests to a server need the user's word."""

    def __init__(self, news: str, approve: Callable[[], None]) -> None:
        super().__init__(
            f"{news}; add ",
            Option("yes"),
            " to allow so many, or make fewer with ",
            Option("sample", "N"),
        )
        self.question = f"{news}. Go on?"
        self.approve = approve


class MtsigWarning(UserWarning):
    """Something about a comparison that its reader should know. `code` says which kind."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def naming(where: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before any input error raised within."""
    prefix = where if isinstance(where, str) else str(where)
    try:
        yield
    except InputError as error:
        error.message = Message(prefix, ": ", error.message)
        error.args = (str(error.message),)
        raise
    except OSError as error:
        raise InputError(prefix, f": {error.strerror or error}") from None


def describe_failure(error: BaseException) -> str:
    """Word any exception for a user. An unexpected one's traceback is written to a file."""
    if isinstance(error, InputError):
        return error.message
    if isinstance(error, MemoryError):
        return "out of memory; use fewer runs, metrics or resamples"
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror
    from mtsig_tui.crashes import recorded

    return recorded(error)
