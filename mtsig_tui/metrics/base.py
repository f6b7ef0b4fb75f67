"""The base classes of all metrics, and helpers for writing sacreBLEU's signatures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mtsig_tui.arrays import Floats
from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Entries, StoredResults, Texts
from mtsig_tui.data.scores import Direction, ScoreColumn
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Message, Option
from mtsig_tui.metrics.faults import Faults
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.ngrams import NgramBlock
from mtsig_tui.metrics.registry import BUILT_IN
from mtsig_tui.phrases import listed
from mtsig_tui.records import Record, field
from mtsig_tui.warning import Code, ResultWarning

if TYPE_CHECKING:
    from mtsig_tui.metrics.store import ScoreStore


class UnavailableError(InputError):
    """A metric's scores are unavailable, but the comparison can go on without them."""


class Step(NamedTuple):
    """The progress of a metric's slow work."""

    done: int
    total: int
    news: str = ""  # A message to show to the user at once.


class Setup(Record):
    """The runs of one test set and the user's options, from which a metric takes its settings."""

    pairing: Pairing
    script: str | None  # The references' script, if spaces do not split it into words.
    faults: Faults
    lowercase: bool = False
    tokenize: str | None = None
    target_lang: str | None = None
    directions: Mapping[str, Direction] = field(default_factory=dict)
    human: Texts = ()
    as_is: bool = False
    store: "ScoreStore | None" = None
    # Each run's scores on this test set, keyed by the scorer or metric that computed them.
    computed: dict[object, Sequence[ScoreColumn]] = field(default_factory=dict)

    @property
    def references(self) -> Sequence[Texts]:
        return (self.pairing.references or ()) if self.pairing.has_text else ()

    @cached_property
    def reference_counts(self) -> frozenset[int]:
        """The distinct numbers of references that the entries have, not counting 0."""
        return frozenset(map(len, self.references)) - {0}

    def lacking(self, has: Callable[[Entries], object]) -> str:
        """Return the labels of the runs whose entries fail the test `has`, as one phrase."""
        runs = zip(self.pairing.labels, self.pairing.runs, strict=True)
        return listed(label for label, run in runs if not has(run.entries))


class Metric(ABC):
    """A metric that gives each entry a row of statistics, and computes a score from summed rows.

    A row's last value is positive (usually 1) if the entry is scored, and 0 if it is not. An
    instance serves one test set: `prepare` it, and then ask for its `statistics`.
    """

    info: MetricInfo
    width: int  # The length of a row, k.
    reads_outputs = True  # It scores the loaded outputs, so flaws in their text affect it.
    is_slow = False  # The other metrics' results are worth showing while this one computes.
    has_failures = False  # Some entries got no score. The metric itself warns about them.
    has_failed = False  # Scoring failed on too many entries for any verdict.
    mixed_origin = Code.SIGNATURES_DIFFER  # Why runs of different `origins` get no verdict.
    computed: Sequence[ScoreColumn] = ()  # Each run's scores, if it scored entry by entry.
    sampled_ids: frozenset[str] = frozenset()  # The scored entries, if only a sample was scored.
    may_lack_runs = False  # Some systems may have no score, while the others are compared.

    def gaps(self, setup: Setup) -> NDArray[np.bool_]:
        """Return a (runs, entries) mask of where a run lacks a value that the metric needs."""
        return np.zeros((len(setup.pairing.runs), len(setup.pairing)), dtype=bool)

    def recorded_flaws(self, setup: Setup) -> list[str]:
        """Return, for each run, the code of the flaw that was saved with its scores, or "".

        The flaw is the reason why the scores got no verdict when they were computed.
        """
        return [""] * len(setup.pairing.runs)

    def origins(self, setup: Setup) -> list[str]:
        """Return, for each run, the model, prompt or function behind its scores; "" if unknown."""
        return [""] * len(setup.pairing.runs)

    def why_differs(self, setup: Setup, stored: StoredResults) -> str:
        """Return the setting that could make a report's stored score differ from ours, or ""."""
        if setup.lowercase != stored.lowercase and not self.info.is_rate:
            return "only one of the two scores ignores case"
        return ""

    def warnings(self, setup: Setup, totals: Floats) -> Iterable[ResultWarning]:
        """Return the warnings about this metric's scores. `totals` has each run's summed rows."""
        return ()

    def requests(self, setup: Setup) -> set[bytes]:
        """Return a key for each request that `prepare` would send to a server."""
        return set()

    def prepare(self, setup: Setup) -> Generator[Step, None, None]:
        """Do any slow work that `statistics` needs, yielding the progress."""
        yield from ()

    def score(self, sums: Floats) -> Floats:
        """Return the scores of summed rows, (..., k) to (...); NaN where no entry was scored."""
        return np.where(sums[..., -1] > 0, self.formula(sums), np.nan)

    @abstractmethod
    def formula(self, sums: Floats) -> Floats:
        """Return the scores of summed rows, assuming that each sum has a scored entry."""

    @abstractmethod
    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        """Return every entry's row of statistics, shaped (runs, entries, k).

        `counted` holds the rows from a text metric's `count`, or None if nothing was counted.
        """


