"""Warnings about what went wrong while a model or an LLM scored the entries."""

import re
from collections.abc import Iterator, Sequence

from mtsig_tui.data.align import Pairing
from mtsig_tui.data.scores import ScoringLog
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import listed
from mtsig_tui.warning import Code, ResultWarning

# The share of a run's entries that may fail. If more do, the rest may be only the easy ones.
MOST_FAILED = 0.05
_MOST_CUT = 0.01


def has_too_many_failures(logs: Sequence[ScoringLog], n_entries: int) -> bool:
    return any(log.n_failed > MOST_FAILED * n_entries for log in logs)


def scoring_warnings(
    metric: MetricInfo, logs: Sequence[ScoringLog], pairing: Pairing
) -> Iterator[ResultWarning]:
    """Yield the warnings that a metric's scoring logs call for. `logs` has one for each run."""

    def per_run(counts: Sequence[int]) -> str:
        pairs = zip(pairing.labels, counts, strict=True)
        return listed(f"{count:,} in {label}" for label, count in pairs if count)

    yield from logs[0].warnings
    if any(log.n_cut > _MOST_CUT * len(pairing) for log in logs):
        yield Code.TRUNCATED.saying(
            f"Some entries are too long for {metric.title}, which read only their start: "
            f"{per_run([log.n_cut for log in logs])}, out of {len(pairing):,}. It cannot see "
            "errors after that point. Split long texts into sentences."
        )
    if failed := per_run([log.n_failed for log in logs]):
        consequence = "Those entries are left out for every system"
        if has_too_many_failures(logs, len(pairing)):
            consequence = "That is too many for a verdict"
        yield Code.UNSCORED.saying(
            f"{metric.title} gave no usable answer for {failed}, of {len(pairing):,} entries. "
            f"{consequence}. Run this again to retry them, or use a stronger model or a longer "
            "context."
        )
    for flaw in (Code.MISALIGNED, Code.UNPROCESSED_TEXT, Code.UNICODE_FORMS):
        runs = zip(pairing.labels, logs, strict=True)
        if labels := listed(label for label, log in runs if log.flaw == flaw):
            yield flaw.saying(
                f"The saved scores of {labels} on {metric.title} were computed on text that had "
                "stray tokens, misaligned lines or mixed Unicode forms. Mend the text, and score "
                "it again."
            )
    related = listed(label for label in pairing.system_labels if _is_related(label, metric.judge))
    if related:
        yield Code.JUDGES_ITSELF.saying(
            f"The judge, {metric.judge}, may be related to {related}, and models favour their own "
            "translations. Use a judge of another family."
        )


def _is_related(system: str, model: str) -> bool:
    """Return whether the system's name contains the first word of the model's name.

    For example, `GPT-4` contains the `gpt` of `gpt-4o-mini`.
    """
    words = re.findall("[a-z]{3,}", model.lower().rpartition("/")[2].removeprefix("meta-"))
    return bool(words) and words[0] in system.lower()
