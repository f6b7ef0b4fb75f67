"""Counting clipped n-gram matches for a whole block of segments at once.

Each distinct n-gram in a segment's references is named by one of the positions where it starts
(from 1; 0 means "in no reference"). An n-gram is its first n−1 tokens and one more, so
(name of the prefix, next token) is an exact key for it, and one lookup for each order extends
every n-gram of every output. Counting names then gives the matches. Nothing is hashed, so no two
n-grams can be confused.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, chain, count, islice

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Ints
from mtsig_tui.data.model import Texts
from mtsig_tui.records import Record

Tokens = NDArray[np.uint32]  # Texts end to end, each closed by END.
END = 0


def characters(texts: Iterable[Sequence[str]]) -> Tokens:
    """Return the characters of texts as tokens. Each text is given as a list of its words."""
    joined = " ".join([*map("".join, texts), ""])
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    # Words hold no spaces, so this turns exactly the closing ones into END.
    tokens: Tokens = points ^ np.uint32(ord(" "))
    return tokens


class Vocabulary(defaultdict[str, int]):
    """A mapping that numbers words from 1, in the order in which they are first looked up."""

    def __init__(self) -> None:
        super().__init__(count(END + 1).__next__)

    def newer_than(self, number: int) -> list[str]:
        """Return the words whose numbers are above `number`, in order."""
        return list(islice(reversed(self), len(self) - number))[::-1]

    def encode(self, texts: Iterable[Sequence[str]]) -> Tokens:
        numbers: list[int] = []
        for words in texts:
            numbers += map(self.__getitem__, words)
            numbers.append(END)
        return np.frombuffer(array("I", numbers), dtype=np.uint32)


class Lexicon:
    """A table from a vocabulary's words to a metric's tokens, which tokenises each word once."""

    def __init__(self, tokenize: Callable[[str], Sequence[str]]) -> None:
        self._tokenize = tokenize
        self.clear()

    def clear(self) -> None:
        self._start_afresh(Vocabulary())

    def translate(self, words: Tokens, vocabulary: Vocabulary) -> Tokens:
        if vocabulary is not self._vocabulary:
            self._start_afresh(vocabulary)
        spellings = list(map(self._tokenize, vocabulary.newer_than(len(self._bounds) - 2)))
        self._spellings.extend(map(self._tokens.__getitem__, chain.from_iterable(spellings)))
        self._bounds.extend(accumulate(map(len, spellings), initial=self._bounds.pop()))
        bounds = np.frombuffer(self._bounds, dtype=np.int64)
        starts = bounds.take(words)
        sizes = bounds[1:].take(words) - starts
        places = np.repeat(starts + sizes - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        tokens: Tokens = np.frombuffer(self._spellings, dtype=np.uint32).take(places)
        return tokens

    def _start_afresh(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._tokens = Vocabulary()
        # Word i is the tokens `_spellings[_bounds[i] : _bounds[i + 1]]`.
        self._spellings = array("I", [END])
        self._bounds = array("q", [0, 1])


_LARGEST_TABLE = 2**23


class Matches(Record):
    """The n-gram matches and the lengths in tokens, for each output of a block."""

    matched: Ints  # (outputs, references, orders)
    output_lengths: Ints  # (outputs,)
    reference_lengths: Ints  # (outputs, references)


_REFERENCE_CHARACTERS = 12_000
_OUTPUT_CHARACTERS = 120_000


class Scratch:
    """A reusable array of zeros. Whoever writes to it must restore the zeros afterwards."""

    def __init__(self) -> None:
        self._zeros = np.zeros(0, dtype=np.uint16)

    def zeros(self, size: int) -> NDArray[np.uint16]:
        if size > len(self._zeros):
            self._zeros = np.zeros(1 << (size - 1).bit_length(), dtype=np.uint16)
        return self._zeros


class NgramBlock:
    """Some segments with their references, and every distinct output that any run gave for them.

    `texts` lists the references and then the outputs. Each segment has `n_references` references
    there, padded with "". Output i is distinct output number `slot[i]` of segment `segment[i]`.
    """

    def __init__(
        self,
        references: Sequence[Texts],
        outputs: Sequence[Sequence[str]],
        lowercase: bool,
        vocabulary: Vocabulary,
        scratch: Scratch,
    ) -> None:
        self._vocabulary = vocabulary
        self.scratch = scratch
        self.references = references
        self.n_references = max(map(len, references))
        self.outputs: list[str] = []
        rows = []
        sizes = []
        for candidates in zip(*outputs, strict=True):
            first = len(self.outputs)
            row_of = {text: first + slot for slot, text in enumerate(dict.fromkeys(candidates))}
            self.outputs += row_of
            rows.append([row_of[text] for text in candidates])
            sizes.append(len(row_of))
        self.rows = np.array(rows).T  # (runs, segments): where each run's output is in `outputs`
        self.segment = np.repeat(np.arange(len(references)), sizes)
        self.slot = np.arange(len(self.outputs)) - (np.cumsum(sizes) - sizes)[self.segment]
        counts = np.array([len(given) for given in references])
        self.has_reference = np.arange(self.n_references) < counts[self.segment, None]

        padding = ("",) * self.n_references
        texts = [text for given in references for text in (given + padding)[: self.n_references]]
        self.first_output = len(texts)
        texts += self.outputs
        self.texts = [text.lower() for text in texts] if lowercase else texts

    @cached_property
    def words(self) -> list[list[str]]:
        """Each of `texts` split at white space, once for all metrics."""
        return [text.split() for text in self.texts]

    def tokens(self, lexicon: Lexicon) -> Tokens:
        return lexicon.translate(self._word_numbers, self._vocabulary)

    @cached_property
    def _word_numbers(self) -> Tokens:
        return self._vocabulary.encode(self.words)


def block_ranges(references: Sequence[Texts], outputs: Sequence[Sequence[str]]) -> Iterator[range]:
    """Split the entries into consecutive ranges, each small enough to count as one block."""
    reference_sizes = [sum(map(len, texts)) + 1 for texts in references]
    # Each output is counted in a row as long as its references, so it costs at least their size.
    output_sizes = sum(np.maximum(list(map(len, texts)), reference_sizes) for texts in outputs)
    shares = np.maximum(
        np.divide(reference_sizes, _REFERENCE_CHARACTERS), output_sizes / _OUTPUT_CHARACTERS
    )
    numbers = np.cumsum(shares).astype(int)
    starts = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist()]
    return map(range, starts, [*starts[1:], len(references)])


def count_matches(
    block: NgramBlock, tokens: Tokens, orders: int, *, pool_references: bool
) -> Matches:
    """Return the clipped n-gram matches of each of the block's outputs, for n = 1 to `orders`.

    Matches are clipped by each reference separately. With `pool_references`, they are clipped once,
    by the highest count in any reference.
    """
    ends = np.flatnonzero(tokens == END) + 1
    spans = np.diff(ends, prepend=0)
    n_positions = int(ends[block.first_output - 1])  # The references' tokens, with their ENDs.
    reference_segment, reference_number = np.divmod(
        np.arange(block.first_output), block.n_references
    )
    segment_starts = (ends - spans)[: block.first_output : block.n_references]

    # Each reference and each slot of outputs counts its names in a row of its own.
    rows = np.concatenate([reference_number, block.n_references + block.slot])
    n_rows = int(rows.max()) + 1
    row_size = n_positions + 1
    row_offsets = np.repeat(rows * row_size, spans)

    symbols, n_symbols = _symbols(tokens, n_positions, padding=orders)
    # The empty prefix is named by its segment, which keeps all that follows within segments.
    names = np.repeat(np.concatenate([reference_segment, block.segment]) + 1, spans)
    n_keys = row_size * n_symbols
    fits_table = n_keys <= _LARGEST_TABLE and row_size <= np.iinfo(np.uint16).max
    # With either pair of steps, one segment's keys lie close together, in the processor's cache.
    rename: Callable[[Ints, Ints], Ints]
    if fits_table:
        rename = partial(_rename_by_table, block.scratch.zeros(n_keys))
        name_step, symbol_step = 1, row_size
    else:
        rename = _rename_by_search
        name_step, symbol_step = n_symbols, 1
    symbols *= symbol_step
    matched = []
    for order in range(orders):
        following = symbols[order : order + len(tokens)]
        known = np.flatnonzero((names[:n_positions] > 0) & (following[:n_positions] > 0))
        names = rename(names * name_step + following, known)
        counts = np.bincount(names + row_offsets, minlength=n_rows * row_size)
        counts = counts.reshape(n_rows, row_size)[:, 1:]
        allowed, used = counts[: block.n_references], counts[block.n_references :]
        if pool_references:
            allowed = allowed.max(axis=0, keepdims=True)
        by_segment = np.add.reduceat(np.minimum(used[:, None], allowed), segment_starts, axis=2)
        matched.append(by_segment[block.slot, :, block.segment])

    lengths = spans - 1
    reference_lengths = lengths[: block.first_output].reshape(-1, block.n_references)
    return Matches(
        matched=np.stack(matched, axis=-1),
        output_lengths=lengths[block.first_output :],
        reference_lengths=reference_lengths[block.segment],
    )


def ngram_totals(lengths: Ints, orders: int) -> Ints:
    """Return how many n-grams of each order texts of these lengths have, along a new last axis."""
    totals: Ints = np.maximum(lengths[..., None] - np.arange(orders), 0)
    return totals


def _symbols(tokens: Tokens, n_positions: int, padding: int) -> tuple[Ints, int]:
    """Return the tokens renumbered from 1, and the number of symbols including 0.

    END and any token that no reference has become 0, and `padding` zeros are appended.
    """
    in_references = np.zeros(int(tokens.max()) + 1, dtype=bool)
    in_references[tokens[:n_positions]] = True
    in_references[END] = False
    alphabet = np.flatnonzero(in_references)
    numbers = np.zeros(len(in_references), dtype=np.uint32)
    numbers[alphabet] = np.arange(1, len(alphabet) + 1)
    symbols = np.zeros(len(tokens) + padding, dtype=np.intp)
    symbols[: len(tokens)] = numbers.take(tokens)
    return symbols, len(alphabet) + 1


def _rename_by_table(table: NDArray[np.uint16], keys: Ints, known: Ints) -> Ints:
    """Return, for each key, 1 + a `known` position that has the same key, or 0 if none has."""
    filled = keys[known]
    table[filled] = known + 1
    names = table.take(keys).astype(np.intp)
    table[filled] = 0
    return names


def _rename_by_search(keys: Ints, known: Ints) -> Ints:
    """Name the keys as `_rename_by_table` does, but by binary search, to avoid a huge table."""
    distinct, first = np.unique(keys[known], return_index=True)
    places = np.searchsorted(distinct, keys)
    found = np.append(distinct, -1).take(places) == keys
    names: Ints = np.append(known[first] + 1, 0).take(places) * found
    return names
