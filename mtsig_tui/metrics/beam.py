"""The edit distance that TER uses, which keeps to a beam around the table's diagonal.

Between two matches inside the beam there is always a cheapest path that stays inside it. So the
beam changes nothing but which words may match, and Myers' bit-parallel algorithm (J. ACM, 1999)
gives its values exactly, a whole row at a time. Texts are strings with one character for each word.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

_WIDTH = 25

# Bit j − 1 of each number is about column j. A cell is: one more than its left neighbour; one less
# than that; equal to its diagonal neighbour; one more than the cell above.
Row = tuple[int, int, int, int]


class Alignment(NamedTuple):
    after: list[int]  # For 0, 1, … words of the reference, the output's words that go with them.
    output_errors: int  # A bit for each word.
    reference_errors: int


class Beam:
    """For one reference, and any output of one length."""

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

    def table(self, output: str, known: Sequence[Row] = ()) -> list[Row]:
        """`known` are the first rows of an output that starts alike."""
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
    def distance(rows: Sequence[Row]) -> int:
        rises, falls, _, _ = rows[-1]
        return len(rows) - 1 + rises.bit_count() - falls.bit_count()

    def align(self, output: str, rows: Sequence[Row]) -> Alignment:
        """Of equal steps, Tercom prefers a diagonal one, and then to drop a word of the output."""
        reference, starts, stops = self._reference, self._starts, self._stops
        row, column = len(output), len(reference)
        after, output_errors, reference_errors = [0] * (column + 1), 0, 0
        while row and column:
            _, _, level, grows = rows[row]
            bit, is_match = 1 << (column - 1), output[row - 1] == reference[column - 1]
            if starts[row - 1] < column <= stops[row - 1] and (is_match or not level & bit):
                after[column] = row
                row, column = row - 1, column - 1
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
