"""Significance tests for machine-translation runs. The names in `__all__` are the public API."""

from typing import TYPE_CHECKING

from mtsig_tui.errors import InputError, MtsigWarning
from mtsig_tui.stats.methods import ConfidenceInterval, SignificanceResult
from mtsig_tui.version import __version__

if TYPE_CHECKING:
    from mtsig_tui.api import (
        Result,
        Segment,
        SegmentMetric,
        bootstrap_ci,
        compare,
        compare_reports,
        compare_table,
        corpus_bleu,
        corpus_chrf,
        exact_match_rate,
        gate,
        load,
        paired_bootstrap,
        run_significance_tests,
    )

__all__ = [
    "ConfidenceInterval",
    "InputError",
    "MtsigWarning",
    "Result",
    "Segment",
    "SegmentMetric",
    "SignificanceResult",
    "__version__",
    "bootstrap_ci",
    "compare",
    "compare_reports",
    "compare_table",
    "corpus_bleu",
    "corpus_chrf",
    "exact_match_rate",
    "gate",
    "load",
    "paired_bootstrap",
    "run_significance_tests",
]


def __getattr__(name: str) -> object:
    # NumPy and sacreBLEU load on first use, so that `--help` and the app's first paint do not wait.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mtsig_tui import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
