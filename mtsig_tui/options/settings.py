"""The options that decide a result's numbers, and are saved with it."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal

from mtsig_tui import limits
from mtsig_tui.errors import InputError
from mtsig_tui.messages import Option
from mtsig_tui.options.declaring import Group, Topic, option
from mtsig_tui.options.kinds import (
    ByName,
    MetricName,
    Number,
    OneOf,
    OneOrByName,
    Pairs,
    Rules,
    Several,
    Switch,
    Text,
    Whole,
)
from mtsig_tui.phrases import matches
from mtsig_tui.records import replace
from mtsig_tui.stats.methods import Method, fewest_draws

Unit = Literal["entry", "doc", "passage"]
GapSizes = float | dict[str, float] | None  # One size for all metrics, or sizes by metric.
RELIABLE_UNITS = 10
FEWEST_DOCUMENTS = 6  # With fewer, not even a gap in every one of them is significant.
# With fewer units than this, the bootstrap is overconfident. Documents and passages vary in size,
# so more of them are needed.
_FEW_UNITS = {"entry": 50, "doc": 100, "passage": 100}
_SMALLEST_DETECT = 1e-9
_OFFLINE_TOKENIZERS = frozenset({"none", "13a", "intl", "zh", "char", "ja-mecab", "ko-mecab"})


def _tokenizers() -> Iterable[str]:
    from sacrebleu import BLEU

    return list(BLEU.TOKENIZERS)


def _tokenizer_rules(text: str) -> dict[str, str]:
    """Return each tokenizer's name, keyed by its pattern of test sets, in the rules' order."""
    rules: dict[str, str] = {}
    for rule in text.split(Rules.SEPARATOR):
        test_sets, _, name = rule.rpartition("=")
        if name:
            rules.pop(test_sets, None)  # A repeated rule takes its later position.
            rules[test_sets] = name
    return rules


def _needs_no_download(rules: str) -> bool:
    return _OFFLINE_TOKENIZERS.issuperset(_tokenizer_rules(rules).values())


class Settings(Group):
    method: Method = option(
        Method.AUTO,
        OneOf(Method),
        Topic.TESTING,
        "The significance test. auto is the two-sided paired bootstrap, adapted for cases where "
        "few segments differ. bootstrap is the same without that adaptation. koehn is one-sided, "
        "sacrebleu gives sacreBLEU's p-values, and ar is approximate randomisation.",
        label="Method",
        is_harmless=True,
    )
    n_bootstrap: int = option(
        1000,
        Whole(1, limits.MAX_RESAMPLES),
        Topic.TESTING,
        f"The number of bootstrap resamples, up to {limits.MAX_RESAMPLES:,}.",
        label="Resamples",
        is_harmless=True,
    )
    alpha: float = option(
        0.05,
        Number("A", lambda alpha: 0 < alpha < 1, "between 0 and 1"),
        Topic.TESTING,
        "The significance level. A gap is significant if its p-value is below this, and 0.05 "
        "gives 95% confidence intervals.",
        label="α",
        is_harmless=True,
    )
    seed: int = option(
        12345,
        Whole(),
        Topic.TESTING,
        "The random seed of the resampling. The same seed always gives the same numbers.",
        label="Seed",
        is_harmless=True,
    )
    n_trials: int = option(
        10_000,
        Whole(1, limits.MAX_RESAMPLES),
        Topic.TESTING,
        "The number of trials, if the method is approximate randomisation (ar).",
        label="Trials (ar)",
        is_harmless=True,
    )
    resample_by: str = option(
        "auto",
        OneOf(["auto", "entry", "doc", "passage"]),
        Topic.TESTING,
        "What the bootstrap resamples: single entries (segments), or, as a cluster bootstrap, "
        "whole documents or passages of neighbouring entries. auto takes documents if there are 6 "
        "or more, or else passages if the test set is running text.",
        label="Resample by",
        is_harmless=True,
    )
    metrics: tuple[str, ...] = option(
        (),
        Several(MetricName()),
        Topic.SCORING,
        "The metric to test: chrf++, chrf, bleu, spbleu, exact, ter, fault_rate, terms, hter, "
        "comet, cometkiwi, metricx, metricx-qe, bertscore, llm:MODEL, python:FILE.py:FUNCTION, or "
        "a column of scores. Repeat the flag for several. The verdict is about the first.",
        flag="metric",
        short="-m",
        label="Metrics",
        usually="chrf++, bleu, exact and stored scores",
        is_everyday=True,
    )
    tokenize: str | None = option(
        None,
        Rules("[SETS=]NAME", _tokenizers),
        Topic.SCORING,
        "sacreBLEU's tokenizer for BLEU, such as 13a, intl, zh, char, ja-mecab or flores200. To "
        "use one on some test sets only, write '*-zh=zh'.",
        label="Tokenizer",
        usually="chosen by the script of the references",
        is_harmless=_needs_no_download,
    )
    lowercase: bool = option(
        False,
        Switch(),
        Topic.SCORING,
        "Ignore case in BLEU and chrF.",
        label="Ignore case",
        is_harmless=True,
    )
    lower_is_better: tuple[str, ...] = option(
        (),
        Several(MetricName()),
        Topic.SCORING,
        "Treat lower values of this score as better.",
        is_harmless=True,
    )
    higher_is_better: tuple[str, ...] = option(
        (),
        Several(MetricName()),
        Topic.SCORING,
        "Treat higher values of this score as better.",
        is_harmless=True,
    )
    by: tuple[str, ...] = option(
        (),
        Several(Text("FIELD")),
        Topic.EXPLORING,
        "Also test each slice of the test set by this field, such as domain, doc or length.",
        is_harmless=True,
    )
    baseline: str | None = option(
        None,
        Text(),
        Topic.CHOOSING,
        "Compare every other system with this one.",
        is_everyday=True,
        usually="none; in a table, the first that has every test set",
        is_harmless=True,
    )
    groups: tuple[tuple[str, str], ...] = option(
        (),
        Pairs("NAME=SETS", Text(), Text()),
        Topic.CHOOSING,
        "Also test the average over a group of test sets, as in 'into English=*-en'. Separate "
        "several test sets with commas.",
        flag="group",
        is_harmless=True,
    )
    detect: GapSizes = option(
        None,
        OneOrByName(
            "[METRIC=]D",
            Number("D", lambda gap: _SMALLEST_DETECT <= gap < math.inf, "a positive number"),
        ),
        Topic.EXPLORING,
        "Estimate how many segments the test set would need to detect a gap of size D. Repeat the "
        "flag for several metrics.",
        usually="a gap that suits the metric's scale, such as 1 for chrF++",
        is_harmless=True,
    )
    cost: str | None = option(
        None,
        Text("FIELD"),
        Topic.EXPLORING,
        "The column that holds each segment's cost. mtsig then names the cheapest system that is "
        "not significantly worse than the best.",
        usually="a harness's cost_usd, or else its latency_s",
        is_harmless=True,
    )
    top: int = option(
        0,
        Whole(),
        Topic.EXPLORING,
        "Show the N segments that most favour each of two systems.",
        is_harmless=True,
    )
    target_lang: str | None = option(
        None,
        Text(),
        Topic.SCORING,
        "The target language, as a name or an ISO code. The LLM judge is told it, and the metric "
        "terms uses it to match words.",
        is_harmless=True,
    )
    significance: bool = option(
        True, Switch(), None, "Give only the scores, with no significance tests."
    )
    why: bool = option(
        False,
        Switch(),
        Topic.EXPLORING,
        "Explain the gap between two systems by their broken outputs, their length and their "
        "words.",
        is_everyday=True,
        is_harmless=True,
    )
    human: tuple[str, ...] = option(
        (),
        Several(MetricName()),
        Topic.READING,
        "Say that this column holds people's scores, so that the metrics are checked against it. "
        "Columns called esa, mqm, da or human need no flag.",
        is_harmless=True,
    )
    sample: int = option(
        0,
        Whole(),
        Topic.TESTING,
        "Compare the systems on a random sample of N segments, to save time or money.",
        is_harmless=True,
    )
    clean: bool = option(
        False,
        Switch(),
        Topic.SCORING,
        "Before scoring, remove special tokens, subword marks, HTML entities and <think> blocks "
        "from the outputs. Subword marks are removed from the references too.",
        label="Clean stray tokens",
        is_harmless=True,
    )
    as_is: bool = option(
        False,
        Switch(),
        Topic.SCORING,
        "Test the outputs even if they have stray tokens or misaligned lines, or if some scores "
        "look like error codes.",
        label="Test flawed text",
        is_harmless=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_enough(self.n_bootstrap, "resample", tails=2)
        if self.method is Method.AR:
            self._require_enough(self.n_trials, "trial", tails=1)
        if self.why and not self.significance:
            raise InputError(
                Option("why"),
                " needs the significance tests, which are switched off. Switch them on, or leave "
                "it out",
            )

    @property
    def tokenizers(self) -> dict[str, str]:
        """The tokenizers, keyed by their patterns of test sets. The key "" is for all others."""
        return _tokenizer_rules(self.tokenize or "")

    def on_test_set(self, name: str) -> "Settings":
        """Return these settings with the tokenizer of the last rule that matches the test set."""
        tokenizers = self.tokenizers
        for sets, tokenizer in reversed(tokenizers.items()):
            if sets and matches(name, sets):
                return replace(self, tokenize=tokenizer)
        return replace(self, tokenize=tokenizers.get(""))

    @property
    def draws(self) -> int:
        """The number of resamples or trials behind each p-value."""
        return self.n_trials if self.method is Method.AR else self.n_bootstrap

    def halves_below(self, unit: Unit) -> int:
        """Return the number of units below which halves replace the bootstrap, or 0 for never."""
        return _FEW_UNITS[unit] if self.method is Method.AUTO else 0

    def _require_enough(self, count: int, noun: str, tails: int) -> None:
        if tails / (count + 1) < self.alpha:
            return
        fewest = fewest_draws(max(self.alpha, 1e-12), tails)
        problem = (
            f"{count:,} {noun}s are too few for alpha {self.alpha:g}, since nothing could be "
            f"significant: at least {fewest:,} are needed"
        )
        if fewest > limits.MAX_RESAMPLES:
            raise InputError(
                f"{problem}, over the limit of {limits.MAX_RESAMPLES:,}; raise ", Option("alpha")
            )
        raise InputError(problem)


class Rule(Group):
    """The options that decide whether a candidate passes the gate."""

    margins: Mapping[str, float] = option(
        {},
        ByName("[METRIC=]M", Number("M", lambda drop: 0 <= drop < math.inf, "0 or more")),
        Topic.GATING,
        "Pass only if the confidence interval rules out a drop larger than M, in the metric's own "
        "units. Repeat the flag for several metrics.",
        flag="margin",
        keyword="margin",
        is_harmless=True,
    )
    on: str = option(
        "each",
        OneOf(["each", "average"]),
        Topic.GATING,
        "With several test sets, say whether each of them must pass, or only their average.",
        is_harmless=True,
    )

    @property
    def margin(self) -> float | None:
        """The margin for metrics that have no margin of their own, or None."""
        return self.margins.get("")

    @property
    def margins_by_metric(self) -> dict[str, float]:
        return {metric: margin for metric, margin in self.margins.items() if metric}
