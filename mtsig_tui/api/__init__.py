"""The functions that `mtsig_tui` exports. Entries and reports are the harness's plain dicts."""

from mtsig_tui.api.entries import (
    bootstrap_ci,
    corpus_bleu,
    corpus_chrf,
    exact_match_rate,
    paired_bootstrap,
)
from mtsig_tui.api.reports import compare_reports, run_significance_tests

__all__ = [
    "bootstrap_ci",
    "compare_reports",
    "corpus_bleu",
    "corpus_chrf",
    "exact_match_rate",
    "paired_bootstrap",
    "run_significance_tests",
]
