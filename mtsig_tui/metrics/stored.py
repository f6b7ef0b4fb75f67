"""Metrics whose per-entry scores are read from the runs' files."""

from collections.abc import Iterator, Sequence

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.data.model import Run, columns_named
from mtsig_tui.data.scores import COMET_SCORE, PREFERENCE, Origin, Signature, is_human
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.base import Setup
from mtsig_tui.metrics.comet import language_warnings
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.mean import Mean
from mtsig_tui.metrics.registry import KNOWN, described
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.warning import Code, ResultWarning

_MARKS_OF_FAILURE = (-1, -99, -100, -999, -9999, 999, 9999)


def stored_score(name: str, setup: Setup) -> "StoredScore":
    info = _described_by_files(name, setup.pairing.runs, setup.human)
    if name == COMET_SCORE and not info.is_user_named:
        return StoredComet(info, setup)
    return StoredScore(info, setup)


def _described_by_files(name: str, runs: Sequence[Run], human: tuple[str, ...]) -> MetricInfo:
    columns = columns_named(name, runs)
    logs = [column.log for column in columns if column.log]
    if any(log.is_user_named for log in logs):
        return MetricInfo(name, is_user_named=True, is_human=name in human)
    info = described(
        name,
        is_human=is_human(name, human),
        is_plugin=any(column.origin is Origin.PLUGIN for column in columns),
    )
    if name == PREFERENCE and logs:  # It comes from sheets of ratings, not from the runs' files.
        return replace(info, reads=())
    spellings = [column.spelling for column in columns if column.spelling != name]
    if name not in KNOWN:
        other_case = next((spelling for spelling in spellings if spelling.lower() == name), "")
        return replace(info, shown_as=other_case)
    return info


class StoredScore(Mean):
    reads_outputs = False

    def __init__(self, info: MetricInfo, setup: Setup) -> None:
        self.info = info
        self.take([run.entries.scores.get(info.name) for run in setup.pairing.runs], setup)

    def skip_reason(self, setup: Setup) -> str:
        """Return the reason why the runs cannot be compared on this score, or "" if they can."""
        missing = setup.lacking(lambda entries: self.info.name in entries.scores)
        if missing and self.rated.all():  # Otherwise the runs without it have been set aside.
            return f"missing from {missing}"
        mark = None if setup.as_is else _mark_of_failure(self._values)
        if mark is None:
            return ""
        count = counted(int((self._values == mark).sum()), "score")
        return Message(
            f"{count} of exactly {mark:g}, far outside the others: if that marks a failure, add ",
            Option("missing", f"{mark:g}"),
            "; if it is a score, add ",
            Option("as-is"),
        )


def _mark_of_failure(values: Floats) -> float | None:
    """Return a value that probably marks a failed entry, or None if there is none.

    It is a value such as -1 or 999, among scores that otherwise lie between 0 and 100.
    """
    distinct = np.unique(values[~np.isnan(values)])
    for mark in _MARKS_OF_FAILURE:
        others = distinct[distinct != mark]
        is_absent_or_alone = len(others) in (0, len(distinct))
        if is_absent_or_alone or others[0] < 0 or others[-1] > 100:
            continue
        is_a_short_scale = mark == -1 and set(others) <= {0, 0.5, 1, 2}
        if not is_a_short_scale:
            return mark
    return None


class StoredComet(StoredScore):
    """COMET scores from files, with checks of the model and of the target language.

    A harness's report names only the model, whereas a file from mtsig has a whole signature.
    """

    def __init__(self, info: MetricInfo, setup: Setup) -> None:
        super().__init__(info, setup)
        signatures = super().origins(setup)
        self._origins = signatures
        if not all(signatures):
            self._origins = [run.stored.comet_model for run in setup.pairing.runs]
            self.mixed_origin = Code.COMET_MODELS
        models = ",".join(sorted(set(self._origins) - {""}))
        if models and not any(signatures):
            signature = Signature(f"{self.info.signature}|model:{models}", model=models)
            self.info = replace(self.info, signature=signature)

    def origins(self, setup: Setup) -> list[str]:
        return self._origins

    def origin_warnings(self, setup: Setup) -> Iterator[ResultWarning]:
        models = [origin or "an unnamed model" for origin in self._origins]
        if self.mixed_origin is not Code.COMET_MODELS:
            yield from super().origin_warnings(setup)
        elif len(set(models)) > 1:
            used = listed(map("{}: {}".format, setup.pairing.labels, models))
            yield Code.COMET_MODELS.saying(
                f"COMET scores from different models cannot be compared ({used}). Score every run "
                "with one model."
            )

    def warnings(self, setup: Setup, totals: Floats) -> Iterator[ResultWarning]:
        yield from super().warnings(setup, totals)
        yield from language_warnings(setup)
