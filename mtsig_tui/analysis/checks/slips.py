"""Finding outputs that are misaligned with their references.

Comparing lengths is cheap, so lengths suggest where a run has slipped and by how much. The texts of
a few entries then confirm or dismiss each suggestion.
"""

import math
import re
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.data.join import is_unspaced, likeness
from mtsig_tui.data.model import Texts
from mtsig_tui.metrics.languages import common_language
from mtsig_tui.records import Record

_NEAR_SHIFTS = (*range(-4, 0), *range(1, 5))
_FARTHEST_SHIFT = 2000
_LARGEST_MISFIT = 0.7  # In log length, so that one runaway output cannot outweigh its neighbours.
_PROBES = 40
_PIECES_TO_TRY = 1000
_SHORTEST_SLIP, _SHORTEST_JUMBLE = 4, 20
_CLEAR_GAIN, _CLEAR_FIT = 0.15, 0.4  # On the scale of `_likeness`.
# The lengths of aligned outputs, even bad ones, correlate this much with the references'.
_LEAST_CORRELATION = 0.3
_NEIGHBOURHOOD = 256  # Entries either way, within which a batch may have been reordered.
_WIDEST_SHUFFLE = 50_000
_COMMONEST_WORDS = 15
_MOST_REDUNDANCY = 1.25  # As a multiple of the references' redundancy.


class Misalignment(Record):
    start: int  # The position of the first entry that is out of step.
    shift: int | None  # Output i fits reference i + shift. None if it fits no reference.
    is_scattered: bool = False  # If so, `start` and `shift` describe just one example.


