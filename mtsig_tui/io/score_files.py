"""`--scores NAME=PATH`: a run's scores from another file, joined by id or by line."""

import math
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path, PurePath

from mtsig_tui.data.align import unequal_lengths
from mtsig_tui.data.join import Side, matching_rows, mean_likeness, numbers_in, shared_texts
from mtsig_tui.data.model import Entries, InputFile, Run, RunKey
from mtsig_tui.data.scores import (
    COMET_SCORE,
    DIRECTIONS,
    METRICX_SCORE,
    Origin,
    ScoreRecord,
    ScoringLog,
    is_human,
)
from mtsig_tui.data.values import is_bookkeeping
from mtsig_tui.errors import InputError, naming
from mtsig_tui.io import patterns
from mtsig_tui.io.formats.delimited import as_typed
from mtsig_tui.io.formats.ratings import one_campaign
from mtsig_tui.io.registry import Files
from mtsig_tui.io.tables.entries import STANDARD_NAMES
from mtsig_tui.messages import Message, Option
from mtsig_tui.options.reading import ReadOptions
from mtsig_tui.paths import split_key, with_key
from mtsig_tui.phrases import counted, listed, suggestion
from mtsig_tui.records import Record, replace

CHECKSUM, CONTEXT = "output_checksum", "{}_checksum"
_KIND = re.compile(
    r"x?(comet|metricx|bertscore|bleurt|bleu|chrf|ter|mqm|esa|llm)(?:kiwi|qe)?(?![a-z])"
)
_VARIANTS = frozenset({COMET_SCORE, "cometkiwi", METRICX_SCORE, "metricx_qe"})


class UnscoredError(InputError):
    """Raised if the files have scores, but none for this run."""


class ScoreFile(Record):
    """One system's scores in a file."""

    file: InputFile
    key: str | None
    run: Run
    others: tuple[InputFile, ...] = ()  # Further files of the same rating campaign.

    @property
    def paths(self) -> list[Path]:
        return [with_key(file.path, self.key) for file in (self.file, *self.others)]

    @property
    def path(self) -> Path:
        return with_key(self.file.path, self.key)


