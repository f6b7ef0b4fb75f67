"""Excel workbooks. Each sheet that holds a table is read as a CSV file would be."""

import io
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

from mtsig_tui import limits
from mtsig_tui.data.model import Run, RunKey, Texts
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError, NotARunError, naming
from mtsig_tui.io.choosing import runs_in
from mtsig_tui.io.content import Content
from mtsig_tui.io.formats.delimited import read_sheet
from mtsig_tui.io.rows import Rows, RunsByKey
from mtsig_tui.io.tables.entries import STANDARD_NAMES, beside_text
from mtsig_tui.io.tables.roles import (
    MissingFieldError,
    column_name,
    has_results,
    is_position,
    known_names,
    why_not_a_run,
)
from mtsig_tui.io.tables.sheet import (
    HEADER_SEARCH_ROWS,
    Sheet,
    is_an_entry,
    require_header,
    sheet_of_cells,
)
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.phrases import quoted
from mtsig_tui.records import replace


def is_excel(content: Content) -> bool:
    return content.data.startswith(b"PK\3\4")


def read_excel(content: Content) -> list[Rows]:
    """Read each sheet that holds a table as one `Rows`, or only the sheet that the user named."""
    sheets = dict(workbook_sheets(content))
    chosen = content.key.partition("::")[0]
    parts = []
    problems = []
    titles = [chosen] if chosen in sheets else list(sheets)
    for title in titles:
        try:
            with naming(f"sheet {quoted(title)}"):
                sheet = sheets[title]()
                if len(sheet) == 0:
                    raise NotARunError("the workbook has no rows of entries")
            parts.append(Rows.of_sheet(content.stem, sheet, title))
        except NotARunError as error:  # Such as a sheet of notes.
            problems.append(error)
    return parts or _raise_first(problems)


def workbook_runs(parts: Sequence[Rows], content: Content) -> RunsByKey:
    """Return the runs of all the sheets. Each sheet is a system, a test set or a metric."""
    chosen = content.key.partition("::")[0]
    if [rows.key for rows in parts] == [chosen]:
        runs = _runs_in(parts[0], content)
        if list(runs) == [None] and len(dict(workbook_sheets(content))) > 1:
            return {chosen: runs[None].placed(RunKey(chosen))}
        return {"::".join(filter(None, [chosen, key])): run for key, run in runs.items()}
    tables: dict[str, RunsByKey] = {}
    problems = []
    for rows in parts:
        try:
            tables[rows.key or ""] = _runs_in(rows, content)
        except (NotARunError, MissingFieldError) as error:
            problems.append(error)
    # A sheet with one row for each system is a summary. It is dropped if there are other tables.
    without_summaries = {title: runs for title, runs in tables.items() if not _is_a_summary(runs)}
    tables = without_summaries or tables
    if len(tables) < 2:
        return next(iter(tables.values()), None) or _raise_first(problems)
    if _have_the_same_outputs(list(tables.values())):
        return _as_one_table(tables)
    # A sheet with one run is a system; a sheet with several is a test set.
    all_runs: dict[str | None, Run] = {}
    for title, runs in tables.items():
        for key, run in runs.items():
            place = RunKey(test_set=title) if key else RunKey(title)
            all_runs["::".join(filter(None, [key, title]))] = run.placed(place)
    return all_runs


def _is_a_summary(runs: RunsByKey) -> bool:
    return all(len(run.entries) <= 1 for run in runs.values())


def _runs_in(rows: Rows, content: Content) -> RunsByKey:
    options = content.options
    with naming(f"sheet {quoted(rows.key)}"):
        runs = runs_in([replace(rows, key=None)], options)
        is_a_test_set = options.role in ("reference", "source") and any(
            run.entries.references or run.entries.sources for run in runs.values()
        )
        if not (is_a_test_set or any(map(has_results, runs.values()))):
            raise NotARunError(why_not_a_run(next(iter(runs.values()))))
        return runs


def _have_the_same_outputs(tables: Sequence[RunsByKey]) -> bool:
    """Return whether all the sheets have the same outputs of the same two or more systems.

    If so, each sheet holds a different metric's scores on one test set.
    """
    first, *others = map(_outputs_by_key, tables)
    is_wide = len(first) > 1 and all(first.values())
    return is_wide and all(outputs == first for outputs in others)


