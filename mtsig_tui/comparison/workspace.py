"""What one comparison may reuse from another."""

from dataclasses import dataclass

from platformdirs import user_cache_path

from mtsig_tui.metrics.cache import DiskCache, MemoryCache
from mtsig_tui.metrics.counting import Cache
from mtsig_tui.metrics.workers import Workers

_MEMORY_BYTES = 512 * 2**20


@dataclass(frozen=True)
class Workspace:
    """Both caches hold per-entry statistics; memory also holds resampled scores."""

    memory: MemoryCache | None = None
    disk: DiskCache | None = None
    workers: Workers | None = None  # Without these, each count starts and stops its own.

    @classmethod
    def create(cls, *, memory: bool = False, disk: bool = False) -> "Workspace":
        return cls(
            MemoryCache(_MEMORY_BYTES) if memory else None,
            DiskCache(user_cache_path("mtsig")) if disk else None,
        )

    @property
    def caches(self) -> list[Cache]:
        return [cache for cache in (self.memory, self.disk) if cache]
