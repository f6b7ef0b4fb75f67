"""What every metric provides."""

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
    """A metric's scores cannot be had, but the comparison can go on without them."""


class Step(NamedTuple):
    """How far a metric's slow work has come."""

    done: int
    total: int
    news: str = ""  # To be told to the user at once.


class Setup(Record):
    """What a metric may adapt itself to: the runs, and the user's choices."""

    pairing: Pairing
    script: str | None  # The references', if it is one that spaces do not split into words.
    faults: Faults
    lowercase: bool = False
    tokenize: str | None = None
    target_lang: str | None = None
    directions: Mapping[str, Direction] = field(default_factory=dict)
    human: Texts = ()
    as_is: bool = False
    store: "ScoreStore | None" = None
    # By scorer, each run's scores on this test set, once they have been computed.
    computed: dict[object, Sequence[ScoreColumn]] = field(default_factory=dict)

    @property
    def references(self) -> Sequence[Texts]:
        return (self.pairing.references or ()) if self.pairing.has_text else ()

    @cached_property
    def reference_counts(self) -> frozenset[int]:
        return frozenset(map(len, self.references)) - {0}

    def lacking(self, has: Callable[[Entries], object]) -> str:
        """The labels of the runs that lack something."""
        runs = zip(self.pairing.labels, self.pairing.runs, strict=True)
        return listed(label for label, run in runs if not has(run.entries))


class Metric(ABC):
    """Each entry has a row of statistics, whose last value is 1 if it is scored and else 0.

    An instance serves one test set: `prepare` it, and then ask for its `statistics`.
    """

    info: MetricInfo
    width: int  # The length of a row, k.
    reads_outputs = True  # Those at hand, so that what is wrong with them shows in its scores.
    is_slow = False  # The other metrics' results are worth showing meanwhile.
    has_failures = False  # Some entries got no score, which a warning of its own tells.
    has_failed = False  # On too many entries for any verdict.
    mixed_origin = Code.SIGNATURES_DIFFER  # Why runs of different `origins` get no verdict.
    computed: Sequence[ScoreColumn] = ()  # Each run's, if it scored the entries one by one.
    sampled_ids: frozenset[str] = frozenset()  # The only entries that it was computed on, if any.
    may_lack_runs = False  # Some systems may have no score, while the others are compared.

    def gaps(self, setup: Setup) -> NDArray[np.bool_]:
        """(runs, entries): where a run lacks the stored value that the metric needs."""
        return np.zeros((len(setup.pairing.runs), len(setup.pairing)), dtype=bool)

    def recorded_flaws(self, setup: Setup) -> list[str]:
        """For each run, why its scores got no verdict where they were computed; or ""."""
        return [""] * len(setup.pairing.runs)

    def origins(self, setup: Setup) -> list[str]:
        """For each run, the model, prompt or function behind its scores; "" if that is unknown."""
        return [""] * len(setup.pairing.runs)

    def why_differs(self, setup: Setup, stored: StoredResults) -> str:
        """A setting of the report's that would give another score, or ""."""
        if setup.lowercase != stored.lowercase and not self.info.is_rate:
            return "one of the two ignores case"
        return ""

    def warnings(self, setup: Setup, totals: Floats) -> Iterable[ResultWarning]:
        """What a reader of these scores should know. `totals` is each run's summed rows."""
        return ()

    def requests(self, setup: Setup) -> set[bytes]:
        """A key for each request that `prepare` would make to a server."""
        return set()

    def prepare(self, setup: Setup) -> Generator[Step, None, None]:
        """Any slow work that `statistics` needs."""
        yield from ()

    def score(self, sums: Floats) -> Floats:
        """The score of summed rows, (..., k) to (...); NaN where no entry was scored."""
        return np.where(sums[..., -1] > 0, self.formula(sums), np.nan)

    @abstractmethod
    def formula(self, sums: Floats) -> Floats:
        """The score of sums that have at least one scored entry."""

    @abstractmethod
    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        """The rows, (runs, entries, k). `counted` is what a text metric's `count` gave."""


class BuiltIn(Metric):
    """A metric that the registry names, and that mtsig computes from the text."""

    @classmethod
    @abstractmethod
    def create(cls, name: str, setup: Setup) -> Self:
        """The metric of that name, with the settings that these runs call for."""

    @classmethod
    def skip_reason(cls, name: str, setup: Setup) -> str:
        """Why these runs cannot be scored, or ""."""
        if setup.pairing.has_text:
            return ""
        if missing := setup.lacking(lambda entries: entries.outputs):
            return f"no output text in {missing}"
        return Message("no references; name them with ", Option("ref"))


class TextMetric(BuiltIn):
    """A metric whose rows come from comparing outputs with references, and are worth caching."""

    arguments: tuple[object, ...] = ()  # From which another process can make the same metric.
    cost = 1  # Of counting a character, in rough proportion.

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), self.arguments

    @abstractmethod
    def count(self, block: NgramBlock) -> Iterator[Floats]:
        """A row for each of the block's outputs, in order. Slow metrics yield a few at a time."""

    def statistics(self, setup: Setup, counted: Floats | None) -> Floats:
        assert counted is not None
        return counted

    def close(self) -> None:
        """Release whatever counting needed."""


def implementation_of(name: str) -> type[BuiltIn]:
    module, _, class_name = BUILT_IN[name].partition(".")
    implementation: type[BuiltIn] = getattr(import_module(f"{__package__}.{module}"), class_name)
    return implementation


@cache
def sacrebleu_version() -> str:
    """From its metadata's folder: importing it, or importlib.metadata, is a tenth of a pair."""
    origin = Path(getattr(find_spec("sacrebleu"), "origin", ""))
    match list(origin.parent.parent.glob("sacrebleu-*.dist-info")):
        case [folder]:
            return folder.stem.partition("-")[2]
    return str(import_module("sacrebleu").__version__)


def signature_of(counts: frozenset[int], lowercase: bool, settings: str) -> str:
    """As sacreBLEU writes it, which the tests check."""
    references = "var" if len(counts) > 1 else max(counts, default=1)
    case = "lc" if lowercase else "mixed"
    return f"nrefs:{references}|case:{case}|{settings}|version:{sacrebleu_version()}"


def reference_shape(counts: frozenset[int]) -> list[list[str]]:
    """Stand-in references from which sacreBLEU reads the `nrefs` of its signatures."""
    if len(counts) > 1:
        return [["a", "a"], ["a", None]]  # type: ignore[list-item]  # None is an absent one.
    return [["a"]] * max(counts, default=1)
