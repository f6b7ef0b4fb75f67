"""The mean of per-entry scores, whether a file holds them or they are computed."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats, Ints, ratio
from mtsig_tui.data.scores import Direction, ScoreColumn, ScoringLog, Signature
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.metrics.base import Metric, Setup
from mtsig_tui.metrics.directions import stored_direction
from mtsig_tui.metrics.scoring_warnings import has_too_many_failures, scoring_warnings
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.warning import Code, ResultWarning

# A neural metric's float32 scores vary by about this share with the device and the batch.
_FLOAT_NOISE = 32 * float(np.finfo(np.float32).eps)


_STORED = Signature("mean of stored values")


class Mean(Metric):
    """The mean of per-entry scores, or Σ hits ÷ Σ totals if the scores have totals.

    Only the entries that every compared run has a value for count, so that the runs stay paired.
    """

    width = 2

    def take(self, columns: Sequence[ScoreColumn | None], setup: Setup) -> None:
        """Set the scores to average, one column for each run, and complete `info` from them."""
        self._columns = columns
        unrated = [np.nan] * len(setup.pairing)
        self._values = np.array([column.values if column else unrated for column in columns])
        self._totals = self._totals_in(setup)
        self._counts = _counts(self._values, setup.pairing.systems)
        self.rated = _rated(self._counts, setup.pairing.systems, self.info.is_human)
        self.may_lack_runs = self.info.is_human or not self.rated.all()

        logs = [column.log for column in columns if column and column.log]
        self.has_failures = any(log.n_failed for log in logs)
        self.sampled_ids = frozenset[str]().union(*(log.sampled_ids for log in logs))
        self.has_failed = has_too_many_failures(logs, len(self.sampled_ids) or len(setup.pairing))
        signatures = {column.signature or _STORED for column in columns if column}
        if len(signatures) == 1:
            [signature] = signatures
        else:
            signature = Signature(" / ".join(sorted(map(str, signatures))))
        self.info = replace(
            self.info,
            signature=signature,
            direction=self._direction(setup),
            is_rate=self.info.is_rate or self._lies_between_0_and_1(),
            note=next((log.note for log in logs), ""),
            judge=next((log.judge for log in logs), ""),
            tokens=sum(log.tokens for log in logs),
        )

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        values, totals = self._values, self._totals
        is_scored = self.rated[:, None] & ~np.isnan(values[self.rated]).any(axis=0)
        if totals is not None:
            return np.where(is_scored[..., None], np.stack([values, totals], axis=-1), 0.0)
        return np.stack([_without_noise(np.where(is_scored, values, 0.0)), is_scored], axis=-1)

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])

    def gaps(self, setup: Setup) -> NDArray[np.bool_]:
        is_missing: NDArray[np.bool_] = np.isnan(self._values)
        return is_missing

    def recorded_flaws(self, setup: Setup) -> list[str]:
        return [log.flaw for log in self._logs()]

    def origins(self, setup: Setup) -> list[str]:
        signatures = (column.signature if column else Signature() for column in self._columns)
        return [str(replace(signature, is_cleaned=False)) for signature in signatures]

    def warnings(self, setup: Setup, totals: Floats) -> Iterator[ResultWarning]:
        yield from self.origin_warnings(setup)
        yield from self._set_aside_warnings(setup)
        info = self.info
        if info.is_human and not info.direction and setup.pairing.has_text:
            yield Code.DIRECTION_UNKNOWN.saying(
                f"{info.name} holds people's scores, but mtsig does not know whether higher or "
                "lower is better, so it does not check the metrics against them. Add ",
                Option("higher-is-better", f"{info.name}"),
                " or ",
                Option("lower-is-better", f"{info.name}"),
                ".",
            )
        yield from scoring_warnings(info, self._logs(), setup.pairing)

    def origin_warnings(self, setup: Setup) -> Iterator[ResultWarning]:
        """Yield a warning if the runs were scored with different settings."""
        used = dict(zip(setup.pairing.labels, self.origins(setup), strict=True))
        if len(set(used.values()) - {""}) > 1:
            cases = listed(f"{label}: {origin}" for label, origin in used.items() if origin)
            yield Code.SIGNATURES_DIFFER.saying(
                f"{self.info.title} was computed with different settings for different runs "
                f"({cases}). Score every run again with the same settings."
            )

    def _set_aside_warnings(self, setup: Setup) -> Iterator[ResultWarning]:
        """Yield a warning that names the systems left out for having too few scores."""
        cases = []
        for label, runs in zip(setup.pairing.system_labels, setup.pairing.systems, strict=True):
            count = self._counts[runs.start]
            # People seldom rate every system, so an unrated one gets a dash and no warning.
            if not self.rated[runs.start] and (count or not self.info.is_human):
                cases.append(f"{label} ({count:,})")
        if cases:
            usual = counted(int(np.median(self._counts[self.rated])), "entry")
            yield Code.SET_ASIDE.saying(
                f"These systems were left out on {self.info.title}, because they have too few "
                f"scores: {listed(cases, 8)}. The others have about {usual}. To test one of them, "
                "compare it with just one other system."
            )

    def _logs(self) -> list[ScoringLog]:
        return [column.log if column and column.log else ScoringLog() for column in self._columns]

    def _totals_in(self, setup: Setup) -> Floats | None:
        totals = [column.totals if column else None for column in self._columns]
        if all(run_totals is None for run_totals in totals):
            return None
        if None in totals:
            raise InputError(
                f"{self.info.name} is a count out of a total in some of {setup.pairing.where}, "
                "and a plain score in the others. Score every run in the same way"
            )
        return np.array(totals)

    def _direction(self, setup: Setup) -> Direction:
        name = self.info.name
        stated = {column.direction for column in self._columns if column} - {None}
        if len(stated) > 1:
            raise InputError(
                f"{name} is stored negated in only some of {setup.pairing.where}. Give it the "
                "same sign in every file"
            )
        if name in setup.directions:
            return setup.directions[name]
        if stated:
            return stated.pop()
        values = self._values[self.rated]
        return stored_direction(name, values[~np.isnan(values)])

    def _lies_between_0_and_1(self) -> bool:
        scores = self._values[self.rated]
        is_shared = ~np.isnan(scores).any(axis=0)
        if self._totals is not None:
            scores = ratio(scores, self._totals[self.rated])
        return bool(((scores >= 0) & (scores <= 1))[:, is_shared].all())


def _counts(values: Floats, systems: Sequence[range]) -> Ints:
    """Return each run's number of scored entries. Repeats all get their system's lowest number."""
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    return np.array([counts[runs].min() for runs in systems for _ in runs])


def _rated(counts: Ints, systems: Sequence[range], is_human: bool) -> NDArray[np.bool_]:
    """Return a mask of the runs that have enough scores to be compared.

    Only shared entries count, so a system with few scores would shrink the test set for all.
    """
    first_runs = [runs.start for runs in systems]
    by_system = counts[first_runs].tolist()
    if is_human:  # People may have rated only some systems.
        by_system = [count for count in by_system if count] or [0]
    has_enough: NDArray[np.bool_] = 2 * counts >= median(by_system)
    if has_enough[first_runs].sum() > 1:
        return has_enough
    # Leaving out the sparse systems would leave nothing to compare with, so they are kept.
    if is_human and len(by_system) > 1:
        return counts > 0
    return np.ones_like(has_enough)


def _without_noise(values: Floats) -> Floats:
    """Set each entry's values that differ only by float noise to the least of them, in place."""
    sizes = np.abs(values[values != 0])
    if len(values) < 2 or (sizes == np.rint(sizes)).all():  # Whole numbers are exact.
        return values
    order = np.argsort(values, axis=0)
    ascending = np.take_along_axis(values, order, axis=0)
    # Neural metrics compute with numbers near 1 even when a score is small, and score up to 100.
    least_scale = min(100 * np.median(sizes), 1.0)
    for lower, higher in pairwise(ascending):
        noise = _FLOAT_NOISE * np.clip(np.abs(higher), least_scale, 100)
        np.copyto(higher, lower, where=higher - lower <= noise)
    np.put_along_axis(values, order, ascending, axis=0)
    return values
