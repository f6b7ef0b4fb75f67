"""The sentences and tables that explain why one run wins."""

import math
from collections.abc import Iterator, Sequence

from mtsig_tui.analysis.questions.agreement import camps
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.why import Why
from mtsig_tui.format import format_delta, format_interval, format_score, format_share, state_p
from mtsig_tui.messages import Message
from mtsig_tui.metrics.registry import FAULTS, TERMS
from mtsig_tui.options.settings import RELIABLE_UNITS
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.report import wording
from mtsig_tui.report.layout import Block, Plot, Row, Sentence, Span, Table, cells
from mtsig_tui.stats.methods import SignificanceResult

CAVEAT = (
    "These findings were picked after looking at the outputs, so they describe the gap and are "
    "not significance tests."
)
_NEARLY_ALL, _MOST_OF_IT, _PART_OF_IT = 0.95, 0.5, 0.1
_IDS_SHOWN = 3
_CHECKED = "a fault of the kinds that were checked"


def why_blocks(comparison: Comparison, why: Why) -> Iterator[Block]:
    yield Sentence(f"Why: {summary(comparison, why)}", bold=True)
    yield from (
        _for_a_paper(comparison, errors_table(comparison, why, name)) for name in why.errors
    )
    yield _for_a_paper(comparison, faults_table(why))
    yield from map(Sentence, remarks(comparison, why))
    yield _for_a_paper(comparison, terms_table(why))
    if any(bucket.stands_out for bucket in why.words):
        yield _for_a_paper(comparison, words_table(comparison, why))
    yield _for_a_paper(comparison, phrases_table(why))
    yield Sentence(CAVEAT)


def summary(comparison: Comparison, why: Why) -> str:
    typography = [_by_typography(comparison, result) for result in why.without_typography]
    for result in why.without_typography:
        gap = comparison.delta(result.metric_name)
        if result.metric_name == comparison.primary.name and result.delta / gap < _MOST_OF_IT:
            return " ".join(typography)
    return " ".join([_main_cause(comparison, why), *typography])


def _by_typography(comparison: Comparison, plain: SignificanceResult) -> str:
    metric = comparison.metric(plain.metric_name)
    assert metric
    settings, decimals = comparison.settings, comparison.decimals(metric)
    gap = comparison.delta(metric.name)
    share = 1 - plain.delta / gap
    amount = "All" if share > _NEARLY_ALL else f"About {format_share(round(share, 1))}"
    return (
        f"{amount} of the gap on {metric.title} is typography: with one style of quotation marks "
        f"and dashes, Δ is {format_delta(plain.delta, decimals)} "
        f"({state_p(plain.p_value, settings.alpha, settings.draws)}), not "
        f"{format_delta(gap, decimals)}."
    )


def _main_cause(comparison: Comparison, why: Why) -> str:
    test = comparison.test(comparison.primary.name)
    if comparison.why_withheld(comparison.primary.name):
        return "There is no verdict, so there is no gap to explain."
    if not (test and test.result.significant):
        rest = why.without_faults
        if rest and rest.significant and any(why.n_faults):
            return (
                "The gap is not significant, but broken outputs "
                f"({why.n_faults[0]:,} of A, {why.n_faults[1]:,} of B) may hide one: without "
                f"them it is {_gap(comparison, rest.delta)} {comparison.primary.title}."
            )
        if decisive := listed(metric.title for camp in camps(comparison) for metric in camp):
            title = comparison.primary.title
            return f"The gap on {title} is not significant, but it is on {decisive}."
        return "The gap is not significant, so there may be nothing to explain."
    leader = 1 if comparison.primary.sign * test.result.delta < 0 else 0  # 0 is A, and 1 is B.
    sign = 1 if leader == 0 else -1
    parts = why.errors.get(comparison.primary.name, ())
    widest = min(parts, key=lambda part: sign * part.delta, default=None)
    if widest and widest.stands_out and sign * widest.delta < 0:
        a, b = (_amount(comparison, comparison.primary.name, x) for x in (widest.a, widest.b))
        return (
            f"Of the errors that were marked, {'BA'[leader]} loses most on {widest.bucket} (A "
            f"{a}, B {b})."
        )
    if comparison.primary.name == TERMS and why.terms:
        worst = max(why.terms, key=lambda term: sign * (term.b - term.a))
        return (
            f"The term that adds most to the gap is “{worst.target}”, which A misses "
            f"{counted(worst.a, 'time')} and B {counted(worst.b, 'time')}."
        )
    if not why.faults:
        return "No one kind of error stands out."
    is_circular = comparison.primary.counts_faults
    has_too_few_left = why.without_faults is None or why.n_without_faults < RELIABLE_UNITS
    if why.n_faults[1 - leader] and (is_circular or has_too_few_left):
        broken = counted(why.n_faults[1 - leader], "broken output")
        return f"{'BA'[leader]} has {broken}, and {'AB'[leader]} has {why.n_faults[leader]:,}."
    causes = [_by_faults(comparison, why, leader), _by_length(comparison, why, leader)]
    found = [
        (share, cause) for share, cause in sorted(causes, reverse=True) if share >= _PART_OF_IT
    ]
    sentences = []
    for place, (share, cause) in enumerate(found):
        amount = "Most" if place == 0 and share > _MOST_OF_IT else "Part"
        sentences.append(f"{amount} of the gap comes from {cause}.")
    if not (found and found[0][0] > _MOST_OF_IT):
        is_shared = sum(share for share, _ in found) > _MOST_OF_IT
        opening = "No one cause explains most of the gap." if is_shared else _by_words(why, leader)
        sentences.insert(0, opening)
    return " ".join(sentences)


