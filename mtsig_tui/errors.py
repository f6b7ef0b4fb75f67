"""The errors and warnings that users can act on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mtsig_tui.messages import Message, Option


class InputError(ValueError):
    """A file or setting cannot be used. The message names the input and gives the cause."""

    file: Path | None = None  # The file, if the error is about how a file was read.
    remedy: tuple[str, ...] = ()  # Extra flags that were found to make the command work.

    def __init__(self, *parts: str | Option) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))


class NotARunError(InputError):
    """A well-formed file holds something other than a run, so a folder scan skips the file."""


class EncodingError(InputError):
    """A file's bytes are not text in the encoding that was expected."""


class TooFewLinesError(InputError):
    """A text file has fewer lines than its references, perhaps because it is unfinished."""

    n_lines = 0
    n_expected = 0


class ApprovalNeededError(InputError):
    """The work needs so many requests to a server that the user must approve it first."""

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
    """A warning about a comparison. Its `code` attribute names the kind of warning."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def naming(where: object) -> Iterator[None]:
    """Prefix `where`, a file or a place in one, to any `InputError` raised in the block.

    An `OSError` becomes an `InputError` with the same prefix.
    """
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
    """Return a message for the user. An unexpected error's traceback is also saved to a file."""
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
