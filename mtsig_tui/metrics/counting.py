"""Counting every text metric for every run in one pass, skipping what a cache already holds."""

import hashlib
import unicodedata
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats
from mtsig_tui.data.model import Texts
from mtsig_tui.metrics.base import TextMetric
from mtsig_tui.metrics.cache import DiskCache, MemoryCache, digest
from mtsig_tui.metrics.ngrams import Lexicon, Tokens, Vocabulary
from mtsig_tui.metrics.workers import Workers
from mtsig_tui.version import __version__

_REFERENCE_CHARACTERS = 12_000
_OUTPUT_CHARACTERS = 120_000


class Scratch:
    """Zeros that block after block can use, since whoever changes them puts them back."""

    def __init__(self) -> None:
        self._zeros = np.zeros(0, dtype=np.uint16)

    def zeros(self, size: int) -> NDArray[np.uint16]:
        if size > len(self._zeros):
            self._zeros = np.zeros(1 << (size - 1).bit_length(), dtype=np.uint16)
        return self._zeros


class Block:
    """Some segments with their references, and every distinct output that any run gave for them.

    `texts` lists the references, `n_references` a segment with "" for an absent one, and then
    the outputs. Output i is distinct output number `slot[i]` of segment `segment[i]`.
    """

    def __init__(
        self,
        references: Sequence[Texts],
        outputs: Sequence[Sequence[str]],
        lowercase: bool,
        vocabulary: Vocabulary,
        scratch: Scratch,
    ) -> None:
        self._vocabulary, self.scratch = vocabulary, scratch
        self.references = references
        self.n_references = max(map(len, references))
        self.outputs: list[str] = []
        rows, sizes = [], []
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
    reference_sizes = [sum(map(len, texts)) + 1 for texts in references]
    # Counting lays each run over the references, so a short output costs as much as those.
    output_sizes = sum(np.maximum(list(map(len, texts)), reference_sizes) for texts in outputs)
    shares = np.maximum(
        np.divide(reference_sizes, _REFERENCE_CHARACTERS), output_sizes / _OUTPUT_CHARACTERS
    )
    numbers = np.cumsum(shares).astype(int)
    starts = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist()]
    return map(range, starts, [*starts[1:], len(references)])


Cache = MemoryCache | DiskCache
_TEXTS_AT_A_TIME = 4096
_MOST_WORDS = 300_000
_EFFORT_WORTH_A_WORKER = 2_500_000  # About twice what could be done while it starts.


def count_texts(
    metrics: Sequence[TextMetric],
    outputs: Sequence[Texts],
    references: Sequence[Texts],
    *,
    lowercase: bool = False,
    caches: Sequence[Cache] = (),
    workers: Workers | None = None,
) -> Generator[int, None, list[Floats]]:
    """Yields how many entries are done; returns each metric's rows, (runs, entries, k).

    An entry without a reference has a row of zeros.
    """
    counted = [np.zeros((len(outputs), len(references), metric.width)) for metric in metrics]
    keys = _keys(metrics, outputs, references) if caches else None
    missing: dict[int, list[int]] = {}
    for number, rows in enumerate(counted):
        for run, run_rows in enumerate(rows):
            if not (keys and _recall(caches, keys[number][run], run_rows)):
                missing.setdefault(run, []).append(number)

    # Runs that lack the same metrics are counted together; usually that is all of them.
    batches: dict[tuple[int, ...], list[int]] = {}
    for run, numbers in missing.items():
        batches.setdefault(tuple(numbers), []).append(run)
    finished_runs = 0
    for lacking, runs in batches.items():
        work = [(metrics[number], counted[number]) for number in lacking]
        with closing(_count(work, runs, outputs, references, lowercase, workers)) as steps:
            for done in steps:
                yield (finished_runs * len(references) + done * len(runs)) // len(missing)
        finished_runs += len(runs)

    for cache in caches if keys and missing else ():
        assert keys
        for run, numbers in missing.items():
            for number in numbers:
                cache.put(keys[number][run], counted[number][run])
        if isinstance(cache, DiskCache):
            cache.trim()
    return counted


