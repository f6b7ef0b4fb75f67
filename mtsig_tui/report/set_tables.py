"""The tables of systems by test sets, and the verdict on their average."""

from collections.abc import Iterable, Iterator, Mapping

from mtsig_tui.analysis.questions.choice import shortlist
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.findings import Wins
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import NO_VALUE, format_range
from mtsig_tui.messages import sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import counted, listed
from mtsig_tui.records import replace
from mtsig_tui.report import no_verdict, verdicts, wording
from mtsig_tui.report.faults import plain_cause
from mtsig_tui.report.layout import Cell, Plot, Row, Table, cells

AVERAGE = "Average"
_MARKERS = {"A": verdicts.BETTER, "B": verdicts.WORSE, None: ""}


def score_cell(
    table: Analysis,
    part: Comparison | None,
    metric: MetricInfo,
    system: str,
    *,
    brief: bool = False,
) -> Cell:
    """Return a system's score on a test set or on the average, marked against the baseline."""
    run = part.position(system) if part else None
    if part is None or run is None or metric.name not in part.scores:
        return Cell(NO_VALUE)
    test = table.test(part, metric.name, system)
    marker = _MARKERS[test.result.winner] if test else ""
    baseline = part.position(table.baseline)
    if baseline not in (None, run) and part.why_withheld(metric.name, run, baseline or 0):
        marker = verdicts.NO_VERDICT
    return Cell(
        wording.score_text(part, metric, run, brief=brief),
        bold=bool(metric.direction) and run in part.best_runs(metric),
        marker=marker,
    )


def about_no_verdict(rows: Iterable[Row]) -> str:
    """Return a sentence that explains the no-verdict mark, or "" if no row has the mark."""
    if any(cell.marker == verdicts.NO_VERDICT for row in rows for cell in row.cells):
        return f"{verdicts.NO_VERDICT} marks a score that could not be tested, and is never bold."
    return ""


def summary_headings(table: Analysis) -> list[str]:
    confidence = wording.confidence(table.example)
    overall = AVERAGE if table.has_average else table.set_title(next(iter(table.test_sets)))
    return [overall, "Δ", f"{confidence} on Δ", "p", f"{verdicts.BETTER} / {verdicts.WORSE}"]


def summary_cells(table: Analysis, metric: MetricInfo, system: str) -> list[Cell]:
    score = score_cell(table, table.average, metric, system)
    if system == table.baseline:
        return cells(score, "baseline", "", "", "")
    wins = table.wins(metric.name, system)
    figures = [NO_VALUE] * 3
    if pair := against_baseline(table, table.average, system):
        shown = wording.figures_of(pair, metric)
        figures = [shown.delta, shown.interval, shown.p_value]
    return cells(
        score, *figures, NO_VALUE if wins == Wins(0, 0, 0) else f"{wins.better} / {wins.worse}"
    )


def against_baseline(table: Analysis, part: Comparison | None, system: str) -> Comparison | None:
    """Return `part` with the system as A and the baseline as B.

    Return None if `part` lacks either of them, or if the system is the baseline.
    """
    if part is None or system == table.baseline:
        return None
    a = part.position(system)
    b = part.position(table.baseline)
    return None if a is None or b is None else part.between(a, b)


def shown_names(table: Analysis) -> dict[str, str]:
    """Return each system's displayed name, with its number of repeats, keyed by run id."""
    shown = {run.run_id: wording.run_name(run) for part in table.parts for run in part.systems}
    return {system: shown.get(system, system) for system in table.systems}


def unscored(result: Analysis, metric: MetricInfo) -> list[str]:
    """Return the systems with no score on the metric in any test set, such as unrated ones."""
    scored = {
        system.run_id
        for part in result.test_sets.values()
        for run, system in enumerate(part.systems)
        if part.has(metric.name, run)
    }
    return [system for system in result.systems if system not in scored]


def main_table(
    table: Analysis,
    metric: MetricInfo,
    sets: Mapping[str, Comparison | None],
    *,
    with_p: bool = True,
) -> Table:
    """Return the table of each system's scores on `sets`, and its average against the baseline.

    `sets` holds the test sets or groups that get a column each.
    """
    left_out = unscored(table, metric)
    names = {system: name for system, name in shown_names(table).items() if system not in left_out}
    summary = summary_headings(table)
    kept = [
        n
        for n, heading in enumerate(summary)
        if heading != "p" or table.is_transposed or (with_p and metric.has_p_value)
    ]
    if not table.has_average:
        sets = {}
        kept.pop()  # Drop the count of wins, which adds nothing on a single test set.
    summary = [summary[n] for n in kept]
    rows = []
    ranks = {}
    if table.average and table.style.sort == "score":
        for standing in rank(table.average, metric):
            run_id = table.average.systems[standing.run].run_id
            ranks[run_id] = format_range(standing.rank_best, standing.rank_worst)
    if ranks:
        summary.append("Rank")
    for system, name in names.items():
        scores = [score_cell(table, part, metric, system) for part in sets.values()]
        pair = against_baseline(table, table.average, system)
        system_summary = summary_cells(table, metric, system)
        row = cells(name, *scores, *(system_summary[n] for n in kept))
        if ranks:
            row.append(Cell(ranks.get(system, NO_VALUE)))
        rows.append(Row(row, wording.figures_of(pair, metric).span if pair else None))
    decimals = table.average.decimals(metric) if table.average else None
    laid_out = Table(
        f"{metric.title} against {table.label_of(table.baseline)} · "
        f"{counted(len(table.test_sets), 'test set')}",
        ["System", *map(table.set_title, sets), *summary],
        "l" + "r" * (len(sets) + len(summary)),
        rows,
        note=sentences(
            verdicts.legend(metric, table.settings.alpha),
            about_no_verdict(rows),
            wording.without_a_score(map(table.label_of, left_out), metric),
        ),
        plot=Plot("Δ against zero", against_zero=True, decimals=decimals),
        summary_columns=len(summary),
    )
    if table.is_transposed and sets:
        return _transposed(laid_out, len(sets))
    return laid_out


