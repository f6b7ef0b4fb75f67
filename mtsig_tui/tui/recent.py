"""Recent comparisons and ratings, kept in the user's state folder. They hold no entry's text."""

import time
from collections.abc import Iterable, Iterator, Mapping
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

    origin: schema.JsonRun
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
    runs: tuple[str, ...]  # The `Run.where` of each run.
    is_table: bool = False
    settings: dict[str, Any] = {}
    ratings: str = ""  # The sheet, if this is a blind rating and not a comparison.
    average_by: str | None = None
    sheets: tuple[str, ...] = ()  # The sheets of ratings that the comparison included.
    sources: dict[str, Source] = {}  # Keyed by `Run.where`. Version 1.3 saved none.

    @property
    def key(self) -> str:
        return repr((self.folder, sorted(self.runs), self.is_table, self.average_by, self.ratings))

    def replaces(self, earlier: "Recent") -> bool:
        """Whether this is the same comparison as the earlier one, or its curve with more steps."""
        has_grown = set(earlier.runs) < set(self.runs) and not self.is_table
        return self.key == earlier.key or (
            has_grown and self.title == earlier.title and len(earlier.runs) > 2
        )

    def is_current(self, at_hand: Mapping[str, Run]) -> bool:
        """Whether the comparison's files are unchanged, so that its verdict still holds."""
        for where in self.runs:
            run, source = at_hand.get(where), self.sources.get(where)
            then = source and provenance_of(source.origin, source.given)
            if not (
                run and run.provenance and then and set(then.files) <= set(run.provenance.files)
            ):
                return False
        return True

    def runs_now(self, at_hand: Mapping[str, Run], options: ReadOptions) -> Iterator[Run]:
        """The comparison's runs as they are now. A run in `at_hand` is reused if it fits."""
        for where in self.runs:
            run, source = at_hand.get(where), self.sources.get(where)
            then = source and provenance_of(source.origin, source.given)
            if run and (not then or _is_read_alike(run, then)):
                yield run
            elif then and is_file(then.file.path):
                yield read_as_before(then, options)
            else:
                raise InputError(f"{Path(where).name} is no longer here, so it cannot be compared.")


def _is_read_alike(run: Run, then: Provenance) -> bool:
    now = run.provenance
    return bool(now and (now.options, now.given) == (then.options, then.given))


def today() -> str:
    return time.strftime("%Y-%m-%d %H:%M")


def recent_in(folder: Path) -> list[Recent]:
    """The folder's latest comparisons, and all of its ratings whose sheets still exist."""
    here = [recent for recent in _read() if recent.folder == str(folder)]
    ratings = [recent for recent in here if recent.ratings and is_file(Path(recent.ratings))]
    return [*ratings, *[recent for recent in here if not recent.ratings][:_MOST_SHOWN]]


def remember(latest: Recent) -> None:
    everything = [latest, *(recent for recent in _read() if not latest.replaces(recent))]
    kept = [recent for n, recent in enumerate(everything) if n < _MOST_IN_ALL or recent.ratings]
    with suppress(OSError, UnicodeError):  # A read-only home folder must not stop the app.
        _file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_file(), msgspec.json.encode(kept), durable=False)


def sources_of(runs: Iterable[Run]) -> dict[str, Source]:
    return {run.where: Source.of(run.provenance) for run in runs if run.provenance}


def _file() -> Path:
    return user_state_path("mtsig") / "recent-1.json"


def _read() -> list[Recent]:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_file().read_bytes(), type=list[Recent])
    return []
