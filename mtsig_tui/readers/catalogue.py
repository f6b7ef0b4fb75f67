"""What a scan has found so far."""

from dataclasses import dataclass, field, replace

from mtsig_tui.readers.discovery import BrokenFile, Found, TextFile
from mtsig_tui.readers.formats.saved_result import SavedResult
from mtsig_tui.runs.grouping import RunGroup, group_for
from mtsig_tui.runs.model import Run


@dataclass
class Catalogue:
    groups: list[RunGroup] = field(default_factory=list)
    saved: list[SavedResult] = field(default_factory=list)
    texts: list[TextFile] = field(default_factory=list)
    broken: list[BrokenFile] = field(default_factory=list)

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]

    def copy(self) -> "Catalogue":
        """For another thread to read while the scan goes on."""
        groups = [replace(group, runs=group.runs.copy()) for group in self.groups]
        return Catalogue(groups, self.saved.copy(), self.texts.copy(), self.broken.copy())

    def add(self, found: Found | None) -> None:
        match found:
            case Run():
                group_for(found, self.groups).runs.append(found)
            case SavedResult():
                self.saved.append(found)
            case TextFile():
                self.texts.append(found)
            case BrokenFile():
                self.broken.append(found)
