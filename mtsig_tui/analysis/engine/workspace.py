"""The caches, scorers and workers that comparisons share."""

from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from mtsig_tui.metrics.cache import DiskCache, MemoryCache
from mtsig_tui.metrics.counting import Cache
from mtsig_tui.metrics.workers import Workers
from mtsig_tui.records import Record, field
from mtsig_tui.warning import Code, ResultWarning

if TYPE_CHECKING:
    from mtsig_tui.metrics.scorer import Scorers
    from mtsig_tui.metrics.store import ScoreStore

_MEMORY_BYTES = 512 * 2**20


class Workspace(Record):
    """The caches, scorers, score store and workers that comparisons share.

    Both caches hold per-entry statistics. The memory cache also holds resampled scores.
    """

    memory: MemoryCache | None = None
    disk: DiskCache | None = None
    scorers: "Scorers" = field(default_factory=dict)
    store: "ScoreStore | None" = None
    workers: Workers | None = None  # If None, each count starts and stops its own workers.

    @classmethod
    def create(
        cls,
        scorers: "Scorers | None" = None,
        *,
        memory: bool = False,
        disk: bool = False,
        store: bool | None = None,
    ) -> "Workspace":
        """Create a workspace. If `store` is None, the score store is on when the disk cache is."""
        folder = user_cache_path("mtsig")
        scores = None
        if (scorers or memory) and (disk if store is None else store):
            from mtsig_tui.metrics.store import ScoreStore

            scores = ScoreStore(folder / "scores.sqlite3")
        in_memory = MemoryCache(_MEMORY_BYTES) if memory else None
        return cls(
            in_memory,
            DiskCache(folder) if disk else None,
            {} if scorers is None else scorers,
            scores,
        )

    @property
    def caches(self) -> list[Cache]:
        return [cache for cache in (self.memory, self.disk) if cache]

    @property
    def warnings(self) -> list[ResultWarning]:
        if not (self.store and self.store.problem):
            return []
        message = (
            f"mtsig could not fully use its store of computed scores, {self.store.path} "
            f"({self.store.problem}). The results are right, but the scores may have to be "
            "computed again next time. Fix that file's permissions, or delete it."
        )
        return [Code.STORE_UNUSABLE.saying(message)]
