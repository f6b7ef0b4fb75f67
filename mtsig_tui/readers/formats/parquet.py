"""Parquet tables, through the optional pyarrow."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.readers.content import Content, RunsByKey
from mtsig_tui.readers.tables.layouts import table_runs
from mtsig_tui.readers.tables.sheet import sheet_of_objects
from mtsig_tui.runs.model import JsonObject, require_entry_count
from mtsig_tui.runs.values import as_json_value


def accepts(content: Content) -> bool:
    return content.data.startswith(b"PAR1") and b"\0" in content.data[:4096]


def read(content: Content) -> RunsByKey:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError("Parquet needs the [parquet] extra: pip install pyarrow") from None
    try:
        file = ParquetFile(pyarrow.BufferReader(content.data))
        require_entry_count(file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.require_file_size(sum(group.total_byte_size for group in groups))
        sheet = sheet_of_objects(_rows(file.iter_batches(4096), _range_index(file)))
    except (pyarrow.ArrowException, OSError, UnicodeError, KeyError, TypeError) as error:
        raise InputError(f"the Parquet data cannot be read ({error})") from None
    return table_runs(sheet, content.stem, content.options)


def _range_index(file: Any) -> dict[str, Iterator[int]]:
    """pandas keeps an index of evenly spaced integers in the metadata alone."""
    indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
    return {
        str(index["name"] or "__index_level_0__"): count(index["start"], index["step"])
        for index in indexes
        if isinstance(index, dict) and (index["name"] or index["step"] < 0)
    }


def _rows(batches: Iterable[Any], index: Mapping[str, Iterator[int]]) -> Iterator[JsonObject]:
    size = 0
    for batch in batches:
        size += batch.nbytes  # Repeated values are stored once, and grow as they are unpacked.
        limits.require_file_size(size)
        for row in batch.to_pylist():
            yield {name: next(numbers) for name, numbers in index.items()} | {
                name: as_json_value(cell) for name, cell in row.items()
            }
