"""A paper's results table, which has every metric in one table."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from mtsig_tui.analysis.questions.agreement import heard
from mtsig_tui.analysis.questions.ranks import rank
from mtsig_tui.analysis.results.comparison import Comparison
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.format import NO_VALUE, decimals_for
from mtsig_tui.messages import sentences
from mtsig_tui.metrics.info import MetricInfo
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.report import one_system, wording
from mtsig_tui.report.layout import Cell, Row, Table, cells
from mtsig_tui.report.set_tables import AVERAGE, about_no_verdict, score_cell, unscored
from mtsig_tui.report.styling import rank_ranges, styled, systems_in_order
from mtsig_tui.report.verdicts import BETTER, NO_VERDICT, WORSE


class PaperTables:
    """The possible layouts of one table that holds every metric."""

    def __init__(self, result: Analysis) -> None:
        self._result = result = _with_usual_decimals(result)
        self._metrics = heard(result.example, result.metrics)
        self._set_heading = (result.average_by or "test set").capitalize()
        self._parts = {result.set_title(name): part for name, part in result.columns.items()}
        if result.has_average:
            self._parts[AVERAGE] = result.average
        self._systems = sorted(systems_in_order(result), key=lambda name: name != result.baseline)
        self._ranked_by = result.primary if result.style.sort == "score" else None
        self._cluster_starts: set[str] = set()
        self._people = result.overall.people if result.overall else None
        if len(result.systems) < 3 or self._people not in self._metrics:
            self._people = None
        if self._people and result.overall:
            self._rank_as_people_do(result.overall, self._people)
        self._ranks = rank_ranges(result, self._ranked_by) if self._ranked_by else {}
        is_named = result.is_baseline_named and result.settings.baseline
        self._has_baseline = bool(is_named or not self._people)

    def _rank_as_people_do(self, overall: Comparison, people: MetricInfo) -> None:
        standings = rank(overall, people)
        ranked = [overall.systems[standing.run].run_id for standing in standings]
        unrated = unscored(self._result, people)
        unranked = [system for system in self._systems if system not in (*ranked, *unrated)]
        self._systems = [*ranked, *unranked]
        self._metrics.sort(key=lambda metric: metric != people)
        self._ranked_by = people
        for system, (above, below) in zip(ranked[1:], pairwise(standings), strict=True):
            if below.cluster != above.cluster and overall.is_tested:
                self._cluster_starts.add(system)

    @property
    def has_people_beside_metrics(self) -> bool:
        """Whether each test set's automatic scores must be shown next to its human scores."""
        is_mixed = len({metric.is_human for metric in self._metrics}) > 1
        return is_mixed and not self._result.is_transposed

    @property
    def set_names(self) -> list[str]:
        return list(self._parts)

    def layouts(self) -> Iterator[Table]:
        """Yield the table in each layout that suits the result, the most compact first."""
        has_several_metrics = len(self._metrics) > 1
        if len(self._systems) == 1 and any(self._parts):
            table = one_system.scores_table(self._result, self._metrics)
            yield replace(table, title=sentences(f"{table.title}.", *self._about_the_scores()))
            return
        if len(self._parts) == 1 or self.has_people_beside_metrics:
            yield self.metrics_side_by_side()
            return
        if not self._result.is_transposed:
            if has_several_metrics:
                yield self.metrics_side_by_side()
            yield self._sets_across()
        if has_several_metrics:
            yield self.sets_down_together()
        rows = []
        for metric in self._metrics:
            rows += self._under_its_title(metric, self._by_set(metric))
        yield self._table([self._set_heading, *self._labels], rows)

    def sets_down_together(self) -> Table:
        """Return one table with a row for each test set, and the metrics side by side."""
        first, *others = map(self._by_set, self._metrics)
        rows = []
        for row, *rows_of_other_metrics in zip(first, *others, strict=True):
            row_cells = list(row.cells)
            for other_row in rows_of_other_metrics:
                row_cells += other_row.cells[1:]  # Its first cell repeats the test set's name.
            rows.append(replace(row, cells=row_cells))
        table = self._table([self._set_heading, *self._labels * len(self._metrics)], rows)
        spans = ((metric.title, len(self._systems)) for metric in self._metrics)
        return replace(table, groups=[("", 1), *spans]) if others else table

    def sets_down_apart(self) -> list[Table]:
        """Return a table for each metric, with a row for each test set."""
        return [
            replace(
                self._table([self._set_heading, *self._labels], self._by_set(metric)),
                groups=[("", 1), (metric.title, len(self._systems))],
            )
            for metric in self._metrics
        ]

    @property
    def _labels(self) -> list[str]:
        return list(map(self._result.label_of, self._systems))

    def metrics_side_by_side(self, set_names: Sequence[str] = ()) -> Table:
        """Return a table with a row for each system, and the metrics under each test set.

        `set_names` selects the test sets; by default, all are shown.
        """
        set_names = set_names or self.set_names
        columns = [(self._parts[name], metric) for name in set_names for metric in self._metrics]
        rank_heading = ["Rank"] if self._ranks else []
        headings = ["System", *(metric.title for _, metric in columns), *rank_heading]
        table = self._table(headings, self._by_system(columns, is_ranked=True))
        if not any(self._parts):
            return table
        groups = [("", 1), *((name, len(self._metrics)) for name in set_names)]
        return replace(table, groups=groups + [("", 1) for _ in rank_heading])

    def _sets_across(self) -> Table:
        rows = []
        for metric in self._metrics:
            columns = [(part, metric) for part in self._parts.values()]
            metric_rows = self._by_system(columns, is_ranked=metric == self._ranked_by)
            rows += self._under_its_title(metric, metric_rows)
        headings = ["System", *self._parts]
        if self._ranks:
            headings.append("Rank")
        return self._table(headings, rows)

    def _table(self, headings: Sequence[str], rows: Sequence[Row]) -> Table:
        caption = [
            *self._about_the_scores(),
            *self._about_the_marks(rows),
            *self._about_the_order(rows),
        ]
        return Table(sentences(*caption), headings, "l" + "r" * (len(headings) - 1), rows)

    def _cell(self, part: Comparison | None, metric: MetricInfo, system: str) -> Cell:
        cell = score_cell(self._result, part, metric, system)
        if part and metric.direction and len(self._systems) < len(self._result.systems):
            positions = map(part.position, self._systems)
            shown = [position for position in positions if position is not None]
            cell = replace(cell, bold=part.position(system) in part.best_runs(metric, shown))
        if self._has_baseline:
            return cell
        run = part.position(system) if part else None
        has_a_score = part and run is not None and part.has(metric.name, run)
        is_untested = part and has_a_score and run not in part.contenders(metric.name)
        return replace(cell, marker=NO_VERDICT if is_untested else "")

    def _by_system(
        self, columns: Sequence[tuple[Comparison | None, MetricInfo]], *, is_ranked: bool
    ) -> list[Row]:
        rows = []
        for system in self._systems:
            row = cells(self._result.label_of(system))
            row += (self._cell(part, metric, system) for part, metric in columns)
            if self._ranks:
                row.append(Cell(self._ranks.get(system, NO_VALUE) if is_ranked else ""))
            rows.append(Row(row, starts_group=is_ranked and system in self._cluster_starts))
        return rows

    def _by_set(self, metric: MetricInfo) -> list[Row]:
        rows = []
        for name, part in self._parts.items():
            scores = (self._cell(part, metric, system) for system in self._systems)
            rows.append(Row(cells(name, *scores), starts_group=name == AVERAGE))
        if self._ranks:
            if metric == self._ranked_by:
                ranks = [self._ranks.get(system, NO_VALUE) for system in self._systems]
            else:
                ranks = [""] * len(self._systems)
            rows.append(Row(cells("Rank", *ranks)))
        return rows

    def _under_its_title(self, metric: MetricInfo, rows: list[Row]) -> list[Row]:
        if len(self._metrics) == 1:
            return rows
        blanks = [""] * (len(rows[0].cells) - 1)
        return [Row(cells(Cell(metric.title, bold=True), *blanks), starts_group=True), *rows]

    def _about_the_scores(self) -> Iterator[str]:
        result, metrics = self._result, self._metrics
        *others, last = (metric.title for metric in metrics)
        subject = f"{', '.join(others)} and {last}" if others else last
        if result.groups:
            n_sets = len(result.test_sets)
            yield (
                result.style.caption
                or f"{subject}, averaged within groups of {n_sets:,} test sets."
            )
        elif result.has_average:
            each = result.average_by or "test set"
            yield result.style.caption or f"{subject} on each {each}, and on average."
        else:
            yield result.style.caption or f"{subject} on {wording.size(result.example)}."
            yield wording.other_sizes(result.example, metrics)
        if result.has_average:
            yield wording.table_sample(result)
        counts = {len(system.repeats) for part in result.parts for system in part.systems} - {0}
        if counts:
            runs = " or ".join(map(str, sorted(counts)))
            yield f"Scores with ± are the mean and SD over {runs} runs."
        yield wording.lower_is_better(metrics)
        yield from (f"On {m.title}, better means higher." for m in metrics if not m.direction)

    def _about_the_marks(self, rows: Sequence[Row]) -> Iterator[str]:
        result, metrics, example = self._result, self._metrics, self._result.example
        baseline = result.label_of(result.baseline)
        has_marks = example.is_tested and self._has_baseline
        if len(self._systems) > 1:
            yield "The best score is in bold."
        if has_marks:
            yield (
                f"{BETTER} and {WORSE} mark scores significantly better and worse than those of "
                f"{baseline} ({self._test})."
            )
        yield about_no_verdict(rows)
        untested = listed(metric.title for metric in metrics if not metric.has_p_value)
        if untested and self._has_baseline:
            confidence = wording.confidence(example)
            yield f"On {untested}, a mark means that the gap's {confidence} leaves out 0."
        incomplete = [system for system in self._systems if _lacks_a_score(result, system, metrics)]
        if incomplete:
            yield f"{NO_VALUE} marks a missing score."
        if result.baseline in incomplete and has_marks:
            yield f"Where {baseline} has no score, no other system is tested."

    def _about_the_order(self, rows: Sequence[Row]) -> Iterator[str]:
        if self._ranks and self._ranked_by:
            test = "" if self._has_baseline else f" ({self._test})"
            title = self._ranked_by.title
            yield f"Rank is the range of places on {title} that the significance tests allow{test}."
        starts = set(map(self._result.label_of, self._cluster_starts))
        if any(row.starts_group and row.cells[0].text in starts for row in rows):
            yield "Each ranked system significantly beats those ranked below the next line."
        if self._people:
            unrated = map(self._result.label_of, unscored(self._result, self._people))
            yield wording.without_a_score(unrated, self._people)

    @property
    def _test(self) -> str:
        result = self._result
        method, _, _ = wording.method(result.example).partition(", two-sided")
        return f"{method}, p < {result.settings.alpha:g}"


def _lacks_a_score(result: Analysis, system: str, metrics: Sequence[MetricInfo]) -> bool:
    for part in result.parts:
        run = part.position(system)
        if run is None or not all(part.has(metric.name, run) for metric in metrics):
            return True
    return False


def _with_usual_decimals(result: Analysis) -> Analysis:
    """Return the result without the extra decimals that a tiny significant gap would need."""
    style = result.style
    if not result.has_average or "" in style.digits:
        return result
    usual = {}
    for metric in result.metrics:
        scores = chain.from_iterable(part.scores[metric.name] for part in result.test_sets.values())
        usual[metric.name] = decimals_for(metric.is_rate, scores)
    # The first name that matches a metric is used, so the user's digits come first.
    digits = {**style.digits, **{name: n for name, n in usual.items() if name not in style.digits}}
    return styled(result, replace(style, digits=digits))
