"""The JSON format, by which a result is both written and read.

Later versions may add keys, but never change or remove one. A key typed `Any` is derived from the
others, and is not read back. A key whose value is `UNSET` is left out of the file.
"""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from mtsig_tui.analysis.results.findings import Agreement, BrokenOutputs, Outcome, TopEntry
from mtsig_tui.analysis.results.systems import Breakage
from mtsig_tui.analysis.results.why import Why
from mtsig_tui.analysis.results.withholding import Cause
from mtsig_tui.data.scores import Direction
from mtsig_tui.options.settings import Unit
from mtsig_tui.stats.methods import ConfidenceInterval, SignificanceResult
from mtsig_tui.warning import ResultWarning

FORMAT_VERSION = 1


class JsonMetric(Struct, kw_only=True):
    signature: str
    direction: Direction
    is_rate: bool = False
    is_plugin: bool = True  # If a file lacks this key, a dot in the name marks a plugin.
    is_own: bool = False
    reads: tuple[str, ...] | None = None
    tokens: int = 0
    withheld: bool = False  # True if some test set has no verdict on any pair.
    note: str = ""
    title: str = ""
    stored_as: str = ""
    judge: str = ""


class JsonHeader(Struct):
    """The keys that a saved comparison and a saved table have in common."""

    format: str
    format_version: int
    settings: dict[str, Any]
    metrics: dict[str, JsonMetric]
    metric_order: list[str]  # Other tools may reorder the keys of `metrics`.
    primary: str | None = None


class JsonFile(Struct):
    path: str
    sha256: str


class ReadWith(Struct, kw_only=True):
    key: str | None
    references: list[str]
    source: str | None
    docs: str | None
    encoding: str | None
    columns: tuple[tuple[str, str], ...]
    scores: tuple[tuple[str, str], ...] = ()
    plain_text: bool = False
    rows: str | None = None
    missing: tuple[str, ...] = ()
    resegment: bool = False
    within: tuple[str, str] | None = None
    other_references: tuple[str, ...] = ()
    glossary: str | None = None
    post_edits: str | None = None
    companions: list[JsonFile]


class JsonRun(Struct, kw_only=True):
    """A system, with the file of its first run; or one item of a system's `repeats`."""

    run_id: str | UnsetType = UNSET
    label: str
    n_entries: int | UnsetType = UNSET
    path: str | None = None
    sha256: str | None = None
    read_with: ReadWith | None = None
    repeats: "list[JsonRun] | UnsetType" = UNSET
    flaw: Cause | UnsetType = UNSET
    expenses: tuple[tuple[str, float], ...] | UnsetType = UNSET
    broken: Breakage | UnsetType = UNSET


class JsonRepeats(Struct, kw_only=True):
    labels: Any = UNSET
    scores: dict[str, tuple[float, ...]]
    sd: Any = UNSET


class JsonDetails(Struct):
    detectable_delta: float | None = None
    identical: bool = False
    degrees_of_freedom: float | UnsetType | None = UNSET  # None means infinity.
    training_share: float | UnsetType | None = UNSET
    halves: bool = False


class Untested(Struct):
    """A gap that has an interval but no p-value."""

    pair: tuple[str, str]
    metric_name: str
    system_a_score: float
    system_b_score: float
    delta: float
    ci_lower: float
    ci_upper: float


class JsonWithheld(Struct):
    """A gap that gets no verdict."""

    pair: tuple[str, str]
    metric_name: str
    code: Cause


class JsonNumbers(Struct, kw_only=True, omit_defaults=True):
    """The numbers that are saved both for the whole test set and for each slice."""

    n_entries: int
    n_documents: int
    scored_units: dict[str, int]
    resampled: Unit | None = None  # Older files give the unit in `resample_by` instead.
    scores: dict[str, dict[str, float]]
    deltas: Any = UNSET
    repeats: dict[str, JsonRepeats] = {}
    scored_entries: dict[str, int] = {}  # Files of the first release lack this key.
    confidence_intervals: dict[str, dict[str, ConfidenceInterval]] = {}
    # With three systems or more, the next two are keyed by `pair_key` first.
    significance: list[SignificanceResult] | dict[str, list[SignificanceResult]] | None = None
    test_details: dict[str, Any] | None = None
    preferred: dict[str, int] = {}  # For blind ratings, the entries that each system won.
    untested: list[Untested] = []
    withheld: list[JsonWithheld] = []
    power: Any = UNSET
    ranking: Any = UNSET
    against_baseline: Any = UNSET
    warnings: tuple[ResultWarning, ...]
    unreliable: Any = UNSET


class JsonGate(Struct, kw_only=True):
    outcome: Any = UNSET
    margin: float | None
    metrics: dict[str, Outcome]
    obstacles: tuple[str, ...]
    margins: dict[str, float | None] = {}
    n_tests: int = 1
    worst: str | None = None
    broken: BrokenOutputs | None = None


class JsonComparison(JsonNumbers, kw_only=True):
    runs: list[JsonRun]
    slices: dict[str, dict[str, JsonNumbers]] = {}
    top_entries: tuple[TopEntry, ...] | None = None
    why: Why | None = None
    agreement: Agreement | None = None
    track_record: Any = UNSET
    curves: Any = None
    cost: Any = None
    gate: JsonGate | None = None
    computed_by: str | None = None
    n_tests: Any = UNSET
    notes: tuple[str, ...] | None = None


class TableGate(Struct, kw_only=True):
    outcome: Any = UNSET
    on: str = "each"
    test_sets: Any = UNSET
    average: Any = UNSET


class JsonTable(Struct, kw_only=True, omit_defaults=True):
    systems: tuple[str, ...]
    baseline: Any = UNSET
    transposed: bool
    test_set_order: list[str]
    test_set_titles: dict[str, str] = {}
    test_sets: dict[str, dict[str, Any]]  # Each, like `average`, is a header and a comparison.
    average: dict[str, Any]
    groups: dict[str, dict[str, Any]] = {}  # Each is like `average`, plus a `test_sets` key.
    group_order: list[str] = []
    baseline_is_named: bool = True
    average_by: str | None = None
    wins: Any = UNSET
    choices: Any = UNSET
    gate: TableGate | None = None
    agreement: Any = None
    warnings: tuple[ResultWarning, ...]
    n_tests: Any = UNSET


def pair_key(a: str, b: str) -> str:
    return f"({a}, {b})"
