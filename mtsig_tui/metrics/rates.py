"""Metrics that are a share of the entries: exact matches, and broken outputs."""

import unicodedata
from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.data.model import Entries, is_blank
from mtsig_tui.data.scores import Signature
from mtsig_tui.messages import Message, joined
from mtsig_tui.metrics import languages
from mtsig_tui.metrics.base import BuiltIn, Setup, Step, TextMetric
from mtsig_tui.metrics.ngrams import NgramBlock
from mtsig_tui.metrics.registry import EXACT_MATCH, FAULT_RATE, described
from mtsig_tui.warning import Code, ResultWarning


class ExactMatch(TextMetric):
    """The share of the outputs that equal a reference, ignoring case and spacing.

    A row holds whether the entry matches, and whether it counts (it has no error).
    """

    info = described(EXACT_MATCH, signature=Signature("flag:own|else:nfc+lc+space|errors:skip"))
    width = 2
    cost = 0

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls()

    @classmethod
    def skip_reason(cls, name: str, setup: Setup) -> str:
        if not setup.lacking(lambda entries: entries.exact_flags):
            return ""
        return super().skip_reason(name, setup)

    def count(self, block: NgramBlock) -> Iterator[Floats]:
        sizes = np.array([len(words) for words in block.words])
        reference_sizes = sizes[: block.first_output].reshape(-1, block.n_references)
        # Only an output with as many words as a reference is worth normalising.
        plausible = (sizes[block.first_output :, None] == reference_sizes[block.segment]).any(1)
        rows = np.zeros((len(block.outputs), self.width))
        for row in np.flatnonzero(plausible).tolist():
            references = block.references[block.segment[row]]
            rows[row, 0] = _normalised(block.outputs[row]) in map(_normalised, references)
        yield rows

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        entries = [run.entries for run in setup.pairing.runs]
        equal = [None] * len(entries) if counted is None else counted[..., 0]
        matches = np.stack(list(map(_matches, entries, equal)))
        # A flag that one run lacks is a missing value, which no run may count.
        is_known = ~np.isnan(matches).any(axis=0)
        is_scored = np.stack([is_known & ~_errored(run_entries) for run_entries in entries])
        return np.stack([np.where(is_scored, matches, 0.0), is_scored], axis=-1)

    def gaps(self, setup: Setup) -> NDArray[np.bool_]:
        if setup.pairing.has_text:
            return super().gaps(setup)
        flags = [run.entries.exact_flags for run in setup.pairing.runs]
        return np.isnan(np.array(flags, dtype=np.float64))

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])


def _matches(entries: Entries, equal: Floats | None) -> Floats:
    """Return whether each entry matches: by its stored flag, or else by `equal`, or else NaN."""
    matches = np.full(len(entries), np.nan) if equal is None else equal.copy()
    if equal is not None and entries.outputs:  # A blank scored as EMPTY must not match "empty".
        blank_rows = [row for row in np.flatnonzero(equal) if is_blank(entries.outputs[row])]
        matches[blank_rows] = 0
    if entries.exact_flags:
        flags = np.array(entries.exact_flags, dtype=np.float64)
        matches = np.where(np.isnan(flags), matches, flags)
    return matches


def _errored(entries: Entries) -> NDArray[np.bool_]:
    return np.array([bool(error) for error in entries.errors or ("",) * len(entries)])


def _normalised(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).lower().split()


class FaultRate(BuiltIn):
    """The share of the outputs that have a fault of the given kinds.

    A row holds whether the output has such a fault, and whether it could be judged.
    """

    width = 2

    def __init__(self, name: str, kinds: list[str]) -> None:
        signature = f"faults:{'+'.join(kinds)}|version:2"
        if "wrong_language" in kinds and languages.older_model():
            signature += f"|py3langid:{languages.older_model()}"
        self.info = described(name, signature=Signature(signature))
        self._kinds = kinds

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        return cls(name, setup.faults.checked if name == FAULT_RATE else [_kind(name)])

    @classmethod
    def skip_reason(cls, name: str, setup: Setup) -> str:
        if not setup.faults.can_be_found:
            return super().skip_reason(name, setup)
        return "" if name == FAULT_RATE else setup.faults.why_unchecked(_kind(name))

    def warnings(self, setup: Setup, totals: Floats) -> Iterator[ResultWarning]:
        unchecked = setup.faults.unchecked if self.info.name == FAULT_RATE else {}
        kinds_by_reason = defaultdict(list)
        for kind, reason in unchecked.items():
            kinds_by_reason[reason].append(kind)
        cases = [
            Message(f"{', '.join(kinds)} (", reason, ")")
            for reason, kinds in kinds_by_reason.items()
        ]
        if cases:
            yield Code.FAULTS_NOT_CHECKED.saying(
                "fault_rate does not count ", joined(cases, " or "), "."
            )

    def prepare(self, setup: Setup) -> Generator[Step, None, None]:
        for done in setup.faults.search(self._kinds):
            yield Step(done, len(setup.pairing))

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        has_fault = setup.faults.marks(self._kinds)
        is_scored = np.broadcast_to(setup.faults.is_judged, has_fault.shape)
        return np.stack([has_fault, is_scored], axis=-1, dtype=np.float64)

    def formula(self, sums: Floats) -> Floats:
        return ratio(sums[..., 0], sums[..., 1])


def _kind(name: str) -> str:
    return name.partition(".")[2]
