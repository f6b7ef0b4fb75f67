"""Clipped n-gram matches for a whole block at once.

Each distinct n-gram in a segment's references is named by one of the positions where it starts
(from 1; 0 means "in no reference"). An n-gram is its first n−1 tokens and one more, so
(name of the prefix, next token) is an exact key for it, and one lookup an order extends every
n-gram of every output. Counting names then gives the matches. Nothing is hashed, so no two
n-grams can be confused.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Ints
from mtsig_tui.metrics.blocks import Block
from mtsig_tui.metrics.tokens import END, Tokens

_LARGEST_TABLE = 2**23


@dataclass(frozen=True)
class Matches:
    """For each output of a block."""

    matched: Ints  # (outputs, references, orders)
    output_lengths: Ints  # (outputs,)
    reference_lengths: Ints  # (outputs, references)


def count_matches(block: Block, tokens: Tokens, orders: int, *, pool_references: bool) -> Matches:
    """Clip by each reference in turn or, with `pool_references`, by the most that any has."""
    ends = np.flatnonzero(tokens == END) + 1
    spans = np.diff(ends, prepend=0)
    n_positions = int(ends[block.first_output - 1])  # In the references.
    reference_segment, reference_number = np.divmod(
        np.arange(block.first_output), block.n_references
    )
    segment_starts = (ends - spans)[: block.first_output : block.n_references]

    # Each reference and each slot of outputs counts its names in a row of its own.
    rows = np.concatenate([reference_number, block.n_references + block.slot])
    n_rows, row_size = int(rows.max()) + 1, n_positions + 1
    row_offsets = np.repeat(rows * row_size, spans)

    symbols, n_symbols = _symbols(tokens, n_positions, padding=orders)
    # The empty prefix is named by its segment, which keeps all that follows within segments.
    names = np.repeat(np.concatenate([reference_segment, block.segment]) + 1, spans)
    n_keys = row_size * n_symbols
    fits = n_keys <= _LARGEST_TABLE and row_size <= np.iinfo(np.uint16).max
    rename = partial(_rename_by_table, block.scratch.zeros(n_keys)) if fits else _rename_by_search
    # Either way, the keys of one segment lie close together, within the processor's cache.
    name_step, symbol_step = (1, row_size) if fits else (n_symbols, 1)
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
    return Matches(
        matched=np.stack(matched, axis=-1),
        output_lengths=lengths[block.first_output :],
        reference_lengths=lengths[: block.first_output].reshape(-1, block.n_references)[
            block.segment
        ],
    )


def ngram_totals(lengths: Ints, orders: int) -> Ints:
    """How many n-grams texts of these lengths have, along a new last axis."""
    totals: Ints = np.maximum(lengths[..., None] - np.arange(orders), 0)
    return totals


def _symbols(tokens: Tokens, n_positions: int, padding: int) -> tuple[Ints, int]:
    """Renumber the references' tokens from 1. END, and tokens that they lack, become 0."""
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
    """Gives each key 1 + one of the `known` positions that has the same key, or else 0."""
    filled = keys[known]
    table[filled] = known + 1
    names = table.take(keys).astype(np.intp)
    table[filled] = 0
    return names


def _rename_by_search(keys: Ints, known: Ints) -> Ints:
    """The same, where a large alphabet would make the table huge."""
    distinct, first = np.unique(keys[known], return_index=True)
    places = np.searchsorted(distinct, keys)
    found = np.append(distinct, -1).take(places) == keys
    names: Ints = np.append(known[first] + 1, 0).take(places) * found
    return names
