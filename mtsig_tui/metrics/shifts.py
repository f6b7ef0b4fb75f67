"""TER's greedy search for shifts (Snover et al., 2006), with Tercom's limits and tie-breaks."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from rapidfuzz.distance.Levenshtein import distance as unrestricted_distance

from mtsig_tui.metrics.beam import Alignment, Beam, Row

_LONGEST_PHRASE, _FARTHEST, _MOST_CANDIDATES = 10, 50, 1000
_SLOW_LENGTH = 200

_T = TypeVar("_T")
Shift = tuple[int, int, int]  # The phrase's start and length, and where it goes.


def count_edits(
    output_words: Sequence[str], reference_words: Sequence[str], pause: _T
) -> Generator[_T, None, int]:
    """On a long segment it yields `pause` now and then, so that it can be cancelled."""
    if not (output_words and reference_words):
        return len(output_words) + len(reference_words)
    letters = {word: chr(number) for number, word in enumerate(set(reference_words), start=1)}
    reference = "".join(map(letters.__getitem__, reference_words))
    output = "".join([letters.get(word, "\0") for word in output_words])
    places = defaultdict(list)
    for place, word in enumerate(reference):
        places[word].append(place)

    beam, n_shifts, budget = Beam(reference, len(output)), 0, _MOST_CANDIDATES
    rows = beam.table(output)
    while True:
        candidates = _candidates(output, reference, places, beam.align(output, rows))
        shifts = list(islice(candidates, budget))
        budget -= len(shifts)
        # A round that uses up the budget does not count.
        steps = _best(output, reference, set(shifts if budget else ()), beam, rows, pause)
        found = yield from steps
        if found is None:
            return n_shifts + beam.distance(rows)
        output, rows = found
        n_shifts += 1


def _candidates(
    output: str, reference: str, places: Mapping[str, list[int]], alignment: Alignment
) -> Iterator[Shift]:
    """Phrases that are wrong where they stand, and match a place that is wrong too."""
    after, output_errors, reference_errors = alignment
    for start, word in enumerate(output):
        if word not in places or not (errors := output_errors >> start & 2**_LONGEST_PHRASE - 1):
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
    output: str, reference: str, shifts: set[Shift], beam: Beam, rows: list[Row], pause: _T
) -> Generator[_T, None, tuple[str, list[Row]] | None]:
    """The output after the best shift, if any helps, and its table."""
    before, hopes, is_slow = beam.distance(rows), [], len(output) > _SLOW_LENGTH
    for start, length, target in shifts:
        shifted = _shifted(output, start, length, target)
        # The beam can only lengthen a distance, so most shifts never need its table.
        if (least := unrestricted_distance(shifted, reference)) < before:
            hopes.append((least, -length, start, target))
        if is_slow:
            yield pause
    found, rank = None, (before, -_LONGEST_PHRASE - 1, 0, 0)
    for hope in sorted(hopes):
        if hope > rank:
            break
        if is_slow:
            yield pause
        _, negated_length, start, target = hope
        shifted = _shifted(output, start, -negated_length, target)
        table = beam.table(shifted, rows[: min(start, target) + 1])
        if (actual := (beam.distance(table), negated_length, start, target)) < rank:
            found, rank = (shifted, table), actual
    return found


def _shifted(output: str, start: int, length: int, target: int) -> str:
    stop = start + length
    rest = output[:start] + output[stop:]
    place = target - length if target > stop else target
    return rest[:place] + output[start:stop] + rest[place:]
