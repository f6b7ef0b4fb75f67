"""The sentences and tables that say why one run wins."""

from collections.abc import Iterator

from mtsig_tui import figures
from mtsig_tui.comparison.result import Comparison
from mtsig_tui.comparison.why import Why
from mtsig_tui.metrics.names import FAULTS
from mtsig_tui.phrases import counted, listed
from mtsig_tui.present import wording
from mtsig_tui.present.layout import Block, Plot, Row, Sentence, Span, Table, cells

CAVEAT = "These describe the outputs, and were chosen after looking at them: they are not tests."
_MOST_OF_IT, _PART_OF_IT = 0.5, 0.1
_NOTABLE_PENALTY = 0.02
_IDS_SHOWN = 3


def why_blocks(comparison: Comparison, why: Why) -> Iterator[Block]:
    yield Sentence(f"Why: {summary(comparison, why)}", bold=True)
    yield faults_table(why)
    yield from map(Sentence, remarks(comparison, why))
    if any(bucket.stands_out for bucket in why.words):
        yield words_table(comparison, why)
    yield phrases_table(why)
    yield Sentence(CAVEAT)


def summary(comparison: Comparison, why: Why) -> str:
    test = comparison.test(comparison.primary.name)
    if not (test and test.result.significant):
        return "The gap is not significant, so there may be nothing to explain."
    leader = int(comparison.primary.sign * test.result.delta < 0)
    sentences = [_by_faults(comparison, why, leader), _by_length(why, leader)]
    found = list(filter(None, sentences)) or [_by_words(why, leader)]
    return " ".join(found)


def remarks(comparison: Comparison, why: Why) -> Iterator[str]:
    if not any(why.n_faults):
        yield "Neither run has a broken output."
    elif result := why.without_faults:
        decimals, settings = comparison.decimals(comparison.primary), comparison.settings
        interval = figures.format_interval(result.ci_lower, result.ci_upper, decimals)
        yield (
            f"On the {counted(why.n_without_faults, 'entry')} where neither has a fault, "
            f"{comparison.primary.title} Δ is {figures.format_delta(result.delta, decimals)} "
            f"{interval}, {figures.state_p(result.p_value, settings.alpha, settings.draws)}."
        )
    for kind, reason in why.not_checked.items():
        yield f"Not checked for {FAULTS[kind].lower()}: {reason}."
    ratio, penalty = why.length_ratio, why.brevity_penalty
    yield f"Length against the references: A {ratio.a:.2f}, B {ratio.b:.2f}."
    yield f"BLEU's brevity penalty: A {penalty.a:.2f}, B {penalty.b:.2f}."
    if comparison.has_repeats:
        yield "Faults and phrases are those of each system's median repeat."


def shown_faults(why: Why) -> list[str]:
    return [kind for kind, ids in why.faults.items() if ids.a or ids.b]


def faults_table(why: Why) -> Table:
    rows = []
    for kind in shown_faults(why):
        sides = why.faults[kind].a, why.faults[kind].b
        examples = (", ".join(ids[:_IDS_SHOWN]) + ", …" * (len(ids) > _IDS_SHOWN) for ids in sides)
        rows.append(Row(cells(FAULTS[kind], *(f"{len(ids):,}" for ids in sides), *examples)))
    return Table("Broken outputs", ["Fault", "A", "B", "Ids in A", "Ids in B"], "lrrll", rows)


def words_table(comparison: Comparison, why: Why) -> Table:
    rows = [
        Row(
            cells(
                bucket.bucket,
                f"{bucket.n:,}",
                *(figures.format_score(score, 1) for score in (bucket.a, bucket.b)),
                figures.format_delta(bucket.delta, 1),
                figures.format_interval(bucket.ci_lower, bucket.ci_upper, 1),
            ),
            Span(bucket.ci_lower, bucket.delta, bucket.ci_upper, bucket.stands_out),
        )
        for bucket in why.words
    ]
    return Table(
        "Word F1, by how often the word occurs in the references",
        ["Occurs", "Words", "A", "B", "Δ", f"{wording.confidence(comparison)} on Δ"],
        "lrrrrr",
        rows,
        plot=Plot("Δ against zero", against_zero=True, decimals=1),
    )


def phrases_table(why: Why) -> Table:
    rows = [Row(cells(p.favours, f"{p.a:,}", f"{p.b:,}", p.text)) for p in why.phrases]
    title = "Phrases of the references that one run gets right far more often"
    return Table(title, ["Favours", "A", "B", "Phrase"], "lrrl", rows)


def _by_faults(comparison: Comparison, why: Why, leader: int) -> str:
    metric, loser, own = comparison.primary, "BA"[leader], why.n_faults[1 - leader]
    if own <= why.n_faults[leader]:
        return ""
    broken = f"{counted(own, 'broken output')} of {loser}"
    if why.without_faults is None:
        return f"No entry is sound in both runs: there are {broken}."
    gap, rest = comparison.delta(metric.name), why.without_faults.delta
    explained = 1 - rest / gap
    if explained < _PART_OF_IT:
        return ""
    before, after = (figures.format_delta(x, comparison.decimals(metric)) for x in (gap, rest))
    return (
        f"{'Most' if explained > _MOST_OF_IT else 'Part'} of the gap comes from {broken}; "
        f"without them it is {after} {metric.title}, not {before}."
    )


def _by_length(why: Why, leader: int) -> str:
    penalties, ratios = (vars(sides) for sides in (why.brevity_penalty, why.length_ratio))
    winner, loser = "ab"[leader], "ba"[leader]
    if penalties[winner] - penalties[loser] < _NOTABLE_PENALTY:
        return ""
    return f"{loser.upper()} is short, at {ratios[loser]:.0%} of the references' length."


def _by_words(why: Why, leader: int) -> str:
    sign = -1 if leader else 1
    ahead = [b.bucket for b in why.words if b.stands_out and sign * b.delta > 0]
    opening = "Neither broken outputs nor brevity explain the gap"
    if not ahead:
        return f"{opening}, and no kind of word stands out."
    if len(ahead) == len(why.words):
        return f"{opening}: {'AB'[leader]} gets more words right, rare and common alike."
    return f"{opening}: {'AB'[leader]} is better on words of frequency {listed(ahead)}."
