"""Choosing the metrics of a comparison, with the settings that the test set calls for."""

from collections.abc import Sequence
from dataclasses import dataclass

from mtsig_tui.comparison.settings import Settings
from mtsig_tui.errors import InputError
from mtsig_tui.metrics import names, scripts
from mtsig_tui.metrics.base import Metric
from mtsig_tui.metrics.bleu import Bleu
from mtsig_tui.metrics.chrf import ChrF, lacks_word_bigrams
from mtsig_tui.metrics.exact import ExactMatch
from mtsig_tui.metrics.mean import Mean
from mtsig_tui.metrics.ter import Ter
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.runs.model import COMET_SCORE, Run
from mtsig_tui.runs.pairing import Pairing


@dataclass(frozen=True)
class Selection:
    wanted: tuple[str, ...]
    metrics: tuple[Metric, ...]
    left_out: tuple[str, ...]  # Each a metric's name and the reason.
    script: str | None
    lacks_word_bigrams: bool
    primary: str | None  # Where it is not simply the first.

    @property
    def tokenizer(self) -> str | None:
        return next((own.tokenizer for own in self.metrics if isinstance(own, Bleu)), None)


def select_metrics(pairing: Pairing, settings: Settings) -> Selection:
    runs = pairing.runs
    columns = names.score_columns(runs)
    directions = _directions(settings, columns)
    references = (pairing.references or ()) if pairing.has_text else ()
    script = scripts.special_script(references)
    lacks_bigrams = lacks_word_bigrams(references)
    primary = names.CHRF_PLAIN if lacks_bigrams and not settings.metrics else None
    counts = frozenset(map(len, references)) - {0}

    def build(name: str) -> Metric:
        match name:
            case names.CHRF | names.CHRF_PLAIN:
                return ChrF(2 if name == names.CHRF else 0, settings.lowercase, counts)
            case names.BLEU:
                tokenizer = settings.tokenize or scripts.default_tokenizer(script)
                return Bleu(tokenizer, settings.lowercase, counts)
            case names.TER:
                return Ter(script in (scripts.CHINESE, scripts.JAPANESE), counts)
            case names.EXACT_MATCH:
                return ExactMatch()
            case _:
                return Mean(name, directions.get(name) or names.stored_direction(name, runs), runs)

    metrics, left_out = [], []
    wanted = (*_wanted(pairing, settings, columns), *filter(None, [primary]))
    for name in wanted:
        if obstacle := _obstacle(name, pairing):
            left_out.append(f"{name} ({obstacle})")
        else:
            metrics.append(build(name))
    if not settings.metrics:
        left_out += _plugins_without_values(runs, columns)
    return Selection(wanted, tuple(metrics), tuple(left_out), script, lacks_bigrams, primary)


def _wanted(pairing: Pairing, settings: Settings, columns: Sequence[str]) -> list[str]:
    if settings.metrics:
        # With text to score, `bleu` means BLEU even if a column has that name too.
        first = names.BUILT_IN if pairing.has_text else ()
        wanted = (
            names.resolve_name(name, first) or _resolve(name, [*names.BUILT_IN, *columns], "metric")
            for name in settings.metrics
        )
        return list(dict.fromkeys(wanted))
    defaults: Sequence[str] = names.DEFAULTS
    if not any(run.entries.outputs for run in pairing.runs):  # Nobody expects BLEU of scores.
        has_flags = any(run.entries.exact_flags for run in pairing.runs)
        defaults = [names.EXACT_MATCH] if has_flags else []
    comet_first = sorted(columns, key=lambda name: name != COMET_SCORE)
    return [*defaults, *(name for name in comet_first if not names.is_raw_count(name))]


def _obstacle(name: str, pairing: Pairing) -> str | None:
    def lacking(has: Sequence[object]) -> str:
        return listed(label for label, own in zip(pairing.labels, has, strict=True) if not own)

    entries = [run.entries for run in pairing.runs]
    if name not in names.BUILT_IN:
        missing = lacking([name in own.scores for own in entries])
        return f"missing from {missing}" if missing else None
    if pairing.has_text or (name == names.EXACT_MATCH and all(own.exact_flags for own in entries)):
        return None
    missing = lacking([own.outputs for own in entries])
    return f"no output text in {missing}" if missing else "no references; name them with --ref"


def _plugins_without_values(runs: Sequence[Run], columns: Sequence[str]) -> list[str]:
    stored = sorted({plugin for run in runs for plugin in run.stored.plugins})
    left_out = [
        f"{plugin} (no per-entry values)"
        for plugin in stored
        if not any(name.startswith(f"{plugin}.") for name in columns)
    ]
    if COMET_SCORE not in columns and any(COMET_SCORE in run.stored.scores for run in runs):
        left_out.append(f"{COMET_SCORE} (no per-entry values)")
    return left_out


def _directions(settings: Settings, columns: Sequence[str]) -> dict[str, names.Direction]:
    lower = [_resolve(name, columns, "lower-is-better") for name in settings.lower_is_better]
    higher = [_resolve(name, columns, "higher-is-better") for name in settings.higher_is_better]
    if both := set(lower) & set(higher):
        raise InputError(f"{listed(sorted(both))} cannot be both lower- and higher-is-better")
    return {**dict.fromkeys(lower, "lower"), **dict.fromkeys(higher, "higher")}


def _resolve(given: str, available: Sequence[str], flag: str) -> str:
    name = names.resolve_name(given, available)
    if name is None:
        choices = listed(available, most=30) or "none"
        hint = " (chrF++ is `chrf++`)" if given.lower() == "chrf" else ""
        raise InputError(f"--{flag}: unknown {quoted(given)}{hint}; these runs have: {choices}")
    return name