class BuiltIn(Metric):
    """A metric that is listed in the registry, and that mtsig computes from the text."""

    @classmethod
    @abstractmethod
    def create(cls, name: str, setup: Setup) -> Self:
        """Return the metric called `name`, with settings that suit the runs in `setup`."""

    @classmethod
    def skip_reason(cls, name: str, setup: Setup) -> str:
        """Return the reason why the metric cannot score the runs, or "" if it can."""
        if setup.pairing.has_text:
            return ""
        if missing := setup.lacking(lambda entries: entries.outputs):
            return f"no output text in {missing}"
        return Message("no references; name them with ", Option("ref"))


class TextMetric(BuiltIn):
    """A metric whose rows come from comparing outputs with references, and are worth caching."""

    arguments: tuple[object, ...] = ()  # For `__init__`, so that a worker can rebuild the metric.
    cost = 1  # The rough time to count one character, relative to the other metrics.

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), self.arguments

    @abstractmethod
    def count(self, block: NgramBlock) -> Iterator[Floats]:
        """Yield arrays with a row for each of the block's outputs, in order.

        A slow metric yields a few rows at a time, so that it can be cancelled.
        """

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        assert counted is not None
        return counted

    def close(self) -> None:
        """Free the memory that counting used."""


def implementation_of(name: str) -> type[BuiltIn]:
    module, _, class_name = BUILT_IN[name].partition(".")
    implementation: type[BuiltIn] = getattr(import_module(f"{__package__}.{module}"), class_name)
    return implementation


@cache
def sacrebleu_version() -> str:
    """Return sacreBLEU's version, from the name of its dist-info folder if possible.

    Importing sacreBLEU or importlib.metadata would take a tenth of the time of comparing two runs.
    """
    origin = Path(getattr(find_spec("sacrebleu"), "origin", ""))
    match list(origin.parent.parent.glob("sacrebleu-*.dist-info")):
        case [folder]:
            return folder.stem.partition("-")[2]
    return str(import_module("sacrebleu").__version__)


def signature_of(counts: frozenset[int], lowercase: bool, settings: str) -> str:
    """Return a signature in sacreBLEU's format. `counts` is the entries' numbers of references."""
    references = "var" if len(counts) > 1 else max(counts, default=1)
    case = "lc" if lowercase else "mixed"
    return f"nrefs:{references}|case:{case}|{settings}|version:{sacrebleu_version()}"


def reference_shape(counts: frozenset[int]) -> list[list[str]]:
    """Return dummy references that make sacreBLEU write the right `nrefs` in its signatures."""
    if len(counts) > 1:
        return [["a", "a"], ["a", None]]  # type: ignore[list-item]  # None: no reference.
    return [["a"]] * max(counts, default=1)
