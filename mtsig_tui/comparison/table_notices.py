"""Warnings about a table. One that many test sets share is said once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from mtsig_tui.comparison.result import Notice, Result
from mtsig_tui.comparison.result_notices import borderline
from mtsig_tui.phrases import listed


def review(table: Result, unaligned: Sequence[Sequence[str]]) -> Iterator[Notice]:
    """`unaligned` holds sets of one size that pairing has left with different entries."""
    yield from _missing_cells(table)
    yield from _not_averaged(table)
    if unaligned:
        yield Notice(
            "sets_unaligned",
            f"{listed(unaligned[0])} are of one size, but pairing has left them different entries. "
            "If they translate the same sources, the average's interval is too narrow: complete "
            "the runs.",
        )
    by_code: dict[str, dict[str, str]] = defaultdict(dict)
    average = {"the average": table.average} if table.average else {}
    for name, part in {**average, **table.test_sets}.items():
        # Among so many cells, only those of the primary metric are worth this warning.
        notices = [notice for notice in part.notices if notice.code != "borderline"]
        if part.baseline is not None:
            notices += borderline(part, only=table.primary.name)
        for notice in notices:
            by_code[notice.code][name] = notice.message
    for code, messages in by_code.items():
        yield Notice(code, _once(messages, list(table.test_sets)))


def after_rebasing(table: Result) -> Result:
    """Without the runs, the checks on single pairs cannot be made again for a new baseline."""
    stale = ("borderline", "fragile", "documents_matter", "missing_cells", "not_checked")
    unchecked = Notice(
        "not_checked",
        "The baseline was changed in a saved table, so its stars were not checked for fragility or "
        "against documents. Make the table again from its runs before you report them.",
    )
    table = table.with_parts(
        lambda part: replace(part, notices=tuple(n for n in part.notices if n.code not in stale))
    )
    fresh = [notice for notice in review(table, ()) if notice.code in stale]
    return replace(
        table, notices=(unchecked, *fresh, *(n for n in table.notices if n.code not in stale))
    )


def _once(messages: Mapping[str, str], every_set: Sequence[str]) -> str:
    first = next(iter(messages.values()))
    same = [name for name, message in messages.items() if message == first]
    others = listed((name for name in messages if name not in same), most=8)
    where = "every test set" if same == every_set and len(same) > 1 else listed(same, most=8)
    return f"On {where}: {first}" + (f" Likewise on {others}." if others else "")


def _missing_cells(table: Result) -> Iterator[Notice]:
    lacking = {
        system: sets
        for system in table.systems
        if (sets := [n for n, part in table.test_sets.items() if part.position(system) is None])
    }
    if not lacking:
        return
    cases = listed(
        (f"{system} lacks {listed(sets, 2)}" for system, sets in lacking.items()), 3, "; "
    )
    if len(lacking) > 3:
        cases = f"{listed(lacking, most=40)} lack some"
    remedy = "Add the runs, or leave out those test sets."
    if len(lacking) == len(table.systems):
        remedy += " If some of these are one system, name it with {system} in a pattern."
    if table.baseline in lacking:
        remedy += f" No average is tested until {table.baseline}, the --baseline, has them all."
    yield Notice(
        "missing_cells", f"Only a system with every test set has an average: {cases}. {remedy}"
    )


def _not_averaged(table: Result) -> Iterator[Notice]:
    anywhere = {m.name: m.title for part in table.test_sets.values() for m in part.metrics}
    if partial_metrics := listed(anywhere[name] for name in anywhere if not table.metric(name)):
        yield Notice(
            "not_averaged",
            f"Left out of the table: {partial_metrics}. A metric must be on every test set, and "
            "point the same way on each; choose those sets with --set.",
        )
