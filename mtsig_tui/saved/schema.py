"""The shape of a saved comparison. Keys that follow from others, or are unknown, are ignored."""

from typing import Any

from msgspec import Struct

from mtsig_tui.comparison.result import Gate, Notice, TopEntry
from mtsig_tui.comparison.why import Why
from mtsig_tui.runs.model import Direction
from mtsig_tui.stats.methods import ConfidenceInterval, SignificanceResult


class File(Struct):
    path: str
    sha256: str


class ReadWith(Struct):
    key: str | None
    references: list[str]
    source: str | None
    docs: str | None
    encoding: str | None
    columns: tuple[tuple[str, str], ...]
    companions: list[File]
    scores: tuple[tuple[str, str], ...] = ()
    plain_text: bool = False


class Source(Struct, kw_only=True):
    label: str
    path: str | None = None
    sha256: str | None = None
    read_with: ReadWith | None = None


class SavedRun(Source, kw_only=True):
    run_id: str
    n_entries: int
    repeats: list[Source] = []


class Repeats(Struct):
    scores: dict[str, tuple[float, ...]]


class SavedMetric(Struct):
    signature: str
    direction: Direction
    is_rate: bool = False
    is_plugin: bool = True  # Of a name with a dot.


class Details(Struct):
    detectable_delta: float | None = None
    identical: bool = False
    degrees_of_freedom: float | None = None
    training_share: float | None = None


class Results(Struct, kw_only=True):
    """What the whole test set and a slice have in common."""

    n_entries: int
    n_documents: int
    scored_units: dict[str, int]
    scored_entries: dict[str, int] = {}
    scores: dict[str, dict[str, float]]
    repeats: dict[str, Repeats] = {}
    confidence_intervals: dict[str, dict[str, ConfidenceInterval]] = {}
    significance: list[SignificanceResult] | dict[str, list[SignificanceResult]] = {}
    test_details: dict[str, Any] = {}  # By metric; with three runs or more, by pair first.
    warnings: tuple[Notice, ...]


class SavedTable(Struct):
    settings: dict[str, Any]
    systems: tuple[str, ...]
    transposed: bool
    metrics: dict[str, SavedMetric]
    metric_order: list[str]
    primary: str
    test_set_order: list[str]
    test_sets: dict[str, dict[str, Any]]
    average: dict[str, Any]
    warnings: tuple[Notice, ...]
    gate: dict[str, Any] = {}


class Versions(Struct):
    versions: dict[str, str] = {}


class SavedComparison(Results, kw_only=True):
    settings: dict[str, Any]
    runs: list[SavedRun]
    metrics: dict[str, SavedMetric]
    metric_order: list[str]
    primary: str | None = None
    slices: dict[str, dict[str, Results]] = {}
    top_entries: tuple[TopEntry, ...] = ()
    why: Why | None = None
    gate: Gate | None = None
    computed_by: str | None = None
    notes: tuple[str, ...] | None = None
