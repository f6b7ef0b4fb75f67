"""Counting the statistics of all text metrics and runs in one pass, skipping cached ones."""

import hashlib
import unicodedata
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain

import numpy as np

from mtsig_tui.arrays import Floats
from mtsig_tui.data.model import Texts
from mtsig_tui.metrics.base import TextMetric
from mtsig_tui.metrics.cache import DiskCache, MemoryCache, digest
from mtsig_tui.metrics.ngrams import NgramBlock, Scratch, Vocabulary, block_ranges
from mtsig_tui.metrics.workers import Workers
from mtsig_tui.version import __version__

Cache = MemoryCache | DiskCache
_TEXTS_AT_A_TIME = 4096
_MOST_WORDS = 300_000
_EFFORT_WORTH_A_WORKER = 2_500_000  # About twice what could be counted while a worker starts.
_EFFORT_WORTH_A_FORK = 400_000


def count_texts(
    metrics: Sequence[TextMetric],
    outputs: Sequence[Texts],
    references: Sequence[Texts],
    *,
    lowercase: bool = False,
    caches: Sequence[Cache] = (),
    workers: Workers | None = None,
) -> Generator[int, None, list[Floats]]:
    """Yield how many entries are done, and return each metric's rows, shaped (runs, entries, k).

    An entry without a reference has a row of zeros.
    """
    counted = [np.zeros((len(outputs), len(references), metric.width)) for metric in metrics]
    keys = _keys(metrics, outputs, references) if caches else None
    missing: dict[int, list[int]] = {}  # For each run, the indices of the metrics to count.
    for index, rows in enumerate(counted):
        for run, run_rows in enumerate(rows):
            if not (keys and _recall(caches, keys[index][run], run_rows)):
                missing.setdefault(run, []).append(index)

    # Runs that lack the same metrics are counted together; usually that is all of them.
    batches: dict[tuple[int, ...], list[int]] = {}
    for run, indices in missing.items():
        batches.setdefault(tuple(indices), []).append(run)
    finished_runs = 0
    for lacking, runs in batches.items():
        work = [(metrics[index], counted[index]) for index in lacking]
        with closing(_count(work, runs, outputs, references, lowercase, workers)) as steps:
            for done in steps:
                yield (finished_runs * len(references) + done * len(runs)) // len(missing)
        finished_runs += len(runs)

    if not (keys and missing):
        return counted
    for cache in caches:
        for run, indices in missing.items():
            for index in indices:
                cache.put(keys[index][run], counted[index][run])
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
    """Fill the rows of `runs` in each metric's array, yielding how many entries are done."""
    metrics = [metric for metric, _ in work]
    outputs = [outputs[run] for run in runs]
    blocks = []
    for span in block_ranges(references, outputs):
        with_references = [entry for entry in span if references[entry]]
        if with_references:
            blocks.append(with_references)
    tasks = [_texts_of(block, references, outputs) for block in blocks]
    effort = sum(metric.cost for metric in metrics) * sum(map(len, chain(*outputs)))
    done = len(references) - sum(map(len, blocks))
    with ExitStack() as stack:
        for metric in metrics:
            stack.callback(metric.close)
        workers = workers or stack.enter_context(Workers())
        effort_per_worker = _EFFORT_WORTH_A_WORKER
        if workers.start_at_once:
            effort_per_worker = _EFFORT_WORTH_A_FORK
        workers.start(min(effort // effort_per_worker, len(tasks) - 1))
        steps = stack.enter_context(closing(workers.share(_Counter(metrics, lowercase), tasks)))
        for step in steps:
            if step:
                position, rows_by_metric = step
                entries = blocks[position]
                for (_, counted), rows in zip(work, rows_by_metric, strict=True):
                    counted[np.ix_(runs, entries)] = rows
                done += len(entries)
            yield done


def _texts_of(
    entries: list[int], references: Sequence[Texts], outputs: Sequence[Texts]
) -> tuple[list[Texts], list[list[str]]]:
    """Return the references of `entries`, and each run's outputs for them."""
    outputs_by_run = []
    for run_outputs in outputs:
        chosen = [run_outputs[entry] for entry in entries]
        outputs_by_run.append(chosen)
    return [references[entry] for entry in entries], outputs_by_run


class _Counter:
    """A callable that counts block after block, in any process, and reuses its vocabulary."""

    def __init__(self, metrics: Sequence[TextMetric], lowercase: bool) -> None:
        self._metrics = metrics
        self._lowercase = lowercase
        self._vocabulary = Vocabulary()
        self._scratch = Scratch()

    def __reduce__(self) -> tuple[type["_Counter"], tuple[object, ...]]:
        return _Counter, (self._metrics, self._lowercase)

    def __call__(self, texts: tuple[list[Texts], list[list[str]]]) -> Iterator[list[Floats] | None]:
        """Count one block, given as its references and each run's outputs.

        Yield None while counting, and finally each metric's rows, shaped (runs, entries, k).
        """
        if len(self._vocabulary) > _MOST_WORDS:
            self._vocabulary = Vocabulary()
        block = NgramBlock(*texts, self._lowercase, self._vocabulary, self._scratch)
        found = []
        for metric in self._metrics:
            chunks = []
            for chunk in metric.count(block):
                chunks.append(chunk)
                yield None
            found.append(np.concatenate(chunks)[block.rows])
        yield found


def _recall(caches: Sequence[Cache], key: str, rows: Floats) -> bool:
    """Fill `rows` from the first cache that has `key`, and return whether any cache had it.

    The caches before that one are faster, so they get a copy.
    """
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
    """Return the cache keys, indexed by metric and then by run.

    A key includes the metric's signature, which names its settings and sacreBLEU's version.
    """
    shape = hashlib.sha256(np.array([len(texts) for texts in references]).data).hexdigest()
    test_set = (shape, _fingerprint(list(chain.from_iterable(references))))
    versions = (__version__, unicodedata.unidata_version)
    runs = [_fingerprint(texts) for texts in outputs]
    keys = []
    for metric in metrics:
        name, signature = metric.info.name, str(metric.info.signature)
        keys.append([digest(versions, name, signature, test_set, run) for run in runs])
    return keys


def _fingerprint(texts: Sequence[str]) -> str:
    fingerprint = hashlib.sha256(np.array([len(text) for text in texts]).data)
    for chunk in _chunks(texts):
        fingerprint.update(chunk.encode("utf-8", "surrogatepass"))
    return fingerprint.hexdigest()


def _chunks(texts: Sequence[str]) -> Iterator[str]:
    for start in range(0, len(texts), _TEXTS_AT_A_TIME):
        yield "".join(texts[start : start + _TEXTS_AT_A_TIME])
