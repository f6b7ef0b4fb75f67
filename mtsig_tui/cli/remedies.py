"""Finds flags that would make refused files readable."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from mtsig_tui.errors import InputError
from mtsig_tui.options.chosen import Options


@contextmanager
def finding_a_remedy(paths: Sequence[Path], options: Options) -> Iterator[None]:
    """Give an `InputError` about reading the runs a `remedy`: flags that would fix it, if any."""
    try:
        yield
    except InputError as error:
        if error.file or any(each.flag in ("column", "ref") for each in error.message.options):
            from mtsig_tui.export.command import flags_of
            from mtsig_tui.io.advice import working_options

            if more := working_options(paths, options.read, options.choice):
                error.remedy = tuple(flags_of(more))
        raise
