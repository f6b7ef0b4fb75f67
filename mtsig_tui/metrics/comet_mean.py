"""Stored COMET scores, which mean something only for one model and a language that it covers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from mtsig_tui.arrays import Floats
from mtsig_tui.metrics.base import Caution, Setup
from mtsig_tui.metrics.comet_languages import uncovered_target
from mtsig_tui.metrics.mean import Mean
from mtsig_tui.phrases import listed


class CometMean(Mean):
    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        info = super().create(name, setup).info
        models = ",".join(sorted({run.stored.comet_model for run in setup.pairing.runs} - {""}))
        signature = f"{info.signature}|model:{models}" if models else info.signature
        return cls(replace(info, signature=signature, is_rate=True))

    def cautions(self, setup: Setup, totals: Floats) -> Iterator[Caution]:
        yield from super().cautions(setup, totals)
        pairing = setup.pairing
        targets = {uncovered_target(run, setup.target_lang) for run in pairing.runs}
        if named := listed(sorted(filter(None, targets))):
            message = (
                f"{named} is not among the languages that COMET's encoder, XLM-R, covers, "
                "so its scores are unreliable. Rely on chrF++."
            )
            yield "comet_language", message
        elif targets == {""}:
            message = (
                "The target language is unknown, so COMET's encoder, XLM-R, may not cover it. "
                "Name it with --target-lang."
            )
            yield "comet_language", message
        models = [run.stored.comet_model or "an unnamed model" for run in pairing.runs]
        if len(set(models)) > 1:
            used = listed(map("{}: {}".format, pairing.labels, models))
            message = (
                f"COMET scores from different models cannot be compared ({used}). "
                "Score every run with one model."
            )
            yield "comet_models", message
