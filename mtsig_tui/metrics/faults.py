"""Finding broken outputs.

An output can be broken as a whole in one way at most, such as by being blank or far too short.
Apart from that, it can be in the wrong script, damage its markup, and lack a number.
"""

import math
from collections import Counter
from collections.abc import Collection, Generator, Iterator, Sequence
from copy import copy
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import is_blank
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics import languages
from mtsig_tui.metrics.markup import Markup
from mtsig_tui.metrics.numbers import missing_number, required_numbers
from mtsig_tui.metrics.registry import FAULTS, FAULTS_WITHOUT_REFERENCES
from mtsig_tui.metrics.scripts import ScriptCheck

_COPIED_LETTERS = 10
_STRETCH, _EXTRA_REPEATS = 12, 5
_LENGTH_FACTOR, _LENGTH_MARGIN = 2, 20
_ENTRIES_AT_A_TIME = 100
_LENGTHS = ("too_short", "too_long")
# An output in the wrong language is not counted as too short or too long as well.
_NEED_THE_LANGUAGE = frozenset({"wrong_language", *_LENGTHS})


class Fault(NamedTuple):
    kind: str
    detail: str = ""  # The damaged piece of markup, the missing number, or the output's script.


class Faults:
    """The faults in the outputs of paired runs. Each output is checked when first asked about."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        # Both are keyed by the entry and the output, since runs often agree.
        self._plain: dict[tuple[int, str], tuple[Fault, ...]] = {}
        self._with_language: dict[tuple[int, str], tuple[Fault, ...]] = {}
        self._required: dict[int, tuple[Markup, dict[Decimal, str]]] = {}  # Keyed by the entry.

    def of(self, pairing: Pairing) -> "Faults":
        """Return the `Faults` of a subset of the same runs, sharing what has been found so far."""
        part = copy(self)
        part._pairing = pairing
        return part

    @property
    def can_be_found(self) -> bool:
        pairing = self._pairing
        return all(run.entries.outputs for run in pairing.runs) and any(pairing.known_texts)

    @property
    def is_judged(self) -> list[bool]:
        """For each entry, whether it has a reference or a source to judge its outputs by."""
        return [
            bool(self._source(n) or self._pairing.references_of(n))
            for n in range(len(self._pairing))
        ]

    def why_unchecked(self, kind: str) -> str:
        """Return the reason why this kind of fault cannot be checked, or "" if it can."""
        if kind not in FAULTS_WITHOUT_REFERENCES and not any(self._pairing.references or ()):
            return Message("there are no references; name them with ", Option("ref"))
        if kind == "copied" and not self._pairing.sources:
            return Message("there are no sources; name them with ", Option("source"))
        if kind == "wrong_language" and not self._language:
            return "mtsig could not identify the language of the references"
        return ""

    @property
    def unchecked(self) -> dict[str, str]:
        """The kinds of fault that cannot be checked, each with the reason."""
        return {kind: reason for kind in FAULTS if (reason := self.why_unchecked(kind))}

    @property
    def checked(self) -> list[str]:
        return [kind for kind in FAULTS if not self.why_unchecked(kind)]

    def search(self, kinds: Collection[str] = FAULTS) -> Iterator[int]:
        """Look for these kinds of fault in every entry, yielding how many entries are done."""
        for entry in range(len(self._pairing)):
            if entry % _ENTRIES_AT_A_TIME == 0:
                yield entry
            self.at(entry, kinds)

    def marks(self, kinds: Collection[str] = FAULTS) -> NDArray[np.bool_]:
        """Return a (runs, entries) mask of the outputs that have a fault of one of `kinds`."""
        by_entry = (self.at(entry, kinds) for entry in range(len(self._pairing)))
        return np.array([list(map(bool, by_run)) for by_run in by_entry]).T

    def at(self, entry: int, kinds: Collection[str] = FAULTS) -> list[list[Fault]]:
        """Return each run's faults on one entry, limited to `kinds`."""
        find = self._plain_faults if _NEED_THE_LANGUAGE.isdisjoint(kinds) else self._all_faults
        by_run = []
        for output in self._outputs(entry):
            faults = find(entry, output)
            by_run.append([fault for fault in faults if fault.kind in kinds])
        return by_run

    def known_at(self, entry: int) -> list[tuple[Fault, ...]]:
        """Return each run's faults on one entry, without waiting for the language identifier.

        A wrong language is included only if it has been found already.
        """
        return [
            self._with_language.get((entry, output)) or self._plain_faults(entry, output)
            for output in self._outputs(entry)
        ]

    def plain_at(self, entry: int) -> list[tuple[Fault, ...]]:
        """Return each run's faults on one entry, without checking the language."""
        return [self._plain_faults(entry, output) for output in self._outputs(entry)]

    def if_common(self, run: int, share: float) -> Generator[int, None, list[tuple[Fault, ...]]]:
        """Return the faults of each broken output of a run, without checking the language.

        The search takes the entries in a random order. It gives up, and returns an empty list, as
        soon as it is clear that under `share` of the outputs are broken. After each entry, it
        yields how many it has seen.
        """
        outputs = self._pairing.runs[run].entries.outputs or ()
        order = np.random.default_rng(0).permutation(len(outputs))
        found = []
        for n_seen, entry in enumerate(map(int, order), start=1):
            if faults := self._plain_faults(entry, outputs[entry]):
                found.append(faults)
            if len(found) < share * n_seen - 3 * math.sqrt(share * (1 - share) * n_seen):
                return []
            yield n_seen
        return found

    @cached_property
    def _language(self) -> str | None:
        references = self._pairing.references or ()
        return languages.common_language([texts[0] for texts in references if texts])

    @cached_property
    def _script_check(self) -> ScriptCheck:
        return ScriptCheck([texts[0] for texts in self._pairing.references or () if texts])

    def _outputs(self, entry: int) -> list[str]:
        columns = (run.entries.outputs for run in self._pairing.runs)
        return [outputs[entry] if outputs else "" for outputs in columns]

    def _source(self, entry: int) -> str:
        return self._pairing.sources[entry].strip() if self._pairing.sources else ""

    def _all_faults(self, entry: int, output: str) -> tuple[Fault, ...]:
        if (entry, output) not in self._with_language:
            faults = self._plain_faults(entry, output)
            kinds = {fault.kind for fault in faults}
            if kinds.isdisjoint(["blank", "copied", "repeats"]) and self._is_foreign(entry, output):
                others = (fault for fault in faults if fault.kind not in _LENGTHS)
                faults = (Fault("wrong_language"), *others)
            self._with_language[entry, output] = faults
        return self._with_language[entry, output]

    def _plain_faults(self, entry: int, output: str) -> tuple[Fault, ...]:
        """Return all of an output's faults that can be found without the language identifier."""
        if (entry, output) not in self._plain:
            self._plain[entry, output] = tuple(self._find_plain_faults(entry, output))
        return self._plain[entry, output]

    def _find_plain_faults(self, entry: int, output: str) -> Iterator[Fault]:
        source, references = self._source(entry), self._pairing.references_of(entry)
        if not (source or references):
            return
        if output in references:  # A translation memory may have dropped the source's tags.
            if ' id="' in source and (piece := Markup(source, [output]).damage_in(output)):
                yield Fault("markup", piece)
            return
        if is_blank(output):
            yield Fault("blank")
            return
        if references:
            kind = _whole_output_fault(output, source, references)
            if kind:
                yield Fault(kind)
            if kind != "copied":
                script = self._script_check.other_script(output, references[0])
                if script:
                    yield Fault("script", script)
        if entry not in self._required:
            self._required[entry] = Markup(source, references), required_numbers(source, references)
        markup, numbers = self._required[entry]
        if piece := markup.damage_in(output):
            yield Fault("markup", piece)
        if number := missing_number(output, numbers):
            yield Fault("numbers", number)

    def _is_foreign(self, entry: int, output: str) -> bool:
        """Return whether the reference is in the test set's language and the output is not."""
        references = self._pairing.references_of(entry)
        if not references or _folded(output) in map(_folded, references):
            return False
        if _shares_most_words(_folded(output), _folded(references[0])) or not self._language:
            return False
        is_foreign = languages.is_not_in(self._language, output)
        return is_foreign and languages.language_of(references[0]) == self._language