class AlignmentCheck:
    """Checks any number of runs against one test set's references."""

    def __init__(self, references: Sequence[Texts]) -> None:
        self._references = [texts[0] if texts else "" for texts in references]
        self._lengths = _log_lengths(self._references)
        self._joined = "\n".join(self._references)
        self._starts = [0, *accumulate(len(text) + 1 for text in self._references)]

    def find(self, outputs: Texts) -> Misalignment | None:
        """Return where a run's outputs are misaligned, or None if they are not."""
        lengths = _log_lengths(outputs)
        ratios = (lengths - self._lengths)[~np.isnan(lengths + self._lengths)]
        if len(ratios) < _SHORTEST_SLIP:
            return None
        lengths -= np.sort(ratios)[len(ratios) // 2]  # Some runs are terse throughout.
        in_place = self._misfits(lengths, 0)
        by_chance = np.nan_to_num(self._misfits(lengths, len(lengths) // 2)).mean()
        _, worst = _heaviest_stretch(in_place[None] - 0.6 * by_chance)
        found = self._slip(outputs, lengths) or self._jumble(outputs, lengths, worst)
        # A second slip can outweigh the first, which is the one to mend.
        while found and (earlier := self._slip(outputs, lengths[: found.start])):
            found = earlier
        if found is None:
            return self._scattered(outputs, worst, _NEIGHBOURHOOD)
        if found.shift is None:  # Either shuffled, or no translation of this test set.
            return self._scattered(outputs, worst, _WIDEST_SHUFFLE) or found
        return found

    def find_in_cut_text(self, pieces: Texts) -> Misalignment | None:
        """Return where a resegmented run's text is out of order, or None if it is not.

        Resegmenting makes every length fit, so this compares only the texts.
        """
        sample = range(0, len(pieces), len(pieces) // _PIECES_TO_TRY + 1)
        fits = {entry: self._likeness(pieces[entry], entry) for entry in sample if pieces[entry]}
        strays = []
        for entry in sorted(fits, key=fits.__getitem__)[:_PROBES]:
            match = self._best_matching_entry(pieces[entry], entry, _WIDEST_SHUFFLE)
            gain = self._likeness(pieces[entry], match) - fits[entry]
            if abs(match - entry) > 1 and gain > 1.5 * _CLEAR_GAIN:
                strays.append((entry, match))
        if len({match for _, match in strays}) < _SHORTEST_SLIP:
            return None
        entry, match = min(strays)
        return Misalignment(entry, match - entry, is_scattered=True)

    def are_foreign(self, runs: Sequence[Texts]) -> bool:
        """Return whether most runs are of another test set or language than the references."""
        suspects = [outputs for outputs in runs if self._seems_foreign(outputs)]
        if 2 * len(suspects) <= len(runs):  # Telling languages apart takes time and memory.
            return False
        return 2 * sum(map(self._proves_foreign, suspects)) > len(runs)

    def _seems_foreign(self, outputs: Texts) -> bool:
        probes = self._probes(outputs, range(len(outputs)))
        if len(probes) < _SHORTEST_JUMBLE or self._clearly_fit(outputs, probes):
            return False
        return self._lack_common_words(outputs, probes)

    def _proves_foreign(self, outputs: Texts) -> bool:
        everything = range(len(outputs))
        fit_a_little = self._fit_better_than_chance(outputs, self._probes(outputs, everything))
        if not (fit_a_little or self._are_merely_bad(outputs, everything)):
            return True
        # Weak translations, or ones in another spelling, also get here, so compare the languages.
        language = common_language(outputs)
        reference_language = common_language(self._references)
        return bool(language and reference_language and language != reference_language)

    def _lack_common_words(self, outputs: Texts, probes: list[int]) -> bool:
        in_outputs = _word_counts(outputs, probes)
        in_references = _word_counts(self._references, probes)
        commonest = dict(in_references.most_common(_COMMONEST_WORDS))
        usual = sum(commonest.values()) / in_references.total()
        found = sum(
            min(in_outputs[word] / in_outputs.total(), count / in_references.total())
            for word, count in commonest.items()
        )
        # In a list of names or terms, no word is common enough to be evidence.
        return min(commonest.values()) > 1 and found < 0.4 * usual

    def _scattered(self, outputs: Texts, stretch: range, reach: int) -> Misalignment | None:
        """Find outputs that fit various entries within `reach`, as after sorting by length."""
        strays = []
        for tried, entry in enumerate(self._probes(outputs, stretch), start=1):
            output = outputs[entry]
            match = self._best_matching_entry(output, entry, reach)
            if match != entry:
                gain = self._likeness(output, match) - self._likeness(output, entry)
                if gain > 1.5 * _CLEAR_GAIN:
                    strays.append((entry, match))
            if len({match for _, match in strays}) >= _SHORTEST_SLIP:
                entry, match = min(strays)
                return Misalignment(entry, match - entry, is_scattered=True)
            if tried > 3 * len(strays) + 2 * _SHORTEST_SLIP:
                break
        return None

    def _best_matching_entry(self, output: str, entry: int, reach: int) -> int:
        """Return the entry within `reach` whose reference has the most pieces of the output."""
        start = self._starts[max(entry - reach, 0)]
        stop = self._starts[min(entry + reach, len(self._references))]
        size = 3 if is_unspaced(output) else 10
        places = range(0, len(output) - size + 1, max(len(output) // 8, 2))
        hits = (self._joined.find(output[place : place + size], start, stop) for place in places)
        matches_by_entry = Counter(bisect_right(self._starts, hit) - 1 for hit in hits if hit >= 0)
        return max(matches_by_entry, key=matches_by_entry.__getitem__, default=entry)

    def _slip(self, outputs: Texts, lengths: Floats) -> Misalignment | None:
        """Find a stretch in which the outputs fit the references a few lines away."""
        if len(lengths) <= _SHORTEST_SLIP:
            return None
        gains = np.stack([self._misfits(lengths, shift) for shift in _NEAR_SHIFTS])
        gains = self._misfits(lengths, 0) - gains
        best, stretch = _heaviest_stretch(gains)
        if found := self._confirmed(outputs, stretch, _NEAR_SHIFTS[best]):
            return found
        # Most slips last to the end, and there a short one needs less evidence from lengths.
        endings = np.nancumsum(gains[:, : -_PROBES - 1 : -1], axis=1)[:, _SHORTEST_SLIP:]
        best, extra = divmod(int(endings.argmax()), endings.shape[1])
        ending = range(len(lengths) - _SHORTEST_SLIP - 1 - extra, len(lengths))
        return self._confirmed(outputs, ending, _NEAR_SHIFTS[best])

    def _jumble(self, outputs: Texts, lengths: Floats, stretch: range) -> Misalignment | None:
        """Find a stretch whose outputs belong to entries far away, or are in no order."""
        probes = self._probes(outputs, stretch)
        if len(probes) < _SHORTEST_JUMBLE or self._clearly_fit(outputs, probes):
            return None
        shift = self._likeliest_shift(lengths, probes)
        gains = self._misfits(lengths, 0) - self._misfits(lengths, shift)
        _, shifted = _heaviest_stretch(gains[None])
        if found := self._confirmed(outputs, shifted, shift):
            return found
        if _correlation(lengths[stretch], self._lengths[stretch]) > _LEAST_CORRELATION:
            return None
        if self._fit_better_than_chance(outputs, probes) or self._are_merely_bad(outputs, stretch):
            return None
        return Misalignment(stretch.start if len(stretch) < 0.85 * len(lengths) else 0, None)

    def _fit_better_than_chance(self, outputs: Texts, probes: list[int]) -> bool:
        """Return whether most outputs are more like their references than like distant ones.

        That holds even for weak translations.
        """
        distant_entries = probes[len(probes) // 2 :] + probes[: len(probes) // 2]
        n_better = sum(
            self._likeness(outputs[entry], entry) > self._likeness(outputs[entry], distant)
            for entry, distant in zip(probes, distant_entries, strict=True)
        )
        return n_better > 0.75 * len(probes)

    def _are_merely_bad(self, outputs: Texts, stretch: range) -> bool:
        """Return whether outputs that fit no reference come from a failed model, but are in order.

        A failed model repeats itself, or else it still copies each entry's numbers.
        """
        sample = stretch[:: len(stretch) // _PIECES_TO_TRY + 1]
        hypotheses = [outputs[entry] for entry in sample]
        references = [self._references[entry] for entry in sample]
        if _redundancy(hypotheses) > _MOST_REDUNDANCY * _redundancy(references):
            return True
        pairs = zip(map(_numbers, hypotheses), map(_numbers, references), strict=True)
        matches = [bool(found & wanted) for found, wanted in pairs if found and wanted]
        return len(matches) >= _SHORTEST_JUMBLE and 2 * sum(matches) > len(matches)

    def _confirmed(self, outputs: Texts, stretch: range, shift: int) -> Misalignment | None:
        """Return a misalignment if the texts in `stretch` fit the references `shift` lines away."""
        probes = [e for e in self._probes(outputs, stretch) if 0 <= e + shift < len(outputs)]
        fitting: list[int] = []
        for tried, entry in enumerate(probes, start=1):
            shifted_fit = self._likeness(outputs[entry], entry + shift)
            if shifted_fit - self._likeness(outputs[entry], entry) > _CLEAR_GAIN:
                fitting.append(entry)
            elif tried > 2 * len(fitting) + _SHORTEST_SLIP:
                return None
        if len(fitting) < max(_SHORTEST_SLIP, 0.6 * len(probes)):
            return None
        return Misalignment(fitting[0] if len(stretch) <= _PROBES else stretch.start, shift)

    def _misfits(self, lengths: Floats, shift: int) -> Floats:
        return _misfit(lengths, np.roll(self._lengths, -shift)[: len(lengths)])

    def _likeliest_shift(self, lengths: Floats, probes: list[int]) -> int:
        reach = min(len(lengths), _FARTHEST_SHIFT)
        shifts = np.arange(-reach, reach + 1)
        padded = np.pad(self._lengths, reach, constant_values=np.nan)
        misfits = _misfit(lengths[probes], padded[np.add.outer(shifts + reach, probes)])
        return int(shifts[np.nan_to_num(misfits, nan=_LARGEST_MISFIT).sum(axis=1).argmin()])

    def _probes(self, outputs: Texts, stretch: range) -> list[int]:
        """Return a sample of entries, spread over the stretch, whose texts are worth comparing.

        A blank or repeated output, such as a stock refusal, does not show where it belongs.
        """
        spread = stretch[:: math.ceil(len(stretch) / _PROBES) or 1]
        times = Counter(outputs[entry] for entry in spread)
        return [
            entry
            for entry in spread
            if times[outputs[entry]] == 1 and outputs[entry].strip() and self._references[entry]
        ]

    def _clearly_fit(self, outputs: Texts, probes: list[int]) -> bool:
        few = probes[1 :: len(probes) // 6]
        return 2 * sum(self._likeness(outputs[e], e) > _CLEAR_FIT for e in few) > len(few)

    def _likeness(self, output: str, entry: int) -> float:
        return likeness(output, self._references[entry])


def _word_counts(texts: Sequence[str], entries: Iterable[int]) -> Counter[str]:
    return Counter(word for entry in entries for word in _words(texts[entry]))


def _words(text: str) -> Iterable[str]:
    return text if is_unspaced(text) else text.lower().split()


def _redundancy(texts: Sequence[str]) -> float:
    """Return the number of characters of the texts for each byte of their compressed form."""
    text = "\n".join(texts)
    return len(text) / len(zlib.compress(text.encode("utf-8", "replace")))


def _numbers(text: str) -> set[int]:
    return set(map(int, re.findall(r"\d{2,9}", text)))


def _log_lengths(texts: Sequence[str]) -> Floats:
    lengths = np.array(list(map(len, texts)), dtype=np.float64)
    return np.where(lengths > 0, np.log(lengths + 5), np.nan)


def _misfit(lengths: Floats, reference_lengths: Floats) -> Floats:
    misfit: Floats = np.minimum(np.abs(lengths - reference_lengths), _LARGEST_MISFIT)
    return misfit


def _correlation(one: Floats, other: Floats) -> float:
    """Return the correlation, or 1 if either array is constant, which shows no misalignment."""
    both = np.stack([one, other])[:, ~np.isnan(one + other)]
    return float(np.corrcoef(both).min()) if np.ptp(both, axis=1).all() else 1.0


def _heaviest_stretch(weights: Floats) -> tuple[int, range]:
    """Return the row and the range of consecutive weights with the largest sum. NaN counts as 0."""
    totals = np.zeros((len(weights), weights.shape[1] + 1))
    np.nancumsum(weights, axis=1, out=totals[:, 1:])
    rises = totals - np.minimum.accumulate(totals, axis=1)
    row, stop = divmod(int(rises.argmax()), totals.shape[1])
    return row, range(stop - int(totals[row, stop::-1].argmin()), stop)
