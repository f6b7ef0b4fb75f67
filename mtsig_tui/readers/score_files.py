"""`--scores NAME=PATH`: a run's scores from another file, joined by id or by line."""

import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from pathlib import Path, PurePath

from mtsig_tui.errors import InputError, naming
from mtsig_tui.paths import split_key, with_key
from mtsig_tui.phrases import counted, listed, suggestion
from mtsig_tui.readers import patterns
from mtsig_tui.readers.files import Files
from mtsig_tui.readers.tables.entries import STANDARD_NAMES
from mtsig_tui.runs.join import Side, matching_rows, numbers_in, shared_texts
from mtsig_tui.runs.likeness import mean_likeness
from mtsig_tui.runs.model import COMET_SCORE, Coordinates, Direction, InputFile, ReadOptions, Run
from mtsig_tui.runs.pairing import unequal_lengths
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
        how = ReadOptions(encoding=options.encoding, columns=options.columns, role="score")
        self._read = lru_cache(maxsize=8)(partial(files.runs, options=how))
        self._typed = options.scores
        self._owners: dict[tuple[str, Path], str] = {}
        self._lowest_ids = cache(self._find_lowest_ids)

    def onto(self, run: Run, named: Sequence[tuple[str, Path]]) -> Run:
        assert run.origin
        used = {}
        for name in dict.fromkeys(name for name, _ in named):
            paths = [path for other, path in named if other == name]
            with naming(f"--scores {name}={listed(map(str, paths))}"):
                used[name] = offer = self._choose(run, name, list(self._offers(paths)))
                first_line = partial(self._first_line, name, run.test_set, offer.run.test_set)
                run = _joined(run, STANDARD_NAMES.get(name.lower(), name), offer.run, first_line)
        assert run.origin
        options = replace(
            run.origin.options, scores=tuple((name, o.path) for name, o in used.items())
        )
        files = (*run.origin.companions, *(offer.file for offer in used.values()))
        return replace(run, origin=replace(run.origin, options=options, companions=files))

    def _offers(self, paths: Iterable[Path]) -> Iterator[Offer]:
        for file, runs in map(self._read, paths):
            yield from (Offer(file, key, run) for key, run in runs.items() if run.entries.scores)

    def _first_line(self, name: str, test_set: str, their_set: str) -> int:
        """A system may lack entry 0, so the other systems' ids show what they all count from."""
        return 0 if 0 in self._lowest_ids(name, test_set, their_set) else 1

    def _find_lowest_ids(self, name: str, test_set: str, their_set: str) -> set[int]:
        lowest = set()
        for pattern, key in (split_key(path) for other, path in self._typed if other == name):
            found = [(pattern, Coordinates())]
            if patterns.is_pattern(pattern):
                found = patterns.matches(pattern, Coordinates(test_set=test_set))
            for path, _ in found:
                with suppress(InputError):  # A pattern may match more than scores.
                    for offer in self._offers([with_key(path, key)]):
                        if offer.run.test_set == their_set:
                            lowest.add(min(numbers_in(offer.run.entries.ids) or [1]))
        return lowest

    def _choose(self, run: Run, name: str, offers: Sequence[Offer]) -> Offer:
        if not offers:
            raise InputError("it holds no scores")
        sets = dict.fromkeys(offer.run.test_set for offer in offers)
        if len(sets) > 1 or (run.declares_test_set and any(sets)):
            offers = [o for o in offers if o.run.test_set == run.test_set] or [
                o for o in offers if _is_same_set(o.run.test_set, run.test_set)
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
        if not found and len(offers) == 1 and offers[0].run.repeat in ("", run.repeat):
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


def _is_same_set(one: str, other: str) -> bool:
    """As `en-de` is the same as `en-de_DE`, and as `wmt24_en_de`."""
    names = (f"-{'-'.join(re.findall('[a-z0-9]+', name.lower()))}-" for name in (one, other))
    shorter, longer = sorted(names, key=len)
    return shorter in longer if shorter.count("-") > 2 else shorter == longer != "--"


def _names(run: Run, file_name: str | None) -> set[str]:
    names = {run.name, run.run_id, PurePath(run.name).name, file_name or run.name}
    return {name.casefold() for name in names} | (
        {PurePath(run.name).stem.casefold()} if run.is_score_file and not file_name else set()
    )


def _joined(run: Run, name: str, scored: Run, first_line: Callable[[], int]) -> Run:
    columns = {
        key: values for key, values in scored.entries.scores.items() if not is_bookkeeping(key)
    }
    column = next(iter(columns)) if len(columns) == 1 else name.lower()
    if column not in columns:
        raise InputError(f"it has several scores; use one's name as NAME: {listed(columns, 12)}")
    ours, theirs = run.entries, scored.entries
    if not (scored.has_ids or 0 <= len(theirs) - len(ours) <= (run.spare_lines or 0)):
        raise unequal_lengths(
            "it", counted(len(theirs), "score"), run.where, counted(len(ours), "entry")
        )
    # A score a line follows the run's own rows, unless --ref brings lines in another order.
    goes_by_id = run.has_ids and bool(
        scored.has_ids or (run.origin and run.origin.options.references)
    )
    rows = matching_rows(
        Side(run.where, ours, goes_by_id), Side("it", theirs, scored.has_ids), first_line
    )
    if (texts := shared_texts(ours, theirs, rows)) and mean_likeness(
        *zip(*texts, strict=True)
    ) < 0.5:
        raise InputError(f"the texts that it scored are not those of {run.where}")
    values = array("d", (math.nan if row is None else columns[column][row] for row in rows))
    stated = scored.directions.get(column) or _KNOWN_DIRECTIONS.get(column)
    entries = replace(run.entries, scores={**run.entries.scores, name: values})
    return replace(run, entries=entries, directions={**run.directions, name: stated})


_KNOWN_DIRECTIONS: dict[str, Direction] = {COMET_SCORE: "higher"}