class ScoreFiles:
    def __init__(self, files: Files, options: ReadOptions) -> None:
        score_options = ReadOptions(
            encoding=options.encoding,
            columns=options.columns,
            rows=options.rows,
            missing=options.missing,
            role="score",
        )
        self._read = lru_cache(maxsize=8)(partial(files.runs, options=score_options))
        self._named_scores = options.scores
        self._human = options.human
        self._candidates = lru_cache(maxsize=8)(self._with_campaigns_merged)
        self._owners: dict[tuple[str, Path], str] = {}
        self._id_ranges = cache(self._find_id_ranges)

    def add_to(self, run: Run, named: Sequence[tuple[str, Path]]) -> Run:
        """Return the run with a score column for each name in `named`, read from its files.

        A human score that the run lacks is recorded in `Run.unrated` instead of being refused.
        """
        assert run.provenance
        used = {}
        for name in dict.fromkeys(name for name, _ in named):
            paths = [path for other, path in named if other == name]
            with naming(Message(Option("scores", f"{name}={listed(map(str, paths))}"))):
                try:
                    score_file = self._choose(run, name, self._candidates(tuple(paths)))
                except UnscoredError as error:
                    if not is_human(name, self._human):
                        raise
                    reason = Message(Option("scores", name), ": ", error.message)
                    run = replace(run, unrated={**run.unrated, name: reason})
                    continue
                used[name] = score_file
                first_line = partial(self._first_line, name, run.test_set, score_file.run.test_set)
                run = _joined(
                    run, STANDARD_NAMES.get(name.lower(), name), score_file.run, first_line
                )
        assert run.provenance
        options = replace(
            run.provenance.options,
            scores=tuple((name, path) for name, each in used.items() for path in each.paths),
        )
        files = (
            *run.provenance.set_files,
            *(file for each in used.values() for file in (each.file, *each.others)),
        )
        return replace(run, provenance=replace(run.provenance, options=options, set_files=files))

    def _score_files(self, paths: Iterable[Path]) -> Iterator[ScoreFile]:
        for file, runs in map(self._read, paths):
            yield from (
                ScoreFile(file, key, _with_ids_as_typed(run))
                for key, run in runs.items()
                if run.entries.scores
            )

    def _with_campaigns_merged(self, paths: Sequence[Path]) -> list[ScoreFile]:
        found = list(self._score_files(paths))
        merged = []
        campaigns = defaultdict(list)
        for each in found:
            if each.run.ratings:
                campaigns[each.key].append(each)
            else:
                merged.append(each)
        for parts in campaigns.values():
            run = one_campaign(part.run for part in parts)[0]
            others = tuple(part.file for part in parts[1:])
            merged.append(replace(parts[0], run=run, others=others))
        return merged

    def _first_line(self, name: str, test_set: str, their_set: str) -> int:
        """Return 0 or 1, whichever the ids of the score `name` count from.

        It looks at every system's ids, because one system may lack entry 0.
        """
        ranges = self._id_ranges(name, test_set, their_set)
        if any((1, last + 1) in ranges for first, last in ranges if first == 0):
            raise InputError(
                "the ids count from 0 for one system, and from 1 for another. Number the entries "
                "alike for every system"
            )
        return 0 if any(first == 0 for first, _ in ranges) else 1

    def _find_id_ranges(self, name: str, test_set: str, their_set: str) -> set[tuple[int, int]]:
        ranges = set()
        paths = [path for other, path in self._named_scores if other == name]
        for pattern, key in map(split_key, paths):
            found = [(pattern, RunKey())]
            if patterns.is_pattern(pattern):
                found = patterns.matching_paths(pattern, RunKey(test_set=test_set))
            for path, _ in found:
                with suppress(InputError):  # A pattern may match more than scores.
                    for score_file in self._score_files([with_key(path, key)]):
                        if score_file.run.test_set == their_set:
                            numbers = numbers_in(score_file.run.entries.ids) or [1]
                            ranges.add((min(numbers), max(numbers)))
        return ranges

    def _choose(self, run: Run, name: str, score_files: Sequence[ScoreFile]) -> ScoreFile:
        """Return the one of `score_files` that holds this run's scores, or raise InputError."""
        if not score_files:
            raise InputError(
                "this file was named as a file of scores, but it holds no numbers. Name a file "
                "with a score for each entry"
            )
        saved = [each for each in score_files if CHECKSUM in each.run.entries.fields]
        if saved:
            return _matching_checksums(run, name, saved)
        sets = dict.fromkeys(score_file.run.test_set for score_file in score_files)
        if len(sets) > 1 or (run.declares_test_set and any(sets)):
            score_files = _on_test_set(run.test_set, score_files)
            if not score_files:
                raise UnscoredError(
                    f"the file has no scores on {run.test_set or 'this test set'} for {run.where}, "
                    f"only on {listed(sets)}"
                )
        found = _matching_path(run, score_files) or _matching_name(run, score_files)
        found = [score_file for score_file in found if score_file.run.repeat in ("", run.repeat)]
        if not found and len(score_files) == 1:
            [only] = score_files
            if not only.run.ratings and only.run.repeat in ("", run.repeat):
                found = [only]
        if len(found) != 1:
            systems = dict.fromkeys(score_file.run.name for score_file in score_files)
            choices = f"it has {listed(systems, 12)}"
            if found:
                raise InputError(f"the file has several sets of scores for {run.name}; {choices}")
            nearest = suggestion(run.name, systems)
            raise UnscoredError(f"the file has no scores for {run.name}{nearest}; {choices}")
        owner = self._owners.setdefault((name, found[0].path), run.where)
        if owner != run.where:
            raise InputError(
                f"{owner} and {run.where} would both get the scores in {found[0].path}. Give "
                "each run a file of its own, with {system}, {set} or {repeat} in the path"
            )
        return found[0]


def _on_test_set(test_set: str, score_files: Sequence[ScoreFile]) -> list[ScoreFile]:
    """Return the scores on the test set with exactly this name, or else with a similar name."""
    exact = [each for each in score_files if each.run.test_set == test_set]
    return exact or [each for each in score_files if _is_same_set(each.run.test_set, test_set)]


def _matching_path(run: Run, score_files: Sequence[ScoreFile]) -> list[ScoreFile]:
    """Return the scores whose system name, such as `out/a`, is the end of the run's path."""
    run_parts = run.provenance.file.path.with_suffix("").parts if run.provenance else ()
    found = []
    for score_file in score_files:
        parts = PurePath(score_file.run.name).parts
        if len(parts) > 1 and run_parts[-len(parts) :] == parts:
            found.append(score_file)
    return found


