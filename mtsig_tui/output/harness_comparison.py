"""The comparison files of mt-eval-harness, shown with the numbers that it computed."""

from mtsig_tui import limits
from mtsig_tui.comparison.result import Comparison, Pair, PairTest, RunInfo
from mtsig_tui.comparison.settings import Settings
from mtsig_tui.metrics import names
from mtsig_tui.output.typed_json import build, checked
from mtsig_tui.runs.labels import numbered
from mtsig_tui.runs.model import COMET_SCORE, JsonObject
from mtsig_tui.stats.methods import ConfidenceInterval, Method, SignificanceResult

_SUMMARY_KEYS = {
    names.CHRF: "corpus_chrf",
    names.EXACT_MATCH: "exact_match",
    names.BLEU: "corpus_bleu",
    names.TER: "corpus_ter",
    COMET_SCORE: "comet_score",
}


def from_harness(document: JsonObject) -> Comparison:
    summaries = document["overall_comparison"]
    limits.require_run_count(len(summaries))
    runs = _runs(summaries)
    rows = _rows_by_pair(document.get("significance") or [], summaries)
    settings = _settings(document, [row for own in rows.values() for row in own])

    tests: dict[Pair, dict[str, PairTest]] = {}
    found: dict[str, dict[int, float]] = {}
    directions: dict[str, names.Direction] = {}
    for (a, b), own in rows.items():
        tests[min(a, b), max(a, b)] = by_name = {}
        for row in own:
            test = PairTest(build(SignificanceResult, row)).validated()
            name = test.result.metric_name
            scores = {a: test.result.system_a_score, b: test.result.system_b_score}
            found.setdefault(name, {}).update(scores)
            stated = row.get("direction")
            directions[name] = (
                stated if stated in ("higher", "lower") else names.known_direction(name)
            )
            if name != COMET_SCORE:
                by_name[name] = test if a < b else test.mirrored()
    for name, key in _SUMMARY_KEYS.items():
        if name not in found and all(own.get(key) is not None for own in summaries):
            found[name] = dict(enumerate(checked(float, own[key]) for own in summaries))
    complete = {
        name: tuple(own[run] for run in range(len(runs)))
        for name, own in found.items()
        if len(own) == len(runs)
    }
    signature = checked(str, summaries[0].get("chrf_signature") or "")
    metrics = tuple(
        names.MetricInfo(
            name,
            signature if name == names.CHRF else "",
            directions.get(name, names.known_direction(name)),
            is_rate=not name.startswith("corpus_") and all(0 <= score <= 1 for score in own),
        )
        for name, own in complete.items()
    )
    return Comparison(
        settings,
        runs,
        n_entries=min(run.n_entries for run in runs),
        metrics=metrics,
        scores=complete,
        intervals=_chrf_intervals(summaries, complete.get(names.CHRF), settings),
        tests=tests,
        computed_by="mt-eval-harness",
    )


def _runs(summaries: list[JsonObject]) -> tuple[RunInfo, ...]:
    ids = numbered([checked(str, own.get("run_id") or "unknown") for own in summaries])
    models = [checked(str, own.get("model") or "").rpartition("/")[2] for own in summaries]
    labels = models if all(models) and len(set(models)) == len(models) else ids
    sizes = (checked(int, own.get("entries", 0)) for own in summaries)
    return tuple(map(RunInfo, ids, labels, sizes))


def _rows_by_pair(
    significance: list[JsonObject], summaries: list[JsonObject]
) -> dict[Pair, list[JsonObject]]:
    if not significance:
        return {}
    if "pair" not in significance[0]:
        return {(0, 1): significance}
    ids = [own.get("run_id") for own in summaries]
    if len(set(ids)) < len(ids):
        raise ValueError("its run ids repeat, so its pairs cannot be told apart")
    return {
        (ids.index(own["pair"][0]), ids.index(own["pair"][1])): own["tests"] for own in significance
    }


def _settings(document: JsonObject, rows: list[JsonObject]) -> Settings:
    if not rows:
        return Settings(significance=False)
    stated = document.get("significance_settings") or {}
    is_ar = stated.get("method", rows[0].get("method")) == "approximate_randomization"
    return Settings(
        method=Method.AR if is_ar else Method.BOOTSTRAP,
        n_bootstrap=rows[0]["n_bootstrap"],
        n_trials=rows[0]["n_bootstrap"],
        alpha=stated.get("alpha", round(1 - rows[0]["confidence_level"], 10)),
        seed=stated.get("seed", Settings.seed),  # The harness has the same default.
    )


def _chrf_intervals(
    summaries: list[JsonObject], scores: tuple[float, ...] | None, settings: Settings
) -> dict[str, tuple[ConfidenceInterval, ...]]:
    """The only intervals on single runs that these files hold. The harness draws them at 95%."""
    has_all = scores and all(own.get("corpus_chrf_ci") for own in summaries)
    if not (scores and has_all and settings.alpha == Settings.alpha):
        return {}
    intervals = []
    for own, score in zip(summaries, scores, strict=True):
        lower, upper = checked(tuple[float, ...], own["corpus_chrf_ci"])
        drawn = (settings.n_bootstrap, 1 - settings.alpha, own.get("entries", 0), settings.seed)
        intervals.append(ConfidenceInterval(names.CHRF, score, lower, upper, upper - lower, *drawn))
    return {names.CHRF: tuple(intervals)}
