"""Cuts whole documents, or a stream of transcribed speech, into the references' segments."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

from rapidfuzz.distance import Levenshtein

from mtsig_tui.data.model import Entries, Texts, is_blank
from mtsig_tui.data.values import line_numbers
from mtsig_tui.errors import InputError
from mtsig_tui.phrases import counted, listed

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WORD = re.compile(r"\S+")
# A token in a script without spaces: one character, or a whole word of another script.
_CHARACTER = re.compile(rf"[^\W{_UNSPACED}]+|\S")
_MARKS = "\"'.,;:!?()[]«»„“”‘’¿¡…–—-"
_SENTENCE_END = re.compile("[.!?…。！？।][\"'»“”’)）」』]*\\s*$")
_CLOSING_MARKS = "”’」』）。！？…!?"
_WINDOW = 2**16  # In tokens. A test set of WMT's size is aligned in one piece.
_REACH = 30  # How many tokens a cut may move from where the whole alignment puts it.
_EDITS_FOR_A_SENTENCE_END = 3


def resegmented(outputs: Entries, test_set: Entries) -> Texts:
    """Return the outputs cut into one text for each entry. No word is lost, changed or moved."""
    references = test_set.first_references
    has_unspaced_script = re.compile(f"[{_UNSPACED}]").search
    n_unspaced = sum(1 for reference in references if has_unspaced_script(reference))
    token = _CHARACTER if 2 * n_unspaced > len(references) else _WORD
    pieces = [""] * len(test_set)
    for stream, entries in _streams(outputs, test_set):
        cut_texts = _Cutter(stream, [references[entry] for entry in entries], token).pieces()
        for entry, piece in zip(entries, cut_texts, strict=True):
            pieces[entry] = piece
    return tuple(pieces)


def _streams(outputs: Entries, test_set: Entries) -> list[tuple[str, Sequence[int]]]:
    """Return each text that is to be cut, with the positions of the entries that it covers."""
    lines = list(outputs.outputs or ())
    members = defaultdict(list)
    for entry, document in enumerate(test_set.documents or ()):
        members[document].append(entry)
    columns = [*outputs.fields.values()]
    if outputs.ids != line_numbers(len(outputs)):
        columns.append(outputs.ids)

    def holds_document_names(column: Texts) -> bool:
        return 2 * sum(cell in members for cell in column) > len(column)

    names = outputs.documents or next(filter(holds_document_names, columns), None)
    if members and names:
        return _by_name(lines, names, members)
    while len(lines) > max(len(members), 1) and is_blank(lines[-1]):
        lines.pop()
    if len(lines) == len(members):
        return list(zip(lines, members.values(), strict=True))
    if 1 < len(lines) < len(members):
        raise InputError(
            f"the file has {counted(len(lines), 'line')}, but the test set has "
            f"{counted(len(members), 'document')}. Put each document on one line, and leave a "
            "blank line for a missing document"
        )
    return [(" ".join(lines), range(len(test_set)))]


def _by_name(
    lines: Sequence[str], names: Texts, members: dict[str, list[int]]
) -> list[tuple[str, Sequence[int]]]:
    texts = defaultdict(list)
    for name, line in zip(names, lines, strict=True):
        texts[name].append(line)
    if unknown := listed(name for name in texts if name not in members):
        raise InputError(
            f"the outputs name the document {unknown}, which the test set does not have. Check "
            "the documents' ids"
        )
    if lacking := listed(name for name in members if name not in texts):
        raise InputError(
            f"the outputs lack the document {lacking}. To score that document as untranslated, "
            "add a blank row for it"
        )
    return [(" ".join(texts[name]), entries) for name, entries in members.items()]


class _Cutter:
    """A cutter of one stream of text into a piece for each reference.

    A cut is represented by the number of the stream's tokens that come before it.
    """

    def __init__(self, stream: str, references: Sequence[str], token: re.Pattern[str]) -> None:
        self._stream = stream
        self._references = references
        self._numbers: dict[str, int] = {}
        self._starts = [found.start() for found in token.finditer(stream)] + [len(stream)]
        self._tokens = self._encoded(token.findall(stream))
        self._reference_tokens = [
            self._encoded(token.findall(reference)) for reference in references
        ]

    def pieces(self) -> list[str]:
        cuts = self._aligned()
        for entry in range(1, len(self._references)):
            cuts[entry] = self._best_cut(entry, *cuts[entry - 1 : entry + 2])
        texts = (self._stream[self._starts[a] : self._starts[b]] for a, b in pairwise(cuts))
        return [text.replace("\n", " ").strip() for text in texts]

    def _encoded(self, tokens: Sequence[str]) -> list[int]:
        keys = (token.strip(_MARKS).casefold() or token for token in tokens)
        return [self._numbers.setdefault(key, len(self._numbers)) for key in keys]

    def _aligned(self) -> list[int]:
        """Return the cuts with the least total edit distance, including the stream's two ends."""
        everything = list(chain.from_iterable(self._reference_tokens))
        stream_positions = _places_in(self._tokens, everything)
        ends = list(accumulate(map(len, self._reference_tokens)))
        cuts = [stream_positions[end] if end < ends[-1] else len(self._tokens) for end in ends]
        return [0, *cuts]

    def _best_cut(self, entry: int, start: int, aligned: int, end: int) -> int:
        """Return the best cut before `entry`, near `aligned` and between `start` and `end`.

        Many cuts have about the same edit distance, so one at the end of a sentence is preferred.
        """
        before, after = self._reference_tokens[entry - 1 : entry + 1]
        if not (before and after):  # A blank reference gets no words.
            return end if before else start
        ends_a_sentence = _SENTENCE_END.search(self._references[entry - 1])

        def cost(cut: int) -> float:
            edits: float = Levenshtein.distance(before, self._tokens[start:cut])
            edits += Levenshtein.distance(after, self._tokens[cut:end])
            if not self._ends_a_sentence(cut):
                edits += _EDITS_FOR_A_SENTENCE_END if ends_a_sentence else 0.9
            return edits + self._cost_of_joined_text(cut)

        nearby = range(max(start, aligned - _REACH), min(end, aligned + _REACH) + 1)
        return min(sorted(nearby, key=lambda cut: abs(cut - aligned)), key=cost)

    def _ends_a_sentence(self, cut: int) -> bool:
        if cut in (0, len(self._tokens)):
            return True
        offset = self._starts[cut]
        is_an_end = _SENTENCE_END.search(self._stream, max(0, offset - 6), offset)
        return bool(is_an_end) and self._stream[offset] not in _CLOSING_MARKS

    def _cost_of_joined_text(self, cut: int) -> float:
        """Return the cost of a cut: 0 at a space, infinite before a combining mark, or else 1."""
        offset = self._starts[cut]
        if cut in (0, len(self._tokens)) or self._stream[offset - 1].isspace():
            return 0
        return math.inf if unicodedata.category(self._stream[offset])[0] == "M" else 1


def _places_in(stream: Sequence[int], references: Sequence[int]) -> list[int]:
    """Return the position in `stream` that is aligned with each position in `references`.

    Aligning takes quadratic time, so a very long text is aligned a window at a time.
    """
    stream_positions = [0]
    while len(stream_positions) <= len(references):
        done = len(stream_positions) - 1
        left = len(references) - done
        start = stream_positions[-1]
        is_last = left <= _WINDOW
        size = left if is_last else _WINDOW // 2
        stop = start + math.ceil((len(stream) - start) * size / left)
        window = []
        for step in Levenshtein.opcodes(references[done : done + size], stream[start:stop]):
            strides = range(1, step.src_end - step.src_start + 1)
            window += [start + min(step.dest_start + stride, step.dest_end) for stride in strides]
        # The two windows do not end at the same word, which spoils the alignment near their ends.
        stream_positions += window if is_last else window[: size * 3 // 4]
    return stream_positions
