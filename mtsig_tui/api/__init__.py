"""The Python API, whose names `mtsig_tui` exports."""

from mtsig_tui.api.comparing import compare, compare_table, gate, load
from mtsig_tui.api.entries import (
    bootstrap_ci,
    corpus_bleu,
    corpus_chrf,
    exact_match_rate,
    paired_bootstrap,
)
from mtsig_tui.api.reports import compare_reports, run_significance_tests
from mtsig_tui.api.result import Result
from mtsig_tui.metrics.segments import Segment
from mtsig_tui.metrics.user_functions import SegmentMetric

__all__ = [
    "Result",
    "Segment",
    "SegmentMetric",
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
