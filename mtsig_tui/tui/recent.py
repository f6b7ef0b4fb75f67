"""Recent comparisons and ratings, kept in the user's state folder. They hold no entry's text."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_state_path

from mtsig_tui.data.model import Provenance, Run, RunKey
from mtsig_tui.errors import InputError
from mtsig_tui.export import schema
from mtsig_tui.export.origins import provenance_of, saved_run
from mtsig_tui.io.load import read_as_before
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import is_file, write_atomically
from mtsig_tui.records import replace

_MOST_IN_ALL, _MOST_SHOWN = 200, 5


class Source(msgspec.Struct, frozen=True):
    """How one run was read: the file, the options and the name that it was given."""

    origin: schema.Run
    given: RunKey

    @classmethod
    def of(cls, provenance: Provenance) -> "Source":
        whole = replace(provenance, options=replace(provenance.options, within=None))
        return cls(saved_run("", whole), provenance.given)


class Recent(msgspec.Struct, frozen=True, kw_only=True):
    folder: str
    date: str
    title: str
    verdict: str
    runs: tuple[str, ...]  # Where each is.
    is_table: bool = False
    settings: dict[str, Any] = {}
    ratings: str = ""  # The sheet, if it is one that is being rated.
    average_by: str | None = None
    sheets: tuple[str, ...] = ()  # The ratings that it included.
    sources: dict[str, Source] = {}  # By where each run is. Version 1.3 did not record them.

    @property
    def key(self) -> str:
        return repr((self.folder, sorted(self.runs), self.is_table, self.average_by, self.ratings))

    def runs_now(self, at_hand: Mapping[str, Run], options: ReadOptions) -> Iterator[Run]:
        """Its runs. One that is at hand is used if it was read in the same way."""
        for where in self.runs:
            run, source = at_hand.get(where), self.sources.get(where)
            then = source and provenance_of(source.origin, source.given)
            if run and (not then or _is_read_alike(run, then)):
                yield run
            elif then and is_file(then.file.path):
                yield read_as_before(then, options)
            else:
                raise InputError(f"No longer among these runs: {Path(where).name}.")


def _is_read_alike(run: Run, then: Provenance) -> bool:
    now = run.provenance
    return bool(now and (now.options, now.given) == (then.options, then.given))


def today() -> str:
    return time.strftime("%Y-%m-%d %H:%M")


def recent_in(folder: Path) -> list[Recent]:
    return [own for own in _read() if own.folder == str(folder)][:_MOST_SHOWN]


def remember(recent: Recent) -> None:
    _write([recent, *(own for own in _read() if own.key != recent.key)])


def forget(recent: Recent) -> None:
    _write([own for own in _read() if own.key != recent.key])


def _file() -> Path:
    return user_state_path("mtsig") / "recent-1.json"


def _read() -> list[Recent]:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_file().read_bytes(), type=list[Recent])
    return []


def _write(everything: list[Recent]) -> None:
    with suppress(OSError, UnicodeError):  # A read-only home folder must not stop the app.
        _file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_file(), msgspec.json.encode(everything[:_MOST_IN_ALL]), durable=False)