def _whole_output_fault(output: str, source: str, references: Sequence[str]) -> str:
    """Return "copied", "repeats", "too_short" or "too_long" if the output is so, or else ""."""
    output, source = _folded(output), _folded(source)
    references = list(map(_folded, references))
    if output in references:
        return ""
    if output == source and languages.letters(languages.prose(source)) >= _COPIED_LETTERS:
        return "copied"
    threshold = _most_repeats(output) - _EXTRA_REPEATS
    if threshold > 0 and all(_most_repeats(text) <= threshold for text in (source, *references)):
        return "repeats"
    if all(_is_far_shorter(output, reference) for reference in references):
        return "too_short"
    if all(_is_far_shorter(reference, output) for reference in references):
        return "too_long"
    return ""


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _most_repeats(text: str) -> int:
    """Return how often the text's most frequent substring of `_STRETCH` characters occurs."""
    stretches = [text[start : start + _STRETCH] for start in range(len(text) - _STRETCH + 1)]
    return max(Counter(stretches).values(), default=1)


def _shares_most_words(output: str, reference: str) -> bool:
    """Return whether over half of the output's distinct words are in the reference.

    If so, the two are in the same language, and the slow language identifier can be skipped.
    """
    words = set(output.split())
    return 2 * len(words.intersection(reference.split())) > len(words)


def _is_far_shorter(text: str, other: str) -> bool:
    return _LENGTH_FACTOR * len(text) < len(other) and len(other) - len(text) >= _LENGTH_MARGIN
