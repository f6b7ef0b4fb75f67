"""`--scores NAME=PATH`: a run's scores from another file, joined by id or by line."""

import math
import operator
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from pathlib import Path, PurePath

from mtsig_tui.data.align import unequal_lengths
from mtsig_tui.data.join import Side, matching_rows, mean_likeness, numbers_in, shared_texts
from mtsig_tui.data.model import COMET_SCORE, Coordinates, Direction, InputFile, ReadOptions, Run
from mtsig_tui.data.values import is_bookkeeping
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io import patterns
from mtsig_tui.io.registry import Files
from mtsig_tui.io.tables.entries import STANDARD_NAMES
from mtsig_tui.paths import split_key, with_key
from mtsig_tui.phrases import counted, listed, suggestion

CHECKSUM = "output_checksum"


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
        self._id_ranges = cache(self._find_id_ranges)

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
        ranges = self._id_ranges(name, test_set, their_set)
        if any((1, last + 1) in ranges for first, last in ranges if first == 0):
            raise InputError("the ids count from 0 for one system, and from 1 for another")
        return 0 if any(first == 0 for first, _ in ranges) else 1

    def _find_id_ranges(self, name: str, test_set: str, their_set: str) -> set[tuple[int, int]]:
        ranges = set()
        for pattern, key in (split_key(path) for other, path in self._typed if other == name):
            found = [(pattern, Coordinates())]
            if patterns.is_pattern(pattern):
                found = patterns.matching_paths(pattern, Coordinates(test_set=test_set))
            for path, _ in found:
                with suppress(InputError):  # A pattern may match more than scores.
                    for offer in self._offers([with_key(path, key)]):
                        if offer.run.test_set == their_set:
                            numbers = numbers_in(offer.run.entries.ids) or [1]
                            ranges.add((min(numbers), max(numbers)))
        return ranges

    def _choose(self, run: Run, name: str, offers: Sequence[Offer]) -> Offer:
        if not offers:
            raise InputError("it holds no scores")
        if saved := [offer for offer in offers if CHECKSUM in offer.run.entries.fields]:
            return _of_these_outputs(run, name, saved)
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


def checksum(output: str) -> str:
    return f"x{zlib.crc32(output.encode('utf-8', 'surrogatepass')):08x}"


def _of_these_outputs(run: Run, name: str, offers: Sequence[Offer]) -> Offer:
    """What `--save-scores` wrote is known by the outputs that were scored, whatever their name."""
    ours = dict(zip(run.entries.ids, map(checksum, run.entries.outputs or ()), strict=False))
    found = [
        offer
        for offer in offers
        for theirs in [offer.run.entries]
        if all(map(operator.eq, map(ours.get, theirs.ids), theirs.fields[CHECKSUM]))
    ]
    if not found:
        raise InputError(f"none of its scores are of the outputs of {run.where}, as they are now")
    return max(
        found,
        key=lambda offer: (
            _column_of(name, offer.run) is not None,
            offer.run.test_set == run.test_set,
            len(offer.run.entries),
            offer.run.run_id == run.run_id,
        ),
    )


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


def _column_of(name: str, scored: Run) -> str | None:
    """The one that has this name, or else the file's only score."""
    columns = [key for key in scored.entries.scores if not is_bookkeeping(key)]
    wanted = STANDARD_NAMES.get(name.lower(), name.lower())
    if f"{wanted}_hits" in columns and f"{wanted}_total" in columns:
        return f"{wanted}_hits"
    return wanted if wanted in columns else columns[0] if len(columns) == 1 else None


def _joined(run: Run, name: str, scored: Run, first_line: Callable[[], int]) -> Run:
    if (column := _column_of(name, scored)) is None:
        choices = listed(scored.entries.scores, 12)
        raise InputError(f"it has several scores; use one's name as NAME: {choices}")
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

    def joined(values: Sequence[float]) -> list[float]:
        return [math.nan if row is None else values[row] for row in rows]

    # Beside its scores, --save-scores writes what they are.
    metric = column.removesuffix("_hits")
    totals = theirs.scores.get(f"{metric}_total") if metric != column else None
    signature, stated = (
        max(theirs.fields.get(f"{metric}_{k}", [""])) for k in ("signature", "direction")
    )
    direction = _DIRECTIONS.get(stated) or scored.directions.get(column) or _DIRECTIONS.get(column)
    return run.with_score(
        name, joined(theirs.scores[column]), direction, signature, totals and joined(totals)
    )


_DIRECTIONS: dict[str, Direction] = {"higher": "higher", "lower": "lower", COMET_SCORE: "higher"}
