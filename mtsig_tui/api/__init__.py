"""What `mtsig_tui` exports."""

from mtsig_tui.api.comparing import compare, compare_table, load
from mtsig_tui.api.entries import (
    bootstrap_ci,
    corpus_bleu,
    corpus_chrf,
    exact_match_rate,
    paired_bootstrap,
)
from mtsig_tui.api.reports import compare_reports, run_significance_tests
from mtsig_tui.api.result import Result

__all__ = [
    "Result",
    "bootstrap_ci",
    "compare",
    "compare_reports",
    "compare_table",
    "corpus_bleu",
    "corpus_chrf",
    "exact_match_rate",
    "load",
    "paired_bootstrap",
    "run_significance_tests",
]