def _matching_name(run: Run, score_files: Sequence[ScoreFile]) -> list[ScoreFile]:
    """Return the scores that share a name, a run id or a file name with the run."""
    run_names = _names(run, run.provenance.file.path.name if run.provenance else None)
    return [each for each in score_files if _names(each.run, each.key) & run_names]


def _with_ids_as_typed(run: Run) -> Run:
    """Undo the escaping with which `--save-scores` protects an id such as -1 in spreadsheets."""
    if CHECKSUM not in run.entries.fields:
        return run
    return replace(run, entries=replace(run.entries, ids=tuple(map(as_typed, run.entries.ids))))


def checksum(output: str) -> str:
    return f"x{zlib.crc32(output.encode('utf-8', 'surrogatepass')):08x}"


def context_of(entries: Entries) -> dict[str, list[str]]:
    """Return a checksum for each entry's references and source, on which a score may depend."""
    columns = {
        "reference": list(map("\n".join, entries.references or ())),
        "source": entries.sources or (),
    }
    checksums = {}
    for role, texts in columns.items():
        if any(texts):
            checksums[role] = [checksum(text.strip()) for text in texts]
    return checksums


def _matching_checksums(run: Run, name: str, score_files: Sequence[ScoreFile]) -> ScoreFile:
    """Return the scores from `--save-scores` whose checksums match the run's texts.

    The system's name only breaks ties. It raises InputError if none match.
    """

    def agreeing(files: Sequence[ScoreFile], column: str, sums: Iterable[str]) -> list[ScoreFile]:
        ours = dict(zip(run.entries.ids, sums, strict=False))

        def agrees(entries: Entries) -> bool:
            saved = zip(entries.ids, entries.fields.get(column, ()), strict=False)
            return all(
                theirs in (ours.get(entry), ours.get(entry.removesuffix(".0")))
                for entry, theirs in saved
            )

        return [file for file in files if agrees(file.run.entries)]

    found = agreeing(score_files, CHECKSUM, map(checksum, run.entries.outputs or ()))
    if not found:
        raise InputError(
            f"these scores were computed for other outputs than {run.where} has now. Score the "
            "run again"
        )
    for role, sums in context_of(run.entries).items():
        found = agreeing(found, CONTEXT.format(role), sums)
        if not found:
            raise InputError(
                f"the scores of {run.where} in this file were computed with other {role}s. Score "
                "the run again"
            )
    return max(
        found,
        key=lambda score_file: (
            _column_of(name, score_file.run) is not None,
            score_file.run.test_set == run.test_set,
            len(score_file.run.entries),
            score_file.run.run_id == run.run_id,
        ),
    )


def _is_same_set(one: str, other: str) -> bool:
    """Return whether two names mean one test set, as `en-de` and `wmt24_en_de` or `en-de_DE` do."""

    def hyphenated(name: str) -> str:
        words = re.findall("[a-z0-9]+", name.lower())
        return f"-{'-'.join(words)}-"

    shorter, longer = sorted([hyphenated(one), hyphenated(other)], key=len)
    has_several_words = shorter.count("-") > 2
    if has_several_words:
        return shorter in longer
    return shorter == longer and shorter != "--"


def _names(run: Run, file_name: str | None) -> set[str]:
    """Return the case-folded names by which a run and its scores may be matched."""
    names = {run.name, run.run_id, PurePath(run.name).name, file_name or run.name}
    if run.is_score_file and not file_name:
        names.add(PurePath(run.name).stem)
    return {name.casefold() for name in names}


def _column_of(name: str, scored: Run) -> str | None:
    """Return the score column called `name`, or else the file's only one, or else None."""
    columns = [key for key in scored.entries.scores if not is_bookkeeping(key)]
    wanted = STANDARD_NAMES.get(name.lower(), name.lower())
    if f"{wanted}_hits" in columns and f"{wanted}_total" in columns:
        return f"{wanted}_hits"
    if wanted in columns:
        return wanted
    return columns[0] if len(columns) == 1 else None


