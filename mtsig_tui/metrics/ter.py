"""TER, with sacreBLEU's edit counts, by a faster search for shifts."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Self, TypeVar

import numpy as np
from rapidfuzz.distance.Levenshtein import distance as unrestricted_distance
from sacrebleu import TER

from mtsig_tui import limits
from mtsig_tui.arrays import Floats, ratio
from mtsig_tui.data.scores import Signature
from mtsig_tui.errors import InputError
from mtsig_tui.metrics import registry
from mtsig_tui.metrics.base import Setup, TextMetric, reference_shape
from mtsig_tui.metrics.languages import CHINESE, JAPANESE
from mtsig_tui.metrics.ngrams import NgramBlock

# TER's edit distance keeps to a beam around the table's diagonal.
#
# Between two matches inside the beam there is always a cheapest path that stays inside it. So the
# beam changes nothing but which words may match, and Myers' bit-parallel algorithm (J. ACM, 1999)
# gives its values exactly, a whole row at a time. Texts are strings, a character for each word.

_WIDTH = 25

# One row of the table as four bit masks, in which bit j − 1 describes column j. They mark the cells
# that are: one more than their left neighbour (rises); one less than it (falls); equal to their
# diagonal neighbour (level); one more than the cell above (grows). It is a plain tuple for speed.
CostRow = tuple[int, int, int, int]


class Alignment(NamedTuple):
    after: list[int]  # Item n is how many output words align with the first n reference words.
    output_errors: int  # A bit mask of the words that are wrong.
    reference_errors: int


class Beam:
    """The beam-limited edit distance between one reference and any output of a given length."""

    def __init__(self, reference: str, length: int) -> None:
        self._reference = reference
        self._everything = (1 << len(reference)) - 1
        self._columns: dict[str, int] = defaultdict(int)
        for column, word in enumerate(reference):
            self._columns[word] |= 1 << column
        slope = len(reference) / length
        width = math.ceil(slope / 2 + _WIDTH) if slope / 2 > _WIDTH else _WIDTH
        middles = [math.floor(row * slope) for row in range(1, length + 1)]
        # The columns of each row that are in the beam. The first row has all.
        self._starts = [0, *(max(middle - width, 0) for middle in middles)]
        self._stops = [len(reference) + 1, *(middle + width for middle in middles)]
        self._may_match = [
            (1 << min(stop - 1, stop_above)) - (1 << max(start - 1, start_above))
            for start_above, stop_above, start, stop in zip(
                self._starts, self._stops, self._starts[1:], self._stops[1:], strict=False
            )
        ]

    def table(self, output: str, known: Sequence[CostRow] = ()) -> list[CostRow]:
        """Return the rows of the output's edit-distance table.

        `known` holds the first rows, if they were computed for an output with the same start.
        """
        everything, columns = self._everything, self._columns
        rows = list(known) or [(everything, 0, 0, 0)]
        rises, falls, _, _ = rows[-1]
        done = len(rows) - 1
        for word, may_match in zip(output[done:], self._may_match[done:], strict=True):
            matches = columns[word] & may_match
            level = (((matches & rises) + rises) ^ rises) | matches | falls
            grows = falls | (everything & ~(level | rises))
            carried = grows << 1 | 1
            rises = everything & ((rises & level) << 1 | ~(level | carried))
            falls = everything & carried & level
            rows.append((rises, falls, level, grows))
        return rows

    @staticmethod
    def distance(rows: Sequence[CostRow]) -> int:
        rises, falls, _, _ = rows[-1]
        return len(rows) - 1 + rises.bit_count() - falls.bit_count()

    def align(self, output: str, rows: Sequence[CostRow]) -> Alignment:
        """Return the alignment of the output with the reference, traced back through `rows`.

        Ties break as in Tercom: first a diagonal step, and then dropping a word of the output.
        """
        reference, starts, stops = self._reference, self._starts, self._stops
        row = len(output)
        column = len(reference)
        after = [0] * (column + 1)
        output_errors = 0
        reference_errors = 0
        while row and column:
            _, _, level, grows = rows[row]
            bit = 1 << (column - 1)
            is_match = output[row - 1] == reference[column - 1]
            if starts[row - 1] < column <= stops[row - 1] and (is_match or not level & bit):
                after[column] = row
                row = row - 1
                column = column - 1
                if not is_match:
                    output_errors |= 1 << row
                    reference_errors |= bit
            elif column < stops[row - 1] and grows & bit:
                row -= 1
                output_errors |= 1 << row
            else:
                after[column] = row
                column -= 1
                reference_errors |= bit
        return Alignment(
            after, output_errors | (1 << row) - 1, reference_errors | (1 << column) - 1
        )


_LONGEST_PHRASE, _FARTHEST, _MOST_CANDIDATES = 10, 50, 1000
_SLOW_LENGTH = 200

_T = TypeVar("_T")
Shift = tuple[int, int, int]  # The phrase's start and length, and where it goes.


def count_edits(
    output_words: Sequence[str], reference_words: Sequence[str], pause: _T
) -> Generator[_T, None, int]:
    """Return the number of TER edits, including shifts, that turn the output into the reference.

    On a long segment it yields `pause` now and then, so that it can be cancelled.
    """
    if not (output_words and reference_words):
        return len(output_words) + len(reference_words)
    letters = {word: chr(number) for number, word in enumerate(set(reference_words), start=1)}
    reference = "".join(map(letters.__getitem__, reference_words))
    output = "".join([letters.get(word, "\0") for word in output_words])
    places = defaultdict(list)
    for place, word in enumerate(reference):
        places[word].append(place)

    beam = Beam(reference, len(output))
    n_shifts = 0
    budget = _MOST_CANDIDATES
    rows = beam.table(output)
    while True:
        candidates = _candidates(output, reference, places, beam.align(output, rows))
        shifts = list(islice(candidates, budget))
        budget -= len(shifts)
        # A round that uses up the budget does not count.
        allowed = set(shifts) if budget else set()
        found = yield from _best(output, reference, allowed, beam, rows, pause)
        if found is None:
            return n_shifts + beam.distance(rows)
        output, rows = found
        n_shifts += 1


def _candidates(
    output: str, reference: str, places: Mapping[str, list[int]], alignment: Alignment
) -> Iterator[Shift]:
    """Yield the shifts worth trying: of a wrong phrase, to a wrong place that it matches."""
    after, output_errors, reference_errors = alignment
    for start, word in enumerate(output):
        if word not in places:
            continue
        errors = (output_errors >> start) & (2**_LONGEST_PHRASE - 1)
        if not errors:
            continue
        for place in places[word]:
            if not -_FARTHEST <= place - start <= _FARTHEST:
                continue
            errors_there = reference_errors >> place
            longest = min(_LONGEST_PHRASE, len(output) - start, len(reference) - place)
            for length in range(1, longest + 1):
                if output[start + length - 1] != reference[place + length - 1]:
                    break
                phrase = (1 << length) - 1
                is_in_place = start < after[place + 1] <= start + length
                if errors & phrase and errors_there & phrase and not is_in_place:
                    for target in dict.fromkeys(after[place : place + length + 1]):
                        yield start, length, target


def _best(
    output: str, reference: str, shifts: set[Shift], beam: Beam, rows: list[CostRow], pause: _T
) -> Generator[_T, None, tuple[str, list[CostRow]] | None]:
    """Return the output after the best shift and its table, or None if no shift helps."""
    before = beam.distance(rows)
    # Shifts rank by (distance, -length, start, target), least first. These hold a lower bound on
    # the distance.
    promising = []
    is_slow = len(output) > _SLOW_LENGTH
    for start, length, target in shifts:
        shifted = _shifted(output, start, length, target)
        # The beam can only lengthen a distance, so most shifts never need its table.
        lower_bound = unrestricted_distance(shifted, reference)
        if lower_bound < before:
            promising.append((lower_bound, -length, start, target))
        if is_slow:
            yield pause
    found = None
    best_rank = (before, -_LONGEST_PHRASE - 1, 0, 0)
    for best_case in sorted(promising):
        if best_case > best_rank:
            break
        if is_slow:
            yield pause
        _, negated_length, start, target = best_case
        shifted = _shifted(output, start, -negated_length, target)
        table = beam.table(shifted, rows[: min(start, target) + 1])
        rank = (beam.distance(table), negated_length, start, target)
        if rank < best_rank:
            found = (shifted, table)
            best_rank = rank
    return found


def _shifted(output: str, start: int, length: int, target: int) -> str:
    stop = start + length
    rest = output[:start] + output[stop:]
    place = target - length if target > stop else target
    return rest[:place] + output[start:stop] + rest[place:]


class Ter(TextMetric):
    """Corpus TER. A row holds the edits, the references' mean length, and 1."""

    width = 3
    cost = 15

    def __init__(self, asian: bool, reference_counts: frozenset[int]) -> None:
        settings = _load(asian, reference_counts)
        self.info = registry.described(
            registry.TER, signature=Signature(str(settings.get_signature()))
        )
        self.arguments = asian, reference_counts
        self._tokenize = settings.tokenizer
        self._no_rows = np.empty((0, self.width))

    @classmethod
    def create(cls, name: str, setup: Setup) -> Self:
        pairing, most = setup.pairing, limits.MAX_SEGMENT_CHARACTERS
        for run in pairing.runs:
            for entry_id, output in zip(pairing.ids, run.entries.outputs or (), strict=True):
                if len(output) > most:
                    raise InputError(
                        f"{run.where}: {'entry' if run.has_ids else 'line'} {entry_id} has "
                        f"{len(output):,} characters, over TER's limit of {most:,}; cut it short, "
                        "or use another metric"
                    )
        return cls(setup.script in (CHINESE, JAPANESE), setup.reference_counts)

    def count(self, block: NgramBlock) -> Iterator[Floats]:
        # sacreBLEU tokenises references twice, which is not always the same as once.
        references = []
        for texts in block.references:
            tokenised_once = [" ".join(self._words(text)) for text in texts]
            references.append([self._words(text) for text in tokenised_once])
        for output, segment in zip(block.outputs, block.segment.tolist(), strict=True):
            words = self._words(output)
            edits = []
            for reference in references[segment]:
                n_edits = yield from count_edits(words, reference, self._no_rows)
                edits.append(n_edits)
            lengths = list(map(len, references[segment]))
            yield np.array([[min(edits), sum(lengths) / len(lengths), 1.0]])

    def formula(self, sums: Floats) -> Floats:
        edits, length = sums[..., 0], sums[..., 1]
        return 100 * np.where(length > 0, ratio(edits, length), edits > 0)

    def _words(self, text: str) -> list[str]:
        tokens: str = self._tokenize(text.rstrip())
        return tokens.split()


@lru_cache(maxsize=8)  # sacreBLEU's own caches keep every tokenizer that was ever used.
def _load(asian: bool, reference_counts: frozenset[int]) -> TER:
    # `asian_support` does nothing without `normalized`.
    return TER(normalized=asian, asian_support=asian, references=reference_shape(reference_counts))