def remarks(comparison: Comparison, why: Why) -> Iterator[str]:
    ratio, penalty = why.length_ratio, why.brevity_penalty
    if not why.faults:
        return
    if not any(why.n_faults):
        yield f"Neither run has {_CHECKED if why.not_checked else 'a broken output'}."
    elif result := why.without_faults:
        decimals = comparison.decimals(comparison.primary)
        settings = comparison.settings
        evidence = format_interval(result.ci_lower, result.ci_upper, decimals)
        if comparison.primary.has_p_value:
            evidence += f", {state_p(result.p_value, settings.alpha, settings.draws)}"
        yield (
            f"On the {counted(why.n_without_faults, 'entry')} where neither has a fault, "
            f"{comparison.primary.title} Δ is {format_delta(result.delta, decimals)} "
            f"{evidence}."
        )
    for reason in dict.fromkeys(why.not_checked.values()):
        kinds = [
            FAULTS[kind].lower() for kind in why.not_checked if why.not_checked[kind] == reason
        ]
        yield Message(f"Not checked for {', '.join(kinds)}: ", reason, ".")
    if ratio and penalty:
        yield f"Length against the references: A {ratio.a:.2f}, B {ratio.b:.2f}."
        yield f"BLEU's brevity penalty: A {penalty.a:.2f}, B {penalty.b:.2f}."
    if comparison.has_repeats:
        yield (
            "For a system with repeats, the faults and phrases are those of its middle-scoring "
            "repeat."
        )


def shown_faults(why: Why) -> list[str]:
    return [kind for kind, ids in why.faults.items() if ids.a or ids.b]


def faults_table(why: Why) -> Table:
    rows = []
    for kind in shown_faults(why):
        sides = why.faults[kind].a, why.faults[kind].b
        examples = map(_first_few, sides)
        rows.append(Row(cells(FAULTS[kind], *(f"{len(ids):,}" for ids in sides), *examples)))
    return Table("Broken outputs", ["Fault", "A", "B", "Ids in A", "Ids in B"], "lrrll", rows)


def _first_few(ids: Sequence[str]) -> str:
    if len(ids) > _IDS_SHOWN:
        ids = [*ids[:_IDS_SHOWN], "…"]
    return ", ".join(ids)


def words_table(comparison: Comparison, why: Why) -> Table:
    rows = []
    for bucket in why.words:
        row = cells(
            bucket.bucket,
            f"{bucket.n:,}",
            format_score(bucket.a, 1),
            format_score(bucket.b, 1),
            format_delta(bucket.delta, 1),
            format_interval(bucket.ci_lower, bucket.ci_upper, 1),
        )
        span = Span(bucket.ci_lower, bucket.delta, bucket.ci_upper, bucket.stands_out)
        rows.append(Row(row, span))
    return Table(
        "Word F1, by how often the word occurs in the references",
        ["Occurs", "Words", "A", "B", "Δ", f"{wording.confidence(comparison)} on Δ"],
        "lrrrrr",
        rows,
        plot=Plot("Δ against zero", against_zero=True, decimals=1),
    )


def errors_table(comparison: Comparison, why: Why, name: str) -> Table:
    is_penalty = _is_penalty(comparison, name)
    decimals = 3 if is_penalty else int(comparison.has_repeats)
    rows = []
    for part in why.errors[name]:
        amounts = (_amount(comparison, name, amount) for amount in (part.a, part.b))
        gap = (
            format_delta(part.delta, decimals),
            format_interval(part.ci_lower, part.ci_upper, decimals),
        )
        span = Span(part.ci_lower, part.delta, part.ci_upper, part.stands_out)
        rows.append(Row(cells(part.bucket, *amounts, *gap), span))
    metric_title = comparison.title_of(name)
    if is_penalty:
        title = f"{metric_title} by kind of error; the parts add up to the whole"
    else:
        title = f"Errors marked by {metric_title}"
    return Table(
        title,
        ["Error", "A", "B", "Δ", f"{wording.confidence(comparison)} on Δ"],
        "lrrrr",
        rows,
        plot=Plot("Δ against zero", against_zero=True, decimals=decimals),
    )


