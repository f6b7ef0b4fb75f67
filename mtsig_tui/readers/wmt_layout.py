"""WMT's folder layout, in which a system's output finds its own companions."""

import glob
from dataclasses import replace
from pathlib import Path

from mtsig_tui.paths import absolute_path
from mtsig_tui.runs.model import ReadOptions

OUTPUTS_FOLDER = "system-outputs"
COMPANION_FOLDERS = ("sources", "references", "documents", "metadata")


def language_pair(path: Path) -> str | None:
    """`en-de` for `system-outputs/en-de/NAME.txt`; None outside the layout."""
    folder = absolute_path(path).parent
    return folder.name if folder.parent.name == OUTPUTS_FOLDER else None


def with_layout(options: ReadOptions, path: Path, pair: str) -> ReadOptions:
    """Fill in from the layout whatever the user has not named."""
    root = absolute_path(path).parents[2]
    references = sorted(root.glob(f"references/{glob.escape(pair)}.ref*.txt"))
    source, documents = root / "sources" / f"{pair}.txt", root / "documents" / f"{pair}.docs"
    return replace(
        options,
        references=options.references or tuple(references[:1]),
        source=options.source or (source if source.is_file() else None),
        documents=options.documents or (documents if documents.is_file() else None),
    )
