"""WMT's folder layouts, in which a system's output finds its own companions."""

import glob
import re
from dataclasses import dataclass, replace
from pathlib import Path

from mtsig_tui.paths import absolute_path
from mtsig_tui.runs.model import ReadOptions

OUTPUTS_FOLDER = "system-outputs"
COMPANION_FOLDERS = (
    "sources",
    "references",
    "documents",
    "metadata",
    "human-scores",
    "metric-scores",
)

_FLAT_NAME = re.compile(r"(?P<suite>[^.]+)\.(?P<pair>\w+-\w+)\.hyp\.(?P<system>.+)\.\w+")
_MAIN_SUITES = ("newstest", "generaltest", "wmttest")


@dataclass(frozen=True)
class Place:
    root: Path
    pair: str
    test_set: str
    references: str  # These three are globs under `root`.
    source: str
    documents: str

    def filling(self, options: ReadOptions) -> ReadOptions:
        """The options, with the layout's files for whatever the user has not named."""

        def first(pattern: str) -> list[Path]:
            # A reference may have any name, but refA is the usual one.
            return sorted(self.root.glob(pattern), key=lambda p: (".ref" not in p.name, p))[:1]

        return replace(
            options,
            references=options.references or tuple(first(self.references)),
            source=options.source or next(iter(first(self.source)), None),
            documents=options.documents or next(iter(first(self.documents)), None),
        )


def place_of(path: Path) -> Place | None:
    """None outside the layouts: WMT24's with a folder a pair, and the flat one of WMT21 to 23."""
    folder = absolute_path(path).parent
    if folder.parent.name == OUTPUTS_FOLDER:
        pair = glob.escape(folder.name)
        files = f"references/{pair}.*.txt", f"sources/{pair}.txt", f"documents/{pair}.docs"
        return Place(folder.parents[1], folder.name, folder.name, *files)
    if folder.name == OUTPUTS_FOLDER and (name := _FLAT_NAME.fullmatch(path.name)):
        full = f"{name['suite']}.{name['pair']}"
        test_set, stem = name["pair"] if full.startswith(_MAIN_SUITES) else full, glob.escape(full)
        files = f"references/{stem}.ref.*", f"sources/{stem}.src.*", f"documents/{stem}.docs"
        return Place(folder.parent, name["pair"], test_set, *files)
    return None


def system_in(file_name: str) -> str | None:
    name = _FLAT_NAME.fullmatch(file_name)
    return name["system"] if name else None
