"""Opening a saved result, and refusing one that is damaged."""

from mtsig_tui.comparison.result import Comparison
from mtsig_tui.errors import InputError, naming
from mtsig_tui.exporters import json_writer
from mtsig_tui.phrases import quoted
from mtsig_tui.present.page import page_of
from mtsig_tui.readers.formats.saved_result import COMPARISON_FORMAT, SavedResult
from mtsig_tui.saved.comparison import read_comparison
from mtsig_tui.saved.harness_comparison import read_harness_comparison


def open_saved(saved: SavedResult) -> Comparison:
    document = saved.document
    with naming(saved.path):
        try:
            _require_sane_numbers(document)
            is_ours = document.get("format") == COMPARISON_FORMAT
            comparison = read_comparison(document) if is_ours else read_harness_comparison(document)
            if len(comparison.runs) < 2 or not comparison.metrics:
                raise InputError("this comparison has no two runs with scores")
            # Parts that contradict each other fail here, rather than later on a screen.
            page_of(comparison)
            json_writer.to_document(comparison)
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"this comparison is damaged: it lacks {error}") from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"this comparison is damaged: {error}") from None
    return comparison


def _require_sane_numbers(document: object) -> None:
    """Python's parser takes NaN, and numbers that would overflow when they are drawn."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, int | float) and not abs(value) <= 1e150:
            raise ValueError(f"unexpected number {quoted(value)}")