def groups_table(table: Analysis, metric: MetricInfo) -> Table:
    """Return the table of each system's gap to the baseline, on each group's average."""
    rows = []
    for name, group in table.groups.items():
        for system in table.systems:
            pair = against_baseline(table, group.average, system)
            if pair and pair.has(metric.name, 0, 1):
                shown = wording.figures_of(pair, metric)
                p_value = Cell(shown.p_value, marker=shown.marker)
                size = f"{len(group.test_sets):,}"
                row = cells(
                    table.set_title(name),
                    table.label_of(system),
                    size,
                    shown.delta,
                    shown.interval,
                    p_value,
                )
                rows.append(Row(row, shown.span))
    return Table(
        f"{metric.title} against {table.label_of(table.baseline)} · by group",
        ["Group", "System", "Sets", "Δ", f"{wording.confidence(table.example)} on Δ", "p"],
        "llrrrr",
        rows,
        key_columns=2,
        plot=Plot("Δ against zero", against_zero=True, decimals=table.example.decimals(metric)),
    )


def choices_table(table: Analysis, metric: MetricInfo) -> Table:
    """Return the table of each test set's best system and those not significantly worse."""
    has_costs = any(part.systems[0].expenses for part in table.test_sets.values())
    rows = []
    for name, part in table.test_sets.items():
        if found := shortlist(part, metric):
            labels = [system.label for system in part.systems]
            as_good = listed((labels[run] for run in found.as_good), 3) or "none"
            row = cells(table.set_title(name), Cell(labels[found.best], bold=True), as_good)
            if has_costs:
                row += cells(NO_VALUE if found.cheapest is None else labels[found.cheapest])
            rows.append(Row(row))
    headings = [
        (table.average_by or "test set").capitalize(),
        "Best",
        f"Not {verdicts.surely(metric)} worse",
    ]
    if has_costs:
        headings.append("Cheapest of these")
    return Table(f"Which system to choose, by {metric.title}", headings, "l" * len(headings), rows)


def _transposed(table: Table, n_sets: int) -> Table:
    """Return the table with a column for each system, and a row for each test set."""
    columns = zip(table.headings, *(row.cells for row in table.rows), strict=True)
    (_, *systems), *lines = columns
    return replace(
        table,
        headings=["Test set", *(system.text for system in systems)],
        alignment="l" + "r" * len(systems),
        rows=[Row(cells(*line), starts_group=n == n_sets) for n, line in enumerate(lines)],
        plot=None,
        summary_columns=0,
    )


def average_verdict(table: Analysis, metric: MetricInfo) -> str:
    """Return the verdict on the average over the test sets, with any caveats."""
    withheld = no_verdict.on_result(table, [metric])
    is_tested = any(table.test(table.average, metric.name, system) for system in table.systems)
    if withheld and not is_tested:
        return withheld
    remarks = _about_the_test_sets(table) if is_tested else ()
    return sentences(_on_the_average(table, metric), withheld, *remarks)


def _about_the_test_sets(table: Analysis) -> Iterator[str]:
    """Yield caveats about test sets that have too few documents, or many broken outputs."""
    parts = {table.set_title(name): part for name, part in table.test_sets.items()}
    few = [
        f"{name} has only {part.n_documents}"
        for name, part in parts.items()
        if part.has_few_documents
    ]
    if few and (table.has_average or len(table.systems) > 2):
        yield f"The result holds on these documents only, as {listed(few, 3)}."
    causes = {name: cause for name, part in parts.items() if (cause := plain_cause(part))}
    if len(causes) == 1:
        yield from (f"On {name}: {cause}" for name, cause in causes.items())
    elif causes:
        yield f"On {listed(causes, 3)}, a fifth or more of some system's outputs are broken."


def _on_the_average(table: Analysis, metric: MetricInfo) -> str:
    tests = {system: table.test(table.average, metric.name, system) for system in table.systems}
    winners = {system: test.result.winner for system, test in tests.items() if test}
    if not winners:
        has_all = all(
            part.position(table.baseline) is not None for part in table.test_sets.values()
        )
        reason = "" if has_all else ", which lacks a test set"
        return (
            f"No average of {metric.title} is tested against "
            f"{table.label_of(table.baseline)}{reason}."
        )
    if len(winners) == 1:
        [only_system] = winners
        if pair := against_baseline(table, table.average, only_system):
            if not table.has_average:
                return verdicts.verdict(pair, metric)
            return f"On average: {verdicts.verdict(replace(pair, n_documents=0), metric)}"
    average = table.average
    assert average
    best_first = [average.systems[standing.run].run_id for standing in rank(average, metric)]
    surely, baseline = verdicts.surely(metric), table.label_of(table.baseline)
    findings = {
        "A": f"{surely} {wording.better(metric)} than {baseline}",
        "B": f"{surely} {wording.worse(metric)} than {baseline}",
        None: f"not {surely} different from {baseline}",
    }
    found = []
    tested = [system for system in dict.fromkeys([*best_first, *winners]) if system in winners]
    for side, finding in findings.items():
        labels = [table.label_of(system) for system in tested if winners[system] == side]
        if labels:
            verb = "are" if len(labels) > 1 else "is"
            found.append(f"{listed(labels, 3)} {verb} {finding}.")
    subject = f"average {metric.title}" if table.has_average else metric.title
    return (
        f"On {subject}, {' '.join(found)}{verdicts.dissent(average, metric, average.shown_pairs)}"
    )
