"""A sheet of blind ratings of two systems' outputs: sampling it, reading it and filling it in.

Nothing in a sheet names a system. Each output is matched to its system by its text.
"""

import csv
import io
import random
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from mtsig_tui.data.align import pair_runs
from mtsig_tui.data.model import Run
from mtsig_tui.data.systems import by_system
from mtsig_tui.errors import EncodingError, InputError, naming
from mtsig_tui.io.content import Content
from mtsig_tui.io.formats.delimited import as_typed, grid_of, guarded
from mtsig_tui.io.formats.workbooks import sheets_with
from mtsig_tui.io.registry import Files
from mtsig_tui.io.tables.sheet import Sheet
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import real_path, write_atomically
from mtsig_tui.phrases import counted, listed, quoted
from mtsig_tui.records import replace

COLUMNS = ("id", "source", "reference", "first", "second", "better", "rater")
_NEEDED = ("id", "first", "second", "better")
_SHARE_OF_THE_FIRST = {"1": 1.0, "2": 0.0, "0": 0.5, "tie": 0.5, "=": 0.5}
_OPTIONS = ReadOptions(columns=tuple(("id", name) for name in _NEEDED))

_LOCK_TIMEOUT_SECONDS = 10

RatingRow = dict[str, str]


class RatingSheet(Struct, dict=True):
    path: Path
    rows: list[RatingRow]
    tab: str = ""  # The tab's name, if the file is a workbook.
    runs: Sequence[Run] = ()  # The two runs being rated. Set only by `drawn` and `opened`.
    # Whether the file is known to be for these runs. Another window may create it for others.
    _is_file_checked: bool = False

    @property
    def where(self) -> str:
        return f"{self.path}::{self.tab}" if self.tab else str(self.path)

    @classmethod
    def drawn(cls, path: Path, runs: Sequence[Run], count: int, seed: int) -> "RatingSheet":
        """Return a new sheet of up to `count` random entries on which the two runs differ.

        The sheet is the same whichever system is named first.
        """
        pairing = pair_runs(_require_two_systems(runs))
        generator = random.Random(seed)
        sides = list(zip(*(run.entries.outputs or () for run in pairing.runs), strict=True))
        differing = [
            n for n, (one, other) in enumerate(sides) if _normalized(one) != _normalized(other)
        ]
        if not differing:
            raise InputError(
                "the two systems' outputs are the same on every entry, so there is nothing to rate"
            )
        rows = []
        for entry in generator.sample(differing, len(differing))[:count]:
            source = pairing.sources[entry] if pairing.sources else ""
            reference = ""
            if pairing.references:
                reference = next(iter(pairing.references[entry]), "")
            texts = generator.sample(sorted(sides[entry]), 2)
            cells = (pairing.ids[entry], source, reference, *texts, "", "")
            rows.append(dict(zip(COLUMNS, cells, strict=True)))
        return cls(path, rows, runs=runs)

    @classmethod
    def all_in(cls, path: Path) -> list["RatingSheet"]:
        """Return the sheets in a file that have any answers, or the first if none has.

        A workbook may have a tab for each rater, as well as notes and the unfilled original.
        """
        with naming(path):
            try:
                tabs = sheets_with(("first", "second"), _content(path))
                sheets = [cls(path, _rows_of(sheet, tab), tab) for tab, sheet in tabs if len(sheet)]
            except EncodingError:  # Another encoding would have lost some of the characters.
                raise InputError("not UTF-8 text; save it as “CSV UTF-8”, or as .xlsx") from None
            if not sheets:
                raise InputError(
                    f"a sheet of ratings needs rows under the columns {listed(_NEEDED)}"
                )
        begun = [sheet for sheet in sheets if sheet._has_answers()]
        return begun or sheets[:1]

    def _has_answers(self) -> bool:
        return any(row["better"].strip() for row in self.rows)

    @classmethod
    def opened(cls, path: Path, runs: Sequence[Run], count: int, seed: int) -> "RatingSheet":
        """Return the sheet at `path`, checked against the runs, or a new one if none exists."""
        if not path.exists():
            return cls.drawn(path, runs, count, seed)
        sheet = cls.all_in(path)[0]
        list(sheet.shares(runs))
        return replace(sheet, runs=runs, _is_file_checked=True)

    def create(self) -> None:
        """Write the sheet as a new file."""
        with _locked(self.path):
            if self.path.exists():
                raise InputError(
                    f"{self.path}: already exists, and may hold ratings; name another file"
                )
            self._write_whole()

    def _write_whole(self) -> None:
        def cells_of(row: RatingRow) -> list[str]:
            return [guarded(row[name]) for name in COLUMNS]

        _write(self.path, [COLUMNS, *map(cells_of, self.rows)])

    def answer(self, row: RatingRow, better: str, rater: str) -> bool:
        """Save one answer in the file, leaving the rest of its current content unchanged.

        Return False if someone else has answered the row meanwhile. Their answer is then kept.
        """
        with _locked(self.path):
            if not self.path.exists():
                self._write_whole()
            elif not self._is_file_checked:
                self._require_the_same_runs()
            self._is_file_checked = True
            return self._answer_in_file(row, better, rater)

    def _answer_in_file(self, row: RatingRow, better: str, rater: str) -> bool:
        with naming(self.path):
            grid = grid_of(_content(self.path))
        if not set(_NEEDED) <= set(grid.names):
            raise InputError(
                f"{self.path} has been changed, and is no longer a sheet of ratings. Restore it, "
                "or start again with another file name"
            )
        found = []
        for cells in grid.body:
            saved = _row_in(cells, grid.names)
            if _is_same_question(saved, row):
                found.append((cells, saved))
        if not found:
            self._require_the_same_runs()
        unchanged = [cells for cells, saved in found if saved["better"] == row["better"]]
        if found and not unchanged:
            row.update(found[0][1])
            return False
        answered = row | {"better": better, "rater": rater or row["rater"]}
        cells = unchanged[0] if found else grid.new_row()
        names_to_write = ("better", "rater") if found else COLUMNS
        for name in names_to_write:
            if name in grid.names or answered[name]:
                grid.set(cells, name, guarded(answered[name]))
        _write(self.path, grid.rows, grid.delimiter)
        row.update(answered)
        return True

    def _require_the_same_runs(self) -> None:
        try:
            list(self.all_in(self.path)[0].shares(self.runs))
        except InputError:
            raise InputError(
                f"{self.path}: another window has begun to rate other runs in this file, so this "
                "answer was not saved. Start again with another file name"
            ) from None

    def refresh(self) -> None:
        """Copy answers that another window has saved into this sheet's unanswered rows."""
        with suppress(InputError):  # The error is reported when the next answer is saved.
            answers = {row["id"]: row for row in self.all_in(self.path)[0].rows if row["better"]}
            for row in self.rows:
                saved = answers.get(row["id"])
                if row["better"] or not saved:
                    continue
                if _is_same_question(saved, row) and row["rater"] in ("", saved["rater"]):
                    row.update(saved)

    def shares(self, runs: Sequence[Run]) -> Iterator[tuple[str, str, float | None]]:
        """Yield each row's id, its rater and the first run's score: 1, 0.5, 0, or None if blank.

        It raises InputError if a row's texts are not these runs' outputs, or its answer is invalid.
        """
        outputs = [
            dict(zip(run.entries.ids, run.entries.outputs or (), strict=True))
            for run in _require_two_systems(runs)
        ]
        for row in self.rows:
            entry = row["id"].strip().removesuffix(".0")
            better = unicodedata.normalize("NFKC", row["better"]).strip().lower().removesuffix(".0")
            with naming(f"{self.where}: the row with the id {quoted(entry)}"):
                shown = [_normalized(row["first"]), _normalized(row["second"])]
                ours = [_normalized(by_id[entry]) for by_id in outputs if entry in by_id]
                if shown not in (ours, ours[::-1]):
                    raise InputError(
                        "the two translations in this row are not the outputs of these runs. Name "
                        "the runs that were rated"
                    )
                if better and better not in _SHARE_OF_THE_FIRST:
                    raise InputError(f"`better` is {quoted(better)}, but must be 1, 2, 0 or empty")
            share = _SHARE_OF_THE_FIRST.get(better)
            if share is not None and shown != ours:  # The first run's output was shown second.
                share = 1 - share
            yield entry, row["rater"].strip(), share


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock that stops other windows, on any machine, from changing the sheet."""
    from filelock import FileLock, Timeout

    target = real_path(path)
    # Lock a separate file, because each write replaces the sheet. The mode lets other users in.
    lock = FileLock(target.with_name(f".{target.name}.lock"), _LOCK_TIMEOUT_SECONDS, mode=0o666)
    with naming(f"{path}: cannot write it"):
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                "another window is writing to the file. Give your answer again in a moment"
            ) from None
    try:
        yield
    finally:
        lock.release()


def _content(path: Path) -> Content:
    return Files().content(path, _OPTIONS)


def _rows_of(sheet: Sheet, tab: str) -> list[RatingRow]:
    """Return the sheet's rating rows, leaving out any remarks typed under the table."""
    if lacking := listed(name for name in _NEEDED if name not in sheet.columns):
        where = f"the tab {quoted(tab)}" if tab else "it"
        raise InputError(
            f"{where} lacks the column {lacking}; a sheet of ratings needs {listed(_NEEDED)}"
        )
    columns = {name: map(as_typed, map(str, cells)) for name, cells in sheet.columns.items()}
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [
        dict.fromkeys(COLUMNS, "") | row
        for row in rows
        if row["first"] or row["second"] or row["better"]
    ]


