"""The warnings about a table as a whole."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mtsig_tui.analysis.questions.agreement import disagreement
from mtsig_tui.analysis.results.result import Analysis
from mtsig_tui.messages import Message, Option, joined, sentences
from mtsig_tui.phrases import listed
from mtsig_tui.records import replace
from mtsig_tui.warning import Code, ResultWarning


def review(table: Analysis, unaligned: Sequence[Sequence[str]]) -> Iterator[ResultWarning]:
    """Yield the warnings about a table, including its test sets' warnings, merged by code.

    Each item of `unaligned` names test sets of the same size that pairing has left with different
    entries.
    """
    yield from _missing_cells(table)
    yield from _not_averaged(table)
    if unaligned:
        yield Code.SETS_UNALIGNED.saying(
            f"The test sets {listed(unaligned[0])} have the same size, but their runs lack "
            "different entries. If they translate the same sources, the confidence interval of "
            "the average is too narrow. Add the missing entries to the runs.",
        )
    parts = {name: table.part(name) for name in (*table.groups, *table.test_sets)}
    if table.has_average:
        parts = {"the average": table.average, **parts}
    yield from disagreement(
        {n: part for n, part in parts.items() if part and part.settings.baseline}
    )
    by_code: dict[str, dict[str, str]] = defaultdict(dict)
    major: set[str] = set()
    average = {"the average": table.average} if table.average else {}
    for name, part in {**average, **table.test_sets}.items():
        for warning in part.warnings:
            if warning.code == Code.METRICS_DISAGREE:
                continue
            by_code[warning.code][name] = warning.message
            if not warning.minor:
                major.add(warning.code)
    for code, messages in by_code.items():
        yield ResultWarning(
            code, _merged_message(messages, list(table.test_sets)), code not in major
        )


def after_rebasing(table: Analysis) -> Analysis:
    """Return the table with the warnings that depend on the baseline brought up to date."""
    stale = (Code.MISSING_CELLS, Code.METRICS_DISAGREE)
    fresh = [warning for warning in review(table, ()) if warning.code in stale]
    kept = [warning for warning in table.warnings if warning.code not in stale]
    return replace(table, warnings=(*fresh, *kept))


def _merged_message(messages: Mapping[str, str], every_set: Sequence[str]) -> str:
    """Merge one warning's messages, keyed by test set, into a single message."""
    first = next(iter(messages.values()))
    same = [name for name, message in messages.items() if message == first]
    others = listed((name for name in messages if name not in same), most=8)
    where = "every test set" if same == every_set and len(same) > 1 else listed(same, most=8)
    similar = ""
    if others:
        similar = (
            f"The same warning applies to {others}. To see its details there, compare the systems "
            "on that test set alone."
        )
    return sentences(f"On {where}:", first, similar)


def _missing_cells(table: Analysis) -> Iterator[ResultWarning]:
    lacking = {}
    for system in table.systems:
        sets = [name for name, part in table.test_sets.items() if part.position(system) is None]
        if sets:
            lacking[system] = sets
    if not lacking:
        return
    cases = listed(
        (f"{system} lacks {listed(sets, 2)}" for system, sets in lacking.items()), 3, "; "
    )
    if len(lacking) > 3:
        cases = f"{listed(lacking, most=40)} each lack a test set"
    remedies = ["Add the runs, or leave out those test sets."]
    if len(lacking) == len(table.systems):
        remedies.append(
            "If some of these are the same system, give them one name with {system} in a pattern."
        )
    if table.baseline in lacking:
        remedies.append(
            f"No average is tested until the baseline, {table.baseline}, has a run on every test "
            "set."
        )
    yield Code.MISSING_CELLS.saying(
        f"Only a system with every test set has an average: {cases}. ",
        joined(remedies),
    )


def _not_averaged(table: Analysis) -> Iterator[ResultWarning]:
    anywhere = {m.name: m.title for part in table.test_sets.values() for m in part.metrics}
    if partial_metrics := listed(anywhere[name] for name in anywhere if not table.metric(name)):
        yield Code.NOT_AVERAGED.saying(
            Message(
                f"These metrics were left out of the table: {partial_metrics}. A metric must "
                "exist on every test set, with the same direction on each. To see it, choose the "
                "test sets that have it with ",
                Option("set"),
                ".",
            ),
        )