def _outputs_by_key(runs: RunsByKey) -> dict[str | None, Texts | None]:
    return {key: run.entries.outputs for key, run in runs.items()}


def _as_one_table(tables: Mapping[str, RunsByKey]) -> RunsByKey:
    """Merge the sheets' scores into one run for each system, naming each score after its sheet."""
    merged = {}
    for key, first in next(iter(tables.values())).items():
        scores = {}
        for title, runs in tables.items():
            for name, values in runs[key].entries.scores.items():
                full = column_name(title) if name == "score" else f"{column_name(title)} {name}"
                scores[beside_text(STANDARD_NAMES.get(full, full))] = values
        merged[key] = replace(first, entries=replace(first.entries, scores=scores))
    return merged


def sheets_with(names: Collection[str], content: Content) -> Iterator[tuple[str, Sheet]]:
    """Yield the title and the table of each sheet that has all the columns in `names`.

    A CSV file counts as one sheet, whose title is "".
    """
    tabs = workbook_sheets(content) if is_excel(content) else [("", partial(read_sheet, content))]
    for title, read in tabs:
        try:
            sheet = read()
        except NotARunError:  # Such as a sheet of notes.
            continue
        if set(names) <= sheet.columns.keys():
            yield title, sheet


def _raise_first(problems: Sequence[InputError]) -> NoReturn:
    raise next(iter(problems), NotARunError("the workbook is empty"))


def grids_in(content: Content) -> dict[str, list[list[str]]]:
    """Return the cells of each visible sheet, keyed by the sheet's title."""
    import zipfile

    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            limits.require_file_size(sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" not in archive.namelist():
                raise NotARunError("this is a zip archive, not an .xlsx workbook; unpack it")
            # Libraries set this flag. In their files, a "formula" is a text that starts with =.
            was_never_computed = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and the like.
            workbook = openpyxl.load_workbook(
                io.BytesIO(content.data), read_only=True, data_only=not was_never_computed
            )
            return {
                page.title: _grid(page)
                for page in workbook.worksheets
                if page.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in a dozen ways.
        raise InputError(f"the workbook cannot be read ({error})") from None


def workbook_sheets(content: Content) -> Iterator[tuple[str, Callable[[], Sheet]]]:
    """Return the title of each sheet that is not empty, with a function that reads its table."""
    known = known_names(content.options.columns)
    return (
        (title, partial(_sheet, grid, known, content.options))
        for title, grid in grids_in(content).items()
        if any(map(any, grid))
    )


def _grid(page: Any) -> list[list[str]]:
    from openpyxl.utils.escape import unescape

    page.reset_dimensions()  # Some programs record the wrong size for a sheet.
    grid = []
    for row in page.iter_rows(values_only=True):
        cells = ["" if cell is None else unescape(str(cell)).replace("\0", "") for cell in row]
        grid.append(cells)
    return grid


def _sheet(grid: Sequence[Sequence[str]], known: Collection[str], options: ReadOptions) -> Sheet:
    header = _header_row(grid, known)
    try:
        require_header(grid[header])
    except NotARunError:
        if not any(is_position(name) for _, name in options.columns):
            raise
        width = max(map(len, grid))
        padded = (_with_width(row, width) for row in grid)
        return sheet_of_cells(line_numbers(width), enumerate(padded, start=1))
    width = len(grid[header])
    rows = ((n + 1, _with_width(grid[n], width)) for n in range(header + 1, len(grid)))
    return sheet_of_cells(grid[header], rows, titles=grid[header - 1] if header else ())


def _header_row(grid: Sequence[Sequence[str]], known: Collection[str]) -> int:
    """Return the index of the first row with a known column name, or else with any text."""
    top = grid[:HEADER_SEARCH_ROWS]
    for number, row in enumerate(top):
        if any(column_name(cell) in known for cell in row) and not is_an_entry(top, number, known):
            return number
    return next(number for number, row in enumerate(grid) if any(row))


def _with_width(row: Sequence[str], width: int) -> list[str]:
    """Return the row cut, or padded with empty cells, to `width`."""
    padding = [""] * width
    return [*row, *padding][:width]