def _joined(run: Run, name: str, scored: Run, first_line: Callable[[], int]) -> Run:
    """Return the run with the score `name` from `scored`, lined up with the run's entries."""
    if (column := _column_of(name, scored)) is None:
        columns = [key for key in scored.entries.scores if not key.endswith("_total")]
        choices = listed((key.removesuffix("_hits") for key in columns), 12)
        raise InputError(
            "the file has several columns of scores. Choose one by writing its name before the "
            f"=, from: {choices}"
        )
    ours, theirs = run.entries, scored.entries
    if not (scored.has_ids or 0 <= len(theirs) - len(ours) <= (run.spare_lines or 0)):
        raise unequal_lengths(
            "it", counted(len(theirs), "score"), run.where, counted(len(ours), "entry")
        )
    # Scores without ids follow the run's row order, unless --ref gives lines in another order.
    goes_by_id = run.has_ids and bool(
        scored.has_ids or (run.provenance and run.provenance.options.references)
    )
    rows = matching_rows(
        Side(run.where, ours, goes_by_id), Side("it", theirs, scored.has_ids), first_line
    )
    text_pairs = shared_texts(ours, theirs, rows)
    if text_pairs and mean_likeness(*zip(*text_pairs, strict=True)) < 0.5:
        raise InputError(
            f"these scores were computed for other texts than those of {run.where}. Name that "
            "run's file of scores"
        )

    if scored.ratings:  # Campaigns number their lines differently, so check the documents.
        n_in_same_document = sum(
            document == (theirs.documents or ())[row]
            for document, row in zip(ours.documents or (), rows, strict=False)
            if row is not None
        )
        if n_in_same_document < len(theirs):
            if ours.documents:
                raise InputError(
                    f"the documents in these scores differ from those of {run.where}. Check that "
                    "both are of the same test set"
                )
            raise InputError(
                Message(
                    "mtsig needs the documents to tell which line each rating belongs to. Name "
                    "their file with ",
                    Option("docs"),
                )
            )

    metric = column.removesuffix("_hits")
    scores = theirs.scores[column]
    if metric != column and f"{metric}_total" in theirs.scores:
        scores = scores._replace(totals=theirs.scores[f"{metric}_total"].values)
    record = _record_in(scored, metric, column)
    _require_same_kind(name, metric, record.signature)
    direction = scores.direction or ("higher" if column == COMET_SCORE else None)
    scores = scores.take(rows)._replace(direction=direction, origin=Origin.DECLARED)
    if record.signature:
        scores = scores.with_record(record)
    if CHECKSUM in theirs.fields and None in rows:  # The file was saved with --sample.
        sampled = frozenset(key for key, row in zip(ours.ids, rows, strict=True) if row is not None)
        scores = scores._replace(log=(scores.log or ScoringLog())._replace(sampled_ids=sampled))
    return replace(run.with_column(name, scores), heeded=run.heeded | scored.heeded)


def with_saved_records(run: Run) -> Run:
    """Return the run with the signature, direction and log that were saved beside its scores."""
    for name, column in run.entries.scores.items():
        record = _record_in(run, name, name)
        if record.signature and not column.signature:
            run = run.with_column(name, column.with_record(record))
    return run


def _record_in(scored: Run, metric: str, column: str) -> ScoreRecord:
    """Return the signature, direction and log that `--save-scores` or a report gives a score."""
    scores = scored.entries.scores[column]
    if scores.signature:
        return ScoreRecord(str(scores.signature), None, (scores.log or ScoringLog()).as_text())
    fields = scored.entries.fields

    def saved(key: str) -> str:
        short_name = metric.removesuffix("_score")
        cells = fields.get(f"{metric}_{key}") or fields.get(f"{short_name}_{key}", ("",))
        return max(cells)  # Any filled cell sorts after the blank ones.

    signature, direction, log_text = map(saved, ScoreRecord._fields)
    judge = re.match(r"llm\|model:(.*?)\|", signature)
    if judge and not log_text:  # Version 1.2 kept no log, and left a failure's cell blank.
        n_blank = sum(map(math.isnan, scores.values))
        log_text = ScoringLog(n_failed=n_blank, judge=judge[1]).as_text()
    return ScoreRecord(signature, DIRECTIONS.get(direction), log_text)


def _require_same_kind(name: str, column: str, signature: str) -> None:
    """Raise InputError if `name` is a known metric but the column holds a different one.

    A known name implies a direction, which could be wrong for the other metric. An unknown name may
    be given to any column.
    """
    asked = _kind_in(name)
    if not asked or name == column:
        return
    if signature:
        held = _kind_in(signature) or column
        # A model with references and its reference-free variant count as different metrics.
        if held == asked and _VARIANTS.issuperset([name, column]):
            held = column
    else:
        held = _kind_in(column) or asked
    if held != asked:
        raise InputError(
            f"the file holds scores of {column}, and not of {name}. Write ",
            Option("scores", f"{column}=FILE"),
        )


def _kind_in(name: str) -> str:
    found = _KIND.match(name.lower())
    return found[1] if found else ""
