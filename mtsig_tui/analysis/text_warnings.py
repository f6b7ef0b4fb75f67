"""Warnings about outputs that would be scored, but not as the user means."""

import math
import operator
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice

import numpy as np

from mtsig_tui.analysis.result import ResultWarning
from mtsig_tui.arrays import Floats
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.join import is_unspaced, likeness
from mtsig_tui.data.model import Texts, is_reference
from mtsig_tui.metrics.languages import script_shares
from mtsig_tui.phrases import counted, listed

# Finding outputs that stand beside the wrong references.
#
# Lengths cost next to nothing, so they propose where a run has slipped and by how much. The texts
# of a few entries then confirm or dismiss each proposal.

_NEAR_SHIFTS = (*range(-4, 0), *range(1, 5))
_FARTHEST_SHIFT = 2000
_LARGEST_MISFIT = 0.7  # In log length, so that one runaway output cannot outweigh its neighbours.
_PROBES = 40
_SHORTEST_SLIP, _SHORTEST_JUMBLE = 4, 20
_CLEAR_LEAD, _CLEAR_FIT = 0.15, 0.4  # In `_likeness`.
_TRACKING = 0.3  # Even nonsense is long where its source is: this correlation, at the least.
_NEIGHBOURHOOD = 256  # Entries either way, within which a batch may have been reordered.
_COMMONEST_WORDS = 15


@dataclass(frozen=True)
class Misalignment:
    start: int  # The position of the first entry that is out of step.
    shift: int | None  # Output i fits reference i + shift. None if it fits no reference nearby.
    is_scattered: bool = False  # Then `start` and `shift` are those of one example.


