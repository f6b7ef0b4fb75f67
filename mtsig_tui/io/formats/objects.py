"""Rows as objects: JSON Lines, a JSON array, Parquet, and any rows that the user points to."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice
from typing import Any

from mtsig_tui import limits
from mtsig_tui.data.model import JsonObject, require_entry_count
from mtsig_tui.data.values import as_json_value
from mtsig_tui.errors import InputError
from mtsig_tui.io.content import Content
from mtsig_tui.io.formats.tools import tool_of
from mtsig_tui.io.rows import Rows
from mtsig_tui.io.tables.filters import is_a_filter, rows_at
from mtsig_tui.io.tables.paths import way_to_rows
from mtsig_tui.io.tables.sheet import (
    sheet_of_objects,
)
from mtsig_tui.messages import Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.records import replace


def is_parquet(content: Content) -> bool:
    return content.data.startswith(b"PAR1") and b"\0" in content.data[:4096]


def with_implied_rows(content: Content) -> ReadOptions:
    """Return the read options, with `rows` filled in if the path of the output implies it.

    An entry has one output, so `samples[].output` means that the rows are at `samples`.
    """
    options = content.options
    paths = [path for role, path in options.columns if role == "output" and "[]." in path]
    if options.rows or not paths or is_parquet(content) or not content.json_object:
        return options
    rows = paths[0].partition("[].")[0]
    columns = tuple((role, path.removeprefix(f"{rows}[].")) for role, path in options.columns)
    return replace(options, rows=rows, columns=columns)


def has_rows_at_a_path(content: Content) -> bool:
    """Return whether `--rows` gives the path of the rows in this JSON file.

    A supporting file, such as the references, may be laid out differently from the runs. For such a
    file the path applies only if it finds rows.
    """
    path = content.options.rows
    if not (path and content.is_json) or is_a_filter(path):
        return False
    return not content.options.role or bool(rows_at(path, _document(content)))


def read_rows_at_a_path(content: Content) -> list[Rows]:
    path, document = content.options.rows or "", _document(content)
    found = rows_at(path, document)
    if not found:
        where = way_to_rows(document)
        hint = f"; there are some at {where}" if where else ""
        raise InputError(Option("rows", path), f" leads to no rows{hint}")
    rows = Rows.of_sheet(content.stem, sheet_of_objects(found))
    return [rows.about(heeded=frozenset({Option("rows")}))]


def _document(content: Content) -> object:
    return content.json_object or list(content.rows())


def is_json_rows(content: Content) -> bool:
    return content.is_json


def read_json_rows(content: Content) -> list[Rows]:
    return [Rows.of_sheet(content.stem, sheet_of_objects(content.rows()))]


def read_parquet(content: Content) -> list[Rows]:
    objects = _parquet_objects(content)
    first = list(islice(objects, 1))
    if first and (tool := tool_of(first[0])):
        return [tool.rows_in(chain(first, objects), content)]
    return [Rows.of_sheet(content.stem, sheet_of_objects(chain(first, objects)))]


def _parquet_objects(content: Content) -> Iterator[JsonObject]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            "reading Parquet files needs another package. Run `pip install pyarrow`"
        ) from None
    try:
        file = ParquetFile(pyarrow.BufferReader(content.data))
        require_entry_count(file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.require_file_size(sum(group.total_byte_size for group in groups))
        yield from _parquet_rows(file.iter_batches(4096), _range_index(file))
    except (pyarrow.ArrowException, OSError, UnicodeError, KeyError, TypeError) as error:
        raise InputError(f"the Parquet data cannot be read ({error})") from None


def _range_index(file: Any) -> dict[str, Iterator[int]]:
    """Return a counter for each pandas range index that is named or descending, keyed by name.

    pandas stores an index of evenly spaced integers in the metadata, and not as a column.
    """
    indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
    return {
        str(index["name"] or "__index_level_0__"): count(index["start"], index["step"])
        for index in indexes
        if isinstance(index, dict) and (index["name"] or index["step"] < 0)
    }


def _parquet_rows(
    batches: Iterable[Any], index: Mapping[str, Iterator[int]]
) -> Iterator[JsonObject]:
    size = 0
    for batch in batches:
        size += batch.nbytes  # Repeated values are stored once, and grow as they are unpacked.
        limits.require_file_size(size)
        for row in batch.to_pylist():
            index_cells = {name: next(numbers) for name, numbers in index.items()}
            cells = {name: as_json_value(cell) for name, cell in row.items()}
            yield index_cells | cells
