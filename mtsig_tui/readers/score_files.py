"""`--scores NAME=PATH`: a run's scores from another file, joined by id or by line."""

import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path, PurePath

from mtsig_tui.errors import InputError, naming
from mtsig_tui.paths import with_key
from mtsig_tui.phrases import counted, listed, suggestion
from mtsig_tui.readers.files import Files
from mtsig_tui.readers.tables.entries import STANDARD_NAMES
from mtsig_tui.runs.likeness import mean_likeness
from mtsig_tui.runs.model import COMET_SCORE, Direction, Entries, InputFile, ReadOptions, Run
from mtsig_tui.runs.pairing import id_order, unequal_lengths
from mtsig_tui.runs.values import is_bookkeeping


@dataclass(frozen=True)
class Offer:
    """One system's scores in a file."""

    file: InputFile
    key: str | None
    run: Run

    @property
    def path(self) -> Path:
        return with_key(self.file.path, self.key)


class ScoreFiles:
    def __init__(self, files: Files, options: ReadOptions) -> None:
        self._read = lru_cache(maxsize=8)(
            partial(
                files.runs, options=ReadOptions(encoding=options.encoding, columns=options.columns)
            )
        )
        self._owners: dict[tuple[str, Path], str] = {}

    def onto(self, run: Run, named: Sequence[tuple[str, Path]], *, was_sorted: bool) -> Run:
        """`was_sorted` says that the run's entries are no longer in the order of its file."""
        assert run.origin
        used = {}
        for name in dict.fromkeys(name for name, _ in named):
            offers = [
                Offer(file, key, found)
                for file, runs in (self._read(path) for other, path in named if other == name)
                for key, found in runs.items()
                if found.entries.scores
            ]
            with naming(
                f"--scores {name}={listed(str(path) for other, path in named if other == name)}"
            ):
                used[name] = offer = self._choose(run, name, offers)
                if was_sorted and offer.run.numbered_by_position and not offer.run.entries.outputs:
                    raise InputError(
                        f"the rows of {run.where} are out of order, so its scores could follow "
                        "either them or their ids; give the scores ids, or sort both files"
                    )
                # A system may lack entry 0, so the whole file shows what its ids count from.
                starts = (0,) if any("0" in each.run.entries.ids for each in offers) else (1, 0)
                run = _joined(run, STANDARD_NAMES.get(name.lower(), name), offer.run, starts)
        assert run.origin
        options = replace(
            run.origin.options, scores=tuple((name, o.path) for name, o in used.items())
        )
        files = (*run.origin.companions, *(offer.file for offer in used.values()))
        return replace(run, origin=replace(run.origin, options=options, companions=files))

    def _choose(self, run: Run, name: str, offers: Sequence[Offer]) -> Offer:
        if not offers:
            raise InputError("it holds no scores")
        sets = dict.fromkeys(offer.run.test_set for offer in offers)
        if len(sets) > 1 or (run.declares_test_set and any(sets)):
            offers = [o for o in offers if o.run.test_set == run.test_set] or [
                o
                for o in offers
                if _is_same_pair(o.run.test_set, run.test_set)
                or (len(sets) == 1 and not _PAIR.match(run.test_set))
            ]
            if not offers:
                raise InputError(
                    f"it has no scores on {run.test_set or 'this test set'} for {run.where}, only "
                    f"on {listed(sets)}"
                )
        path = run.origin.file.path.with_suffix("").parts if run.origin else ()
        found = [
            offer
            for offer in offers
            if len(parts := PurePath(offer.run.name).parts) > 1 and path[-len(parts) :] == parts
        ] or [
            offer
            for offer in offers
            if _names(offer.run, offer.key)
            & _names(run, run.origin.file.path.name if run.origin else None)
        ]
        found = [offer for offer in found if offer.run.repeat in ("", run.repeat)]
        if not found and len(offers) == 1:
            found = list(offers)
        if len(found) != 1:
            systems = dict.fromkeys(offer.run.name for offer in offers)
            problem = "several sets of scores" if found else "no scores"
            raise InputError(
                f"it has {problem} for {run.name}{suggestion(run.name, systems) * (not found)}; "
                f"it has {listed(systems, 12)}"
            )
        owner = self._owners.setdefault((name, found[0].path), run.where)
        if owner != run.where:
            raise InputError(
                f"{owner} and {run.where} would both get the scores in {found[0].path}; give each "
                "its own, with {system}, {set} or {repeat} in the path"
            )
        return found[0]


