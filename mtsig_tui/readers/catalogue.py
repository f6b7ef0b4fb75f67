"""What a scan has found so far."""

from dataclasses import dataclass, field

from mtsig_tui.readers.discovery import BrokenFile, Found, TextFile
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.runs.grouping import RunGroup, entry_texts
from mtsig_tui.runs.model import Run


@dataclass
class Catalogue:
    groups: list[RunGroup] = field(default_factory=list)
    saved: list[SavedResult] = field(default_factory=list)
    texts: list[TextFile] = field(default_factory=list)
    broken: list[BrokenFile] = field(default_factory=list)

    @property
    def n_runs(self) -> int:
        return sum(len(group.runs) for group in self.groups)

    def add(self, found: Found | None) -> None:
        match found:
            case Run():
                self._add_run(found)
            case SavedResult():
                self.saved.append(found)
            case TextFile():
                self.texts.append(found)
            case BrokenFile():
                self.broken.append(found)

    def _add_run(self, run: Run) -> None:
        texts = entry_texts(run)
        # The latest group first: neighbouring files are usually on one test set.
        group = next((group for group in reversed(self.groups) if group.accepts(texts)), None)
        if group is None:
            self.groups.append(RunGroup(texts, [run]))
        else:
            group.runs.append(run)
