"""Warnings about target languages that COMET's encoder, XLM-R, was not trained on."""

from collections.abc import Iterator

from mtsig_tui.data.model import Run
from mtsig_tui.messages import Option
from mtsig_tui.metrics.base import Setup
from mtsig_tui.metrics.language_names import is_covered
from mtsig_tui.phrases import listed
from mtsig_tui.warning import Code, ResultWarning


def uncovered_target(run: Run, override: str | None = None) -> str | None:
    """Return the run's target language if XLM-R lacks it, "" if it is unknown, or else None."""
    given = [override] if override else [run.target_language, run.target_code]
    if any(map(is_covered, given)):
        return None
    return next(filter(None, given), "")


def language_warnings(setup: Setup) -> Iterator[ResultWarning]:
    targets = {uncovered_target(run, setup.target_lang) for run in setup.pairing.runs}
    if named := listed(sorted(filter(None, targets))):
        yield Code.COMET_LANGUAGE.saying(
            f"COMET's encoder, XLM-R, was not trained on {named}, so COMET's scores are "
            "unreliable. Rely on chrF++ instead."
        )
    elif targets == {""}:
        yield Code.COMET_LANGUAGE.saying(
            "The target language is unknown, so COMET's encoder, XLM-R, may not cover it. "
            "Name it with ",
            Option("target-lang"),
            ".",
        )