_PAIR = re.compile(r"[a-z]{2,3}-[a-z]{2,3}")


def _is_same_pair(one: str, other: str) -> bool:
    """As `en-de` and `en-de_DE` are."""
    return one.partition("_")[0] == other.partition("_")[0]


def _names(run: Run, file_name: str | None) -> set[str]:
    names = {run.name, run.run_id, PurePath(run.name).name, file_name or run.name}
    return {name.casefold() for name in names} | (
        {PurePath(run.name).stem.casefold()} if run.is_score_file and not file_name else set()
    )


def _joined(run: Run, name: str, scored: Run, starts: Sequence[int]) -> Run:
    columns = {
        key: values for key, values in scored.entries.scores.items() if not is_bookkeeping(key)
    }
    column = next(iter(columns)) if len(columns) == 1 else name.lower()
    if column not in columns:
        raise InputError(f"it has several scores; use one's name as NAME: {listed(columns, 12)}")
    rows = _rows(run, scored, starts)
    values = array("d", (math.nan if row is None else columns[column][row] for row in rows))
    stated = scored.directions.get(column) or _KNOWN_DIRECTIONS.get(column)
    entries = replace(run.entries, scores={**run.entries.scores, name: values})
    return replace(run, entries=entries, directions={**run.directions, name: stated})


_KNOWN_DIRECTIONS: dict[str, Direction] = {COMET_SCORE: "higher"}


def _rows(run: Run, scored: Run, starts: Sequence[int]) -> Sequence[int | None]:
    """For each of the run's entries, the row that has its score. Lines count from a `start`."""
    ours, theirs = run.entries, scored.entries
    is_by_line = run.spare_lines is not None or run.numbered_by_position
    candidates: list[Sequence[int | None]] = []
    if not scored.numbered_by_position:
        row_of = {key: row for row, key in enumerate(theirs.ids)}
        if is_by_line and all(map(str.isdecimal, theirs.ids)):
            joins = (
                [row_of.get(str(line)) for line in range(start, start + len(ours))]
                for start in starts
            )
            candidates = [rows for rows in joins if len(rows) - rows.count(None) == len(theirs)]
            if not candidates:
                raise InputError(
                    f"its ids go up to {max(theirs.ids, key=id_order)}, but {run.where} has "
                    f"{counted(len(ours), 'line')}"
                )
        elif row_of.keys() ^ set(ours.ids) == {"0", str(len(ours))}:
            raise InputError(
                f"its ids and those of {run.where} count from 0 in one, 1 in the other"
            )
        elif not row_of.keys().isdisjoint(ours.ids):
            candidates = [[row_of.get(key) for key in ours.ids]]
        elif not is_by_line:
            raise InputError(f"it shares no ids with {run.where}")
    if not candidates:
        if not 0 <= len(theirs) - len(ours) <= (run.spare_lines or 0):
            raise unequal_lengths(
                "it", counted(len(theirs), "score"), run.where, counted(len(ours), "entry")
            )
        candidates = [range(len(ours))]
    best = max(candidates, key=lambda rows: _agreement(ours, theirs, rows))
    if _agreement(ours, theirs, best) < 0.5:
        raise InputError(f"the texts that it scored are not those of {run.where}")
    return best


def _agreement(ours: Entries, theirs: Entries, rows: Sequence[int | None]) -> float:
    """How alike the texts are that these rows would join; 1 if there are none to go by."""
    for mine, other in ((ours.outputs, theirs.outputs), (ours.sources, theirs.sources)):
        pairs = [
            (text, other[row])
            for text, row in zip(mine or (), rows, strict=False)
            if other and row is not None
        ]
        if any(all(pair) for pair in pairs):
            return mean_likeness(*zip(*pairs, strict=True))
    return 1.0
