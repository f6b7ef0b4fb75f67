"""Opening a saved result, and refusing one that is damaged."""

from collections.abc import Callable

from mtsig_tui.comparison.main_table import Result
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.errors import InputError, naming
from mtsig_tui.exporters import json_writer
from mtsig_tui.phrases import quoted
from mtsig_tui.present.page import page_of
from mtsig_tui.readers.formats.saved_result import COMPARISON_FORMAT, TABLE_FORMAT, SavedResult
from mtsig_tui.runs.model import JsonObject
from mtsig_tui.saved.comparison import read_comparison
from mtsig_tui.saved.harness_comparison import read_harness_comparison
from mtsig_tui.saved.table import read_main_table

_READERS: dict[object, Callable[[JsonObject], Result]] = {
    COMPARISON_FORMAT: read_comparison,
    TABLE_FORMAT: read_main_table,
}


def open_saved(saved: SavedResult) -> Result:
    document = saved.document
    with naming(saved.path):
        try:
            _require_sane_numbers(document)
            result = _READERS.get(document.get("format"), read_harness_comparison)(document)
            if (
                len(result.runs if isinstance(result, Comparison) else result.systems) < 2
                or not result.metrics
            ):
                raise InputError("this comparison has no two runs with scores")
            # Parts that contradict each other fail here, rather than later on a screen.
            page_of(result)
            json_writer.to_document(result)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"this comparison is damaged: it lacks {error}") from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"this comparison is damaged: {error}") from None
    return result


def _require_sane_numbers(document: object) -> None:
    """Python's parser takes NaN, and numbers that would overflow when they are drawn."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, int | float) and not abs(value) <= 1e150:
            raise ValueError(f"unexpected number {quoted(value)}")
