"""Choosing the metrics of a comparison, with the settings that the test set calls for."""

from collections.abc import Sequence
from dataclasses import dataclass

from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.metrics import names
from mtsig_tui.metrics.base import Metric, Setup, implementation_of
from mtsig_tui.metrics.chrf import lacks_word_bigrams
from mtsig_tui.metrics.directions import is_raw_count
from mtsig_tui.metrics.registry import BUILT_IN, DEFAULTS, kind_of, resolve_name, score_columns
from mtsig_tui.phrases import listed, quoted, suggestion
from mtsig_tui.runs.model import Direction, Run
from mtsig_tui.runs.pairing import Pairing

# sacreBLEU and the harness mean different metrics by `chrf`.
WHICH_CHRF = " (chrF++ is `chrf++`, and plain chrF `corpus_chrf_plain`)"


@dataclass(frozen=True)
class Selection:
    setup: Setup
    wanted: tuple[str, ...]
    metrics: tuple[Metric, ...]
    left_out: tuple[str, ...]  # Each a metric's name and the reason.
    lacks_word_bigrams: bool
    primary: str | None  # Where it is not simply the first.


def select_metrics(
    pairing: Pairing, settings: Settings, defaults: Sequence[str] = DEFAULTS
) -> Selection:
    columns = score_columns(pairing.runs)
    directions = _directions(settings, columns)
    setup = Setup(pairing, settings.lowercase, settings.tokenize, settings.target_lang, directions)
    lacks_bigrams = lacks_word_bigrams(setup.references)
    primary = names.CHRF_PLAIN if lacks_bigrams and not settings.metrics else None
    usual = _wanted(pairing, settings, columns, defaults)
    wanted = tuple(dict.fromkeys([*usual, *filter(None, [primary])]))
    metrics, left_out = [], []
    for name in wanted:
        implementation = implementation_of(name)
        if obstacle := implementation.obstacle(name, setup):
            left_out.append(f"{name} ({obstacle})")
        else:
            metrics.append(implementation.create(name, setup))
    if not settings.metrics:
        left_out += _without_values(pairing.runs, columns)
    return Selection(setup, wanted, tuple(metrics), tuple(left_out), lacks_bigrams, primary)


def _wanted(
    pairing: Pairing, settings: Settings, columns: Sequence[str], defaults: Sequence[str]
) -> list[str]:
    if settings.metrics:
        # With text to score, `bleu` means BLEU even if a column has that name too.
        first = BUILT_IN if pairing.has_text else ()
        attached = [n for n in columns if any(n in run.directions for run in pairing.runs)]
        wanted = (
            resolve_name(name, attached)
            or resolve_name(name, first)
            or require_name(name, [*BUILT_IN, *columns], "metric")
            for name in settings.metrics
        )
        return list(dict.fromkeys(wanted))
    # Nobody expects BLEU of scores, nor of rated outputs that have no references.
    is_rated = (
        columns
        and pairing.references is None
        and all(run.directions or (run.origin and run.origin.key) for run in pairing.runs)
    )
    if is_rated or not any(run.entries.outputs for run in pairing.runs):
        has_flags = any(run.entries.exact_flags for run in pairing.runs)
        defaults = [names.EXACT_MATCH] if has_flags else []
    untested_first = sorted(columns, key=lambda name: not kind_of(name).tested_by)
    declared = {name for run in pairing.runs for name in run.directions}  # As --scores are.
    return [*defaults, *(n for n in untested_first if n in declared or not is_raw_count(n))]


def _without_values(runs: Sequence[Run], columns: Sequence[str]) -> list[str]:
    """The plugins and stored scores of which the reports have only a total."""
    plugins = {plugin for run in runs for plugin in run.stored.plugins}
    plugins -= {name.rpartition(".")[0] for name in columns}
    totals = {name for run in runs for name in run.stored.scores} - {*BUILT_IN, *columns}
    return [f"{name} (no per-entry values)" for name in (*sorted(plugins), *sorted(totals))]


def _directions(settings: Settings, columns: Sequence[str]) -> dict[str, Direction]:
    lower = [require_name(name, columns, "lower-is-better") for name in settings.lower_is_better]
    higher = [require_name(name, columns, "higher-is-better") for name in settings.higher_is_better]
    if both := set(lower) & set(higher):
        raise InputError(f"{listed(sorted(both))} cannot be both lower- and higher-is-better")
    return {**dict.fromkeys(lower, "lower"), **dict.fromkeys(higher, "higher")}


def require_name(given: str, available: Sequence[str], flag: str) -> str:
    name = resolve_name(given, available)
    if name is None:
        choices = listed(available, most=30) or "none"
        hint = WHICH_CHRF if given.lower() == "chrf" else ""
        hint = hint or suggestion(given, [*available, *(kind_of(n).alias for n in available)])
        raise InputError(f"--{flag}: unknown {quoted(given)}{hint}; these runs have: {choices}")
    return name
