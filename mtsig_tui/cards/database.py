"""Updating the runs' rows in `run_cards` in one transaction, so that all change or none does."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from mtsig_tui.analysis.checks.input_warnings import is_rounding_of
from mtsig_tui.analysis.engine.experiment import Experiment
from mtsig_tui.analysis.engine.progress import finish
from mtsig_tui.analysis.engine.workspace import Workspace
from mtsig_tui.cards import COLUMNS, migration
from mtsig_tui.data.model import Run
from mtsig_tui.data.scores import COMET_SCORE
from mtsig_tui.errors import InputError
from mtsig_tui.format import format_percent, format_score
from mtsig_tui.metrics.languages import default_tokenizer, special_script
from mtsig_tui.metrics.registry import BLEU, CHRF, DEFAULTS, EXACT_MATCH
from mtsig_tui.options.settings import Settings
from mtsig_tui.phrases import listed, quoted
from mtsig_tui.records import Record

_INTERVAL_PREFIXES = {CHRF: "chrf", EXACT_MATCH: "exact_match"}


class Card(Record):
    run_id: str
    where: str
    values: Mapping[str, float]  # By column. A column that is absent here is left unchanged.


def card_for(run: Run, workspace: Workspace) -> Card:
    stored = run.stored
    if not stored.scores:
        raise InputError(f"{run.where}: it stores no scores; make a report with `mtsig test`")
    if unfit := listed(_unfit_settings(run)):
        raise InputError(
            f"{run.where}: it was made with {unfit}, but the columns hold 95% intervals and "
            "case-sensitive BLEU with the default tokenizer; score it again with `mtsig test`, "
            "without --alpha, --tokenize or --lowercase"
        )
    intervals = dict(stored.intervals)
    if any(name in stored.scores and name not in intervals for name in _INTERVAL_PREFIXES):
        intervals = _computed_intervals(run, workspace) | intervals
    values = {name: stored.scores[name] for name in (COMET_SCORE, BLEU) if name in stored.scores}
    for name, prefix in _INTERVAL_PREFIXES.items():
        if name in intervals:
            values[f"{prefix}_ci_lower"], values[f"{prefix}_ci_upper"] = intervals[name]
    return Card(run.run_id, run.where, values)


def _unfit_settings(run: Run) -> Iterator[str]:
    stored = run.stored
    for level in sorted(stored.confidence_levels):
        if not math.isclose(level, 1 - Settings().alpha):
            yield f"{format_percent(level)} intervals"
    # The harness's default is always 13a; ours follows the script.
    by_script = default_tokenizer(special_script(run.entries.references or ()))
    if stored.tokenize not in (None, "13a", by_script):
        yield f"the {stored.tokenize} tokenizer"
    if stored.lowercase:
        yield "case ignored"


def _computed_intervals(run: Run, workspace: Workspace) -> dict[str, tuple[float, float]]:
    """Compute confidence intervals for the scores that a report stores.

    It raises InputError if mtsig gets different scores, because the intervals would not fit them.
    """
    stored = run.stored
    settings = Settings(metrics=DEFAULTS, tokenize=stored.tokenize, lowercase=stored.lowercase)
    comparison = finish(Experiment.of_run(run, workspace).test(settings)).only
    for metric in comparison.metrics:
        theirs = stored.scores.get(metric.name)
        [ours] = comparison.scores[metric.name]
        if theirs is not None and not is_rounding_of(theirs, ours, metric):
            raise InputError(
                f"{run.where}: the report has no intervals, and mtsig cannot add any, because it "
                f"computes {format_score(ours, 4)} for {metric.title} where the report has "
                f"{theirs:g}. Score the run again with `mtsig test`"
            )
    return {
        name: (interval.ci_lower, interval.ci_upper)
        for name, [interval] in comparison.intervals.items()
        if name in stored.scores
    }


_WHERE = sql.SQL("WHERE run_card->>'run_id' = %s")
_TIMEOUT_SECONDS = 10
# Supabase adds these to its pooler's URLs for other clients, but libpq refuses them.
_FOREIGN_PARAMETERS = ("pgbouncer", "connection_limit", "pool_timeout", "supa")


class Change(Record):
    run_id: str
    column: str
    old: float | None
    new: float


def store(cards: Sequence[Card], url: str, *, migrate: bool, dry_run: bool) -> list[Change]:
    """Write the cards to the database at `url`, and return the values that changed.

    A dry run does the same work and rolls it back, so it meets the same errors.
    """
    parameters = {"connect_timeout": _TIMEOUT_SECONDS, **_parse(url)}
    try:
        # Supabase's transaction pooler cannot keep prepared statements.
        with (
            psycopg.connect(**parameters, prepare_threshold=None) as connection,
            connection.transaction(force_rollback=dry_run),
        ):
            connection.execute(f"SET LOCAL lock_timeout = '{_TIMEOUT_SECONDS}s'")
            if migrate:
                connection.execute(migration())
            return [change for card in cards for change in _update(connection, card)]
    except psycopg.errors.UndefinedTable:
        problem = "there is no table run_cards; its rows are created elsewhere, not by mtsig"
    except psycopg.errors.UndefinedColumn as error:
        hint = ""
        if any(name in str(error) for name in COLUMNS):
            hint = "; add it with --migrate"
        problem = f"run_cards lacks a column ({error.diag.message_primary}){hint}"
    except (psycopg.Error, UnicodeError) as error:
        problem = f"database error: {' '.join(str(error).split())}"
        if password := parameters.get("password"):
            problem = problem.replace(str(password), "***")
    except InputError as error:
        problem = str(error)
    raise InputError(f"{problem}. Nothing was changed") from None


def _parse(url: str) -> dict[str, Any]:
    """Return the connection parameters in a database URL, or raise InputError if it is invalid.

    The error never quotes the URL or the driver's message, because both can hold the password.
    """
    unusable = InputError(
        "the database URL is not valid; expected postgresql://USER:PASSWORD@HOST:PORT/NAME, with "
        "any @, / or % in the password percent-encoded"
    )
    credentials = url.partition("://")[2].rpartition("@")[0]
    # After an unescaped @ or /, the driver would print the rest of the password as the host.
    if "@" in credentials or "/" in credentials:
        raise unusable
    address, mark, query = url.rpartition("?")
    if mark and credentials in address:
        pairs = query.split("&")
        kept = [pair for pair in pairs if pair.partition("=")[0] not in _FOREIGN_PARAMETERS]
        url = f"{address}?{'&'.join(kept)}"
    try:
        return dict(conninfo_to_dict(url))
    except (psycopg.Error, UnicodeError):
        raise unusable from None


def _update(connection: psycopg.Connection[Any], card: Card) -> list[Change]:
    columns = sql.SQL(", ").join(map(sql.Identifier, COLUMNS))
    select = sql.SQL("SELECT {} FROM run_cards {}").format(columns, _WHERE)
    rows = connection.execute(select, [card.run_id]).fetchall()
    run = f"the run {quoted(card.run_id)}"
    if not rows:
        raise InputError(f"{card.where}: {run} has no row in run_cards that this role can see")
    if len(rows) > 1:
        raise InputError(f"{card.where}: {run} has {len(rows)} rows in run_cards, not one")
    old = dict(zip(COLUMNS, rows[0], strict=True))
    new = {column: value for column, value in card.values.items() if value != old[column]}
    if new:
        assignment = sql.SQL("{} = %s")
        assignments = sql.SQL(", ").join(assignment.format(sql.Identifier(name)) for name in new)
        update = sql.SQL("UPDATE run_cards SET {} {}").format(assignments, _WHERE)
        if connection.execute(update, [*new.values(), card.run_id]).rowcount != 1:
            raise InputError(
                f"{card.where}: the update of {run} was filtered out, most likely by row-level "
                "security; connect as a role that may update run_cards"
            )
    return [Change(card.run_id, column, old[column], value) for column, value in new.items()]