class AlignmentCheck:
    """Checks any number of runs against one test set's references."""

    def __init__(self, references: Sequence[Texts]) -> None:
        self._references = [texts[0] if texts else "" for texts in references]
        self._lengths = _log_lengths(self._references)
        self._joined = "\n".join(self._references)
        self._starts = [0, *accumulate(len(text) + 1 for text in self._references)]

    def find(self, outputs: Texts) -> Misalignment | None:
        """Where one run is out of step, if anywhere."""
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
        return found or self._scattered(outputs, worst)

    def is_foreign(self, outputs: Texts) -> bool:
        """Whether the outputs lack even the references' commonest words."""
        probes = self._probes(outputs, range(len(outputs)))
        if len(probes) < _SHORTEST_JUMBLE or self._clearly_fit(outputs, probes):
            return False
        ours, theirs = (
            Counter(word for entry in probes for word in _words(texts[entry]))
            for texts in (outputs, self._references)
        )
        commonest = dict(theirs.most_common(_COMMONEST_WORDS))
        usual = sum(commonest.values()) / theirs.total()
        found = sum(min(ours[w] / ours.total(), n / theirs.total()) for w, n in commonest.items())
        # Lists of names or terms have no words that are common enough to tell by.
        return min(commonest.values()) > 1 and found < 0.4 * usual

    def _scattered(self, outputs: Texts, stretch: range) -> Misalignment | None:
        """Outputs that fit one neighbour or another, as after sorting each batch by length."""
        strays = []
        for tried, entry in enumerate(self._probes(outputs, stretch), start=1):
            output = outputs[entry]
            home = self._likeliest_home(output, entry)
            lead = home != entry and self._likeness(output, home) - self._likeness(output, entry)
            if lead > 1.5 * _CLEAR_LEAD:
                strays.append((entry, home))
            if len({home for _, home in strays}) >= _SHORTEST_SLIP:
                entry, home = min(strays)
                return Misalignment(entry, home - entry, is_scattered=True)
            if tried > 3 * len(strays) + 2 * _SHORTEST_SLIP:
                break
        return None

    def _likeliest_home(self, output: str, entry: int) -> int:
        """The entry nearby whose reference holds the most pieces of the output."""
        start = self._starts[max(entry - _NEIGHBOURHOOD, 0)]
        stop = self._starts[min(entry + _NEIGHBOURHOOD, len(self._references))]
        size = 3 if is_unspaced(output) else 10
        places = range(0, len(output) - size + 1, max(len(output) // 8, 2))
        hits = (self._joined.find(output[place : place + size], start, stop) for place in places)
        homes = Counter(bisect_right(self._starts, hit) - 1 for hit in hits if hit >= 0)
        return max(homes, key=homes.__getitem__, default=entry)

    def _slip(self, outputs: Texts, lengths: Floats) -> Misalignment | None:
        """A stretch in which the outputs fit the references a few lines away."""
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
        """A stretch whose outputs belong to entries far away, or are in no order."""
        probes = self._probes(outputs, stretch)
        if len(probes) < _SHORTEST_JUMBLE or self._clearly_fit(outputs, probes):
            return None
        shift = self._likeliest_shift(lengths, probes)
        gains = self._misfits(lengths, 0) - self._misfits(lengths, shift)
        _, shifted = _heaviest_stretch(gains[None])
        if found := self._confirmed(outputs, shifted, shift):
            return found
        if _correlation(lengths[stretch], self._lengths[stretch]) > _TRACKING:
            return None
        # However weak a translation, it is more like its own reference than like a stranger's.
        strangers = probes[len(probes) // 2 :] + probes[: len(probes) // 2]
        nearer_its_own = sum(
            self._likeness(outputs[entry], entry) > self._likeness(outputs[entry], stranger)
            for entry, stranger in zip(probes, strangers, strict=True)
        )
        if nearer_its_own > 0.75 * len(probes):
            return None
        return Misalignment(stretch.start if len(stretch) < 0.85 * len(lengths) else 0, None)

    def _confirmed(self, outputs: Texts, stretch: range, shift: int) -> Misalignment | None:
        probes = [e for e in self._probes(outputs, stretch) if 0 <= e + shift < len(outputs)]
        fitting: list[int] = []
        for tried, entry in enumerate(probes, start=1):
            lead = self._likeness(outputs[entry], entry + shift)
            if lead - self._likeness(outputs[entry], entry) > _CLEAR_LEAD:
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
        """Entries spread over the stretch. A blank or a stock refusal says nothing of its place."""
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


def _words(text: str) -> Iterable[str]:
    return text if is_unspaced(text) else text.lower().split()


def _log_lengths(texts: Sequence[str]) -> Floats:
    lengths = np.array(list(map(len, texts)), dtype=np.float64)
    return np.where(lengths > 0, np.log(lengths + 5), np.nan)


def _misfit(lengths: Floats, reference_lengths: Floats) -> Floats:
    misfit: Floats = np.minimum(np.abs(lengths - reference_lengths), _LARGEST_MISFIT)
    return misfit


def _correlation(one: Floats, other: Floats) -> float:
    """1 where either does not vary, since that shows nothing amiss."""
    both = np.stack([one, other])[:, ~np.isnan(one + other)]
    return float(np.corrcoef(both).min()) if np.ptp(both, axis=1).all() else 1.0


def _heaviest_stretch(weights: Floats) -> tuple[int, range]:
    """The row, and the consecutive weights in it, with the largest sum. NaN weighs nothing."""
    totals = np.zeros((len(weights), weights.shape[1] + 1))
    np.nancumsum(weights, axis=1, out=totals[:, 1:])
    rises = totals - np.minimum.accumulate(totals, axis=1)
    row, stop = divmod(int(rises.argmax()), totals.shape[1])
    return row, range(stop - int(totals[row, stop::-1].argmin()), stop)


MISALIGNED, REFERENCE_AS_RUN = "misaligned", "reference_as_run"

_SAMPLED_LINES = 200
_LINES_FOR_A_SCRIPT, _CHARACTERS_FOR_A_SCRIPT = 50, 60
_LEAST_SHARED_SCRIPT = 250  # In a thousand letters. Chinese has Latin ones too, in names.
_SUBWORDS = {
    "BPE's @@": re.compile(r"[^\s@]@@(?: |$)", re.MULTILINE),
    "SentencePiece's ▁": re.compile(r"▁(?<!\S▁)[^\s▁]"),
}
# What an API or a decoder leaves behind, and the share of lines from which it could matter.
_LEFTOVERS = (
    ("HTML entities", r"&(?:#\d+|#x[\dA-Fa-f]+|(?!quot|amp|lt|gt)[A-Za-z]{3,7});", 0.1),
    ("HTML entities", r"&(?:quot|amp|lt|gt);", 0.3),  # BLEU undoes these itself.
    ("escapes such as \\u00e9", r"\\(?:u[\da-f]{4}|x[\da-f]{2}|n)", 0.1),
    (
        "special tokens",
        r"</?(?:s|pad|bos|eos|think|extra_id_\d+|(?:start|end)_of_turn)>|<\|\w+\|>|\[(?:PAD|SEP|/INST)\]",
        0.02,
    ),
    (
        "language tags",
        r"^(?:\W*[a-z]{3}_[A-Z][a-z]{3}|__[\w-]+__|<2\w+>|>>\w+<<|[a-z]{2}_[A-Z]{2} )",
        0.02,
    ),
    ("a tokenizer's marks", r"￭|@-@|Ġ\w|#(?<= #)#\w|\|\d+-\d+\|", 0.02),
)
# French puts a space before ! ? ; and :, but no language does before these.
_STOPS = ".,。，"


def review_texts(pairing: Pairing) -> dict[str, str]:
    """Each message by its code; "" where all is well."""
    if not pairing.has_text:
        return {}
    references = pairing.references or ()
    check = AlignmentCheck(references)
    return {
        MISALIGNED: _misaligned(pairing, check),
        "stray_reference": _stray_reference(references, check),
        "other_script": _other_scripts(pairing),
        "unprocessed_text": _unprocessed(pairing),
        REFERENCE_AS_RUN: _references_as_runs(pairing),
    }


def left_out_references(names: Iterable[str]) -> ResultWarning:
    return ResultWarning(
        REFERENCE_AS_RUN,
        f"Left out {listed(names)}, whose outputs are the reference itself. "
        "To compare such a run all the same, name its file.",
    )


def _misaligned(pairing: Pairing, check: AlignmentCheck) -> str:
    outputs = [run.entries.outputs or () for run in pairing.runs]
    first_references = [texts[0] if texts else None for texts in pairing.references or ()]
    if 2 * sum(map(operator.eq, first_references, pairing.sources or ())) > len(pairing):
        return "Most references are the same as their sources. Check which file is the reference."
    found = list(map(check.find, outputs))
    # One run in another language is a bad run; only if most are is the reference in doubt.
    translations = [texts for texts in outputs if texts != pairing.sources]
    native = (texts for texts in translations if not check.is_foreign(texts))
    enough = math.ceil(len(translations) / 2)
    are_foreign = len(list(islice(native, enough))) < enough
    if are_foreign or (len(found) > 1 and set(found) == {Misalignment(0, None)}):
        return (
            f"The outputs of {listed(pairing.labels)} do not fit the references. Unless they are "
            "nonsense, the references are of another test set, language or order: check them."
        )
    cases = [
        f"{label}: {_describe(pairing, misalignment)}"
        for label, misalignment in zip(pairing.labels, found, strict=True)
        if misalignment
    ]
    return listed(cases, 3, "; ") + (
        ". Such scores are too low: restore the lost, added or reordered lines." if cases else ""
    )


def _stray_reference(references: Sequence[Texts], check: AlignmentCheck) -> str:
    """A further reference is a translation like any output, and should fit the first as well."""
    for column in range(1, max(map(len, references))):
        further = tuple(texts[column] if column < len(texts) else "" for texts in references)
        if check.is_foreign(further) or check.find(further):
            return (
                f"Reference {column + 1} does not fit the first: it is of another test set, "
                "language or order. Give each test set only its own, as in --ref 'refs/{set}.txt'."
            )
    return ""


def _other_scripts(pairing: Pairing) -> str:
    usual = _scripts([texts[0] if texts else "" for texts in pairing.references or ()])
    labels = listed(
        label
        for label, run in zip(pairing.labels, pairing.runs, strict=True)
        # Copies of the source have a warning of their own.
        if run.entries.outputs != pairing.sources
        and usual
        and (own := _scripts(run.entries.outputs or ()))
        and (own & usual).total() < _LEAST_SHARED_SCRIPT
    )
    return labels and (
        f"The outputs of {labels} are not in the references' script. Check that they are "
        "translations into the same language."
    )


def _scripts(texts: Sequence[str]) -> Counter[str]:
    """Empty if there is too little text to tell."""
    sample = texts[:: len(texts) // _LINES_FOR_A_SCRIPT + 1]
    text = "".join(line[:_CHARACTERS_FOR_A_SCRIPT] for line in sample)
    return script_shares(text if len(text) >= 2 * _CHARACTERS_FOR_A_SCRIPT else "")


def _describe(pairing: Pairing, found: Misalignment) -> str:
    has_lines = all(run.spare_lines is not None or run.numbered_by_position for run in pairing.runs)
    noun = "line" if has_lines else "entry"
    start = f"from about {noun} {pairing.ids[found.start]}"
    if found.shift is None:
        return f"{start if found.start else 'throughout'}, the outputs do not fit their references"
    distance = f"{counted(abs(found.shift), noun)} {'below' if found.shift > 0 else 'above'}"
    if found.is_scattered:
        return (
            "outputs here and there fit other references better than their own, as "
            f"{noun} {pairing.ids[found.start]} fits the one {distance}"
        )
    return f"{start}, the outputs fit the references {distance} better than their own"


def _unprocessed(pairing: Pairing) -> str:
    references = _sample([texts[0] for texts in pairing.references or () if texts])
    samples = {
        label: _sample(run.entries.outputs or ())
        for label, run in zip(pairing.labels, pairing.runs, strict=True)
    }
    cases = []
    for marks, pattern in _SUBWORDS.items():
        everyone = {**samples, "the references": references}.items()
        if names := listed(name for name, text in everyone if _is_common(pattern, text)):
            cases.append(f"{marks} in {names}")
    for marks, expression, share in _LEFTOVERS:
        has_them = partial(_is_in_lines, re.compile(expression), share)
        names = listed(name for name, text in samples.items() if has_them(text))
        if names and not _is_in_lines(re.compile(expression), share / 2, references):
            cases.append(f"{marks} in {names}")
    detached = _detached_share(references)
    shares = {label: _detached_share(text) for label, text in samples.items()}
    if detached < 0.1 and (names := listed(name for name in shares if shares[name] > 0.7)):
        cases.append(f"tokenised outputs in {names}, against untokenised references")
    if detached > 0.7 and (names := listed(name for name in shares if shares[name] < 0.1)):
        cases.append(f"tokenised references, against untokenised outputs in {names}")
    found = "; ".join(dict.fromkeys(cases))
    return found and (
        f"The text looks unprocessed: {found}. Decode and detokenise it before scoring."
    )


def _sample(lines: Sequence[str]) -> str:
    return "\n".join(lines[:: len(lines) // _SAMPLED_LINES + 1])


def _is_common(pattern: re.Pattern[str], text: str) -> bool:
    """A text may well quote such a mark once or twice."""
    is_possible = "@@" in text or "▁" in text
    return is_possible and len(pattern.findall(text)) > 0.02 * (text.count("\n") + 1)


def _is_in_lines(pattern: re.Pattern[str], share: float, text: str) -> bool:
    lines = text.split("\n")
    return sum(map(bool, map(pattern.search, lines))) > max(share * len(lines), 1)


def _detached_share(text: str) -> float:
    """Of the full stops and commas that end a word, those after a space. NaN if there are few."""
    text = text.replace("\n", " ") + " "
    stops = sum(text.count(f"{stop} " if stop.isascii() else stop) for stop in _STOPS)
    return sum(text.count(f" {stop} ") for stop in _STOPS) / stops if stops >= 3 else math.nan


def _references_as_runs(pairing: Pairing) -> str:
    runs = zip(pairing.labels, pairing.runs, strict=True)
    names = listed(label for label, run in runs if is_reference(run.entries, pairing.references))
    return names and (
        f"The outputs of {names} are the reference itself, so a perfect score means nothing. "
        "Leave that run out, or score it against another reference."
    )
