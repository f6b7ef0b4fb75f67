"""The errors and warnings that users can act on."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file or setting cannot be used. The message names it and gives the cause."""


class NotARunError(InputError):
    """A well-formed file holds something other than a run, so a folder scan passes over it."""


class EncodingError(InputError):
    """A file's bytes are not text in the encoding that was expected."""


class MtsigWarning(UserWarning):
    """Something about a comparison that its reader should know. `code` says which kind."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def naming(where: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before any input error raised within."""
    try:
        yield
    except InputError as error:
        error.args = (f"{where}: {error}",)
        raise
    except OSError as error:
        raise InputError(f"{where}: {error.strerror or error}") from None


def describe_failure(error: BaseException) -> str:
    """Word any exception for a user, who never sees a traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; use fewer runs, metrics or resamples"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error}"
