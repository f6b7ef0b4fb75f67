"""What the screens share while one folder is open."""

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
from mtsig_tui.paths import absolute_path, is_file, is_folder, real_path
from mtsig_tui.records import replace
from mtsig_tui.tui.memory import FolderState

if TYPE_CHECKING:
    from mtsig_tui.analysis.engine.workspace import Workspace

# These settings suit any test set, unlike metrics, tokenizers and documents.
_LASTING_SETTINGS = ("method", "n_bootstrap", "n_trials", "alpha", "seed")
_LIST_MEMORY_BYTES = 16 * 2**20


class _ExportAwareWatcher(Watcher):
    """A watcher that never waits for the app's exports to stop growing, as they appear whole."""

    def __init__(self, exported: Container[Path]) -> None:
        super().__init__()
        self._exported = exported

    def is_growing(self, path: Path) -> bool:
        return super().is_growing(path) and absolute_path(path) not in self._exported


@dataclass
class Session:
    paths: tuple[Path, ...]
    options: Options = field(default_factory=Options)
    exported: dict[Path, str | None] = field(default_factory=dict)  # With each one's command.
    # For a run's name, the system and the repeat that the user has pooled it as.
    pools: dict[str, RunKey] = field(default_factory=dict)
    curves: set[str] = field(default_factory=set)  # The systems whose checkpoints are pooled.
    state: FolderState | None = None  # None if files were opened, and not a folder or a pattern.
    has_new_files: bool = True
    catalogue: Catalogue = field(default_factory=Catalogue)
    named: Sequence[RunSpec] = ()  # The runs that the command line named.
    watcher: Watcher = field(init=False)
    readings: tuple[object, Readings] = (None, {})  # The last scan's options and results.

    def __post_init__(self) -> None:
        self.watcher = _ExportAwareWatcher(self.exported)

    @classmethod
    def resumed(
        cls, paths: tuple[Path, ...], options: Options, exported: dict[Path, str | None]
    ) -> "Session":
        """A session on a folder or a pattern, with all that the user said about it last time."""
        places = [options.config.path.parent] if options.config else paths
        state = FolderState.load("\n".join(str(real_path(place)) for place in places))
        if options.trusting and options.config and options.config.digest == state.trusted_digest:
            options = options.trusting()
        pools = {
            name: RunKey(system, repeat=repeat) for name, (system, repeat) in state.pools.items()
        }
        return cls(paths, state.applied_to(options), exported, pools, set(state.curves), state)

    @property
    def folder(self) -> Path:
        """The folder that the runs are in, where settings and ratings are saved."""
        if self.options.config:
            return absolute_path(self.options.config.path.parent)
        first = absolute_path(self.paths[0])
        return next(each for each in (first, *first.parents) if is_folder(each))

    def runs_beside(self, run: Run) -> list[Run]:
        """All the runs that have been found on this run's test set."""
        for group in self.catalogue.groups:
            if any(each.where == run.where for each in group.runs):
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
        """The workspace that scores the list of runs. It has a small cache, and runs no model."""
        from mtsig_tui.metrics.cache import MemoryCache

        return replace(self.workspace, scorers={}, memory=MemoryCache(_LIST_MEMORY_BYTES))

    @property
    def read(self) -> ReadOptions:
        return self.options.read

    @property
    def settings(self) -> Settings:
        return self.options.settings

    def change(self, read: ReadOptions | None = None, settings: Settings | None = None) -> None:
        """Apply the user's choices, and remember them and the pools for the next visit."""
        before = self.options
        self.options = replace(before, read=read or self.read, settings=settings or self.settings)
        if self.state:
            self.state.note_changes(before, self.options)
            self.state.pools = {name: (key.system, key.repeat) for name, key in self.pools.items()}
            self.state.curves = self.curves
            self.state.save()

    def drop_the_references(self) -> None:
        """Forget the references, the source and the other side files, as one cannot be read."""
        self.options = replace(self.options, read=self.read.without_set_files())
        if self.state:
            for flag in ("ref", "source", "docs", "scores", "glossary", "post-edits"):
                self.state.options.pop(flag, None)
            self.state.save()

    def moved_to(self, place: Path, read: ReadOptions) -> "Session":
        """A new session on a folder or a pattern. A pattern is read with `read`."""
        from mtsig_tui.options.settings_file import NAME
        from mtsig_tui.options.with_file import configured

        if is_file(place / NAME):
            return self.resumed(*configured((), {}, place / NAME, is_trusted=False), self.exported)
        options = replace(self.options, config=None, trusting=None, read=read)
        if is_folder(place):
            settings = replace(self.settings, baseline=None, human=())
            options = replace(options, read=ReadOptions(encoding=read.encoding), settings=settings)
        return self.resumed((place,), options, self.exported)

    def trust(self) -> None:
        """Follow all of the folder's `mtsig.toml`, for as long as its bytes stay the same."""
        assert self.options.trusting
        options = self.options.trusting()
        # The workspace holds on to the dictionary of scorers, so the new ones join it.
        self.options.scorers.update(options.scorers)
        self.options = replace(options, scorers=self.options.scorers)
        if self.state and options.config:
            self.options = self.state.applied_to(self.options)
            self.state.trusted_digest = options.config.digest
            self.state.save()

    def carry_over(self, settings: Settings) -> None:
        """Use a comparison's statistical settings for the next comparison too."""
        lasting = {name: getattr(settings, name) for name in _LASTING_SETTINGS}
        self.options = replace(self.options, settings=replace(self.settings, **lasting))