def _row_in(cells: Sequence[str], names: Sequence[str]) -> RatingRow:
    return dict.fromkeys(COLUMNS, "") | dict(zip(names, map(as_typed, cells), strict=False))


def _write(path: Path, rows: Iterable[Iterable[str]], delimiter: str = ",") -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    with naming(f"{path}: cannot write it"):
        # Without the byte-order mark, Excel misreads UTF-8.
        write_atomically(path, text.getvalue().encode("utf-8-sig"))


def _is_same_question(one: RatingRow, other: RatingRow) -> bool:
    return all(
        _normalized(one[name]) == _normalized(other[name]) for name in ("id", "first", "second")
    )


def _require_two_systems(runs: Sequence[Run]) -> Sequence[Run]:
    if len(runs) != 2 or len(by_system(runs)) != 2:
        raise InputError(
            "blind rating compares two systems with one run each, but there are "
            f"{counted(len(runs), 'run')}. Name just two runs"
        )
    if lacking := listed(run.where for run in runs if not run.entries.outputs):
        raise InputError(f"there are no translations to rate in {lacking}")
    return runs


def _normalized(text: str) -> str:
    """Return the text without what a spreadsheet may change, so that texts can be compared.

    It is put in NFC, and loses its white space, unprintable characters and leading apostrophes.
    """
    unspaced = "".join(unicodedata.normalize("NFC", text).split())
    return "".join(filter(str.isprintable, unspaced)).lstrip("'")
