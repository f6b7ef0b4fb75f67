"""Turning sheets of blind ratings into the metric `preference`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

from mtsig_tui.data.model import Run
from mtsig_tui.data.scores import PREFERENCE, ScoreColumn, ScoringLog, Signature
from mtsig_tui.errors import InputError
from mtsig_tui.io.rating_sheet import RatingSheet
from mtsig_tui.messages import Option
from mtsig_tui.phrases import counted, listed, quoted
from mtsig_tui.warning import Code, ResultWarning

_FEWEST_RATED = 30


def with_preference(runs: Sequence[Run], paths: Sequence[Path]) -> list[Run]:
    """Return the two runs, each with a `preference` score from the sheets at `paths`.

    An entry scores 1 for a win, 0.5 for a tie and 0 for a loss, averaged over its raters. An
    unrated entry scores NaN.
    """
    if len(runs) != 2:
        raise InputError(
            Option("ratings"),
            f" compare two systems with one run each, but there are {counted(len(runs), 'run')}. "
            "Name just the two runs that were rated",
        )
    by_entry: dict[str, dict[str, float]] = defaultdict(dict)
    n_unfilled = 0
    seen: dict[frozenset[object], RatingSheet] = {}
    for sheet in (sheet for path in paths for sheet in RatingSheet.all_in(path)):
        answers = list(sheet.shares(runs))
        first = seen.setdefault(frozenset(answers), sheet)
        is_another_tab = first.path == sheet.path and first.tab != sheet.tab
        if first is not sheet and not is_another_tab:
            raise InputError(
                f"{first.where} and {sheet.where} hold the same ratings. If one is a copy, name "
                "only one of them. If two people made them, put each person's name in the column "
                "`rater`"
            )
        for entry, rater, share in answers:
            who = rater or sheet.where
            if share is None:
                n_unfilled += 1
            elif by_entry[entry].setdefault(who, share) != share:
                raise InputError(
                    f"{sheet.where}: {quoted(who)} gave two different answers for the id "
                    f"{quoted(entry)}. Keep only one of those rows"
                )
    if not by_entry:
        raise InputError(
            f"{listed(map(str, paths))}: no row is rated yet. Fill in the column `better`, or "
            "rate the entries with `mtsig rate`"
        )
    log = ScoringLog(
        note=_rater_agreement(list(by_entry.values())),
        warnings=tuple(_warnings(n_unfilled, len(by_entry))),
    )
    first_run_share = {entry: fmean(by_rater.values()) for entry, by_rater in by_entry.items()}
    scored = []
    for side, run in enumerate(runs):
        shares = [first_run_share.get(entry, math.nan) for entry in run.entries.ids]
        if side == 1:
            shares = [1 - share for share in shares]
        column = ScoreColumn(
            shares, direction="higher", signature=Signature("blind ratings of pairs"), log=log
        )
        scored.append(run.with_column(PREFERENCE, column))
    return scored


def _warnings(n_unfilled: int, n_rated: int) -> Iterator[ResultWarning]:
    if n_unfilled:
        yield Code.UNFINISHED.saying(
            f"{counted(n_unfilled, 'row')} of the ratings {'is' if n_unfilled == 1 else 'are'} "
            "unfilled. Rate them all, because stopping when the tally looks good gives too many "
            "false results."
        )
    if n_rated < _FEWEST_RATED:
        yield Code.FEW_RATINGS.saying(
            f"The ratings cover only {counted(n_rated, 'entry')}, which is too few for a reliable "
            f"verdict. Rate at least {_FEWEST_RATED} entries, and preferably 100."
        )


def _rater_agreement(entries: Sequence[dict[str, float]]) -> str:
    """Return a sentence on how often raters agree, or "" if no entry has two raters.

    Agreement is over all pairs of ratings of the same entry. Chance agreement is computed from the
    ratings in those pairs, pooled.
    """
    pairs = [pair for ratings in entries for pair in combinations(ratings.values(), 2)]
    if not pairs:
        return ""
    given = [share for pair in pairs for share in pair]
    same = fmean(a == b for a, b in pairs)
    chance = sum((given.count(share) / len(given)) ** 2 for share in set(given))
    kappa = ""
    if chance < 1:
        kappa = f" (Fleiss' κ = {(same - chance) / (1 - chance):z.2f})"
    shared = counted(sum(len(ratings) > 1 for ratings in entries), "entry")
    return f"On the {shared} with several raters, two of them agree {same:.0%} of the time{kappa}."
