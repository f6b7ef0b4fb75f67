"""The keywords' types, for type checkers. `make manual` writes them from the options."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypedDict

from mtsig_tui.metrics.user_functions import SegmentMetric

File = str | PathLike[str]
AnyMetric = str | Callable[..., Any] | SegmentMetric

# <!-- generated -->


class CompareKeywords(TypedDict, total=False):
    test_set: str | None
    language_pair: str | None
    ratings: File | Iterable[File] | None
    plain_text: bool | None
    encoding: str | None
    columns: Mapping[str, str | Iterable[str]] | None
    rows: str | None
    missing: str | float | Iterable[str | float] | None
    resegment: bool | None
    glossary: File | None
    post_edits: File | None
    sets: str | Iterable[str] | None
    average_by: str | None
    method: Literal["auto", "bootstrap", "koehn", "sacrebleu", "ar"] | None
    n_bootstrap: int | None
    alpha: float | None
    seed: int | None
    n_trials: int | None
    resample_by: Literal["auto", "entry", "doc", "passage"] | None
    metrics: AnyMetric | Iterable[AnyMetric] | None
    tokenize: str | Mapping[str, str] | None
    lowercase: bool | None
    lower_is_better: AnyMetric | Iterable[AnyMetric] | None
    higher_is_better: AnyMetric | Iterable[AnyMetric] | None
    baseline: str | None
    groups: Mapping[str, str | Iterable[str]] | None
    detect: float | Mapping[str, float] | None
    cost: str | None
    top: int | None
    target_lang: str | None
    significance: bool | None
    why: bool | None
    human: AnyMetric | Iterable[AnyMetric] | None
    sample: int | None
    clean: bool | None
    as_is: bool | None
    python: File | None
    device: str | None
    batch_size: int | None
    llm_url: str | None
    llm_id: str | None
    llm_reference: bool | None
    llm_prompt: File | None
    llm_concurrency: int | None
    source_lang: str | None
    yes: bool | None
    cache: bool | None
    digits: int | Mapping[str, int] | None
    rename: Mapping[str, str] | None
    sort: Literal["given", "score", "name"] | None
    layout: Literal["each", "one"] | None
    transpose: bool | None
    caption: str | None
    label: str | None
    figure: Literal["gaps", "matrix", "curve"] | None


class GateKeywords(TypedDict, total=False):
    test_set: str | None
    language_pair: str | None
    scores: Mapping[str, File | Iterable[File]] | None
    plain_text: bool | None
    encoding: str | None
    columns: Mapping[str, str | Iterable[str]] | None
    rows: str | None
    missing: str | float | Iterable[str | float] | None
    resegment: bool | None
    glossary: File | None
    post_edits: File | None
    sets: str | Iterable[str] | None
    method: Literal["auto", "bootstrap", "koehn", "sacrebleu", "ar"] | None
    n_bootstrap: int | None
    alpha: float | None
    seed: int | None
    n_trials: int | None
    resample_by: Literal["auto", "entry", "doc", "passage"] | None
    metrics: AnyMetric | Iterable[AnyMetric] | None
    tokenize: str | Mapping[str, str] | None
    lowercase: bool | None
    lower_is_better: AnyMetric | Iterable[AnyMetric] | None
    higher_is_better: AnyMetric | Iterable[AnyMetric] | None
    target_lang: str | None
    human: AnyMetric | Iterable[AnyMetric] | None
    sample: int | None
    clean: bool | None
    as_is: bool | None
    python: File | None
    device: str | None
    batch_size: int | None
    llm_url: str | None
    llm_id: str | None
    llm_reference: bool | None
    llm_prompt: File | None
    llm_concurrency: int | None
    source_lang: str | None
    yes: bool | None
    cache: bool | None
    margin: float | Mapping[str, float] | None
    on: Literal["each", "average"] | None
    digits: int | Mapping[str, int] | None
    rename: Mapping[str, str] | None
    sort: Literal["given", "score", "name"] | None
    layout: Literal["each", "one"] | None
    transpose: bool | None
    caption: str | None
    label: str | None
    figure: Literal["gaps", "matrix", "curve"] | None


class ReportKeywords(TypedDict, total=False):
    references: File | Iterable[File] | None
    sources: File | None
    documents: File | None
    test_set: str | None
    language_pair: str | None
    scores: Mapping[str, File | Iterable[File]] | None
    ratings: File | Iterable[File] | None
    plain_text: bool | None
    encoding: str | None
    columns: Mapping[str, str | Iterable[str]] | None
    rows: str | None
    missing: str | float | Iterable[str | float] | None
    resegment: bool | None
    glossary: File | None
    post_edits: File | None
    systems: str | Iterable[str] | None
    sets: str | Iterable[str] | None
    average_by: str | None
    method: Literal["auto", "bootstrap", "koehn", "sacrebleu", "ar"] | None
    n_trials: int | None
    resample_by: Literal["auto", "entry", "doc", "passage"] | None
    metrics: AnyMetric | Iterable[AnyMetric] | None
    tokenize: str | Mapping[str, str] | None
    lowercase: bool | None
    lower_is_better: AnyMetric | Iterable[AnyMetric] | None
    higher_is_better: AnyMetric | Iterable[AnyMetric] | None
    by: str | Iterable[str] | None
    baseline: str | None
    groups: Mapping[str, str | Iterable[str]] | None
    detect: float | Mapping[str, float] | None
    cost: str | None
    top: int | None
    target_lang: str | None
    significance: bool | None
    why: bool | None
    human: AnyMetric | Iterable[AnyMetric] | None
    sample: int | None
    clean: bool | None
    as_is: bool | None
    python: File | None
    device: str | None
    batch_size: int | None
    llm_url: str | None
    llm_id: str | None
    llm_reference: bool | None
    llm_prompt: File | None
    llm_concurrency: int | None
    source_lang: str | None
    yes: bool | None
    cache: bool | None
    digits: int | Mapping[str, int] | None
    rename: Mapping[str, str] | None
    sort: Literal["given", "score", "name"] | None
    layout: Literal["each", "one"] | None
    transpose: bool | None
    caption: str | None
    label: str | None
    figure: Literal["gaps", "matrix", "curve"] | None


class StyleKeywords(TypedDict, total=False):
    digits: int | Mapping[str, int] | None
    rename: Mapping[str, str] | None
    sort: Literal["given", "score", "name"] | None
    layout: Literal["each", "one"] | None
    transpose: bool | None
    caption: str | None
    label: str | None
    figure: Literal["gaps", "matrix", "curve"] | None


# <!-- end -->
