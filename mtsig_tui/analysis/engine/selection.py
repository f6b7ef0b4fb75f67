"""Choosing a comparison's metrics, and turning names of metrics and scores into objects."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from mtsig_tui.data.align import Pairing
from mtsig_tui.data.model import Run, columns_named
from mtsig_tui.data.scores import Direction, Origin
from mtsig_tui.data.values import is_well_known_score
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Message, Option, sentences
from mtsig_tui.metrics.base import Metric, Setup, implementation_of
from mtsig_tui.metrics.directions import is_raw_count
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.metrics.registry import (
    ALIASES,
    BUILT_IN,
    CHRF_PLAIN,
    EXACT_MATCH,
    HTER,
    MODEL_KINDS,
    RESERVED,
    TERMS,
    UNEDITED,
    described,
    resolve_name,
    score_columns,
)
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import listed, quoted, suggestion
from mtsig_tui.records import Record, replace
from mtsig_tui.stats.resampling import SegmentStats

if TYPE_CHECKING:
    from mtsig_tui.metrics.scorer import Scorers


_SHORTEST_COUNTER = 10


class Selection(Record):
    setup: Setup
    wanted: tuple[str, ...]
    metrics: tuple[Metric, ...]
    left_out: tuple[str, ...]  # For each metric that was left out, its title and the reason.


def select_metrics(
    setup: Setup, settings: Settings, scorers: "Scorers", defaults: Sequence[str]
) -> Selection:
    pairing = setup.pairing
    columns = score_columns(pairing.runs)
    by_name = {scorer.name: scorer for scorer in scorers.values()}
    available = [*columns, *by_name]
    human = tuple(require_name(name, available, "human") for name in settings.human)
    setup = replace(setup, directions=_directions(settings, available), human=human)
    named = [_full_name(name, pairing, columns, scorers) for name in settings.metrics]
    wanted = tuple(dict.fromkeys(named or _default_names(setup, columns, defaults)))

    metrics: list[Metric] = []
    left_out: list[str] = []
    for name in wanted:
        scorer = by_name.get(name) if named else None
        is_stored = all(name in run.entries.scores for run in pairing.runs)
        if scorer and not (scorer.prefers_stored_score and is_stored):
            metrics.append(scorer.suited_to(setup))
            continue
        found = _without_a_scorer(name, setup)
        if isinstance(found, Metric):
            metrics.append(found)
        else:
            left_out.append(Message(f"{described(name).title} (", found, ")"))
    unrated = {name for run in pairing.runs for name in run.unrated} - set(columns)
    left_out += [
        f"{described(name).title} (nobody rated these systems)" for name in sorted(unrated)
    ]
    if not named:
        left_out += _without_values(pairing.runs, columns)
        left_out += _unread_scores(pairing.runs)
        numbers = [name for name in columns if not _is_no_score(name, setup)]
        for metric in metrics:
            name = metric.info.name
            is_known_score = name in BUILT_IN or _is_known_score(name, setup)
            if not is_known_score and (
                numbers != [name] or _comes_from(Origin.NESTED, name, setup)
            ):
                metric.info = replace(metric.info, is_guessed=True)
    return Selection(setup, wanted, tuple(metrics), tuple(left_out))


def _without_a_scorer(name: str, setup: Setup) -> Metric | str:
    """Return the built-in metric or stored score called `name`, or why the runs cannot have it."""
    if name in BUILT_IN:
        implementation = implementation_of(name)
        skip_reason = implementation.skip_reason(name, setup)
        if not skip_reason:
            return implementation.create(name, setup)
        if name in RESERVED or not columns_named(name, setup.pairing.runs):
            return skip_reason
    from mtsig_tui.metrics.stored import stored_score

    stored = stored_score(name, setup)
    return stored.skip_reason(setup) or stored


def choose_primary(
    metrics: Sequence[MetricInfo], by_metric: Mapping[str, SegmentStats], *, is_named: bool
) -> str:
    """Return the name of the metric that words the verdict and orders a ranking.

    If the user named the metrics (`is_named`), it is the first of them.
    """
    if is_named:
        return metrics[0].name

    def tells_runs_apart(metric: MetricInfo) -> bool:
        statistics = by_metric[metric.name].statistics
        return bool((statistics != statistics[0]).any())

    metrics = [metric for metric in metrics if not metric.is_guessed] or metrics
    tested = [metric for metric in metrics if metric.has_p_value] or metrics
    # Plain chrF is among the defaults only where chrF++ is unstable.
    first = tested[0]
    if first.name != HTER:
        first = next((metric for metric in tested if metric.name == CHRF_PLAIN), first)
    # An unknown column that is the same in every run describes the test set, not the runs.
    if not first.direction:
        first = next(filter(tells_runs_apart, tested), first)
    return first.name


def require_name(given: str, available: Sequence[str], flag: str) -> str:
    if name := resolve_name(given, available):
        return name
    raise InputError(
        Option(flag),
        f": unknown {quoted(given)}{_hint(given, available, flag)}; these runs have: ",
        listed(available, most=30) or "none",
    )


def _hint(given: str, available: Sequence[str], flag: str) -> str:
    if ".py:" in given:
        return " (write python: before a function)"
    if "," in given:
        return " (name each one separately)"
    names = [*available, *(alias for alias, name in ALIASES.items() if name in available)]
    if flag == "metric":
        names += MODEL_KINDS
    return suggestion(given, names)


def _full_name(given: str, pairing: Pairing, columns: Sequence[str], scorers: "Scorers") -> str:
    """Return the full name of a metric that the user named, or raise `InputError`.

    A stored score is used instead of a scorer that `prefers_stored_score`. If the runs have text, a
    built-in name such as `bleu` means the built-in metric, unless a score of that name is declared.
    """
    if scorer := scorers.get(given):
        stored = resolve_name(given, columns) if scorer.prefers_stored_score else None
        return stored or scorer.name
    unrated = [name for run in pairing.runs for name in run.unrated if name not in columns]
    if name := resolve_name(given, unrated):
        raise InputError(
            f"nobody rated these systems on {described(name).title}. Choose another metric, or "
            "compare systems that were rated"
        )
    for run in pairing.runs:
        if name := resolve_name(given, run.unread):
            raise InputError(f"{run.where}: ", run.unread[name])
    attached = [name for run in pairing.runs for name in _declared_in(run)]
    return (
        resolve_name(given, attached)
        or resolve_name(given, BUILT_IN if pairing.has_text else ())
        or require_name(given, [*BUILT_IN, *columns, *(s.name for s in scorers.values())], "metric")
    )


def _default_names(setup: Setup, columns: Sequence[str], defaults: Sequence[str]) -> list[str]:
    """Return the names of the metrics to use when the user names none."""
    pairing = setup.pairing
    # Text metrics are not expected for files of scores, or for rated outputs without references.
    is_rated = (
        columns
        and pairing.references is None
        and all(
            _declared_in(run) or (run.provenance and run.provenance.key) for run in pairing.runs
        )
    )
    if is_rated or not any(run.entries.outputs for run in pairing.runs):
        has_flags = any(run.entries.exact_flags for run in pairing.runs)
        defaults = [EXACT_MATCH] if has_flags else []
    runs = pairing.runs
    has_terms = any(run.glossary or run.entries.terms for run in runs)
    has_post_edits = any(any(run.entries.post_edits or ()) for run in runs)
    if (has_terms or has_post_edits) and not any(pairing.references or ()):
        defaults = []
    if has_post_edits:
        defaults = [HTER, UNEDITED, *defaults]
    if has_terms:
        defaults = [*defaults, TERMS]
    if named := dict.fromkeys(name for run in runs for name in run.named_scores):
        return [*named, *defaults]
    stored = [name for name in columns if not _is_no_score(name, setup)]
    if defaults or any(_is_known_score(name, setup) for name in stored):
        nested = [name for name in stored if _comes_from(Origin.NESTED, name, setup)]
        stored = [name for name in stored if name not in nested or _is_known_score(name, setup)]
    stored.sort(key=lambda name: described(name).has_p_value)
    return sorted([*defaults, *stored], key=lambda name: name == CHRF_PLAIN)


def _declared_in(run: Run) -> list[str]:
    return [name for name, column in run.entries.scores.items() if column.is_declared]


def _comes_from(origin: Origin, name: str, setup: Setup) -> bool:
    return any(column.origin is origin for column in columns_named(name, setup.pairing.runs))


def _is_known_score(name: str, setup: Setup) -> bool:
    """Return whether a column is surely a score: declared, from a plugin, or well known by name."""
    is_from_plugin = _comes_from(Origin.PLUGIN, name, setup)
    return _is_declared(name, setup) or is_from_plugin or is_well_known_score(name)


def _is_declared(name: str, setup: Setup) -> bool:
    """Return whether the user or the file's format has declared the column to be a score."""
    if name in setup.human or name in setup.directions:
        return True
    return any(column.is_declared for column in columns_named(name, setup.pairing.runs))


