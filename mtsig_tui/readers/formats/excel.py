"""Excel workbooks. Each sheet that holds a table is read as a CSV file would be."""

import io
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NoReturn

from mtsig_tui import limits
from mtsig_tui.errors import InputError, NotARunError, naming
from mtsig_tui.phrases import quoted
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.tables.columns import column_name, has_results, known_names, why_not_a_run
from mtsig_tui.readers.tables.layouts import table_runs
from mtsig_tui.readers.tables.sheet import HEADER_SEARCH_ROWS, Sheet, require_header, sheet_of_cells
from mtsig_tui.runs.model import Coordinates


def accepts(content: Content) -> bool:
    return content.data.startswith(b"PK\3\4")


def read(content: Content) -> RunsByKey:
    tables: dict[str, RunsByKey] = {}
    problems = []
    for title, sheet in _sheets(content):
        try:
            with naming(f"sheet {quoted(title)}"):
                if not len(table := sheet()):
                    raise NotARunError("there are no entries")
                runs = table_runs(table, content.stem, content.options)
                if not any(map(has_results, runs.values())):
                    raise NotARunError(why_not_a_run(next(iter(runs.values()))))
        except NotARunError as error:  # Such as a sheet of notes.
            problems.append(error)
        else:
            tables[title] = runs
    # Beside real tables, one with a row for each system sums them up.
    tables = {
        title: runs
        for title, runs in tables.items()
        if any(len(run.entries) > 1 for run in runs.values())
    } or tables
    if len(tables) < 2:
        return next(iter(tables.values()), None) or _raise_first(problems)
    # A sheet with one run is a system; a sheet with several is a test set.
    return {
        "::".join(filter(None, [key, title])): run.placed(
            Coordinates(test_set=title) if key else Coordinates(title)
        )
        for title, runs in tables.items()
        for key, run in runs.items()
    }


def _raise_first(problems: Sequence[InputError]) -> NoReturn:
    raise next(iter(problems), NotARunError("the workbook is empty"))


def _sheets(content: Content) -> Iterator[tuple[str, Callable[[], Sheet]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            limits.require_file_size(sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" not in archive.namelist():
                raise NotARunError("this is a zip archive, not an .xlsx workbook; unpack it")
            # Then a library wrote it, and a "formula" with no value is a text that starts with =.
            was_never_computed = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        with warnings.catch_warnings(action="ignore"):  # About styles and the like.
            workbook = openpyxl.load_workbook(
                io.BytesIO(content.data), read_only=True, data_only=not was_never_computed
            )
            grids = {
                page.title: _grid(page)
                for page in workbook.worksheets
                if page.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in a dozen ways.
        raise InputError(f"the workbook cannot be read ({error})") from None
    known = known_names(content.options.columns)
    return (
        (title, partial(_sheet, grid, known))
        for title, grid in grids.items()
        if any(map(any, grid))
    )


def _grid(page: Any) -> list[list[str]]:
    from openpyxl.utils.escape import unescape

    page.reset_dimensions()  # Some programs state them wrongly.
    return [
        ["" if cell is None else unescape(str(cell)).replace("\0", "") for cell in row]
        for row in page.iter_rows(values_only=True)
    ]


def _sheet(grid: Sequence[Sequence[str]], known: Collection[str]) -> Sheet:
    top = list(enumerate(grid[:HEADER_SEARCH_ROWS]))
    named = (number for number, row in top if any(column_name(cell) in known for cell in row))
    header = next(chain(named, (number for number, row in enumerate(grid) if any(row))))
    require_header(grid[header])
    width = len(grid[header])
    rows = ((n + 1, [*grid[n], *[""] * width][:width]) for n in range(header + 1, len(grid)))
    return sheet_of_cells(grid[header], rows)
