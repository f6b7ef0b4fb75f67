"""What the app's screens share."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mtsig_tui.analysis.settings import Settings, Style
from mtsig_tui.data.model import ReadOptions, RunKey
from mtsig_tui.metrics.scorer import ScorerOptions
from mtsig_tui.metrics.specs import Scorers

if TYPE_CHECKING:
    from mtsig_tui.analysis.workspace import Workspace

# Metrics, tokenizers and documents belong to one test set; these suit any.
_LASTING_SETTINGS = ("method", "n_bootstrap", "n_trials", "alpha", "seed")


@dataclass
class Session:
    paths: tuple[Path, ...]
    read: ReadOptions = field(default_factory=ReadOptions)
    settings: Settings = field(default_factory=Settings)
    use_cache: bool = True
    scorers: Scorers = field(default_factory=dict)
    models: ScorerOptions = field(default_factory=ScorerOptions)
    style: Style = field(default_factory=Style)
    exported: dict[Path, str | None] = field(default_factory=dict)  # With the headless command.
    # By a run's name, the system and the repeat that the user has made of it, on every test set.
    pools: dict[str, RunKey] = field(default_factory=dict)
    has_new_files: bool = True

    @cached_property
    def workspace(self) -> "Workspace":
        from mtsig_tui.analysis.workspace import Workspace

        return Workspace.create(self.scorers, memory=True, disk=self.use_cache)

    def remember(self, settings: Settings) -> None:
        """Carry a comparison's statistical settings over to the next."""
        lasting = {name: getattr(settings, name) for name in _LASTING_SETTINGS}
        self.settings = replace(self.settings, **lasting)