def _count(
    work: Sequence[tuple[TextMetric, Floats]],
    runs: list[int],
    outputs: Sequence[Texts],
    references: Sequence[Texts],
    lowercase: bool,
    workers: Workers | None,
) -> Generator[int, None, None]:
    metrics, outputs = [metric for metric, _ in work], [outputs[run] for run in runs]
    spans = ([e for e in span if references[e]] for span in block_ranges(references, outputs))
    blocks = list(filter(None, spans))
    tasks = [
        (
            [references[entry] for entry in block],
            [[run[entry] for entry in block] for run in outputs],
        )
        for block in blocks
    ]
    effort = sum(metric.cost for metric in metrics) * sum(map(len, chain(*outputs)))
    done = len(references) - sum(map(len, blocks))
    with ExitStack() as stack:
        for metric in metrics:
            stack.callback(metric.close)
        workers = workers or stack.enter_context(Workers())
        workers.start(min(effort // _EFFORT_WORTH_A_WORKER, len(tasks) - 1))
        steps = stack.enter_context(closing(workers.share(_Counter(metrics, lowercase), tasks)))
        for step in steps:
            if step:
                entries = blocks[step[0]]
                for (_, counted), rows in zip(work, step[1], strict=True):
                    counted[np.ix_(runs, entries)] = rows
                done += len(entries)
            yield done


class _Counter:
    """Counts block after block, in whichever process, and keeps the words that it has met."""

    def __init__(self, metrics: Sequence[TextMetric], lowercase: bool) -> None:
        self._metrics, self._lowercase = metrics, lowercase
        self._vocabulary, self._scratch = Vocabulary(), Scratch()

    def __reduce__(self) -> tuple[type["_Counter"], tuple[object, ...]]:
        return _Counter, (self._metrics, self._lowercase)

    def __call__(self, texts: tuple[list[Texts], list[list[str]]]) -> Iterator[list[Floats] | None]:
        """From references and each run's outputs, each metric's rows, (runs, entries, k)."""
        if len(self._vocabulary) > _MOST_WORDS:
            self._vocabulary = Vocabulary()
        block, found = Block(*texts, self._lowercase, self._vocabulary, self._scratch), []
        for metric in self._metrics:
            chunks = []
            for chunk in metric.count(block):
                chunks.append(chunk)
                yield None
            found.append(np.concatenate(chunks)[block.rows])
        yield found


def _recall(caches: Sequence[Cache], key: str, rows: Floats) -> bool:
    for position, cache in enumerate(caches):
        found = cache.get(key)
        if found is not None and found.size == rows.size:
            rows[:] = found.reshape(rows.shape)
            for faster in caches[:position]:
                faster.put(key, rows)
            return True
    return False


def _keys(
    metrics: Sequence[TextMetric], outputs: Sequence[Texts], references: Sequence[Texts]
) -> list[list[str]]:
    """By metric and run. A signature names the metric's settings and sacreBLEU's version."""
    shape = hashlib.sha256(np.array([len(texts) for texts in references]).data).hexdigest()
    test_set = (shape, _fingerprint(list(chain.from_iterable(references))))
    versions = (__version__, unicodedata.unidata_version)
    runs = [_fingerprint(texts) for texts in outputs]
    return [
        [digest(versions, metric.info.name, metric.info.signature, test_set, run) for run in runs]
        for metric in metrics
    ]


def _fingerprint(texts: Sequence[str]) -> str:
    fingerprint = hashlib.sha256(np.array([len(text) for text in texts]).data)
    for chunk in _chunks(texts):
        fingerprint.update(chunk.encode("utf-8", "surrogatepass"))
    return fingerprint.hexdigest()


def _chunks(texts: Sequence[str]) -> Iterator[str]:
    for start in range(0, len(texts), _TEXTS_AT_A_TIME):
        yield "".join(texts[start : start + _TEXTS_AT_A_TIME])
