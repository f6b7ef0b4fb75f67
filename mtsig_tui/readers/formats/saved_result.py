"""A result that mtsig or mt-eval-harness has saved, which is opened rather than scored."""

from dataclasses import dataclass
from pathlib import Path

from mtsig_tui.readers.content import Content
from mtsig_tui.runs.model import JsonObject

COMPARISON_FORMAT, TABLE_FORMAT = "mtsig-comparison", "mtsig-table"


@dataclass(frozen=True)
class SavedResult:
    path: Path
    document: JsonObject


def accepts(content: Content) -> bool:
    document = content.json_object
    return (
        document.get("format") in (COMPARISON_FORMAT, TABLE_FORMAT)
        or "overall_comparison" in document
    )


def read(content: Content) -> SavedResult:
    return SavedResult(content.path, content.json_object)