def _is_no_score(name: str, setup: Setup) -> bool:
    """Return whether a column is an id, a counter or a count, which is tested only if named."""
    if _is_declared(name, setup):
        return False
    if is_raw_count(name):
        return True
    columns = [column.values for column in columns_named(name, setup.pairing.runs)]
    return not _is_known_score(name, setup) and all(map(_is_a_counter, columns))


def _is_a_counter(values: Sequence[float]) -> bool:
    if len(values) < _SHORTEST_COUNTER or any(value % 1 for value in values):
        return False
    steps = {b - a for a, b in pairwise(sorted(values))}
    return len(steps) == 1 and steps != {0}


def _unread_scores(runs: Sequence[Run]) -> list[str]:
    reasons = {name: reason for run in runs for name, reason in run.unread.items()}
    return [f"{name} ({reason})" for name, reason in reasons.items() if is_well_known_score(name)]


def require_a_known_score(selection: Selection, metrics: Sequence[MetricInfo]) -> None:
    """Raise `InputError` if the verdict would rest on a column only guessed to be a score."""
    if any(not metric.is_guessed for metric in metrics):
        return
    pairing = selection.setup.pairing
    numbers = [metric.name for metric in metrics] or score_columns(pairing.runs)
    if not numbers or (selection.left_out and not metrics):
        return
    raise InputError(
        sentences(
            f"it is unclear which number in {pairing.where} says how good a translation is: "
            f"{listed(numbers, 12)}.",
            *(Message("Left out: ", reason, ".") for reason in selection.left_out),
            Message("Name one, as in ", Option("metric", shlex.quote(numbers[-1]))),
        )
    )


def _without_values(runs: Sequence[Run], columns: Sequence[str]) -> list[str]:
    """Describe each plugin and stored score for which the reports have only a total."""
    plugins = {plugin for run in runs for plugin in run.stored.plugins}
    plugins -= {name.rpartition(".")[0] for name in columns}
    totals = {name for run in runs for name in run.stored.scores} - {*BUILT_IN, *columns}
    titles = (described(name).title for name in (*sorted(plugins), *sorted(totals)))
    return [f"{title} (no per-entry values)" for title in titles]


def _directions(settings: Settings, columns: Sequence[str]) -> dict[str, Direction]:
    lower = [require_name(name, columns, "lower-is-better") for name in settings.lower_is_better]
    higher = [require_name(name, columns, "higher-is-better") for name in settings.higher_is_better]
    if both := set(lower) & set(higher):
        raise InputError(
            f"{listed(sorted(both))} is named as both lower-is-better and higher-is-better. Keep "
            "only one of the two"
        )
    return {**dict.fromkeys(lower, "lower"), **dict.fromkeys(higher, "higher")}
