"""Every metric that mtsig knows by name. Importing this module loads no implementation."""

from collections.abc import Collection, Iterable
from typing import Any

from mtsig_tui.data.model import Run
from mtsig_tui.data.scores import COMET_SCORE, METRICX_SCORE, PREFERENCE
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.records import replace

CHRF = "corpus_chrf"
EXACT_MATCH = "exact_match_rate"
BLEU = "corpus_bleu"
CHRF_PLAIN = "corpus_chrf_plain"
SP_BLEU = "corpus_spbleu"
TER = "corpus_ter"
TERMS = "terms"
HTER = "hter"
UNEDITED = "unedited"
FAULT_RATE = "fault_rate"
# The kinds of fault, with their titles.
FAULTS = {
    "blank": "Blank",
    "copied": "Copied source",
    "repeats": "Repetition",
    "wrong_language": "Wrong language",
    "too_short": "Too short",
    "too_long": "Too long",
    "script": "Wrong script",
    "markup": "Damaged markup",
    "numbers": "Missing number",
}
FAULTS_WITHOUT_REFERENCES = ("blank", "markup", "numbers")  # The sources are enough for these.
_FAULT_METRIC_TITLES = {
    FAULT_RATE: "Fault rate",
    **{f"fault.{kind}": title for kind, title in FAULTS.items()},
}


# The metrics that mtsig computes from the text, each with its class in this package.
_COUNTED = [
    ("chrf.ChrF", MetricInfo(CHRF, "chrF++", "higher", weighs_length=True)),
    (
        "rates.ExactMatch",
        MetricInfo(EXACT_MATCH, "Exact match", "higher", is_rate=True, says_little=True),
    ),
    ("bleu.Bleu", MetricInfo(BLEU, "BLEU", "higher", weighs_length=True)),
    ("chrf.ChrF", MetricInfo(CHRF_PLAIN, "chrF", "higher", weighs_length=True)),
    ("bleu.SpBleu", MetricInfo(SP_BLEU, "spBLEU", "higher", weighs_length=True, downloads=True)),
    ("ter.Ter", MetricInfo(TER, "TER", "lower")),
    ("terms.TermRate", MetricInfo(TERMS, "Terms", "higher", is_rate=True)),
    ("post_edits.Hter", MetricInfo(HTER, "HTER", "lower")),
    ("post_edits.Unedited", MetricInfo(UNEDITED, "Unedited", "higher", is_rate=True)),
    *(
        ("rates.FaultRate", MetricInfo(name, title, "lower", is_rate=True, counts_faults=True))
        for name, title in _FAULT_METRIC_TITLES.items()
    ),
]
# The metrics whose per-entry scores come from a file, a model or an LLM.
_SCORED = [
    MetricInfo(COMET_SCORE, "COMET", "higher", tested_by="comet-compare", is_rate=True),
    MetricInfo("cometkiwi", "CometKiwi", "higher"),
    MetricInfo(METRICX_SCORE, "MetricX", "lower"),
    MetricInfo("metricx_qe", "MetricX-QE", "lower"),
    MetricInfo("bertscore", "BERTScore", "higher"),
    MetricInfo("llm", "LLM"),
    MetricInfo("esa", "ESA", "higher"),
    MetricInfo("mqm", "MQM"),
    MetricInfo("da", "DA", "higher"),
    MetricInfo(PREFERENCE, "Preference", "higher"),
]
# Everyday names, as sacreBLEU has them. The harness means chrF++ by `corpus_chrf`.
ALIASES = {
    "chrf++": CHRF,
    "chrf": CHRF_PLAIN,
    "spbleu": SP_BLEU,
    "exact": EXACT_MATCH,
    "bleu": BLEU,
    "ter": TER,
    "comet": COMET_SCORE,
    "metricx": METRICX_SCORE,
    "metricx-qe": "metricx_qe",
}
WITHOUT_REFERENCES = (
    TERMS,
    HTER,
    UNEDITED,
    FAULT_RATE,
    *(f"fault.{kind}" for kind in FAULTS_WITHOUT_REFERENCES),
)
DEFAULTS = (CHRF, EXACT_MATCH, BLEU)
MODEL_KINDS = ("comet", "cometkiwi", "metricx", "metricx-qe", "bertscore")
BUILT_IN = {info.name: implementation for implementation, info in _COUNTED}
# Names that a score from a file or a function may not have. The three exceptions are free to use,
# as the built-in metrics of those names need a glossary or post-edits.
RESERVED = frozenset(BUILT_IN) - {TERMS, HTER, UNEDITED}
KNOWN = {info.name: info for _, info in _COUNTED} | {info.name: info for info in _SCORED}


def described(name: str, **particulars: Any) -> MetricInfo:
    """Return the `MetricInfo` that a name implies, with the given fields replaced.

    Call it only where a name first comes in, from the user or from a file.
    """
    return replace(KNOWN.get(name) or MetricInfo(name), **particulars)


def score_columns(runs: Iterable[Run]) -> list[str]:
    """Return the names of the runs' per-entry scores, sorted so that no file's order matters."""
    return sorted({name for run in runs for name in run.entries.scores} - RESERVED)


def resolve_name(given: str, available: Collection[str]) -> str | None:
    """Return the name in `available` that the user means by `given`, or None.

    `given` may be the name in any letter case, an alias, or the harness's name for its average.
    """
    if given in available:
        return given
    by_lower_case = {name.lower(): name for name in available}
    wanted = given.strip().lower()
    if wanted in by_lower_case:
        return by_lower_case[wanted]
    if ALIASES.get(wanted) in available:
        return ALIASES[wanted]
    # The harness calls the mean of `fst_validity_rate` `avg_fst_validity`, and so on.
    plugin, is_aggregate, stem = wanted.partition(".avg_")
    if not is_aggregate:
        return None
    endings = (f".{stem}", f".{stem}_rate", f"_{stem}")
    found = [
        name
        for lower, name in by_lower_case.items()
        if lower.startswith(f"{plugin}.") and lower.endswith(endings)
    ]
    return found[0] if len(found) == 1 else None