def _is_penalty(comparison: Comparison, name: str) -> bool:
    metric = comparison.metric(name)
    return bool(metric and metric.direction == "lower")


def _amount(comparison: Comparison, name: str, amount: float) -> str:
    return format_score(amount, 3 if _is_penalty(comparison, name) else int(comparison.has_repeats))


def phrases_table(why: Why) -> Table:
    rows = [Row(cells(p.favours, f"{p.a:,}", f"{p.b:,}", p.text)) for p in why.phrases]
    title = "Phrases of the references that one run gets right far more often"
    return Table(title, ["Favours", "A", "B", "Phrase"], "lrrl", rows, quotes_text=True)


def terms_table(why: Why) -> Table:
    rows = []
    for term in why.terms:
        text = f"{term.source} → {term.target}" if term.source else term.target
        rows.append(Row(cells(f"{term.n:,}", f"{term.a:,}", f"{term.b:,}", text)))
    title = "The terms that each system misses most, and how often it misses them"
    return Table(title, ["Entries", "A", "B", "Term"], "rrrl", rows, quotes_text=True)


def _for_a_paper(comparison: Comparison, table: Table) -> Table:
    names = dict(zip("AB", (run.label for run in comparison.systems), strict=True))
    sides = "; ".join(f"{side}: {name}" for side, name in names.items())
    headings = [names.get(heading, heading) for heading in table.headings]
    return replace(table, full_title=f"{table.title} ({sides})", full_headings=headings)


def _gap(comparison: Comparison, delta: float) -> str:
    return format_delta(delta, comparison.decimals(comparison.primary))


def _by_faults(comparison: Comparison, why: Why, leader: int) -> tuple[float, str]:
    """Return the share of the gap that broken outputs explain, and a phrase that describes them."""
    metric = comparison.primary
    count = why.n_faults[1 - leader]
    if not (count and why.without_faults):
        return 0, ""
    gap = comparison.delta(metric.name)
    rest = why.without_faults.delta
    return 1 - rest / gap, (
        f"{counted(count, 'broken output')} of {'BA'[leader]}; without them it is "
        f"{_gap(comparison, rest)} {metric.title}, not {_gap(comparison, gap)}"
    )


def _by_length(comparison: Comparison, why: Why, leader: int) -> tuple[float, str]:
    """Return the share of the gap that short outputs explain, and a phrase that describes them.

    The estimate uses BLEU's brevity penalty. It also serves for chrF, which weighs recall most, so
    that a short run loses about the same share of both.
    """
    if not why.length_ratio:
        return 0, ""
    metric = comparison.primary
    ratio = why.length_ratio.mirrored() if leader else why.length_ratio
    # Broken outputs may be short too, but their share of the gap is counted separately.
    unbroken_share = 1 - why.n_faults[1 - leader] / comparison.n_entries
    if not (metric.weighs_length and ratio.a and ratio.b):
        return 0, ""
    shortfall = max(unbroken_share / ratio.b, 1) - max(
        1 / ratio.a, 1
    )  # The log of the brevity penalties.
    lost = comparison.scores[metric.name][1 - leader] * math.expm1(min(shortfall, 10))
    return (
        lost / abs(comparison.delta(metric.name)),
        f"brevity: {'BA'[leader]} is short, at {ratio.b:.0%} of the references' length",
    )


def _by_words(why: Why, leader: int) -> str:
    """Return the sentence for a gap that neither broken outputs nor brevity mostly explain.

    It names the word frequency on which the leader is furthest ahead, if one stands out.
    """
    buckets = [bucket.mirrored() if leader else bucket for bucket in why.words]
    ahead = [bucket for bucket in buckets if bucket.stands_out and bucket.delta > 0]
    faults = "broken outputs"
    if why.not_checked:
        faults = "the faults that were checked"
    if not why.length_ratio:
        return "Broken outputs do not explain most of the gap."
    opening = f"Neither {faults} nor brevity explain most of the gap"
    if not ahead and any(bucket.stands_out for bucket in buckets):
        return (
            f"{opening}, nor do words: {'BA'[leader]} matches more of the references' words, "
            "not fewer."
        )
    if not ahead:
        return f"{opening}, and no kind of word stands out."
    widest = max(ahead, key=lambda bucket: bucket.delta)
    scores = " against ".join(format_score(score, 1) for score in (widest.a, widest.b))
    occur = "occur once" if widest.bucket == "1" else f"occur {widest.bucket} times"
    which = "is better on words"
    if len(ahead) > 1:
        which = "gets more words right, above all those"
    return f"{opening}: {'AB'[leader]} {which} that {occur} in the references (F1 {scores})."
