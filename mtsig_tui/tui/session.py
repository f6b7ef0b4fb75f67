"""What the app's screens share."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mtsig_tui.data.model import Run, RunKey
from mtsig_tui.data.plan import RunSpec
from mtsig_tui.errors import InputError
from mtsig_tui.io.discovery import Catalogue
from mtsig_tui.io.watching import Readings, Watcher
from mtsig_tui.options.chosen import Options
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.options.settings import Settings
from mtsig_tui.paths import absolute_path, is_file, is_folder
from mtsig_tui.records import replace

if TYPE_CHECKING:
    from mtsig_tui.analysis.engine.workspace import Workspace

# Metrics, tokenizers and documents belong to one test set; these suit any.
_LASTING_SETTINGS = ("method", "n_bootstrap", "n_trials", "alpha", "seed")
_LIST_MEMORY_BYTES = 16 * 2**20


class _ExportAwareWatcher(Watcher):
    """The app writes its exports in one step, so a scan need not wait for them to stop growing."""

    def __init__(self, exported: Container[Path]) -> None:
        super().__init__()
        self._exported = exported

    def is_growing(self, path: Path) -> bool:
        return super().is_growing(path) and absolute_path(path) not in self._exported


@dataclass
class Session:
    paths: tuple[Path, ...]
    options: Options = field(default_factory=Options)
    exported: dict[Path, str | None] = field(default_factory=dict)  # With the headless command.
    # By a run's name, the system and the repeat that the user has made of it, on every test set.
    pools: dict[str, RunKey] = field(default_factory=dict)
    has_new_files: bool = True
    catalogue: Catalogue = field(default_factory=Catalogue)
    named: Sequence[RunSpec] = ()  # Of a result that came before any list.
    watcher: Watcher = field(init=False)
    readings: tuple[object, Readings] = (None, {})  # The last scan's, with what they depend on.

    def __post_init__(self) -> None:
        self.watcher = _ExportAwareWatcher(self.exported)

    @property
    def folder(self) -> Path:
        """The one that the runs are in, where settings are saved."""
        if self.options.config:
            return absolute_path(self.options.config.path.parent)
        first = absolute_path(self.paths[0])
        return next(own for own in (first, *first.parents) if is_folder(own))

    def runs_beside(self, run: Run) -> list[Run]:
        """All those that have been found on its test set."""
        for group in self.catalogue.groups:
            if any(own.where == run.where for own in group.runs):
                return group.runs
        test_sets = {spec.place.test_set for spec in self.named if spec.run.where == run.where}
        found = []
        for spec in self.named:
            if spec.place.test_set in test_sets:
                with suppress(InputError):  # It is not among those that are compared.
                    found.append(spec.load())
        return found

    @cached_property
    def workspace(self) -> "Workspace":
        from mtsig_tui.analysis.engine.workspace import Workspace

        return Workspace.create(self.options.scorers, memory=True, disk=self.options.models.cache)

    @cached_property
    def list_workspace(self) -> "Workspace":
        """The list scores every run that ever lands, so it has little memory, and no model."""
        from mtsig_tui.metrics.cache import MemoryCache

        return replace(self.workspace, scorers={}, memory=MemoryCache(_LIST_MEMORY_BYTES))

    @property
    def read(self) -> ReadOptions:
        return self.options.read

    @read.setter
    def read(self, read: ReadOptions) -> None:
        self.options = replace(self.options, read=read)

    @property
    def settings(self) -> Settings:
        return self.options.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.options = replace(self.options, settings=settings)

    def leave_for(self, folder: Path) -> None:
        """The files and the baseline were about the folder that is being left."""
        from mtsig_tui.options.settings_file import NAME
        from mtsig_tui.options.with_file import configured

        if is_file(folder / NAME):
            self.paths, options = configured((), {}, folder / NAME, is_trusted=False)
            self.trust(options)
            return
        self.paths = (folder,)
        self.options = replace(self.options, config=None, trusting=None)
        self.read = self.read.without_set_files()
        self.settings = replace(self.settings, baseline=None)

    def trust(self, options: Options) -> None:
        """In place of those so far. The workspace has the scorers, so theirs join those."""
        self.options.scorers.update(options.scorers)
        self.options = replace(options, scorers=self.options.scorers)

    def remember(self, settings: Settings) -> None:
        """Carry a comparison's statistical settings over to the next."""
        lasting = {name: getattr(settings, name) for name in _LASTING_SETTINGS}
        self.settings = replace(self.settings, **lasting)
